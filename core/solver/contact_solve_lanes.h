// The passes over contact constraints. No two lanes of a vector share a body, so each loads its two
// bodies, solves its manifold and stores them again.
#pragma once

#include "solver/contact_frame_lanes.h"

#include <string.h>

// A block has only one of the widest vectors, and the scalar twin's lanes may share bodies.
#define KB_VECTORS_IN_HAND (KB_LANES == 1 || KB_LANES == KB_BLOCK ? 1U : 2U)
#define KB_MAX_TURNTABLE_ANGLE 0.1F // radians a substep; nothing rides on a faster one

KB_INLINE void apply_and_store(const kb_contact_solver *solver, const kb_constraint_block *block,
                               uint32_t lane, contact_motion impulse, motion *a, motion *b) {
    apply_impulse(block, lane, impulse, a, b);
    store_motion(KB_FIELD(solver->bodies, velocity), block->a + lane, a);
    store_motion(KB_FIELD(solver->bodies, velocity), block->b + lane, b);
}

KB_INLINE void warm_start_lanes(const kb_contact_solver *solver, const kb_constraint_block *block,
                                uint32_t lane) {
    motion a = load_motion(KB_FIELD(solver->bodies, velocity), block->a + lane);
    motion b = load_motion(KB_FIELD(solver->bodies, velocity), block->b + lane);
    contact_motion impulse = {zero3(), get3(block->slip_impulse, lane)};
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        const kb_point_constraint *point = &block->points[i];
        impulse.normal = add_at_point(impulse.normal, point, lane, kb_load(point->impulse + lane));
    }
    apply_and_store(solver, block, lane, impulse, &a, &b);
}

// A vector of manifolds while it is being solved.
typedef struct manifolds_in_hand {
    motion a, b;
    contact_motion speeds, impulse; // the second is what this pass adds
    float per_substep;
} manifolds_in_hand;

// A point that is apart is a speculative contact: it may close its separation within the substep,
// and no more. A point that overlaps is pushed out like a spring when `soft`, and otherwise is only
// stopped. Stopping visits each point twice, since one visit would leave some of the push-out as
// speed.
//
// Box2D's soft update is old − mass_scale · mass · (speed + bias) − impulse_scale · old. The two
// scales add up to 1, so here it is mass_scale · (old − mass · (speed + bias)). `allowed` is the
// bias: the speed at which the point may still close, which is negative in an overlap.
KB_INLINE void solve_point(const kb_contact_solver *solver, kb_constraint_block *block,
                           uint32_t lane, uint32_t i, bool soft, manifolds_in_hand *m) {
    const kb_point_constraint *point = &block->points[i];
    kb_mask both_dynamic = above(kb_load(block->masses[1][0] + lane), 0);
    kb_floats separation = kb_load(point->separation + lane), old = kb_load(point->impulse + lane);
    kb_mask open = above(separation, 0);
    kb_floats allowed = at_least(separation, 0) * m->per_substep;
    if (soft) {
        kb_floats rate =
            kb_select(both_dynamic, kb_splat(solver->soft[0].rate), kb_splat(solver->soft[1].rate));
        allowed = kb_select(open, allowed,
                            kb_lanes_max(separation * rate, -kb_load(block->max_push_out + lane)));
    }
    kb_floats impulse =
        old - kb_load(point->mass + lane) * (at_point(m->speeds.normal, point, lane) + allowed);
    if (soft) {
        kb_floats mass_scale = kb_select(both_dynamic, kb_splat(solver->soft[0].mass_scale),
                                         kb_splat(solver->soft[1].mass_scale));
        kb_mask rigid = kb_or(open, kb_less(separation, kb_load(block->hard_stop + lane)));
        impulse *= kb_select(rigid, kb_splat(1), mass_scale);
    }
    // The relax pass limits the speed for the next substep. After the last one the manifold is
    // out of date, so a point that is still apart gets no more impulse.
    if (!soft && solver->last_substep)
        impulse =
            kb_select(above(separation, KB_TOUCH_DISTANCE), kb_lanes_min(impulse, old), impulse);
    impulse = at_least(impulse, 0);
    kb_store(block->points[i].impulse + lane, impulse);
    kb_store(block->points[i].peak + lane, kb_lanes_max(kb_load(point->peak + lane), impulse));
    m->speeds.normal =
        kb_wide_add_scaled(m->speeds.normal, get3(point->response, lane), impulse - old);
    m->impulse.normal = add_at_point(m->impulse.normal, point, lane, impulse - old);
}

// Coulomb friction within a circle, and against twist. It returns the slip impulses that replace
// `old`. The normal impulses add up to `load`, and have changed by `pushed` since `slip` was found.
KB_INLINE kb_wide3 friction_impulse(const kb_constraint_block *block, uint32_t lane, kb_wide3 old,
                                    kb_wide3 slip, kb_wide3 pushed, kb_floats load) {
    kb_wide_axes response = {get3(block->slip_response[0], lane),
                             get3(block->slip_response[1], lane),
                             get3(block->slip_response[2], lane)};
    slip = kb_wide_add(slip, kb_wide_to_local(response, pushed));
    kb_floats limit = load * kb_load(block->friction + lane);
    kb_wide3 mass = get3(block->slip_mass, lane);
    kb_floats u = old.x - (mass.x * slip.x + mass.y * slip.y);
    kb_floats v = old.y - (mass.y * slip.x + mass.z * slip.y);
    // Once it slides, that matrix would turn the impulse away from the direction of the slip.
    kb_mask slides = kb_greater(u * u + v * v, limit * limit);
    kb_floats lighter = kb_load(block->sliding_mass + lane);
    u = kb_select(slides, old.x - lighter * slip.x, u);
    v = kb_select(slides, old.y - lighter * slip.y, v);
    kb_floats scale = shortening(u * u + v * v, limit);
    kb_floats twist = old.z - kb_load(block->slip_mass[3] + lane) * slip.z;
    return (kb_wide3){u * scale, v * scale,
                      within(twist, limit * kb_load(block->twist_radius + lane))};
}

// Returns the change of the slip impulses.
KB_INLINE kb_wide3 solve_friction(kb_constraint_block *block, uint32_t lane, kb_wide3 slip,
                                  kb_wide3 pushed) {
    const kb_constraint_block *fixed = block;
    kb_floats load = kb_load(fixed->points[0].impulse + lane);
    KB_UNROLL
    for (uint32_t i = 1; i < KB_MANIFOLD_POINTS; i++)
        load += kb_load(fixed->points[i].impulse + lane);
    kb_wide3 old = get3(fixed->slip_impulse, lane);
    kb_wide3 impulse = friction_impulse(fixed, lane, old, slip, pushed, load);
    put3(block->slip_impulse, lane, impulse);
    return kb_wide_sub(impulse, old);
}

KB_INLINE void prefetch_solve(const kb_contact_solver *solver, const kb_constraint_block *block,
                              uint32_t lane) {
    prefetch_bodies(KB_FIELD(solver->bodies, velocity), block, lane);
    KB_PREFETCH(block, max_push_out, points, lane);
}

// Each point of a manifold waits for the one before, and friction waits for them all. One vector
// would leave the CPU idle for much of that chain, so several take each stage in turn.
//
// The pass that is not `soft` relaxes: once the bodies have moved, it removes the speed that only
// served to push them apart.
KB_INLINE void solve_manifolds(const kb_contact_solver *solver, kb_constraint_block *block,
                               uint32_t first, uint32_t vectors, bool soft, bool has_next) {
    manifolds_in_hand in_hand[KB_VECTORS_IN_HAND];
    const bool prefetches = exceeds_cache(solver);
    const uint32_t used = block->used_points;
    const uint32_t updates = soft ? KB_MANIFOLD_POINTS : 2 * KB_MANIFOLD_POINTS;
    KB_UNROLL
    for (uint32_t v = 0; v < vectors; v++) {
        manifolds_in_hand *m = &in_hand[v];
        uint32_t lane = first + v * KB_LANES;
        if (prefetches && has_next)
            prefetch_solve(solver, block, lane);
        if (!soft)
            update_separations(solver, block, lane);
        m->a = load_motion(KB_FIELD(solver->bodies, velocity), block->a + lane);
        m->b = load_motion(KB_FIELD(solver->bodies, velocity), block->b + lane);
        contact_frame f = load_frame(block, lane);
        m->speeds = relative_motion(&f, &m->a, &m->b);
        m->impulse = (contact_motion){zero3(), zero3()};
        m->per_substep = 1 / solver->substep;
    }
    KB_UNROLL
    for (uint32_t update = 0; update < updates; update++) {
        uint32_t i = update % KB_MANIFOLD_POINTS;
        for (uint32_t v = 0; prefetches && v < vectors; v++) {
            uint32_t lane = first + v * KB_LANES;
            if (update < KB_MANIFOLD_POINTS)
                KB_PREFETCH_POINT(block, i, u, bounce, lane);
            if (update == KB_MANIFOLD_POINTS)
                KB_PREFETCH(block, slip_response, pull, lane);
        }
        if (!(used >> i & 1))
            continue;
        KB_UNROLL
        for (uint32_t v = 0; v < vectors; v++)
            solve_point(solver, block, first + v * KB_LANES, i, soft, &in_hand[v]);
    }
    // Friction is left to the relax pass. Acting against the push-out, it would make a stack creep.
    KB_UNROLL
    for (uint32_t v = 0; v < vectors; v++)
        if (!soft)
            in_hand[v].impulse.slip = solve_friction(
                block, first + v * KB_LANES, in_hand[v].speeds.slip, in_hand[v].impulse.normal);
    KB_UNROLL
    for (uint32_t v = 0; v < vectors; v++)
        apply_and_store(solver, block, first + v * KB_LANES, in_hand[v].impulse, &in_hand[v].a,
                        &in_hand[v].b);
}

KB_INLINE void solve_range(const kb_contact_solver *solver, uint32_t begin, uint32_t end,
                           bool soft) {
    const kb_constraint_block *const last = solver->blocks + end;
    for (kb_constraint_block *block = solver->blocks + begin; block < last; block++)
        for (uint32_t lane = 0; lane < block->count; lane += KB_VECTORS_IN_HAND * KB_LANES)
            if (KB_VECTORS_IN_HAND > 1 && block->count - lane > KB_LANES)
                solve_manifolds(solver, block, lane, KB_VECTORS_IN_HAND, soft, block + 1 < last);
            else
                solve_manifolds(solver, block, lane, 1, soft, block + 1 < last);
}

static void solve_blocks(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    solve_range(solver, begin, end, true);
}

static void relax_blocks(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    solve_range(solver, begin, end, false);
}

// What rides on a turning kinematic body goes round its axis. With one arm for the whole step, it
// would be sent along the tangent, and creep outward. So that arm turns about the normal before
// each relax pass, to where it was in the middle of that substep.
KB_INLINE void follow_turntable_lanes(const kb_contact_solver *solver, kb_constraint_block *block,
                                      uint32_t lane) {
    if (!kb_any(kb_less_equal(kb_load(block->masses[1][0] + lane), kb_splat(0))))
        return;
    contact_frame f = load_frame(block, lane);
    kb_wide3 angular = load_vector(KB_FIELD(solver->bodies, angular_velocity), block->b + lane);
    kb_floats angle = kb_wide_dot(angular, f.normal) * solver->substep;
    kb_mask rides = kb_and_not(below(kb_lanes_abs(angle), KB_MAX_TURNTABLE_ANGLE),
                               above(kb_load(block->masses[1][0] + lane), 0));
    angle = or_zero(rides, angle * (solver->first_substep ? 0.5F : 1));
    kb_wide3 along = kb_wide_scale(kb_wide_cross(f.normal, f.arm_b), angle);
    kb_wide3 arm = kb_wide_add_scaled(kb_wide_add(f.arm_b, along), kb_wide_cross(f.normal, along),
                                      angle * 0.5F);
    put3(block->arms[1], lane, kb_wide_select(above(kb_lanes_abs(angle), 0), arm, f.arm_b));
}

// Keeps the impulses to warm start the next step, unless the bodies have bounced apart.
KB_INLINE void keep_lanes(const kb_contact_solver *solver, kb_constraint_block *block,
                          uint32_t lane) {
    static const uint32_t adjacent_rows[KB_BLOCK] = {0,  8,  16, 24, 32, 40,  48,  56,
                                                     64, 72, 80, 88, 96, 104, 112, 120};
    kb_floats nearest = kb_splat(KB_NO_POINT), bounce = kb_splat(0), impulses[KB_MANIFOLD_POINTS];
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        const kb_point_constraint *point = &block->points[i];
        kb_mask pressed = above(kb_load(point->peak + lane), 0);
        nearest = kb_lanes_min(nearest,
                               kb_select(pressed, kb_splat(0), kb_load(point->separation + lane)));
        bounce += or_zero(pressed, kb_load(point->bounce + lane));
    }
    kb_store(block->nearest + lane, nearest);
    kb_floats size = kb_wide_length(get3(block->slip_impulse, lane)); // NaN after an overflow
    kb_mask kept = kb_and(kb_less_equal(bounce, kb_splat(0)), below(size, INFINITY));
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        impulses[i] = or_zero(kept, kb_load(block->points[i].impulse + lane) * solver->refinement);
    contact_frame f = load_frame(block, lane);
    kb_wide3 slip = kb_wide_scale(get3(block->slip_impulse, lane), kb_splat(solver->refinement));
    slip = kb_wide_select(kept, slip, zero3());
    kb_wide3 friction = kb_wide_add_scaled(kb_wide_scale(f.u, slip.x), f.v, slip.y);
    friction = kb_wide_add(friction, zero3()); // no -0, since the checksum covers it
    // Idle lanes borrow the first lane's manifold, and must not write to it.
    float rows[KB_BLOCK][8];
    kb_store_rows(rows[0], adjacent_rows, impulses);
    kb_wide_store_rows(rows[0] + 4, adjacent_rows, friction, slip.z + 0.0F);
    for (uint32_t i = 0; i < KB_LANES && lane + i < block->count; i++)
        memcpy((char *)solver->manifolds + offsetof(kb_manifold, impulses) +
                   block->manifold[lane + i] * sizeof(float),
               rows[i], sizeof rows[i]);
}

// The points of these passes are asked for in solve_points.
KB_INLINE void prefetch_warm_start(const kb_contact_solver *solver,
                                   const kb_constraint_block *block, uint32_t lane) {
    prefetch_solve(solver, block, lane);
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        KB_PREFETCH_POINT(block, i, u, cached_separation, lane);
        KB_PREFETCH_POINT(block, i, impulse, peak, lane);
    }
    KB_PREFETCH(block, slip_impulse, friction, lane);
}

KB_INLINE void prefetch_keep(const kb_contact_solver *solver, const kb_constraint_block *block,
                             uint32_t lane) {
    prefetch_rows(solver->manifolds->impulses, block[1].manifold + lane);
    KB_PREFETCH(block + 1, manifold, embedded, lane);
    KB_PREFETCH(block, axes, arms, lane);
    KB_UNROLL
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        KB_PREFETCH_POINT(block, i, separation, mass, lane);
        KB_PREFETCH_POINT(block, i, impulse, rebound, lane);
    }
    KB_PREFETCH(block, slip_impulse, friction, lane);
}

KB_DEFINE_PREFETCHING_PASS(keep_blocks, keep_lanes, prefetch_keep)
KB_DEFINE_PREFETCHING_PASS(warm_start_blocks, warm_start_lanes, prefetch_warm_start)
KB_DEFINE_PASS(follow_turntable_blocks, follow_turntable_lanes)
