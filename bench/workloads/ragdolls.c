// The scene of contacts.ragdolls. The ragdolls of a heap start flat, one above another, and fall
// across each other. The lowest has landed when the timed steps begin.
#include "workloads/contacts.h"
#include "workloads/debris.h"
#include "workloads/streams.h"

#include <stdlib.h>

#define DOLLS_IN_A_HEAP 5
#define HEAP_BODIES (DOLLS_IN_A_HEAP * KB_RAGDOLL_BODIES)
#define REACH 1.0F       // of a flat ragdoll, from its pelvis
#define THICKNESS 0.36F  // and with its feet
#define MOST_OFFSET 0.2F // of a pelvis from the middle of its heap
#define DENSITY 1000.0F

// A capsule, and the joint to its parent. The figure stands along y with its arms out, and faces z.
typedef struct bone {
    kb_vec3 from, to;
    float radius;
    uint32_t parent;
    kb_vec3 anchor, axis;
    float cone; // 0 for a hinge
    float low, high;
} bone;

// It weighs 69 kg. A parent comes before its children.
static const bone skeleton[KB_RAGDOLL_BODIES] = {
    // The pelvis, the abdomen, the chest and the head.
    {{-0.07F, 0, 0}, {0.07F, 0, 0}, .radius = 0.11F},
    {{-0.05F, 0.17F, 0}, {0.05F, 0.17F, 0}, 0.1F, 0, {0, 0.085F, 0}, {0, 1, 0}, 25, -20, 20},
    {{-0.08F, 0.36F, 0}, {0.08F, 0.36F, 0}, 0.12F, 1, {0, 0.26F, 0}, {0, 1, 0}, 25, -20, 20},
    {{0, 0.6F, 0}, {0, 0.66F, 0}, 0.1F, 2, {0, 0.49F, 0}, {0, 1, 0}, 35, -50, 50},
    // Each upper arm and forearm.
    {{0.25F, 0.42F, 0}, {0.45F, 0.42F, 0}, 0.05F, 2, {0.2F, 0.42F, 0}, {1, 0, 0}, 80, -45, 45},
    {{0.55F, 0.42F, 0}, {0.8F, 0.42F, 0}, 0.045F, 4, {0.5F, 0.42F, 0}, {0, -1, 0}, 0, -5, 135},
    {{-0.25F, 0.42F, 0}, {-0.45F, 0.42F, 0}, 0.05F, 2, {-0.2F, 0.42F, 0}, {-1, 0, 0}, 80, -45, 45},
    {{-0.55F, 0.42F, 0}, {-0.8F, 0.42F, 0}, 0.045F, 6, {-0.5F, 0.42F, 0}, {0, 1, 0}, 0, -5, 135},
    // Each thigh, shin and foot.
    {{0.1F, -0.15F, 0}, {0.1F, -0.43F, 0}, 0.075F, 0, {0.1F, -0.07F, 0}, {0, -1, 0}, 60, -25, 25},
    {{0.1F, -0.57F, 0}, {0.1F, -0.85F, 0}, 0.055F, 8, {0.1F, -0.5F, 0}, {1, 0, 0}, 0, -5, 130},
    {{0.1F, -0.94F, 0}, {0.1F, -0.94F, 0.13F}, 0.04F, 9, {0.1F, -0.9F, 0}, {1, 0, 0}, 0, -25, 35},
    {{-0.1F, -0.15F, 0},
     {-0.1F, -0.43F, 0},
     0.075F,
     0,
     {-0.1F, -0.07F, 0},
     {0, -1, 0},
     60,
     -25,
     25},
    {{-0.1F, -0.57F, 0}, {-0.1F, -0.85F, 0}, 0.055F, 11, {-0.1F, -0.5F, 0}, {1, 0, 0}, 0, -5, 130},
    {{-0.1F, -0.94F, 0},
     {-0.1F, -0.94F, 0.13F},
     0.04F,
     12,
     {-0.1F, -0.9F, 0},
     {1, 0, 0},
     0,
     -25,
     35},
};

// Of a whole ragdoll, at its pelvis.
typedef struct placement {
    kb_pose pose;
    kb_motion motion;
} placement;

static kb_vec3 placed(const placement *doll, kb_vec3 point) {
    return kb_add(doll->pose.position, kb_rotate(doll->pose.rotation, point));
}

static kb_body_def capsule_of(const bone *part, const placement *doll) {
    kb_vec3 along = kb_sub(part->to, part->from);
    kb_body_def body = kb_default_body_def();
    body.shape = KB_SHAPE_CAPSULE;
    body.radius = part->radius;
    body.half_height = kb_length(along) / 2;
    body.mass = DENSITY * kb_capsule_volume(body.radius, body.half_height);
    body.position = placed(doll, kb_add_scaled(part->from, along, 0.5F));
    // Every bone is along y, or at right angles to it.
    body.rotation = kb_quat_multiply(doll->pose.rotation,
                                     kb_quat_from_axis(kb_cross(kb_v3(0, 1, 0), along), 90));
    body.angular_velocity = doll->motion.angular_velocity;
    body.velocity =
        kb_add(doll->motion.velocity,
               kb_cross(body.angular_velocity, kb_sub(body.position, doll->pose.position)));
    return body;
}

static kb_joint_def joint_of(const bone *part, const placement *doll) {
    kb_joint_def joint = kb_default_joint_def();
    joint.kind = part->cone > 0 ? KB_JOINT_BALL : KB_JOINT_HINGE;
    joint.anchor = placed(doll, part->anchor);
    joint.axis = kb_rotate(doll->pose.rotation, part->axis);
    joint.cone = part->cone;
    joint.low = part->low;
    joint.high = part->high;
    return joint;
}

// Face up or face down, with any heading.
static placement place_doll(kb_vec3 heap, uint32_t layer, kb_random *random) {
    const kb_vec3 offset = {MOST_OFFSET, 0, MOST_OFFSET};
    placement doll;
    doll.pose.position = kb_add(heap, kb_random_point(random, kb_scale(offset, -1), offset));
    doll.pose.position.y += THICKNESS * ((float)layer - (DOLLS_IN_A_HEAP - 1) / 2.0F);
    kb_quat flat = kb_quat_from_axis(kb_v3(1, 0, 0), kb_random_below(random, 2) ? 90 : -90);
    kb_quat heading = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(random, 0, 360));
    doll.pose.rotation = kb_quat_multiply(heading, flat);
    doll.motion.velocity = kb_random_point(random, kb_v3(-0.5F, 0, -0.5F), kb_v3(0.5F, 0, 0.5F));
    doll.motion.angular_velocity = kb_random_direction(random);
    return doll;
}

// The last ragdoll lacks some limbs when the bodies run out.
static void append_doll(kb_blueprint *blueprint, const placement *doll, uint32_t bodies) {
    uint32_t pelvis = blueprint->body_count;
    for (uint32_t i = 0; i < KB_RAGDOLL_BODIES && pelvis + i < bodies; i++) {
        kb_append_body(blueprint, capsule_of(&skeleton[i], doll));
        if (i == 0)
            continue;
        kb_joint_def joint = joint_of(&skeleton[i], doll);
        joint.body.index = pelvis + i;
        joint.other.index = pelvis + skeleton[i].parent;
        blueprint->joints[blueprint->joint_count++] = joint;
    }
}

kb_status kb_generate_ragdolls(kb_blueprint *blueprint, const kb_workload_setup *setup) {
    uint32_t bodies = setup->mesh ? KB_BODIES_ON_A_MESH : setup->size;
    kb_spaces heaps = {
        .count = (bodies + HEAP_BODIES - 1) / HEAP_BODIES,
        .half_extents = {REACH + MOST_OFFSET, THICKNESS * DOLLS_IN_A_HEAP / 2, REACH + MOST_OFFSET},
        .pitch = 3,
        .height = 0.8F};
    kb_random random = kb_open_stream(setup->seed, KB_STREAM_RAGDOLLS);
    kb_vec3 *centres = NULL;
    kb_status status = kb_open_blueprint(blueprint, bodies + 1, bodies);
    if (status == KB_OK)
        status = kb_lay_out_level(blueprint, setup, &heaps, &random, &centres);
    bodies = heaps.count * HEAP_BODIES < bodies ? heaps.count * HEAP_BODIES : bodies;
    for (uint32_t i = 0; status == KB_OK && blueprint->body_count < bodies; i++) {
        placement doll = place_doll(centres[i / DOLLS_IN_A_HEAP], i % DOLLS_IN_A_HEAP, &random);
        append_doll(blueprint, &doll, bodies);
    }
    if (status == KB_OK)
        kb_append_level(blueprint, setup->mesh);
    free(centres);
    blueprint->lead_in = 20;
    return status;
}
