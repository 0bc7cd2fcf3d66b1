// Whether two shapes that turn stay apart for a whole step.
//
// The solver follows a turning body's points along straight lines, against a plane that does not
// turn. So a rotor would hit a ball that it only passes over. This test follows the real motion, by
// conservative advancement (Mirtich, 1996): it measures the separation, moves on by the least time
// in which that could close, and repeats. A rotation w brings a point within r of the centre no
// more than |w x n| r closer along the normal n, so turning about the normal closes nothing.
#pragma once

#include "narrowphase/turning_lanes.h"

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
    kb_wide3 offset = kb_wide_to_local(frame, offset_at(pair, time));
    kb_floats nearest;
    separating_axis s = has_segment(kind) ? measure_capsule(kind, &shapes, offset, &nearest)
                                          : measure(kind, &shapes, offset);
    return (separating_axis){kb_wide_to_world(frame, s.normal), s.separation};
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
    return closing_with(pair, turning, normal);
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
        turning_pair pair = load_turning_pair(&start, block, lane);
        kb_wide3 a = pair.rotations[0], b = pair.rotations[1];
        pair.frame_rotation = is_in_frame_of_b(kind) ? b : a;
        if (kind == KB_BOX_BOX || kind == KB_CAPSULE_CAPSULE || kind == KB_CAPSULE_BOX)
            pair.other_rotation = is_in_frame_of_b(kind) ? a : b;
        kb_mask apart = stay_apart(kind, &pair);
        kb_store(block->result + lane, or_zero(apart, kb_splat(1)));
    }
}
