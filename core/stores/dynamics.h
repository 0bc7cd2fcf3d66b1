// The SoA columns that the integrator and the rope forces work on. They are either those of the
// body store, for bodies that are stepped in place, or an island's gathered copy of them. The
// kernels are the same for both.
#pragma once

#include "stores/body_store.h"
#include <stdatomic.h>

// body_store.h says what each column holds.
typedef struct kb_dynamics {
    uint32_t *flags;
    float *position[3], *velocity[3], *residual[3];
    float *rotation[4], *angular_velocity[3];
    float *inverse_mass, *inverse_inertia[3], *moment_ratio[3], *gravity_scale;
    float *force[3], *torque[3], *chain_force[3], *damping[2];
    kb_tether_columns tether;
    // NULL in the body store. In a copy, each body's position and tether anchor are relative to an
    // origin of its own, which keeps small movements exact far from the world's origin. So no
    // body of a copy has KB_FLAG_FAR.
    float *origin[3];
} kb_dynamics;

kb_dynamics kb_dynamics_of(const kb_body_store *bodies);

// The constants of a step's substeps.
typedef struct kb_substep {
    uint32_t count; // in the step
    float h;        // the length of one, in seconds
    kb_vec3 fall;   // gravity · h
    float max_speed, max_angular_speed;
    atomic_bool *removals; // set when a rope snaps or a body leaves the world
} kb_substep;

// A point and its velocity.
typedef struct kb_point {
    kb_vec3 position, velocity;
} kb_point;

// The integrator moves a body if (flags & KB_MOVED_MASK) == KB_FLAG_AWAKE. If the body is also
// dynamic, forces accelerate it.
enum {
    KB_MOVED_MASK = KB_FLAG_AWAKE | KB_FLAG_IN_ISLAND,
    KB_ACCELERATED_MASK = KB_MOVED_MASK | KB_FLAG_DYNAMIC,
    KB_ACCELERATED = KB_FLAG_AWAKE | KB_FLAG_DYNAMIC,
};

static inline bool kb_is_moved(uint32_t flags) {
    return (flags & KB_MOVED_MASK) == KB_FLAG_AWAKE;
}

static inline bool kb_is_accelerated(uint32_t flags) {
    return (flags & KB_ACCELERATED_MASK) == KB_ACCELERATED;
}

static inline kb_vec3 kb_world_position(const kb_dynamics *bodies, uint32_t body) {
    kb_vec3 position = kb_get3(bodies->position, body);
    return bodies->origin[0] ? kb_add(kb_get3(bodies->origin, body), position) : position;
}

// Compensated summation: adds the displacement and the residual to the position, and leaves the
// rounding error of that as the new residual.
static inline kb_vec3 kb_displace(kb_vec3 position, kb_vec3 displacement, kb_vec3 *residual) {
    displacement = kb_add(displacement, *residual);
    kb_vec3 moved = kb_add(position, displacement);
    *residual = kb_sub(displacement, kb_sub(moved, position));
    return moved;
}

// The point of a body that is `local` in its own frame.
static inline kb_point kb_point_on_body(kb_pose pose, kb_motion motion, kb_vec3 local) {
    kb_vec3 arm = kb_rotate(pose.rotation, local);
    return (kb_point){kb_add(pose.position, arm),
                      kb_add(motion.velocity, kb_cross(motion.angular_velocity, arm))};
}

// A squared length that is under this, even when computed approximately, is of a length that is
// under `limit`.
static inline float kb_safe_square(float limit) {
    return 0.9999F * limit * limit;
}

// An infinity becomes the largest float, and a NaN becomes 0.
kb_vec3 kb_make_finite(kb_vec3 v);
// Shortens a velocity that is over the cap. Whatever it is given, the result is finite.
kb_vec3 kb_shorten_velocity(kb_vec3 velocity, float max_speed);

// Every overflow in a force ends up here, before it can reach a position. It also serves for
// torques and angular velocities.
static inline kb_vec3 kb_cap_speed(kb_vec3 velocity, float max_speed) {
    bool within = kb_dot(velocity, velocity) <= max_speed * max_speed;
    return within ? velocity : kb_shorten_velocity(velocity, max_speed);
}

static inline void kb_report_removal(const kb_substep *substep) {
    atomic_store_explicit(substep->removals, true, memory_order_relaxed);
}
