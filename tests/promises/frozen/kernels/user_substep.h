#pragma once

#include "simd/vectors.h"
#include "user.h"

static void substep(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_tether_host *host = context;
    const kb_tether_columns c = host->columns;
    kb_floats zero = kb_splat(0);
    for (size_t i = begin; i < end; i += KB_LANES) {
        kb_floats scale = kb_load(c.inverse_mass + i) * host->h, length = kb_load(c.length + i);
        kb_floats drag = kb_load(c.tangential_damping + i) * scale;
        kb_wide3 position = kb_wide_load(c.position, i), velocity = kb_wide_load(c.velocity, i);
        kb_wide3 offset = kb_wide_sub(position, kb_wide_load(c.anchor, i));
        kb_floats distance = kb_wide_length(offset), inverse = 1.0F / distance;
        kb_floats speed = kb_wide_dot(offset, velocity) * inverse;
        kb_floats tension = kb_load(c.stiffness + i) * scale * (distance - length) +
                            kb_load(c.damping + i) * scale * speed;
        tension = kb_select(kb_greater(distance, length), kb_lanes_max(tension, zero), zero);
        kb_wide3 pull = kb_wide_scale(offset, (tension - drag * speed) * inverse);
        velocity = kb_wide_sub(kb_wide_add(velocity, kb_wide_splat(host->fall)),
                               kb_wide_add_scaled(pull, velocity, drag));
        kb_wide_store(c.position, i, kb_wide_add_scaled(position, velocity, kb_splat(host->h)));
        kb_wide_store(c.velocity, i, velocity);
    }
}

const user_kernels KB_KERNELS(user_kernels) = {substep};
