// Where does one convex shape, which moves in a straight line, first touch another? This is the GJK
// ray cast of van den Bergen, "Ray Casting against General Convex Objects with Application to
// Continuous Collision Detection", 2004, with a different pair of shapes in each lane. A pair that
// does not move gets the distance test of Gilbert, Johnson and Keerthi, 1988.
//
// The cores touch when the displacement x lies in their Minkowski difference: the set of all points
// of the still core minus all points of the moving one. Each iteration bounds the distance from x
// to that set. The nearest point of a simplex in the set gives an upper bound, and the support
// plane that faces x gives a lower bound. While that plane is farther than the two radii, x moves
// up to it, so x never passes the first touch. The search ends when the bounds meet.
//
// It runs in doubles. In floats, the direction to the nearest point is only noise once a small
// shape is close to a large one.
#pragma once

#include "geometry/cores.h"

// Shapes touch when they are within this fraction of their summed reaches.
#define KB_GJK_TOLERANCE 0x1p-26

typedef struct kb_core_pair {
    kb_core moving, still;
    kb_vec3 direction; // of length 1, or 0 for an overlap test
    float range;       // how far along it to search
} kb_core_pair;

// After a miss only `distance` is set.
typedef struct kb_core_touch {
    float distance; // infinite for a miss; it may be a rounding error beyond the range
    // Between the cores at that distance. It is 0 if they meet.
    float separation;
    // On the still shape; in both, if the cores start in each other.
    kb_vec3 point;
    // Of length 1, toward the moving shape. It is zero if the cores start in each other.
    kb_vec3 normal;
} kb_core_touch;

typedef struct kb_gjk_kernels {
    // With `any_touch`, it stops as soon as it knows of a touch, and only `distance` is of use.
    void (*cast)(const kb_core_pair *pairs, uint32_t count, bool any_touch, kb_core_touch *touches);
} kb_gjk_kernels;

KB_DECLARE_KERNELS(kb_gjk_kernels)

// One test at a time. A solid may be a compound, and a core may be a triangle's.
bool kb_solids_touch(kb_isa isa, const kb_placed_form *a, const kb_placed_form *b);
bool kb_solid_touches_core(kb_isa isa, const kb_placed_form *solid, const kb_core *core);
