// The kernels of integrator.h, one body at a time.
#include "solver/integrator.h"
#include "solver/rotation_scalar.h"
#include "springs/limits.h"
#include "springs/spring_scalar.h"

static inline kb_vec3 accelerated(const kb_dynamics *bodies, const kb_substep *substep, uint32_t i,
                                  uint32_t flags, kb_vec3 before) {
    float scale = bodies->inverse_mass[i] * substep->h;
    kb_vec3 velocity = kb_add_scaled(before, substep->fall, bodies->gravity_scale[i]);
    if (flags & KB_FLAG_TETHERED) {
        const kb_tether_columns *tether = &bodies->tether;
        kb_vec3 offset = kb_sub(kb_get3(bodies->position, i), kb_get3(tether->anchor, i));
        if (flags & KB_FLAG_FAR)
            offset = kb_add(offset, kb_get3(bodies->residual, i));
        velocity = kb_sub(velocity, kb_spring_pull(&tether->spring, i, flags, offset, before, scale,
                                                   tether->centrifugal_gain[i] * substep->h));
    }
    if (flags & KB_FLAG_FORCED)
        velocity = kb_add_scaled(velocity, kb_get3(bodies->force, i), scale);
    if (flags & KB_FLAG_CHAINED) {
        velocity = kb_add_scaled(velocity, kb_get3(bodies->chain_force, i), scale);
        kb_put3(bodies->chain_force, i, kb_v3(0, 0, 0));
    }
    return velocity;
}

static inline float flushed(float speed) {
    return fabsf(speed) < KB_LEAST_DAMPED_SPEED ? 0 : speed;
}

// The forces of this substep have taken the velocity from `before` to `after`.
static kb_vec3 damped(kb_vec3 before, kb_vec3 after, float rate, float h) {
    float x = kb_min(rate * h, KB_MAX_DAMPING_EXPONENT), q = 1 + x * (0.5F + x * (1.0F / 6));
    float kept = 1 / (1 + x * q);
    kb_vec3 v = kb_add_scaled(kb_scale(before, kept), kb_sub(after, before), q * kept);
    return kb_v3(flushed(v.x), flushed(v.y), flushed(v.z));
}

static void accelerate_turning(const kb_dynamics *bodies, uint32_t i, uint32_t flags, float h) {
    float *const *columns = bodies->angular_velocity;
    kb_vec3 before = kb_get3(columns, i);
    if ((flags & KB_FLAG_DYNAMIC) && (flags & KB_FLAG_TORQUED))
        kb_add_angular_impulse(bodies, i, kb_scale(kb_get3(bodies->torque, i), h));
    if (flags & KB_FLAG_ANGULAR_DAMPING)
        kb_put3(columns, i, damped(before, kb_get3(columns, i), bodies->damping[1][i], h));
    kb_put3(columns, i, kb_without_locked_axes(kb_get3(columns, i), flags));
}

static inline bool turns_in_substep(const kb_dynamics *bodies, uint32_t i) {
    return (bodies->flags[i] & KB_FLAG_ROTATING) &&
           (bodies->flags[i] & kb_substep_turning_flags(bodies));
}

// The gyroscopic torque needs an angular speed within the cap, and may take it past the cap again.
static inline void finish_angular_velocity(const kb_dynamics *bodies, const kb_substep *substep,
                                           uint32_t i) {
    const float most = substep->max_angular_speed;
    kb_vec3 angular = kb_cap_speed(kb_get3(bodies->angular_velocity, i), most);
    if (bodies->flags[i] & KB_FLAG_ANISOTROPIC)
        angular = kb_cap_speed(kb_precess(kb_get3(bodies->moment_ratio, i),
                                          kb_get4(bodies->rotation, i), angular, substep->h),
                               most);
    kb_put3(bodies->angular_velocity, i, angular);
}

static void integrate_velocities(const kb_dynamics *bodies, const kb_substep *substep,
                                 uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        uint32_t flags = bodies->flags[i];
        if (!kb_is_moved(flags))
            continue;
        kb_vec3 before = kb_get3(bodies->velocity, i), velocity = before;
        if (flags & KB_FLAG_DYNAMIC)
            velocity = accelerated(bodies, substep, i, flags, before);
        if (flags & KB_FLAG_LINEAR_DAMPING)
            velocity = damped(before, velocity, bodies->damping[0][i], substep->h);
        if (flags & KB_FLAG_PLANAR)
            velocity.z = 0;
        if (flags & (KB_FLAG_TORQUED | KB_FLAG_ANGULAR_DAMPING | KB_LOCK_FLAGS))
            accelerate_turning(bodies, i, flags, substep->h);
        kb_put3(bodies->velocity, i, kb_cap_speed(velocity, substep->max_speed));
        if (turns_in_substep(bodies, i))
            finish_angular_velocity(bodies, substep, i);
    }
}

static inline void translate(const kb_dynamics *bodies, uint32_t i, uint32_t flags, float h) {
    kb_vec3 position = kb_get3(bodies->position, i);
    kb_vec3 displacement = kb_scale(kb_get3(bodies->velocity, i), h);
    if (!(flags & KB_FLAG_FAR)) {
        kb_put3(bodies->position, i, kb_add(position, displacement));
        return;
    }
    kb_vec3 residual = kb_get3(bodies->residual, i);
    kb_put3(bodies->position, i, kb_displace(position, displacement, &residual));
    kb_put3(bodies->residual, i, residual);
}

static inline void rotate(const kb_dynamics *bodies, uint32_t i, float h) {
    const float most = KB_MAX_HALF_ANGLE;
    kb_vec3 half = kb_scale(kb_get3(bodies->angular_velocity, i), 0.5F * h);
    half = kb_v3(kb_clamp(half.x, -most, most), kb_clamp(half.y, -most, most),
                 kb_clamp(half.z, -most, most));
    kb_put4(bodies->rotation, i,
            kb_unit_quat(kb_quat_product(kb_turn_by(half), kb_get4(bodies->rotation, i))));
}

static void integrate_positions(const kb_dynamics *bodies, const kb_substep *substep,
                                uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        uint32_t flags = bodies->flags[i];
        if (!kb_is_moved(flags))
            continue;
        translate(bodies, i, flags, substep->h);
        if (turns_in_substep(bodies, i))
            rotate(bodies, i, substep->h);
        if (flags & KB_FLAG_LIMITED)
            kb_limit_tether(bodies, substep, i);
    }
}

static void flag_positions(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                           uint32_t end) {
    for (uint32_t i = begin; i < end; i++)
        if (kb_is_moved(bodies->flags[i]))
            kb_flag_position(bodies, substep, i);
}

const kb_integrator_kernels KB_KERNELS(kb_integrator_kernels) = {
    integrate_velocities, integrate_positions, flag_positions};
