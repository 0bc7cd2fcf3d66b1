// A kb_spans in each lane.
#pragma once

#include "broadphase/tubes.h"
#include "simd/lanes.h"

#define KB_SPAN_FLOATS 6U

typedef struct kb_wide_spans {
    kb_floats axis[3][2];
} kb_wide_spans;

// `at` holds each lane's body, times KB_SPAN_FLOATS. Six floats are two rows that overlap.
KB_INLINE kb_wide_spans kb_load_spans(const kb_spans *spans, const uint32_t *at) {
    kb_floats xy[4], yz[4];
    kb_load_rows((const float *)spans, at, xy);
    kb_load_rows((const float *)spans + 2, at, yz);
    return (kb_wide_spans){{{xy[0], xy[1]}, {xy[2], xy[3]}, {yz[2], yz[3]}}};
}

// sweep_simd.c gives the table in tubes_simd.c its function under this name.
kb_sweep_fn KB_KERNELS(kb_sweep_tube);
