// Sorts a list of pairs that fits the cache, by (a, b).
//
// Usually few pairs have the same a. Then one counting sort by a leaves short runs of equal a, and
// the kernel sort_runs orders each run by b. Any other list gets an LSD radix sort.
//
// The counting sort notes each key's rank among the keys with the same a while it counts them, so
// the pass that moves the keys updates no counter. If it did, the CPU would predict that its loads
// depend on earlier stores, and make each load wait for the address of the last scattered store.
#pragma once

#include "base/base.h"
#include "simd/dispatch.h"
#include <kinebench/broadphase.h>
#include <string.h>

// Each key is a << b_bits | b. The keys differ only in their low `bits`. The sorted pairs overwrite
// the keys, and are returned. `spare` is scratch memory for `count` keys.
kb_pair *kb_sort_pairs(kb_isa isa, uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits,
                       uint32_t b_bits);

// 32-bit keys, (a − a_base) << b_bits | b, sorted by a only. There are KB_RUN_PADDING sentinels
// before them with a lower a than any key, and as many after them with a higher a.
typedef struct kb_key_runs {
    uint32_t *keys;
    uint32_t count, b_bits, a_base;
} kb_key_runs;

#define KB_RUN_PADDING (2 * KB_MAX_LANES)

typedef struct kb_sort_kernels {
    // Writes the pairs in order. It may reorder the keys.
    void (*sort_runs)(kb_key_runs runs, kb_pair *sorted);
} kb_sort_kernels;

KB_DECLARE_KERNELS(kb_sort_kernels)

// How many bits the integers below `limit` need.
static inline uint32_t kb_bits_for(uint32_t limit) {
    return limit > 1 ? 32 - (uint32_t)__builtin_clz(limit - 1) : 0;
}

// An inclusive prefix sum, in place. `length` is a multiple of 4, and the total must fit 16 bits.
// One multiplication sums four counts: multiplying by 0x0001000100010001 adds a word to itself
// shifted by one, two and three counts, which turns (3, 1, 0, 2) into (3, 4, 4, 6).
static inline void kb_running_totals(uint16_t *counts, size_t length) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first count is the lowest");
    KB_ASSERT(length % 4 == 0);
    const uint64_t ones = 0x0001000100010001;
    uint64_t before = 0;
    for (size_t i = 0; i < length; i += 4) {
        uint64_t four;
        memcpy(&four, counts + i, sizeof four);
        uint64_t totals = (four + before) * ones;
        memcpy(counts + i, &totals, sizeof totals);
        before += four * ones >> 48;
    }
}
