// The stages of bodies, a vector at a time. Each term is worked out only if some lane has its flag,
// and lands only in those lanes, so a body's bits never depend on its neighbours.
#include "springs/spring_lanes.h"

KB_INLINE kb_wide3 add_force(kb_wide3 velocity, kb_mask lanes, float *const force[3], size_t at,
                             kb_floats scale) {
    return kb_wide_select(lanes, kb_wide_add_scaled(velocity, kb_wide_load(force, at), scale),
                          velocity);
}

KB_INLINE kb_wide3 accelerated(const kb_body_store *bodies, const kb_substep *substep, size_t at,
                               kb_ints flags, kb_wide3 before) {
    kb_floats scale = kb_load(bodies->inverse_mass + at) * substep->h;
    kb_wide3 velocity = kb_wide_add_scaled(before, kb_wide_splat(substep->fall),
                                           kb_load(bodies->gravity_scale + at));
    kb_mask tethered = kb_flagged(flags, KB_FLAG_TETHERED);
    if (kb_any(tethered)) {
        kb_wide3 offset =
            kb_wide_sub(kb_wide_load(bodies->position, at), kb_wide_load(bodies->anchor, at));
        kb_wide3 pull = kb_spring_pull(&bodies->tether, at, KB_LANES, flags, offset, before, scale,
                                       kb_load(bodies->centrifugal_gain + at) * substep->h);
        velocity = kb_wide_select(tethered, kb_wide_sub(velocity, pull), velocity);
    }
    kb_mask forced = kb_flagged(flags, KB_FLAG_FORCED);
    if (kb_any(forced))
        velocity = add_force(velocity, forced, bodies->force, at, scale);
    kb_mask chained = kb_flagged(flags, KB_FLAG_CHAINED);
    if (kb_any(chained)) {
        velocity = add_force(velocity, chained, bodies->pull, at, scale);
        kb_wide_store(bodies->pull, at, kb_wide_splat(kb_v3(0, 0, 0)));
    }
    return kb_wide_select(kb_flagged(flags, KB_FLAG_DYNAMIC), velocity, before);
}

static void accelerate(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                       uint32_t end) {
    for (size_t at = begin; at < end; at += KB_LANES) {
        kb_ints flags = kb_load_ints(bodies->flags + at);
        if (!kb_any(kb_flagged(flags, KB_FLAG_MOVING | KB_FLAG_CHAINED)))
            continue;
        kb_wide3 velocity =
            accelerated(bodies, substep, at, flags, kb_wide_load(bodies->velocity, at));
        kb_wide_store(bodies->velocity, at, velocity);
        kb_cap_lanes(bodies->velocity, at, kb_too_fast(velocity, substep->max_speed),
                     substep->max_speed);
    }
}

KB_INLINE void turn(const kb_body_store *bodies, size_t at, kb_mask spinning, float h) {
    kb_wide3 t = kb_wide_scale(kb_wide_load(bodies->angular_velocity, at), kb_splat(0.5F * h));
    kb_floats most = kb_splat(KB_MAX_TURN);
    t = (kb_wide3){kb_lanes_clamp(t.x, most), kb_lanes_clamp(t.y, most), kb_lanes_clamp(t.z, most)};
    t = kb_wide_scale(t, 1.0F + kb_wide_dot(t, t) * (1.0F / 3));
    kb_wide3 old_axis = kb_wide_load(bodies->rotation, at);
    kb_floats old_w = kb_load(bodies->rotation[3] + at);
    kb_floats w = old_w - kb_wide_dot(t, old_axis);
    kb_wide3 axis = kb_wide_add(kb_wide_add_scaled(old_axis, t, old_w), kb_wide_cross(t, old_axis));
    kb_floats inverse = 1.0F / kb_sqrt(kb_wide_dot(axis, axis) + w * w);
    kb_wide_store(bodies->rotation, at,
                  kb_wide_select(spinning, kb_wide_scale(axis, inverse), old_axis));
    kb_store(bodies->rotation[3] + at, kb_select(spinning, w * inverse, old_w));
}

KB_INLINE void limit_tethers(const kb_body_store *bodies, const kb_substep *substep, uint32_t at,
                             kb_mask limited, kb_wide3 position) {
    kb_wide3 offset = kb_wide_sub(position, kb_wide_load(bodies->anchor, at));
    kb_floats most = kb_load(bodies->max_length + at);
    kb_mask past = kb_and(limited, kb_greater(kb_wide_dot(offset, offset), most * most));
    for (uint32_t lanes = kb_mask_bits(past); lanes; lanes &= lanes - 1)
        kb_limit_tether(bodies, substep, at + (uint32_t)__builtin_ctz(lanes));
}

static void move(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                 uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_ints flags = kb_load_ints(bodies->flags + at);
        if (!kb_any(kb_flagged(flags, KB_FLAG_MOVING | KB_FLAG_LIMITED)))
            continue;
        kb_wide3 position =
            kb_wide_add_scaled(kb_wide_load(bodies->position, at),
                               kb_wide_load(bodies->velocity, at), kb_splat(substep->h));
        kb_wide_store(bodies->position, at, position);
        kb_mask spinning = kb_flagged(flags, KB_FLAG_SPINNING);
        if (kb_any(spinning))
            turn(bodies, at, spinning, substep->h);
        kb_mask limited = kb_flagged(flags, KB_FLAG_LIMITED);
        if (kb_any(limited))
            limit_tethers(bodies, substep, at, limited, position);
    }
}

static void flag_escapes(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                         uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_mask outside = kb_greater(kb_wide_magnitude(kb_wide_load(bodies->position, at)),
                                     kb_splat(KB_MAX_COORDINATE));
        for (uint32_t lanes = kb_mask_bits(outside); lanes; lanes &= lanes - 1)
            kb_flag_escape(bodies, substep, at + (uint32_t)__builtin_ctz(lanes));
    }
}

const kb_spring_kernels KB_KERNELS(kb_spring_kernels) = {
    .pull_links = KB_KERNELS(kb_pull_links),
    .move_nodes = KB_KERNELS(kb_move_nodes),
    .accelerate = accelerate,
    .move = move,
    .flag_escapes = flag_escapes,
    .step_plain = KB_KERNELS(kb_step_plain),
};
