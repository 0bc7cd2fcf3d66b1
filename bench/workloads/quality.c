#include "workloads/quality.h"

static void keep_worst(float *worst, float value) {
    *worst = isnan(value) ? INFINITY : kb_max(*worst, value);
}

static void measure_body(kb_quality *quality, const kb_blueprint *blueprint, kb_vec3 start,
                         kb_pose pose) {
    kb_vec3 now = pose.position, shift = kb_sub(now, start);
    kb_quat q = pose.rotation;
    if (!isfinite(now.x + now.y + now.z + q.x + q.y + q.z + q.w)) {
        quality->escape = INFINITY;
        return;
    }
    kb_vec3 inside = kb_highest(kb_lowest(now, blueprint->high), blueprint->low);
    keep_worst(&quality->escape, kb_length(kb_sub(now, inside)));
    if (blueprint->ground.vertices)
        keep_worst(&quality->escape, kb_ground_height(&blueprint->ground, now) - now.y);
    if (blueprint->stands) {
        keep_worst(&quality->sinking, fabsf(shift.y));
        keep_worst(&quality->drift, kb_length(kb_v3(shift.x, 0, shift.z)));
    }
}

static kb_quat inverse(kb_quat q) {
    return (kb_quat){-q.x, -q.y, -q.z, q.w};
}

// The rotation that has taken a body from its start to `pose`.
static kb_quat turn_of(const kb_body_def *start, kb_pose pose) {
    return kb_quat_normalize(kb_quat_multiply(pose.rotation, inverse(start->rotation)));
}

// Where a point of the starting scene has moved to with a body.
static kb_vec3 carried(const kb_body_def *start, kb_pose pose, kb_vec3 point) {
    return kb_add(pose.position, kb_rotate(turn_of(start, pose), kb_sub(point, start->position)));
}

// Of the rotation whose half angle has this sine and cosine.
static float degrees_of(float sine, float cosine) {
    return 360 / KB_PI * atan2f(sine, cosine);
}

// The relative rotation is split into a twist about the axis and a swing of the axis. A hinge may
// not swing at all.
static void measure_joint(kb_quality *quality, const kb_blueprint *blueprint, const kb_pose *poses,
                          const kb_joint_def *joint) {
    const kb_body_def *a = &blueprint->bodies[joint->body.index];
    const kb_body_def *b = &blueprint->bodies[joint->other.index];
    kb_pose pose_a = poses[joint->body.index], pose_b = poses[joint->other.index];
    keep_worst(&quality->joint_gap, kb_length(kb_sub(carried(a, pose_a, joint->anchor),
                                                     carried(b, pose_b, joint->anchor))));

    kb_quat q = kb_quat_multiply(inverse(turn_of(b, pose_b)), turn_of(a, pose_a));
    kb_vec3 axis = kb_normalize(joint->axis), vector = {q.x, q.y, q.z};
    float along = kb_dot(vector, axis), across = kb_length(kb_cross(vector, axis));
    float twist = degrees_of(q.w < 0 ? -along : along, fabsf(q.w));
    float swing = degrees_of(across, sqrtf(along * along + q.w * q.w));
    keep_worst(&quality->overshoot, kb_max(joint->low - twist, twist - joint->high));
    keep_worst(&quality->overshoot, joint->kind == KB_JOINT_BALL ? swing - joint->cone : swing);
}

kb_quality kb_measure_quality(const kb_blueprint *blueprint, const kb_pose *poses) {
    kb_quality quality = {0};
    for (uint32_t i = 0; i < blueprint->dynamic_count; i++)
        measure_body(&quality, blueprint, blueprint->bodies[i].position, poses[i]);
    for (uint32_t i = 0; i < blueprint->joint_count; i++)
        measure_joint(&quality, blueprint, poses, &blueprint->joints[i]);
    return quality;
}

// A wall may sink by a centimetre for each of its ten boxes. On a user's mesh, a ragdoll may fall
// far, and catch a limb on an edge.
kb_quality kb_quality_limits(const kb_blueprint *blueprint) {
    bool is_gentle = blueprint->ground.vertices != NULL;
    return (kb_quality){.sinking = 0.1F + blueprint->give,
                        .drift = 0.02F + blueprint->give,
                        .joint_gap = is_gentle ? 0.05F : 0.25F,
                        .overshoot = is_gentle ? 45 : 180};
}

const char *kb_quality_fault(kb_quality quality, kb_quality limits) {
    if (quality.escape > limits.escape)
        return "a body went through the ground or a wall, or flew away";
    if (quality.sinking > limits.sinking || quality.drift > limits.drift)
        return "a stack of boxes did not stand";
    if (quality.joint_gap > limits.joint_gap)
        return "a joint came apart";
    return quality.overshoot > limits.overshoot ? "a joint turned far past its limit" : NULL;
}
