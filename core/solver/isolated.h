// An isolated body is a dynamic one that moves, has no contact pair and holds no chain. Nothing
// reads its records in colliders.c, so they are left stale, and all that it needs in a step is a
// fat AABB for the pair search. These kernels fit that from the body store's SoA columns, to the
// same bits as colliders.c would for a sphere or a box. Any other shape counts as the box of its
// `size`. A compound is never isolated, since the pair search reads its record.
//
// A body is isolated at the end of a step. That ends when a search gives it a pair, when the user
// disturbs it, when it slows down, or when it leaves its fat AABB within a step.
#pragma once

#include "solver/colliders.h"

// Over this squared speed a body is not at rest, and has its pose cached in every step.
static inline float kb_least_isolated_square(const kb_step *step) {
    float speed = 1.01F * kb_max(KB_REST_SPEED, KB_MAX_POSE_TOLERANCE / step->dt);
    return speed * speed;
}

// Both take the chunk that starts at body `first`, and return a bit for each body that is still
// isolated. The other awake bodies are left to colliders.c.
typedef struct kb_isolated_kernels {
    // Keeps their poses and fits their fat AABBs. It sets `*changed` if any AABB changes.
    uint64_t (*start_step)(const kb_step *step, uint32_t first, bool *changed);
    uint64_t (*finish_step)(const kb_step *step, uint32_t first);
} kb_isolated_kernels;

KB_DECLARE_KERNELS(kb_isolated_kernels)
