// The spatial median split: partitions a range of items at the middle of its longest dimension.
#pragma once

#include "bvh/build.h"

typedef struct kb_splitter {
    const kb_runtime *runtime;
    const kb_build_kernels *kernels;
    uint32_t width;
    kb_aabb_columns buffers[2]; // each split copies its range from one of these to the other
} kb_splitter;

typedef struct kb_item_range {
    uint32_t begin, count;
    uint32_t buffer, depth;
    kb_item_bounds bounds; // contains the items, perhaps loosely; not set at depth 0
} kb_item_range;

// Of the first `count` items in buffer 0, those that were not left out.
kb_item_range kb_present_items(const kb_splitter *splitter, uint32_t count);

// Neither half is empty. The range must have at least a vector of items, and is invalid afterwards.
void kb_split(const kb_splitter *splitter, kb_item_range *range, kb_item_range halves[2]);
