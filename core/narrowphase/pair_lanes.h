// Loads a block's pairs of colliders into lanes, in the frame that the kernels work in.
#pragma once

#include "narrowphase/segment_lanes.h"

typedef struct wide_collider {
    kb_wide3 position, size, displacement;
    kb_floats rotation_sweep, friction, restitution;
} wide_collider;

typedef struct moving_pair {
    wide_collider a, b;
    kb_wide_axes frame; // the axes of its first box, or else the world's. The rest is in these.
    shape_pair shapes;
    kb_wide3 offset, displacement; // of b, relative to a
} moving_pair;

KB_INLINE wide_collider load_collider(const kb_collider *colliders, const uint32_t *at) {
    wide_collider c;
    c.position = kb_wide_load_rows(KB_FIELD(colliders, position), at, &c.rotation_sweep);
    c.size = kb_wide_load_rows(KB_FIELD(colliders, size), at, &c.friction);
    c.displacement = kb_wide_load_rows(KB_FIELD(colliders, displacement), at, &c.restitution);
    return c;
}

KB_INLINE kb_wide_axes load_axes(const kb_collider *colliders, const uint32_t *at) {
    kb_floats rotation[4];
    kb_load_rows(KB_FIELD(colliders, rotation), at, rotation);
    return kb_wide_quat_axes(rotation);
}

// Whether the pair's first box is b.
KB_INLINE bool is_in_frame_of_b(kb_pair_kind kind) {
    return kind == KB_SPHERE_BOX || kind == KB_CAPSULE_BOX;
}

// Half of a capsule's segment, in the world. It is zero for a sphere.
KB_INLINE kb_wide3 load_half(const kb_collider *colliders, const uint32_t *at, kb_wide3 size) {
    return kb_wide_scale(load_axes(colliders, at).y, size.y - size.x);
}

KB_INLINE moving_pair load_pair(kb_pair_kind kind, const kb_collider *colliders,
                                const kb_pair_block *block, uint32_t lane) {
    wide_collider a = load_collider(colliders, block->a + lane);
    wide_collider b = load_collider(colliders, block->b + lane);
    kb_wide_axes frame = {unit_axis(0), unit_axis(1), unit_axis(2)};
    if (is_in_frame_of_b(kind) || (kind >= KB_BOX_SPHERE && !has_segment(kind)))
        frame = load_axes(colliders, (is_in_frame_of_b(kind) ? block->b : block->a) + lane);

    shape_pair shapes = {.size_a = a.size, .size_b = b.size};
    kb_wide3 offset = kb_wide_to_local(frame, kb_wide_sub(b.position, a.position));
    kb_wide3 displacement = kb_wide_to_local(frame, kb_wide_sub(b.displacement, a.displacement));
    if (kb_has_triangle(kind)) {
        offset = zero3();
        for (int i = 0; i < 3; i++)
            shapes.b[i] =
                kb_wide_to_local(frame, kb_wide_sub(get3(block->corners[i], lane), a.position));
    } else if (kind == KB_BOX_BOX) {
        kb_wide_axes axes = load_axes(colliders, block->b + lane);
        shapes.b[0] = kb_wide_to_local(frame, axes.x);
        shapes.b[1] = kb_wide_to_local(frame, axes.y);
        shapes.b[2] = kb_wide_to_local(frame, axes.z);
    } else if (kind == KB_CAPSULE_CAPSULE) {
        shapes.b[0] = load_half(colliders, block->b + lane, b.size);
    }
    if (has_segment(kind)) {
        shapes.half = kb_wide_to_local(frame, load_half(colliders, block->a + lane, a.size));
        shapes.planar = above(kb_load(block->extra_depth + lane), 0);
    }
    shapes.size_a.z += kb_load(block->extra_depth + lane);
    shapes.size_b.z += kb_load(block->extra_depth + lane);
    return (moving_pair){a, b, frame, shapes, offset, displacement};
}
