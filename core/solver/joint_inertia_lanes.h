// The inertia of a joint's bodies in world axes, at their present rotations.
#pragma once

#include "simd/quaternions.h"
#include "solver/contact_frame_lanes.h"
#include "solver/joint_solver.h"

KB_INLINE kb_wide_quat load_quat(const float *table, const uint32_t *at) {
    kb_wide_quat q;
    q.axis = kb_wide_load_rows(table, at, &q.w);
    return q;
}

KB_INLINE kb_wide_axes get_axes(const kb_block_floats axes[3][3], uint32_t lane) {
    return (kb_wide_axes){get3(axes[0], lane), get3(axes[1], lane), get3(axes[2], lane)};
}

KB_INLINE void put_axes(kb_block_floats to[3][3], uint32_t lane, kb_wide_axes axes) {
    put3(to[0], lane, axes.x);
    put3(to[1], lane, axes.y);
    put3(to[2], lane, axes.z);
}

KB_INLINE kb_wide3 times(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){a.x * b.x, a.y * b.y, a.z * b.z};
}

// The matrix products a · b and aᵀ · b.
KB_INLINE kb_wide_axes product(kb_wide_axes a, kb_wide_axes b) {
    return (kb_wide_axes){kb_wide_to_world(a, b.x), kb_wide_to_world(a, b.y),
                          kb_wide_to_world(a, b.z)};
}

KB_INLINE kb_wide_axes transposed_product(kb_wide_axes a, kb_wide_axes b) {
    return (kb_wide_axes){kb_wide_to_local(a, b.x), kb_wide_to_local(a, b.y),
                          kb_wide_to_local(a, b.z)};
}

// R · diag(factors) · Rᵀ, which scales along the axes R. It is symmetric.
KB_INLINE kb_wide_axes scaling_along(kb_wide_axes r, kb_wide3 factors) {
    kb_wide3 x = {r.x.x, r.y.x, r.z.x}, y = {r.x.y, r.y.y, r.z.y}, z = {r.x.z, r.y.z, r.z.z};
    kb_wide3 fx = times(factors, x), fy = times(factors, y);
    kb_floats xy = kb_wide_dot(fx, y), xz = kb_wide_dot(fx, z), yz = kb_wide_dot(fy, z);
    return (kb_wide_axes){{kb_wide_dot(fx, x), xy, xz},
                          {xy, kb_wide_dot(fy, y), yz},
                          {xz, yz, kb_wide_dot(times(factors, z), z)}};
}

KB_INLINE void set_inverse_inertia(kb_joint_side *side, uint32_t lane, kb_wide_axes body_axes) {
    const kb_joint_side *fixed = side;
    kb_wide_axes m = scaling_along(body_axes, get3(fixed->inverse_moments, lane));
    put3(side->masses + 2, lane, (kb_wide3){m.x.x, m.y.y, m.z.z});
    put3(side->masses + 5, lane, (kb_wide3){m.x.y, m.x.z, m.y.z});
}

// The columns of a side's inverse inertia.
KB_INLINE kb_wide_axes inverse_inertia_of(const kb_joint_side *side, uint32_t lane) {
    kb_wide3 diagonal = get3(side->masses + 2, lane), off = get3(side->masses + 5, lane);
    return (kb_wide_axes){
        {diagonal.x, off.x, off.y}, {off.x, diagonal.y, off.z}, {off.y, off.z, diagonal.z}};
}

// A lock answers any impulse with the one that stops the turn about its axis. What is left of the
// inverse inertia is the Schur complement.
static void lock_axes(kb_joint_side *side, uint32_t lane) {
    static const int entries[3][3] = {{2, 5, 6}, {5, 3, 7}, {6, 7, 4}};
    for (int axis = 0; axis < 3; axis++) {
        kb_mask locked = above(kb_load(side->locked[axis] + lane), 0);
        kb_floats column[3];
        for (int i = 0; i < 3; i++)
            column[i] = kb_load(side->masses[entries[axis][i]] + lane);
        kb_floats inverse = inverse_over(column[axis], kb_splat(0));
        for (int i = 0; i < 3; i++) {
            for (int j = i; j < 3; j++) {
                float *entry = side->masses[entries[i][j]] + lane;
                kb_floats left = kb_load(entry) - column[i] * inverse * column[j];
                if (i == axis || j == axis)
                    left = kb_splat(0);
                kb_store(entry, kb_select(locked, left, kb_load(entry)));
            }
        }
    }
}

KB_INLINE kb_wide_axes select_axes(kb_mask mask, kb_wide_axes yes, kb_wide_axes no) {
    return (kb_wide_axes){kb_wide_select(mask, yes.x, no.x), kb_wide_select(mask, yes.y, no.y),
                          kb_wide_select(mask, yes.z, no.z)};
}

// The record of a slender body holds I₀^-½ · I^½ · ω, for its inertia I₀ at the start of the step
// and I now. `to_true` turns that back into ω. `to_spin` gives the change that an angular impulse
// makes to it, which is I₀^-½ · I^-½ times the impulse.
static void set_slender_maps(const kb_solver_body *bodies, kb_joint_side *side, uint32_t lane) {
    const kb_joint_side *fixed = side;
    kb_wide3 ratio = get3(fixed->moment_ratio, lane);
    kb_mask slender = above(ratio.x, 0);
    ratio = kb_wide_select(slender, ratio, kb_wide_splat(kb_v3(1, 1, 1)));
    kb_wide3 roots = {kb_sqrt(ratio.x), kb_sqrt(ratio.y), kb_sqrt(ratio.z)};
    kb_wide3 inverse_roots = {1.0F / roots.x, 1.0F / roots.y, 1.0F / roots.z};
    kb_wide_axes now = kb_axes_of(load_quat(KB_FIELD(bodies, orientation), side->slot + lane));
    kb_wide_axes start = kb_axes_of((kb_wide_quat){get3(fixed->start_rotation, lane),
                                                   kb_load(fixed->start_rotation[3] + lane)});
    // The factors are symmetric, so the rows of a product are the columns of the reversed one.
    kb_wide_axes to_true = product(scaling_along(start, roots), scaling_along(now, inverse_roots));
    kb_wide_axes to_spin =
        product(scaling_along(now, times(roots, get3(fixed->inverse_moments, lane))),
                scaling_along(start, inverse_roots));
    const kb_wide_axes identity = {kb_wide_splat(kb_v3(1, 0, 0)), kb_wide_splat(kb_v3(0, 1, 0)),
                                   kb_wide_splat(kb_v3(0, 0, 1))};
    put_axes(side->to_true, lane, select_axes(slender, to_true, identity));
    put_axes(side->to_spin, lane, select_axes(slender, to_spin, inverse_inertia_of(side, lane)));
}

KB_INLINE kb_wide3 true_angular_velocity(const kb_joint_block *block, int side, uint32_t lane,
                                         kb_wide3 recorded) {
    if (block->has_slender)
        return kb_wide_to_local(get_axes(block->sides[side].to_true, lane), recorded);
    return recorded;
}

// What an angular impulse does to the angular velocity in a side's record.
KB_INLINE kb_wide3 spin_from(const kb_joint_block *block, int side, uint32_t lane,
                             kb_wide3 impulse) {
    if (block->has_slender)
        return kb_wide_to_local(get_axes(block->sides[side].to_spin, lane), impulse);
    return over_inertia(block->sides[side].masses, lane, impulse);
}
