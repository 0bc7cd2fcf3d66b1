// Each loop runs enough chains side by side that it waits for execution units, and never for a
// result. There is no fused multiply-add, since the kernels may not use one.
#pragma once

#include "measuring/sweeps/ceilings/kernels.h"
#include "simd/lanes.h"

// Three quarters of the vector registers.
#if defined(KB_TARGET_AVX512) || defined(__aarch64__)
#define CHAINS 24
#else
#define CHAINS 12
#endif

#define SUMS 8

typedef uint32_t word_lanes __attribute__((vector_size(KB_LANES * sizeof(uint32_t)), may_alias));

KB_INLINE void run_chains(const float *start, float *end, int rounds, bool roots) {
    for (size_t at = 0; at < KB_BLOCK_CHAINS; at += CHAINS * KB_LANES) {
        kb_floats x[CHAINS];
#pragma GCC unroll 24
        for (size_t i = 0; i < CHAINS; i++)
            x[i] = kb_load(start + at + i * KB_LANES);
        for (int round = 0; round < rounds; round++) {
#pragma GCC unroll 24
            for (size_t i = 0; i < CHAINS; i++)
                x[i] = roots ? kb_load(start + at + i * KB_LANES) / kb_sqrt(x[i])
                             : x[i] * 0.9999F + 0.001F;
        }
#pragma GCC unroll 24
        for (size_t i = 0; i < CHAINS; i++)
            kb_store(end + at + i * KB_LANES, x[i]);
    }
}

static void multiply_add(const float *start, float *end) {
    run_chains(start, end, KB_MULTIPLY_ADD_ROUNDS, false);
}

static void root_divide(const float *start, float *end) {
    run_chains(start, end, KB_ROOT_DIVIDE_ROUNDS, true);
}

static uint32_t sum(const uint32_t *words, size_t kib, uint32_t passes) {
    const word_lanes *first = (const word_lanes *)words;
    const word_lanes *end = first + kib * (KB_KIB_WORDS / KB_LANES);
    word_lanes sums[SUMS] = {0};
    for (uint32_t pass = 0; pass < passes; pass++) {
        __asm__ volatile("" : "+r"(first)); // or the compiler could read once and multiply
        for (const word_lanes *row = first; row < end; row += SUMS) {
#pragma GCC unroll 8
            for (size_t i = 0; i < SUMS; i++)
                sums[i] += row[i];
        }
    }
    word_lanes all = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < SUMS; i++)
        all += sums[i];
    uint32_t total = 0;
    for (size_t lane = 0; lane < KB_LANES; lane++)
        total += all[lane];
    return total;
}

const kb_ceiling_kernels KB_KERNELS(kb_ceiling_kernels) = {KB_LANES, multiply_add, root_divide,
                                                           sum};
