// Short ways to make and read joints, for the joint suites.
#pragma once

#include "stage.h"

#define THE_WORLD ((kb_body_id){0, 0})
#define RAGDOLL_BODIES 10U

kb_body_def weighing(kb_body_def def, float mass);

// Its axis is z.
kb_joint_def joint_at(kb_joint_kind kind, kb_body_id body, kb_body_id other, kb_vec3 anchor);
kb_joint_def limited(kb_joint_def def, float low, float high);
kb_joint_def motorised(kb_joint_def def, float speed, float force);

kb_joint_id join(kb_world *world, kb_joint_def def);
kb_joint_state joint_state(const kb_world *world, kb_joint_id id);
float widest_gap(const kb_world *world, const kb_joint_id *ids, uint32_t count);

// Capsules in the xy plane, with their arms out. It has one joint fewer than it has bodies.
void add_ragdoll(kb_world *world, kb_pose pelvis, kb_body_id *bodies, kb_joint_id *joints);
