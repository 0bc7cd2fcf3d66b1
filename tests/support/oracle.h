// Geometry in double precision, by methods that no kernel would use. Nearly all of it rests on one
// fact: the signed distance to a convex solid is convex along a line, so a search finds its least
// value and its first zero. There are no slabs, discriminants or separating axes here.
#pragma once

#include "scene.h"

typedef struct triangle {
    vec corners[3];
} triangle;

// What a float kernel may get wrong among coordinates of this size: 16 float steps at most.
double rounding_at(double magnitude);

bool is_seen(const test_body *body, uint32_t layers);
bool is_solid(const test_body *body);
double bounding_radius(const test_body *solid);
vec box_corner(const test_body *box, int corner);
triangle mesh_triangle(const test_body *mesh, uint32_t place);
vec triangle_normal(const triangle *face);

// Negative inside.
double signed_distance(const test_body *solid, vec point);
double triangle_distance(const triangle *face, vec point);

// How far a ray goes until it meets the solid grown by `margin`; INFINITY if it does not.
double first_touch(const test_body *solid, vec origin, vec direction, double range, double margin);

// How far the segment would have to move to stop crossing the triangle, or less; 0 if it does not.
double crossing_depth(const triangle *face, vec from, vec to);

// Positive if the query and the body are apart, negative if they overlap, and never further from 0
// than the move that would change that answer.
double query_gap(const kb_query *query, const test_body *body);
