// A triangle of a mesh in world space, and the overlap tests on it.
#pragma once

#include "geometry/aabb.h"
#include <kinebench/shapes.h>

// As the primitive tests read it: one cache line, in rows of four floats.
typedef struct kb_triangle {
    kb_vec3 a;
    uint32_t layer;
    kb_vec3 b;
    uint32_t body;
    kb_vec3 c;
    uint32_t number; // among the triangles of its mesh
    kb_vec3 normal;  // unit, along (b - a) x (c - a); zero for a triangle without area
    bool has_area;   // no search finds a triangle that has none
} kb_triangle;

enum {
    KB_TRIANGLE_FLOATS = 16
};

_Static_assert(sizeof(kb_triangle) == KB_TRIANGLE_FLOATS * sizeof(float), "four rows");

// A position and a rotation matrix.
typedef struct kb_transform {
    kb_vec3 position;
    kb_axes axes;
} kb_transform;

static inline kb_vec3 kb_transform_point(const kb_transform *transform, kb_vec3 point) {
    return kb_add(transform->position, kb_to_world(transform->axes, point));
}

static inline void kb_transform_corners(const kb_mesh *mesh, const kb_transform *transform,
                                        uint32_t number, kb_vec3 corners[3]) {
    const uint32_t *indices = mesh->indices + (size_t)3 * number;
    for (int i = 0; i < 3; i++)
        corners[i] = kb_transform_point(transform, mesh->vertices[indices[i]]);
}

// Enlarged by an epsilon: see KB_POSITION_PADDING.
static inline kb_aabb kb_triangle_aabb(kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    kb_vec3 low = kb_lowest(kb_lowest(a, b), c), high = kb_highest(kb_highest(a, b), c);
    kb_aabb tight = kb_make_aabb(low, high);
    return kb_enlarge_aabb(&tight, kb_magnitude(a) * KB_POSITION_PADDING +
                                       kb_magnitude(kb_sub(high, low)) * KB_SIZE_PADDING);
}

// Triangle `number` of a mesh, in world space.
kb_triangle kb_make_triangle(const kb_mesh *mesh, const kb_transform *transform, uint32_t number,
                             uint32_t body, uint32_t layer);

// Checks that the indices name vertices, and that those vertices are valid points.
kb_status kb_check_corners(const kb_mesh *mesh);
// The tight AABB of the corners of all triangles. It reads every one.
kb_aabb kb_corners_aabb(const kb_mesh *mesh, const kb_transform *transform);

// Zero for a point on the triangle.
double kb_triangle_distance_squared(const kb_triangle *triangle, kb_vec3 from);
bool kb_triangle_touches_box(const kb_triangle *triangle, kb_vec3 centre, kb_axes axes,
                             kb_vec3 half);
