// Culling. A body on a mesh has a pair with several triangles for each that it touches, and the
// AABBs of capsules overlap long before the capsules do. These tests find most of the pairs that
// stay apart in a step, from a few separating axes. They read and write no manifold.
#pragma once

#include "narrowphase/cull.h"
#include "narrowphase/pair_lanes.h"

// A box with rounded edges, cut by a sphere. It is a sphere, a box or a capsule, and holds a hull.
typedef struct wide_bound {
    kb_wide_axes axes;
    kb_wide3 core;
    kb_floats rounding, radius; // the first includes what turning may add, which the sphere limits
} wide_bound;

// Whether a shape stays the contact margin clear of a plane that is `toward` it from its centre.
KB_INLINE kb_mask stays_clear(const wide_bound *a, kb_wide3 displacement, kb_wide3 toward) {
    kb_floats squared = kb_wide_dot(toward, toward), length = kb_sqrt(squared);
    // Every term is multiplied by the length, which saves a division.
    kb_floats reach =
        kb_wide_dot(kb_wide_abs(kb_wide_to_local(a->axes, toward)), a->core) + a->rounding * length;
    reach =
        kb_lanes_min(reach, a->radius * length) + at_least(kb_wide_dot(displacement, toward), 0);
    return kb_greater(squared, reach + KB_CONTACT_MARGIN * length);
}

// The axes are the way to the triangle's nearest point, and its parts along and across the normal.
static uint32_t cull_triangles(const kb_collider *colliders, const kb_cull_block *block) {
    static const uint32_t rows[KB_BLOCK] = {0,  12,  24,  36,  48,  60,  72,  84,
                                            96, 108, 120, 132, 144, 156, 168, 180};
    uint32_t far = 0;
    for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {
        wide_collider a = load_collider(colliders, block->a + lane);
        wide_bound bound = {.axes = load_axes(colliders, block->a + lane),
                            .rounding = kb_load(block->rounding + lane),
                            .radius = kb_load(block->radius + lane)};
        bound.core =
            kb_wide_sub(a.size, (kb_wide3){bound.rounding, bound.rounding, bound.rounding});
        bound.rounding += a.rotation_sweep;
        shape_pair shapes = {0};
        KB_UNROLL
        for (int i = 0; i < 3; i++)
            shapes.b[i] = kb_wide_sub(load_vector(block->corners[0][i], rows + lane), a.position);
        kb_wide3 normal = triangle_normal(shapes.b);
        kb_floats inside;
        kb_wide3 rim = nearest_on_rim(&shapes, zero3(), normal, &inside);
        kb_wide3 down = kb_wide_scale(normal, kb_wide_dot(shapes.b[0], normal));
        kb_wide3 across = kb_wide_sub(rim, down);
        // Without a clear direction, rounding could turn the plane into the triangle.
        kb_mask beside =
            kb_and(below(inside, 0), above(kb_wide_magnitude(across), KB_CONTACT_MARGIN));
        beside = kb_and(beside, kb_or(stays_clear(&bound, a.displacement, rim),
                                      stays_clear(&bound, a.displacement, across)));
        far |= kb_mask_bits(kb_or(beside, stays_clear(&bound, a.displacement, down))) << lane;
    }
    return far;
}

// The axis joins the closest points.
static uint32_t cull_capsules(const kb_collider *colliders, const kb_cull_block *block) {
    uint32_t far = 0;
    for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {
        wide_collider a = load_collider(colliders, block->a + lane);
        wide_collider b = load_collider(colliders, block->b + lane);
        kb_wide3 half = load_half(colliders, block->a + lane, a.size);
        segment other = {kb_wide_sub(b.position, a.position),
                         load_half(colliders, block->b + lane, b.size)};
        kb_floats nearest;
        kb_wide3 toward = to_segment(half, reciprocal_of(half), other, &nearest);
        kb_floats squared = kb_wide_dot(toward, toward);
        kb_floats closing = kb_wide_dot(kb_wide_sub(a.displacement, b.displacement), toward);
        kb_floats reach =
            KB_CONTACT_MARGIN + a.rotation_sweep + b.rotation_sweep + a.size.x + b.size.x;
        far |= kb_mask_bits(kb_greater(squared, reach * kb_sqrt(squared) + at_least(closing, 0)))
               << lane;
    }
    return far;
}
