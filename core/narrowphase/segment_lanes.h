// The separation of a capsule from another capsule, a box or a triangle. A capsule is a segment
// with a radius, so this is the distance from that segment, less the radius. Only a segment that
// enters the other shape needs the separating-axis test.
//
// The segment is s * half, for s from -1 to 1. Each function also gives the s that is nearest to b.
// The closest points of two segments are from Ericson, "Real-Time Collision Detection",
// 2005, 5.1.9.
#pragma once

#include "narrowphase/separation_lanes.h"

#define KB_SEGMENT_CORE 0.01F // of the radius. A segment any nearer has no reliable direction.

typedef struct segment {
    kb_wide3 centre, half;
} segment;

KB_INLINE bool has_segment(kb_pair_kind kind) {
    return kind == KB_CAPSULE_CAPSULE || kind == KB_CAPSULE_BOX || kind == KB_CAPSULE_TRIANGLE;
}

KB_INLINE kb_floats within_ends(kb_floats s) {
    return within(s, kb_splat(1));
}

// The dot product of a point with this is its s, before clamping.
KB_INLINE kb_wide3 reciprocal_of(kb_wide3 half) {
    return kb_wide_scale(half, 1.0F / at_least(kb_wide_dot(half, half), 1e-20F));
}

// The shortest vector from a's segment to another.
KB_INLINE kb_wide3 to_segment(kb_wide3 half, kb_wide3 reciprocal, segment b, kb_floats *s) {
    kb_wide3 across = kb_wide_add_scaled(b.half, half, -kb_wide_dot(b.half, reciprocal));
    kb_floats t = -kb_wide_dot(b.centre, across) / at_least(kb_wide_dot(across, across), 1e-20F);
    *s = within_ends(kb_wide_dot(kb_wide_add_scaled(b.centre, b.half, within_ends(t)), reciprocal));
    kb_wide3 to_centre = kb_wide_add_scaled(b.centre, half, -*s);
    t = -kb_wide_dot(to_centre, b.half) / at_least(kb_wide_dot(b.half, b.half), 1e-20F);
    return kb_wide_add_scaled(to_centre, b.half, within_ends(t));
}

// The separation of two segments along an axis of any length.
KB_INLINE separating_axis separate_segments(kb_wide3 half, segment b, kb_wide3 axis) {
    kb_floats scale = inverse_over(kb_wide_length(axis), kb_splat(1e-12F));
    axis = kb_wide_scale(axis, scale);
    kb_floats centre = kb_wide_dot(b.centre, axis);
    kb_floats reach =
        kb_lanes_abs(kb_wide_dot(half, axis)) + kb_lanes_abs(kb_wide_dot(b.half, axis));
    return (separating_axis){
        flip3(axis, centre),
        kb_select(above(scale, 0), kb_lanes_abs(centre) - reach, kb_splat(-KB_NO_POINT))};
}

// Segments that cross part along their common normal, unless they must stay in a plane.
static inline separating_axis separate_crossing(const shape_pair *pair, segment b) {
    separating_axis none = {unit_axis(1), kb_splat(-KB_NO_POINT)};
    kb_wide3 half = pair->half;
    kb_wide3 common = kb_wide_select(pair->planar, zero3(), kb_wide_cross(half, b.half));
    separating_axis best = better_of(none, separate_segments(half, b, common), kb_splat(0));
    best = better_of(best, separate_segments(half, b, cross_unit_axis(2, half)), kb_splat(0));
    best = better_of(best, separate_segments(half, b, cross_unit_axis(2, b.half)), kb_splat(0));
    return better_of(best, separate_segments(half, b, unit_axis(1)), kb_splat(0));
}

KB_INLINE separating_axis select_axis(kb_mask mask, separating_axis yes, separating_axis no) {
    return (separating_axis){kb_wide_select(mask, yes.normal, no.normal),
                             kb_select(mask, yes.separation, no.separation)};
}

static inline separating_axis measure_capsule_capsule(const shape_pair *pair, kb_wide3 offset,
                                                      kb_floats *s) {
    segment b = {offset, pair->b[0]};
    kb_floats radii = pair->size_a.x + pair->size_b.x;
    kb_wide3 between = to_segment(pair->half, reciprocal_of(pair->half), b, s);
    separating_axis axis = along(between, (separating_axis){unit_axis(1), kb_splat(0)});
    between.z = kb_select(pair->planar, kb_splat(0), between.z);
    kb_mask crossing = kb_less(kb_wide_magnitude(between), radii * KB_SEGMENT_CORE);
    if (kb_any(crossing))
        axis = select_axis(crossing, separate_crossing(pair, b), axis);
    axis.separation -= radii;
    return axis;
}

// From the point s of the segment to the nearest point of a box.
KB_INLINE kb_wide3 to_box(const shape_pair *pair, kb_wide3 offset, kb_floats s) {
    kb_wide3 to = kb_wide_add_scaled(offset, pair->half, -s), size = pair->size_b;
    return kb_wide_sub(
        to, (kb_wide3){within(to.x, size.x), within(to.y, size.y), within(to.z, size.z)});
}

// Between a's segment and a box, along a unit axis.
KB_INLINE separating_axis separate_from_box(const shape_pair *pair, kb_wide3 offset,
                                            kb_wide3 axis) {
    kb_floats centre = kb_wide_dot(offset, axis);
    kb_floats reach =
        kb_wide_dot(kb_wide_abs(axis), pair->size_b) + kb_lanes_abs(kb_wide_dot(pair->half, axis));
    return (separating_axis){flip3(axis, centre), kb_lanes_abs(centre) - reach};
}

static inline separating_axis separate_inside_box(const shape_pair *pair, kb_wide3 offset) {
    separating_axis faces = {unit_axis(1), kb_splat(-KB_NO_POINT)}, edges = faces;
    kb_floats shortest = kb_wide_magnitude(pair->half) * 1e-3F;
    for (int i = 0; i < 3; i++) {
        faces = better_of(faces, separate_from_box(pair, offset, unit_axis(i)), kb_splat(0));
        kb_wide3 axis = cross_unit_axis(i, pair->half);
        kb_floats scale = inverse_over(kb_wide_length(axis), shortest);
        separating_axis edge = separate_from_box(pair, offset, kb_wide_scale(axis, scale));
        edge.separation = kb_select(above(scale, 0), edge.separation, kb_splat(-KB_NO_POINT));
        edges = better_of(edges, edge, kb_splat(0));
    }
    return better_of(faces, edges, pair->size_a.x * KB_SEGMENT_CORE);
}

// The squared distance to a box is convex in s, and its slope is linear between the six places
// where the segment crosses the planes of the faces. So the two of those that bracket the slope's
// zero give that zero exactly.
static inline separating_axis measure_capsule_box(const shape_pair *pair, kb_wide3 offset,
                                                  kb_floats *s) {
    const kb_wide3 half = pair->half;
    const kb_floats halves[3] = {half.x, half.y, half.z},
                    centres[3] = {offset.x, offset.y, offset.z};
    const kb_floats sizes[3] = {pair->size_b.x, pair->size_b.y, pair->size_b.z};
    kb_floats low = kb_splat(-1), low_slope = -kb_wide_dot(to_box(pair, offset, low), half);
    kb_floats high = kb_splat(1), high_slope = -kb_wide_dot(to_box(pair, offset, high), half);
    KB_UNROLL
    for (int i = 0; i < 6; i++) {
        kb_floats inverse =
            kb_flip(1.0F / at_least(kb_lanes_abs(halves[i / 2]), 1e-20F), halves[i / 2]);
        kb_floats at = (centres[i / 2] + (i % 2 ? sizes[i / 2] : -sizes[i / 2])) * inverse;
        at = kb_lanes_min(kb_lanes_max(at, low), high);
        kb_floats slope = -kb_wide_dot(to_box(pair, offset, at), half);
        kb_mask rises = above(slope, 0);
        low = kb_select(rises, low, at);
        low_slope = kb_select(rises, low_slope, slope);
        high = kb_select(rises, at, high);
        high_slope = kb_select(rises, slope, high_slope);
    }
    kb_floats fraction = at_least(-low_slope, 0) / at_least(high_slope - low_slope, 1e-20F);
    *s = low + (high - low) * kb_lanes_min(fraction, kb_splat(1));
    separating_axis axis =
        along(to_box(pair, offset, *s), (separating_axis){unit_axis(1), kb_splat(0)});
    kb_mask inside = kb_less(axis.separation, pair->size_a.x * KB_SEGMENT_CORE);
    if (kb_any(inside))
        axis = select_axis(inside, separate_inside_box(pair, offset), axis);
    axis.separation -= pair->size_a.x;
    return axis;
}

// Between a's segment and the plane of a triangle, on the side of a's centre.
KB_INLINE separating_axis separate_from_plane(const shape_pair *pair, kb_wide3 offset,
                                              kb_wide3 normal) {
    kb_floats height = kb_wide_dot(kb_wide_add(pair->b[0], offset), normal);
    return (separating_axis){flip3(normal, height),
                             kb_lanes_abs(height) - kb_lanes_abs(kb_wide_dot(pair->half, normal))};
}

// The point of the segment that is nearest to the plane is an end, or lies in the plane. If that
// point is over the triangle, the plane decides. Otherwise an edge does.
static inline separating_axis measure_capsule_triangle(const shape_pair *pair, kb_wide3 offset,
                                                       kb_floats *s) {
    kb_wide3 half = pair->half, reciprocal = reciprocal_of(half);
    kb_wide3 normal = triangle_normal(pair->b), nearest = zero3();
    separating_axis face = separate_from_plane(pair, offset, normal);
    kb_floats fall = kb_wide_dot(half, face.normal), drop = kb_lanes_abs(fall);
    kb_floats lowest =
        kb_flip(within_ends((face.separation + drop) / at_least(drop, 1e-20F)), fall);
    kb_floats least = kb_splat(3e38F), inside = kb_splat(1);
    *s = lowest;
    KB_UNROLL
    for (int i = 0; i < 3; i++) {
        kb_wide3 edge =
            kb_wide_scale(kb_wide_sub(pair->b[(i + 1) % 3], pair->b[i]), kb_splat(0.5F));
        segment b = {kb_wide_add(kb_wide_add(pair->b[i], offset), edge), edge};
        kb_floats at;
        kb_wide3 between = to_segment(half, reciprocal, b, &at);
        kb_floats squared = kb_wide_dot(between, between);
        kb_mask nearer = kb_less(squared, least);
        nearest = kb_wide_select(nearer, between, nearest);
        *s = kb_select(nearer, at, *s);
        least = kb_lanes_min(squared, least);
        kb_wide3 from = kb_wide_add_scaled(b.centre, half, -lowest);
        inside = kb_lanes_min(inside, kb_wide_dot(kb_wide_cross(from, edge), normal));
    }
    separating_axis axis = along(nearest, face);
    kb_mask by_edge =
        kb_and(below(inside, 0), kb_greater(axis.separation, pair->size_a.x * KB_SEGMENT_CORE));
    *s = kb_select(by_edge, *s, lowest);
    axis = select_axis(by_edge, axis, face);
    axis.separation -= pair->size_a.x;
    return axis;
}

// As `measure`, for the kinds that have a segment.
KB_INLINE separating_axis measure_capsule(kb_pair_kind kind, const shape_pair *pair,
                                          kb_wide3 offset, kb_floats *s) {
    if (kind == KB_CAPSULE_CAPSULE)
        return measure_capsule_capsule(pair, offset, s);
    return kind == KB_CAPSULE_BOX ? measure_capsule_box(pair, offset, s)
                                  : measure_capsule_triangle(pair, offset, s);
}
