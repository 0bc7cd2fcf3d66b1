// The top levels of a BVH build, for many workers. Near the root there are fewer ranges than
// workers, and sharing each split would take several barriers a level. Here all those levels take
// one. Their pivots follow from the bounds of all items alone, and cut those into a grid of bins.
// Each slice of the items is sorted by bin on its own, and then one job for each bin gathers it:
//
//     slice 0   [bin 0 | bin 1   | bin 2 | bin 3]
//     slice 1   [bin 0   | bin 1 | bin 2  | bin 3 ]
//
// The bins are the leaves of a full binary tree, and their indices are Morton codes. So this is the
// coarse step of Pantaleoni and Luebke, "HLBVH", HPG 2010. A bin may be empty, or hold most of the
// items: split.h then divides it further.
#pragma once

#include "bvh/split.h"

// A record, so that a slice's few items in one bin lie in few cache lines.
typedef struct kb_binned_item {
    float fields[KB_AABB_COLUMNS];
} kb_binned_item;

typedef struct kb_bins {
    const kb_splitter *splitter;
    kb_binned_item *sorted; // a third buffer, because the splits within bins overwrite the others
    kb_item_slice *slices;
    uint32_t slice_size, slice_count;
    uint32_t levels;  // there are 2 to the power of this many bins; 0 if bins would not pay
    uint32_t *starts; // for each slice, where each bin starts in `sorted`, and where the last ends
    kb_item_bounds bounds;
} kb_bins;

// Sets the slices' size and count, and the levels. For fewer items, neither count is ever larger.
kb_bins kb_plan_bins(const kb_runtime *runtime, uint32_t count);

// For a slice of buffer 0 that has just been filled with `count` items. Moves those that were not
// left out to its front, and measures them.
void kb_measure_slice(const kb_bins *bins, uint32_t slice, uint32_t count);

// Takes measured slices, and returns how many items they hold.
uint32_t kb_sort_into_bins(kb_bins *bins);

// Copies a bin's items to a range of buffer 0 that no other bin has. Neighbours that hold only a
// few items between them go together, as the range of the first. Those of the others are empty.
kb_item_range kb_gather_bin(const kb_bins *bins, uint32_t bin);
