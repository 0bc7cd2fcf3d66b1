// Distances between convex shapes in double precision, by trying every pair of features. There are
// no support points, simplices or iterations here.
#pragma once

#include "support/exact.h"
#include <kinebench/geometry.h>

enum {
    MOST_POINTS = 24,
    MOST_FACES = 2 * MOST_POINTS
};

// All that is within `radius` of a point, a line segment, a triangle or a closed surface. The first
// two are triangles with repeated corners.
typedef struct exact_shape {
    vec points[MOST_POINTS];
    uint32_t faces[MOST_FACES][3];
    uint32_t point_count, face_count;
    double radius;
} exact_shape;

// A box shrinks on every side. A hull shrinks toward its centre of mass, so that its farthest point
// moves by `shrink`. A negative `shrink` adds to the radius.
exact_shape exact_convex(const kb_convex *convex, double shrink);
exact_shape exact_triangle(vec a, vec b, vec c);
// From a body's frame to the world's.
exact_shape exact_placed(exact_shape shape, vec position, kb_quat rotation);

// The least distance between the two while the first moves along `path`. It is not above 0 if they
// touch. If it is over 0.05 m, some value over that is returned.
double least_gap(const exact_shape *moving, vec path, const exact_shape *still);

// How far it reaches along a unit direction.
double exact_support(const exact_shape *shape, vec direction);
