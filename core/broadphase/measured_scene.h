// What both grid searches start from: a copy of the AABBs, and the scene bounds.
#pragma once

#include "bvh/bvh.h"

// An item's AABB as it was given. A NaN in low x means that the item takes no part.
typedef struct kb_exact_aabb {
    float low[3], high[3];
} kb_exact_aabb;

// The range of the centres, and the summed size, of a set of AABBs.
typedef struct kb_scene_bounds {
    float low[3], high[3]; // the least and the greatest low + high, which is twice the centre
    float size_sum[3];
    uint32_t count;
} kb_scene_bounds;

static inline kb_scene_bounds kb_empty_scene_bounds(void) {
    return (kb_scene_bounds){.low = {INFINITY, INFINITY, INFINITY},
                             .high = {-INFINITY, -INFINITY, -INFINITY}};
}

// Turns a coordinate into a step: (coordinate − origin) · scale, clamped to [0, last_step] and
// rounded down.
typedef struct kb_quantiser {
    uint32_t axis; // of the world: 0 is x
    float origin, scale, last_step;
} kb_quantiser;

static inline uint32_t kb_quantise(float coordinate, kb_quantiser q) {
    return (uint32_t)kb_clamp((coordinate - q.origin) * q.scale, 0, q.last_step);
}

// The exact test. AABBs that only touch count as overlapping.
static inline bool kb_exact_aabbs_overlap(const kb_exact_aabb *a, const kb_exact_aabb *b) {
    bool overlap = true;
    for (int axis = 0; axis < 3; axis++)
        overlap &= (a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis]);
    return overlap;
}

// The scene on one axis, if every AABB had the mean size.
typedef struct kb_axis_extent {
    float origin, length;
    float length_in_sizes;
} kb_axis_extent;

static inline kb_axis_extent kb_extent_on_axis(const kb_scene_bounds *bounds, uint32_t axis) {
    const float min_size = 1e-20F; // keeps every scale finite
    KB_ASSERT(bounds->count > 0);
    float size = kb_clamp(bounds->size_sum[axis] / (float)bounds->count, min_size, KB_FARTHEST);
    float length = (bounds->high[axis] - bounds->low[axis]) / 2 + size;
    return (kb_axis_extent){(bounds->low[axis] - size) / 2, length, kb_min(length / size, 1e10F)};
}

typedef struct kb_measured_scene {
    const kb_exact_aabb *aabbs; // by item; padded to a multiple of KB_MAX_LANES, and by one more
    uint32_t count;             // of items, with those that take no part
    kb_scene_bounds bounds;
} kb_measured_scene;
