// Where GJK starts, and when it starts again.
//
// For shapes that are apart it finds the true distance from any start. An overlap has several local
// minima, and the one that follows from the last step's is right while the overlap is shallow. So
// other starts are tried only when the result is clearly deeper than was expected.
#pragma once

#include "narrowphase/hull/gjk_lanes.h"

#define KB_GJK_STARTS 8

// The normal, from a to b, of the face of one shape that the other's centre is highest above.
static inline kb_wide3 facing_normal(const hull_pair *pair, bool of_b, kb_wide3 offset,
                                     kb_mask active) {
    const kb_wide3 axes[3] = {pair->matrix.x, pair->matrix.y, pair->matrix.z};
    wide_face face;
    if (!of_b || is_round(pair->kind)) {
        find_faces(pair->a, zero3(), offset, kb_splat(1), active, &face);
        return face.normal;
    }
    if (pair->kind == KB_HULL_HULL) {
        find_faces(pair->b, zero3(), kb_wide_to_local(pair->matrix, negate(offset)), kb_splat(1),
                   active, &face);
        return negate(kb_wide_to_world(pair->matrix, face.normal));
    }
    if (pair->kind == KB_HULL_TRIANGLE) {
        kb_wide3 normal = triangle_normal(axes);
        return flip3(normal, kb_wide_dot(normal, kb_wide_add(axes[0], offset)));
    }
    separating_axis best = {unit_axis(1), kb_splat(-KB_NO_POINT)};
    for (int i = 0; i < 3; i++) {
        separating_axis half = along(axes[i], (separating_axis){unit_axis(i), kb_splat(0)});
        kb_floats centre = kb_wide_dot(half.normal, offset);
        best = better_of(
            best,
            (separating_axis){flip3(half.normal, centre), kb_lanes_abs(centre) - half.separation},
            kb_splat(0));
    }
    return best.normal;
}

// Seeds one of the starts: the two facing normals, and then the axes of both shapes.
static void seed_start(const hull_pair *pair, const gjk_query *query, int start, kb_mask active,
                       gjk_state *state) {
    const kb_wide3 axes[3] = {pair->matrix.x, pair->matrix.y, pair->matrix.z};
    kb_wide3 normal;
    if (start < 2) {
        normal = facing_normal(pair, start == 0, query->offset, active);
    } else {
        normal = start < 5 ? unit_axis(start - 2) : axes[start - 5];
        normal = flip3(normal, kb_wide_dot(normal, query->offset));
    }
    kb_wide3 otherwise = unit_axis(1), unused;
    if (query->flat)
        find_tangents(*query->flat, &otherwise, &unused);
    normal = unit_or(flatten(normal, query->flat), otherwise);
    seed_gjk(pair, &normal, query->flat, active, state);
}

// Runs GJK from each start in turn, and keeps the greatest separation, the old one included.
static void restart_gjk(const hull_pair *pair, const gjk_query *query, kb_mask active,
                        gjk_state *state) {
    for (int start = 0; start < KB_GJK_STARTS && kb_any(active); start++) {
        gjk_state trial = *state;
        seed_start(pair, query, start, active, &trial);
        run_gjk(pair, query, active, &trial);
        kb_mask wins = kb_and(
            active, kb_greater(trial.axis.separation, state->axis.separation + pair->tolerance));
        for (int i = 0; i < 3; i++)
            replace_vertex(&state->simplex[i], wins, &trial.simplex[i]);
        state->axis.normal = kb_wide_select(wins, trial.axis.normal, state->axis.normal);
        state->axis.separation = kb_select(wins, trial.axis.separation, state->axis.separation);
        state->weights = kb_wide_select(wins, trial.weights, state->weights);
        active = kb_and(active, below(state->axis.separation, 0));
    }
}

// By how much an overlap may deepen without being a surprise.
KB_INLINE kb_floats leeway_of(const moving_pair *pair) {
    return kb_lanes_min(0.05F * (least_of(pair->a.size) + least_of(pair->b.size)),
                        kb_splat(KB_CONTACT_MARGIN));
}

// Brings the state of the active lanes up to date. A separation below `expected` is a surprise.
KB_INLINE void measure_hull(const hull_pair *pair, const gjk_query *query, kb_floats expected,
                            kb_mask active, gjk_state *state) {
    run_gjk(pair, query, active, state);
    kb_mask surprised = kb_and(active, kb_less(state->axis.separation, expected));
    if (kb_any(surprised))
        restart_gjk(pair, query, surprised, state);
}

// Planar bodies cannot part along the world's z, which is `z` in the hull's frame. If that is the
// shortest way out of an overlap, their outlines give the normal.
static inline void keep_in_plane(const hull_pair *pair, gjk_query query, kb_wide3 z, kb_mask planar,
                                 gjk_state *state) {
    kb_mask upright = kb_and(kb_and(planar, kb_less(state->axis.separation, pair->radius)),
                             above(kb_lanes_abs(kb_wide_dot(state->axis.normal, z)), 0.7F));
    query.flat = &z;
    state->axis.separation = kb_select(upright, kb_splat(-KB_NO_POINT), state->axis.separation);
    restart_gjk(pair, &query, upright, state);
}

// Starts from each pair's last simplex, and from its last normal, which is 0 for a new pair.
// Returns the new pairs.
static inline kb_mask start_gjk(const hull_pair *pair, const gjk_query *query,
                                const uint32_t *words, kb_wide3 normal, gjk_state *state) {
    load_simplex(pair, words, state->simplex);
    state->axis = (separating_axis){normal, kb_splat(0)};
    state->weights = unit_axis(0);
    kb_mask is_new = below(kb_wide_dot(normal, normal), 0.5F);
    if (kb_any(is_new))
        seed_start(pair, query, 0, is_new, state);
    return is_new;
}
