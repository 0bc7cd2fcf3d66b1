// The solver's record of each body: its cached pose, its fat AABB and its time at rest.
#pragma once

#include "solver/solver.h"

#define KB_MAX_POSE_TOLERANCE 0.002F        // metres
#define KB_FAT_MARGIN 0.04F                 // metres
#define KB_MAX_FAT_ROOM (8 * KB_FAT_MARGIN) // on both sides together, before it is fitted again
#define KB_REST_SPEED 0.02F                 // of any point of the surface

kb_status kb_copy_colliders(const kb_runtime *runtime, kb_collider_store *to,
                            const kb_collider_store *from);

// colliders.c: brings an isolated body's record up to date for the present step.
void kb_end_isolation(const kb_step *step, uint32_t body);
