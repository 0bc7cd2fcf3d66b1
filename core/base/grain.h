// How finely a loop is cut for the workers that a runtime has.
#pragma once

#include "base/base.h"

// Bytes between things that different threads write: two cache lines, as CPUs fetch them in pairs.
#define KB_APART_BYTES (2 * KB_CACHE_LINE)

// With fewer jobs than this, workers would be idle for much of a loop while the last jobs end.
#define KB_JOBS_PER_WORKER 4U

// A job is most efficient with `most` items, and not worth sharing with fewer than `least`. Returns
// the largest multiple of `least` that gives every worker enough jobs.
static inline uint32_t kb_grain_for(const kb_runtime *runtime, uint32_t count, uint32_t least,
                                    uint32_t most) {
    const uint32_t workers = runtime->scheduler.workers;
    const uint32_t grain = workers == 1 ? most : count / (KB_JOBS_PER_WORKER * workers);
    return kb_max_u32(kb_min_u32(grain, most) / least, 1) * least;
}

// The number of batches for a stage whose next stage reads a piece of every batch, and so is slower
// when there are many. A few workers get several each, to even out their speeds. Many get one each,
// or as many each as keeps a batch within `most` items. No batch needs to be under `least` items.
static inline uint32_t kb_batches_for(const kb_runtime *runtime, uint32_t count, uint32_t least,
                                      uint32_t most) {
    const uint32_t workers = runtime->scheduler.workers, fewest = count / most + 1;
    const uint32_t wanted = workers < 8 ? kb_max_u32(KB_JOBS_PER_WORKER * (workers - 1) + 1, fewest)
                                        : (uint32_t)kb_round_up(fewest, workers);
    return kb_max_u32(kb_min_u32(wanted, count / least), fewest);
}
