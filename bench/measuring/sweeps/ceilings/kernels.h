#pragma once

#include "simd/dispatch.h"

enum {
    KB_BLOCK_CHAINS = 24 * KB_MAX_LANES, // whole sets of registers on every ISA
    KB_MULTIPLY_ADD_ROUNDS = 2048,
    KB_ROOT_DIVIDE_ROUNDS = 128,
    KB_KIB_WORDS = 256,
};

// Takes each of a block's floats through its rounds.
typedef void kb_chain_loop(const float *start, float *end);

typedef struct kb_ceiling_kernels {
    uint32_t lanes;
    kb_chain_loop *multiply_add, *root_divide;
    // The sum wraps round, so its order makes no difference. `words` is aligned to 64 bytes.
    uint32_t (*sum)(const uint32_t *words, size_t kib, uint32_t passes);
} kb_ceiling_kernels;

KB_DECLARE_KERNELS(kb_ceiling_kernels)
