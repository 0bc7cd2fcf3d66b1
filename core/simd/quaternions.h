// A quaternion in each lane.
#pragma once

#include "simd/vectors.h"

typedef struct kb_wide_quat {
    kb_wide3 axis;
    kb_floats w;
} kb_wide_quat;

KB_INLINE kb_wide_axes kb_axes_of(kb_wide_quat q) {
    return kb_wide_quat_axes((kb_floats[4]){q.axis.x, q.axis.y, q.axis.z, q.w});
}

// The rotation q, then p.
KB_INLINE kb_wide_quat kb_quat_product(kb_wide_quat p, kb_wide_quat q) {
    kb_wide3 axis = kb_wide_add(kb_wide_add_scaled(kb_wide_scale(q.axis, p.w), p.axis, q.w),
                                kb_wide_cross(p.axis, q.axis));
    return (kb_wide_quat){axis, p.w * q.w - kb_wide_dot(p.axis, q.axis)};
}
