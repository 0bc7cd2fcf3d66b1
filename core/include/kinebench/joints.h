// Joints between a world's bodies. docs/mechanics.md has the rules.
#pragma once

#include <kinebench/bodies.h>

typedef struct kb_joint_id {
    uint32_t index, generation;
} kb_joint_id;

typedef enum kb_joint_kind {
    KB_JOINT_BALL = 0, // turns every way about the anchor
    KB_JOINT_HINGE,    // turns about the axis
    KB_JOINT_SLIDER,   // moves along the axis, and does not turn
    KB_JOINT_FIXED,
    KB_JOINT_DISTANCE, // a rod from the anchor on `body` to `other_anchor` on `other`
} kb_joint_kind;

// Anchors and the axis are in the world, as the bodies are when the joint is added. The joint's
// position is 0 at that pose. It is the angle of `body` about the axis for a hinge, and its twist
// about the axis for a ball, in degrees. For a slider it is its travel along the axis, and for a
// distance joint the growth of its length, in metres. A field that does not apply to the kind is
// not read.
//
// The two bodies must differ, and at least one must be dynamic when the joint is added.
typedef struct kb_joint_def {
    kb_joint_kind kind; // [ball]
    kb_body_id body;
    kb_body_id other; // all zeros for the world
    kb_vec3 anchor;
    kb_vec3 other_anchor; // of a distance joint
    kb_vec3 axis;         // [0, 1, 0] any length but 0
    // [-INFINITY, INFINITY] of the position; low <= high. A hinge counts whole turns. A ball's
    // twist is from -180 to 180, and its limits must allow some of that. A distance joint's must
    // allow a length of 0 or more; without a finite limit or a motor, it keeps its length.
    float low, high;
    float cone;        // [180] 0 to 180 degrees by which a ball may swing from its axis
    float motor_speed; // of the position, in radians or metres a second
    float motor_force; // the most that the motor gives, in N·m or N; 0 is no motor
    bool collide;      // the two bodies have contacts with each other
} kb_joint_def;

// A joint is detached when one of its bodies dies, and keeps its id until it is removed.
typedef struct kb_joint_state {
    bool attached;
    float position;               // see kb_joint_def
    float swing;                  // of a ball from its axis, in degrees
    kb_vec3 anchor, other_anchor; // where each body now holds its anchor, in the world
    float gap;                    // metres by which the anchors are from where the joint allows
    // On `body`, at its anchor and in world axes, with limits and motor. They are the means over
    // the last step in which it was awake.
    kb_vec3 force, torque;
} kb_joint_state;

typedef struct kb_joint_motor {
    float speed, force; // as motor_speed and motor_force
} kb_joint_motor;

KB_API kb_joint_def kb_default_joint_def(void);

// `ids` may be NULL.
KB_API kb_status kb_world_add_joints(kb_world *world, const kb_joint_def *defs, uint32_t count,
                                     kb_joint_id *ids);
KB_API kb_status kb_world_remove_joints(kb_world *world, const kb_joint_id *ids, uint32_t count);
KB_API kb_status kb_world_get_joints(const kb_world *world, const kb_joint_id *ids, uint32_t count,
                                     kb_joint_state *states);
KB_API kb_status kb_world_set_joint_motors(kb_world *world, const kb_joint_id *ids, uint32_t count,
                                           const kb_joint_motor *motors);
