// The separation of two shapes, and the axis along which it is measured: closest points for a
// sphere, and the separating-axis test (SAT) for a box. Shape a sits at the origin, and each
// function takes the offset of shape b. The axes are those of the pair's first box, or else the
// world's. A negative separation is an overlap.
#pragma once

#include "narrowphase/lane_math.h"
#include "narrowphase/pair_table.h"

typedef struct separating_axis {
    kb_wide3 normal; // from a to b
    kb_floats separation;
} separating_axis;

typedef struct shape_pair {
    kb_wide3 size_a, size_b;
    // A box's axes, or a triangle's corners before the offset. For a capsule, b[0] is as `half`.
    kb_wide3 b[3];
    kb_wide3 half;  // of a's segment, if it is a capsule
    kb_mask planar; // likewise: the normal must not point along z
} shape_pair;

KB_INLINE kb_floats least_of(kb_wide3 v) {
    return kb_lanes_min(kb_lanes_min(v.x, v.y), v.z);
}

KB_INLINE kb_wide3 unit_axis(int axis) {
    return kb_wide_splat(kb_v3(axis == 0 ? 1.0F : 0, axis == 1 ? 1.0F : 0, axis == 2 ? 1.0F : 0));
}

KB_INLINE kb_wide3 cross_unit_axis(int axis, kb_wide3 v) {
    kb_floats zero = kb_splat(0);
    return axis == 0   ? (kb_wide3){zero, -v.z, v.y}
           : axis == 1 ? (kb_wide3){v.z, zero, -v.x}
                       : (kb_wide3){-v.y, v.x, zero};
}

KB_INLINE separating_axis better_of(separating_axis best, separating_axis other, kb_floats by) {
    kb_mask wins = kb_greater(other.separation, best.separation + by);
    return (separating_axis){kb_wide_select(wins, other.normal, best.normal),
                             kb_select(wins, other.separation, best.separation)};
}

// The length and direction of `v`, or `otherwise` where it is too short to have a direction.
KB_INLINE separating_axis along(kb_wide3 v, separating_axis otherwise) {
    kb_floats length = kb_wide_length(v);
    kb_mask usable = above(length, 1e-7F);
    kb_wide3 normal = kb_wide_scale(v, 1.0F / at_least(length, 1e-7F));
    return (separating_axis){kb_wide_select(usable, normal, otherwise.normal),
                             kb_select(usable, length, otherwise.separation)};
}

KB_INLINE kb_wide3 triangle_normal(const kb_wide3 corners[3]) {
    kb_wide3 area =
        kb_wide_cross(kb_wide_sub(corners[1], corners[0]), kb_wide_sub(corners[2], corners[0]));
    area = kb_wide_scale(area, inverse_over(kb_wide_magnitude(area), kb_splat(1e-30F)));
    return along(area, (separating_axis){unit_axis(1), kb_splat(0)}).normal;
}

static inline separating_axis measure_sphere_sphere(const shape_pair *pair, kb_wide3 offset) {
    separating_axis s = along(offset, (separating_axis){unit_axis(1), kb_splat(0)});
    s.separation -= pair->size_a.x + pair->size_b.x;
    return s;
}

static inline separating_axis measure_box_sphere(const shape_pair *pair, kb_wide3 offset) {
    kb_wide3 size = pair->size_a;
    kb_wide3 nearest = {within(offset.x, size.x), within(offset.y, size.y),
                        within(offset.z, size.z)};
    // A centre inside the box leaves by the nearest face.
    kb_wide3 separations = kb_wide_sub(kb_wide_abs(offset), size);
    separating_axis face = {flip3(unit_axis(1), offset.y), separations.y};
    face = better_of(face, (separating_axis){flip3(unit_axis(0), offset.x), separations.x},
                     kb_splat(0));
    face = better_of(face, (separating_axis){flip3(unit_axis(2), offset.z), separations.z},
                     kb_splat(0));
    separating_axis s = along(kb_wide_sub(offset, nearest), face);
    s.separation -= pair->size_b.x;
    return s;
}

static inline separating_axis measure_sphere_box(const shape_pair *pair, kb_wide3 offset) {
    shape_pair swapped = {.size_a = pair->size_b, .size_b = pair->size_a};
    separating_axis s = measure_box_sphere(&swapped, negate(offset));
    return (separating_axis){negate(s.normal), s.separation};
}

// The nearest point on a triangle's edges. `inside` is negative unless a's centre is over its face.
KB_INLINE kb_wide3 nearest_on_rim(const shape_pair *pair, kb_wide3 offset, kb_wide3 normal,
                                  kb_floats *inside) {
    kb_wide3 nearest = zero3();
    kb_floats least = kb_splat(3e38F);
    *inside = kb_splat(1);
    KB_UNROLL
    for (int i = 0; i < 3; i++) {
        kb_wide3 from = kb_wide_add(pair->b[i], offset);
        kb_wide3 edge = kb_wide_sub(pair->b[(i + 1) % 3], pair->b[i]);
        kb_floats fraction = -kb_wide_dot(from, edge) / at_least(kb_wide_dot(edge, edge), 1e-20F);
        fraction = kb_lanes_min(at_least(fraction, 0), kb_splat(1));
        kb_wide3 point = kb_wide_add_scaled(from, edge, fraction);
        kb_floats squared = kb_wide_dot(point, point);
        nearest = kb_wide_select(kb_less(squared, least), point, nearest);
        least = kb_lanes_min(squared, least);
        *inside = kb_lanes_min(*inside, kb_wide_dot(kb_wide_cross(from, edge), normal));
    }
    return nearest;
}

static inline separating_axis measure_sphere_triangle(const shape_pair *pair, kb_wide3 offset) {
    kb_floats inside;
    kb_wide3 normal = triangle_normal(pair->b);
    kb_wide3 nearest = nearest_on_rim(pair, offset, normal, &inside);
    kb_floats height = kb_wide_dot(kb_wide_add(pair->b[0], offset), normal);
    separating_axis face = {flip3(normal, height), kb_lanes_abs(height)};
    separating_axis rim = along(nearest, face);
    kb_mask outside = below(inside, 0);
    return (separating_axis){kb_wide_select(outside, rim.normal, face.normal),
                             kb_select(outside, rim.separation, face.separation) - pair->size_a.x};
}

// The separation of box a from b along a unit axis, taken in whichever direction gives more.
KB_INLINE separating_axis separate_along(const shape_pair *pair, bool triangle, kb_wide3 offset,
                                         kb_wide3 axis) {
    kb_floats centre = kb_wide_dot(offset, axis), radius;
    kb_wide3 b = kb_wide_to_local((kb_wide_axes){pair->b[0], pair->b[1], pair->b[2]}, axis);
    if (triangle) {
        kb_floats low = kb_lanes_min(kb_lanes_min(b.x, b.y), b.z);
        kb_floats high = kb_lanes_max(kb_lanes_max(b.x, b.y), b.z);
        centre += (high + low) * 0.5F;
        radius = (high - low) * 0.5F;
    } else {
        radius = kb_wide_dot(kb_wide_abs(b), pair->size_b);
    }
    radius += kb_wide_dot(kb_wide_abs(axis), pair->size_a);
    return (separating_axis){flip3(axis, centre), kb_lanes_abs(centre) - radius};
}

// The separating-axis test. Near ties go to b's faces, then to a's, then to pairs of edges, so that
// rounding cannot make the normal flicker, and a floor gives its own normal.
KB_INLINE separating_axis measure_box(const shape_pair *pair, bool triangle, kb_wide3 offset) {
    kb_floats zero = kb_splat(0);
    separating_axis none = {unit_axis(1), kb_splat(-KB_NO_POINT)};
    separating_axis face_a = none, face_b = none, edges = none;
    if (triangle)
        face_b = separate_along(pair, true, offset, triangle_normal(pair->b));
    for (int i = 0; i < 3; i++) {
        face_a = better_of(face_a, separate_along(pair, triangle, offset, unit_axis(i)), zero);
        kb_wide3 edge = pair->b[i];
        if (triangle)
            edge = kb_wide_sub(pair->b[(i + 1) % 3], edge);
        else
            face_b = better_of(face_b, separate_along(pair, false, offset, edge), zero);
        kb_floats shortest = kb_wide_magnitude(edge) * 1e-3F;
        KB_UNROLL
        for (int j = 0; j < 3; j++) {
            kb_wide3 axis = cross_unit_axis(j, edge);
            kb_floats scale = inverse_over(kb_wide_length(axis), shortest);
            separating_axis s = separate_along(pair, triangle, offset, kb_wide_scale(axis, scale));
            s.separation = kb_select(above(scale, 0), s.separation,
                                     none.separation); // parallel edges give no axis
            edges = better_of(edges, s, zero);
        }
    }
    kb_floats tie = kb_lanes_min(least_of(pair->size_a) * 0.004F, kb_splat(0.001F));
    return better_of(better_of(face_b, face_a, tie), edges, tie);
}

static inline separating_axis measure_box_box(const shape_pair *pair, kb_wide3 offset) {
    return measure_box(pair, false, offset);
}

static inline separating_axis measure_box_triangle(const shape_pair *pair, kb_wide3 offset) {
    return measure_box(pair, true, offset);
}

// `kind` is a constant wherever this is used. For a sphere and a box, the frame is the box's.
KB_INLINE separating_axis measure(kb_pair_kind kind, const shape_pair *pair, kb_wide3 offset) {
    switch (kind) {
    case KB_SPHERE_SPHERE:
        return measure_sphere_sphere(pair, offset);
    case KB_SPHERE_BOX:
        return measure_sphere_box(pair, offset);
    case KB_SPHERE_TRIANGLE:
        return measure_sphere_triangle(pair, offset);
    case KB_BOX_SPHERE:
        return measure_box_sphere(pair, offset);
    case KB_BOX_BOX:
        return measure_box_box(pair, offset);
    default:
        return measure_box_triangle(pair, offset);
    }
}
