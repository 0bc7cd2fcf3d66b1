// The angles of a joint, by the swing-twist decomposition: the rotation of one side's frame in the
// other's is a twist about z, and then a swing about an axis in the xy plane.
#pragma once

#include "narrowphase/lane_math.h"
#include "simd/quaternions.h"

typedef struct joint_angles {
    kb_floats swing, twist; // radians, from 0 to pi and from -pi to pi
    kb_wide3 swung;         // where the swing takes z
    kb_floats closeness;    // 1 + cos(swing), which is 0 where the twist is not defined
} joint_angles;

// For t from -1 to 1, to within a float's rounding (Abramowitz and Stegun, "Handbook of
// Mathematical Functions", 4.4.49). libm's would differ between systems.
KB_INLINE kb_floats arctangent(kb_floats t) {
    static const float terms[] = {-0.0161657367F, 0.0429096138F, -0.0752896400F, 0.1065626393F,
                                  -0.1420889944F, 0.1999355085F, -0.3333314528F, 1};
    kb_floats square = t * t, sum = kb_splat(0.0028662257F);
    KB_UNROLL
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = sum * square + terms[i];
    return sum * t;
}

// The rotation of `frame` in `base`.
KB_INLINE kb_wide_quat relative_rotation(kb_wide_quat frame, kb_wide_quat base) {
    return kb_quat_product((kb_wide_quat){negate(base.axis), base.w}, frame);
}

// A quaternion has the sine and cosine of half of each angle. The tangent of a quarter of it is
// sine / (1 + cosine), which is never over 1, so the arctangent needs no case for each quadrant.
KB_INLINE joint_angles angles_of(kb_wide_quat q) {
    kb_wide3 v = q.axis;
    kb_floats sine_squared = v.x * v.x + v.y * v.y, cosine_squared = v.z * v.z + q.w * q.w;
    kb_floats cosine = kb_sqrt(cosine_squared);
    kb_floats twist = kb_flip(v.z, q.w) / at_least(cosine + kb_lanes_abs(q.w), 1e-18F);
    return (joint_angles){4.0F * arctangent(kb_sqrt(sine_squared) / (1.0F + cosine)),
                          4.0F * arctangent(twist), kb_axes_of(q).z, 2.0F * cosine_squared};
}

// With `counts_turns` 1, adds the whole turns that bring an angle nearest to its last value. A sum
// near 1.5 · 2^23 has no bits for a fraction, so adding and subtracting that rounds to an integer.
KB_INLINE kb_floats with_turns(kb_floats angle, kb_floats last, kb_floats counts_turns) {
    kb_floats turns = ((last - angle) * (0.5F / KB_PI) + 0x1.8p23F) - 0x1.8p23F;
    return angle + turns * counts_turns * (2 * KB_PI);
}
