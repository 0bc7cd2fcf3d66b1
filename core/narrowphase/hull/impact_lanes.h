// The time of impact of a hull, and the choice of its normal. The rules are those of boxes, which
// narrowphase/impact_lanes.h explains. Only the faces to try must be searched for.
#pragma once

#include "narrowphase/hull/measure_lanes.h"
#include "narrowphase/impact_lanes.h"

// A vector of pairs on its way through the kernel.
typedef struct hull_contact {
    moving_pair moving;
    hull_pair pair;
    kb_mask is_ground[2]; // a or b is not dynamic
    gjk_state gjk;
    impact hit;
    kb_wide3 on_a, on_b; // see find_witnesses
} hull_contact;

// `expected` is as for measure_hull. Only the lanes that move on are measured again.
static void advance_hull(hull_contact *c, gjk_query query, kb_floats expected, kb_mask planar) {
    const kb_wide3 displacement = c->moving.displacement;
    impact *m = &c->hit;
    m->time = m->extension = m->nearest = kb_splat(0);
    m->replaced = below(m->time, 0);
    kb_mask slides = all_lanes();
    for (int round = 0;; round++) {
        m->offset = query.offset = kb_wide_add_scaled(c->moving.offset, displacement, m->time);
        measure_hull(&c->pair, &query, expected, slides, &c->gjk);
        if (kb_any(planar))
            keep_in_plane(&c->pair, query, kb_wide_to_local(c->moving.frame, unit_axis(2)),
                          kb_and(planar, slides), &c->gjk);
        m->axis = c->gjk.axis;
        m->axis.separation -= c->pair.radius;
        kb_floats separation = m->axis.separation;
        kb_floats closing = -kb_wide_dot(m->axis.normal, displacement);
        m->closed = at_least(closing, 0) * m->time;
        m->remaining = at_least(closing - m->closed, 0);
        slides = kb_and(above(kb_lanes_min(separation, m->remaining), KB_TOUCH_DISTANCE),
                        below(separation - m->remaining, 2 * KB_TOUCH_DISTANCE));
        if (round == 7 || !kb_any(slides))
            return;
        kb_floats later = m->time + separation / at_least(closing, KB_TOUCH_DISTANCE);
        m->time = kb_lanes_min(kb_select(slides, later, m->time), kb_splat(1));
    }
}

typedef struct hull_face_search {
    face_search search;
    kb_floats extension; // for a face of the ground
    kb_mask wanted[2];   // the faces of a, and of b
} hull_face_search;

// Tries a face of a (side 0) or of b, which is at `height` along the normal from a to b when the
// step starts. The other shape is searched only where its witness leaves the face a chance.
static void try_hull_face(hull_contact *c, hull_face_search *s, int side, kb_wide3 normal,
                          kb_floats height, kb_mask wanted) {
    const hull_pair *pair = &c->pair;
    const kb_mask is_ground = c->is_ground[side];
    kb_floats centre = kb_wide_dot(c->moving.offset, normal), index;
    kb_floats most = side ? height - kb_wide_dot(c->on_a, normal)
                          : centre + kb_wide_dot(c->on_b, normal) - pair->radius - height;
    kb_floats cost = cost_of(most, -kb_wide_dot(normal, c->moving.displacement));
    wanted = kb_and(wanted, kb_greater(most, -s->search.tolerance));
    wanted = kb_and(wanted, kb_less(cost, s->search.cost));
    if (is_clipped(s->search.kind))
        wanted = kb_and_not(
            wanted,
            kb_and_not(above(kb_wide_dot(normal, s->search.first.axis.normal), 0.7F), is_ground));
    if (!kb_any(wanted))
        return;
    kb_floats separation;
    if (side) {
        separation =
            height - kb_wide_dot(support_of_a(pair, normal, c->on_a, wanted, &index), normal);
    } else {
        kb_wide3 lowest = support_of_b(pair, negate(normal), c->on_b, wanted, &index);
        separation = centre + kb_wide_dot(lowest, normal) - pair->radius - height;
    }
    separating_axis face = {normal, kb_select(wanted, separation, kb_splat(-KB_NO_POINT))};
    try_face(&s->search, face, or_zero(is_ground, s->extension), is_ground, &c->hit);
}

// Of the faces at a hull's witness, the likeliest has the other shape above it, and does not face
// its motion. The ground gets a second try, for a body that overhangs the corner of a tile.
static void try_faces_at_witness(hull_contact *c, hull_face_search *s, int side) {
    const hull_pair *pair = &c->pair;
    kb_mask wanted = s->wanted[side];
    kb_wide3 motion = unit_or(c->moving.displacement, zero3());
    kb_wide3 centre = c->hit.offset, point = c->on_a;
    if (pair->kind == KB_HULL_TRIANGLE)
        centre = kb_wide_add_scaled(centre,
                                    kb_wide_to_world(pair->matrix, kb_wide_splat(kb_v3(1, 1, 1))),
                                    kb_splat(1.0F / 3));
    kb_wide3 toward =
        unit_or(side ? kb_wide_add(centre, c->on_b) : kb_wide_sub(centre, point), zero3());
    kb_wide3 hint = kb_wide_add_scaled(toward, motion, kb_splat(2));
    if (side) {
        hint = kb_wide_to_local(pair->matrix, negate(hint));
        point = kb_wide_to_local(pair->matrix, c->on_b);
    }
    // The weight is large, so that the faces on the far side of a thin plate stay out.
    kb_floats weight = 0.5F / pair->clearance;
    for (int round = 0; round < 2 && kb_any(wanted); round++) {
        wide_face face;
        find_faces(side ? pair->b : pair->a, hint, point, weight, wanted, &face);
        kb_wide3 normal = face.normal;
        kb_floats height = face.offset;
        if (side) {
            normal = negate(kb_wide_to_world(pair->matrix, normal));
            height = kb_wide_dot(c->moving.offset, normal) - height;
        }
        try_hull_face(c, s, side, normal, height, wanted);
        hint = kb_wide_add_scaled(hint, face.normal, kb_splat(-2));
        wanted = kb_and_not(kb_and(wanted, c->is_ground[side]), c->hit.replaced);
    }
}

// The plane of a triangle, or the three sides of a box that face the hull.
static inline void try_plain_faces(hull_contact *c, hull_face_search *s) {
    const kb_wide3 *axes = c->moving.shapes.b, size = c->moving.b.size;
    if (c->pair.kind == KB_HULL_TRIANGLE) {
        kb_wide3 normal = triangle_normal(axes);
        kb_floats height = kb_wide_dot(kb_wide_add(axes[0], c->moving.offset), normal);
        try_hull_face(c, s, 1, flip3(normal, height), kb_lanes_abs(height), s->wanted[1]);
        return;
    }
    for (int i = 0; i < 3; i++) {
        kb_floats centre = kb_wide_dot(c->moving.offset, axes[i]);
        kb_floats half = i == 0 ? size.x : i == 1 ? size.y : size.z;
        try_hull_face(c, s, 1, flip3(axes[i], centre), kb_lanes_abs(centre) - half, s->wanted[1]);
    }
}

// As prefer_face. Shapes that are `pressed` together along this normal already are not arriving at
// an edge, so only the faces of the ground are tried for them.
static void prefer_hull_face(hull_contact *c, float slope, kb_mask pressed) {
    const moving_pair *moving = &c->moving;
    const kb_pair_kind kind = c->pair.kind;
    impact *hit = &c->hit;
    const kb_mask is_ground = kb_or(c->is_ground[0], c->is_ground[1]);
    const kb_mask blocks = may_block(moving, hit);
    // Where the closest points are on no face or crossing of edges, the normal turns with every
    // move. It is then no fair normal for a box, however near to that of a face.
    const kb_mask rounding = kb_and_not(all_lanes(), above(least_of(c->gjk.weights), 0));
    pressed = kb_and_not(pressed, rounding);
    hull_face_search s;
    for (int side = 0; side < 2; side++)
        s.wanted[side] = kb_and_not(blocks, kb_and_not(pressed, c->is_ground[side]));
    if (!kb_any(kb_or(s.wanted[0], s.wanted[1])))
        return;
    s.search = start_face_search(is_round(kind)             ? KB_BOX_SPHERE
                                 : kind == KB_HULL_TRIANGLE ? KB_BOX_TRIANGLE
                                                            : KB_BOX_BOX,
                                 moving, is_ground, blocks, hit);
    s.search.first.axis.normal = kb_wide_select(rounding, zero3(), hit->axis.normal);
    s.extension = slope * kb_wide_length(moving->displacement) * s.search.arrival;
    if (kind == KB_HULL_HULL)
        try_faces_at_witness(c, &s, 1);
    else if (!is_round(kind))
        try_plain_faces(c, &s);
    try_faces_at_witness(c, &s, 0);
    hit->offset = kb_wide_add_scaled(moving->offset, moving->displacement, hit->time);
}
