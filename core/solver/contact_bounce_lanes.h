// Restitution, after the last substep. The substeps have stopped each point that hit, and this pass
// gives it the speed at which to part (Newton's law of restitution).
#pragma once

#include "solver/contact_solve_lanes.h"

// A point that has hit is not quite at the surface, and its velocity is that of half a substep
// earlier. This corrects for both, so that an elastic ball keeps its energy.
KB_INLINE void aim_bounce_lanes(const kb_contact_solver *solver, kb_constraint_block *block,
                                uint32_t lane) {
    kb_floats pull = kb_load(block->pull + lane);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_point_constraint *point = &block->points[i];
        kb_floats at_surface = kb_load(point->bounce + lane);
        kb_floats squared =
            at_surface * at_surface - 2.0F * pull * kb_load(point->separation + lane);
        kb_floats speed = kb_sqrt(at_least(squared, 0)) + pull * (0.5F * solver->substep);
        kb_store(point->bounce + lane, or_zero(above(at_surface, 0), at_least(speed, 0)));
        kb_store(point->rebound + lane, kb_splat(0));
    }
    put3(block->rebound_slip, lane, zero3());
}

// One round. Later rounds may take an impulse back, so a box that lands flat on many triangles
// leaves flat, and no faster than it should. The other pressed contacts of a bouncing body hold
// meanwhile, so a crate on the floor returns a ball as the floor would.
//
// `fourth[1]` is the body's `unbounced`, which shares a row with its angular velocity. So `reached`
// has the lanes in which either body has already been bounced.
KB_INLINE void bounce_lanes(const kb_contact_solver *solver, kb_constraint_block *block,
                            uint32_t lane) {
    motion a = load_motion(KB_FIELD(solver->bodies, velocity), block->a + lane);
    motion b = load_motion(KB_FIELD(solver->bodies, velocity), block->b + lane);
    kb_mask reached = below(kb_lanes_min(a.fourth[1], b.fourth[1]), 0);
    kb_floats masses[KB_MANIFOLD_POINTS], total = kb_splat(0), load = kb_splat(0);
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        const kb_point_constraint *point = &block->points[i];
        kb_mask hit = kb_and(kb_or(reached, above(kb_load(point->bounce + lane), 0)),
                             above(kb_load(point->peak + lane), 0));
        masses[i] = or_zero(hit, kb_load(point->mass + lane));
        total += masses[i];
    }
    kb_mask hit = above(total, 0);
    if (!kb_any(hit))
        return;
    total = kb_splat(0);
    contact_frame f = load_frame(block, lane);
    contact_motion speeds = relative_motion(&f, &a, &b), sum = {zero3(), zero3()};
    KB_UNROLL
    for (uint32_t update = 0; update < 2 * KB_MANIFOLD_POINTS; update++) {
        uint32_t i = update % KB_MANIFOLD_POINTS;
        const kb_point_constraint *point = &block->points[i];
        kb_floats lacking = kb_load(point->bounce + lane) - at_point(speeds.normal, point, lane);
        kb_floats old = kb_load(point->rebound + lane);
        kb_floats change = kb_lanes_max(masses[i] * lacking, -old);
        change = or_zero(kb_greater(kb_lanes_abs(change), masses[i] * KB_BOUNCE_TOLERANCE), change);
        total += kb_lanes_abs(change);
        if (update >= KB_MANIFOLD_POINTS)
            load += old + change;
        kb_store(block->points[i].rebound + lane, old + change);
        speeds.normal = kb_wide_add_scaled(speeds.normal, get3(point->response, lane), change);
        sum.normal = add_at_point(sum.normal, point, lane, change);
    }
    kb_mask acted = above(total, 0);
    if (!kb_any(acted))
        return;
    kb_wide3 old = get3(((const kb_constraint_block *)block)->rebound_slip, lane);
    kb_wide3 slip = friction_impulse(block, lane, old, speeds.slip, sum.normal, load);
    slip = kb_wide_select(acted, slip, old);
    put3(block->rebound_slip, lane, slip);
    sum.slip = kb_wide_sub(slip, old);

    if (!atomic_load_explicit(solver->bounced, memory_order_relaxed))
        atomic_store_explicit(solver->bounced, true, memory_order_relaxed);
    a.fourth[1] = kb_select(acted, -kb_lanes_abs(a.fourth[1]), a.fourth[1]);
    b.fourth[1] = kb_select(acted, -kb_lanes_abs(b.fourth[1]), b.fourth[1]);
    // Adding nothing can still turn -0 into 0, which depends on the lane's neighbours. The driver
    // clears the sign of zeros when it takes the velocities back.
    apply_and_store(solver, block, lane, sum, &a, &b);
}

KB_DEFINE_PASS(aim_bounce_blocks, aim_bounce_lanes)
KB_DEFINE_PASS(bounce_blocks, bounce_lanes)
