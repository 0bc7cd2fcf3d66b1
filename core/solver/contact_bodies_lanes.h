// The integrator works on SoA columns, and the constraints on kb_solver_body records. These passes
// copy between the two, with a body in each lane, wherever a substep goes from one to the other:
//
//     integrate velocities | before_solve | solve | after_solve | integrate positions |
//     before_relax | relax | after_relax
#pragma once

#include "solver/contact_frame_lanes.h"

// Scales `v` along the axes of a body that has this rotation.
KB_INLINE kb_wide3 stretch(const kb_floats rotation[4], kb_wide3 factors, kb_wide3 v) {
    kb_wide_axes axes = kb_wide_quat_axes(rotation);
    v = kb_wide_to_local(axes, v);
    return kb_wide_to_world(axes, (kb_wide3){v.x * factors.x, v.y * factors.y, v.z * factors.z});
}

// The constraints hold each body's inertia I₀ from the start of the step. Once a rod has turned, an
// impulse that is harmless with I₀ could give it a thousand times the energy with its true inertia
// I. So they see its angular velocity as I₀^-½ · I^½ · ω, which has the same energy with I₀ as ω
// has with I. An impulse that takes energy from the one then takes as much from the other.
//
// This returns `angular` as the constraints see it, or with `back` the reverse.
KB_INLINE kb_wide3 with_start_inertia(const kb_contact_solver *solver, size_t i, kb_wide3 angular,
                                      bool back) {
    const kb_solver_columns *columns = &solver->columns;
    kb_floats now[4], start[4], squared = kb_splat(0);
    KB_UNROLL
    for (int part = 0; part < 4; part++) {
        now[part] = kb_load(solver->dynamics->rotation[part] + i);
        start[part] = kb_load(columns->start_rotation[part] + i);
        squared += (now[part] - start[part]) * (now[part] - start[part]);
    }
    kb_mask turned = kb_greater(squared, kb_load(columns->inertia_tolerance + i));
    if (!kb_any(turned))
        return angular;
    kb_wide3 moments = kb_wide_select(turned, kb_wide_load(solver->dynamics->moment_ratio, i),
                                      kb_wide_splat(kb_v3(1, 1, 1)));
    kb_wide3 roots = {kb_sqrt(moments.x), kb_sqrt(moments.y), kb_sqrt(moments.z)};
    kb_wide3 inverse_roots = {1.0F / roots.x, 1.0F / roots.y, 1.0F / roots.z};
    kb_wide3 weighted = stretch(back ? start : now, roots, angular);
    return kb_wide_select(turned, stretch(back ? now : start, inverse_roots, weighted), angular);
}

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
        angular = with_start_inertia(solver, i, angular, false);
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
    kb_wide_store(solver->dynamics->angular_velocity, i,
                  with_start_inertia(solver, i, now.angular, true));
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

// Moving a body may have changed its velocities: it has turned, or a rope is at its max_length.
// That is no contact's doing, so it must not be repeated as a warm start.
//
// A body's origin in the columns is its cached position, so its position there is its displacement.
static void before_relax(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {
    const kb_dynamics *dynamics = solver->dynamics;
    for (size_t i = begin; i < end; i += KB_LANES) {
        motion moved = {kb_wide_load(dynamics->position, i),
                        kb_wide_load(solver->columns.rotation, i),
                        {kb_splat(0), kb_splat(0)}};
        store_motion(KB_FIELD(solver->bodies + i, displacement), adjacent_bodies, &moved);

        if (!(kb_any_flags(dynamics->flags + i, KB_LANES) &
              (KB_FLAG_LIMITED | KB_FLAG_CHAINED | KB_FLAG_ANISOTROPIC)))
            continue;
        float *row = KB_FIELD(solver->bodies + i, velocity), *const *before =
                                                                 solver->columns.before_contacts;
        motion was = load_motion(row, adjacent_bodies), now = was;
        now.linear = kb_wide_load(dynamics->velocity, i);
        now.angular =
            with_start_inertia(solver, i, kb_wide_load(dynamics->angular_velocity, i), false);
        kb_wide_store(before, i,
                      kb_wide_add(kb_wide_load(before, i), kb_wide_sub(now.linear, was.linear)));
        kb_wide_store(
            before + 3, i,
            kb_wide_add(kb_wide_load(before + 3, i), kb_wide_sub(now.angular, was.angular)));
        store_motion(row, adjacent_bodies, &now);
    }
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
