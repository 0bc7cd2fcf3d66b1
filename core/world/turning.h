// How bodies turn.
#pragma once

#include "stores/body_store.h"
#include <kinebench/world.h>

// The inverse of an inertia tensor in world axes.
typedef struct kb_inverse_inertia {
    float xx, yy, zz, xy, xz, yz;
} kb_inverse_inertia;

kb_inverse_inertia kb_inverse_inertia_of(const kb_body_store *bodies, uint32_t body,
                                         kb_quat rotation);
kb_vec3 kb_over_inertia(kb_inverse_inertia m, kb_vec3 v);

// The body must be dynamic.
void kb_add_angular_impulse(const kb_body_store *bodies, uint32_t body, kb_vec3 impulse);

// These go around the substeps. They spend the torques, and keep planar bodies in their planes.
void kb_begin_turning(kb_world *world);
void kb_end_turning(kb_world *world);
