// Cuts a range of items in two, through the middle of its longest dimension.
#pragma once

#include "bvh/build.h"

typedef struct kb_cutter {
    const kb_runtime *runtime;
    const kb_build_kernels *kernels;
    uint32_t width;
    kb_aabb_columns sides[2]; // each cut copies its range from one side to the other
} kb_cutter;

typedef struct kb_item_range {
    uint32_t begin, count;
    uint32_t side, depth;
    kb_spread spread; // below depth 0, it holds all the items, but may be loose
} kb_item_range;

// Of the first `count` items on side 0, those that were not left out.
kb_item_range kb_present_items(const kb_cutter *cutter, uint32_t count);

// Neither half is empty. The range must fill a vector, and is used up.
void kb_cut(const kb_cutter *cutter, kb_item_range *range, kb_item_range halves[2]);
