// Adding, killing and removing bodies.
#include "geometry/shapes.h"
#include "world/geometries.h"
#include "world/state.h"

kb_body_def kb_default_body_def(void) {
    return (kb_body_def){.shape = KB_SHAPE_SPHERE,
                         .radius = 0.5F,
                         .half_extents = {0.5F, 0.5F, 0.5F},
                         .rotation = kb_no_rotation(),
                         .mass = 1,
                         .gravity_scale = 1,
                         .friction = 0.6F,
                         .half_height = 0.5F};
}

kb_status kb_check_body_ids(const kb_world *world, const kb_body_id *ids, uint32_t count) {
    if (!world || (count && !ids))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (!kb_has_body(world, ids[i]))
            return KB_STALE_ID;
    return KB_OK;
}

kb_status kb_check_body_pose(const kb_geometry *geometry, kb_pose pose) {
    KB_TRY(kb_is_rotation(pose.rotation) ? kb_check_point(pose.position) : KB_INVALID_ARGUMENT);
    if (!geometry)
        return KB_OK;
    pose.rotation = kb_quat_normalize(pose.rotation);
    return kb_check_point(kb_principal_pose(geometry, pose).position);
}

kb_status kb_check_mesh_aabb(kb_aabb aabb) {
    KB_TRY(kb_check_point(kb_aabb_low(&aabb)));
    return kb_check_point(kb_aabb_high(&aabb));
}

static kb_status check_mesh(const kb_mesh *mesh, kb_pose pose) {
    if (!mesh->vertices || !mesh->indices || mesh->triangle_count == 0)
        return KB_INVALID_ARGUMENT;
    if (mesh->triangle_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    KB_TRY(kb_check_corners(mesh));
    KB_TRY(kb_check_body_pose(NULL, pose));
    kb_transform transform = {pose.position, kb_quat_axes(kb_quat_normalize(pose.rotation))};
    return kb_check_mesh_aabb(kb_corners_aabb(mesh, &transform));
}

static kb_status make_form(const kb_body_def *def, kb_form *form) {
    const kb_convex convex = {def->shape, def->radius, def->half_height, def->half_extents,
                              .hull = def->geometry};
    return kb_make_form(&convex, form);
}

static kb_status check_def(const kb_body_def *def) {
    if ((unsigned)def->type > KB_BODY_STATIC || def->layer >= KB_LAYER_COUNT ||
        !kb_is_finite(def->velocity) || !kb_is_finite(def->angular_velocity) ||
        !kb_is_size(def->mass) || !isfinite(def->gravity_scale))
        return KB_INVALID_ARGUMENT;
    if (!kb_is_amount(def->friction) || !(def->restitution >= 0 && def->restitution <= 1))
        return KB_INVALID_ARGUMENT;
    if (!kb_is_amount(def->linear_damping) || !kb_is_amount(def->angular_damping) ||
        !kb_is_amount(def->rolling_resistance))
        return KB_INVALID_ARGUMENT;
    kb_pose pose = {def->position, def->rotation};
    if (def->shape == KB_SHAPE_MESH && def->type != KB_BODY_DYNAMIC)
        return check_mesh(&def->mesh, pose);
    kb_form form;
    KB_TRY(make_form(def, &form));
    return kb_least_of(form.size) > 0 ? kb_check_body_pose(form.geometry, pose)
                                      : KB_INVALID_ARGUMENT;
}

bool kb_is_moving(const kb_world *world, uint32_t body) {
    kb_motion motion = kb_motion_of(&world->bodies, body);
    return (world->bodies.flags[body] & KB_FLAG_DYNAMIC) || !kb_is_zero(motion.velocity) ||
           !kb_is_zero(motion.angular_velocity);
}

// The ratios depend on the proportions alone, so no size or mass makes them overflow. Under the
// least ratio, the difference of the other two moments would be mostly rounding error.
static void refresh_moment_ratios(const kb_body_store *bodies, uint32_t body) {
    const float least = 1e-6F;
    kb_form form = kb_form_of(bodies, body);
    float longest = kb_magnitude(form.size);
    form.size = kb_v3(form.size.x / longest, form.size.y / longest, form.size.z / longest);
    kb_vec3 moments = kb_shape_table[form.shape].unit_inertia(&form);
    kb_vec3 ratios =
        kb_highest(kb_scale(moments, 1 / kb_magnitude(moments)), kb_v3(least, least, least));
    kb_put3(bodies->moment_ratio, body, ratios);
    if (!(bodies->flags[body] & KB_LOCK_FLAGS) && (ratios.x != ratios.y || ratios.y != ratios.z))
        bodies->flags[body] |= KB_FLAG_ANISOTROPIC;
}

void kb_refresh_body(kb_world *world, uint32_t body) {
    kb_body_store *bodies = &world->bodies;
    const kb_body_record *record = &bodies->record[body];
    kb_body_type type = kb_is_alive(world, body) ? (kb_body_type)record->type : KB_BODY_STATIC;
    if (type == KB_BODY_STATIC) {
        kb_put3(bodies->residual, body, kb_v3(0, 0, 0));
        kb_put3(bodies->velocity, body, kb_v3(0, 0, 0));
        kb_put3(bodies->angular_velocity, body, kb_v3(0, 0, 0));
    }
    float inverse_mass = 0;
    kb_vec3 inverse_inertia = {0, 0, 0};
    bodies->flags[body] &= ~(uint32_t)(KB_FLAG_DYNAMIC | KB_FLAG_IN_ISLAND | KB_FLAG_ANISOTROPIC |
                                       KB_DAMPING_FLAGS | KB_FLAG_KINEMATIC_MESH);
    if (type == KB_BODY_KINEMATIC && bodies->shape[body] == KB_SHAPE_MESH)
        bodies->flags[body] |= KB_FLAG_KINEMATIC_MESH;
    if (type == KB_BODY_DYNAMIC) {
        kb_form form = kb_form_of(bodies, body);
        kb_vec3 unit = kb_shape_table[form.shape].unit_inertia(&form);
        inverse_mass = kb_min(1 / record->mass, FLT_MAX);
        inverse_inertia =
            kb_v3(inverse_mass / unit.x, inverse_mass / unit.y, inverse_mass / unit.z);
        bodies->flags[body] |= KB_FLAG_DYNAMIC |
                               (bodies->damping[0][body] > 0 ? KB_FLAG_LINEAR_DAMPING : 0) |
                               (bodies->damping[1][body] > 0 ? KB_FLAG_ANGULAR_DAMPING : 0);
        refresh_moment_ratios(bodies, body);
    }
    bodies->inverse_mass[body] = inverse_mass;
    kb_put3(bodies->inverse_inertia, body, inverse_inertia);
    if (!kb_is_zero(kb_get3(bodies->angular_velocity, body)))
        bodies->flags[body] |= KB_FLAG_ROTATING;
    bodies->used_flags |= bodies->flags[body];
    kb_note_edit(&world->solver, bodies, body, kb_is_moving(world, body));
}

// The meshes are added before their bodies, since only they can fail half way.
static kb_status add_meshes(kb_world *world, const kb_body_def *defs, uint32_t count) {
    kb_mesh_store *meshes = &world->idle_index.meshes;
    const size_t before = meshes->instances.count;
    kb_mesh_builder builder = {0};
    kb_status status = KB_OK;
    for (uint32_t i = 0; i < count && status == KB_OK; i++) {
        const kb_body_def *def = &defs[i];
        if (def->shape != KB_SHAPE_MESH)
            continue;
        kb_placed_mesh placed = {def->mesh, kb_without_minus_zero(def->position),
                                 kb_quat_normalize(def->rotation),
                                 kb_slots_peek(&world->body_slots, i), def->layer};
        status = kb_add_mesh(meshes, &world->runtime, &builder, &placed);
    }
    kb_free_mesh_builder(&builder, &world->runtime);
    if (status != KB_OK)
        kb_truncate_meshes(meshes, &world->runtime, before);
    return status;
}

static uint32_t flags_of(const kb_body_def *def) {
    uint32_t flags = def->planar ? KB_FLAG_PLANAR | KB_FLAG_LOCKED_X | KB_FLAG_LOCKED_Y : 0;
    for (int axis = 0; axis < 3; axis++)
        flags |= def->lock_rotation[axis] ? (uint32_t)KB_FLAG_LOCKED_X << axis : 0;
    return flags | (def->rolling_resistance > 0 ? KB_FLAG_ROLLING_RESISTANCE : 0) |
           (def->ignored_layers ? KB_FLAG_FILTERED : 0) | (def->sensor ? KB_FLAG_SENSOR : 0);
}

static void put_body(kb_world *world, uint32_t body, const kb_body_def *def) {
    kb_body_store *bodies = &world->bodies;
    kb_form form = {0};
    if (def->shape != KB_SHAPE_MESH)
        (void)make_form(def, &form); // it has been checked
    kb_pose pose = kb_principal_pose(form.geometry,
                                     (kb_pose){def->position, kb_quat_normalize(def->rotation)});
    kb_vec3 position = kb_without_minus_zero(pose.position);
    kb_quat rotation = pose.rotation;
    kb_put4(bodies->rotation, body, rotation);
    kb_put3(bodies->velocity, body, kb_without_minus_zero(def->velocity));
    kb_put3(bodies->angular_velocity, body, def->angular_velocity);
    kb_put3(bodies->size, body, form.size);
    kb_set_geometry(bodies, body, form.geometry);
    bodies->gravity_scale[body] = def->gravity_scale;
    bodies->damping[0][body] = def->linear_damping;
    bodies->damping[1][body] = def->angular_damping;
    bodies->ignored_layers[body] = def->ignored_layers;
    bodies->shape[body] = (uint8_t)def->shape;
    bodies->layer[body] = (uint8_t)def->layer;
    bodies->used_layers |= 1U << def->layer;
    bodies->record[body] = (kb_body_record){.first_rope_end = KB_NO_INDEX,
                                            .tether = KB_NO_INDEX,
                                            .first_sleeping_chain = KB_NO_INDEX,
                                            .mass = def->mass,
                                            .friction = def->friction,
                                            .restitution = def->restitution,
                                            .rolling_resistance = def->rolling_resistance,
                                            .type = (uint8_t)def->type,
                                            .shape = (uint8_t)def->shape};
    bodies->flags[body] = flags_of(def);
    kb_set_position(bodies, body, position, kb_v3(0, 0, 0));
    kb_refresh_body(world, body);
    kb_history_add_body(&world->history, body, position, rotation);
}

static kb_status add_bodies(kb_world *world, const kb_body_def *defs, uint32_t count,
                            kb_body_id *ids) {
    if (!world || (count && !defs))
        return KB_INVALID_ARGUMENT;
    kb_slots *slots = &world->body_slots;
    if (count > KB_MAX_ITEMS - slots->used)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(check_def(&defs[i]));
    KB_TRY(kb_history_reserve(&world->runtime, &world->history, slots->used + count));
    KB_TRY(kb_slots_reserve(&world->runtime, slots, count));
    KB_TRY(kb_bodies_reserve(&world->runtime, &world->bodies, slots->used + count));
    KB_TRY(kb_solver_reserve(&world->runtime, &world->solver, slots->used + count));
    KB_TRY(kb_sensors_reserve(&world->runtime, &world->sensors, slots->used + count));
    KB_TRY(add_meshes(world, defs, count));

    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = kb_slots_take(slots);
        world->bodies.count = slots->count;
        put_body(world, body, &defs[i]);
        layers |= 1U << defs[i].layer;
        if (ids)
            ids[i] = (kb_body_id){body, slots->generation[body]};
    }
    kb_stamp_membership(world, layers);
    // A level is indexed as it is loaded, so that neither its first frame nor a copy of the world
    // has to. If memory runs out here, the next step or search does it.
    (void)kb_index_new_bodies(world);
    return KB_OK;
}

kb_status kb_world_add_bodies(kb_world *world, const kb_body_def *defs, uint32_t count,
                              kb_body_id *ids) {
    KB_RETURN_IN_IEEE_MODE(add_bodies(world, defs, count, ids));
}

uint32_t kb_kill_body(kb_world *world, uint32_t body) {
    const kb_body_store *bodies = &world->bodies;
    if (!kb_is_alive(world, body))
        return 0;
    kb_detach_ropes_of(world, body);
    kb_detach_joints_of(world, body);
    if (bodies->shape[body] == KB_SHAPE_MESH)
        kb_remove_mesh(&world->idle_index.meshes, &world->runtime, body);
    bodies->shape[body] = KB_SHAPE_NONE;
    bodies->flags[body] = 0;
    kb_refresh_body(world, body);
    return 1U << bodies->layer[body];
}

kb_status kb_world_kill_bodies(kb_world *world, const kb_body_id *ids, uint32_t count) {
    KB_TRY(kb_check_body_ids(world, ids, count));
    uint64_t mode = kb_enter_ieee_mode();
    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++)
        layers |= kb_kill_body(world, ids[i].index);
    kb_stamp_membership(world, layers);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_status kb_world_remove_bodies(kb_world *world, const kb_body_id *ids, uint32_t count) {
    KB_TRY(kb_world_kill_bodies(world, ids, count));
    for (uint32_t i = 0; i < count; i++) {
        if (!kb_has_body(world, ids[i])) // a batch may name a body twice
            continue;
        kb_set_geometry(&world->bodies, ids[i].index, NULL);
        world->bodies.record[ids[i].index].shape = KB_SHAPE_NONE;
        kb_slots_give_back(&world->body_slots, ids[i].index);
    }
    return KB_OK;
}

kb_body_id kb_world_body_at(const kb_world *world, uint32_t index) {
    if (!world || index >= world->body_slots.count || !(world->body_slots.generation[index] & 1))
        return (kb_body_id){0, 0};
    return (kb_body_id){index, world->body_slots.generation[index]};
}
