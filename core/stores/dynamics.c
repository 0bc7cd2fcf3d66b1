#include "stores/dynamics.h"

kb_dynamics kb_dynamics_of(const kb_body_store *bodies) {
    kb_dynamics columns = {.flags = bodies->flags,
                           .rotation = {[3] = bodies->rotation[3]},
                           .inverse_mass = bodies->inverse_mass,
                           .gravity_scale = bodies->gravity_scale,
                           .damping = {bodies->damping[0], bodies->damping[1]},
                           .tether = bodies->tether};
    for (int axis = 0; axis < 3; axis++) {
        columns.position[axis] = bodies->position[axis];
        columns.residual[axis] = bodies->residual[axis];
        columns.velocity[axis] = bodies->velocity[axis];
        columns.rotation[axis] = bodies->rotation[axis];
        columns.angular_velocity[axis] = bodies->angular_velocity[axis];
        columns.inverse_inertia[axis] = bodies->inverse_inertia[axis];
        columns.moment_ratio[axis] = bodies->moment_ratio[axis];
        columns.force[axis] = bodies->force[axis];
        columns.torque[axis] = bodies->torque[axis];
        columns.chain_force[axis] = bodies->chain_force[axis];
    }
    return columns;
}

static float make_finite(float value) {
    return isnan(value) ? 0 : kb_clamp(value, -FLT_MAX, FLT_MAX);
}

kb_vec3 kb_make_finite(kb_vec3 v) {
    return kb_v3(make_finite(v.x), make_finite(v.y), make_finite(v.z));
}

kb_vec3 kb_shorten_velocity(kb_vec3 velocity, float max_speed) {
    velocity = kb_make_finite(velocity);
    if (kb_dot(velocity, velocity) > max_speed * max_speed)
        velocity = kb_scale(kb_normalize(velocity), max_speed);
    return kb_without_minus_zero(velocity);
}
