// The convex hull of points, as triangles: Quickhull (Barber, Dobkin and Huhdanpaa, 1996).
//
// The points are snapped to a grid of 2²⁰ cells a side, on which the side of a plane is decided
// exactly in 64-bit integers. So no input can give a surface with a hole or a fold.
#pragma once

#include "geometry/geometry.h"

#define KB_MAX_HULL_TRIANGLES (2 * KB_MAX_HULL_VERTICES - 4)

typedef struct kb_triangulated_hull {
    uint32_t vertex_count, triangle_count;
    // In metres. A point that is no farther than this outside the hull of the others is no vertex.
    double tolerance;
    kb_vec3 vertices[KB_MAX_HULL_VERTICES];       // some of the points, in their order
    uint32_t triangles[KB_MAX_HULL_TRIANGLES][3]; // anticlockwise from outside
} kb_triangulated_hull;

// The points are finite. The errors are those of kb_hull_create.
kb_status kb_quickhull(const kb_runtime *runtime, const kb_vec3 *points, uint32_t count,
                       kb_triangulated_hull *hull);
