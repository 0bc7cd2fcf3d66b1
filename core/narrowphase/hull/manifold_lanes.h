// The narrow phase of a convex hull against a hull, a box, a capsule, a sphere or a triangle. One
// kernel serves them all, with one pair in each lane:
//
//     cull.h             the test that spares most pairs all of the rest
//     scan_lanes.h       the search of each lane's own vertices or faces
//     support_lanes.h    the two shapes, and the simplex that a pair keeps
//     gjk_lanes.h        the separation and its axis, by GJK
//     measure_lanes.h    where GJK starts
//     impact_lanes.h     the time of impact, and the choice of the normal
//     sides_lanes.h      the sides that face each other
//     clipping_lanes.h   the contact points
//     rotation_lanes.h   the test that drops the contact of a turning body that will miss
//
// Shape a is the hull. The core of b is b without its radius. A witness is the closest point that
// GJK has found on one shape.
#pragma once

#include "narrowphase/hull/clipping_lanes.h"
#include "narrowphase/hull/rotation_lanes.h"

// What the kernel takes from a pair's last manifold, in the hull's frame.
typedef struct old_manifold {
    kb_wide3 normal, first_point;
    kb_floats separation, impulse;
} old_manifold;

KB_INLINE old_manifold load_old_manifold(const kb_manifold *manifolds, const uint32_t *at,
                                         kb_wide_axes frame) {
    old_manifold old;
    old.normal = kb_wide_to_local(frame, load_vector(KB_FIELD(manifolds, normal), at));
    old.first_point = kb_wide_to_local(
        frame, kb_wide_load_rows(KB_FIELD(manifolds, points[0]), at, &old.separation));
    kb_floats impulses[KB_MANIFOLD_POINTS];
    kb_load_rows(manifolds->impulses, at, impulses);
    old.impulse = impulses[0] + impulses[1] + impulses[2] + impulses[3];
    return old;
}

// The separation of the hull and b's core below which GJK starts again.
KB_INLINE kb_floats least_expected(const hull_contact *c, const old_manifold *old, kb_mask is_new) {
    kb_floats leeway = kb_select(is_new, c->pair.tolerance, leeway_of(&c->moving));
    kb_floats least = kb_lanes_min(old->separation + c->pair.radius, kb_splat(0)) - leeway;
    // A body that is deep in the ground must find the same way out of each of its tiles.
    return kb_select(kb_or(c->is_ground[0], c->is_ground[1]), at_least(least, -KB_CONTACT_MARGIN),
                     least);
}

static void collide_hull_lanes(kb_pair_kind kind, const kb_collider *colliders,
                               kb_pair_block *block, uint32_t lane, kb_manifold *manifolds) {
    hull_contact c;
    load_hull_pair(kind, colliders, block, lane, &c.moving, &c.pair);
    const wide_collider *a = &c.moving.a, *b = &c.moving.b;
    const kb_wide_axes frame = c.moving.frame;
    c.is_ground[0] = below(kb_load(block->is_ground + lane), 0);
    c.is_ground[1] = above(kb_load(block->is_ground + lane), 0);
    const old_manifold old = load_old_manifold(manifolds, block->manifold + lane, frame);

    // The separation, at the time of impact. Only planar pairs have an extra depth.
    const kb_floats margin = KB_CONTACT_MARGIN + a->rotation_sweep + b->rotation_sweep;
    const gjk_query query = {
        .offset = c.moving.offset,
        .enough = margin + c.pair.radius + 1.5F * kb_wide_length(c.moving.displacement),
    };
    kb_mask is_new = start_gjk(&c.pair, &query, block->feature + lane, old.normal, &c.gjk);
    advance_hull(&c, query, least_expected(&c, &old, is_new),
                 above(kb_load(block->extra_depth + lane), 0));
    store_simplex(&c.pair, c.gjk.simplex, block->feature + lane);
    find_witnesses(&c.gjk, &c.on_a, &c.on_b);

    // The normal. A pair is pressed together if it had an impulse along nearly the same one.
    prefer_hull_face(
        &c, block->extension_slope,
        kb_and(above(old.impulse, 0), above(kb_wide_dot(old.normal, c.hit.axis.normal), 0.9F)));
    kb_store(block->result + lane, c.hit.extension);

    // The points, of the pairs that can touch in this step.
    const kb_floats range = margin + c.hit.remaining;
    const kb_mask near = kb_less(c.hit.axis.separation, range);
    wide_manifold m;
    m.offset = kb_wide_to_world(frame, c.hit.offset);
    if (kind == KB_HULL_SPHERE)
        set_single_point(&m,
                         kb_wide_add_scaled(m.offset, kb_wide_to_world(frame, c.hit.axis.normal),
                                            -c.pair.radius),
                         c.hit.axis.separation);
    else if (kb_any(near))
        set_hull_points(&c, near, range + KB_CONTACT_MARGIN, old.first_point, &m);
    else
        set_single_point(&m, zero3(), kb_splat(KB_NO_POINT));
    m.normal = kb_wide_to_world(frame, c.hit.axis.normal);
    store_manifold(&m, a, b, c.hit.closed, range, manifolds, block->manifold + lane);
}

KB_DEFINE_COLLIDE(collide_hull_sphere, collide_hull_lanes, KB_HULL_SPHERE)
KB_DEFINE_COLLIDE(collide_hull_capsule, collide_hull_lanes, KB_HULL_CAPSULE)
KB_DEFINE_COLLIDE(collide_hull_box, collide_hull_lanes, KB_HULL_BOX)
KB_DEFINE_COLLIDE(collide_hull_hull, collide_hull_lanes, KB_HULL_HULL)
KB_DEFINE_COLLIDE(collide_hull_triangle, collide_hull_lanes, KB_HULL_TRIANGLE)

#define KB_HULL_KERNELS                                                                            \
    {                                                                                              \
        {                                                                                          \
            [KB_HULL_SPHERE] = collide_hull_sphere,     [KB_HULL_CAPSULE] = collide_hull_capsule,  \
            [KB_HULL_BOX] = collide_hull_box,           [KB_HULL_HULL] = collide_hull_hull,        \
            [KB_HULL_TRIANGLE] = collide_hull_triangle,                                            \
        },                                                                                         \
            find_hull_misses                                                                       \
    }
