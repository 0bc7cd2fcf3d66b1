// Where two moving shapes meet in a step, and which plane is to keep them apart.
//
// A speculative contact is a plane that holds for the whole step. A plane that was chosen at the
// start would stop a fast body that was only going to pass by, so it is chosen at the time of
// impact. If the shapes meet at an edge, the plane of a face beside that edge may serve better.
#pragma once

#include "narrowphase/pair_lanes.h"

// Metres: the highest step in a surface that a large body slides over. A dynamic block gives way
// under its load, so the next one stands higher.
#define KB_STATIC_STEP 0.002F
#define KB_DYNAMIC_STEP 0.01F
#define KB_LEAST_CLOSING 1e-4F // metres a step. A normal that closes less is never replaced.
#define KB_OVERLAP_COST 0.1F   // of a metre of overlap, against a metre of closing
#define KB_CLEAR_WIN 0.9F      // of the cost, so that rounding cannot make the normal flicker

// Two shapes at their time of impact in this step, if they keep their velocities.
typedef struct impact {
    separating_axis axis;
    kb_wide3 offset;
    kb_floats time;      // as a fraction of the step
    kb_floats closed;    // of the separation, between the start of the step and this moment
    kb_floats remaining; // how much more the rest of the step would close
    kb_floats extension; // the depth by which a face's plane was extended, or 0
    kb_mask replaced;    // the normal is one that prefer_face chose
    kb_floats nearest;   // for a capsule, the place on its segment that is nearest to b
} impact;

// Whether its points come from clipping one polygon by another.
KB_INLINE bool is_clipped(kb_pair_kind kind) {
    return kind >= KB_BOX_BOX && !has_segment(kind);
}

// Moves b along its displacement, for as long as the plane would stop it. This is conservative
// advancement (Mirtich, 1996), for translation only: the separation is convex in time, so these
// Newton steps never pass the first touch.
KB_INLINE impact advance_to_impact(kb_pair_kind kind, const shape_pair *pair, kb_wide3 offset,
                                   kb_wide3 displacement) {
    impact m = {.time = kb_splat(0)};
    for (int round = 0;; round++) {
        m.offset = kb_wide_add_scaled(offset, displacement, m.time);
        m.axis = has_segment(kind) ? measure_capsule(kind, pair, m.offset, &m.nearest)
                                   : measure(kind, pair, m.offset);
        kb_floats separation = m.axis.separation,
                  closing = -kb_wide_dot(m.axis.normal, displacement);
        m.closed = at_least(closing, 0) * m.time;
        m.remaining = at_least(closing - m.closed, 0);
        kb_mask slides = kb_and(above(kb_lanes_min(separation, m.remaining), KB_TOUCH_DISTANCE),
                                below(separation - m.remaining, 2 * KB_TOUCH_DISTANCE));
        if (round == 7 || !kb_any(slides))
            return m;
        kb_floats later = m.time + separation / at_least(closing, KB_TOUCH_DISTANCE);
        m.time = kb_lanes_min(kb_select(slides, later, m.time), kb_splat(1));
    }
}

// A normal is better the less it opposes the displacement, and the less overlap it must undo.
KB_INLINE kb_floats cost_of(kb_floats separation, kb_floats closing) {
    return at_least(closing, 0) + at_least(-separation, 0) * KB_OVERLAP_COST;
}

typedef struct face_search {
    kb_pair_kind kind;
    impact first; // as the advancement found it
    kb_wide3 displacement;
    kb_floats arrival;   // the time at which its plane is reached, or else 1
    kb_floats tolerance; // the overlap along a face's normal that still counts as level with it
    kb_floats cost;      // that a face must beat
} face_search;

// `face` is measured at the start of the step. When the shapes meet, they may overlap along it by
// `extension` more than the tolerance. `is_ground` says that it is a face of a body that is not
// dynamic.
KB_INLINE void try_face(face_search *search, separating_axis face, kb_floats extension,
                        kb_mask is_ground, impact *hit) {
    // A box is clipped when it arrives at the face. One that is already over the face may have
    // passed it by then, and has a fair normal, which only that of the ground may replace.
    kb_floats time = search->arrival, to_beat = search->cost;
    if (is_clipped(search->kind)) {
        kb_mask over = above(kb_wide_dot(face.normal, search->first.axis.normal), 0.7F);
        time = kb_select(over, search->first.time, time);
        to_beat = kb_select(kb_and_not(over, is_ground), kb_splat(0), to_beat);
    }
    kb_floats closing = -kb_wide_dot(face.normal, search->displacement);
    kb_floats closed = closing * time, separation = face.separation - closed;
    kb_floats depth = -separation - search->tolerance, cost = cost_of(face.separation, closing);
    kb_mask level =
        kb_and(kb_greater(face.separation, -search->tolerance), kb_less(depth, extension));
    kb_mask wins = kb_and(level, kb_less(cost, to_beat));
    search->cost = kb_select(wins, cost * KB_CLEAR_WIN, search->cost);
    hit->axis.normal = kb_wide_select(wins, face.normal, hit->axis.normal);
    hit->axis.separation = kb_select(wins, separation, hit->axis.separation);
    hit->time = kb_select(wins, time, hit->time);
    hit->closed = kb_select(wins, closed, hit->closed);
    hit->remaining = kb_select(wins, at_least(closing - closed, 0), hit->remaining);
    hit->extension = kb_select(wins, at_least(depth, 0), hit->extension);
    hit->replaced = kb_or(hit->replaced, wins);
}

// Along the normal of b's triangle, or of face `i` of the pair's last box.
KB_INLINE separating_axis last_shape_face(kb_pair_kind kind, const shape_pair *pair,
                                          kb_wide3 offset, int i) {
    if (kind == KB_BOX_BOX)
        return separate_along(pair, false, offset, pair->b[i]);
    if (kind == KB_BOX_TRIANGLE)
        return separate_along(pair, true, offset, triangle_normal(pair->b));
    if (has_segment(kind)) {
        separating_axis face = kind == KB_CAPSULE_BOX
                                   ? separate_from_box(pair, offset, unit_axis(i))
                                   : separate_from_plane(pair, offset, triangle_normal(pair->b));
        return (separating_axis){face.normal, face.separation - pair->size_a.x};
    }
    if (kind == KB_SPHERE_TRIANGLE) {
        kb_wide3 normal = triangle_normal(pair->b);
        kb_floats height = kb_wide_dot(kb_wide_add(pair->b[0], offset), normal);
        return (separating_axis){flip3(normal, height), kb_lanes_abs(height) - pair->size_a.x};
    }
    kb_floats centre = kb_wide_dot(offset, unit_axis(i));
    kb_floats radius = kb_wide_dot(kb_wide_add(pair->size_a, pair->size_b), unit_axis(i));
    return (separating_axis){flip3(unit_axis(i), centre), kb_lanes_abs(centre) - radius};
}

// Gravity and other contacts add to the motion, so a near miss may block the body too.
KB_INLINE kb_mask may_block(const moving_pair *pair, const impact *hit) {
    kb_floats closing = hit->closed + hit->remaining;
    kb_floats sweep = pair->a.rotation_sweep + pair->b.rotation_sweep;
    kb_floats spare = hit->axis.separation - hit->remaining - closing / 2 - sweep;
    return kb_and(above(closing + sweep, KB_LEAST_CLOSING), below(spare, 2 * KB_TOUCH_DISTANCE));
}

KB_INLINE face_search start_face_search(kb_pair_kind kind, const moving_pair *pair,
                                        kb_mask is_ground, kb_mask blocks, const impact *hit) {
    kb_floats separation = hit->axis.separation, closing = hit->closed + hit->remaining;
    kb_floats a = least_of(pair->a.size), b = kb_has_triangle(kind) ? a : least_of(pair->b.size);
    kb_floats tolerance = kb_lanes_min(kb_lanes_min(a, b) * 0.1F, kb_lanes_max(a, b) * 0.02F);
    kb_floats arrival = hit->time + at_least(separation, 0) / at_least(closing, KB_LEAST_CLOSING);
    return (face_search){
        .kind = kind,
        .first = *hit,
        .displacement = pair->displacement,
        .arrival = kb_lanes_min(arrival, kb_splat(1)),
        .tolerance = kb_lanes_min(
            tolerance, kb_select(is_ground, kb_splat(KB_STATIC_STEP), kb_splat(KB_DYNAMIC_STEP))),
        .cost = or_zero(blocks, cost_of(separation, closing) * KB_CLEAR_WIN),
    };
}

// A body that slides toward the next facet of a curve, or the next block of a floor, first meets
// its edge. That contact would brake the body or throw it up. But any axis that separates two
// shapes keeps them apart, so the normal of a face is taken in its place, if the body is level with
// that face and is blocked less by it.
//
// The body's path is taken as straight, so in a concave curve it passes below the facets ahead.
// Their planes are therefore extended, to a depth of `slope` times the distance to the impact.
KB_INLINE void prefer_face(kb_pair_kind kind, const moving_pair *pair, kb_mask is_ground,
                           float slope, impact *hit) {
    kb_mask blocks = may_block(pair, hit);
    if (kind == KB_SPHERE_SPHERE || kind == KB_CAPSULE_CAPSULE || !kb_any(blocks))
        return;
    const shape_pair *shapes = &pair->shapes;
    face_search search = start_face_search(kind, pair, is_ground, blocks, hit);
    kb_floats extension =
        or_zero(is_ground, slope * kb_wide_length(pair->displacement) * search.arrival);
    for (int i = 0; i < (kb_has_triangle(kind) ? 1 : 3); i++)
        try_face(&search, last_shape_face(kind, shapes, pair->offset, i), extension, is_ground,
                 hit);
    for (int i = 0; is_clipped(kind) && i < 3; i++)
        try_face(&search, separate_along(shapes, kb_has_triangle(kind), pair->offset, unit_axis(i)),
                 kb_splat(0), above(kb_splat(0), 0), hit);
    hit->offset = kb_wide_add_scaled(pair->offset, pair->displacement, hit->time);
}
