// Rolling resistance: a torque against the relative angular velocity of two bodies that press on
// each other, of at most `arm` times the normal force. It is the "constant directional torque" of
// Ai, Chen, Rotter and Ooi, "Assessment of rolling resistance models in discrete element
// simulations", 2011, solved as a bounded impulse, as friction is. It also stops a ball that spins
// on the spot, whose one contact point has no friction against twist.
//
// These are passes of their own, over blocks that lie beside the constraint blocks, so contacts
// without it do none of the work.
#pragma once

#include "solver/contact_frame_lanes.h"

KB_INLINE kb_rolling_block *rolling_of(const kb_contact_solver *solver,
                                       const kb_constraint_block *block) {
    return solver->rolling + (block - solver->blocks);
}

// The impulse, shortened to what the normal impulses allow.
KB_INLINE kb_wide3 within_rolling_limit(const kb_constraint_block *block,
                                        const kb_rolling_block *rolling, uint32_t lane,
                                        kb_wide3 impulse) {
    kb_floats load = kb_load(block->points[0].impulse + lane);
    KB_UNROLL
    for (uint32_t i = 1; i < KB_MANIFOLD_POINTS; i++)
        load += kb_load(block->points[i].impulse + lane);
    kb_floats limit = load * kb_load(rolling->arm + lane), squared = kb_wide_dot(impulse, impulse);
    return kb_wide_select(kb_and(above(limit, 0), below(squared, INFINITY)),
                          kb_wide_scale(impulse, shortening(squared, limit)), zero3());
}

// The angular velocities of a constraint's two bodies, each with the last float of its row.
typedef struct turning {
    kb_wide3 angular[2];
    kb_floats fourth[2];
} turning;

KB_INLINE turning load_turning(const kb_contact_solver *solver, const kb_constraint_block *block,
                               uint32_t lane) {
    const float *rows = KB_FIELD(solver->bodies, angular_velocity);
    turning t;
    t.angular[0] = kb_wide_load_rows(rows, block->a + lane, &t.fourth[0]);
    t.angular[1] = kb_wide_load_rows(rows, block->b + lane, &t.fourth[1]);
    return t;
}

// Gives b the angular impulse and a its opposite. Lanes without resistance keep their bits.
KB_INLINE void apply_rolling(const kb_contact_solver *solver, const kb_constraint_block *block,
                             uint32_t lane, const turning *t, kb_wide3 impulse) {
    kb_mask resists = above(kb_load(rolling_of(solver, block)->arm + lane), 0);
    KB_UNROLL
    for (int side = 0; side < 2; side++) {
        kb_wide3 change = over_inertia(block->masses[side], lane, side ? impulse : negate(impulse));
        kb_wide_store_rows(
            KB_FIELD(solver->bodies, angular_velocity), (side ? block->b : block->a) + lane,
            kb_wide_select(resists, kb_wide_add(t->angular[side], change), t->angular[side]),
            t->fourth[side]);
    }
}

// One effective inertia serves for every axis, so that a torque at its limit is directly against
// the turning. It is from a bound on the largest eigenvalue of the summed inverse inertias, the
// largest sum of a row (Gershgorin), so it never overshoots, and is exact for balls.
//
// A manifold without normal impulses, as a new one is, starts with no rolling impulse either.
KB_INLINE void start_rolling_lanes(const kb_contact_solver *solver,
                                   const kb_constraint_block *block, uint32_t lane) {
    kb_rolling_block *rolling = rolling_of(solver, block);
    if (!rolling->in_use)
        return;
    kb_wide3 diagonal =
        kb_wide_add(get3(block->masses[0] + 2, lane), get3(block->masses[1] + 2, lane));
    kb_wide3 off = kb_wide_add(get3(block->masses[0] + 5, lane), get3(block->masses[1] + 5, lane));
    kb_floats xy = kb_lanes_abs(off.x), xz = kb_lanes_abs(off.y), yz = kb_lanes_abs(off.z);
    kb_floats largest = kb_lanes_max(kb_lanes_max(diagonal.x + xy + xz, diagonal.y + xy + yz),
                                     diagonal.z + xz + yz);
    kb_store(rolling->inertia + lane, inverse_over(largest, kb_splat(1e-30F)));
    const kb_rolling_block *loaded = rolling;
    kb_wide3 impulse = within_rolling_limit(block, loaded, lane, get3(loaded->impulse, lane));
    put3(rolling->impulse, lane, impulse);
    turning t = load_turning(solver, block, lane);
    apply_rolling(solver, block, lane, &t, impulse);
}

KB_INLINE void resist_rolling_lanes(const kb_contact_solver *solver,
                                    const kb_constraint_block *block, uint32_t lane) {
    const kb_rolling_block *rolling = rolling_of(solver, block);
    if (!rolling->in_use)
        return;
    turning t = load_turning(solver, block, lane);
    kb_wide3 old = get3(rolling->impulse, lane);
    kb_wide3 impulse = kb_wide_add_scaled(old, kb_wide_sub(t.angular[0], t.angular[1]),
                                          kb_load(rolling->inertia + lane));
    impulse = within_rolling_limit(block, rolling, lane, impulse);
    put3(rolling_of(solver, block)->impulse, lane, impulse);
    apply_rolling(solver, block, lane, &t, kb_wide_sub(impulse, old));
}

KB_DEFINE_PASS(start_rolling_blocks, start_rolling_lanes)
KB_DEFINE_PASS(resist_rolling_blocks, resist_rolling_lanes)
