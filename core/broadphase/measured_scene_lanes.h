// Reads a measured scene with one AABB in each lane.
#pragma once

#include "broadphase/measured_scene.h"
#include "simd/lanes.h"

#define KB_AABB_FLOATS 6U
_Static_assert(sizeof(kb_exact_aabb) == KB_AABB_FLOATS * sizeof(float),
               "the offsets of rows assume records without padding");

// The offsets of consecutive AABBs.
static const uint32_t kb_consecutive_aabbs[KB_MAX_LANES] = {0,  6,  12, 18, 24, 30, 36, 42,
                                                            48, 54, 60, 66, 72, 78, 84, 90};

typedef struct kb_aabb_lanes {
    kb_floats low[3], high[3];
} kb_aabb_lanes;

// The six floats of an AABB are read as two rows that overlap: the first four, and the last four.
KB_INLINE kb_aabb_lanes kb_load_aabbs(const kb_exact_aabb *aabbs, const uint32_t *offsets) {
    kb_floats first[4], last[4];
    kb_load_rows((const float *)aabbs, offsets, first);
    kb_load_rows((const float *)aabbs + 2, offsets, last);
    return (kb_aabb_lanes){{first[0], first[1], first[2]}, {first[3], last[2], last[3]}};
}

// Of the first `count` lanes, those whose low x is not a NaN.
KB_INLINE kb_mask kb_present_lanes(kb_floats low_x, uint32_t count) {
    return kb_and(kb_equal(low_x, low_x), kb_first_lanes(count));
}

// The maximum also turns a NaN into 0.
KB_INLINE kb_ints kb_quantise_lanes(kb_floats coordinate, kb_quantiser q) {
    kb_floats step = kb_lanes_max((coordinate - q.origin) * q.scale, kb_splat(0));
    return kb_truncate(kb_lanes_min(step, kb_splat(q.last_step)));
}
