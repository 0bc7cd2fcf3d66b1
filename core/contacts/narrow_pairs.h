// The narrow phase: from a batch of pairs to their manifolds, a pair to a lane.
#pragma once

#include "contacts/narrow_clip.h"

typedef struct wide_collider {
    kb_wide3 position, size, travel;
    kb_floats swing, friction, restitution;
} wide_collider;

typedef struct wide_manifold {
    kb_wide3 normal, offset;
    kb_wide3 points[KB_POINTS];
    kb_floats gaps[KB_POINTS];
} wide_manifold;

KB_INLINE wide_collider load_collider(const kb_collider *colliders, const uint32_t *at) {
    wide_collider c;
    c.position = kb_wide_load_rows(KB_FIELD(colliders, position), at, &c.swing);
    c.size = kb_wide_load_rows(KB_FIELD(colliders, size), at, &c.friction);
    c.travel = kb_wide_load_rows(KB_FIELD(colliders, travel), at, &c.restitution);
    return c;
}

KB_INLINE kb_wide_axes load_axes(const kb_collider *colliders, const uint32_t *at) {
    kb_floats rotation[4];
    kb_load_rows(KB_FIELD(colliders, rotation), at, rotation);
    return kb_wide_quat_axes(rotation);
}

// Each old impulse goes to the nearest new point, which keeps their sum whatever the points do.
static inline void carry_impulses(const wide_manifold *m, kb_manifold *manifolds,
                                  const uint32_t *at) {
    kb_floats old[4], carried[4] = {kb_splat(0), kb_splat(0), kb_splat(0), kb_splat(0)}, twist;
    kb_mask kept =
        above(kb_wide_dot(load_vector(KB_FIELD(manifolds, normal), at), m->normal), 0.9F);
    kept = kb_and(kept, below(m->gaps[0], KB_APART));
    kb_load_rows(manifolds->impulses, at, old);
    for (uint32_t i = 0; i < KB_POINTS; i++) {
        kb_wide3 was = load_vector(KB_FIELD(manifolds, points[i]), at);
        kb_floats distances[KB_POINTS], least = kb_splat(3e38F);
        KB_UNROLL
        for (uint32_t j = 0; j < KB_POINTS; j++) {
            kb_wide3 d = kb_wide_sub(m->points[j], was);
            distances[j] = kb_wide_dot(d, d);
            least = kb_lanes_min(least, distances[j]);
        }
        // An absent point lies on the first, which comes before it.
        kb_mask waiting = kept;
        KB_UNROLL
        for (uint32_t j = 0; j < KB_POINTS; j++) {
            kb_mask takes = kb_and(waiting, kb_less_equal(distances[j], least));
            carried[j] += or_zero(takes, old[i]);
            waiting = kb_and_not(waiting, takes);
        }
    }
    kb_store_rows(manifolds->impulses, at, carried);
    kb_wide3 friction = kb_wide_load_rows(KB_FIELD(manifolds, friction_impulse), at, &twist);
    kb_wide_store_rows(KB_FIELD(manifolds, friction_impulse), at,
                       kb_wide_select(kept, friction, zero3()), or_zero(kept, twist));
}

// `range` is how wide a gap may close in what is left of the step.
static inline void store_manifold(wide_manifold *m, const wide_collider *a, const wide_collider *b,
                                  kb_floats closed, kb_floats range, kb_manifold *manifolds,
                                  const uint32_t *at) {
    kb_mask near = kb_less(m->gaps[0], range);
    for (uint32_t i = 0; i < KB_POINTS; i++) {
        kb_mask present = kb_and(near, below(m->gaps[i], KB_APART));
        m->gaps[i] = kb_select(present, m->gaps[i] + closed, kb_splat(KB_APART));
    }
    carry_impulses(m, manifolds, at);
    kb_wide_store_rows(KB_FIELD(manifolds, normal), at, m->normal,
                       kb_sqrt(a->friction) * kb_sqrt(b->friction));
    kb_wide_store_rows(KB_FIELD(manifolds, offset), at, m->offset,
                       kb_lanes_max(a->restitution, b->restitution));
    for (uint32_t i = 0; i < KB_POINTS; i++)
        kb_wide_store_rows(KB_FIELD(manifolds, points[i]), at, m->points[i], m->gaps[i]);
}

KB_INLINE void set_single_point(wide_manifold *m, kb_wide3 point, kb_floats gap) {
    for (uint32_t i = 0; i < KB_POINTS; i++) {
        m->points[i] = point;
        m->gaps[i] = i == 0 ? gap : kb_splat(KB_APART);
    }
}

KB_INLINE polygon facing_polygon(const shape_pair *pair, bool triangle, const meeting *met) {
    polygon p;
    if (triangle) {
        for (int i = 0; i < 4; i++)
            p.corners[i] = kb_wide_add(pair->b[i < 3 ? i : 2], met->offset);
        p.normal = triangle_normal(pair->b);
        return p;
    }
    box_face face = facing_side(pair->b, pair->size_b, negate(met->separation.normal));
    KB_UNROLL
    for (int i = 0; i < 4; i++)
        p.corners[i] = kb_wide_add(
            face_point(&face, corner_u(i, face.size.x), corner_v(i, face.size.y)), met->offset);
    p.normal = face.out;
    return p;
}

KB_INLINE void set_box_points(wide_manifold *m, const shape_pair *pair, bool triangle,
                              const meeting *met, const kb_wide_axes *frame, kb_floats range) {
    kb_wide3 normal = met->separation.normal;
    kb_wide3 axes[3] = {unit_axis(0), unit_axis(1), unit_axis(2)};
    box_face face = facing_side(axes, pair->size_a, normal);
    // Boxes that meet only along an edge, as diagonal neighbours in a wall do, get no contact. One
    // that is still on its way keeps its whole face, so that a hit corner to corner is not lost.
    kb_floats trim = kb_select(above(met->closed, 0), kb_splat(1.002F), kb_splat(0.998F));
    face.size.x *= trim;
    face.size.y *= trim;
    polygon other = facing_polygon(pair, triangle, met);
    kb_wide3 candidates[KB_CANDIDATES], chosen[KB_POINTS];
    find_candidates(&face, &other, normal, candidates);
    choose_points(candidates, range, chosen);
    for (uint32_t i = 0; i < KB_POINTS; i++) {
        m->points[i] = kb_wide_to_world(*frame, face_point(&face, chosen[i].x, chosen[i].y));
        m->gaps[i] = chosen[i].z;
    }
}

KB_INLINE meeting meet_sphere(kb_pair_kind kind, const shape_pair *pair, kb_wide3 offset,
                              kb_wide3 travel) {
    if (kind == KB_SPHERE_SPHERE)
        return find_meeting(measure_sphere_sphere, pair, offset, travel);
    if (kind == KB_SPHERE_TRIANGLE)
        return find_meeting(measure_sphere_triangle, pair, offset, travel);
    if (kind == KB_BOX_SPHERE)
        return find_meeting(measure_box_sphere, pair, offset, travel);
    shape_pair swapped = {.size_a = pair->size_b, .size_b = pair->size_a};
    meeting met = find_meeting(measure_box_sphere, &swapped, negate(offset), negate(travel));
    met.offset = negate(met.offset);
    met.separation.normal = negate(met.separation.normal);
    return met;
}

// Works in the axes of the pair's first box. `kind` is a constant, so each use is its own kernel.
KB_INLINE void collide_lanes(kb_pair_kind kind, const kb_collider *colliders,
                             const kb_contact_batch *batch, uint32_t lane, kb_manifold *manifolds) {
    bool triangle = kind == KB_SPHERE_TRIANGLE || kind == KB_BOX_TRIANGLE;
    wide_collider a = load_collider(colliders, batch->a + lane);
    wide_collider b = load_collider(colliders, batch->b + lane);
    kb_wide_axes frame = {unit_axis(0), unit_axis(1), unit_axis(2)};
    if (kind >= KB_BOX_SPHERE || kind == KB_SPHERE_BOX)
        frame = load_axes(colliders, (kind == KB_SPHERE_BOX ? batch->b : batch->a) + lane);

    shape_pair pair = {.size_a = a.size, .size_b = b.size};
    kb_wide3 offset = kb_wide_to_local(frame, kb_wide_sub(b.position, a.position));
    kb_wide3 travel = kb_wide_to_local(frame, kb_wide_sub(b.travel, a.travel));
    if (triangle) {
        offset = zero3();
        for (int i = 0; i < 3; i++)
            pair.b[i] =
                kb_wide_to_local(frame, kb_wide_sub(get3(batch->corners[i], lane), a.position));
    } else if (kind == KB_BOX_BOX) {
        kb_wide_axes axes = load_axes(colliders, batch->b + lane);
        pair.b[0] = kb_wide_to_local(frame, axes.x);
        pair.b[1] = kb_wide_to_local(frame, axes.y);
        pair.b[2] = kb_wide_to_local(frame, axes.z);
    }

    pair.size_a.z += kb_load(batch->stretch + lane);
    pair.size_b.z += kb_load(batch->stretch + lane);
    meeting met = kind == KB_BOX_BOX ? find_meeting(measure_box_box, &pair, offset, travel)
                  : kind == KB_BOX_TRIANGLE
                      ? find_meeting(measure_box_triangle, &pair, offset, travel)
                      : meet_sphere(kind, &pair, offset, travel);
    pair.size_a = a.size;
    pair.size_b = b.size;
    kb_floats range = KB_CONTACT_MARGIN + a.swing + b.swing + met.remaining;
    wide_manifold m;
    m.normal = kb_wide_to_world(frame, met.separation.normal);
    m.offset = kb_wide_to_world(frame, met.offset);
    if (kind >= KB_BOX_BOX)
        set_box_points(&m, &pair, triangle, &met, &frame, range + KB_CONTACT_MARGIN);
    else if (kind == KB_BOX_SPHERE)
        set_single_point(&m, kb_wide_add_scaled(m.offset, m.normal, -b.size.x), met.separation.gap);
    else
        set_single_point(&m, kb_wide_scale(m.normal, a.size.x), met.separation.gap);
    store_manifold(&m, &a, &b, met.closed, range, manifolds, batch->manifold + lane);
}

#define KB_DEFINE_COLLIDE(name, kind)                                                              \
    static void name(const kb_collider *colliders, const kb_contact_batch *batch,                  \
                     kb_manifold *manifolds) {                                                     \
        for (uint32_t lane = 0; lane < batch->count; lane += KB_LANES)                             \
            collide_lanes(kind, colliders, batch, lane, manifolds);                                \
    }

KB_DEFINE_COLLIDE(collide_sphere_sphere, KB_SPHERE_SPHERE)
KB_DEFINE_COLLIDE(collide_sphere_box, KB_SPHERE_BOX)
KB_DEFINE_COLLIDE(collide_sphere_triangle, KB_SPHERE_TRIANGLE)
KB_DEFINE_COLLIDE(collide_box_sphere, KB_BOX_SPHERE)
KB_DEFINE_COLLIDE(collide_box_box, KB_BOX_BOX)
KB_DEFINE_COLLIDE(collide_box_triangle, KB_BOX_TRIANGLE)
