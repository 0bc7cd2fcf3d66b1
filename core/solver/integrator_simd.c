// The kernels of integrator.h, with a body in each lane.
#include "solver/integrator.h"
#include "solver/rotation_lanes.h"
#include "springs/limits.h"
#include "springs/spring_lanes.h"

KB_INLINE kb_wide3 add_force(kb_wide3 velocity, kb_mask lanes, float *const force[3], size_t at,
                             kb_floats scale) {
    return kb_wide_select(lanes, kb_wide_add_scaled(velocity, kb_wide_load(force, at), scale),
                          velocity);
}

// `flags` is 0 in the lanes that the integrator does not move.
KB_INLINE kb_wide3 accelerated(const kb_dynamics *bodies, const kb_substep *substep, uint32_t at,
                               kb_ints flags, kb_wide3 before) {
    kb_mask dynamic = kb_flagged(flags, KB_FLAG_DYNAMIC);
    kb_floats scale = kb_load(bodies->inverse_mass + at) * substep->h;
    kb_wide3 velocity = kb_wide_add_scaled(before, kb_wide_splat(substep->fall),
                                           kb_load(bodies->gravity_scale + at));
    kb_mask tethered = kb_flagged(flags, KB_FLAG_TETHERED);
    if (kb_any(tethered)) {
        const kb_tether_columns *tether = &bodies->tether;
        kb_wide3 offset =
            kb_wide_sub(kb_wide_load(bodies->position, at), kb_wide_load(tether->anchor, at));
        if (kb_any(kb_flagged(flags, KB_FLAG_FAR)))
            offset = kb_wide_add(offset, kb_wide_load(bodies->residual, at));
        kb_wide3 pull = kb_spring_pull(&tether->spring, at, KB_LANES, flags, offset, before, scale,
                                       kb_load(tether->centrifugal_gain + at) * substep->h);
        velocity = kb_wide_select(tethered, kb_wide_sub(velocity, pull), velocity);
    }
    kb_mask forced = kb_flagged(flags, KB_FLAG_FORCED);
    if (kb_any(forced))
        velocity = add_force(velocity, forced, bodies->force, at, scale);
    kb_mask chained = kb_flagged(flags, KB_FLAG_CHAINED);
    if (kb_any(chained)) {
        velocity = add_force(velocity, chained, bodies->chain_force, at, scale);
        kb_wide_store(bodies->chain_force, at, kb_wide_splat(kb_v3(0, 0, 0)));
    }
    return kb_wide_select(dynamic, velocity, before);
}

KB_INLINE kb_floats flushed(kb_floats speed) {
    return kb_select(kb_less(kb_lanes_abs(speed), kb_splat(KB_LEAST_DAMPED_SPEED)), kb_splat(0),
                     speed);
}

// The forces of this substep have taken the velocity from `before` to `after`.
KB_INLINE kb_wide3 damped(kb_mask lanes, kb_wide3 before, kb_wide3 after, kb_floats rate, float h) {
    kb_floats x = kb_lanes_min(rate * h, kb_splat(KB_MAX_DAMPING_EXPONENT));
    kb_floats q = 1.0F + x * (0.5F + x * (1.0F / 6)), kept = 1.0F / (1.0F + x * q);
    kb_wide3 v =
        kb_wide_add_scaled(kb_wide_scale(before, kept), kb_wide_sub(after, before), q * kept);
    return kb_wide_select(lanes, (kb_wide3){flushed(v.x), flushed(v.y), flushed(v.z)}, after);
}

KB_INLINE void accelerate_turning(const kb_dynamics *bodies, uint32_t at, kb_ints flags, float h) {
    float *const *columns = bodies->angular_velocity;
    kb_wide3 before = kb_wide_load(columns, at);
    kb_mask torqued =
        kb_and(kb_flagged(flags, KB_FLAG_DYNAMIC), kb_flagged(flags, KB_FLAG_TORQUED));
    for (uint32_t lanes = kb_mask_bits(torqued); lanes; lanes &= lanes - 1) {
        uint32_t i = at + (uint32_t)__builtin_ctz(lanes);
        kb_add_angular_impulse(bodies, i, kb_scale(kb_get3(bodies->torque, i), h));
    }
    kb_mask lanes = kb_flagged(flags, KB_FLAG_ANGULAR_DAMPING);
    if (kb_any(lanes))
        kb_wide_store(
            columns, at,
            damped(lanes, before, kb_wide_load(columns, at), kb_load(bodies->damping[1] + at), h));
    kb_clear_locked_axes(columns, at, flags);
}

// It loads the flags again, since a torque may just have set KB_FLAG_ROTATING.
KB_INLINE kb_mask turns_in_substep(const kb_dynamics *bodies, size_t at) {
    kb_ints flags = kb_load_ints(bodies->flags + at);
    return kb_and(kb_flagged(flags, KB_FLAG_ROTATING),
                  kb_flagged(flags, kb_substep_turning_flags(bodies)));
}

// The gyroscopic torque needs an angular speed within the cap, and may take it past the cap again.
KB_INLINE void finish_angular_velocity(const kb_dynamics *bodies, const kb_substep *substep,
                                       size_t at, kb_mask rotating) {
    const float most = substep->max_angular_speed;
    float *const *columns = bodies->angular_velocity;
    kb_cap_lanes(columns, at, kb_too_fast(rotating, kb_wide_load(columns, at), most), most);
    kb_mask lanes =
        kb_and(rotating, kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_ANISOTROPIC));
    if (!kb_any(lanes))
        return;
    kb_wide3 angular =
        kb_precess(lanes, kb_wide_load(bodies->moment_ratio, at), kb_load_rotations(bodies, at),
                   kb_wide_load(columns, at), substep->h);
    kb_wide_store(columns, at, angular);
    kb_cap_lanes(columns, at, kb_too_fast(lanes, angular, most), most);
}

static void integrate_velocities(const kb_dynamics *bodies, const kb_substep *substep,
                                 uint32_t begin, uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_ints flags = kb_load_ints(bodies->flags + at);
        kb_mask moved = kb_moved_lanes(flags);
        if (!kb_any(moved))
            continue;
        flags = kb_select_ints(moved, flags, kb_splat_int(0));
        kb_wide3 before = kb_wide_load(bodies->velocity, at);
        kb_wide3 velocity = accelerated(bodies, substep, at, flags, before);
        if (kb_any(kb_flagged(flags, KB_FLAG_TORQUED | KB_DAMPING_FLAGS | KB_LOCK_FLAGS))) {
            kb_mask lanes = kb_flagged(flags, KB_FLAG_LINEAR_DAMPING);
            if (kb_any(lanes))
                velocity =
                    damped(lanes, before, velocity, kb_load(bodies->damping[0] + at), substep->h);
            velocity.z = kb_select(kb_flagged(flags, KB_FLAG_PLANAR), kb_splat(0), velocity.z);
            accelerate_turning(bodies, at, flags, substep->h);
        }
        kb_wide_store(bodies->velocity, at, velocity);
        kb_cap_lanes(bodies->velocity, at, kb_too_fast(moved, velocity, substep->max_speed),
                     substep->max_speed);
        kb_mask rotating = kb_and(moved, turns_in_substep(bodies, at));
        if (kb_any(rotating))
            finish_angular_velocity(bodies, substep, at, rotating);
    }
}

// Returns the new positions. A lane that is not moved takes a step of no length.
KB_INLINE kb_wide3 translate(const kb_dynamics *bodies, size_t at, kb_ints flags, float h) {
    kb_mask moved = kb_moved_lanes(flags), far = kb_and(moved, kb_flagged(flags, KB_FLAG_FAR));
    kb_wide3 position = kb_wide_load(bodies->position, at);
    kb_wide3 displacement =
        kb_wide_scale(kb_wide_load(bodies->velocity, at), kb_only(moved, kb_splat(h)));
    if (kb_any(far)) {
        kb_wide3 residual = kb_wide_load(bodies->residual, at);
        position = kb_wide_displace(far, position, displacement, &residual);
        kb_wide_store(bodies->residual, at, residual);
    } else {
        position = kb_wide_add(position, displacement);
    }
    kb_wide_store(bodies->position, at, position);
    return position;
}

KB_INLINE void rotate(const kb_dynamics *bodies, size_t at, kb_mask rotating, float h) {
    const kb_floats most = kb_splat(KB_MAX_HALF_ANGLE);
    kb_wide3 half = kb_wide_scale(kb_wide_load(bodies->angular_velocity, at), kb_splat(0.5F * h));
    half = (kb_wide3){kb_lanes_clamp(half.x, most), kb_lanes_clamp(half.y, most),
                      kb_lanes_clamp(half.z, most)};
    kb_store_rotations(
        bodies, at, rotating,
        kb_unit_quat(kb_quat_product(kb_turn_by(half), kb_load_rotations(bodies, at))));
}

// Only the lanes that are past max_length go to the scalar code.
KB_INLINE void limit_tethers(const kb_dynamics *bodies, const kb_substep *substep, uint32_t at,
                             kb_mask limited, kb_wide3 position) {
    kb_wide3 offset = kb_wide_sub(position, kb_wide_load(bodies->tether.anchor, at));
    kb_floats most = kb_load(bodies->tether.max_length + at);
    kb_mask past = kb_and(limited, kb_greater(kb_wide_dot(offset, offset), most * most));
    for (uint32_t lanes = kb_mask_bits(past); lanes; lanes &= lanes - 1)
        kb_limit_tether(bodies, substep, at + (uint32_t)__builtin_ctz(lanes));
}

static void integrate_positions(const kb_dynamics *bodies, const kb_substep *substep,
                                uint32_t begin, uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_ints flags = kb_load_ints(bodies->flags + at);
        kb_mask moved = kb_moved_lanes(flags);
        if (!kb_any(moved))
            continue;
        kb_wide3 position = translate(bodies, at, flags, substep->h);
        kb_mask rotating = kb_and(moved, turns_in_substep(bodies, at));
        if (kb_any(rotating))
            rotate(bodies, at, rotating, substep->h);
        kb_mask limited = kb_and(moved, kb_flagged(flags, KB_FLAG_LIMITED));
        if (kb_any(limited))
            limit_tethers(bodies, substep, at, limited, position);
    }
}

static void flag_positions(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                           uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_ints flags = kb_load_ints(bodies->flags + at);
        kb_wide3 position = kb_wide_load(bodies->position, at);
        uint32_t changed =
            kb_mask_bits(kb_far_lanes(position)) ^ kb_mask_bits(kb_flagged(flags, KB_FLAG_FAR));
        changed |=
            kb_mask_bits(kb_greater(kb_wide_magnitude(position), kb_splat(KB_MAX_COORDINATE)));
        for (changed &= kb_mask_bits(kb_moved_lanes(flags)); changed; changed &= changed - 1)
            kb_flag_position(bodies, substep, at + (uint32_t)__builtin_ctz(changed));
    }
}

const kb_integrator_kernels KB_KERNELS(kb_integrator_kernels) = {
    integrate_velocities, integrate_positions, flag_positions};
