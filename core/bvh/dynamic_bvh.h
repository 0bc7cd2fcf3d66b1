// A wide BVH whose items are inserted and removed one at a time, each in O(log n). The edits are
// those of an R-tree (Guttman, "R-trees: a dynamic index structure for spatial searching", 1984),
// with surface area as the cost:
//
// - An insertion descends to the child whose AABB grows least. A full node is split in two, and
//   the new node is inserted into the parent, which may be split in turn.
// - A removal frees every node that it leaves empty.
// - Both then refit the AABBs on the path to the root.
//
// Edits never allocate, and they slowly make the BVH worse. An insertion is therefore refused when
// the spare nodes are used up, or when the edits since the last build number half the items. The
// owner then builds the BVH again, which adds a constant amortised cost to each edit.
#pragma once

#include "bvh/bvh.h"

// A linked list through `parents`.
typedef struct kb_free_nodes {
    uint32_t first, count;
} kb_free_nodes;

// All zeros is empty, and refuses insertions.
typedef struct kb_dynamic_bvh {
    kb_bvh bvh;
    kb_u32_array parents; // by node; KB_NO_INDEX for the root, and the next in a list if it is free
    kb_u32_array leaf_of; // by item; unspecified for an item that is not in the BVH
    kb_free_nodes free_inner, free_leaves;
    uint32_t edits_left;
    uint32_t root_splits; // since the build, each of which made the BVH one level deeper
    double cross_section; // see kb_bvh
} kb_dynamic_bvh;

// Makes room for the items numbered below `limit`.
kb_status kb_reserve_bvh_items(kb_dynamic_bvh *dynamic, const kb_runtime *runtime, uint32_t limit);
// Makes room for a build of `count` items, and keeps the present ones.
kb_status kb_reserve_bvh_nodes(kb_dynamic_bvh *dynamic, const kb_runtime *runtime, uint32_t count);
// Replaces the items. After a failure it is empty.
kb_status kb_build_dynamic_bvh(kb_dynamic_bvh *dynamic, const kb_runtime *runtime,
                               kb_build_scratch *scratch, kb_aabb_source source);
// Returns false, and changes nothing, if it is time for a build.
bool kb_bvh_insert(kb_dynamic_bvh *dynamic, uint32_t item, const kb_aabb *aabb);
void kb_bvh_remove(kb_dynamic_bvh *dynamic, uint32_t item);

// After a failure `to` can only be freed.
kb_status kb_copy_dynamic_bvh(kb_dynamic_bvh *to, const kb_runtime *runtime,
                              const kb_dynamic_bvh *from);
void kb_free_dynamic_bvh(kb_dynamic_bvh *dynamic, const kb_runtime *runtime);
