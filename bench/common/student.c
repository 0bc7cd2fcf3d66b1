#include "common/student.h"

#include <math.h>

// With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1), so
// the tail is summed from a right angle downwards.
double kb_student_quantile(double freedom, double risk) {
    const double step = M_PI_2 / 4096;
    double whole = sqrt(M_PI) / 2 * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    double left = risk * whole;
    double angle = M_PI_2;
    double density = pow(cos(angle - step / 2), freedom - 1);
    while (density * step < left && angle > step) {
        left -= density * step;
        angle -= step;
        density = pow(cos(angle - step / 2), freedom - 1);
    }
    return sqrt(freedom) * tan(angle - left / density);
}
