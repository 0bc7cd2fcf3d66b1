// Vectors, rotations, random numbers and checksums. They give the same bits on every machine,
// provided that the calling file is compiled with -ffp-contract=off, and that the caller rounds to
// nearest and keeps denormals.
#pragma once

#include <kinebench/status.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define KB_PI 3.14159265358979323846F

typedef struct kb_vec3 {
    float x, y, z;
} kb_vec3;

typedef struct kb_quat {
    float x, y, z, w;
} kb_quat;

// The columns of a rotation matrix: where the local x, y and z axes point.
typedef struct kb_axes {
    kb_vec3 x, y, z;
} kb_axes;

// Unlike fminf and fmaxf, these are one instruction and match the vector code bit for bit.
static inline float kb_min(float a, float b) {
    return a < b ? a : b;
}

static inline float kb_max(float a, float b) {
    return a > b ? a : b;
}

static inline float kb_clamp(float value, float low, float high) {
    return kb_min(kb_max(value, low), high);
}

static inline kb_vec3 kb_v3(float x, float y, float z) {
    kb_vec3 v = {x, y, z};
    return v;
}

static inline kb_vec3 kb_add(kb_vec3 a, kb_vec3 b) {
    return kb_v3(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline kb_vec3 kb_sub(kb_vec3 a, kb_vec3 b) {
    return kb_v3(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline kb_vec3 kb_scale(kb_vec3 a, float s) {
    return kb_v3(a.x * s, a.y * s, a.z * s);
}

// a + b * s
static inline kb_vec3 kb_add_scaled(kb_vec3 a, kb_vec3 b, float s) {
    return kb_add(a, kb_scale(b, s));
}

static inline kb_vec3 kb_abs(kb_vec3 a) {
    return kb_v3(fabsf(a.x), fabsf(a.y), fabsf(a.z));
}

// Component by component.
static inline kb_vec3 kb_lowest(kb_vec3 a, kb_vec3 b) {
    return kb_v3(kb_min(a.x, b.x), kb_min(a.y, b.y), kb_min(a.z, b.z));
}

static inline kb_vec3 kb_highest(kb_vec3 a, kb_vec3 b) {
    return kb_v3(kb_max(a.x, b.x), kb_max(a.y, b.y), kb_max(a.z, b.z));
}

static inline float kb_dot(kb_vec3 a, kb_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline kb_vec3 kb_cross(kb_vec3 a, kb_vec3 b) {
    return kb_v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float kb_length(kb_vec3 a) {
    return sqrtf(kb_dot(a, a));
}

// The size of the largest component. For the length, see kb_length.
static inline float kb_magnitude(kb_vec3 a) {
    return kb_max(kb_max(fabsf(a.x), fabsf(a.y)), fabsf(a.z));
}

// The unit vector along `a`, however short or long that is; zero for zero.
static inline kb_vec3 kb_normalize(kb_vec3 a) {
    float largest = kb_magnitude(a);
    if (largest == 0)
        return a;
    a = kb_v3(a.x / largest, a.y / largest, a.z / largest);
    float length = kb_length(a);
    return kb_v3(a.x / length, a.y / length, a.z / length);
}

static inline kb_quat kb_no_rotation(void) {
    kb_quat q = {0, 0, 0, 1};
    return q;
}

// This and kb_rotate take a unit quaternion.
static inline kb_axes kb_quat_axes(kb_quat q) {
    float x2 = q.x + q.x, y2 = q.y + q.y, z2 = q.z + q.z;
    float xx = q.x * x2, yy = q.y * y2, zz = q.z * z2;
    float xy = q.x * y2, xz = q.x * z2, yz = q.y * z2;
    float wx = q.w * x2, wy = q.w * y2, wz = q.w * z2;
    kb_axes axes = {{1 - (yy + zz), xy + wz, xz - wy},
                    {xy - wz, 1 - (xx + zz), yz + wx},
                    {xz + wy, yz - wx, 1 - (xx + yy)}};
    return axes;
}

static inline kb_vec3 kb_to_world(kb_axes axes, kb_vec3 v) {
    return kb_add_scaled(kb_add_scaled(kb_scale(axes.x, v.x), axes.y, v.y), axes.z, v.z);
}

static inline kb_vec3 kb_to_local(kb_axes axes, kb_vec3 v) {
    return kb_v3(kb_dot(axes.x, v), kb_dot(axes.y, v), kb_dot(axes.z, v));
}

static inline kb_vec3 kb_rotate(kb_quat q, kb_vec3 v) {
    return kb_to_world(kb_quat_axes(q), v);
}

// The unit quaternion along `q`; no rotation for zero.
KB_API kb_quat kb_quat_normalize(kb_quat q);
// The rotation `b`, then `a`.
KB_API kb_quat kb_quat_multiply(kb_quat a, kb_quat b);
// Anticlockwise, seen from the tip of `axis`, which has any length; no rotation for zero.
KB_API kb_quat kb_quat_from_axis(kb_vec3 axis, float degrees);

// libm's sine and cosine differ between systems; these do not. Exact at multiples of 90.
KB_API float kb_sin_degrees(float degrees);
KB_API float kb_cos_degrees(float degrees);

// A SplitMix64 stream. Any state is a good seed. C leaves the order of a call's arguments and of an
// initialiser's members open, so draw only one number in each statement.
typedef struct kb_random {
    uint64_t state;
} kb_random;

KB_API uint64_t kb_random_bits(kb_random *random);
KB_API uint32_t kb_random_below(kb_random *random, uint32_t bound);
KB_API float kb_random_between(kb_random *random, float low, float high);
// Bell-shaped, with mean 0 and standard deviation 1.
KB_API float kb_random_bell(kb_random *random);
KB_API kb_vec3 kb_random_point(kb_random *random, kb_vec3 low, kb_vec3 high);
KB_API kb_vec3 kb_random_direction(kb_random *random);
KB_API kb_quat kb_random_rotation(kb_random *random);

// Adds bytes to a running checksum (XXH3). Start from 0.
KB_API uint64_t kb_checksum(uint64_t checksum, const void *bytes, size_t size);
