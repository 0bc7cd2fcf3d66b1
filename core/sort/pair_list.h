// Collects pairs of numbers from many jobs, in any order, and sorts them. The sort is what makes
// the output the same for every tree, lane width and thread count.
#pragma once

#include "base/base.h"
#include "simd/dispatch.h"
#include <kinebench/broadphase.h>
#include <stdatomic.h>

typedef struct kb_pair_list {
    kb_buffer keys[2]; // uint64_t: a, then b in the low `b_bits`; the sort goes back and forth
    kb_buffer counters;
    uint32_t a_bits, b_bits;
    size_t capacity;
    atomic_size_t count; // may pass the capacity
} kb_pair_list;

// A search, which calls kb_add_pairs. It is run again if the list turns out to be too small, so
// jobs never allocate, and nothing is dropped. If it returns false, what it found is thrown away.
typedef bool kb_pair_search_fn(void *context);

// Runs the search and sorts what it found. Each a is below `a_limit`, and each b below `b_limit`.
kb_status kb_collect_pairs(kb_pair_list *list, const kb_runtime *runtime, uint32_t a_limit,
                           uint32_t b_limit, kb_pair_search_fn *search, void *context,
                           kb_pairs *pairs);

// Any thread may add. It returns false once the search has found so much that it should give up.
bool kb_add_pairs(kb_pair_list *list, const uint32_t *a, const uint32_t *b, uint32_t count);

enum {
    KB_PAIRS_PER_FLUSH = 1024, // so that workers seldom meet at the shared list
    KB_PAIRS_PER_STEP = 2048,  // the most that may be written between two chances to flush
    KB_PAIR_BATCH_ROOM = KB_PAIRS_PER_FLUSH + KB_PAIRS_PER_STEP + KB_MAX_LANES,
};

// One job's pairs, on their way to the list.
typedef struct kb_pair_batch {
    uint32_t a[KB_PAIR_BATCH_ROOM], b[KB_PAIR_BATCH_ROOM];
    uint32_t count;
    kb_pair_list *list;
} kb_pair_batch;

static inline void kb_open_pair_batch(kb_pair_batch *batch, kb_pair_list *list) {
    batch->count = 0;
    batch->list = list;
}

// Both return what kb_add_pairs does.
static inline bool kb_flush_pairs(kb_pair_batch *batch) {
    uint32_t count = batch->count;
    batch->count = 0;
    return kb_add_pairs(batch->list, batch->a, batch->b, count);
}

static inline bool kb_flush_many_pairs(kb_pair_batch *batch) {
    return __builtin_expect(batch->count < KB_PAIRS_PER_FLUSH, 1) || kb_flush_pairs(batch);
}

void kb_free_pair_list(kb_pair_list *list, const kb_runtime *runtime);
