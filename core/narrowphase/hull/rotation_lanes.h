// Whether a hull and another shape that turn stay apart for a whole step. This is the conservative
// advancement of narrowphase/rotation_lanes.h, and each measurement starts from the one before.
#pragma once

#include "narrowphase/hull/measure_lanes.h"
#include "narrowphase/turning_lanes.h"

typedef struct turning_hull {
    moving_pair start;
    turning_pair turning;
    hull_pair pair;
    uint32_t simplex[KB_LANES];
    kb_wide3 normal;  // in the hull's frame
    kb_floats enough; // a separation that no motion of the step can close
} turning_hull;

static separating_axis measure_hull_at(turning_hull *t, kb_floats time, kb_mask active) {
    const kb_wide_axes frame = rotation_by(kb_wide_scale(t->turning.frame_rotation, time));
    const kb_wide_axes other = rotation_by(kb_wide_scale(t->turning.other_rotation, time));
    kb_wide3 axes[3];
    for (int i = 0; i < 3; i++)
        axes[i] = kb_wide_to_local(frame, kb_wide_to_world(other, t->start.shapes.b[i]));
    set_matrix(&t->pair, axes, t->start.b.size);
    gjk_query query = {kb_wide_to_local(frame, offset_at(&t->turning, time)), t->enough, NULL};
    gjk_state state;
    start_gjk(&t->pair, &query, t->simplex, t->normal, &state);
    measure_hull(&t->pair, &query, -leeway_of(&t->start), active, &state);
    store_simplex(&t->pair, state.simplex, t->simplex);
    t->normal = state.axis.normal;
    return (separating_axis){kb_wide_to_world(frame, state.axis.normal),
                             state.axis.separation - t->pair.radius};
}

KB_INLINE kb_floats max_hull_closing(const turning_hull *t, kb_wide3 normal) {
    const turning_pair *turning = &t->turning;
    const kb_wide3 core = kb_wide_scale(t->start.shapes.b[1], t->start.b.size.y - t->pair.radius);
    kb_floats other = is_round(t->pair.kind)
                          ? end_closing(turning->other_rotation, core, normal)
                          : box_closing(turning->other_rotation, t->start.b.size, normal);
    return closing_with(
        turning, box_closing(turning->frame_rotation, t->start.a.size, normal) + other, normal);
}

static kb_mask hull_stays_apart(turning_hull *t) {
    // Most shapes that meet still overlap at the end of the step.
    const kb_floats end = kb_splat(1);
    kb_mask undecided = above(measure_hull_at(t, end, all_lanes()).separation, KB_TOUCH_DISTANCE);
    kb_floats time = kb_splat(0);
    for (int round = 0; round < KB_ADVANCEMENTS && kb_any(undecided); round++) {
        separating_axis s = measure_hull_at(t, time, undecided);
        undecided = kb_and(undecided, above(s.separation, KB_TOUCH_DISTANCE));
        kb_floats closing = at_least(max_hull_closing(t, s.normal), 1e-6F);
        time += or_zero(undecided, (s.separation - KB_TOUCH_DISTANCE / 2) / closing);
        undecided = kb_and(undecided, below(time, 1));
    }
    return kb_greater_equal(time, end);
}

static void find_hull_misses(kb_pair_kind kind, const kb_collider *colliders,
                             kb_pair_block *block) {
    for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {
        turning_hull t;
        load_hull_pair(kind, colliders, block, lane, &t.start, &t.pair);
        t.turning = load_turning_pair(&t.start, block, lane);
        t.turning.frame_rotation = t.turning.rotations[0];
        if (kind != KB_HULL_TRIANGLE)
            t.turning.other_rotation = t.turning.rotations[1];
        t.enough = t.pair.radius + 2 * KB_TOUCH_DISTANCE + kb_wide_length(t.start.displacement) +
                   t.start.a.rotation_sweep + t.start.b.rotation_sweep;
        memcpy(t.simplex, block->feature + lane, sizeof t.simplex);
        // The shapes are apart when the step starts, so their simplex alone gives a normal.
        difference_vertex simplex[3];
        kb_wide3 corners[3];
        load_simplex(&t.pair, t.simplex, simplex);
        for (int i = 0; i < 3; i++)
            corners[i] = kb_wide_add(simplex[i].at, t.start.offset);
        t.normal = closest_on_triangle(corners).direction;
        kb_store(block->result + lane, or_zero(hull_stays_apart(&t), kb_splat(1)));
    }
}
