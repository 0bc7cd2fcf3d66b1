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

KB_INLINE kb_wide3 kb_wide_only(kb_mask lanes, kb_wide3 v) {
    return (kb_wide3){kb_only(lanes, v.x), kb_only(lanes, v.y), kb_only(lanes, v.z)};
}

KB_INLINE bool kb_all(kb_mask mask) {
    return kb_mask_bits(mask) == (1U << KB_LANES) - 1;
}

// kb_without_locked_axes, in place. `flags` is 0 in the lanes that must not change.
KB_INLINE void kb_clear_locked_axes(float *const angular_velocity[3], size_t at, kb_ints flags) {
    if (!kb_any(kb_flagged(flags, KB_LOCK_FLAGS)))
        return;
    for (int axis = 0; axis < 3; axis++) {
        float *column = angular_velocity[axis] + at;
        kb_mask locked = kb_flagged(flags, (uint32_t)KB_FLAG_LOCKED_X << axis);
        kb_store(column, kb_select(locked, kb_splat(0), kb_load(column)));
    }
}

KB_INLINE kb_mask kb_far_lanes(kb_wide3 position) {
    return kb_greater(kb_wide_dot(position, position), kb_splat(KB_FAR_DISTANCE * KB_FAR_DISTANCE));
}

// kb_displace in the `far` lanes. The others get a plain sum, and keep their residuals.
KB_INLINE kb_wide3 kb_wide_displace(kb_mask far, kb_wide3 position, kb_wide3 displacement,
                                    kb_wide3 *residual) {
    displacement = kb_wide_add(displacement, kb_wide_only(far, *residual));
    kb_wide3 moved = kb_wide_add(position, displacement);
    *residual =
        kb_wide_select(far, kb_wide_sub(displacement, kb_wide_sub(moved, position)), *residual);
    return moved;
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
