// The kernels that build a tree. Each works on items [begin, begin + count) and touches no others.
#pragma once

#include "bvh/bvh.h"

// An item is a point in four dimensions: low + high along each axis, and its longest side.
enum {
    KB_BY_SIZE = 3,
    KB_DIMENSIONS = 4
};

typedef struct kb_spread {
    float low[KB_DIMENSIONS], high[KB_DIMENSIONS];
} kb_spread;

// Of some items, the `below` that are under a pivot go to `left` onward, and the rest to `right`.
typedef struct kb_deal {
    uint32_t begin, count, below;
    uint32_t left, right;
} kb_deal;

typedef struct kb_build_kernels {
    void (*measure)(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                    kb_spread *spread);
    uint32_t (*count_below)(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                            int dimension, float pivot);
    // The columns of `from` and `to` must be evenly and equally spaced.
    void (*partition)(const kb_aabb_columns *from, const kb_aabb_columns *to, const kb_deal *deal,
                      int dimension, float pivot);
    // Makes a node of no more items than the tree is wide, and gives the box round them.
    void (*make_node)(const kb_aabb_columns *items, uint32_t begin, uint32_t count, float *node,
                      kb_aabb *box);
} kb_build_kernels;

KB_DECLARE_KERNELS(kb_build_kernels)
