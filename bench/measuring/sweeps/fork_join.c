#include "measuring/sweeps/fork_join.h"

#include "measuring/sweeps/waiting.h"

typedef struct meeting {
    _Alignas(KB_LONE_BYTES) atomic_uint arrived;
    uint32_t workers;
} meeting;

// Without the wait, the caller would take every range before another worker had seen the loop.
static void meet(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    meeting *m = context;
    m->arrived += end - begin;
    kb_wait_for_count(&m->arrived, m->workers);
}

uint32_t kb_fork_and_join(const kb_scheduler *scheduler) {
    meeting m = {.workers = scheduler->workers};
    kb_parallel_for(scheduler, m.workers, 1, meet, &m);
    return m.arrived;
}
