// Rays against bodies of any solid shape, in double precision and in the frames of the user's
// points. As in support/oracle.h, it searches a convex function along the ray, and clips nothing.
#pragma once

#include "support/oracle.h"
#include <kinebench/bodies.h>

// How far a ray goes until it meets the body grown by `margin`; INFINITY if it does not. Each part
// of a compound is a solid of its own, and one that holds the origin is ignored.
double body_touch(const kb_body_def *body, vec origin, vec direction, double range, double margin);

// Is there a part that the point is on, and that lies behind the plane through it with this normal?
bool is_normal_of_body(const kb_body_def *body, vec point, vec normal, double margin);
