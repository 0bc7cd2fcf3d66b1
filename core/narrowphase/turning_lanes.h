// The motion of a pair of shapes that turn, for the tests of rotation_lanes.h and hull/.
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

// The caller sets the frame's rotation and the other one.
KB_INLINE turning_pair load_turning_pair(const moving_pair *start, const kb_pair_block *block,
                                         uint32_t lane) {
    turning_pair pair = {.start = start, .has_parts = block->has_parts};
    for (int i = 0; i < 2; i++) {
        pair.rotations[i] = kb_wide_to_local(start->frame, get3(block->rotations[i], lane));
        if (block->has_parts)
            pair.arms[i] = kb_wide_to_local(start->frame, get3(block->arms[i], lane));
    }
    return pair;
}

// Of b's centre from a's, at a time.
static inline kb_wide3 offset_at(const turning_pair *pair, kb_floats time) {
    kb_wide3 offset = kb_wide_add_scaled(pair->start->offset, pair->start->displacement, time);
    if (!pair->has_parts)
        return offset;
    kb_wide3 moved[2];
    for (int i = 0; i < 2; i++) {
        kb_wide_axes turn = rotation_by(kb_wide_scale(pair->rotations[i], time));
        moved[i] = kb_wide_sub(kb_wide_to_world(turn, pair->arms[i]), pair->arms[i]);
    }
    return kb_wide_add(offset, kb_wide_sub(moved[1], moved[0]));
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

// Adds the motion of the centres to the closing that the shapes' `turning` about them gives.
KB_INLINE kb_floats closing_with(const turning_pair *pair, kb_floats turning, kb_wide3 normal) {
    for (int i = 0; pair->has_parts && i < 2; i++)
        turning += end_closing(pair->rotations[i], pair->arms[i], normal);
    return turning - kb_wide_dot(pair->start->displacement, normal);
}
