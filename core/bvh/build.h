// The kernels of the BVH build, which build.c describes. Each works on the items
// [begin, begin + count) of some SoA columns, and touches no others.
#pragma once

#include "bvh/bvh.h"

// An item is a point in four dimensions: low + high along each axis, and its longest side.
enum {
    KB_BY_SIZE = 3,
    KB_DIMENSIONS = 4
};

// The least and the greatest coordinates of some items.
typedef struct kb_item_bounds {
    float low[KB_DIMENSIONS], high[KB_DIMENSIONS];
} kb_item_bounds;

// The items to partition. `below` of them are under the pivot, and are written from index `left`
// on. The others are written from index `right` on.
typedef struct kb_partition {
    uint32_t begin, count, below;
    uint32_t left, right;
} kb_partition;

typedef struct kb_build_kernels {
    // It needs at least a vector of items.
    void (*measure)(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                    kb_item_bounds *bounds);
    uint32_t (*count_below)(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                            int dimension, float pivot);
    // The columns of `from` and `to` must be evenly and equally spaced.
    void (*partition)(const kb_aabb_columns *from, const kb_aabb_columns *to,
                      const kb_partition *part, int dimension, float pivot);
    // Makes a node of at most kb_bvh_width items, and gives their AABB.
    void (*make_node)(const kb_aabb_columns *items, uint32_t begin, uint32_t count, float *node,
                      kb_aabb *aabb);
} kb_build_kernels;

KB_DECLARE_KERNELS(kb_build_kernels)
