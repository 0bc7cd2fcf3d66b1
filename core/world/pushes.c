// Impulses, forces and torques. The five calls differ only in what they do to one dynamic body.
#include "solver/integrator.h"
#include "world/state.h"

typedef void push_fn(kb_world *world, uint32_t body, kb_vec3 push);

// The speed cap waits for the step, so that opposed impulses cancel whatever their order.
static void add_impulse(kb_world *world, uint32_t body, kb_vec3 impulse) {
    const kb_body_store *bodies = &world->bodies;
    kb_vec3 velocity =
        kb_add_scaled(kb_get3(bodies->velocity, body), impulse, bodies->inverse_mass[body]);
    kb_put3(bodies->velocity, body, kb_make_finite(velocity));
}

static void add_angular_impulse(kb_world *world, uint32_t body, kb_vec3 impulse) {
    kb_dynamics bodies = kb_dynamics_of(&world->bodies);
    kb_add_angular_impulse(&bodies, body, impulse);
}

// A column holds a sum only under its flag.
static inline void add_for_step(kb_world *world, uint32_t body, float *const sums[3], uint32_t flag,
                                kb_vec3 value) {
    uint32_t *flags = &world->bodies.flags[body];
    kb_put3(sums, body, *flags & flag ? kb_make_finite(kb_add(kb_get3(sums, body), value)) : value);
    *flags |= flag;
    kb_raise(&world->solver, KB_FORCES_APPLIED);
}

static void add_force(kb_world *world, uint32_t body, kb_vec3 force) {
    add_for_step(world, body, world->bodies.force, KB_FLAG_FORCED, force);
}

static void add_torque(kb_world *world, uint32_t body, kb_vec3 torque) {
    add_for_step(world, body, world->bodies.torque, KB_FLAG_TORQUED, kb_make_finite(torque));
}

// A push of zero changes nothing, so it lets a sleeper sleep.
static inline void push_body(kb_world *world, uint32_t body, kb_vec3 push, push_fn *add) {
    if (!(world->bodies.flags[body] & KB_FLAG_DYNAMIC) || kb_is_zero(push))
        return;
    kb_wake_body(&world->solver, &world->bodies, body);
    add(world, body, push);
}

static kb_status check_vectors(const kb_vec3 *vectors, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!vectors || !kb_is_finite(vectors[i]))
            return KB_INVALID_ARGUMENT;
    return KB_OK;
}

static inline kb_status push(kb_world *world, const kb_body_id *ids, uint32_t count,
                             const kb_vec3 *pushes, push_fn *add) {
    KB_TRY(kb_check_body_ids(world, ids, count));
    KB_TRY(check_vectors(pushes, count));
    for (uint32_t i = 0; i < count; i++)
        push_body(world, ids[i].index, pushes[i], add);
    return KB_OK;
}

// A push at a point is the same push at the centre, and its moment about the centre.
static kb_status push_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                         const kb_vec3 *pushes, const kb_vec3 *points, push_fn *add,
                         push_fn *add_moment) {
    KB_TRY(check_vectors(points, count));
    KB_TRY(push(world, ids, count, pushes, add));
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 arm = kb_sub(points[i], kb_get3(world->bodies.position, ids[i].index));
        push_body(world, ids[i].index, kb_cross(arm, pushes[i]), add_moment);
    }
    return KB_OK;
}

kb_status kb_world_apply_impulses(kb_world *world, const kb_body_id *ids, uint32_t count,
                                  const kb_vec3 *impulses) {
    KB_RETURN_IN_IEEE_MODE(push(world, ids, count, impulses, add_impulse));
}

kb_status kb_world_apply_forces(kb_world *world, const kb_body_id *ids, uint32_t count,
                                const kb_vec3 *forces) {
    KB_RETURN_IN_IEEE_MODE(push(world, ids, count, forces, add_force));
}

kb_status kb_world_apply_torques(kb_world *world, const kb_body_id *ids, uint32_t count,
                                 const kb_vec3 *torques) {
    KB_RETURN_IN_IEEE_MODE(push(world, ids, count, torques, add_torque));
}

kb_status kb_world_apply_impulses_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                     const kb_vec3 *impulses, const kb_vec3 *points) {
    KB_RETURN_IN_IEEE_MODE(
        push_at(world, ids, count, impulses, points, add_impulse, add_angular_impulse));
}

kb_status kb_world_apply_forces_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                   const kb_vec3 *forces, const kb_vec3 *points) {
    KB_RETURN_IN_IEEE_MODE(push_at(world, ids, count, forces, points, add_force, add_torque));
}
