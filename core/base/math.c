#include "base/base.h"

kb_quat kb_quat_normalize(kb_quat q) {
    // In double, no finite float overflows or underflows when squared.
    double x = q.x, y = q.y, z = q.z, w = q.w;
    double length = sqrt(x * x + y * y + z * z + w * w);
    if (length == 0)
        return kb_no_rotation();
    return (kb_quat){(float)(x / length), (float)(y / length), (float)(z / length),
                     (float)(w / length)};
}

kb_quat kb_quat_multiply(kb_quat a, kb_quat b) {
    return (kb_quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                     a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                     a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
                     a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

kb_quat kb_quat_from_axis(kb_vec3 axis, float degrees) {
    if (kb_is_zero(axis))
        return kb_no_rotation();
    kb_vec3 v = kb_scale(kb_normalize(axis), kb_sin_degrees(degrees / 2));
    return (kb_quat){v.x, v.y, v.z, kb_cos_degrees(degrees / 2)};
}

// Folds the angle into [-90, 90], where the Taylor series up to x^15 is exact to a float.
static float sine(double degrees) {
    if (fabs(degrees) > 180)
        degrees = remainder(degrees, 360); // exact, so the same in every libm
    if (fabs(degrees) > 90)
        degrees = copysign(180, degrees) - degrees;
    static const double inverse_steps[] = {1.0 / (14 * 15), 1.0 / (12 * 13), 1.0 / (10 * 11),
                                           1.0 / (8 * 9),   1.0 / (6 * 7),   1.0 / (4 * 5),
                                           1.0 / (2 * 3)};
    double x = degrees * (3.14159265358979323846 / 180);
    double sum = 1;
    for (size_t i = 0; i < sizeof inverse_steps / sizeof *inverse_steps; i++)
        sum = 1 - sum * (x * x * inverse_steps[i]);
    return (float)(x * sum);
}

float kb_sin_degrees(float degrees) {
    return sine(degrees);
}

float kb_cos_degrees(float degrees) {
    return sine(90.0 - degrees);
}
