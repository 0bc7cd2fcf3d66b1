// Prepares the constraints of a block from their manifolds, once a step.
#pragma once

#include "solver/contact_frame_lanes.h"

#define KB_MAX_PUSH_OUT 3.0F // metres a second
#define KB_GENTLE_PUSH_OUT 1.0F

// Friction acts at one point: the centre of the points that are about to bear the load.
KB_INLINE void prepare_geometry(const kb_contact_solver *solver, kb_constraint_block *block,
                                uint32_t lane) {
    const uint32_t *at = block->manifold + lane;
    contact_frame f;
    kb_floats friction, separations[KB_MANIFOLD_POINTS], weights[KB_MANIFOLD_POINTS],
        total = kb_splat(0);
    kb_wide3 points[KB_MANIFOLD_POINTS], centre = zero3();
    f.normal = kb_wide_load_rows(KB_FIELD(solver->manifolds, normal), at, &friction);
    find_tangents(f.normal, &f.u, &f.v);
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        points[i] = kb_wide_load_rows(KB_FIELD(solver->manifolds, points[i]), at, &separations[i]);
        kb_floats above_first = at_least(separations[i] - at_least(separations[0], 0), 0);
        weights[i] = at_least(1.0F - above_first * (2 / KB_CONTACT_MARGIN), 0);
        centre = kb_wide_add_scaled(centre, points[i], weights[i]);
        total += weights[i];
    }
    kb_floats fraction = 1.0F / total, radius = kb_splat(0);
    centre = kb_wide_scale(centre, fraction);
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_wide3 from_centre = kb_wide_sub(points[i], centre);
        kb_floats u = kb_wide_dot(from_centre, f.u), v = kb_wide_dot(from_centre, f.v);
        radius += kb_sqrt(u * u + v * v) * weights[i];
        kb_store(block->points[i].u + lane, u);
        kb_store(block->points[i].v + lane, v);
        kb_store(block->points[i].cached_separation + lane, separations[i]);
    }
    put3(block->axes[0], lane, f.normal);
    put3(block->axes[1], lane, f.u);
    put3(block->axes[2], lane, f.v);
    put3(block->arms[0], lane, centre);
    put3(block->arms[1], lane,
         kb_wide_sub(centre, load_vector(KB_FIELD(solver->manifolds, offset), at)));
    // Bodies that were put inside each other part gently, and friction must not jam them.
    kb_mask embedded = above(kb_load(block->embedded + lane), 0);
    kb_store(block->max_push_out + lane,
             kb_select(embedded, kb_splat(KB_GENTLE_PUSH_OUT), kb_splat(KB_MAX_PUSH_OUT)));
    kb_store(block->friction + lane, kb_select(embedded, kb_splat(0), friction));
    kb_store(block->twist_radius + lane, radius * fraction);
}

// Adds one body's part of the inverse effective mass k, where k[i][j] is what a unit impulse j does
// to speed i. The six are numbered as in contact_motion. Only j <= i is filled in, since k is
// symmetric.
KB_INLINE void add_response(const kb_contact_solver *solver, kb_constraint_block *block,
                            uint32_t lane, int side, kb_floats k[6][6]) {
    kb_floats masses[8];
    const uint32_t *at = (side ? block->b : block->a) + lane;
    kb_load_rows(KB_FIELD(solver->bodies, inverse_mass), at, masses);
    kb_load_rows(KB_FIELD(solver->bodies, inverse_mass) + 4, at, masses + 4);
    KB_UNROLL
    for (int i = 0; i < 8; i++)
        kb_store(block->masses[side][i] + lane, masses[i]);

    const kb_constraint_block *done = block;
    contact_frame f = load_frame(done, lane);
    kb_wide3 arm = side ? f.arm_b : f.arm_a;
    kb_wide3 linears[6] = {f.normal, zero3(), zero3(), f.u, f.v, zero3()};
    kb_wide3 angulars[6] = {kb_wide_cross(arm, f.normal), negate(f.v), f.u, kb_wide_cross(arm, f.u),
                            kb_wide_cross(arm, f.v),      f.normal};
    const bool has_linear[6] = {true, false, false, true, true, false};
    KB_UNROLL
    for (int j = 0; j < 6; j++) {
        kb_wide3 velocity = over_mass(done->masses[side], lane, linears[j]);
        kb_wide3 angular = over_inertia(done->masses[side], lane, angulars[j]);
        KB_UNROLL
        for (int i = j; i < 6; i++) {
            kb_floats part = kb_wide_dot(angular, angulars[i]);
            if (has_linear[i] && has_linear[j])
                part += kb_wide_dot(velocity, linears[i]);
            if (side)
                part += k[i][j];
            k[i][j] = part;
        }
    }
}

// A planar body does not respond to some impulses at all. Their effective mass is set to 0, not
// infinite.
KB_INLINE void prepare_masses(const kb_contact_solver *solver, kb_constraint_block *block,
                              uint32_t lane) {
    kb_floats k[6][6];
    add_response(solver, block, lane, 0, k);
    add_response(solver, block, lane, 1, k);
    kb_floats least =
        (kb_load(block->masses[0][0] + lane) + kb_load(block->masses[1][0] + lane)) * 1e-3F;
    kb_wide_axes normal = {
        {k[0][0], k[1][0], k[2][0]}, {k[1][0], k[1][1], k[2][1]}, {k[2][0], k[2][1], k[2][2]}};
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_point_constraint *point = &block->points[i];
        kb_wide3 response = kb_wide_add_scaled(normal.x, normal.y, kb_load(point->u + lane));
        response = kb_wide_add_scaled(response, normal.z, kb_load(point->v + lane));
        put3(point->response, lane, response);
        kb_store(point->mass + lane, inverse_over(at_point(response, point, lane), least));
    }
    KB_UNROLL
    for (int i = 0; i < 3; i++)
        put3(block->slip_response[i], lane, (kb_wide3){k[3 + i][0], k[3 + i][1], k[3 + i][2]});
    kb_floats uu = k[3][3] + least, vv = k[4][4] + least, uv = k[4][3];
    kb_floats scale = inverse_over(uu * vv - uv * uv, kb_splat(1e-36F));
    put3(block->slip_mass, lane, (kb_wide3){vv * scale, -uv * scale, uu * scale});
    // Anything heavier overshoots, and a planar body's matrix is too lopsided for an estimate.
    kb_floats skew = (uu - vv) * 0.5F;
    kb_store(block->sliding_mass + lane,
             inverse_over((uu + vv) * 0.5F + kb_sqrt(skew * skew + uv * uv), kb_splat(1e-18F)));
    // A pass solves the twist and the tangents side by side. Far from a centre of mass both stop
    // the same motion, and with a warm start that overshoot rocks the body for ever. So the twist
    // is under-relaxed, by the square of its correlation with the tangents.
    kb_floats coupled =
        (vv * k[5][3] * k[5][3] - 2.0F * uv * k[5][3] * k[5][4] + uu * k[5][4] * k[5][4]) * scale;
    kb_mask lopsided = above(kb_load(block->lopsided + lane), 0);
    kb_store(block->slip_mass[3] + lane, inverse_over(k[5][5] + or_zero(lopsided, 4.0F * coupled),
                                                      (k[1][1] + k[2][2]) * 1e-4F + 1e-30F));
}

// A body that is still although it has weight is being held up, and will not fall in this step.
KB_INLINE kb_wide3 free_acceleration(const kb_contact_solver *solver, const uint32_t *at) {
    kb_wide3 acceleration = load_vector(KB_FIELD(solver->bodies, acceleration), at);
    kb_floats speed = kb_wide_magnitude(load_vector(KB_FIELD(solver->bodies, velocity), at));
    kb_mask held = kb_less(speed, kb_wide_magnitude(acceleration) * (0.25F * solver->substep));
    return kb_wide_select(held, zero3(), acceleration);
}

// A point bounces with the speed that it will have at the surface. In semi-implicit Euler, a
// velocity is that of half a substep before the position.
KB_INLINE void prepare_bounce(const kb_contact_solver *solver, kb_constraint_block *block,
                              uint32_t lane) {
    kb_floats restitution;
    kb_wide_load_rows(KB_FIELD(solver->manifolds, offset), block->manifold + lane, &restitution);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        kb_store(block->points[i].bounce + lane, kb_splat(0));
    kb_store(block->pull + lane, kb_splat(0));
    if (!kb_any(above(restitution, 0)))
        return;
    kb_wide3 speeds = relative_from_table(block, lane, KB_FIELD(solver->bodies, velocity)).normal;
    kb_wide3 relative = kb_wide_sub(free_acceleration(solver, block->a + lane),
                                    free_acceleration(solver, block->b + lane));
    kb_floats pull = kb_wide_dot(relative, load_frame(block, lane).normal);
    kb_store(block->pull + lane, pull);
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_point_constraint *point = &block->points[i];
        kb_floats closing = pull * (0.5F * solver->substep) - at_point(speeds, point, lane);
        kb_floats fall = kb_load(point->separation + lane);
        kb_floats speed = kb_sqrt(at_least(closing * closing + 2.0F * pull * fall, 0));
        kb_store(point->bounce + lane,
                 or_zero(above(closing, solver->bounce_threshold), speed * restitution));
    }
}

KB_INLINE void prepare_impulses(const kb_contact_solver *solver, kb_constraint_block *block,
                                uint32_t lane) {
    kb_floats impulses[KB_MANIFOLD_POINTS], twist, fraction = kb_splat(1 / solver->refinement);
    const uint32_t *at = block->manifold + lane;
    kb_load_rows(solver->manifolds->impulses, at, impulses);
    if (lane == 0)
        block->used_points = 0;
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        kb_mask exists = below(kb_load(block->points[i].cached_separation + lane), KB_NO_POINT);
        block->used_points |= (uint32_t)kb_any(kb_or(exists, above(impulses[i], 0))) << i;
        kb_store(block->points[i].impulse + lane, impulses[i] * fraction);
        kb_store(block->points[i].peak + lane, kb_splat(0));
    }
    contact_frame f = load_frame(block, lane);
    kb_wide3 friction =
        kb_wide_load_rows(KB_FIELD(solver->manifolds, friction_impulse), at, &twist);
    put3(block->slip_impulse, lane,
         kb_wide_scale((kb_wide3){kb_wide_dot(friction, f.u), kb_wide_dot(friction, f.v), twist},
                       fraction));
}

KB_INLINE void prepare_lanes(const kb_contact_solver *solver, kb_constraint_block *block,
                             uint32_t lane) {
    prepare_geometry(solver, block, lane);
    if (exceeds_cache(solver))
        KB_PREFETCH(block, max_push_out, points[1], lane);
    prepare_masses(solver, block, lane);
    if (exceeds_cache(solver))
        KB_PREFETCH(block, points[1], points[3], lane);
    prepare_impulses(solver, block, lane);
    update_separations(solver, block, lane);
    if (exceeds_cache(solver))
        KB_PREFETCH(block, points[3], rebound_slip, lane);
    prepare_bounce(solver, block, lane);
}

KB_INLINE void prefetch_prepare(const kb_contact_solver *solver, const kb_constraint_block *block,
                                uint32_t lane) {
    prefetch_rows(KB_FIELD(solver->manifolds, normal), block[1].manifold + lane);
    prefetch_rows(solver->manifolds->impulses, block[1].manifold + lane);
    prefetch_bodies(KB_FIELD(solver->bodies, inverse_mass), block, lane);
}

KB_DEFINE_PREFETCHING_PASS(prepare_blocks, prepare_lanes, prefetch_prepare)
