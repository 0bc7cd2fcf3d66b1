// What the SIMD kernels of bodies and of ropes share: tests of flags, and the speed cap.
#pragma once

#include "simd/vectors.h"
#include "stores/dynamics.h"

KB_INLINE kb_mask kb_flagged(kb_ints flags, uint32_t any_of) {
    return kb_share_bits(flags, kb_splat_int(any_of));
}

KB_INLINE kb_mask kb_moved_lanes(kb_ints flags) {
    return kb_ints_equal(flags & (uint32_t)KB_MOVED_MASK, kb_splat_int(KB_FLAG_AWAKE));
}

KB_INLINE kb_mask kb_accelerated_lanes(kb_ints flags) {
    return kb_ints_equal(flags & (uint32_t)KB_ACCELERATED_MASK, kb_splat_int(KB_ACCELERATED));
}

KB_INLINE kb_floats kb_lanes_clamp(kb_floats value, kb_floats most) {
    return kb_lanes_min(kb_lanes_max(value, -most), most);
}

// A bit for each of `lanes` that is over the cap, or is not a number.
KB_INLINE uint32_t kb_too_fast(kb_mask lanes, kb_wide3 velocity, float max_speed) {
    kb_mask within =
        kb_less_equal(kb_wide_dot(velocity, velocity), kb_splat(max_speed * max_speed));
    return kb_mask_bits(kb_and_not(lanes, within));
}

// Few bodies reach the cap, so those that do go through the scalar code.
KB_INLINE void kb_cap_lanes(float *const velocity[3], size_t at, uint32_t lanes, float max_speed) {
    for (; lanes; lanes &= lanes - 1) {
        size_t i = at + (size_t)__builtin_ctz(lanes);
        kb_put3(velocity, i, kb_shorten_velocity(kb_get3(velocity, i), max_speed));
    }
}
