// Vector helpers that the narrow phase and the contact solver share.
#pragma once

#include "narrowphase/narrowphase.h"
#include "simd/vectors.h"

// Short loops over arrays of vectors must unroll, or the arrays stay in memory.
#define KB_UNROLL _Pragma("GCC unroll 16")

// The address of one row of the first record, as the table that kb_load_rows takes.
#define KB_FIELD(records, member) ((float *)&(records)->member)

KB_INLINE kb_wide3 load_vector(const float *table, const uint32_t *at) {
    kb_floats unused;
    return kb_wide_load_rows(table, at, &unused);
}

KB_INLINE kb_wide3 get3(const kb_block_floats columns[3], uint32_t lane) {
    return (kb_wide3){kb_load(columns[0] + lane), kb_load(columns[1] + lane),
                      kb_load(columns[2] + lane)};
}

KB_INLINE void put3(kb_block_floats columns[3], uint32_t lane, kb_wide3 v) {
    kb_store(columns[0] + lane, v.x);
    kb_store(columns[1] + lane, v.y);
    kb_store(columns[2] + lane, v.z);
}

KB_INLINE kb_wide3 zero3(void) {
    return kb_wide_splat(kb_v3(0, 0, 0));
}

KB_INLINE kb_wide3 negate(kb_wide3 v) {
    return (kb_wide3){-v.x, -v.y, -v.z};
}

KB_INLINE kb_wide3 flip3(kb_wide3 v, kb_floats sign) {
    return (kb_wide3){kb_flip(v.x, sign), kb_flip(v.y, sign), kb_flip(v.z, sign)};
}

KB_INLINE kb_floats at_least(kb_floats v, float low) {
    return kb_lanes_max(v, kb_splat(low));
}

KB_INLINE kb_floats within(kb_floats v, kb_floats limit) {
    return kb_lanes_min(kb_lanes_max(v, -limit), limit);
}

KB_INLINE kb_floats or_zero(kb_mask mask, kb_floats v) {
    return kb_select(mask, v, kb_splat(0));
}

KB_INLINE kb_mask above(kb_floats v, float limit) {
    return kb_greater(v, kb_splat(limit));
}

KB_INLINE kb_mask below(kb_floats v, float limit) {
    return kb_less(v, kb_splat(limit));
}

// 1 / v where v is over `least`, which is not negative; 0 elsewhere.
KB_INLINE kb_floats inverse_over(kb_floats v, kb_floats least) {
    kb_mask usable = kb_greater(v, least);
    return or_zero(usable, 1.0F / kb_select(usable, v, kb_splat(1)));
}

// The factor that shortens a vector of this squared length to at most `limit`.
KB_INLINE kb_floats shortening(kb_floats squared, kb_floats limit) {
    kb_mask over = kb_greater(squared, limit * limit);
    return kb_select(over, limit / kb_sqrt(at_least(squared, 1e-30F)), kb_splat(1));
}

// Any two unit tangents with u x v = n, without a branch or a square root (Duff et al., "Building
// an Orthonormal Basis, Revisited", 2017).
KB_INLINE void find_tangents(kb_wide3 n, kb_wide3 *u, kb_wide3 *v) {
    kb_floats sign = kb_flip(kb_splat(1), n.z), a = -1.0F / (sign + n.z), b = n.x * n.y * a;
    *u = (kb_wide3){1.0F + sign * n.x * n.x * a, sign * b, -sign * n.x};
    *v = (kb_wide3){b, sign + n.y * n.y * a, -n.y};
}
