// Runs the lane functions of one ISA on plain arrays, for test_lanes.c to check.
#pragma once

#include "simd/dispatch.h"

typedef struct probe {
    float a[KB_MAX_LANES], b[KB_MAX_LANES], table[4 * KB_MAX_LANES];
    uint32_t rows[KB_MAX_LANES], room;
    uint8_t bytes[KB_MAX_LANES];

    uint32_t lanes, less, chosen_count, chosen[2 * KB_MAX_LANES], widened[KB_MAX_LANES];
    float least[KB_MAX_LANES], most[KB_MAX_LANES], root[KB_MAX_LANES], selected[KB_MAX_LANES];
    float loaded[KB_MAX_LANES], stored[KB_MAX_LANES];
    float columns[4][KB_MAX_LANES], scattered[4 * KB_MAX_LANES];
    float lowest, highest;
} probe;

typedef struct probe_kernels {
    void (*run)(probe *p);
} probe_kernels;

KB_DECLARE_KERNELS(probe_kernels)
