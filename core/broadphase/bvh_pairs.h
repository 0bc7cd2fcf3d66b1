// BVH self-overlap: the pair search for scenes that the grid of grid_sap.h does not fit, such as
// clusters that lie far apart. It builds a BVH of the AABBs, and then queries it with its own
// leaves:
//
//   1. traversal:        each leaf's AABB finds the leaves it overlaps  ->  (leaf A, leaf B)
//   2. find_candidates:  the items of A against the AABB of B           ->  (item of A, leaf B)
//   3. test_candidates:  each such item against all items of B          ->  (item, item)
//
// One traversal for a leaf serves all of its items, and step 2 drops most of them with one vector
// test. A leaf holds its items' AABBs as SoA columns: see bvh/bvh.h. For the general method, see
// Ericson, "Real-Time Collision Detection", 2005, chapter 6.
#pragma once

#include "bvh/traversal.h"
#include "sort/pair_list.h"

// Two SoA columns of the same length. Each has KB_MAX_LANES words of padding.
typedef struct kb_column_pair {
    uint32_t *a, *b;
} kb_column_pair;

// A candidate is an item (column a) and a leaf (column b), both as offsets into the floats of the
// BVH's nodes. Each kernel returns the length of its output.
typedef struct kb_bvh_pair_kernels {
    // Query q of the work items is the leaf `first_leaf + q`. Two leaves that overlap find each
    // other, so only the work items with A <= B are used.
    uint32_t (*find_candidates)(const kb_bvh *bvh, uint32_t first_leaf, const uint32_t *work,
                                uint32_t count, kb_column_pair candidates);
    // Writes each pair with its lower item in column a.
    uint32_t (*test_candidates)(const kb_bvh *bvh, kb_column_pair candidates, uint32_t count,
                                kb_column_pair pairs);
} kb_bvh_pair_kernels;

KB_DECLARE_KERNELS(kb_bvh_pair_kernels)

// The memory that is kept between searches. All zeros is ready for use.
typedef struct kb_bvh_pair_search {
    kb_bvh bvh;
    kb_build_scratch build_scratch;
    KB_ARRAY(struct kb_bvh_pair_scratch) scratch; // by worker
} kb_bvh_pair_search;

// Finds the pairs of overlapping AABBs, and sorts them in `list`.
kb_status kb_bvh_find_pairs(kb_bvh_pair_search *search, kb_pair_list *list,
                            const kb_runtime *runtime, kb_aabb_source source, kb_pairs *pairs);
void kb_free_bvh_pair_search(kb_bvh_pair_search *search, const kb_runtime *runtime);
