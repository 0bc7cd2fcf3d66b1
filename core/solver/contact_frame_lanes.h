// The contact Jacobian: from two bodies' velocities to a manifold's own six speeds, and back.
//
// All points of a manifold share a normal and lie in one plane, so the speed at which (u, v) parts
// is linear in u and v: three "normal" speeds describe all four points. Three "slip" speeds, along
// each tangent and about the normal, describe friction. A pass converts to these six once, solves
// in them with a few operations a point, and converts the summed impulses back once.
//
// With the normal n, the tangents tu and tv, and b's velocity V and angular velocity W relative to
// a, at the manifold's centre:
//
//     normal = (V · n, −W · tv, W · tu)        the point (u, v) parts at x + y · u + z · v
//     slip   = (V · tu, V · tv, W · n)
//
// An impulse has the same form. A normal impulse j at the point (u, v) is (j, j · u, j · v).
#pragma once

#include "solver/contact_pass_lanes.h"

#define KB_BODY_AT(i) ((i)*KB_FLOATS_IN(kb_solver_body))
#define KB_FOUR_BODIES_AT(i)                                                                       \
    KB_BODY_AT(i), KB_BODY_AT((i) + 1), KB_BODY_AT((i) + 2), KB_BODY_AT((i) + 3)

static const uint32_t adjacent_bodies[KB_BLOCK] = {KB_FOUR_BODIES_AT(0), KB_FOUR_BODIES_AT(4),
                                                   KB_FOUR_BODIES_AT(8), KB_FOUR_BODIES_AT(12)};

// A linear and an angular part: of a velocity, a displacement or an impulse.
typedef struct motion {
    kb_wide3 linear, angular;
    kb_floats fourth[2]; // the last float of each of its two rows, kept to be stored again
} motion;

typedef struct contact_motion {
    kb_wide3 normal; // at the centre, and its change with u and with v
    kb_wide3 slip;
} contact_motion;

typedef struct contact_frame {
    kb_wide3 normal, u, v; // u x v = normal
    kb_wide3 arm_a, arm_b;
} contact_frame;

KB_INLINE motion load_motion(const float *table, const uint32_t *at) {
    motion m;
    m.linear = kb_wide_load_rows(table, at, &m.fourth[0]);
    m.angular = kb_wide_load_rows(table + 4, at, &m.fourth[1]);
    return m;
}

KB_INLINE void store_motion(float *table, const uint32_t *at, const motion *m) {
    kb_wide_store_rows(table, at, m->linear, m->fourth[0]);
    kb_wide_store_rows(table + 4, at, m->angular, m->fourth[1]);
}

KB_INLINE contact_frame load_frame(const kb_constraint_block *block, uint32_t lane) {
    return (contact_frame){get3(block->axes[0], lane), get3(block->axes[1], lane),
                           get3(block->axes[2], lane), get3(block->arms[0], lane),
                           get3(block->arms[1], lane)};
}

KB_INLINE contact_motion relative_motion(const contact_frame *f, const motion *a, const motion *b) {
    kb_wide3 linear = kb_wide_sub(kb_wide_add(b->linear, kb_wide_cross(b->angular, f->arm_b)),
                                  kb_wide_add(a->linear, kb_wide_cross(a->angular, f->arm_a)));
    kb_wide3 angular = kb_wide_sub(b->angular, a->angular);
    return (contact_motion){
        {kb_wide_dot(linear, f->normal), -kb_wide_dot(angular, f->v), kb_wide_dot(angular, f->u)},
        {kb_wide_dot(linear, f->u), kb_wide_dot(linear, f->v), kb_wide_dot(angular, f->normal)}};
}

// The normal speed, or displacement, at one point of the manifold.
KB_INLINE kb_floats at_point(kb_wide3 normal, const kb_point_constraint *point, uint32_t lane) {
    return normal.x + normal.y * kb_load(point->u + lane) + normal.z * kb_load(point->v + lane);
}

// Adds an impulse at one point to the three normal impulses.
KB_INLINE kb_wide3 add_at_point(kb_wide3 sum, const kb_point_constraint *point, uint32_t lane,
                                kb_floats impulse) {
    return (kb_wide3){sum.x + impulse, sum.y + impulse * kb_load(point->u + lane),
                      sum.z + impulse * kb_load(point->v + lane)};
}

// These two multiply an impulse by the inverse mass, and by the inverse inertia. `masses` is laid
// out as in kb_solver_body, where a planar body has no inverse mass along z.
KB_INLINE kb_wide3 over_mass(const kb_block_floats masses[8], uint32_t lane, kb_wide3 impulse) {
    kb_floats in_plane = kb_load(masses[0] + lane);
    return (kb_wide3){impulse.x * in_plane, impulse.y * in_plane,
                      impulse.z * kb_load(masses[1] + lane)};
}

KB_INLINE kb_wide3 over_inertia(const kb_block_floats masses[8], uint32_t lane, kb_wide3 impulse) {
    kb_wide3 diagonal = get3(masses + 2, lane), off = get3(masses + 5, lane);
    return (kb_wide3){kb_wide_dot((kb_wide3){diagonal.x, off.x, off.y}, impulse),
                      kb_wide_dot((kb_wide3){off.x, diagonal.y, off.z}, impulse),
                      kb_wide_dot((kb_wide3){off.y, off.z, diagonal.z}, impulse)};
}

// Gives b the impulse and a its opposite.
KB_INLINE void apply_impulse(const kb_constraint_block *block, uint32_t lane,
                             contact_motion impulse, motion *a, motion *b) {
    contact_frame f = load_frame(block, lane);
    kb_wide_axes axes = {f.normal, f.u, f.v};
    kb_wide3 linear =
        kb_wide_to_world(axes, (kb_wide3){impulse.normal.x, impulse.slip.x, impulse.slip.y});
    kb_wide3 angular =
        kb_wide_to_world(axes, (kb_wide3){impulse.slip.z, impulse.normal.z, -impulse.normal.y});
    kb_wide3 about_a = kb_wide_add(kb_wide_cross(f.arm_a, linear), angular);
    kb_wide3 about_b = kb_wide_add(kb_wide_cross(f.arm_b, linear), angular);
    a->linear = kb_wide_sub(a->linear, over_mass(block->masses[0], lane, linear));
    a->angular = kb_wide_sub(a->angular, over_inertia(block->masses[0], lane, about_a));
    b->linear = kb_wide_add(b->linear, over_mass(block->masses[1], lane, linear));
    b->angular = kb_wide_add(b->angular, over_inertia(block->masses[1], lane, about_b));
}

// relative_motion, for the two rows of each body that start at `table`.
KB_INLINE contact_motion relative_from_table(const kb_constraint_block *block, uint32_t lane,
                                             const float *table) {
    contact_frame f = load_frame(block, lane);
    motion a = load_motion(table, block->a + lane), b = load_motion(table, block->b + lane);
    return relative_motion(&f, &a, &b);
}

// Separations follow the bodies to first order, so the narrow phase need not run between substeps.
KB_INLINE void update_separations(const kb_contact_solver *solver, kb_constraint_block *block,
                                  uint32_t lane) {
    kb_wide3 opened =
        relative_from_table(block, lane, KB_FIELD(solver->bodies, displacement)).normal;
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_point_constraint *point = &block->points[i];
        kb_store(point->separation + lane,
                 kb_load(point->cached_separation + lane) + at_point(opened, point, lane));
    }
}
