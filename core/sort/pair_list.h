// Collects pairs of indices from many jobs, in any order, and sorts them by (a, b). The sort makes
// the output the same for every search method, ISA and thread count.
#pragma once

#include "base/array.h"
#include "base/grain.h"
#include "simd/dispatch.h"
#include <kinebench/broadphase.h>
#include <stdatomic.h>

// A part of the list with a counter of its own, so that many workers do not all wait for one.
typedef struct kb_pair_shard {
    atomic_size_t count; // of the pairs offered, so it may exceed the capacity
    char padding[KB_APART_BYTES - sizeof(atomic_size_t)];
} kb_pair_shard;

// All zeros is ready for use.
typedef struct kb_pair_list {
    // a << b_bits | b. The shards lie in the first array, and the sort moves the keys between the
    // three. One thread needs only two.
    KB_ARRAY(uint64_t) keys[3];
    KB_ARRAY(kb_pair_shard) shards;
    kb_u32_array bucket_starts;
    uint32_t a_bits, b_bits;
    size_t shard_capacity;
    atomic_size_t lost; // pairs that no shard had room for
} kb_pair_list;

// A search, which calls kb_add_pairs. If the list was too small, it is enlarged and the search runs
// again, so jobs never allocate and no pair is lost. Returning false discards the pairs.
typedef bool kb_pair_search_fn(void *context);

// Runs the search and sorts what it found. Each a is below `a_limit`, and each b below `b_limit`.
kb_status kb_collect_pairs(kb_pair_list *list, const kb_runtime *runtime, uint32_t a_limit,
                           uint32_t b_limit, kb_pair_search_fn *search, void *context,
                           kb_pairs *pairs);

// Any thread may call this. Pairs that do not fit are only counted. It returns false when the list
// is far too small, and then the search should stop early and return true.
bool kb_add_pairs(kb_pair_list *list, const uint32_t *a, const uint32_t *b, uint32_t count);

enum {
    KB_PAIRS_PER_FLUSH = 1024, // so that workers seldom contend for the list
    KB_PAIRS_PER_STEP = 2048,  // the most that may be written between two kb_flush_many_pairs
    KB_PAIR_BATCH_ROOM = KB_PAIRS_PER_FLUSH + KB_PAIRS_PER_STEP + KB_MAX_LANES,
};

// One job's pairs that are not yet in the list, as SoA columns with a vector of padding.
typedef struct kb_pair_batch {
    uint32_t a[KB_PAIR_BATCH_ROOM], b[KB_PAIR_BATCH_ROOM];
    uint32_t count;
    kb_pair_list *list;
    char padding[KB_APART_BYTES]; // the next worker's memory may follow
} kb_pair_batch;

static inline void kb_open_pair_batch(kb_pair_batch *batch, kb_pair_list *list) {
    batch->count = 0;
    batch->list = list;
}

// Moves the pairs to the list, and returns what kb_add_pairs does.
static inline bool kb_flush_pairs(kb_pair_batch *batch) {
    uint32_t count = batch->count;
    KB_ASSERT(count + KB_MAX_LANES <= KB_PAIR_BATCH_ROOM);
    batch->count = 0;
    return kb_add_pairs(batch->list, batch->a, batch->b, count);
}

// The same, but only if the batch has KB_PAIRS_PER_FLUSH pairs or more.
static inline bool kb_flush_many_pairs(kb_pair_batch *batch) {
    return __builtin_expect(batch->count < KB_PAIRS_PER_FLUSH, 1) || kb_flush_pairs(batch);
}

void kb_free_pair_list(kb_pair_list *list, const kb_runtime *runtime);
