// Shape sweeps: how far can a convex shape move in a straight line before it touches a body?
//
//     sweep.c        checks and prepares the sweeps, and gives each job batches of them
//     traversal.c    takes a batch through each BVH, nearest child first, to find candidate pairs
//     pairs.c        runs the kernels on the pairs, and keeps each sweep's first hit
//
// A sphere or a capsule against a triangle is the common pair, and has a kernel of its own:
// conservative advancement (Mirtich, "Impulse-based Dynamic Simulation of Rigid Body Systems",
// 1996) on the closed-form distance, in floats. Where floats cannot decide, and for all other
// pairs, the GJK ray cast of geometry/gjk.h is used.
//
// A pair's result depends on that pair alone, culling uses larger margins than the kernels, and the
// first hit is a minimum under a total order. So no result depends on the BVH or on the batch.
#pragma once

#include "bvh/scene.h"
#include <kinebench/sweeps.h>

// Allocates nothing. After a failure the hits are unspecified.
kb_status kb_sweep_scene(const kb_runtime *runtime, const kb_scene *scene, const kb_sweep *sweeps,
                         uint32_t count, kb_sweep_hit *hits);
