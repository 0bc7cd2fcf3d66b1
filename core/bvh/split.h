// The spatial median split: partitions a range of items at the middle of its longest dimension.
#pragma once

#include "bvh/build.h"

typedef struct kb_splitter {
    const kb_runtime *runtime;
    const kb_build_kernels *kernels;
    uint32_t width, item_count;
    kb_aabb_columns buffers[2]; // each split copies its range from one of these to the other
} kb_splitter;

typedef struct kb_item_range {
    uint32_t begin, count;
    uint32_t buffer, depth;
    kb_item_bounds bounds; // contains the items, perhaps loosely; not set at depth 0
} kb_item_range;

typedef struct kb_middle {
    int dimension;
    float pivot;
} kb_middle;

// The middle of the longest dimension.
static inline kb_middle kb_middle_of(const kb_item_bounds *bounds) {
    const float size_weight = 4; // against the other dimensions, which are twice the centre
    int dimension = KB_BY_SIZE;
    float longest = size_weight * (bounds->high[KB_BY_SIZE] - bounds->low[KB_BY_SIZE]);
    for (int axis = 0; axis < 3; axis++) {
        float length = bounds->high[axis] - bounds->low[axis];
        dimension += (axis - dimension) * (length > longest);
        longest = kb_max(length, longest);
    }
    return (kb_middle){dimension, (bounds->low[dimension] + bounds->high[dimension]) / 2};
}

static inline void kb_widen_bounds(kb_item_bounds *bounds, const kb_item_bounds *other) {
    for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++) {
        bounds->low[dimension] = kb_min(bounds->low[dimension], other->low[dimension]);
        bounds->high[dimension] = kb_max(bounds->high[dimension], other->high[dimension]);
    }
}

// Consecutive items, which one job fills.
typedef struct kb_item_slice {
    double cross_section;
    uint32_t present; // this and the bounds are for bins.h
    kb_item_bounds bounds;
} kb_item_slice;

// Of the first `count` items in buffer 0, those that were not left out.
kb_item_range kb_present_items(const kb_splitter *splitter, uint32_t count);

// Neither half is empty. The range must have at least a vector of items, and is invalid afterwards.
void kb_split(const kb_splitter *splitter, kb_item_range *range, kb_item_range halves[2]);
