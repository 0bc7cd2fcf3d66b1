// The substep that all variants of springs.tether share, and its loop over SoA columns. With one
// lane it is scalar code, so the variants differ in nothing but layout and width.
#pragma once

#include "simd/vectors.h"
#include "variants/tethers/kernels.h"

typedef struct tether_lanes {
    kb_wide3 position, velocity, anchor;
    kb_floats length;
    kb_floats stiffness, damping, drag; // times h/m
} tether_lanes;

// The operations of core/springs, in its order, less the options that this workload does not use.
KB_INLINE void take_substep(tether_lanes *t, float h, kb_vec3 fall) {
    kb_floats zero = kb_splat(0);
    kb_wide3 offset = kb_wide_sub(t->position, t->anchor);
    kb_floats distance = kb_wide_length(offset), inverse = 1.0F / distance;
    kb_floats radial_speed = kb_wide_dot(offset, t->velocity) * inverse;
    kb_floats tension = t->stiffness * (distance - t->length) + t->damping * radial_speed;
    tension = kb_select(kb_greater(distance, t->length), kb_lanes_max(tension, zero), zero);
    kb_wide3 pull = kb_wide_add_scaled(
        kb_wide_scale(offset, (tension - t->drag * radial_speed) * inverse), t->velocity, t->drag);
    t->velocity = kb_wide_sub(kb_wide_add(t->velocity, kb_wide_splat(fall)), pull);
    t->position = kb_wide_add_scaled(t->position, t->velocity, kb_splat(h));
}

static void substep_columns(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_tether_host *host = context;
    const kb_tether_columns c = host->columns;
    float h = host->h;
    kb_vec3 fall = host->fall;
    for (size_t i = begin; i < end; i += KB_LANES) {
        kb_floats scale = kb_load(c.inverse_mass + i) * h;
        tether_lanes t = {.position = kb_wide_load(c.position, i),
                          .velocity = kb_wide_load(c.velocity, i),
                          .anchor = kb_wide_load(c.anchor, i),
                          .length = kb_load(c.length + i),
                          .stiffness = kb_load(c.stiffness + i) * scale,
                          .damping = kb_load(c.damping + i) * scale,
                          .drag = kb_load(c.tangential_damping + i) * scale};
        take_substep(&t, h, fall);
        kb_wide_store(c.position, i, t.position);
        kb_wide_store(c.velocity, i, t.velocity);
    }
}

const kb_tether_kernels KB_KERNELS(kb_tether_kernels) = {substep_columns};
