// A list that is cut into slices, one for each job. It is for work whose output is in order: each
// slice keeps a count or a list of its own, and one thread then joins those.
#pragma once

#include "base/base.h"

#define KB_MAX_SLICES 128U

// One slice for one worker. For more, a few each, of at least `least_items`.
static inline uint32_t kb_slice_count(const kb_runtime *runtime, size_t items,
                                      uint32_t least_items) {
    const uint32_t workers = runtime->scheduler.workers;
    const uint32_t most = workers > 1 ? kb_min_u32(4 * workers, KB_MAX_SLICES) : 1;
    return kb_max_u32(kb_min_u32((uint32_t)(items / least_items), most), 1);
}

static inline uint32_t kb_slice_start(size_t items, uint32_t slice, uint32_t slices) {
    return (uint32_t)((uint64_t)items * slice / slices);
}
