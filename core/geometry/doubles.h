// Vectors of doubles, for scalar work in which floats would round too much.
#pragma once

#include "base/base.h"

typedef struct kb_dvec3 {
    double x, y, z;
} kb_dvec3;

static inline kb_dvec3 kb_widen(kb_vec3 v) {
    return (kb_dvec3){v.x, v.y, v.z};
}

static inline kb_vec3 kb_narrow(kb_dvec3 v) {
    return (kb_vec3){(float)v.x, (float)v.y, (float)v.z};
}

static inline kb_dvec3 kb_dadd(kb_dvec3 a, kb_dvec3 b) {
    return (kb_dvec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline kb_dvec3 kb_dsub(kb_dvec3 a, kb_dvec3 b) {
    return (kb_dvec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline kb_dvec3 kb_dscale(kb_dvec3 v, double s) {
    return (kb_dvec3){v.x * s, v.y * s, v.z * s};
}

static inline double kb_ddot(kb_dvec3 a, kb_dvec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline kb_dvec3 kb_dcross(kb_dvec3 a, kb_dvec3 b) {
    return (kb_dvec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double kb_dlength(kb_dvec3 v) {
    return sqrt(kb_ddot(v, v));
}

// The normal of a triangle, with twice its area as length.
static inline kb_dvec3 kb_darea(kb_dvec3 a, kb_dvec3 b, kb_dvec3 c) {
    return kb_dcross(kb_dsub(b, a), kb_dsub(c, a));
}

// Turns v by the quaternion (axis, w), whose length need not be 1.
static inline kb_dvec3 kb_drotate(kb_dvec3 axis, double w, kb_dvec3 v) {
    kb_dvec3 t = kb_dscale(kb_dcross(axis, v), 2 / (kb_ddot(axis, axis) + w * w));
    return kb_dadd(v, kb_dadd(kb_dscale(t, w), kb_dcross(axis, t)));
}
