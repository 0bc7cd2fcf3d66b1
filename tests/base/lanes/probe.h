// Runs the lane functions of one ISA on plain arrays, for main.c to check.
#pragma once

#include "simd/dispatch.h"

#define WAYS_TO_APPEND 5

typedef float float_lanes[KB_MAX_LANES];
typedef uint32_t int_lanes[KB_MAX_LANES];

typedef struct probe {
    // Inputs. `number` is never NaN, `positive` is below 2^31, and `m` is never 0.
    float_lanes a, b, number, positive;
    int_lanes m, n, rows;
    float table[4 * KB_MAX_LANES];
    uint32_t room;
    uint8_t bytes[KB_MAX_LANES];

    uint32_t lanes;
    uint32_t less, less_equal, equal, signs, ints_less, ints_equal, shared, unshared, row_less;
    float_lanes least, most, approximate_least, approximate_most, size, root, sum, difference;
    float_lanes clamped, selected, only, loaded, stored, columns[4], row_least, row_most;
    int_lanes truncated, signed_least, signed_most, unsigned_least, least_of_all, lowest_bit;
    int_lanes ored, counted, widened;
    uint32_t chosen_count[WAYS_TO_APPEND], chosen[WAYS_TO_APPEND][2 * KB_MAX_LANES];
    float scattered[4 * KB_MAX_LANES];
    float lowest, highest;
    bool any;
} probe;

typedef struct probe_kernels {
    void (*run)(probe *p);
} probe_kernels;

KB_DECLARE_KERNELS(probe_kernels)
