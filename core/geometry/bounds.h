// Computes the AABBs of solids (spheres and boxes), and the records that the primitive tests read.
#pragma once

#include "geometry/aabb.h"
#include <kinebench/shapes.h>

// A sphere or a box, as the primitive tests read it: one cache line, in rows of four floats.
typedef struct kb_solid {
    kb_vec3 centre;
    uint32_t tag; // the layer, and the bits below
    struct {
        kb_vec3 axis; // a sphere has the world's axes, and its radius as each half extent
        float half;
    } side[3];
} kb_solid;

enum {
    KB_SOLID_LAYER = 31,
    KB_SOLID_SPHERE = 32,
    KB_SOLID_TURNED = 64,
    KB_SOLID_BODY_SHIFT = 8, // solid_list.h keeps the index of the body in the top 24 bits
    KB_SOLID_FLOATS = 16
};

typedef struct kb_bounds_input {
    kb_shapes shapes;
    uint32_t layers;  // shapes on other layers are left out
    kb_solid *solids; // when given, these are written too, and the AABBs are enlarged by an epsilon
} kb_bounds_input;

typedef struct kb_bounds_kernels {
    kb_fill_fn *fill; // the context is a kb_bounds_input
} kb_bounds_kernels;

KB_DECLARE_KERNELS(kb_bounds_kernels)

static inline kb_status kb_check_shapes(const kb_shapes *shapes) {
    if (!shapes)
        return KB_INVALID_ARGUMENT;
    if (shapes->count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    bool complete = shapes->shape && shapes->rotation[3];
    for (int axis = 0; axis < 3; axis++)
        complete =
            complete && shapes->position[axis] && shapes->rotation[axis] && shapes->size[axis];
    return complete || shapes->count == 0 ? KB_OK : KB_INVALID_ARGUMENT;
}

static inline uint32_t kb_listed_body(const kb_solid *solid) {
    return solid->tag >> KB_SOLID_BODY_SHIFT;
}

static inline kb_axes kb_solid_axes(const kb_solid *solid) {
    return (kb_axes){solid->side[0].axis, solid->side[1].axis, solid->side[2].axis};
}

static inline kb_vec3 kb_solid_half(const kb_solid *solid) {
    return kb_v3(solid->side[0].half, solid->side[1].half, solid->side[2].half);
}

// Half the size of a rotated box's AABB.
static inline kb_vec3 kb_box_half_aabb(kb_axes axes, kb_vec3 half) {
    return kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)}, half);
}
