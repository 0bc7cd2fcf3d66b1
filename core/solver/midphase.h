// The midphase. A pair of bodies with a mesh or a compound stands for many pairs of convex shapes,
// its children: one for each triangle or part whose AABB overlaps that of the other side.
#pragma once

#include "solver/solver.h"

static inline bool kb_has_children(const kb_collider_tag *tags, kb_pair bodies) {
    const uint32_t shapes = 1U << KB_SHAPE_MESH | 1U << KB_SHAPE_COMPOUND;
    return (1U << tags[bodies.a].shape | 1U << tags[bodies.b].shape) & shapes;
}

// Fills the search's `children`, in the order of a list of contact pairs. `total` is the length of
// that list: the children, and the body pairs that need none.
kb_status kb_find_children(const kb_step *step, kb_pairs body_pairs, size_t *total);
