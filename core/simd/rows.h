// One 3D vector in one row of four lanes, for kernels that work on a single ray. The fourth lane is
// not used. As in vectors.h, the results have the same bits as kinebench/math.h gives. The back
// ends add kb_row_min, kb_row_max, kb_row_bits and kb_row_lowest.
#pragma once

#include "simd/lanes.h"

// The lanes of a row, in the given order.
#define KB_SWIZZLE(row, x, y, z) __builtin_shufflevector(row, row, x, y, z, z)

KB_INLINE kb_row kb_row_load_four(const void *from) {
    kb_row row;
    memcpy(&row, from, sizeof row);
    return row;
}

// Reads four floats. The fourth lane becomes a copy of the third, whatever the memory held.
KB_INLINE kb_row kb_row_load(const void *from) {
    const kb_row row = kb_row_load_four(from);
    return KB_SWIZZLE(row, 0, 1, 2);
}

KB_INLINE void kb_row_store(void *to, kb_row row) {
    memcpy(to, &row, sizeof row);
}

KB_INLINE kb_row kb_row_splat(float value) {
    return (kb_row){value, value, value, value};
}

KB_INLINE kb_row kb_row_abs(kb_row row) {
    return (kb_row)((kb_row_ints)row & INT32_MAX);
}

// The row, negated in the lanes where `sign` has its sign bit.
KB_INLINE kb_row kb_row_flip(kb_row row, kb_row sign) {
    return (kb_row)((kb_row_ints)row ^ ((kb_row_ints)sign & INT32_MIN));
}

KB_INLINE kb_row kb_row_select(kb_row_ints mask, kb_row yes, kb_row no) {
    return (kb_row)(((kb_row_ints)yes & mask) | ((kb_row_ints)no & ~mask));
}

// Is it true in x, y and z?
KB_INLINE bool kb_row_all(kb_row_ints mask) {
    return (kb_row_bits(mask) & 7) == 7;
}

// The greatest of x, y and z, in every lane.
KB_INLINE kb_row kb_row_greatest(kb_row row) {
    return kb_row_max(kb_row_max(row, KB_SWIZZLE(row, 1, 2, 0)), KB_SWIZZLE(row, 2, 0, 1));
}

KB_INLINE float kb_row_dot(kb_row a, kb_row b) {
    kb_row products = a * b;
    return products[0] + products[1] + products[2];
}

KB_INLINE kb_row kb_row_cross(kb_row a, kb_row b) {
    kb_row turned = a * KB_SWIZZLE(b, 1, 2, 0) - KB_SWIZZLE(a, 1, 2, 0) * b; // z, x and y
    return KB_SWIZZLE(turned, 1, 2, 0);
}
