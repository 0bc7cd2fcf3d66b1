// The kernel of cull.h. It writes nothing, so a pair that stays apart costs one cache line of its
// manifold.
#pragma once

#include "narrowphase/hull/cull.h"
#include "narrowphase/hull/support_lanes.h"

KB_INLINE kb_mask is_shape(kb_floats shapes, kb_shape shape) {
    return below(kb_lanes_abs(shapes - (float)shape), 0.5F);
}

// A new pair has no normal, and takes the line between its centres. A hull first counts as the box
// that holds it, and its vertices are searched only if that box is not clear.
static uint32_t cull_hulls(const kb_collider *colliders, const kb_manifold *manifolds,
                           const kb_hull_cull_block *block) {
    uint32_t far = 0;
    for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {
        const wide_collider a = load_collider(colliders, block->colliders[0] + lane);
        const wide_collider b = load_collider(colliders, block->colliders[1] + lane);
        const kb_wide3 offset = kb_wide_sub(b.position, a.position);
        kb_wide3 normal = load_vector(KB_FIELD(manifolds, normal), block->manifold + lane);
        normal = kb_wide_select(below(kb_wide_dot(normal, normal), 0.5F),
                                unit_or(offset, unit_axis(1)), normal);
        kb_floats closing = kb_wide_dot(kb_wide_sub(a.displacement, b.displacement), normal);
        kb_floats room = kb_wide_dot(offset, normal) - at_least(closing, 0) -
                         (KB_CONTACT_MARGIN + a.rotation_sweep + b.rotation_sweep);

        kb_wide3 directions[2];
        kb_floats reaches[2];
        kb_mask is_hull[2];
        KB_UNROLL
        for (int side = 0; side < 2; side++) {
            const kb_floats shape = kb_load(block->shapes[side] + lane);
            const kb_wide3 size = side ? b.size : a.size;
            is_hull[side] = is_shape(shape, KB_SHAPE_HULL);
            kb_floats radius = or_zero(
                kb_or(is_shape(shape, KB_SHAPE_SPHERE), is_shape(shape, KB_SHAPE_CAPSULE)), size.x);
            directions[side] = kb_wide_to_local(load_axes(colliders, block->colliders[side] + lane),
                                                side ? negate(normal) : normal);
            reaches[side] =
                radius + kb_wide_dot(kb_wide_abs(directions[side]),
                                     kb_wide_sub(size, (kb_wide3){radius, radius, radius}));
        }
        const kb_mask clear = kb_less(reaches[0] + reaches[1], room);
        for (int side = 0; side < 2; side++) {
            const kb_mask searched = kb_and_not(is_hull[side], clear);
            lane_rows vertices;
            kb_floats index;
            find_vertices(block->geometry[side] + lane, &directions[side], reaches[side], searched,
                          &vertices);
            reaches[side] =
                kb_select(searched, kb_wide_dot(transpose(&vertices, &index), directions[side]),
                          reaches[side]);
        }
        far |= kb_mask_bits(kb_less(reaches[0] + reaches[1], room)) << lane;
    }
    return far;
}
