// Finds the pairs that are too far apart to need a manifold. See cull_lanes.h.
#pragma once

#include "narrowphase/narrowphase.h"

// Up to a block of pairs. The lanes past `count` hold pairs that were there before.
typedef struct kb_cull_block {
    uint32_t a[KB_BLOCK], b[KB_BLOCK]; // offsets of colliders, in floats
    // Against a triangle: a's radius if it is rounded and otherwise 0, and its bounding radius.
    kb_block_floats rounding, radius;
    float corners[KB_BLOCK][3][4];
    uint32_t count;
} kb_cull_block;

// It returns a bit for each lane whose shapes stay apart.
typedef uint32_t kb_cull_kernel(const kb_collider *colliders, const kb_cull_block *block);

typedef struct kb_cull_kernels {
    kb_cull_kernel *triangles; // of a mesh at rest
    kb_cull_kernel *capsules;  // either may be a sphere
} kb_cull_kernels;

KB_DECLARE_KERNELS(kb_cull_kernels)

// Lists the pairs that need a new manifold, and returns how many. They are those whose manifolds
// are out of date, less any that it culls, which lose KB_PAIR_NEAR. The list needs room for all.
uint32_t kb_list_outdated_pairs(const kb_narrowphase *narrowphase, kb_pair_range pairs,
                                kb_contact_pair **list);

static inline bool kb_is_outdated(const kb_collider_tag *tags, const kb_contact_pair *pair) {
    return (pair->flags & KB_PAIR_NEW) |
           ((tags[pair->a].flags | tags[pair->b].flags) & KB_COLLIDER_MOVED);
}
