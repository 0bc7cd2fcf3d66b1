// What the wide kernels of bodies and of chains share: the spring, flags and the speed cap.
#pragma once

#include "simd/vectors.h"
#include "springs/kernels.h"

KB_INLINE kb_mask kb_flagged(kb_ints flags, uint32_t any_of) {
    return kb_share_bits(flags, kb_splat_int(any_of));
}

KB_INLINE bool kb_all(kb_mask mask) {
    return kb_mask_bits(mask) == (1U << KB_LANES) - 1;
}

KB_INLINE kb_floats kb_lanes_clamp(kb_floats value, kb_floats most) {
    return kb_lanes_min(kb_lanes_max(value, -most), most);
}

// Where `room` is the constant KB_LANES, these two are a plain load and a plain store.
KB_INLINE kb_floats kb_load_some(const float *from, uint32_t room) {
    return room == KB_LANES ? kb_load(from) : kb_load_within(from, room);
}

KB_INLINE void kb_store_some(float *to, uint32_t room, kb_floats v) {
    if (room == KB_LANES)
        kb_store(to, v);
    else
        kb_store_within(to, room, v);
}

// A spring of no length has no direction, and its `along` is not a number.
KB_INLINE kb_wide3 kb_pull_with_drag(kb_wide3 offset, kb_wide3 velocity, kb_floats distance,
                                     kb_floats along, kb_floats drag) {
    kb_floats zero = kb_splat(0);
    kb_mask acts = kb_greater(distance, zero);
    return kb_wide_add_scaled(kb_wide_scale(offset, kb_select(acts, along, zero)), velocity,
                              kb_select(acts, drag, zero));
}

// spring_pull of the reference, a spring to a lane.
KB_INLINE kb_wide3 kb_spring_pull(const kb_spring_columns *springs, size_t at, uint32_t room,
                                  kb_ints flags, kb_wide3 offset, kb_wide3 velocity,
                                  kb_floats scale, kb_floats centrifugal) {
    kb_floats zero = kb_splat(0), length = kb_load_some(springs->length + at, room);
    kb_floats distance = kb_wide_length(offset), inverse = 1.0F / distance;
    kb_floats radial_speed = kb_wide_dot(offset, velocity) * inverse;
    kb_floats tension = kb_load_some(springs->stiffness + at, room) * scale * (distance - length) +
                        kb_load_some(springs->damping + at, room) * scale * radial_speed;
    kb_floats pull = kb_select(kb_greater(distance, length), kb_lanes_max(tension, zero), zero);
    kb_mask options = kb_flagged(flags, KB_FLAG_OPTIONS);
    if (kb_any(options)) {
        tension = kb_select(kb_flagged(flags, KB_FLAG_PUSHES), tension, pull);
        kb_wide3 across = kb_wide_sub(velocity, kb_wide_scale(offset, radial_speed * inverse));
        tension = kb_lanes_clamp(tension, kb_load_some(springs->max_force + at, room) * scale) -
                  centrifugal * kb_wide_dot(across, across) * inverse;
        pull = kb_select(options, tension, pull);
    }
    kb_floats drag = kb_load_some(springs->tangential_damping + at, room) * scale;
    return kb_pull_with_drag(offset, velocity, distance, (pull - drag * radial_speed) * inverse,
                             drag);
}

// The lanes that are over the cap or are not a number, as bits.
KB_INLINE uint32_t kb_too_fast(kb_wide3 velocity, float max_speed) {
    kb_mask within =
        kb_less_equal(kb_wide_dot(velocity, velocity), kb_splat(max_speed * max_speed));
    return kb_mask_bits(within) ^ ((1U << KB_LANES) - 1);
}

KB_INLINE void kb_cap_lanes(float *const velocity[3], size_t at, uint32_t lanes, float max_speed) {
    for (; lanes; lanes &= lanes - 1) {
        size_t i = at + (size_t)__builtin_ctz(lanes);
        kb_put3(velocity, i, kb_cap_speed(kb_get3(velocity, i), max_speed));
    }
}

// Each wide file but springs_simd.c gives the table its functions under these names.
kb_chain_stage KB_KERNELS(kb_pull_links), KB_KERNELS(kb_move_nodes);
uint32_t KB_KERNELS(kb_step_plain)(const kb_body_store *bodies, const kb_substep *substep,
                                   uint32_t begin, uint32_t end);
