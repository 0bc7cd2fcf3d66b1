// Checks by meaning: whether another kernel's answer is right, though its order and its rounding
// may differ from ours. Where the two answers differ, the geometry decides, so a case that could go
// either way passes. docs/your-kernel.md states the rules.
#pragma once

#include "common/error.h"
#include "workloads/task.h"

#include <kinebench/kernel.h>

#define KB_TOLERANCE 1e-3F // metres, of a hit or a position
#define KB_ROUNDING 4e-6F  // of the largest coordinate: what float arithmetic can lose

typedef struct kb_trial {
    const kb_runtime *runtime;
    const kb_task *ours;   // the input, and our answer
    const kb_task *theirs; // only an answer
    const kb_kernel_bodies *bodies;
    bool is_exact; // nothing is tolerated but another order
    kb_error *mismatch;
} kb_trial;

typedef struct kb_check {
    // A hash of the answer, whatever its order. It reads no more than a malformed answer has.
    uint64_t (*fingerprint)(const kb_task *input, const kb_task *answer);
    // Describes the first mismatch, if there is one. A wrong answer is no failure.
    kb_status (*compare)(const kb_trial *trial);
} kb_check;

extern const kb_check kb_pair_check, kb_query_check;
extern const kb_check kb_closest_hit_check, kb_any_hit_check, kb_path_check;

// A sphere or a box of a kb_shapes.
typedef struct kb_checked_solid {
    bool is_sphere;
    kb_vec3 centre, half;
    kb_axes axes;
} kb_checked_solid;

kb_checked_solid kb_solid_at(const kb_shapes *shapes, uint32_t body);

// From the solid's surface; negative inside it.
float kb_signed_distance(const kb_checked_solid *solid, kb_vec3 point);

// "(1, 2.5, 3)", with every digit that a float has.
typedef struct kb_point_text {
    char text[56];
} kb_point_text;

kb_point_text kb_write_point(kb_vec3 point);
