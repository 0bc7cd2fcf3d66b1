// Inertia, pushes off centre, and keeping planar bodies in their plane.
#include "contacts/store.h"
#include "springs/kernels.h"

kb_inverse_inertia kb_inverse_inertia_of(const kb_body_store *bodies, uint32_t body,
                                         kb_quat rotation) {
    kb_vec3 size = kb_get3(bodies->size, body),
            s = {size.x * size.x, size.y * size.y, size.z * size.z};
    float inverse_mass = bodies->inverse_mass[body];
    bool planar = bodies->record[body].planar;
    if (bodies->shape[body] == KB_SHAPE_SPHERE) {
        float all = 2.5F * inverse_mass / s.x;
        return (kb_inverse_inertia){.xx = planar ? 0 : all, .yy = planar ? 0 : all, .zz = all};
    }
    kb_vec3 moments = {s.y + s.z, s.x + s.z, s.x + s.y}; // each times a third of the mass
    kb_axes r = kb_quat_axes(rotation);
    kb_vec3 x = {r.x.x, r.y.x, r.z.x}, y = {r.x.y, r.y.y, r.z.y}, z = {r.x.z, r.y.z, r.z.z};
    if (planar)
        return (kb_inverse_inertia){.zz = 3 * inverse_mass /
                                          kb_dot(moments, kb_v3(z.x * z.x, z.y * z.y, z.z * z.z))};
    kb_vec3 d = {3 * inverse_mass / moments.x, 3 * inverse_mass / moments.y,
                 3 * inverse_mass / moments.z};
    kb_vec3 dx = {d.x * x.x, d.y * x.y, d.z * x.z}, dy = {d.x * y.x, d.y * y.y, d.z * y.z};
    kb_vec3 dz = {d.x * z.x, d.y * z.y, d.z * z.z};
    return (kb_inverse_inertia){kb_dot(dx, x), kb_dot(dy, y), kb_dot(dz, z),
                                kb_dot(dx, y), kb_dot(dx, z), kb_dot(dy, z)};
}

kb_vec3 kb_over_inertia(kb_inverse_inertia m, kb_vec3 v) {
    return kb_to_local((kb_axes){{m.xx, m.xy, m.xz}, {m.xy, m.yy, m.yz}, {m.xz, m.yz, m.zz}}, v);
}

static void add_angular_impulse(const kb_body_store *bodies, uint32_t body, kb_vec3 impulse) {
    kb_vec3 change = kb_over_inertia(
        kb_inverse_inertia_of(bodies, body, kb_get4(bodies->rotation, body)), impulse);
    kb_put3(bodies->angular_velocity, body,
            kb_make_finite(kb_add(kb_get3(bodies->angular_velocity, body), change)));
    bodies->flags[body] |= KB_FLAG_SPINNING;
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

// `pushes` are impulses if `at_once`, and else forces.
static kb_status push_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                         const kb_vec3 *pushes, const kb_vec3 *points, bool at_once) {
    KB_TRY(check_vectors(points, count));
    KB_TRY((at_once ? kb_world_apply_impulses : kb_world_apply_forces)(world, ids, count, pushes));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = ids[i].index;
        if (!(world->bodies.flags[body] & KB_FLAG_DYNAMIC))
            continue;
        kb_vec3 moment =
            kb_cross(kb_sub(points[i], kb_get3(world->bodies.position, body)), pushes[i]);
        if (at_once)
            add_angular_impulse(&world->bodies, body, moment);
        else
            add_torque(world, body, moment);
    }
    return KB_OK;
}

kb_status kb_world_apply_impulses_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                     const kb_vec3 *impulses, const kb_vec3 *points) {
    KB_RETURN_IN_IEEE_MODE(push_at(world, ids, count, impulses, points, true));
}

kb_status kb_world_apply_forces_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                   const kb_vec3 *forces, const kb_vec3 *points) {
    KB_RETURN_IN_IEEE_MODE(push_at(world, ids, count, forces, points, false));
}

static kb_status apply_torques(kb_world *world, const kb_body_id *ids, uint32_t count,
                               const kb_vec3 *torques) {
    KB_TRY(kb_check_body_ids(world, ids, count));
    KB_TRY(check_vectors(torques, count));
    for (uint32_t i = 0; i < count; i++)
        if (world->bodies.flags[ids[i].index] & KB_FLAG_DYNAMIC)
            add_torque(world, ids[i].index, torques[i]);
    return KB_OK;
}

kb_status kb_world_apply_torques(kb_world *world, const kb_body_id *ids, uint32_t count,
                                 const kb_vec3 *torques) {
    KB_RETURN_IN_IEEE_MODE(apply_torques(world, ids, count, torques));
}

static void flatten_motion(const kb_body_store *bodies, uint32_t body) {
    bodies->velocity[2][body] = 0;
    bodies->angular_velocity[0][body] = 0;
    bodies->angular_velocity[1][body] = 0;
}

// A free body takes a step's torque at once. One in contact takes it in the solver's substeps.
static void begin_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    const kb_body_store *bodies = &world->bodies;
    for (uint32_t i = begin; i < end; i++) {
        kb_body_record *record = &bodies->record[i];
        if (!kb_is_zero(record->torque) && (bodies->flags[i] & KB_FLAG_DYNAMIC))
            add_angular_impulse(bodies, i, kb_scale(record->torque, world->def.dt));
        record->torque = kb_v3(0, 0, 0);
        if (record->planar) {
            record->plane = bodies->position[2][i];
            flatten_motion(bodies, i);
        }
    }
}

static void end_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_body_store *bodies = context;
    for (uint32_t i = begin; i < end; i++) {
        if (bodies->record[i].planar) {
            bodies->position[2][i] = bodies->record[i].plane;
            flatten_motion(bodies, i);
        }
    }
}

void kb_begin_turning(kb_world *world) {
    if (world->tallies.torqued || world->tallies.planar)
        kb_run(&world->runtime, world->body_slots.count, 16 * KB_BODIES_PER_JOB, begin_range,
               world);
    world->tallies.torqued = false;
}

void kb_end_turning(kb_world *world) {
    if (world->tallies.planar)
        kb_run(&world->runtime, world->body_slots.count, 16 * KB_BODIES_PER_JOB, end_range,
               &world->bodies);
}
