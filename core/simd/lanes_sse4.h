// Four lanes, for SSE4. It has just the functions that every back end needs, and its comments hold
// for all of them. lanes.h builds on these.
#pragma once

#include "simd/x86_rows.h"

#define KB_LANES 4U

typedef simde__m128 kb_floats;
typedef uint32_t kb_ints __attribute__((vector_size(16)));
typedef simde__m128 kb_mask;

KB_INLINE kb_floats kb_splat(float value) {
    return simde_mm_set1_ps(value);
}

KB_INLINE kb_floats kb_sqrt(kb_floats v) {
    return simde_mm_sqrt_ps(v);
}

// a < b ? a : b, as kb_min.
KB_INLINE kb_floats kb_lanes_min(kb_floats a, kb_floats b) {
    return simde_mm_min_ps(a, b);
}

KB_INLINE kb_floats kb_lanes_max(kb_floats a, kb_floats b) {
    return simde_mm_max_ps(a, b);
}

// The lanes of these two are signed integers.
KB_INLINE kb_ints kb_signed_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm_min_epi32((simde__m128i)a, (simde__m128i)b);
}

KB_INLINE kb_ints kb_signed_max(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm_max_epi32((simde__m128i)a, (simde__m128i)b);
}

KB_INLINE kb_ints kb_unsigned_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm_min_epu32((simde__m128i)a, (simde__m128i)b);
}

// The least unsigned lane, in every lane.
KB_INLINE kb_ints kb_least_in_all_lanes(kb_ints v) {
    v = kb_unsigned_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
    return kb_unsigned_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
}

// a * b - c, fused where the ISA can. Its last bit varies, so it is for conservative culling only.
KB_INLINE kb_floats kb_approximate_multiply_subtract(kb_floats a, kb_floats b, kb_floats c) {
    return a * b - c;
}

KB_INLINE kb_floats kb_approximate_multiply_add(kb_floats a, kb_floats b, kb_floats c) {
    return a * b + c;
}

// Comparisons are false for NaN.
KB_INLINE kb_mask kb_less(kb_floats a, kb_floats b) {
    return simde_mm_cmplt_ps(a, b);
}

KB_INLINE kb_mask kb_less_equal(kb_floats a, kb_floats b) {
    return simde_mm_cmple_ps(a, b);
}

KB_INLINE kb_mask kb_equal(kb_floats a, kb_floats b) {
    return simde_mm_cmpeq_ps(a, b);
}

KB_INLINE kb_mask kb_ints_equal(kb_ints a, kb_ints b) {
    return (kb_mask)(a == b);
}

// Compares as signed integers.
KB_INLINE kb_mask kb_ints_less(kb_ints a, kb_ints b) {
    return (kb_mask)simde_mm_cmplt_epi32((simde__m128i)a, (simde__m128i)b);
}

// The lanes where a & b is not zero.
KB_INLINE kb_mask kb_share_bits(kb_ints a, kb_ints b) {
    return (kb_mask)((a & b) != 0);
}

KB_INLINE kb_mask kb_and(kb_mask a, kb_mask b) {
    return simde_mm_and_ps(a, b);
}

KB_INLINE kb_mask kb_or(kb_mask a, kb_mask b) {
    return simde_mm_or_ps(a, b);
}

// a and not b.
KB_INLINE kb_mask kb_and_not(kb_mask a, kb_mask b) {
    return simde_mm_andnot_ps(b, a);
}

// Bit i is lane i.
KB_INLINE uint32_t kb_mask_bits(kb_mask mask) {
    return (uint32_t)simde_mm_movemask_ps(mask);
}

// Bit i is the sign bit of lane i.
KB_INLINE uint32_t kb_sign_bits(kb_floats v) {
    return kb_mask_bits(v);
}

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return simde_mm_blendv_ps(no, yes, mask);
}

// The order that packs the lanes whose kb_mask_bits are given.
KB_INLINE kb_ints kb_pack_order_of_bits(uint32_t chosen) {
    return (kb_ints)simde_mm_loadu_si128((const simde__m128i *)kb_pack_bytes[chosen]);
}

// Applies an order from kb_pack_order.
KB_INLINE kb_floats kb_reorder(kb_ints order, kb_floats v) {
    return (kb_floats)simde_mm_shuffle_epi8((simde__m128i)v, (simde__m128i)order);
}

// One byte for each lane.
KB_INLINE kb_ints kb_widen_bytes(const uint8_t *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return (kb_ints)simde_mm_cvtepu8_epi32(simde_mm_cvtsi32_si128(word));
}

// A quad is four adjacent lanes. Quad q holds the four floats at table[at[4 * q]].
KB_INLINE kb_floats kb_load_quads(const float *table, const uint32_t *at) {
    return simde_mm_loadu_ps(table + at[0]);
}

KB_INLINE void kb_store_quads(float *table, const uint32_t *at, kb_floats v) {
    simde_mm_storeu_ps(table + at[0], v);
}

// Transposes the 4 x 4 matrix that each quad forms across the four vectors.
KB_INLINE void kb_transpose_quads(const kb_floats in[4], kb_floats out[4]) {
    kb_floats a = simde_mm_unpacklo_ps(in[0], in[2]), b = simde_mm_unpacklo_ps(in[1], in[3]);
    kb_floats c = simde_mm_unpackhi_ps(in[0], in[2]), d = simde_mm_unpackhi_ps(in[1], in[3]);
    out[0] = simde_mm_unpacklo_ps(a, b);
    out[1] = simde_mm_unpackhi_ps(a, b);
    out[2] = simde_mm_unpacklo_ps(c, d);
    out[3] = simde_mm_unpackhi_ps(c, d);
}

// The lane-wise minimum over the quads.
KB_INLINE kb_row kb_lowest_quad(kb_floats v) {
    return v;
}
