// Inertia, and what a step does for torques and planar bodies, with or without contacts.
#include "world/turning.h"

#include "springs/kernels.h"
#include "world/state.h"

#define BODIES_PER_JOB 4096U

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

void kb_add_angular_impulse(const kb_body_store *bodies, uint32_t body, kb_vec3 impulse) {
    kb_vec3 change = kb_over_inertia(
        kb_inverse_inertia_of(bodies, body, kb_get4(bodies->rotation, body)), impulse);
    kb_put3(bodies->angular_velocity, body,
            kb_make_finite(kb_add(kb_get3(bodies->angular_velocity, body), change)));
    bodies->flags[body] |= KB_FLAG_SPINNING;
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
            kb_add_angular_impulse(bodies, i, kb_scale(record->torque, world->def.dt));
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
        kb_run(&world->runtime, world->body_slots.count, BODIES_PER_JOB, begin_range, world);
    world->tallies.torqued = false;
}

void kb_end_turning(kb_world *world) {
    if (world->tallies.planar)
        kb_run(&world->runtime, world->body_slots.count, BODIES_PER_JOB, end_range, &world->bodies);
}
