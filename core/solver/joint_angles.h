// The angles of one joint, as the solver finds them.
#pragma once

#include "stores/joint_store.h"

typedef struct kb_joint_angles {
    float swing, twist; // radians
} kb_joint_angles;

// From the rotations of the two sides' frames in the world.
kb_joint_angles kb_measure_joint_angles(const kb_joint_store *joints, uint32_t joint,
                                        const kb_quat rotations[2]);
