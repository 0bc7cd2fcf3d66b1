// The integrator works on SoA columns, and the constraints on kb_solver_body records. These passes
// copy between the two, with a body in each lane, wherever a substep goes from one to the other:
//
//     integrate velocities | before_solve | solve | after_solve | integrate positions |
//     before_relax | relax | after_relax
#pragma once

#include "solver/contact_frame_lanes.h"

#define KB_BODY_AT(i) ((i)*KB_FLOATS_IN(kb_solver_body))
#define KB_FOUR_BODIES_AT(i)                                                                       \
    KB_BODY_AT(i), KB_BODY_AT((i) + 1), KB_BODY_AT((i) + 2), KB_BODY_AT((i) + 3)

static const uint32_t adjacent_bodies[KB_BLOCK] = {KB_FOUR_BODIES_AT(0), KB_FOUR_BODIES_AT(4),
                                                   KB_FOUR_BODIES_AT(8), KB_FOUR_BODIES_AT(12)};

// Warm starting applies the last substep's impulses again. Their sum on a body is just the change
// that contacts made to its velocity then, so adding that change here saves a pass over the
// constraints. Only the first substep needs that pass.
static void before_solve(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    const kb_dynamics *dynamics = solver->dynamics;
    const kb_solver_columns *columns = &solver->columns;
    for (size_t i = begin; i < end; i += KB_LANES) {
        kb_wide3 linear = kb_wide_load(dynamics->velocity, i);
        kb_wide3 angular = kb_wide_load(dynamics->angular_velocity, i);
        angular = kb_wide_scale(angular, shortening(kb_wide_dot(angular, angular),
                                                    kb_load(columns->max_angular_speed + i)));
        kb_wide_store(columns->before_contacts, i, linear);
        kb_wide_store(columns->before_contacts + 3, i, angular);
        motion started = {kb_wide_add(linear, kb_wide_load(columns->contact_change, i)),
                          kb_wide_add(angular, kb_wide_load(columns->contact_change + 3, i)),
                          {kb_splat(0), kb_splat(1)}};
        store_motion(KB_FIELD(solver->bodies + i, velocity), adjacent_bodies, &started);
    }
}

KB_INLINE motion copy_velocities_to_columns(const kb_contact_solver *solver, size_t i) {
    motion now = load_motion(KB_FIELD(solver->bodies + i, velocity), adjacent_bodies);
    kb_wide_store(solver->dynamics->velocity, i, now.linear);
    kb_wide_store(solver->dynamics->angular_velocity, i, now.angular);
    return now;
}

// The constraints see the rotation as a vector, which is summed here.
static void after_solve(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    float *const *rotation = solver->columns.rotation;
    for (size_t i = begin; i < end; i += KB_LANES) {
        kb_wide3 angular = copy_velocities_to_columns(solver, i).angular;
        kb_wide_store(
            rotation, i,
            kb_wide_add_scaled(kb_wide_load(rotation, i), angular, kb_splat(solver->substep)));
    }
}

// A rope at its max_length may have changed the velocity. That is no contact's doing, so it must
// not be repeated as a warm start.
KB_INLINE void copy_limited_velocities(const kb_contact_solver *solver, size_t i) {
    float *row = KB_FIELD(solver->bodies + i, velocity);
    float *const *before = solver->columns.before_contacts;
    motion solved = load_motion(row, adjacent_bodies), limited = solved;
    limited.linear = kb_wide_load(solver->dynamics->velocity, i);
    limited.angular = kb_wide_load(solver->dynamics->angular_velocity, i);
    kb_wide_store(before, i,
                  kb_wide_add(kb_wide_load(before, i), kb_wide_sub(limited.linear, solved.linear)));
    kb_wide_store(
        before + 3, i,
        kb_wide_add(kb_wide_load(before + 3, i), kb_wide_sub(limited.angular, solved.angular)));
    store_motion(row, adjacent_bodies, &limited);
}

// A body's origin in the columns is its cached position, so its position there is its displacement.
static void before_relax(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    for (size_t i = begin; i < end; i += KB_LANES) {
        motion moved = {kb_wide_load(solver->dynamics->position, i),
                        kb_wide_load(solver->columns.rotation, i),
                        {kb_splat(0), kb_splat(0)}};
        store_motion(KB_FIELD(solver->bodies + i, displacement), adjacent_bodies, &moved);
    }
    for (uint32_t block = begin; block < end; block += KB_BLOCK)
        if (kb_any_flags(solver->dynamics->flags + block, KB_BLOCK) &
            (KB_FLAG_LIMITED | KB_FLAG_CHAINED))
            for (size_t i = block; i < block + KB_BLOCK; i += KB_LANES)
                copy_limited_velocities(solver, i);
}

static void after_relax(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    const kb_solver_columns *columns = &solver->columns;
    for (size_t i = begin; i < end; i += KB_LANES) {
        motion now = copy_velocities_to_columns(solver, i);
        kb_wide_store(columns->contact_change, i,
                      kb_wide_sub(now.linear, kb_wide_load(columns->before_contacts, i)));
        kb_wide_store(columns->contact_change + 3, i,
                      kb_wide_sub(now.angular, kb_wide_load(columns->before_contacts + 3, i)));
    }
}
