// Computes the AABBs of solids (every shape but meshes), and the records that the primitive tests
// read.
#pragma once

#include "geometry/aabb.h"
#include "geometry/shapes.h"

// A solid as the primitive tests read it: one cache line, in rows of four floats. A capsule, hull
// or compound is a general solid. Its record is the box of its kb_form at its principal frame.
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
    KB_SOLID_GENERAL = 128,
    KB_SOLID_BODY_SHIFT = 8, // solid_list.h keeps the index of the body in the top 24 bits
    KB_SOLID_FLOATS = 16
};

// What a kb_shape_view adds to its kb_shapes. All zeros leaves the general solids out.
typedef struct kb_general_shapes {
    bool included;
    bool user_frames; // poses are not yet those of the principal frames
    const kb_geometry *const *geometry;
} kb_general_shapes;

static inline kb_general_shapes kb_general_of_view(const kb_shape_view *view) {
    return (kb_general_shapes){true, !view->principal_frames, view->geometry};
}

static inline kb_general_shapes kb_general_of_bodies(const kb_body_store *bodies) {
    return (kb_general_shapes){true, false, bodies->geometry};
}

static inline bool kb_is_general(uint32_t shape) {
    return shape > KB_SHAPE_MESH && shape < KB_SHAPE_KINDS;
}

static inline kb_vec3 kb_view_vector(const float *const columns[3], uint32_t i) {
    return kb_v3(columns[0][i], columns[1][i], columns[2][i]);
}

typedef struct kb_bounds_input {
    kb_shapes shapes;
    uint32_t layers;  // shapes on other layers are left out
    kb_solid *solids; // when given, these are written too, and the AABBs are enlarged by an epsilon
    kb_general_shapes general;
} kb_bounds_input;

typedef kb_extent kb_extent_fn(const kb_form *form, kb_quat rotation);

// Writes general solid i, which the kernel has so far left out. Returns false for invalid input.
bool kb_fill_general(const kb_bounds_input *input, const kb_aabb_columns *items, uint32_t i,
                     kb_extent_fn *hull_extent);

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
