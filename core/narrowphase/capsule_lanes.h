// The contact points of a capsule. One that lies on something needs a point at each end of the
// part of its segment that is held, or it would rock. Over a face, that part comes from clipping
// the segment by the face's sides. Beside an edge or another capsule, it is the shadow of that edge
// on the segment. The closest point is added if it is deeper than both.
#pragma once

#include "narrowphase/clipping_lanes.h"
#include "narrowphase/impact_lanes.h"
#include "narrowphase/store_lanes.h"

#define KB_SIMILAR_NORMAL 0.95F  // a cosine
#define KB_STEEPEST_FACE 0.5F    // the cosine to the normal, under which a face holds no point
#define KB_STEEPEST_CAPSULE 0.5F // the sine of the tilt up to which it counts as lying

// Part of a's segment: the s of its two ends, and the separations there.
typedef struct held_part {
    kb_floats s[2], separations[2];
} held_part;

// The face of b that is most nearly opposite the normal.
typedef struct facing_face {
    kb_wide3 normal;        // toward b
    kb_floats height;       // of a's centre above it
    kb_floats enter, leave; // the values of s between which the segment is over it
} facing_face;

// Keeps the part of the segment that is inside a side's plane, or that `slide` will bring inside.
// `room` is how far inside a's centre is, in units of the length of `inward`.
KB_INLINE void clip_to_side(facing_face *face, kb_wide3 half, kb_wide3 inward, kb_floats room,
                            kb_wide3 slide) {
    kb_floats rate = kb_wide_dot(half, inward);
    room += at_least(-kb_wide_dot(slide, inward), 0);
    kb_floats reach = room / at_least(kb_lanes_abs(rate), 1e-20F);
    kb_mask enters = above(rate, 0);
    face->enter = kb_select(enters, kb_lanes_max(face->enter, -reach), face->enter);
    face->leave = kb_select(enters, face->leave, kb_lanes_min(face->leave, reach));
}

// `slide` is how far b still moves in the step.
KB_INLINE facing_face find_facing_face(kb_pair_kind kind, const shape_pair *pair, const impact *hit,
                                       kb_wide3 slide) {
    facing_face face = {.enter = kb_splat(-1), .leave = kb_splat(1)};
    if (kind == KB_CAPSULE_TRIANGLE) {
        kb_wide3 normal = triangle_normal(pair->b);
        face.normal = flip3(normal, kb_wide_dot(normal, hit->axis.normal));
        face.height = kb_wide_dot(kb_wide_add(pair->b[0], hit->offset), face.normal);
        KB_UNROLL
        for (int i = 0; i < 3; i++) {
            kb_wide3 inward = kb_wide_cross(normal, kb_wide_sub(pair->b[(i + 1) % 3], pair->b[i]));
            clip_to_side(&face, pair->half, inward,
                         -kb_wide_dot(kb_wide_add(pair->b[i], hit->offset), inward), slide);
        }
        return face;
    }
    kb_wide3 axes[3] = {unit_axis(0), unit_axis(1), unit_axis(2)};
    box_face side = facing_side(axes, pair->size_b, hit->axis.normal);
    face.normal = side.out;
    face.height = kb_wide_dot(hit->offset, side.out) - side.size.z;
    KB_UNROLL
    for (int i = 0; i < 4; i++) {
        kb_wide3 inward = i < 2 ? side.u : side.v;
        inward = i % 2 ? negate(inward) : inward;
        clip_to_side(&face, pair->half, inward,
                     (i < 2 ? side.size.x : side.size.y) - kb_wide_dot(hit->offset, inward), slide);
    }
    return face;
}

// A capsule that lies tilted over a floor of many faces is nearest to most of them at an edge.
// Those contacts would be hidden as internal edges, and the raised end would then fall into the
// floor. So a face that the whole capsule starts above gives its own normal, if that is similar.
KB_INLINE void take_face_below(const moving_pair *pair, const facing_face *face, kb_mask may,
                               impact *hit) {
    kb_floats radius = pair->a.size.x, closing = -kb_wide_dot(face->normal, pair->displacement);
    kb_floats closed = closing * hit->time;
    kb_floats rise = kb_lanes_abs(kb_wide_dot(pair->shapes.half, face->normal));
    kb_floats separation = face->height - rise - radius;
    may = kb_and(may, kb_less(rise, (pair->a.size.y - radius) * KB_STEEPEST_CAPSULE));
    kb_floats tolerance = kb_lanes_min(radius * 0.1F, kb_splat(KB_DYNAMIC_STEP));
    may = kb_and(kb_and(may, kb_greater(separation + closed, -tolerance)),
                 above(kb_wide_dot(face->normal, hit->axis.normal), KB_SIMILAR_NORMAL));
    hit->axis = select_axis(may, (separating_axis){face->normal, separation}, hit->axis);
    hit->closed = kb_select(may, closed, hit->closed);
    hit->remaining = kb_select(may, at_least(closing - closed, 0), hit->remaining);
}

// The edge of b that is nearest to a along the normal, before the offset.
KB_INLINE segment nearest_edge(kb_pair_kind kind, const shape_pair *pair, kb_wide3 normal) {
    if (kind == KB_CAPSULE_CAPSULE)
        return (segment){zero3(), pair->b[0]};
    if (kind == KB_CAPSULE_BOX) {
        kb_wide3 slant = kb_wide_abs(normal), size = pair->size_b;
        kb_mask x = kb_less_equal(slant.x, kb_lanes_min(slant.y, slant.z));
        kb_mask y = kb_and_not(kb_less_equal(slant.y, slant.z), x);
        kb_wide3 half = {or_zero(x, size.x), or_zero(y, size.y),
                         kb_select(kb_or(x, y), kb_splat(0), size.z)};
        kb_wide3 rest = kb_wide_sub(half, size);
        return (segment){
            {kb_flip(rest.x, normal.x), kb_flip(rest.y, normal.y), kb_flip(rest.z, normal.z)},
            half};
    }
    kb_wide3 far = kb_wide_to_local((kb_wide_axes){pair->b[0], pair->b[1], pair->b[2]}, normal);
    kb_mask first = kb_greater_equal(far.x, kb_lanes_max(far.y, far.z));
    kb_wide3 from = kb_wide_select(first, pair->b[1], pair->b[0]);
    kb_wide3 to = kb_wide_select(kb_or(first, kb_greater(far.y, far.z)), pair->b[2], pair->b[1]);
    kb_wide3 half = kb_wide_scale(kb_wide_sub(to, from), kb_splat(0.5F));
    return (segment){kb_wide_add(from, half), half};
}

// The separation of the point s from the plane that touches b and has the impact's normal.
KB_INLINE kb_floats plane_separation(const shape_pair *pair, const impact *hit, kb_floats s) {
    kb_floats fall = kb_wide_dot(pair->half, hit->axis.normal);
    return hit->axis.separation + (kb_lanes_abs(fall) - s * fall);
}

// An end counts only if the edge lies along the normal from it. Elsewhere it could pass the edge
// by.
KB_INLINE held_part held_by_edge(const shape_pair *pair, const impact *hit, segment edge,
                                 kb_floats radii) {
    kb_wide3 reciprocal = reciprocal_of(pair->half), along_edge = reciprocal_of(edge.half);
    kb_wide3 centre = kb_wide_add(edge.centre, hit->offset);
    kb_floats middle = kb_wide_dot(centre, reciprocal);
    kb_floats reach = kb_lanes_abs(kb_wide_dot(edge.half, reciprocal));
    held_part part = {.s = {within_ends(middle - reach), within_ends(middle + reach)}};
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        kb_wide3 to = kb_wide_add_scaled(centre, pair->half, -part.s[i]);
        to = kb_wide_add_scaled(to, edge.half, within_ends(-kb_wide_dot(to, along_edge)));
        kb_floats distance = kb_wide_length(to);
        kb_mask ahead = kb_greater(kb_wide_dot(to, hit->axis.normal), distance * KB_SIMILAR_NORMAL);
        part.separations[i] = kb_select(hit->replaced, plane_separation(pair, hit, part.s[i]),
                                        kb_select(ahead, distance - radii, kb_splat(KB_NO_POINT)));
    }
    return part;
}

// Replaces `part` in the lanes where the segment is `over` the face.
KB_INLINE void hold_by_face(const shape_pair *pair, const impact *hit, const facing_face *face,
                            kb_mask over, held_part *part) {
    kb_floats cosine = kb_wide_dot(face->normal, hit->axis.normal);
    kb_floats slant = 1.0F / at_least(cosine, KB_STEEPEST_FACE);
    kb_floats fall = kb_wide_dot(pair->half, face->normal);
    over = kb_and(over, above(cosine, KB_STEEPEST_FACE));
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        kb_floats s = i ? face->leave : face->enter;
        kb_floats separation = (face->height - s * fall - pair->size_a.x) * slant;
        part->s[i] = kb_select(over, s, part->s[i]);
        part->separations[i] =
            kb_select(over, kb_lanes_max(separation, hit->axis.separation), part->separations[i]);
    }
}

// The deeper end goes first, unless the closest point is clearly deeper. Points that nearly
// coincide are dropped: two springs in one place are too stiff, and a pile of crossed logs would
// shake. But a very short capsule needs both of its ends, or it would rock.
KB_INLINE void order_points(wide_manifold *m, const moving_pair *pair, const impact *hit,
                            const held_part *part) {
    kb_floats closest = plane_separation(&pair->shapes, hit, hit->nearest);
    kb_floats radius = pair->a.size.x, length = pair->a.size.y - radius;
    kb_mask second = kb_less(part->separations[1], part->separations[0]);
    kb_floats deep = kb_select(second, part->s[1], part->s[0]);
    kb_floats depth = kb_lanes_min(part->separations[0], part->separations[1]);
    kb_mask added = kb_less(closest, depth - radius * 2e-4F);
    kb_floats s[3] = {kb_select(added, hit->nearest, deep),
                      kb_select(second, part->s[0], part->s[1]), deep};
    kb_floats separations[3] = {kb_select(added, closest, depth),
                                kb_lanes_max(part->separations[0], part->separations[1]), depth};
    kb_wide3 half = pair->shapes.half, out = kb_wide_scale(hit->axis.normal, radius);
    set_single_point(m, kb_wide_to_world(pair->frame, kb_wide_add_scaled(out, half, s[0])),
                     separations[0]);
    kb_floats least = kb_lanes_min(kb_lanes_max(0.5F * length, radius * 1e-3F), radius * 0.02F);
    KB_UNROLL
    for (int i = 1; i < 3; i++) {
        kb_floats apart = kb_lanes_abs(s[i] - s[0]);
        if (i == 2)
            apart = kb_lanes_min(apart, kb_lanes_abs(s[2] - s[1]));
        kb_mask present =
            kb_and(kb_greater(apart * length, least), below(separations[i], KB_NO_POINT));
        kb_wide3 point = kb_wide_to_world(pair->frame, kb_wide_add_scaled(out, half, s[i]));
        m->points[i] = kb_wide_select(present, point, m->points[0]);
        m->separations[i] = kb_select(present, separations[i], kb_splat(KB_NO_POINT));
    }
}

// `first_normal` is the one that the closest points gave. This may still change the impact's.
KB_INLINE void set_capsule_points(kb_pair_kind kind, wide_manifold *m, const moving_pair *pair,
                                  impact *hit, kb_wide3 first_normal, kb_mask is_ground) {
    const shape_pair *shapes = &pair->shapes;
    kb_floats radii = shapes->size_a.x;
    if (kind == KB_CAPSULE_CAPSULE)
        radii += shapes->size_b.x;
    held_part part = held_by_edge(shapes, hit, nearest_edge(kind, shapes, first_normal), radii);
    if (kind != KB_CAPSULE_CAPSULE) {
        // As for a box's corner, an end that slides onto a face of the ground counts as over it.
        kb_wide3 slide = kb_wide_scale(pair->displacement, or_zero(is_ground, 1.0F - hit->time));
        facing_face face = find_facing_face(kind, shapes, hit, slide);
        kb_mask over = kb_less_equal(face.enter, face.leave);
        take_face_below(pair, &face, kb_and(over, is_ground), hit);
        hold_by_face(shapes, hit, &face, over, &part);
    }
    order_points(m, pair, hit, &part);
}
