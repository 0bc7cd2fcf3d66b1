// Triangulation by one plane sweep, in O(n log n) expected time for any outline: Hertel and
// Mehlhorn, "Fast triangulation of simple polygons" (1983). The same sweep finds edges that cross:
// Shamos and Hoey, "Geometric intersection problems" (1976).
#pragma once

#include "common/array.h"

typedef struct kb_flat_point {
    float x, y;
} kb_flat_point;

// Appends three indices into `outline` for each triangle, anticlockwise. Some may have no area. The
// outline may touch itself and run back along itself. If it crosses itself, `crosses` is set and
// the triangles mean nothing.
kb_status kb_sweep_polygon(const kb_runtime *memory, const kb_flat_point *outline, uint32_t count,
                           kb_u32_array *triangles, bool *crosses);
