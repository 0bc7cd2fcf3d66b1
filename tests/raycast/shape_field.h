// Bodies of every solid shape, for rays to be cast at.
#pragma once

#include "support/runtimes.h"
#include <kinebench/bodies.h>

enum {
    BODIES = 40,
    KINDS = 5 // body i is of kind i % KINDS
};

// Every random choice comes from here.
extern kb_random dice;
float between(float low, float high);
kb_vec3 within(float reach);

kb_geometry *box_hull(kb_vec3 centre, kb_vec3 half);
// Takes over the references to the parts' hulls.
kb_geometry *compound_of(const kb_convex *parts, uint32_t count);
// A static one.
kb_body_def body_of(kb_shape shape, const kb_geometry *geometry, kb_vec3 position);

// Makes BODIES of them, of which every second is kinematic and moves.
void make_bodies(kb_body_def *defs, kb_vec3 centre);
void release_bodies(const kb_body_def *defs, uint32_t count);

// It has no contacts, and a history of 4 steps.
kb_world *world_of(const kb_runtime *runtime, const kb_body_def *defs, uint32_t count);
