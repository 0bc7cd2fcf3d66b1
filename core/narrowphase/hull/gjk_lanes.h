// The separation of a hull and a convex shape, with one pair in each lane.
//
// This is the GJK algorithm (Gilbert, Johnson and Keerthi, 1988), started from the simplex that the
// pair ended with in the step before (Cameron, "Enhancing GJK", 1997). It has one loop for shapes
// that are apart and for those that overlap, so no lane waits for another's special case.
//
// GJK needs shapes that are apart. So b is pushed out along the best axis so far, until it is clear
// of a by `clearance`. The closest points of the pushed shapes give a better axis, and so on, down
// to a local minimum of the penetration depth. Nordby's "Seeking the Tootbird" (2022) has this
// idea. The origin is then never inside the simplex, so a triangle is enough, and no tetrahedron is
// made.
#pragma once

#include "narrowphase/hull/support_lanes.h"

#define KB_GJK_ROUNDS 40 // after which the best axis so far is taken

typedef struct gjk_state {
    difference_vertex simplex[3]; // a segment or a point repeats a vertex
    separating_axis axis;         // of the hull and the core of b
    kb_wide3 weights;             // of the closest point in the simplex
} gjk_state;

typedef struct closest_point {
    kb_wide3 direction; // from the origin; of length 1
    kb_wide3 weights;
    kb_wide3 winding; // the triangle runs anticlockwise about this
    kb_mask inside;   // it is on no edge
    // Where it is on an edge, unused[i] says that vertex i is the one opposite that edge. If
    // neither is set, vertex 2 is.
    kb_mask unused[2];
} closest_point;

// The point of a triangle that is closest to the origin. Its normal comes from orthogonal edges
// (Gram-Schmidt), which keeps it square to the long side of a sliver.
KB_INLINE closest_point closest_on_triangle(const kb_wide3 corners[3]) {
    const kb_floats zero = kb_splat(0), one = kb_splat(1);
    kb_wide3 edges[3];
    kb_floats squares[3], inverses[3], feet[3];
    KB_UNROLL
    for (int i = 0; i < 3; i++) {
        edges[i] = kb_wide_sub(corners[(i + 1) % 3], corners[i]);
        squares[i] = kb_wide_dot(edges[i], edges[i]);
        inverses[i] = 1.0F / at_least(squares[i], 1e-24F);
        feet[i] = -kb_wide_dot(corners[i], edges[i]) * inverses[i];
    }
    kb_floats shear = -kb_wide_dot(edges[2], edges[0]) * inverses[0];
    kb_wide3 across = kb_wide_sub(kb_wide_scale(edges[0], -shear), edges[2]);
    kb_floats width = kb_wide_dot(across, across);
    kb_wide3 foot = kb_wide_add_scaled(corners[0], edges[0], feet[0]);
    closest_point c;
    c.weights.z = -kb_wide_dot(foot, across) / at_least(width, 1e-24F);
    c.weights.y = feet[0] - shear * c.weights.z;
    c.weights.x = 1.0F - c.weights.y - c.weights.z;
    c.winding = kb_wide_cross(edges[0], across);
    // A point on the diagonal of a face must count as inside, whichever way it was rounded.
    c.inside = kb_and(
        above(least_of(c.weights), -2e-6F),
        kb_greater(kb_lanes_min(width, squares[0]), 1e-11F * kb_lanes_max(squares[0], squares[2])));
    c.unused[0] = c.unused[1] = below(one, 0);
    kb_wide3 toward = flip3(c.winding, kb_wide_dot(c.winding, foot));
    if (kb_any(kb_and_not(all_lanes(), c.inside))) {
        kb_wide3 points[3];
        kb_floats fractions[3], distances[3];
        KB_UNROLL
        for (int i = 0; i < 3; i++) {
            fractions[i] = kb_lanes_min(at_least(feet[i], 0), one);
            kb_mask interior = kb_and(above(feet[i], 0), below(feet[i], 1));
            kb_wide3 p = kb_wide_add_scaled(corners[i], edges[i], fractions[i]);
            // A second projection takes out the rounding along a long edge.
            points[i] = kb_wide_add_scaled(
                p, edges[i], or_zero(interior, -kb_wide_dot(p, edges[i]) * inverses[i]));
            // An edge beats its own end, even where rounding hides the gain.
            distances[i] =
                kb_wide_dot(points[i], points[i]) * kb_select(interior, kb_splat(0.9999F), one);
        }
        kb_mask last = kb_less(distances[2], kb_lanes_min(distances[0], distances[1]));
        kb_mask second = kb_and_not(kb_less(distances[1], distances[0]), last);
        kb_wide3 weights = kb_wide_select(
            last, (kb_wide3){fractions[2], zero, 1.0F - fractions[2]},
            kb_wide_select(second, (kb_wide3){zero, 1.0F - fractions[1], fractions[1]},
                           (kb_wide3){1.0F - fractions[0], fractions[0], zero}));
        kb_wide3 point =
            kb_wide_select(last, points[2], kb_wide_select(second, points[1], points[0]));
        c.weights = kb_wide_select(c.inside, c.weights, weights);
        toward = kb_wide_select(c.inside, toward, point);
        c.unused[0] = second;
        c.unused[1] = last;
    }
    c.direction = kb_wide_scale(toward, 1.0F / at_least(kb_wide_length(toward), 1e-30F));
    return c;
}

KB_INLINE void replace_vertex(difference_vertex *vertex, kb_mask mask,
                              const difference_vertex *by) {
    vertex->at = kb_wide_select(mask, by->at, vertex->at);
    vertex->on_a = kb_wide_select(mask, by->on_a, vertex->on_a);
    vertex->id = kb_select(mask, by->id, vertex->id);
}

// The new vertex replaces one that the closest point does not need. If it needs all three, the new
// vertex makes a triangle with each old edge. Of those three, this keeps the one that the line from
// the origin to the closest point goes through, since it is nearer than the old triangle.
KB_INLINE void pivot(gjk_state *state, const closest_point *closest, const kb_wide3 corners[3],
                     const difference_vertex *vertex, kb_wide3 corner, kb_mask active) {
    kb_wide3 side = kb_wide_cross(closest->winding, corner);
    kb_mask right[3];
    KB_UNROLL
    for (int i = 0; i < 3; i++)
        right[i] = below(kb_wide_dot(side, corners[i]), 0);
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        kb_mask crossed = kb_and_not(right[(i + 2) % 3], right[(i + 1) % 3]);
        kb_mask drop = kb_and(active, kb_or(kb_and(closest->inside, crossed),
                                            kb_and_not(closest->unused[i], closest->inside)));
        replace_vertex(&state->simplex[i], drop, vertex);
        active = kb_and_not(active, drop);
    }
    replace_vertex(&state->simplex[2], active, vertex);
}

typedef struct gjk_query {
    kb_wide3 offset;      // of b
    kb_floats enough;     // a lane stops at any axis with this separation
    const kb_wide3 *flat; // if not NULL, both shapes are flattened along this unit vector
} gjk_query;

KB_INLINE kb_wide3 flatten(kb_wide3 v, const kb_wide3 *axis) {
    return axis ? kb_wide_add_scaled(v, *axis, -kb_wide_dot(v, *axis)) : v;
}

KB_INLINE kb_floats lowest_corner(const gjk_state *state, kb_wide3 normal) {
    return least_of((kb_wide3){kb_wide_dot(state->simplex[0].at, normal),
                               kb_wide_dot(state->simplex[1].at, normal),
                               kb_wide_dot(state->simplex[2].at, normal)});
}

// Improves the state of the active lanes, of which it needs only the simplex and a rough normal.
static void run_gjk(const hull_pair *pair, const gjk_query *query, kb_mask active,
                    gjk_state *state) {
    const kb_wide3 offset = flatten(query->offset, query->flat);
    separating_axis *best = &state->axis;
    kb_floats separation = lowest_corner(state, best->normal) + kb_wide_dot(offset, best->normal);
    best->separation = kb_select(active, kb_splat(-KB_NO_POINT), best->separation);
    for (int round = 1;; round++) {
        kb_wide3 push = kb_wide_scale(best->normal, at_least(pair->clearance - separation, 0));
        kb_wide3 pushed = kb_wide_add(offset, push), corners[3];
        KB_UNROLL
        for (int i = 0; i < 3; i++)
            corners[i] = kb_wide_add(state->simplex[i].at, pushed);
        const closest_point closest = closest_on_triangle(corners);
        const kb_wide3 normal = closest.direction;
        difference_vertex vertex = lowest_vertex(pair, normal, state->simplex, active);
        vertex.at = flatten(vertex.at, query->flat);

        // If no vertex is lower than the simplex, the pushed shapes have their closest points. If
        // the push is also along the normal, so have the real ones.
        kb_floats height = kb_wide_dot(vertex.at, normal);
        kb_mask supports = kb_less(lowest_corner(state, normal) - height, pair->tolerance);
        kb_wide3 aside = kb_wide_cross(push, normal);
        kb_mask settled = kb_less(kb_wide_magnitude(aside), pair->clearance * 0.125F);
        separation = height + kb_wide_dot(offset, normal);
        kb_mask better =
            kb_and(active, kb_greater(separation + or_zero(supports, 2.0F * pair->tolerance),
                                      best->separation));
        best->normal = kb_wide_select(better, normal, best->normal);
        best->separation = separation = kb_select(better, separation, best->separation);
        state->weights = kb_wide_select(active, closest.weights, state->weights);

        // A lane is done when it is far enough apart, or has its closest points and cannot improve.
        active = kb_and_not(kb_and(active, kb_less(separation, query->enough)),
                            kb_and_not(supports, kb_and_not(better, settled)));
        if (!kb_any(active) || round == KB_GJK_ROUNDS)
            return;
        pivot(state, &closest, corners, &vertex, kb_wide_add(vertex.at, pushed),
              kb_and_not(active, supports));
    }
}

// Forgets the simplex of the active lanes, and starts it again from a unit vector.
static void seed_gjk(const hull_pair *pair, const kb_wide3 *normal, const kb_wide3 *flat,
                     kb_mask active, gjk_state *state) {
    difference_vertex vertex = lowest_vertex(pair, *normal, state->simplex, active);
    vertex.at = flatten(vertex.at, flat);
    for (int i = 0; i < 3; i++)
        replace_vertex(&state->simplex[i], active, &vertex);
    state->axis.normal = kb_wide_select(active, *normal, state->axis.normal);
}

// The closest points: on a, and on the core of b from b's centre.
KB_INLINE void find_witnesses(const gjk_state *state, kb_wide3 *on_a, kb_wide3 *on_b) {
    const difference_vertex *v = state->simplex;
    *on_a = kb_wide_to_world((kb_wide_axes){v[0].on_a, v[1].on_a, v[2].on_a}, state->weights);
    *on_b = kb_wide_add(
        *on_a, kb_wide_to_world((kb_wide_axes){v[0].at, v[1].at, v[2].at}, state->weights));
}
