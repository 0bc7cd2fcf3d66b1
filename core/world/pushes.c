// Impulses, forces and torques. The five calls differ only in what they do to one dynamic body.
#include "springs/kernels.h"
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
    kb_add_angular_impulse(&world->bodies, body, impulse);
}

static void add_force(kb_world *world, uint32_t body, kb_vec3 force) {
    const kb_body_store *bodies = &world->bodies;
    if (bodies->flags[body] & KB_FLAG_FORCED)
        force = kb_make_finite(kb_add(kb_get3(bodies->force, body), force));
    kb_put3(bodies->force, body, force);
    bodies->flags[body] |= KB_FLAG_FORCED;
    world->tallies.forced = true;
}

static void add_torque(kb_world *world, uint32_t body, kb_vec3 torque) {
    kb_vec3 *sum = &world->bodies.record[body].torque;
    *sum = kb_make_finite(kb_add(*sum, torque));
    world->tallies.torqued = true;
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
        if (world->bodies.flags[ids[i].index] & KB_FLAG_DYNAMIC)
            add(world, ids[i].index, pushes[i]);
    return KB_OK;
}

// A push at a point is the same push at the centre, and its moment about the centre.
static kb_status push_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                         const kb_vec3 *pushes, const kb_vec3 *points, push_fn *add,
                         push_fn *add_moment) {
    KB_TRY(check_vectors(points, count));
    KB_TRY(push(world, ids, count, pushes, add));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = ids[i].index;
        kb_vec3 arm = kb_sub(points[i], kb_get3(world->bodies.position, body));
        if (world->bodies.flags[body] & KB_FLAG_DYNAMIC)
            add_moment(world, body, kb_cross(arm, pushes[i]));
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
