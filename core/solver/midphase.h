// The midphase. A pair of bodies with a mesh or a compound stands for many pairs of convex shapes,
// its children: one for each triangle or part whose AABB overlaps that of the other side.
#pragma once

#include "solver/slices.h"
#include "solver/solver.h"

#define KB_SHAPES_WITH_CHILDREN (1U << KB_SHAPE_MESH | 1U << KB_SHAPE_COMPOUND)

static inline bool kb_has_children(const kb_collider_tag *tags, kb_pair bodies) {
    return (1U << tags[bodies.a].shape | 1U << tags[bodies.b].shape) & KB_SHAPES_WITH_CHILDREN;
}

// What a search found. Each list is in the order of a list of contact pairs.
typedef struct kb_found_pairs {
    kb_pairs bodies;
    bool any_parents;   // if not, none of those has children
    kb_pairs triangles; // (number of a kb_mesh_query, triangle)
    kb_pairs parts;     // (number of a pair of bodies, part_a · KB_MAX_PARTS + part_b)
    size_t total;       // of contact pairs: the children, and the pairs of bodies that need none
    uint32_t slices;    // of `bodies`
    uint32_t parents_before[KB_MAX_SLICES]; // each slice: the pairs of bodies that have children
} kb_found_pairs;

// Takes the first two members, and fills in the others.
kb_status kb_find_children(const kb_step *step, kb_found_pairs *found);
