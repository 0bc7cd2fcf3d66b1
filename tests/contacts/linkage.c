#include "linkage.h"

kb_body_def weighing(kb_body_def def, float mass) {
    def.mass = mass;
    return def;
}

kb_joint_def joint_at(kb_joint_kind kind, kb_body_id body, kb_body_id other, kb_vec3 anchor) {
    kb_joint_def def = kb_default_joint_def();
    def.kind = kind;
    def.body = body;
    def.other = other;
    def.anchor = anchor;
    def.axis = kb_v3(0, 0, 1);
    return def;
}

kb_joint_def limited(kb_joint_def def, float low, float high) {
    def.low = low;
    def.high = high;
    return def;
}

kb_joint_def motorised(kb_joint_def def, float speed, float force) {
    def.motor_speed = speed;
    def.motor_force = force;
    return def;
}

kb_joint_id join(kb_world *world, kb_joint_def def) {
    kb_joint_id id;
    assert_ok(kb_world_add_joints(world, &def, 1, &id));
    return id;
}

kb_joint_state joint_state(const kb_world *world, kb_joint_id id) {
    kb_joint_state state;
    assert_ok(kb_world_get_joints(world, &id, 1, &state));
    return state;
}

float widest_gap(const kb_world *world, const kb_joint_id *ids, uint32_t count) {
    float widest = 0;
    for (uint32_t i = 0; i < count; i++) {
        float gap = joint_state(world, ids[i]).gap;
        assert_true(gap >= 0);
        widest = kb_max(widest, gap);
    }
    return widest;
}

// A bone starts at its joint, and points `turn` degrees from y. A cone of 0 is a hinge.
static const struct bone {
    float x, y, turn, length, radius, mass, cone;
    uint32_t parent;
} skeleton[RAGDOLL_BODIES] = {
    {0, 0, 0, 0.6F, 0.14F, 30, 0, 0},           {0, 0.6F, 0, 0.26F, 0.1F, 5, 35, 0},
    {0.15F, 0.45F, -90, 0.3F, 0.05F, 2, 80, 0}, {0.45F, 0.45F, -90, 0.35F, 0.04F, 1.5F, 0, 2},
    {-0.15F, 0.45F, 90, 0.3F, 0.05F, 2, 80, 0}, {-0.45F, 0.45F, 90, 0.35F, 0.04F, 1.5F, 0, 4},
    {0.1F, 0, 180, 0.45F, 0.07F, 7, 60, 0},     {0.1F, -0.45F, 180, 0.45F, 0.05F, 4, 0, 6},
    {-0.1F, 0, 180, 0.45F, 0.07F, 7, 60, 0},    {-0.1F, -0.45F, 180, 0.45F, 0.05F, 4, 0, 8},
};

void add_ragdoll(kb_world *world, kb_pose pelvis, kb_body_id *bodies, kb_joint_id *joints) {
    for (uint32_t i = 0; i < RAGDOLL_BODIES; i++) {
        const struct bone *bone = &skeleton[i];
        kb_quat rotation =
            kb_quat_multiply(pelvis.rotation, kb_quat_from_axis(kb_v3(0, 0, 1), bone->turn));
        kb_axes axes = kb_quat_axes(rotation);
        kb_vec3 anchor =
            kb_add(pelvis.position, kb_rotate(pelvis.rotation, kb_v3(bone->x, bone->y, 0)));
        kb_body_def body = capsule(kb_add_scaled(anchor, axes.y, bone->length / 2), bone->radius,
                                   bone->length / 2 - bone->radius);
        body.rotation = rotation;
        body.mass = bone->mass;
        bodies[i] = add(world, body);
        if (i == 0)
            continue;
        bool is_ball = bone->cone > 0;
        kb_joint_def joint = joint_at(is_ball ? KB_JOINT_BALL : KB_JOINT_HINGE, bodies[i],
                                      bodies[bone->parent], anchor);
        joint.axis = is_ball ? axes.y : axes.x;
        joint.cone = bone->cone;
        joints[i - 1] = join(world, is_ball ? limited(joint, -30, 30) : limited(joint, -5, 130));
    }
}
