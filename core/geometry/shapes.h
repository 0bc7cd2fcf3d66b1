// One table of shapes, with a row for each, so that scalar code never tests for a particular one.
// Every function works in or from a form's principal frame: see geometry.h.
#pragma once

#include "geometry/geometry.h"
#include "stores/body_store.h"

#define KB_SHAPE_KINDS (KB_SHAPE_COMPOUND + 1)

// Where a line segment enters a shape.
typedef struct kb_segment_entry {
    float fraction; // of the segment; over 1 for a miss
    float approach; // metres by which the whole segment moves against the surface that it enters
} kb_segment_entry;

#define KB_NO_ENTRY ((kb_segment_entry){2, 1})

// An AABB, from the origin of its shape.
typedef struct kb_extent {
    kb_vec3 low, high;
} kb_extent;

typedef struct kb_shape_class {
    // Its tight AABB.
    kb_extent (*extent)(const kb_form *form, kb_quat rotation);
    // The radius of its bounding sphere.
    float (*radius)(const kb_form *form);
    // The radius of the largest sphere about its centre that it holds. For a compound, whose centre
    // may lie outside it, this is the least of its parts'.
    float (*inner_radius)(const kb_form *form);
    // The principal moments of inertia of a uniform solid of mass 1.
    kb_vec3 (*unit_inertia)(const kb_form *form);
    // The support distance: how far it reaches from its centre along a unit direction.
    float (*support)(const kb_form *form, kb_quat rotation, kb_vec3 direction);
    // In its own frame. A segment that starts inside does not enter.
    kb_segment_entry (*enter)(const kb_form *form, kb_vec3 from, kb_vec3 path);
    double (*volume)(const kb_form *form);
    bool rounded; // it is a segment along y, which may have no length, and the radius size.x
    bool round;   // turning does not move its surface
} kb_shape_class;

// By kb_shape. Only solids have a row.
extern const kb_shape_class kb_shape_table[KB_SHAPE_KINDS];

// A solid is any shape but a mesh.
static inline bool kb_is_solid(uint32_t shape) {
    return shape != KB_SHAPE_NONE && shape != KB_SHAPE_MESH && shape < KB_SHAPE_KINDS;
}

// Living or dead.
static inline kb_form kb_form_of(const kb_body_store *bodies, uint32_t body) {
    return (kb_form){kb_get3(bodies->size, body), bodies->record[body].shape,
                     bodies->geometry[body]};
}

// From either side. The triangle counts as a millimetre larger, which closes the cracks that
// rounding would leave between neighbours.
kb_segment_entry kb_enter_triangle(const kb_vec3 corners[3], kb_vec3 from, kb_vec3 path);
