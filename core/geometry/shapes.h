// One table of the convex shapes, an entry for each, so that scalar code never tests for a sphere
// or a box. A shape's `size` is a box's half extents, or a sphere's radius three times.
#pragma once

#include "base/base.h"
#include <kinebench/shapes.h>

// Where a line segment enters a shape.
typedef struct kb_segment_entry {
    float fraction; // of the segment; over 1 for a miss
    float approach; // metres by which the whole segment moves against the surface that it enters
} kb_segment_entry;

#define KB_NO_ENTRY ((kb_segment_entry){2, 1})

typedef struct kb_shape_class {
    // Half the size of its AABB.
    kb_vec3 (*half_aabb)(kb_quat rotation, kb_vec3 size);
    // The radius of its bounding sphere.
    float (*radius)(kb_vec3 size);
    // The principal moments of inertia of a uniform solid of mass 1.
    kb_vec3 (*unit_inertia)(kb_vec3 size);
    // The support distance: how far it reaches from its centre along a unit direction.
    float (*support)(kb_quat rotation, kb_vec3 size, kb_vec3 direction);
    // In its own frame. A segment that starts inside does not enter.
    kb_segment_entry (*enter)(kb_vec3 size, kb_vec3 from, kb_vec3 path);
    bool round; // turning does not move its surface
} kb_shape_class;

// By kb_shape. A mesh is no convex shape, and has no entry.
extern const kb_shape_class kb_shape_table[KB_SHAPE_MESH];

static inline bool kb_is_convex(uint32_t shape) {
    return shape != KB_SHAPE_NONE && shape < KB_SHAPE_MESH;
}

// From either side. The triangle counts as a millimetre larger, which closes the cracks that
// rounding would leave between neighbours.
kb_segment_entry kb_enter_triangle(const kb_vec3 corners[3], kb_vec3 from, kb_vec3 path);
