// Stores a vector of new manifolds, and carries the old impulses over to their points.
#pragma once

#include "narrowphase/pair_lanes.h"

typedef struct wide_manifold {
    kb_wide3 normal, offset;
    kb_wide3 points[KB_MANIFOLD_POINTS];
    kb_floats separations[KB_MANIFOLD_POINTS];
} wide_manifold;

// For warm starting, each old impulse goes to the nearest new point. That keeps their sum.
static inline void carry_impulses(const wide_manifold *m, kb_manifold *manifolds,
                                  const uint32_t *at) {
    kb_floats old[4], carried[4] = {kb_splat(0), kb_splat(0), kb_splat(0), kb_splat(0)}, twist;
    kb_wide3 old_normal = load_vector(KB_FIELD(manifolds, normal), at);
    kb_mask kept = above(kb_wide_dot(old_normal, m->normal), 0.9F);
    kept = kb_and(kept, below(m->separations[0], KB_NO_POINT));
    kb_load_rows(manifolds->impulses, at, old);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_wide3 was = load_vector(KB_FIELD(manifolds, points[i]), at);
        kb_floats distances[KB_MANIFOLD_POINTS], least = kb_splat(3e38F);
        KB_UNROLL
        for (uint32_t j = 0; j < KB_MANIFOLD_POINTS; j++) {
            kb_wide3 d = kb_wide_sub(m->points[j], was);
            distances[j] = kb_wide_dot(d, d);
            least = kb_lanes_min(least, distances[j]);
        }
        // An absent point has the position of point 0, which is tested first and takes the impulse.
        kb_mask waiting = kept;
        KB_UNROLL
        for (uint32_t j = 0; j < KB_MANIFOLD_POINTS; j++) {
            kb_mask takes = kb_and(waiting, kb_less_equal(distances[j], least));
            carried[j] += or_zero(takes, old[i]);
            waiting = kb_and_not(waiting, takes);
        }
    }
    kb_store_rows(manifolds->impulses, at, carried);
    kb_wide3 friction = kb_wide_load_rows(KB_FIELD(manifolds, friction_impulse), at, &twist);
    // Between faces the whole impulse keeps its direction, since a load that turned with the normal
    // would rock a stack.
    friction = kb_wide_add_scaled(
        friction, kb_wide_sub(old_normal, m->normal),
        or_zero(below(m->separations[2], KB_NO_POINT), old[0] + old[1] + old[2] + old[3]));
    kb_wide_store_rows(KB_FIELD(manifolds, friction_impulse), at,
                       kb_wide_select(kept, friction, zero3()), or_zero(kept, twist));
}

// `range` is the largest separation that the rest of the step could close. The separations were
// measured at the time of impact, and adding `closed` takes them back to the start of the step.
static inline void store_manifold(wide_manifold *m, const wide_collider *a, const wide_collider *b,
                                  kb_floats closed, kb_floats range, kb_manifold *manifolds,
                                  const uint32_t *at) {
    kb_mask near = kb_less(m->separations[0], range);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_mask present = kb_and(near, below(m->separations[i], KB_NO_POINT));
        m->separations[i] = kb_select(present, m->separations[i] + closed, kb_splat(KB_NO_POINT));
    }
    carry_impulses(m, manifolds, at);
    kb_wide_store_rows(KB_FIELD(manifolds, normal), at, m->normal,
                       kb_sqrt(a->friction) * kb_sqrt(b->friction));
    kb_wide_store_rows(KB_FIELD(manifolds, offset), at, m->offset,
                       kb_lanes_max(a->restitution, b->restitution));
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        kb_wide_store_rows(KB_FIELD(manifolds, points[i]), at, m->points[i], m->separations[i]);
}

KB_INLINE void set_single_point(wide_manifold *m, kb_wide3 point, kb_floats separation) {
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        m->points[i] = point;
        m->separations[i] = i == 0 ? separation : kb_splat(KB_NO_POINT);
    }
}

// Defines the kernel of one kind of pair, from a function that collides one vector of pairs.
#define KB_DEFINE_COLLIDE(name, collide_vector, kind)                                              \
    static void name(const kb_collider *colliders, kb_pair_block *block, kb_manifold *manifolds) { \
        for (uint32_t lane = 0; lane < block->count; lane += KB_LANES)                             \
            collide_vector(kind, colliders, block, lane, manifolds);                               \
    }
