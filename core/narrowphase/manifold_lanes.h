// From a block of contact pairs to their manifolds, with a pair in each lane. narrowphase_scalar.c
// and narrowphase_simd.c compile this for one lane and for a vector.
#pragma once

#include "narrowphase/capsule_lanes.h"
#include "narrowphase/clipping_lanes.h"
#include "narrowphase/impact_lanes.h"
#include "narrowphase/rotation_lanes.h"
#include "narrowphase/store_lanes.h"

KB_INLINE polygon facing_polygon(const shape_pair *pair, bool triangle, const impact *hit) {
    polygon p = {0};
    if (triangle) {
        for (int i = 0; i < 4; i++)
            p.corners[i] = kb_wide_add(pair->b[i < 3 ? i : 2], hit->offset);
        p.normal = triangle_normal(pair->b);
        return p;
    }
    box_face face = facing_side(pair->b, pair->size_b, negate(hit->axis.normal));
    KB_UNROLL
    for (int i = 0; i < 4; i++)
        p.corners[i] = kb_wide_add(
            face_point(&face, corner_u(i, face.size.x), corner_v(i, face.size.y)), hit->offset);
    p.normal = face.out;
    return p;
}

// Boxes that meet only along an edge, as diagonal neighbours in a wall do, get no contact. One that
// is still on its way keeps its whole face, so that a hit corner to corner is not lost. One that is
// `arriving` at the edge of a face gets a rim, so that it overlaps that face along the normal.
KB_INLINE void adjust_face(box_face *face, const impact *hit, kb_mask arriving) {
    kb_floats scale = kb_select(above(hit->closed, 0), kb_splat(1.002F), kb_splat(0.998F));
    kb_floats rim = kb_splat(0);
    if (kb_any(arriving)) {
        kb_floats cosine = kb_wide_dot(face->out, hit->axis.normal);
        kb_floats tangent = kb_sqrt(at_least(1.0F - cosine * cosine, 0)) / cosine;
        rim = or_zero(arriving,
                      at_least(-hit->axis.separation, 0) * tangent + 1.5F * KB_TOUCH_DISTANCE);
        scale = kb_select(arriving, kb_splat(1), scale);
    }
    face->size.x = face->size.x * scale + rim;
    face->size.y = face->size.y * scale + rim;
}

KB_INLINE void set_box_points(wide_manifold *m, const moving_pair *pair, bool triangle,
                              const impact *hit, kb_mask is_ground, kb_floats range,
                              kb_wide3 old_first) {
    kb_wide3 normal = hit->axis.normal;
    polygon other = facing_polygon(&pair->shapes, triangle, hit);
    kb_wide3 rest = kb_wide_scale(pair->displacement, 1.0F - hit->time);
    other.slide = kb_wide_add_scaled(rest, normal, -kb_wide_dot(rest, normal));
    other.slides = kb_and(above(kb_wide_magnitude(other.slide), KB_TOUCH_DISTANCE),
                          above(kb_lanes_abs(kb_wide_dot(other.normal, normal)), 0.9999F));
    other.slides = kb_and(other.slides, is_ground); // curves are not built of dynamic bodies
    kb_wide3 axes[3] = {unit_axis(0), unit_axis(1), unit_axis(2)};
    box_face face = facing_side(axes, pair->shapes.size_a, normal);
    adjust_face(&face, hit, kb_or(hit->replaced, other.slides));
    kb_wide3 candidates[KB_CANDIDATES], chosen[KB_MANIFOLD_POINTS];
    find_candidates(&face, &other, normal, candidates);
    old_first = kb_wide_to_local(pair->frame, old_first);
    old_first =
        (kb_wide3){kb_wide_dot(old_first, face.u), kb_wide_dot(old_first, face.v), kb_splat(0)};
    choose_points(candidates, KB_CANDIDATES, range, old_first,
                  kb_lanes_min(face.size.x, face.size.y), chosen);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        m->points[i] = kb_wide_to_world(pair->frame, face_point(&face, chosen[i].x, chosen[i].y));
        m->separations[i] = chosen[i].z;
    }
}

// The whole narrow phase of one vector of pairs: the time of impact, the normal, and the points.
// `kind` is a constant, so each use is its own kernel.
KB_INLINE void collide_lanes(kb_pair_kind kind, const kb_collider *colliders, kb_pair_block *block,
                             uint32_t lane, kb_manifold *manifolds) {
    moving_pair pair = load_pair(kind, colliders, block, lane);
    const wide_collider *a = &pair.a, *b = &pair.b;
    impact hit = advance_to_impact(kind, &pair.shapes, pair.offset, pair.displacement);
    kb_mask is_ground = above(kb_load(block->is_ground + lane), 0);
    kb_wide3 first_normal = hit.axis.normal;
    prefer_face(kind, &pair, is_ground, block->extension_slope, &hit);
    kb_store(block->result + lane, hit.extension);
    pair.shapes.size_a = a->size; // without the extra depth
    pair.shapes.size_b = b->size;
    wide_manifold m;
    if (has_segment(kind))
        set_capsule_points(kind, &m, &pair, &hit, first_normal, is_ground);
    kb_floats range = KB_CONTACT_MARGIN + a->rotation_sweep + b->rotation_sweep + hit.remaining;
    m.normal = kb_wide_to_world(pair.frame, hit.axis.normal);
    m.offset = kb_wide_to_world(pair.frame, hit.offset);
    if (is_clipped(kind))
        set_box_points(&m, &pair, kb_has_triangle(kind), &hit, is_ground, range + KB_CONTACT_MARGIN,
                       load_vector(KB_FIELD(manifolds, points[0]), block->manifold + lane));
    else if (kind == KB_BOX_SPHERE)
        set_single_point(&m, kb_wide_add_scaled(m.offset, m.normal, -b->size.x),
                         hit.axis.separation);
    else if (!has_segment(kind))
        set_single_point(&m, kb_wide_scale(m.normal, a->size.x), hit.axis.separation);
    store_manifold(&m, a, b, hit.closed, range, manifolds, block->manifold + lane);
}

KB_DEFINE_COLLIDE(collide_sphere_sphere, collide_lanes, KB_SPHERE_SPHERE)
KB_DEFINE_COLLIDE(collide_sphere_box, collide_lanes, KB_SPHERE_BOX)
KB_DEFINE_COLLIDE(collide_sphere_triangle, collide_lanes, KB_SPHERE_TRIANGLE)
KB_DEFINE_COLLIDE(collide_box_sphere, collide_lanes, KB_BOX_SPHERE)
KB_DEFINE_COLLIDE(collide_box_box, collide_lanes, KB_BOX_BOX)
KB_DEFINE_COLLIDE(collide_box_triangle, collide_lanes, KB_BOX_TRIANGLE)
KB_DEFINE_COLLIDE(collide_capsule_capsule, collide_lanes, KB_CAPSULE_CAPSULE)
KB_DEFINE_COLLIDE(collide_capsule_box, collide_lanes, KB_CAPSULE_BOX)
KB_DEFINE_COLLIDE(collide_capsule_triangle, collide_lanes, KB_CAPSULE_TRIANGLE)

#define KB_NARROWPHASE_KERNELS                                                                     \
    {                                                                                              \
        {                                                                                          \
            [KB_SPHERE_SPHERE] = collide_sphere_sphere,                                            \
            [KB_SPHERE_BOX] = collide_sphere_box,                                                  \
            [KB_SPHERE_TRIANGLE] = collide_sphere_triangle,                                        \
            [KB_BOX_SPHERE] = collide_box_sphere,                                                  \
            [KB_BOX_BOX] = collide_box_box,                                                        \
            [KB_BOX_TRIANGLE] = collide_box_triangle,                                              \
            [KB_CAPSULE_CAPSULE] = collide_capsule_capsule,                                        \
            [KB_CAPSULE_BOX] = collide_capsule_box,                                                \
            [KB_CAPSULE_TRIANGLE] = collide_capsule_triangle,                                      \
        },                                                                                         \
            find_misses                                                                            \
    }
