// How good a simulation is, judged from its poses alone. Two solvers never agree on where a body
// is, so ours and a peer's are both measured by these routines, which share no code with either's
// contacts or joints.
#pragma once

#include "workloads/blueprint.h"

// In metres. Each is that of the worst body or joint, and a NaN counts as infinitely bad.
typedef struct kb_quality {
    float escape;         // of a centre from the blueprint's bounds, or below its ground
    float sinking, drift; // vertical and sideways, in a scene that stands
    float joint_gap;
    float overshoot; // of a joint's limits, in degrees
} kb_quality;

// `poses` are those of all the blueprint's bodies.
KB_API kb_quality kb_measure_quality(const kb_blueprint *blueprint, const kb_pose *poses);

// What our own workloads may reach.
KB_API kb_quality kb_quality_limits(const kb_blueprint *blueprint);

// What is wrong, or NULL when every measure is within its limit.
KB_API const char *kb_quality_fault(kb_quality quality, kb_quality limits);

// A body's penetration is its deepest in any other body or triangle, but one that it is joined to.
typedef struct kb_penetration {
    float deepest;
    float mean; // of all dynamic bodies
} kb_penetration;

// This takes as long as many steps, so the workloads leave it to the peers' program and the tests.
// The poses must be finite.
KB_API kb_status kb_measure_penetration(const kb_blueprint *blueprint, const kb_pose *poses,
                                        kb_penetration *penetration);
