// The joints, as SoA columns by the index of their ids. The solver reads joints in the order of
// their colours, so an item of a column is one or two rows of four floats, for kb_load_rows.
#pragma once

#include "base/array.h"
#include "stores/columns.h"
#include <kinebench/joints.h>

// A limit that is never reached. It is finite, so that a mass of 0 times it is 0.
#define KB_NO_LIMIT 1e18F

// Where one side holds the joint: in its body's principal frame, or in the world if it has no body.
// Side 0 is kb_joint_def's `body`, and side 1 is its `other`.
typedef struct kb_joint_frame {
    kb_vec3 anchor;
    float unused;
    kb_quat rotation; // its z is the joint's axis
} kb_joint_frame;

// What the joint allows, in radians and metres. A fixed joint is a hinge whose limits are both 0,
// and a hinge is a ball whose cone is 0.
typedef struct kb_joint_settings {
    float low, high, motor_speed, motor_force;
    float cone;
    float length;       // of a distance joint, at position 0
    float counts_turns; // 1 for a hinge, and otherwise 0
    float is_distance;  // 1 or 0
} kb_joint_settings;

// Those of the last substep, on side 0, which warm start the next step.
typedef struct kb_joint_impulses {
    kb_vec3 linear;  // at the anchor
    float stiffness; // of the spring that gave them, over that of the world's own substeps
    kb_vec3 angular;
    float axial; // the part that the limits and the motor gave
} kb_joint_impulses;

// What the last step found.
typedef struct kb_joint_outcome {
    kb_vec3 force;
    float position; // from which a hinge goes on counting its turns
    kb_vec3 torque;
    float strain; // see solver/joint_solver.h
} kb_joint_outcome;

// A joint has two ends, numbered 2 * joint + side. Each body keeps a doubly linked list of the ends
// on it.
typedef struct kb_joint_record {
    uint32_t body[2]; // KB_NO_INDEX for the world, and for both sides of a detached joint
    uint32_t next_end[2], previous_end[2];
    uint8_t kind;   // a kb_joint_kind
    uint8_t colour; // the solver's
    bool collide;
    bool is_rod; // a distance joint without limits: it keeps its length unless it has a motor
} kb_joint_record;

// All zeros is empty.
typedef struct kb_joint_store {
    kb_table table;
    kb_joint_record *record;
    kb_joint_frame *frame[2];
    kb_joint_settings *settings;
    kb_joint_impulses *impulses;
    kb_joint_outcome *outcome;

    kb_slots slots;
    kb_u32_array first_end; // by body, up to the highest that has had a joint
} kb_joint_store;

// Makes room for `more` joints, on bodies below `body_limit`.
kb_status kb_joints_reserve(const kb_runtime *runtime, kb_joint_store *joints, uint32_t more,
                            uint32_t body_limit);
kb_status kb_joints_copy(const kb_runtime *runtime, kb_joint_store *to, const kb_joint_store *from);
void kb_joints_free(const kb_runtime *runtime, kb_joint_store *joints);
uint64_t kb_joints_checksum(const kb_joint_store *joints, uint64_t checksum);

// These put a joint into the lists of its record's bodies, and take it out again.
void kb_link_joint(kb_joint_store *joints, uint32_t joint);
void kb_unlink_joint(kb_joint_store *joints, uint32_t joint);

// Both give KB_NO_INDEX at the end of a list.
static inline uint32_t kb_first_joint_end(const kb_joint_store *joints, uint32_t body) {
    return body < joints->first_end.count ? joints->first_end.at[body] : KB_NO_INDEX;
}

static inline uint32_t kb_next_joint_end(const kb_joint_store *joints, uint32_t end) {
    return joints->record[end / 2].next_end[end % 2];
}

static inline bool kb_is_jointed(const kb_joint_store *joints, uint32_t body) {
    return kb_first_joint_end(joints, body) != KB_NO_INDEX;
}

// The body at the joint's other end, or KB_NO_INDEX for the world.
static inline uint32_t kb_joint_partner(const kb_joint_store *joints, uint32_t end) {
    return joints->record[end / 2].body[1 - end % 2];
}

static inline bool kb_is_sliding_joint(const kb_joint_record *record) {
    return record->kind == KB_JOINT_SLIDER || record->kind == KB_JOINT_DISTANCE;
}

// Whether a joint keeps two bodies from colliding. It would be in both of their lists, so the
// search ends with the shorter one.
static inline bool kb_joint_stops_contacts(const kb_joint_store *joints, uint32_t a, uint32_t b) {
    uint32_t of_a = kb_first_joint_end(joints, a), of_b = kb_first_joint_end(joints, b);
    for (; of_a != KB_NO_INDEX && of_b != KB_NO_INDEX;
         of_a = kb_next_joint_end(joints, of_a), of_b = kb_next_joint_end(joints, of_b))
        if ((kb_joint_partner(joints, of_a) == b && !joints->record[of_a / 2].collide) ||
            (kb_joint_partner(joints, of_b) == a && !joints->record[of_b / 2].collide))
            return true;
    return false;
}
