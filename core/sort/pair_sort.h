// Sorts pairs that fit the cache. Few pairs share an a, as a rule, so one counting sort by a leaves
// each within a few steps of its place, and a kernel finds that place. Other lists get a radix
// sort.
//
// A counting sort here notes each key's rank among its like while it counts them. The pass that
// moves the keys then writes no counter. If it did, the CPU would learn that its loads may depend
// on earlier stores, and make each wait for the address of the last scattered one.
#pragma once

#include "base/base.h"
#include "simd/dispatch.h"
#include <kinebench/broadphase.h>
#include <string.h>

// Each key is a << b_bits | b, and all have the same bits above their low `bits`. The sorted pairs
// take the keys' place. `spare` is as long.
kb_pair *kb_sort_pairs(kb_isa isa, uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits,
                       uint32_t b_bits);

// Short keys, (a − a_base) << b_bits | b, in order of a. The KB_GROUP_SLACK before them have a
// lower a than any, and as many after them a higher one.
typedef struct kb_grouped_keys {
    uint32_t *keys;
    uint32_t count, b_bits, a_base;
} kb_grouped_keys;

#define KB_GROUP_SLACK (2 * KB_MAX_LANES)

typedef struct kb_sort_kernels {
    void (*finish)(kb_grouped_keys grouped, kb_pair *sorted); // it may reorder the keys
} kb_sort_kernels;

KB_DECLARE_KERNELS(kb_sort_kernels)

// The bits that the numbers below `limit` need.
static inline uint32_t kb_bits_for(uint32_t limit) {
    return limit > 1 ? 32 - (uint32_t)__builtin_clz(limit - 1) : 0;
}

// Adds to each count those before it. One multiplication does four, so the table must have room
// for a multiple of four, and the total must fit 16 bits.
static inline void kb_running_totals(uint16_t *counts, size_t length) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first count is the lowest");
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
