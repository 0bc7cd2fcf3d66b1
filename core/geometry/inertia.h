// Inertia tensors in world axes.
#pragma once

#include "base/base.h"

// The inverse of one. It is symmetric.
typedef struct kb_inverse_inertia {
    float xx, yy, zz, xy, xz, yz;
} kb_inverse_inertia;

// For kb_world_inverse_inertia, where some axis is locked.
kb_inverse_inertia kb_locked_inverse_inertia(kb_vec3 inverse, kb_quat rotation, uint32_t locked);

// From the inverses of a body's principal moments. `locked` has a bit for each axis of the world
// that the body cannot turn about, as kb_locked_axes gives. Those rows and columns are 0.
static inline kb_inverse_inertia kb_world_inverse_inertia(kb_vec3 inverse, kb_quat rotation,
                                                          uint32_t locked) {
    if (inverse.x == inverse.y && inverse.y == inverse.z) // the same about every axis
        return (kb_inverse_inertia){.xx = locked & 1 ? 0 : inverse.x,
                                    .yy = locked & 2 ? 0 : inverse.x,
                                    .zz = locked & 4 ? 0 : inverse.x};
    if (locked)
        return kb_locked_inverse_inertia(inverse, rotation, locked);
    // R · diag(inverse) · Rᵀ, where x, y and z are the rows of R.
    kb_axes r = kb_quat_axes(rotation);
    kb_vec3 x = {r.x.x, r.y.x, r.z.x}, y = {r.x.y, r.y.y, r.z.y}, z = {r.x.z, r.y.z, r.z.z};
    kb_vec3 d = inverse;
    kb_vec3 dx = {d.x * x.x, d.y * x.y, d.z * x.z}, dy = {d.x * y.x, d.y * y.y, d.z * y.z};
    kb_vec3 dz = {d.x * z.x, d.y * z.y, d.z * z.z};
    return (kb_inverse_inertia){kb_dot(dx, x), kb_dot(dy, y), kb_dot(dz, z),
                                kb_dot(dx, y), kb_dot(dx, z), kb_dot(dy, z)};
}

// The change of angular velocity that an angular impulse makes.
static inline kb_vec3 kb_over_inertia(kb_inverse_inertia m, kb_vec3 impulse) {
    return kb_to_local((kb_axes){{m.xx, m.xy, m.xz}, {m.xy, m.yy, m.yz}, {m.xz, m.yz, m.zz}},
                       impulse);
}
