// A 3D vector in each lane. Each function does the same operations, in the same order, as the
// function of the same name in kinebench/math.h. So a SIMD kernel and its scalar twin give the same
// bits.
#pragma once

#include "simd/lanes.h"
#include <kinebench/math.h>

typedef struct kb_wide3 {
    kb_floats x, y, z;
} kb_wide3;

typedef struct kb_wide_axes {
    kb_wide3 x, y, z;
} kb_wide_axes;

KB_INLINE kb_wide3 kb_wide_splat(kb_vec3 v) {
    return (kb_wide3){kb_splat(v.x), kb_splat(v.y), kb_splat(v.z)};
}

KB_INLINE kb_wide3 kb_wide_load(float *const columns[3], size_t at) {
    return (kb_wide3){kb_load(columns[0] + at), kb_load(columns[1] + at), kb_load(columns[2] + at)};
}

KB_INLINE void kb_wide_store(float *const columns[3], size_t at, kb_wide3 v) {
    kb_store(columns[0] + at, v.x);
    kb_store(columns[1] + at, v.y);
    kb_store(columns[2] + at, v.z);
}

// Reads the row at table[at[lane]] for each lane, as a vector and a fourth float.
KB_INLINE kb_wide3 kb_wide_load_rows(const float *table, const uint32_t *at, kb_floats *fourth) {
    kb_floats columns[4];
    kb_load_rows(table, at, columns);
    *fourth = columns[3];
    return (kb_wide3){columns[0], columns[1], columns[2]};
}

KB_INLINE void kb_wide_store_rows(float *table, const uint32_t *at, kb_wide3 v, kb_floats fourth) {
    kb_floats columns[4] = {v.x, v.y, v.z, fourth};
    kb_store_rows(table, at, columns);
}

KB_INLINE kb_wide3 kb_wide_select(kb_mask mask, kb_wide3 yes, kb_wide3 no) {
    return (kb_wide3){kb_select(mask, yes.x, no.x), kb_select(mask, yes.y, no.y),
                      kb_select(mask, yes.z, no.z)};
}

KB_INLINE kb_wide3 kb_wide_add(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}

KB_INLINE kb_wide3 kb_wide_sub(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

KB_INLINE kb_wide3 kb_wide_scale(kb_wide3 a, kb_floats s) {
    return (kb_wide3){a.x * s, a.y * s, a.z * s};
}

KB_INLINE kb_wide3 kb_wide_add_scaled(kb_wide3 a, kb_wide3 b, kb_floats s) {
    return kb_wide_add(a, kb_wide_scale(b, s));
}

KB_INLINE kb_wide3 kb_wide_abs(kb_wide3 a) {
    return (kb_wide3){kb_lanes_abs(a.x), kb_lanes_abs(a.y), kb_lanes_abs(a.z)};
}

KB_INLINE kb_wide3 kb_wide_lowest(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){kb_lanes_min(a.x, b.x), kb_lanes_min(a.y, b.y), kb_lanes_min(a.z, b.z)};
}

KB_INLINE kb_wide3 kb_wide_highest(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){kb_lanes_max(a.x, b.x), kb_lanes_max(a.y, b.y), kb_lanes_max(a.z, b.z)};
}

KB_INLINE kb_floats kb_wide_dot(kb_wide3 a, kb_wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

#if KB_LANES > 1
KB_INLINE kb_floats kb_approximate_dot(kb_wide3 a, kb_wide3 b) {
    return kb_approximate_multiply_add(a.x, b.x, kb_approximate_multiply_add(a.y, b.y, a.z * b.z));
}
#endif

KB_INLINE kb_wide3 kb_wide_cross(kb_wide3 a, kb_wide3 b) {
    return (kb_wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KB_INLINE kb_floats kb_wide_length(kb_wide3 a) {
    return kb_sqrt(kb_wide_dot(a, a));
}

KB_INLINE kb_floats kb_wide_magnitude(kb_wide3 a) {
    return kb_lanes_max(kb_lanes_max(kb_lanes_abs(a.x), kb_lanes_abs(a.y)), kb_lanes_abs(a.z));
}

// The rotation matrices of unit quaternions, which are given as x, y, z and w.
KB_INLINE kb_wide_axes kb_wide_quat_axes(const kb_floats q[4]) {
    kb_floats x2 = q[0] + q[0], y2 = q[1] + q[1], z2 = q[2] + q[2];
    kb_floats xx = q[0] * x2, yy = q[1] * y2, zz = q[2] * z2;
    kb_floats xy = q[0] * y2, xz = q[0] * z2, yz = q[1] * z2;
    kb_floats wx = q[3] * x2, wy = q[3] * y2, wz = q[3] * z2;
    return (kb_wide_axes){{1.0F - (yy + zz), xy + wz, xz - wy},
                          {xy - wz, 1.0F - (xx + zz), yz + wx},
                          {xz + wy, yz - wx, 1.0F - (xx + yy)}};
}

KB_INLINE kb_wide3 kb_wide_to_world(kb_wide_axes axes, kb_wide3 v) {
    return kb_wide_add_scaled(kb_wide_add_scaled(kb_wide_scale(axes.x, v.x), axes.y, v.y), axes.z,
                              v.z);
}

KB_INLINE kb_wide3 kb_wide_to_local(kb_wide_axes axes, kb_wide3 v) {
    return (kb_wide3){kb_wide_dot(axes.x, v), kb_wide_dot(axes.y, v), kb_wide_dot(axes.z, v)};
}
