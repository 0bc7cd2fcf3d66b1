// One vector of doubles, which has half as many lanes as one of floats. It is for the few kernels
// that floats are too coarse for. The compiler's own vectors do all that those need, so no ISA has
// a back end here, and the scalar ISA gets a vector of one lane.
#pragma once

#include "simd/lanes.h"
#include <math.h>

#define KB_DOUBLE_LANES ((KB_LANES + 1) / 2)

typedef double kb_doubles __attribute__((vector_size(KB_DOUBLE_LANES * sizeof(double))));
// What a comparison gives: all bits or none in each lane. It takes &, | and ~.
typedef __typeof__((kb_doubles){0} < (kb_doubles){0}) kb_double_mask;

typedef struct kb_doubles3 {
    kb_doubles x, y, z;
} kb_doubles3;

KB_INLINE kb_doubles kb_doubles_splat(double value) {
    return (kb_doubles){0} + value;
}

KB_INLINE kb_doubles kb_doubles_select(kb_double_mask mask, kb_doubles yes, kb_doubles no) {
    return (kb_doubles)(((kb_double_mask)yes & mask) | ((kb_double_mask)no & ~mask));
}

KB_INLINE kb_doubles kb_doubles_sqrt(kb_doubles v) {
    for (size_t lane = 0; lane < KB_DOUBLE_LANES; lane++)
        v[lane] = sqrt(v[lane]);
    return v;
}

KB_INLINE kb_doubles3 kb_doubles3_select(kb_double_mask mask, kb_doubles3 yes, kb_doubles3 no) {
    return (kb_doubles3){kb_doubles_select(mask, yes.x, no.x), kb_doubles_select(mask, yes.y, no.y),
                         kb_doubles_select(mask, yes.z, no.z)};
}

KB_INLINE kb_doubles3 kb_doubles3_sub(kb_doubles3 a, kb_doubles3 b) {
    return (kb_doubles3){a.x - b.x, a.y - b.y, a.z - b.z};
}

KB_INLINE kb_doubles3 kb_doubles3_scale(kb_doubles3 a, kb_doubles s) {
    return (kb_doubles3){a.x * s, a.y * s, a.z * s};
}

KB_INLINE kb_doubles3 kb_doubles3_add_scaled(kb_doubles3 a, kb_doubles3 b, kb_doubles s) {
    return (kb_doubles3){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}

KB_INLINE kb_doubles kb_doubles3_dot(kb_doubles3 a, kb_doubles3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KB_INLINE kb_doubles3 kb_doubles3_cross(kb_doubles3 a, kb_doubles3 b) {
    return (kb_doubles3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
