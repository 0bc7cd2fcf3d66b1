// rotation_scalar.h, with a body in each lane.
#pragma once

#include "simd/quaternions.h"
#include "solver/integrator.h"
#include "stores/dynamics_lanes.h"

KB_INLINE kb_wide_quat kb_load_rotations(const kb_dynamics *bodies, size_t at) {
    return (kb_wide_quat){kb_wide_load(bodies->rotation, at), kb_load(bodies->rotation[3] + at)};
}

// The other lanes keep their rotations.
KB_INLINE void kb_store_rotations(const kb_dynamics *bodies, size_t at, kb_mask lanes,
                                  kb_wide_quat q) {
    if (!kb_all(lanes)) {
        kb_wide_quat old = kb_load_rotations(bodies, at);
        q = (kb_wide_quat){kb_wide_select(lanes, q.axis, old.axis), kb_select(lanes, q.w, old.w)};
    }
    kb_wide_store(bodies->rotation, at, q.axis);
    kb_store(bodies->rotation[3] + at, q.w);
}

KB_INLINE kb_wide3 kb_kahan_change(kb_wide3 moments, kb_wide3 u) {
    kb_wide3 k = {(moments.y - moments.z) / moments.x, (moments.z - moments.x) / moments.y,
                  (moments.x - moments.y) / moments.z};
    kb_wide3 p = {k.y * k.z * (u.x * u.x), k.z * k.x * (u.y * u.y), k.x * k.y * (u.z * u.z)};
    kb_wide3 change = {k.x * (u.y * u.z) + u.x * (p.y + p.z), k.y * (u.z * u.x) + u.y * (p.z + p.x),
                       k.z * (u.x * u.y) + u.z * (p.x + p.y)};
    return kb_wide_scale(change, 2.0F / (1.0F - (p.x + p.y + p.z)));
}

KB_INLINE kb_wide3 kb_keep_energy(kb_wide3 moments, kb_wide3 u, kb_wide3 change) {
    kb_wide3 next = kb_wide_add(u, change), sum = kb_wide_add(u, next);
    kb_floats before = kb_wide_dot(moments, (kb_wide3){u.x * u.x, u.y * u.y, u.z * u.z});
    kb_floats gain =
        kb_wide_dot(moments, (kb_wide3){change.x * sum.x, change.y * sum.y, change.z * sum.z});
    kb_floats after = before + gain, excess = -gain / (after + kb_sqrt(before * after));
    return kb_wide_add_scaled(change, next, excess);
}

KB_INLINE kb_floats kb_gyroscopic_unit(kb_wide3 local, float half_time) {
    return kb_lanes_max(2.0F * kb_wide_magnitude(local), kb_splat(1 / half_time));
}

// Only `lanes` change.
KB_INLINE kb_wide3 kb_precess(kb_mask lanes, kb_wide3 moments, kb_wide_quat rotation,
                              kb_wide3 angular, float h) {
    lanes = kb_and(lanes, kb_greater(kb_wide_magnitude(angular) * (0.5F * h),
                                     kb_splat(KB_LEAST_GYROSCOPIC_TURN)));
    if (!kb_any(lanes))
        return angular;
    kb_wide_axes axes = kb_axes_of(rotation);
    kb_wide3 local = kb_wide_to_local(axes, angular);
    kb_floats unit = kb_gyroscopic_unit(local, 0.5F * h);
    // The other lanes get a u of 0, since a tiny one would make denormals.
    kb_wide3 u = kb_wide_scale(local, kb_only(lanes, 1.0F / unit));
    kb_wide3 change =
        kb_wide_to_world(axes, kb_keep_energy(moments, u, kb_kahan_change(moments, u)));
    return kb_wide_select(lanes, kb_wide_add_scaled(angular, change, unit), angular);
}

KB_INLINE kb_wide_quat kb_turn_by(kb_wide3 half) {
    kb_floats square = kb_lanes_min(kb_wide_dot(half, half), kb_splat(2.5F));
    return (kb_wide_quat){kb_wide_scale(half, 1.0F - square * (1.0F / 15)), 1.0F - 0.4F * square};
}

KB_INLINE kb_wide_quat kb_unit_quat(kb_wide_quat q) {
    kb_floats inverse = 1.0F / kb_sqrt(kb_wide_dot(q.axis, q.axis) + q.w * q.w);
    return (kb_wide_quat){kb_wide_scale(q.axis, inverse), q.w * inverse};
}
