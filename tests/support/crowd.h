// A scheduler that claims to have many workers, for the code that only those reach. It runs the
// grains of a loop on the calling thread, one at a time, in a scrambled order and as many workers.
#pragma once

#include <kinebench/jobs.h>

typedef struct crowd {
    uint32_t workers, turn;
} crowd;

static inline void run_in_crowd(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                                void *context) {
    crowd *c = self;
    const uint64_t grains = (count - 1) / grain + 1, prime = 16777259; // above any count of grains
    for (uint64_t i = 1; i <= grains; i++) {
        const uint32_t begin = (uint32_t)(i * prime % grains) * grain;
        fn(context, begin, count - begin < grain ? count : begin + grain, c->turn++ % c->workers);
    }
}

static inline kb_scheduler crowd_scheduler(crowd *c) {
    return (kb_scheduler){run_in_crowd, c, c->workers};
}
