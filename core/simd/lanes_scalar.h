// One lane, in plain C. A kernel that is too long to write twice is compiled with this back end to
// make its scalar twin. It covers arithmetic, masks and rows; lanes_sse4.h and lanes.h say what
// each function does.
#pragma once

#include <math.h>

#define KB_LANES 1U

typedef float kb_floats;
typedef bool kb_mask;

KB_INLINE kb_floats kb_splat(float value) {
    return value;
}

KB_INLINE kb_floats kb_load(const float *from) {
    return *from;
}

KB_INLINE void kb_store(float *to, kb_floats v) {
    *to = v;
}

KB_INLINE void kb_load_rows(const float *table, const uint32_t *at, kb_floats columns[4]) {
    memcpy(columns, table + *at, 4 * sizeof(float));
}

KB_INLINE void kb_store_rows(float *table, const uint32_t *at, const kb_floats columns[4]) {
    for (uint32_t i = 0; i < 4; i++)
        table[*at + i] = columns[i];
}

KB_INLINE kb_floats kb_sqrt(kb_floats v) {
    return sqrtf(v);
}

KB_INLINE kb_floats kb_lanes_min(kb_floats a, kb_floats b) {
    return a < b ? a : b;
}

KB_INLINE kb_floats kb_lanes_max(kb_floats a, kb_floats b) {
    return a > b ? a : b;
}

KB_INLINE kb_floats kb_approximate_min(kb_floats a, kb_floats b) {
    return kb_lanes_min(a, b);
}

KB_INLINE kb_floats kb_approximate_max(kb_floats a, kb_floats b) {
    return kb_lanes_max(a, b);
}

KB_INLINE kb_floats kb_lanes_abs(kb_floats v) {
    return fabsf(v);
}

KB_INLINE kb_floats kb_flip(kb_floats v, kb_floats sign) {
    return signbit(sign) ? -v : v;
}

KB_INLINE kb_mask kb_less(kb_floats a, kb_floats b) {
    return a < b;
}

KB_INLINE kb_mask kb_less_equal(kb_floats a, kb_floats b) {
    return a <= b;
}

KB_INLINE kb_mask kb_greater(kb_floats a, kb_floats b) {
    return a > b;
}

KB_INLINE kb_mask kb_greater_equal(kb_floats a, kb_floats b) {
    return a >= b;
}

KB_INLINE kb_mask kb_and(kb_mask a, kb_mask b) {
    return a && b;
}

KB_INLINE kb_mask kb_or(kb_mask a, kb_mask b) {
    return a || b;
}

KB_INLINE kb_mask kb_and_not(kb_mask a, kb_mask b) {
    return a && !b;
}

KB_INLINE bool kb_any(kb_mask mask) {
    return mask;
}

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return mask ? yes : no;
}

KB_INLINE uint32_t kb_mask_bits(kb_mask mask) {
    return mask;
}

KB_INLINE float kb_lowest_lane(kb_floats v) {
    return v;
}
