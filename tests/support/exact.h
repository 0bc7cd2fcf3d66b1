// Double-precision vectors for the oracles, which share no arithmetic with the kernels.
#pragma once

#include <kinebench/math.h>

#define RADIANS_PER_DEGREE 0.017453292519943295

typedef struct vec {
    double x, y, z;
} vec;

static inline vec widen(kb_vec3 a) {
    return (vec){a.x, a.y, a.z};
}

static inline kb_vec3 narrow(vec a) {
    return kb_v3((float)a.x, (float)a.y, (float)a.z);
}

static inline double component(vec a, int axis) {
    const double all[3] = {a.x, a.y, a.z};
    return all[axis];
}

static inline vec unit_axis(int axis) {
    return (vec){axis == 0, axis == 1, axis == 2};
}

static inline vec times(vec a, double s) {
    return (vec){a.x * s, a.y * s, a.z * s};
}

// a + b * s
static inline vec along(vec a, vec b, double s) {
    return (vec){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}

static inline vec plus(vec a, vec b) {
    return along(a, b, 1);
}

static inline vec minus(vec a, vec b) {
    return along(a, b, -1);
}

static inline double dot(vec a, vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec cross(vec a, vec b) {
    return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double norm(vec a) {
    return sqrt(dot(a, a));
}

static inline double distance(vec a, vec b) {
    return norm(minus(a, b));
}

static inline vec unit(vec a) {
    return times(a, 1 / norm(a));
}

static inline vec mirrored(vec direction, vec normal) {
    return along(direction, normal, -2 * dot(direction, normal));
}

// `q` may have any length but 0.
static inline vec turned(kb_quat q, vec v) {
    vec axis = {q.x, q.y, q.z};
    vec twist = along(cross(axis, v), v, q.w);
    return along(v, cross(axis, twist), 2 / (dot(axis, axis) + (double)q.w * q.w));
}

static inline vec unturned(kb_quat q, vec v) {
    return turned((kb_quat){q.x, q.y, q.z, -q.w}, v);
}
