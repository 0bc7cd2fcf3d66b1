// Reading and changing bodies that exist. Each call checks its whole batch before it changes any.
#include "geometry/shapes.h"
#include "world/state.h"

static kb_status check_batch(const kb_world *world, const kb_body_id *ids, uint32_t count,
                             const void *items) {
    return count && !items ? KB_INVALID_ARGUMENT : kb_check_body_ids(world, ids, count);
}

static kb_aabb aabb_of(const kb_world *world, uint32_t body, kb_pose pose) {
    if (world->bodies.shape[body] == KB_SHAPE_MESH)
        return kb_tight_mesh_aabb(kb_mesh_of(&world->idle_index.meshes, body));
    kb_form form = kb_form_of(&world->bodies, body);
    kb_extent extent = {{0, 0, 0}, {0, 0, 0}}; // of a dead mesh
    if (kb_is_solid(form.shape))
        extent = kb_shape_table[form.shape].extent(&form, pose.rotation);
    return kb_make_aabb(kb_add(pose.position, extent.low), kb_add(pose.position, extent.high));
}

kb_status kb_world_get_bodies(const kb_world *world, const kb_body_id *ids, uint32_t count,
                              kb_body_state *states) {
    KB_TRY(check_batch(world, ids, count, states));
    const kb_body_store *bodies = &world->bodies;
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = ids[i].index;
        kb_pose pose = kb_pose_of(bodies, body);
        kb_aabb aabb = aabb_of(world, body, pose);
        states[i] =
            (kb_body_state){.type = (kb_body_type)bodies->record[body].type,
                            .alive = kb_is_alive(world, body),
                            .sleeping = (bodies->flags[body] & (KB_FLAG_DYNAMIC | KB_FLAG_AWAKE)) ==
                                        KB_FLAG_DYNAMIC,
                            .pose = kb_user_pose(bodies->geometry[body], pose),
                            .motion = kb_motion_of(bodies, body),
                            .mass = bodies->record[body].mass,
                            .low = kb_aabb_low(&aabb),
                            .high = kb_aabb_high(&aabb),
                            .centre_of_mass = pose.position};
    }
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

static bool is_same_pose(kb_pose a, kb_pose b) {
    return kb_is_zero(kb_sub(a.position, b.position)) && a.rotation.x == b.rotation.x &&
           a.rotation.y == b.rotation.y && a.rotation.z == b.rotation.z &&
           a.rotation.w == b.rotation.w;
}

static void set_pose(kb_world *world, uint32_t body, kb_pose pose) {
    kb_pose old = kb_pose_of(&world->bodies, body);
    // Normalising again could change the last bit of a rotation that was only read and written
    // back.
    const kb_geometry *geometry = world->bodies.geometry[body];
    if (is_same_pose(pose, kb_user_pose(geometry, old)))
        return;
    pose = kb_principal_pose(geometry, (kb_pose){pose.position, kb_quat_normalize(pose.rotation)});
    pose.position = kb_without_minus_zero(pose.position);
    if (is_same_pose(pose, old))
        return;
    uint32_t flags = world->bodies.flags[body];
    if (flags & (KB_FLAG_DYNAMIC | KB_FLAG_AWAKE))
        kb_wake_body(&world->solver, &world->bodies, body);
    else
        kb_note_edit(&world->solver, &world->bodies, body, false);
    if (!kb_is_zero(kb_sub(pose.position, old.position))) // turning it keeps the residual
        kb_set_position(&world->bodies, body, pose.position, kb_v3(0, 0, 0));
    kb_put4(world->bodies.rotation, body, pose.rotation);
    kb_bitset_add(&world->bodies.unindexed, body);
    kb_history_move_body(&world->history, body);
    if (world->bodies.shape[body] == KB_SHAPE_MESH)
        kb_move_mesh(&world->idle_index.meshes, body, pose.position, pose.rotation);
    if (world->bodies.record[body].type == KB_BODY_STATIC)
        kb_reanchor_ropes(world, body);
    else if (!(flags & (KB_FLAG_DYNAMIC | KB_FLAG_AWAKE)))
        kb_wake_ropes_of(world, body);
}

static kb_status set_poses(kb_world *world, const kb_body_id *ids, uint32_t count,
                           const kb_pose *poses) {
    KB_TRY(check_batch(world, ids, count, poses));
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(kb_check_body_pose(world->bodies.geometry[ids[i].index], poses[i]));
        if (world->bodies.shape[ids[i].index] != KB_SHAPE_MESH)
            continue;
        kb_shared_mesh *mesh = kb_mesh_of(&world->idle_index.meshes, ids[i].index)->mesh;
        KB_TRY(kb_check_mesh_aabb(
            kb_place_mesh(mesh, poses[i].position, kb_quat_normalize(poses[i].rotation)).aabb));
    }
    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kb_is_alive(world, ids[i].index)) {
            set_pose(world, ids[i].index, poses[i]);
            layers |= 1U << world->bodies.layer[ids[i].index];
        }
    }
    kb_stamp_moved(world, layers);
    return KB_OK;
}

kb_status kb_world_set_poses(kb_world *world, const kb_body_id *ids, uint32_t count,
                             const kb_pose *poses) {
    KB_RETURN_IN_IEEE_MODE(set_poses(world, ids, count, poses));
}

static void set_motion(kb_world *world, uint32_t body, kb_motion motion) {
    kb_body_store *bodies = &world->bodies;
    if (!kb_is_alive(world, body) || bodies->record[body].type == KB_BODY_STATIC)
        return;
    bool rotating = !kb_is_zero(motion.angular_velocity);
    bool moving = rotating || !kb_is_zero(motion.velocity);
    kb_put3(bodies->velocity, body, kb_without_minus_zero(motion.velocity));
    kb_put3(bodies->angular_velocity, body, motion.angular_velocity);
    uint32_t flags = bodies->flags[body];
    bodies->flags[body] = (flags & ~(uint32_t)KB_FLAG_ROTATING) | (rotating ? KB_FLAG_ROTATING : 0);
    if (moving == ((flags & KB_FLAG_AWAKE) != 0))
        return;
    if (!(flags & KB_FLAG_DYNAMIC)) { // a kinematic body starts or stops
        kb_note_edit(&world->solver, bodies, body, moving);
        kb_wake_ropes_of(world, body);
    } else if (moving) {
        kb_wake_body(&world->solver, bodies, body);
    }
}

kb_status kb_world_set_motions(kb_world *world, const kb_body_id *ids, uint32_t count,
                               const kb_motion *motions) {
    KB_TRY(check_batch(world, ids, count, motions));
    for (uint32_t i = 0; i < count; i++)
        if (!kb_is_finite(motions[i].velocity) || !kb_is_finite(motions[i].angular_velocity))
            return KB_INVALID_ARGUMENT;
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++)
        set_motion(world, ids[i].index, motions[i]);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

static kb_status check_types(const kb_world *world, const kb_body_id *ids, uint32_t count,
                             kb_body_type type) {
    KB_TRY(kb_check_body_ids(world, ids, count));
    if ((unsigned)type > KB_BODY_STATIC)
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++) {
        if (type == KB_BODY_DYNAMIC && world->bodies.shape[ids[i].index] == KB_SHAPE_MESH)
            return KB_INVALID_ARGUMENT;
        if (type == KB_BODY_DYNAMIC &&
            kb_substeps_for_body(world, ids[i].index) > kb_substeps_allowed(world))
            return KB_UNSTABLE;
    }
    return KB_OK;
}

static kb_status set_types(kb_world *world, const kb_body_id *ids, uint32_t count,
                           kb_body_type type) {
    KB_TRY(check_types(world, ids, count, type));
    if (type != KB_BODY_STATIC)
        KB_TRY(kb_reserve_for_unfixing(world, ids, count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = ids[i].index;
        if (!kb_is_alive(world, body) || world->bodies.record[body].type == type)
            continue;
        world->bodies.record[body].type = (uint8_t)type;
        kb_refresh_body(world, body);
        kb_refresh_demand(world, body);
        kb_reanchor_ropes(world, body);
    }
    return KB_OK;
}

kb_status kb_world_set_types(kb_world *world, const kb_body_id *ids, uint32_t count,
                             kb_body_type type) {
    KB_RETURN_IN_IEEE_MODE(set_types(world, ids, count, type));
}

static void set_ignored_layers(kb_world *world, uint32_t body, uint32_t layers) {
    kb_body_store *bodies = &world->bodies;
    if (!kb_is_alive(world, body) || bodies->ignored_layers[body] == layers)
        return;
    bodies->ignored_layers[body] = layers;
    bodies->flags[body] &= ~(uint32_t)KB_FLAG_FILTERED;
    bodies->flags[body] |= layers ? KB_FLAG_FILTERED : 0;
    bodies->used_flags |= bodies->flags[body];
    kb_note_edit(&world->solver, bodies, body, kb_is_moving(world, body));
}

kb_status kb_world_set_ignored_layers(kb_world *world, const kb_body_id *ids, uint32_t count,
                                      const uint32_t *layers) {
    KB_TRY(check_batch(world, ids, count, layers));
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++)
        set_ignored_layers(world, ids[i].index, layers[i]);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_body_columns kb_world_body_columns(const kb_world *world) {
    kb_body_columns columns = {0};
    if (!world)
        return columns;
    columns.shapes = kb_body_shapes(&world->bodies);
    columns.geometry = world->bodies.geometry;
    for (int axis = 0; axis < 3; axis++) {
        columns.velocity[axis] = world->bodies.velocity[axis];
        columns.angular_velocity[axis] = world->bodies.angular_velocity[axis];
    }
    return columns;
}
