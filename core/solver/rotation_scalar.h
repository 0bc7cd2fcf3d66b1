// How a rigid body turns when no torque acts on it.
//
// In the body's own axes, its angular velocity follows Euler's equations:
//
//     dωx/dt = kx·ωy·ωz   where kx = (Iy - Iz) / Ix, and likewise for y and z
//
// An explicit step of them gains energy, and a backward Euler step brakes the body. This is Kahan's
// method, which replaces ωy·ωz by the mean of old ωy · new ωz and new ωy · old ωz. That is linear
// in the new values, so it has a closed form (Hirota and Kimura, "Discretization of the Euler Top",
// 2000). The step multiplies the kinetic energy and the squared angular momentum by one and the
// same factor, so scaling the result back to the old energy restores both, at any step length.
#pragma once

#include "solver/integrator.h"

// The change that a step makes to u = ω·h/2, in the body's axes. No component of u is over 1/2.
// The change is exactly 0 for a rotation about a principal axis.
static inline kb_vec3 kb_kahan_change(kb_vec3 moments, kb_vec3 u) {
    kb_vec3 k = {(moments.y - moments.z) / moments.x, (moments.z - moments.x) / moments.y,
                 (moments.x - moments.y) / moments.z};
    kb_vec3 p = {k.y * k.z * (u.x * u.x), k.z * k.x * (u.y * u.y), k.x * k.y * (u.z * u.z)};
    kb_vec3 change = {k.x * (u.y * u.z) + u.x * (p.y + p.z), k.y * (u.z * u.x) + u.y * (p.z + p.x),
                      k.z * (u.x * u.y) + u.z * (p.x + p.y)};
    return kb_scale(change, 2 / (1 - (p.x + p.y + p.z)));
}

// The change that leads to u + change, scaled to the energy of u. The scale is 1 + excess, which is
// sqrt(before / after). It is found from the gain of energy, since the difference of two energies
// would be mostly rounding error.
static inline kb_vec3 kb_keep_energy(kb_vec3 moments, kb_vec3 u, kb_vec3 change) {
    kb_vec3 next = kb_add(u, change), sum = kb_add(u, next);
    float before = kb_dot(moments, kb_v3(u.x * u.x, u.y * u.y, u.z * u.z));
    float gain = kb_dot(moments, kb_v3(change.x * sum.x, change.y * sum.y, change.z * sum.z));
    float after = before + gain, excess = -gain / (after + sqrtf(before * after));
    return kb_add_scaled(change, next, excess);
}

// u is ω over this. A body that turns by over a radian in the time precesses as if the time were
// shorter.
static inline float kb_gyroscopic_unit(kb_vec3 local, float half_time) {
    return kb_max(2 * kb_magnitude(local), 1 / half_time);
}

// The angular velocity, in world axes, after the gyroscopic torque has acted for a time h.
static inline kb_vec3 kb_precess(kb_vec3 moments, kb_quat rotation, kb_vec3 angular, float h) {
    if (!(kb_magnitude(angular) * (0.5F * h) > KB_LEAST_GYROSCOPIC_TURN))
        return angular;
    kb_axes axes = kb_quat_axes(rotation);
    kb_vec3 local = kb_to_local(axes, angular);
    float unit = kb_gyroscopic_unit(local, 0.5F * h);
    kb_vec3 u = kb_scale(local, 1 / unit);
    kb_vec3 change = kb_keep_energy(moments, u, kb_kahan_change(moments, u));
    return kb_add_scaled(angular, kb_to_world(axes, change), unit);
}

// A turn about the vector `half` by twice its length x, as a quaternion that is not normalised.
// (t, 1) turns by 2·atan|t|, and tan(x) / x is close to its Padé approximant,
// (1 - x²/15) / (1 - 2x²/5). kb_unit_quat does that division. The angle is right to 0.1% up to
// 2 radians, and is never over half a turn. `half` must be within about KB_MAX_HALF_ANGLE.
static inline kb_quat kb_turn_by(kb_vec3 half) {
    float square = kb_min(kb_dot(half, half), 2.5F);
    kb_vec3 t = kb_scale(half, 1 - square * (1.0F / 15));
    return (kb_quat){t.x, t.y, t.z, 1 - 0.4F * square};
}

// p·q. A turn in world axes goes on the left, and one in the body's axes on the right.
static inline kb_quat kb_quat_product(kb_quat p, kb_quat q) {
    kb_vec3 a = {p.x, p.y, p.z}, b = {q.x, q.y, q.z};
    kb_vec3 axis = kb_add(kb_add_scaled(kb_scale(b, p.w), a, q.w), kb_cross(a, b));
    return (kb_quat){axis.x, axis.y, axis.z, p.w * q.w - kb_dot(a, b)};
}

static inline kb_quat kb_unit_quat(kb_quat q) {
    float inverse = 1 / sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (kb_quat){q.x * inverse, q.y * inverse, q.z * inverse, q.w * inverse};
}
