// The inverse inertia of a body that cannot turn about some axes of the world.
//
// A lock answers a turn about a free axis with a torque about its own. So it is not enough to clear
// rows of the inverse tensor. The tensor itself is cut down to the free axes, and then inverted.
#include "geometry/inertia.h"

enum {
    LOCKED_X = 1,
    LOCKED_Y = 2,
    LOCKED_Z = 4
};

// `axis` is the one free axis, in the body's frame.
static float about_one_axis(kb_vec3 inverse, kb_vec3 axis) {
    return 1 / (axis.x * axis.x / inverse.x + axis.y * axis.y / inverse.y +
                axis.z * axis.z / inverse.z);
}

// An entry of the inverse of the 2 × 2 tensor about two free axes, but for its sign: the entry
// between u and v of the tensor, over its determinant. Both are multiplied by the three inverse
// moments, which leaves a sum of positive terms for the determinant.
static float across_lock(kb_vec3 inverse, kb_vec3 locked, kb_vec3 u, kb_vec3 v) {
    double x = inverse.x, y = inverse.y, z = inverse.z;
    double entry = y * z * u.x * v.x + x * z * u.y * v.y + x * y * u.z * v.z;
    double determinant =
        x * locked.x * locked.x + y * locked.y * locked.y + z * locked.z * locked.z;
    return determinant > 0 ? (float)(entry / determinant) : 0;
}

kb_inverse_inertia kb_locked_inverse_inertia(kb_vec3 inverse, kb_quat rotation, uint32_t locked) {
    // The world's axes, in the body's frame.
    kb_axes r = kb_quat_axes(rotation);
    kb_vec3 x = {r.x.x, r.y.x, r.z.x}, y = {r.x.y, r.y.y, r.z.y}, z = {r.x.z, r.y.z, r.z.z};
    switch (locked) {
    case LOCKED_X:
        return (kb_inverse_inertia){.yy = across_lock(inverse, x, z, z),
                                    .zz = across_lock(inverse, x, y, y),
                                    .yz = -across_lock(inverse, x, y, z)};
    case LOCKED_Y:
        return (kb_inverse_inertia){.xx = across_lock(inverse, y, z, z),
                                    .zz = across_lock(inverse, y, x, x),
                                    .xz = -across_lock(inverse, y, x, z)};
    case LOCKED_Z:
        return (kb_inverse_inertia){.xx = across_lock(inverse, z, y, y),
                                    .yy = across_lock(inverse, z, x, x),
                                    .xy = -across_lock(inverse, z, x, y)};
    case LOCKED_Y | LOCKED_Z:
        return (kb_inverse_inertia){.xx = about_one_axis(inverse, x)};
    case LOCKED_X | LOCKED_Z:
        return (kb_inverse_inertia){.yy = about_one_axis(inverse, y)};
    case LOCKED_X | LOCKED_Y:
        return (kb_inverse_inertia){.zz = about_one_axis(inverse, z)};
    default:
        return (kb_inverse_inertia){0};
    }
}
