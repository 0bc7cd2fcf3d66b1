// One step of conservative advancement, for a capsule and a triangle in each lane. A sphere is a
// capsule without height. All is in the capsule's own frame, so its core is the part of the y axis
// from -half_height to half_height.
//
// The nearest points of the core and the triangle give a direction. The plane that faces that way
// and just holds the triangle cannot be crossed without a touch, so the capsule moves up to it.
// That is Newton's method on the distance: a face is reached in one step, and an edge in about
// four. The plane is found from the corners, so a direction that rounding has spoiled only shortens
// the step. A pair that makes no progress is left undecided.
#pragma once

#include "simd/vectors.h"
#include "sweep/batch.h"

#define ROUNDING 0x1p-21F     // bounds the error of a length, as a fraction of the operands
#define LEAST_SEPARATION 64.F // in such errors; at a smaller distance the normal is too coarse
#define LEAST_APPROACH 1e-30F

typedef struct capsule_lanes {
    kb_floats radius, inner_radius, half_height, limit;
    kb_wide3 direction;
    kb_wide3 corners[3], normal; // of the triangle
    kb_floats error;
    kb_floats t_past; // after this, the capsule is past the triangle
    kb_floats t;
    kb_mask missed;
} capsule_lanes;

// A pair that is in none of the masks is a miss.
typedef struct step_lanes {
    kb_mask goes_on, hit, undecided;
    kb_floats t;
    kb_wide3 point, normal;
} step_lanes;

KB_INLINE kb_floats clamp_lanes(kb_floats v, kb_floats low, kb_floats high) {
    return kb_lanes_min(kb_lanes_max(v, low), high); // `low` for a NaN
}

KB_INLINE kb_floats farthest_corner(const capsule_lanes *pair, kb_wide3 direction) {
    return kb_lanes_max(kb_lanes_max(kb_wide_dot(pair->corners[0], direction),
                                     kb_wide_dot(pair->corners[1], direction)),
                        kb_wide_dot(pair->corners[2], direction));
}

KB_INLINE void load_pair(capsule_lanes *pair, const kb_swept_shape *shapes,
                         const uint32_t *shape_at, const kb_triangle *triangles,
                         const uint32_t *triangle_at) {
    const float *shape = (const float *)shapes, *triangle = (const float *)triangles;
    kb_floats unused, magnitude = kb_splat(0);
    const kb_wide3 origin = kb_wide_load_rows(shape, shape_at, &pair->radius);
    kb_wide_axes axes;
    axes.x = kb_wide_load_rows(shape + 4, shape_at, &pair->half_height);
    axes.y = kb_wide_load_rows(shape + 8, shape_at, &pair->inner_radius);
    axes.z = kb_wide_load_rows(shape + 12, shape_at, &pair->limit);
    pair->direction = kb_wide_load_rows(shape + 16, shape_at, &unused);
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        const kb_wide3 corner = kb_wide_load_rows(triangle + 4 * i, triangle_at, &unused);
        pair->corners[i] = kb_wide_to_local(axes, kb_wide_sub(corner, origin));
        magnitude = kb_lanes_max(magnitude, kb_wide_magnitude(pair->corners[i]));
    }
    pair->normal = kb_wide_to_local(axes, kb_wide_load_rows(triangle + 12, triangle_at, &unused));
    const kb_floats reach = pair->half_height + pair->radius;
    pair->error = (magnitude + reach) * ROUNDING;
    pair->t_past = farthest_corner(pair, pair->direction) + reach;
}

// For a plane that holds the triangle, `gap` in front of the capsule at t. Is the capsule past the
// triangle before it has crossed the plane by the slop?
KB_INLINE kb_mask passes(const capsule_lanes *pair, kb_floats t, kb_floats gap,
                         kb_floats approach) {
    const kb_floats zero = kb_splat(0);
    const kb_floats closed = kb_lanes_max(approach, zero) * kb_lanes_max(pair->t_past - t, zero);
    return kb_greater(gap + (pair->radius - pair->inner_radius) - closed, pair->error);
}

// Goes on from t up to the triangle's own plane, which needs no nearest points. The origin follows.
KB_INLINE void advance_to_plane(capsule_lanes *pair, kb_floats t) {
    const kb_floats rise = kb_wide_dot(pair->normal, pair->direction);
    const kb_floats height = rise * t - kb_wide_dot(pair->normal, pair->corners[0]);
    const kb_floats approach = -kb_flip(rise, height);
    const kb_floats gap =
        kb_lanes_abs(height) - pair->half_height * kb_lanes_abs(pair->normal.y) - pair->radius;
    pair->missed = passes(pair, t, gap, approach);
    pair->t = kb_select(kb_greater(gap, pair->error),
                        t + gap / kb_lanes_max(approach, kb_splat(LEAST_APPROACH)), t);
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        pair->corners[i] = kb_wide_add_scaled(pair->corners[i], pair->direction, -pair->t);
}

// From the nearest point of the triangle to the core's point at height `y`.
typedef struct nearest_lanes {
    kb_wide3 offset;
    kb_floats y;
} nearest_lanes;

KB_INLINE kb_wide3 offset_from(kb_wide3 point, kb_floats y) {
    return (kb_wide3){-point.x, y - point.y, -point.z};
}

// The nearest point is on an edge, unless the core's point that is nearest to the triangle's plane
// lies over its inside. For the edges see Ericson, "Real-Time Collision Detection", section 5.1.9.
KB_INLINE nearest_lanes find_nearest(const capsule_lanes *pair) {
    const kb_floats zero = kb_splat(0), one = kb_splat(1), h = pair->half_height;
    const kb_floats plane = kb_wide_dot(pair->normal, pair->corners[0]);
    const kb_floats face_y = clamp_lanes(plane / pair->normal.y, -h, h);
    kb_floats least = kb_splat(INFINITY), inside = least, edge_weight = zero;
    nearest_lanes nearest = {{zero, zero, zero}, zero};
    kb_wide3 nearest_edge = nearest.offset;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        const kb_wide3 start = pair->corners[i];
        const kb_wide3 edge = kb_wide_sub(pair->corners[(i + 1) % 3], start);
        const kb_floats across = edge.x * edge.x + edge.z * edge.z;
        const kb_floats squared = across + edge.y * edge.y, inverse = one / squared;
        const kb_floats toward = -(start.x * edge.x + start.z * edge.z);
        kb_floats y =
            clamp_lanes(start.y + edge.y * clamp_lanes(toward / across, zero, one), -h, h);
        const kb_floats along = clamp_lanes((toward + (y - start.y) * edge.y) * inverse, zero, one);
        const kb_wide3 point = kb_wide_add_scaled(start, edge, along);
        y = clamp_lanes(point.y, -h, h);
        const kb_wide3 offset = offset_from(point, y);
        const kb_floats distance = kb_wide_dot(offset, offset);
        const kb_mask nearer = kb_less(distance, least);
        least = kb_lanes_min(distance, least);
        nearest.offset = kb_wide_select(nearer, offset, nearest.offset);
        nearest.y = kb_select(nearer, y, nearest.y);
        nearest_edge = kb_wide_select(nearer, edge, nearest_edge);
        const kb_mask between_ends = kb_greater(along * (one - along), zero);
        edge_weight = kb_select(nearer, kb_select(between_ends, inverse, zero), edge_weight);
        // The signed square of how far the face's point is inside this edge.
        const kb_floats side =
            kb_wide_dot(kb_wide_cross(edge, offset_from(start, face_y)), pair->normal);
        inside = kb_lanes_min(inside, side * kb_lanes_abs(side) * inverse);
    }
    // Rounding moves a point of a long edge along it, which would tilt the plane.
    nearest.offset = kb_wide_add_scaled(nearest.offset, nearest_edge,
                                        -kb_wide_dot(nearest.offset, nearest_edge) * edge_weight);
    const kb_mask on_face = kb_greater(inside, pair->error * pair->error);
    const kb_wide3 over_face = kb_wide_scale(pair->normal, pair->normal.y * face_y - plane);
    return (nearest_lanes){kb_wide_select(on_face, over_face, nearest.offset),
                           kb_select(on_face, face_y, nearest.y)};
}

KB_INLINE step_lanes take_step(const capsule_lanes *pair, nearest_lanes nearest) {
    const kb_floats zero = kb_splat(0), error = pair->error;
    kb_floats t = pair->t;
    const kb_floats squared = kb_wide_dot(nearest.offset, nearest.offset);
    const kb_floats distance = kb_sqrt(squared);
    const kb_wide3 normal = kb_wide_scale(nearest.offset, 1.0F / distance);
    const kb_floats approach = kb_lanes_max(-kb_wide_dot(normal, pair->direction), zero);
    const kb_floats gap =
        -farthest_corner(pair, normal) - pair->half_height * kb_lanes_abs(normal.y) - pair->radius;

    const kb_mask sound = kb_greater(distance, error * LEAST_SEPARATION);
    const kb_mask touches = kb_less_equal(distance - pair->radius, error);
    // The core's nearest point will pass the triangle's at this squared distance. If that is within
    // the inner radius, the shape is sure to go deeper than the slop.
    const kb_floats passing = squared * (1.0F - approach * approach);
    const kb_floats inner = kb_lanes_max(pair->inner_radius - error, zero);
    const kb_mask hit = kb_and(kb_and(sound, touches), kb_less(passing, inner * inner));
    const kb_mask goes_on = kb_and_not(kb_and(sound, kb_greater(gap + gap, error)), touches);
    const kb_mask moves = kb_or(hit, goes_on);
    const kb_mask missed = kb_or(pair->missed, kb_and(sound, passes(pair, t, gap, approach)));

    const kb_wide3 point =
        kb_wide_add_scaled(offset_from(nearest.offset, nearest.y), pair->direction, t);
    const kb_floats left = kb_select(hit, kb_lanes_max(distance - pair->radius, zero), gap);
    t = kb_select(moves, t + left / kb_lanes_max(approach, kb_splat(LEAST_APPROACH)), t);
    const kb_mask alive =
        kb_and_not(kb_less_equal(t, kb_lanes_min(pair->limit, pair->t_past + error)), missed);
    return (step_lanes){.goes_on = kb_and(alive, goes_on),
                        .hit = kb_and(alive, hit),
                        .undecided = kb_and_not(alive, moves),
                        .t = t,
                        .point = point,
                        .normal = normal};
}

KB_INLINE void store_step(kb_step_results *results, size_t at, const step_lanes *step) {
    kb_store(results->t + at, step->t);
    kb_wide_store((float *[]){results->point[0], results->point[1], results->point[2]}, at,
                  step->point);
    kb_wide_store((float *[]){results->normal[0], results->normal[1], results->normal[2]}, at,
                  step->normal);
}
