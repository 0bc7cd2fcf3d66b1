// The pair search for scenes that tubes do not suit. A tree is built afresh, and then its leaves
// look for each other:
//
//   1. walk:     each leaf's box finds the leaves that it touches       (leaf A, leaf B), A <= B
//   2. approach: A's items against B's box                              (item of A, leaf B)
//   3. meet:     each such item against all of B's items                (item, item)
//
// Walking for leaves instead of items shares one descent among a dozen bodies, and step 2 drops
// most of A's items for the price of one vector test.
#pragma once

#include "bvh/traversal.h"
#include "sort/pair_list.h"

// Two columns that are appended to in step. Each needs a vector of slack.
typedef struct kb_columns {
    uint32_t *a, *b;
} kb_columns;

// An approach is two offsets into the tree's floats: of an item's lane, and of a leaf. Each kernel
// returns how many entries it wrote.
typedef struct kb_leaf_kernels {
    // Probe 0 of the visits is the leaf `first_probe`.
    uint32_t (*approach)(const kb_bvh *tree, uint32_t first_probe, const uint32_t *visits,
                         uint32_t count, kb_columns approaches);
    // Writes each pair with its lower item in column a.
    uint32_t (*meet)(const kb_bvh *tree, kb_columns approaches, uint32_t count, kb_columns pairs);
} kb_leaf_kernels;

KB_DECLARE_KERNELS(kb_leaf_kernels)

// The memory that a search keeps. All zeros is ready for use.
typedef struct kb_leaf_search {
    kb_bvh tree;
    kb_buffer build_scratch, scratch;
} kb_leaf_search;

kb_status kb_find_pairs_in_leaves(kb_leaf_search *search, kb_pair_list *list,
                                  const kb_runtime *runtime, kb_aabb_source source,
                                  kb_pairs *pairs);
void kb_free_leaf_search(kb_leaf_search *search, const kb_runtime *runtime);
