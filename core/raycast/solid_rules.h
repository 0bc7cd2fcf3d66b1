// The rules for the rare hits on solids: those that are degenerate, and those that lie on an edge
// or just after a reflection. intersect.c applies them.
#pragma once

#include "raycast/general.h"

// A convex solid: a whole body, or one part of a compound.
typedef struct kb_convex_solid {
    const kb_solid *record;
    const kb_hull *hull; // NULL for other shapes
} kb_convex_solid;

// Corrects the hit of a ray that starts in or on the solid, and says whether it counts.
bool kb_resolve_degenerate_solid(const kb_ray *ray, kb_convex_solid solid, kb_hit *hit);

// How far the solid's highest point lies above a plane.
float kb_top_above_plane(kb_convex_solid solid, kb_vec3 point, kb_vec3 normal);
