// An oracle for convex polytopes, in doubles and by brute force. It tries every pair of features,
// and has no simplex, no clipping and no memory of an earlier answer.
#pragma once

#include "support/exact.h"
#include <kinebench/geometry.h>

// In the world. A segment or a point has one edge and no triangle.
typedef struct polytope {
    uint32_t vertex_count, edge_count, triangle_count;
    vec vertices[KB_MAX_HULL_VERTICES];
    uint32_t edges[3 * KB_MAX_HULL_VERTICES][2], triangles[2 * KB_MAX_HULL_VERTICES][3];
} polytope;

// Adds the triangle, and those of its edges that are new in a closed surface.
void add_triangle(polytope *p, uint32_t a, uint32_t b, uint32_t c);

double separation_along(const polytope *a, const polytope *b, vec normal);
// The best of the separating-axis test, which is minus the depth of an overlap.
double best_separation(const polytope *a, const polytope *b);
// The least distance between two features, which is the true one for polytopes that are apart.
double surface_distance(const polytope *a, const polytope *b);
double distance_to_surface(const polytope *p, vec point);
