// Whether two shapes that turn stay apart for a whole step.
//
// The solver follows a turning body's points along straight lines, against a plane that does not
// turn. So a rotor would hit a ball that it only passes over. This test follows the real motion, by
// conservative advancement (Mirtich, 1996): it measures the separation, moves on by the least time
// in which that could close, and repeats. A rotation w brings a point within r of the centre no
// more than |w x n| r closer along the normal n, so turning about the normal closes nothing.
#pragma once

#include "narrowphase/pair_lanes.h"

#define KB_ADVANCEMENTS 64 // after which the shapes are taken to meet

// The rotation matrix of a rotation vector, without trigonometry. (x + x^3 / 3, 1) is nearly a
// quaternion of the angle 2x, for a small x, and each squaring doubles its angle.
KB_INLINE kb_wide_axes rotation_by(kb_wide3 rotation) {
    kb_wide3 x = kb_wide_scale(rotation, kb_splat(0.125F));
    kb_wide3 axis = kb_wide_scale(x, 1.0F + kb_wide_dot(x, x) * (1.0F / 3));
    kb_floats w = 1.0F / kb_sqrt(1.0F + kb_wide_dot(axis, axis));
    axis = kb_wide_scale(axis, w);
    for (int i = 0; i < 2; i++) {
        kb_floats squared = w * w - kb_wide_dot(axis, axis);
        axis = kb_wide_scale(axis, w + w);
        w = squared;
    }
    return kb_wide_quat_axes((kb_floats[]){axis.x, axis.y, axis.z, w});
}

// Everything is in the axes that the pair's frame has at the start of the step.
typedef struct turning_pair {
    const moving_pair *start;
    // Of the pair's first box, or else of a; and of the other shape, unless that is a triangle or a
    // sphere.
    kb_wide3 frame_rotation, other_rotation;
    // A part of a compound swings on an arm from its body's centre. These go by a and b.
    bool has_parts;
    kb_wide3 rotations[2], arms[2];
} turning_pair;

// How far the arms have moved b from a, at a time.
static kb_wide3 swing_at(const turning_pair *pair, kb_floats time) {
    kb_wide3 moved[2];
    for (int i = 0; i < 2; i++) {
        kb_wide_axes turn = rotation_by(kb_wide_scale(pair->rotations[i], time));
        moved[i] = kb_wide_sub(kb_wide_to_world(turn, pair->arms[i]), pair->arms[i]);
    }
    return kb_wide_sub(moved[1], moved[0]);
}

static separating_axis measure_at(kb_pair_kind kind, const turning_pair *pair, kb_floats time) {
    kb_wide_axes frame = rotation_by(kb_wide_scale(pair->frame_rotation, time));
    shape_pair shapes = pair->start->shapes;
    if (kind == KB_BOX_BOX || kind == KB_CAPSULE_CAPSULE || kind == KB_CAPSULE_BOX) {
        kb_wide_axes other = rotation_by(kb_wide_scale(pair->other_rotation, time));
        for (int i = 0; i < 3; i++)
            shapes.b[i] = kb_wide_to_world(other, shapes.b[i]);
        if (kind == KB_CAPSULE_BOX)
            shapes.half = kb_wide_to_local(frame, kb_wide_to_world(other, shapes.half));
    }
    for (int i = 0; i < 3; i++)
        shapes.b[i] = kb_wide_to_local(frame, shapes.b[i]);
    kb_wide3 offset = kb_wide_add_scaled(pair->start->offset, pair->start->displacement, time);
    if (pair->has_parts)
        offset = kb_wide_add(offset, swing_at(pair, time));
    offset = kb_wide_to_local(frame, offset);
    kb_floats nearest;
    separating_axis s = has_segment(kind) ? measure_capsule(kind, &shapes, offset, &nearest)
                                          : measure(kind, &shapes, offset);
    return (separating_axis){kb_wide_to_world(frame, s.normal), s.separation};
}

// The most that a rotation brings a box, or the end of a vector, along a normal. Turning about the
// vector itself does not move its end.
KB_INLINE kb_floats box_closing(kb_wide3 rotation, kb_wide3 size, kb_wide3 normal) {
    return kb_wide_length(kb_wide_cross(rotation, normal)) * kb_wide_length(size);
}

KB_INLINE kb_floats end_closing(kb_wide3 rotation, kb_wide3 vector, kb_wide3 normal) {
    return kb_lanes_min(box_closing(rotation, vector, normal),
                        kb_wide_length(kb_wide_cross(rotation, vector)));
}

// The most by which the separation along a fixed normal can close in a whole step.
KB_INLINE kb_floats max_closing(kb_pair_kind kind, const turning_pair *pair, kb_wide3 normal) {
    const shape_pair *shapes = &pair->start->shapes;
    kb_wide3 frame = pair->frame_rotation, other = pair->other_rotation;
    kb_floats turning;
    if (kind == KB_CAPSULE_BOX)
        turning =
            box_closing(frame, shapes->size_b, normal) + end_closing(other, shapes->half, normal);
    else if (has_segment(kind))
        turning =
            end_closing(frame, shapes->half, normal) + end_closing(other, shapes->b[0], normal);
    else
        turning =
            box_closing(frame, kind == KB_SPHERE_BOX ? shapes->size_b : shapes->size_a, normal) +
            box_closing(other, shapes->size_b, normal);
    for (int i = 0; pair->has_parts && i < 2; i++)
        turning += end_closing(pair->rotations[i], pair->arms[i], normal);
    return turning - kb_wide_dot(pair->start->displacement, normal);
}

static kb_mask stay_apart(kb_pair_kind kind, const turning_pair *pair) {
    // Most shapes that meet still overlap at the end of the step.
    kb_mask undecided = above(measure_at(kind, pair, kb_splat(1)).separation, KB_TOUCH_DISTANCE);
    kb_floats time = kb_splat(0);
    for (int round = 0; round < KB_ADVANCEMENTS && kb_any(undecided); round++) {
        separating_axis s = measure_at(kind, pair, time);
        undecided = kb_and(undecided, above(s.separation, KB_TOUCH_DISTANCE));
        kb_floats closing = at_least(max_closing(kind, pair, s.normal), 1e-6F);
        time += or_zero(undecided, (s.separation - KB_TOUCH_DISTANCE / 2) / closing);
        undecided = kb_and(undecided, below(time, 1));
    }
    return kb_greater_equal(time, kb_splat(1));
}

static void find_misses(kb_pair_kind kind, const kb_collider *colliders, kb_pair_block *block) {
    for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {
        moving_pair start = load_pair(kind, colliders, block, lane);
        kb_wide3 a = kb_wide_to_local(start.frame, get3(block->rotations[0], lane));
        kb_wide3 b = kb_wide_to_local(start.frame, get3(block->rotations[1], lane));
        turning_pair pair = {&start,  is_in_frame_of_b(kind) ? b : a,
                             zero3(), block->has_parts,
                             {a, b},  {zero3(), zero3()}};
        if (kind == KB_BOX_BOX || kind == KB_CAPSULE_CAPSULE || kind == KB_CAPSULE_BOX)
            pair.other_rotation = is_in_frame_of_b(kind) ? a : b;
        for (int i = 0; block->has_parts && i < 2; i++)
            pair.arms[i] = kb_wide_to_local(start.frame, get3(block->arms[i], lane));
        kb_mask apart = stay_apart(kind, &pair);
        kb_store(block->result + lane, or_zero(apart, kb_splat(1)));
    }
}
