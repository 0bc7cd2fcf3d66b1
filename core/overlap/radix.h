#pragma once

#include <stdint.h>

// How many bits the numbers below `limit` need.
static inline uint32_t kb_bits_for(uint64_t limit) {
    return limit > 1 ? 64 - (uint32_t)__builtin_clzll(limit - 1) : 0;
}

// Sorts by the low `bits`, from the lowest digit up. Returns whichever array holds the result.
uint64_t *kb_radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits);
