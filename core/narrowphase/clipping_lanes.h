// The contact points of a box against a polygon, without a branch.
//
// Seen along the normal, the box's facing side is a rectangle. The polygon overlaps it in a region
// whose corners are all among twelve candidates: both ends of each polygon edge after clipping, and
// the rectangle's own corners. Every lane computes all twelve and keeps the best four. The same
// serves face and edge contacts, since crossing edges make a corner of that region.
#pragma once

#include "narrowphase/separation_lanes.h"

#define KB_CANDIDATES 12
#define KB_POINT_HYSTERESIS 0.02F // the tilt, in radians, that moves a manifold's first point

// Unit axes; `out` is the outward normal.
typedef struct box_face {
    kb_wide3 u, v, out;
    kb_wide3 size; // along those three
} box_face;

typedef struct polygon {
    kb_wide3 corners[4]; // a triangle repeats its last
    kb_wide3 normal;
    kb_mask slides;
    kb_wide3 slide; // along its plane, in the rest of the step
} polygon;

// The side of a box that faces most nearly along `direction`.
KB_INLINE box_face facing_side(const kb_wide3 axes[3], kb_wide3 size, kb_wide3 direction) {
    kb_wide3 fraction =
        kb_wide_abs(kb_wide_to_local((kb_wide_axes){axes[0], axes[1], axes[2]}, direction));
    kb_mask y = kb_greater(fraction.y, fraction.x);
    kb_mask z = kb_greater(fraction.z, kb_lanes_max(fraction.x, fraction.y));
    kb_mask not_x = kb_or(y, z);
    box_face face = {
        .u = kb_wide_select(not_x, axes[0], axes[1]),
        .v = kb_wide_select(z, axes[1], axes[2]),
        .out = kb_wide_select(z, axes[2], kb_wide_select(y, axes[1], axes[0])),
        .size = {kb_select(not_x, size.x, size.y), kb_select(z, size.y, size.z),
                 kb_select(z, size.z, kb_select(y, size.y, size.x))},
    };
    face.out = flip3(face.out, kb_wide_dot(face.out, direction));
    return face;
}

KB_INLINE kb_wide3 face_point(const box_face *face, kb_floats u, kb_floats v) {
    kb_wide3 centre = kb_wide_scale(face->out, face->size.z);
    return kb_wide_add_scaled(kb_wide_add_scaled(centre, face->u, u), face->v, v);
}

KB_INLINE kb_floats corner_u(int corner, kb_floats half) {
    return corner == 0 || corner == 3 ? -half : half;
}

KB_INLINE kb_floats corner_v(int corner, kb_floats half) {
    return corner < 2 ? -half : half;
}

// From here on, a kb_wide3 holds a point of the rectangle in x and y, and the separation there in
// z.

// Twice the area of a triangle; positive if its corners run anticlockwise.
KB_INLINE kb_floats signed_area(kb_wide3 from, kb_wide3 to, kb_wide3 point) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

KB_INLINE kb_wide3 unless_absent(kb_mask present, kb_wide3 point) {
    return (kb_wide3){point.x, point.y, kb_select(present, point.z, kb_splat(KB_NO_POINT))};
}

// Liang-Barsky clipping: narrows [enter, leave] to where start + t * step lies within the half
// width.
KB_INLINE void clip_to_slab(kb_floats start, kb_floats step, kb_floats half, kb_floats *enter,
                            kb_floats *leave) {
    kb_floats inverse = 1.0F / at_least(kb_lanes_abs(step), 1e-12F);
    start = kb_flip(start, step);
    *enter = kb_lanes_max(*enter, (-half - start) * inverse);
    *leave = kb_lanes_min(*leave, (half - start) * inverse);
}

// Along the normal, onto the plane that is parallel to the face at `height` from the box's centre.
KB_INLINE kb_wide3 project(const box_face *face, kb_wide3 point, kb_floats height, kb_wide3 normal,
                           kb_floats slant) {
    kb_floats separation = (kb_wide_dot(point, face->out) - height) * slant;
    kb_wide3 foot = kb_wide_add_scaled(point, normal, -separation);
    return (kb_wide3){kb_wide_dot(foot, face->u), kb_wide_dot(foot, face->v), separation};
}

// Whether a point lies in the polygon at any time while that moves by `slide`. This is the
// separating-axis test of a segment and a polygon.
KB_INLINE kb_mask is_swept(const kb_wide3 *corners, int count, kb_floats winding, kb_wide3 slide,
                           kb_wide3 point) {
    kb_wide3 end = kb_wide_sub(point, slide);
    kb_floats inside = kb_splat(0), left = kb_splat(-KB_NO_POINT), right = kb_splat(KB_NO_POINT);
    for (int i = 0; i < count; i++) {
        kb_wide3 from = corners[i], to = corners[i + 1 < count ? i + 1 : 0];
        inside = kb_lanes_min(inside, kb_lanes_max(kb_flip(signed_area(from, to, point), winding),
                                                   kb_flip(signed_area(from, to, end), winding)));
        left = kb_lanes_max(left, signed_area(point, end, from));
        right = kb_lanes_min(right, signed_area(point, end, from));
    }
    return kb_and_not(kb_and(above(left, 0), below(right, 0)), below(inside, 0));
}

// A corner of the box that slides onto the polygon during the step counts as over it, or in a
// concave curve it would sink into each facet that it comes to.
static inline void find_candidates(const box_face *face, const polygon *other, kb_wide3 normal,
                                   kb_wide3 candidates[KB_CANDIDATES]) {
    kb_floats slant = 1.0F / kb_wide_dot(face->out, normal);
    kb_wide3 corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = project(face, other->corners[i], face->size.z, normal, slant);
    for (int i = 0; i < 4; i++) {
        kb_wide3 from = corners[i], edge = kb_wide_sub(corners[(i + 1) % 4], from);
        kb_floats enter = kb_splat(0), leave = kb_splat(1);
        clip_to_slab(from.x, edge.x, face->size.x, &enter, &leave);
        clip_to_slab(from.y, edge.y, face->size.y, &enter, &leave);
        kb_mask crosses = kb_less_equal(enter, leave);
        candidates[4 + i] =
            unless_absent(crosses, kb_wide_add_scaled(from, edge, or_zero(crosses, enter)));
        candidates[8 + i] =
            unless_absent(crosses, kb_wide_add_scaled(from, edge, or_zero(crosses, leave)));
    }
    kb_wide3 slide = zero3();
    if (kb_any(other->slides))
        slide = project(face, other->slide, kb_splat(0), normal, slant);
    kb_floats winding = signed_area(corners[0], corners[1], corners[2]);
    kb_floats facing = kb_wide_dot(other->normal, normal);
    kb_floats other_slant = kb_flip(inverse_over(kb_lanes_abs(facing), kb_splat(0.02F)), facing);
    for (int i = 0; i < 4; i++) {
        kb_wide3 point = {corner_u(i, face->size.x), corner_v(i, face->size.y), kb_splat(0)};
        kb_mask inside = above(kb_lanes_abs(facing), 0.02F);
        KB_UNROLL
        for (int j = 0; j < 4; j++) {
            kb_floats area = signed_area(corners[j], corners[(j + 1) % 4], point);
            inside = kb_and_not(inside, below(kb_flip(area, winding), 0));
        }
        if (kb_any(other->slides))
            inside =
                kb_or(inside, kb_and(other->slides, is_swept(corners, 4, winding, slide, point)));
        kb_wide3 to_plane = kb_wide_sub(other->corners[0], face_point(face, point.x, point.y));
        point.z = kb_wide_dot(to_plane, other->normal) * other_slant;
        candidates[i] = unless_absent(inside, point);
    }
}

typedef struct choice {
    kb_wide3 point;
    kb_floats score;
} choice;

KB_INLINE void keep_better(choice *best, kb_wide3 point, kb_floats score,
                           kb_floats max_separation) {
    kb_mask wins = kb_and(kb_greater(score, best->score), kb_less(point.z, max_separation));
    best->point = kb_wide_select(wins, point, best->point);
    best->score = kb_select(wins, score, best->score);
}

// Manifold reduction: keeps the deepest candidate, the one farthest from it, and the two that then
// add the most area. A candidate whose separation exceeds the deepest's by `range` cannot touch in
// this step, and must not displace one that can.
//
// Where two faces lie flat, the least tilt would make another candidate the deepest, and all four
// points would jump. That keeps a stack swaying. So the first point stays near `old_first`, unless
// another is clearly deeper.
static inline void choose_points(const kb_wide3 *candidates, int count, kb_floats range,
                                 kb_wide3 old_first, kb_floats half_width,
                                 kb_wide3 points[KB_MANIFOLD_POINTS]) {
    kb_floats apart = kb_splat(KB_NO_POINT);
    choice first = {{kb_splat(0), kb_splat(0), apart}, -apart};
    kb_floats most =
        kb_lanes_min(half_width * KB_POINT_HYSTERESIS, kb_splat(KB_CONTACT_MARGIN / 2));
    for (int i = 0; i < count; i++) {
        kb_floats away = kb_lanes_abs(candidates[i].x - old_first.x) +
                         kb_lanes_abs(candidates[i].y - old_first.y);
        keep_better(&first, candidates[i],
                    -candidates[i].z - kb_lanes_min(away * KB_POINT_HYSTERESIS, most), apart);
    }
    kb_wide3 a = first.point, absent = {a.x, a.y, apart};
    kb_floats max_separation = kb_lanes_min(a.z + range, apart);

    choice second = {absent, kb_splat(1e-8F)};
    for (int i = 0; i < count; i++) {
        kb_wide3 d = kb_wide_sub(candidates[i], a);
        keep_better(&second, candidates[i], d.x * d.x + d.y * d.y, max_separation);
    }
    kb_wide3 b = second.point;

    choice third = {absent, second.score * 1e-3F}, fourth = third;
    for (int i = 0; i < count; i++)
        keep_better(&third, candidates[i], kb_lanes_abs(signed_area(a, b, candidates[i])),
                    max_separation);
    kb_wide3 c = third.point;

    kb_floats outward = -signed_area(a, b, c);
    for (int i = 0; i < count; i++) {
        kb_wide3 p = candidates[i];
        kb_floats added = kb_lanes_max(kb_flip(signed_area(a, b, p), outward),
                                       kb_flip(signed_area(b, c, p), outward));
        keep_better(&fourth, p, kb_lanes_max(added, kb_flip(signed_area(c, a, p), outward)),
                    max_separation);
    }
    points[0] = a;
    points[1] = b;
    points[2] = c;
    points[3] = fourth.point;
    for (uint32_t i = 1; i < KB_MANIFOLD_POINTS; i++) { // the deepest of the four goes first
        kb_mask deeper = kb_less(points[i].z, points[0].z);
        kb_wide3 other = kb_wide_select(deeper, points[0], points[i]);
        points[0] = kb_wide_select(deeper, points[i], points[0]);
        points[i] = other;
    }
    for (uint32_t i = 1; i < KB_MANIFOLD_POINTS; i++) // and an absent one is put where that one is
        points[i] = kb_wide_select(below(points[i].z, KB_NO_POINT), points[i],
                                   (kb_wide3){points[0].x, points[0].y, apart});
}
