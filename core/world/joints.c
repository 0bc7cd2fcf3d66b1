// Adding, reading, changing and removing joints. Each call checks its whole batch first.
#include "solver/joint_angles.h"
#include "world/state.h"

#define DEGREES_PER_RADIAN (180 / 3.14159265358979323846)

kb_joint_def kb_default_joint_def(void) {
    return (kb_joint_def){.axis = {0, 1, 0}, .low = -INFINITY, .high = INFINITY, .cone = 180};
}

static bool is_motor(float speed, float force) {
    return isfinite(speed) && force >= 0;
}

static kb_status check_bodies(const kb_world *world, const kb_joint_def *def) {
    bool to_world = kb_is_no_body(def->other);
    if (!kb_has_body(world, def->body) || (!to_world && !kb_has_body(world, def->other)))
        return KB_STALE_ID;
    const kb_body_record *records = world->bodies.record;
    if (!to_world && def->body.index == def->other.index)
        return KB_INVALID_ARGUMENT;
    return records[def->body.index].type == KB_BODY_DYNAMIC ||
                   (!to_world && records[def->other.index].type == KB_BODY_DYNAMIC)
               ? KB_OK
               : KB_INVALID_ARGUMENT;
}

static kb_status check_def(const kb_world *world, const kb_joint_def *def) {
    if ((unsigned)def->kind > KB_JOINT_DISTANCE)
        return KB_INVALID_ARGUMENT;
    KB_TRY(check_bodies(world, def));
    KB_TRY(kb_check_point(def->anchor));
    if (def->kind == KB_JOINT_FIXED)
        return KB_OK;
    if (!(def->low <= def->high) || def->low == INFINITY || def->high == -INFINITY ||
        !is_motor(def->motor_speed, def->motor_force))
        return KB_INVALID_ARGUMENT;
    if (def->kind == KB_JOINT_DISTANCE) {
        KB_TRY(kb_check_point(def->other_anchor));
        float length = kb_length(kb_sub(def->anchor, def->other_anchor));
        return length + def->high >= 0 ? KB_OK : KB_INVALID_ARGUMENT;
    }
    if (def->kind == KB_JOINT_BALL &&
        !(def->cone >= 0 && def->cone <= 180 && def->low < 180 && def->high > -180))
        return KB_INVALID_ARGUMENT;
    return kb_is_finite(def->axis) && !kb_is_zero(def->axis) ? KB_OK : KB_INVALID_ARGUMENT;
}

static kb_status check_ids(const kb_world *world, const kb_joint_id *ids, uint32_t count) {
    if (!world || (count && !ids))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (!kb_slots_hold(&world->solver.joints.slots, ids[i].index, ids[i].generation))
            return KB_STALE_ID;
    return KB_OK;
}

// A rotation that takes z to the axis: the shortest from z or from -z, whichever is nearer.
static kb_quat rotation_onto(kb_vec3 axis) {
    kb_vec3 n = kb_normalize(axis);
    return kb_quat_normalize(n.z >= 0 ? (kb_quat){-n.y, n.x, 0, 1 + n.z}
                                      : (kb_quat){1 - n.z, 0, n.x, -n.y});
}

static kb_joint_frame local_frame(const kb_body_store *bodies, uint32_t body, kb_vec3 anchor,
                                  kb_quat rotation) {
    if (body == KB_NO_INDEX)
        return (kb_joint_frame){anchor, 0, rotation};
    kb_pose pose = kb_pose_of(bodies, body);
    kb_quat q = pose.rotation;
    kb_vec3 arm = kb_sub(kb_sub(anchor, pose.position), kb_get3(bodies->residual, body));
    return (kb_joint_frame){
        kb_to_local(kb_quat_axes(q), arm), 0,
        kb_quat_normalize(kb_quat_multiply((kb_quat){-q.x, -q.y, -q.z, q.w}, rotation))};
}

// Both sides' frames in the world. An anchor is its origin plus its arm, which are kept apart so
// that the distance between the anchors is exact far from the world's origin.
typedef struct placed_joint {
    kb_vec3 origin[2], arm[2];
    kb_quat rotation[2];
} placed_joint;

static placed_joint place_joint(const kb_world *world, uint32_t joint) {
    placed_joint placed;
    for (int side = 0; side < 2; side++) {
        const kb_joint_frame *frame = &world->solver.joints.frame[side][joint];
        uint32_t body = world->solver.joints.record[joint].body[side];
        placed.origin[side] = frame->anchor;
        placed.arm[side] = kb_v3(0, 0, 0);
        placed.rotation[side] = frame->rotation;
        if (body == KB_NO_INDEX)
            continue;
        kb_pose pose = kb_pose_of(&world->bodies, body);
        placed.origin[side] = pose.position;
        placed.arm[side] =
            kb_add(kb_rotate(pose.rotation, frame->anchor), kb_get3(world->bodies.residual, body));
        placed.rotation[side] = kb_quat_multiply(pose.rotation, frame->rotation);
    }
    return placed;
}

static kb_vec3 separation_of(const placed_joint *placed) {
    return kb_add(kb_sub(placed->origin[0], placed->origin[1]),
                  kb_sub(placed->arm[0], placed->arm[1]));
}

static void wake_bodies_of(kb_world *world, uint32_t joint) {
    for (int side = 0; side < 2; side++) {
        uint32_t body = world->solver.joints.record[joint].body[side];
        if (body != KB_NO_INDEX && (world->bodies.flags[body] & KB_FLAG_DYNAMIC))
            kb_wake_body(&world->solver, &world->bodies, body);
    }
    kb_raise(&world->solver, KB_PAIRS_STALE | KB_ISLANDS_STALE);
}

// Its frames stay where they are in the world, so it reads the same from then on.
static void detach_joint(kb_world *world, uint32_t joint) {
    kb_joint_store *joints = &world->solver.joints;
    placed_joint placed = place_joint(world, joint);
    for (int side = 0; side < 2; side++)
        joints->frame[side][joint] = (kb_joint_frame){kb_add(placed.origin[side], placed.arm[side]),
                                                      0, placed.rotation[side]};
    wake_bodies_of(world, joint);
    kb_unlink_joint(joints, joint);
}

void kb_detach_joints_of(kb_world *world, uint32_t body) {
    while (kb_is_jointed(&world->solver.joints, body))
        detach_joint(world, kb_first_joint_end(&world->solver.joints, body) / 2);
}

static float to_limit(double value) {
    return (float)fmin(fmax(value, -KB_NO_LIMIT), KB_NO_LIMIT);
}

static kb_joint_settings settings_of(const kb_joint_def *def) {
    if (def->kind == KB_JOINT_FIXED)
        return (kb_joint_settings){0};
    bool turns = def->kind == KB_JOINT_BALL || def->kind == KB_JOINT_HINGE;
    double unit = turns ? DEGREES_PER_RADIAN : 1;
    kb_joint_settings settings = {.low = to_limit(def->low / unit),
                                  .high = to_limit(def->high / unit),
                                  .counts_turns = def->kind == KB_JOINT_HINGE,
                                  .is_distance = def->kind == KB_JOINT_DISTANCE};
    if (def->kind == KB_JOINT_BALL)
        settings.cone = def->cone < 180 ? (float)(def->cone / unit) : KB_NO_LIMIT;
    if (def->kind == KB_JOINT_DISTANCE)
        settings.length = kb_length(kb_sub(def->anchor, def->other_anchor));
    return settings;
}

// A rod is free while it has a motor, and keeps the length at which it loses that.
static void set_motor(kb_world *world, uint32_t joint, kb_joint_motor motor) {
    const kb_joint_record *record = &world->solver.joints.record[joint];
    kb_joint_settings *settings = &world->solver.joints.settings[joint];
    if (record->is_rod && motor.force > 0) {
        settings->low = -KB_NO_LIMIT;
        settings->high = KB_NO_LIMIT;
    } else if (record->is_rod && settings->motor_force > 0) {
        placed_joint placed = place_joint(world, joint);
        settings->low = settings->high = kb_length(separation_of(&placed)) - settings->length;
    }
    settings->motor_speed = to_limit(motor.speed);
    settings->motor_force = to_limit(motor.force);
}

static void put_joint(kb_world *world, uint32_t joint, const kb_joint_def *def) {
    kb_joint_store *joints = &world->solver.joints;
    bool is_distance = def->kind == KB_JOINT_DISTANCE, is_fixed = def->kind == KB_JOINT_FIXED;
    uint32_t body = def->body.index;
    uint32_t other = kb_is_no_body(def->other) ? KB_NO_INDEX : def->other.index;
    kb_quat rotation = is_distance || is_fixed ? kb_no_rotation() : rotation_onto(def->axis);
    joints->record[joint] =
        (kb_joint_record){.body = {body, other},
                          .kind = (uint8_t)def->kind,
                          .collide = def->collide,
                          .is_rod = is_distance && isinf(def->low) && isinf(def->high)};
    joints->frame[0][joint] = local_frame(&world->bodies, body, def->anchor, rotation);
    joints->frame[1][joint] =
        local_frame(&world->bodies, other, is_distance ? def->other_anchor : def->anchor, rotation);
    joints->settings[joint] = settings_of(def);
    joints->impulses[joint] = (kb_joint_impulses){0};
    joints->outcome[joint] = (kb_joint_outcome){0};
    if (joints->record[joint].is_rod)
        joints->settings[joint].low = joints->settings[joint].high = 0;
    if (!is_fixed)
        set_motor(world, joint, (kb_joint_motor){def->motor_speed, def->motor_force});
    kb_link_joint(joints, joint);
    wake_bodies_of(world, joint);
    if (!kb_is_alive(world, body) || (other != KB_NO_INDEX && !kb_is_alive(world, other)))
        detach_joint(world, joint);
}

// A world without contacts keeps no colliders until its first joint, whose island needs them.
static void start_colliders(kb_world *world) {
    for (uint32_t body = 0; body < world->bodies.count; body++)
        kb_note_edit(&world->solver, &world->bodies, body,
                     world->bodies.flags[body] & KB_FLAG_AWAKE);
}

static kb_status add_joints(kb_world *world, const kb_joint_def *defs, uint32_t count,
                            kb_joint_id *ids) {
    if (!world || (count && !defs))
        return KB_INVALID_ARGUMENT;
    kb_joint_store *joints = &world->solver.joints;
    if (count > KB_MAX_ITEMS - joints->slots.used)
        return KB_OVER_LIMIT;
    if (count == 0)
        return KB_OK;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(check_def(world, &defs[i]));
    KB_TRY(kb_joints_reserve(&world->runtime, joints, count, world->bodies.count));
    if (!world->def.contacts && joints->slots.count == 0)
        start_colliders(world);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t joint = kb_slots_take(&joints->slots);
        put_joint(world, joint, &defs[i]);
        if (ids)
            ids[i] = (kb_joint_id){joint, joints->slots.generation[joint]};
    }
    return KB_OK;
}

kb_status kb_world_add_joints(kb_world *world, const kb_joint_def *defs, uint32_t count,
                              kb_joint_id *ids) {
    KB_RETURN_IN_IEEE_MODE(add_joints(world, defs, count, ids));
}

kb_status kb_world_remove_joints(kb_world *world, const kb_joint_id *ids, uint32_t count) {
    KB_TRY(check_ids(world, ids, count));
    kb_joint_store *joints = &world->solver.joints;
    for (uint32_t i = 0; i < count; i++) {
        if (!kb_slots_hold(&joints->slots, ids[i].index, ids[i].generation))
            continue; // a batch may name a joint twice
        wake_bodies_of(world, ids[i].index);
        kb_unlink_joint(joints, ids[i].index);
        kb_slots_give_back(&joints->slots, ids[i].index);
    }
    return KB_OK;
}

static bool is_dynamic(const kb_world *world, uint32_t body) {
    return body != KB_NO_INDEX && (world->bodies.flags[body] & KB_FLAG_DYNAMIC);
}

static kb_joint_state state_of(const kb_world *world, uint32_t joint) {
    const kb_joint_store *joints = &world->solver.joints;
    const kb_joint_record *record = &joints->record[joint];
    const kb_joint_settings *settings = &joints->settings[joint];
    placed_joint placed = place_joint(world, joint);
    kb_vec3 error = separation_of(&placed);
    kb_joint_state state = {.attached = record->body[0] != KB_NO_INDEX,
                            .anchor = kb_add(placed.origin[0], placed.arm[0]),
                            .other_anchor = kb_add(placed.origin[1], placed.arm[1])};
    if (record->kind == KB_JOINT_DISTANCE) {
        state.position = kb_length(error) - settings->length;
        error =
            kb_v3(state.position - kb_clamp(state.position, settings->low, settings->high), 0, 0);
    } else if (record->kind == KB_JOINT_SLIDER) {
        error = kb_to_local(kb_quat_axes(placed.rotation[1]), error);
        state.position = error.z;
        error.z -= kb_clamp(error.z, settings->low, settings->high);
    } else if (record->kind != KB_JOINT_FIXED) {
        kb_joint_angles angles = kb_measure_joint_angles(joints, joint, placed.rotation);
        state.position = (float)(angles.twist * DEGREES_PER_RADIAN);
        state.swing =
            record->kind == KB_JOINT_BALL ? (float)(angles.swing * DEGREES_PER_RADIAN) : 0;
    }
    state.gap = kb_length(error);
    if (is_dynamic(world, record->body[0]) || is_dynamic(world, record->body[1])) {
        state.force = joints->outcome[joint].force;
        state.torque = joints->outcome[joint].torque;
    }
    return state;
}

static kb_status get_joints(const kb_world *world, const kb_joint_id *ids, uint32_t count,
                            kb_joint_state *states) {
    KB_TRY(count && !states ? KB_INVALID_ARGUMENT : check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++)
        states[i] = state_of(world, ids[i].index);
    return KB_OK;
}

kb_status kb_world_get_joints(const kb_world *world, const kb_joint_id *ids, uint32_t count,
                              kb_joint_state *states) {
    KB_RETURN_IN_IEEE_MODE(get_joints(world, ids, count, states));
}

// Setting the motor that a joint has already lets it sleep.
static kb_status set_motors(kb_world *world, const kb_joint_id *ids, uint32_t count,
                            const kb_joint_motor *motors) {
    KB_TRY(count && !motors ? KB_INVALID_ARGUMENT : check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++)
        if (!is_motor(motors[i].speed, motors[i].force))
            return KB_INVALID_ARGUMENT;
    const kb_joint_store *joints = &world->solver.joints;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t joint = ids[i].index;
        if (joints->record[joint].kind == KB_JOINT_FIXED ||
            (joints->settings[joint].motor_speed == to_limit(motors[i].speed) &&
             joints->settings[joint].motor_force == to_limit(motors[i].force)))
            continue;
        set_motor(world, joint, motors[i]);
        wake_bodies_of(world, joint);
    }
    return KB_OK;
}

kb_status kb_world_set_joint_motors(kb_world *world, const kb_joint_id *ids, uint32_t count,
                                    const kb_joint_motor *motors) {
    KB_RETURN_IN_IEEE_MODE(set_motors(world, ids, count, motors));
}
