// The kernels of integrator.h, one body at a time.
#include "solver/integrator.h"
#include "springs/limits.h"
#include "springs/spring_scalar.h"

static inline kb_vec3 accelerated(const kb_dynamics *bodies, const kb_substep *substep, uint32_t i,
                                  uint32_t flags, kb_vec3 before) {
    float scale = bodies->inverse_mass[i] * substep->h;
    kb_vec3 velocity = kb_add_scaled(before, substep->fall, bodies->gravity_scale[i]);
    if (flags & KB_FLAG_TETHERED) {
        const kb_tether_columns *tether = &bodies->tether;
        kb_vec3 offset = kb_sub(kb_get3(bodies->position, i), kb_get3(tether->anchor, i));
        velocity = kb_sub(velocity, kb_spring_pull(&tether->spring, i, flags, offset, before, scale,
                                                   tether->centrifugal_gain[i] * substep->h));
    }
    if (flags & KB_FLAG_FORCED)
        velocity = kb_add_scaled(velocity, kb_get3(bodies->force, i), scale);
    if (flags & KB_FLAG_CHAINED) {
        velocity = kb_add_scaled(velocity, kb_get3(bodies->chain_force, i), scale);
        kb_put3(bodies->chain_force, i, kb_v3(0, 0, 0));
    }
    if (flags & KB_FLAG_TORQUED)
        kb_add_angular_impulse(bodies, i, kb_scale(kb_get3(bodies->torque, i), substep->h));
    return velocity;
}

static inline kb_vec3 kept_in_plane(const kb_dynamics *bodies, uint32_t i, kb_vec3 velocity) {
    bodies->angular_velocity[0][i] = bodies->angular_velocity[1][i] = 0;
    return kb_v3(velocity.x, velocity.y, 0);
}

static void integrate_velocities(const kb_dynamics *bodies, const kb_substep *substep,
                                 uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        uint32_t flags = bodies->flags[i];
        if (!kb_is_moved(flags))
            continue;
        kb_vec3 velocity = kb_get3(bodies->velocity, i);
        if (flags & KB_FLAG_DYNAMIC)
            velocity = accelerated(bodies, substep, i, flags, velocity);
        if (flags & KB_FLAG_PLANAR)
            velocity = kept_in_plane(bodies, i, velocity);
        kb_put3(bodies->velocity, i, kb_cap_speed(velocity, substep->max_speed));
    }
}

// Normalising (t, 1)·q turns q by 2·atan|t|, so t is the tangent of half the angle, to third order.
static inline void rotate(const kb_dynamics *bodies, uint32_t i, float h) {
    const float most = KB_MAX_HALF_TANGENT;
    kb_vec3 t = kb_scale(kb_get3(bodies->angular_velocity, i), 0.5F * h);
    t = kb_v3(kb_clamp(t.x, -most, most), kb_clamp(t.y, -most, most), kb_clamp(t.z, -most, most));
    t = kb_scale(t, 1 + kb_dot(t, t) * (1.0F / 3));
    kb_vec3 old_axis = kb_get3(bodies->rotation, i);
    float old_w = bodies->rotation[3][i], w = old_w - kb_dot(t, old_axis);
    kb_vec3 axis = kb_add(kb_add_scaled(old_axis, t, old_w), kb_cross(t, old_axis));
    float inverse = 1 / sqrtf(kb_dot(axis, axis) + w * w);
    kb_put3(bodies->rotation, i, kb_scale(axis, inverse));
    bodies->rotation[3][i] = w * inverse;
}

static void integrate_positions(const kb_dynamics *bodies, const kb_substep *substep,
                                uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        uint32_t flags = bodies->flags[i];
        if (!kb_is_moved(flags))
            continue;
        kb_put3(
            bodies->position, i,
            kb_add_scaled(kb_get3(bodies->position, i), kb_get3(bodies->velocity, i), substep->h));
        if (flags & KB_FLAG_ROTATING)
            rotate(bodies, i, substep->h);
        if (flags & KB_FLAG_LIMITED)
            kb_limit_tether(bodies, substep, i);
    }
}

static void flag_escapes(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                         uint32_t end) {
    for (uint32_t i = begin; i < end; i++)
        if (kb_magnitude(kb_get3(bodies->position, i)) > KB_MAX_COORDINATE)
            kb_flag_escape(bodies, substep, i);
}

const kb_integrator_kernels KB_KERNELS(kb_integrator_kernels) = {integrate_velocities,
                                                                 integrate_positions, flag_escapes};
