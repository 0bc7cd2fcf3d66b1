// A list that is cut into slices, one for each job. It is for work whose output is in order: each
// slice keeps a count or a list of its own, and one thread then joins those.
#pragma once

#include "base/array.h"
#include "base/grain.h"

#define KB_MAX_SLICES 512U

// One slice for one worker. For more, a few each, of at least `least_items`.
static inline uint32_t kb_slice_count(const kb_runtime *runtime, size_t items,
                                      uint32_t least_items) {
    const uint32_t workers = runtime->scheduler.workers;
    const uint32_t most = workers > 1 ? kb_min_u32(KB_JOBS_PER_WORKER * workers, KB_MAX_SLICES) : 1;
    return kb_max_u32(kb_min_u32((uint32_t)(items / least_items), most), 1);
}

static inline uint32_t kb_slice_start(size_t items, uint32_t slice, uint32_t slices) {
    return (uint32_t)((uint64_t)items * slice / slices);
}

// Writes at most one number for each item from `begin` up to `end`, and returns how many.
typedef uint32_t kb_select_fn(const void *context, uint32_t begin, uint32_t end,
                              uint32_t *selected);

// A parallel filter: the workers look through many items for the few that one thread must deal
// with. It replaces `list` by their numbers, in the order of the items. The list must have room for
// one for each item.
void kb_select(const kb_runtime *runtime, size_t items, uint32_t least_items, kb_select_fn *select,
               const void *context, kb_u32_array *list);

// Adds to a sum that, if `shared`, other jobs may add to at the same time.
static inline void kb_add_shared(uint32_t *sum, uint32_t value, bool shared) {
    if (!shared)
        *sum += value;
    else if (value)
        __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
}

// Sets a flag that other jobs may set too.
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it
static inline void kb_set_shared(bool *flag, bool wanted) {
    if (wanted)
        __atomic_store_n(flag, true, __ATOMIC_RELAXED);
}
