// Four lanes, for SSE4 and NEON. lanes.h builds on this; the comments here hold for every width.
#pragma once

#include <simde/x86/sse4.2.h>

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

// These two also compare as signed integers.
KB_INLINE kb_ints kb_ints_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm_min_epi32((simde__m128i)a, (simde__m128i)b);
}

KB_INLINE kb_ints kb_ints_max(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm_max_epi32((simde__m128i)a, (simde__m128i)b);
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

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return simde_mm_blendv_ps(no, yes, mask);
}

// kb_pack_order, from kb_mask_bits.
KB_INLINE kb_ints kb_pack_order_of_bits(uint32_t chosen) {
    enum {
        A = 0x03020100,
        B = 0x07060504,
        C = 0x0B0A0908,
        D = 0x0F0E0D0C
    }; // each lane's bytes
    static const uint32_t orders[16][4] = {
        {0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
        {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};
    return (kb_ints)simde_mm_loadu_si128((const simde__m128i *)orders[chosen]);
}

// kb_pack in two steps, for packing several vectors by one mask.
KB_INLINE kb_ints kb_pack_order(kb_mask chosen) {
    return kb_pack_order_of_bits(kb_mask_bits(chosen));
}

KB_INLINE kb_floats kb_reorder(kb_ints order, kb_floats v) {
    return (kb_floats)simde_mm_shuffle_epi8((simde__m128i)v, (simde__m128i)order);
}

// Left-packing: moves the chosen lanes to the front, in order. The other lanes are unspecified.
KB_INLINE kb_floats kb_pack(kb_mask chosen, kb_floats v) {
    return kb_reorder(kb_pack_order(chosen), v);
}

// A masked load and store. They access only the first `room` floats, and `room` may exceed
// KB_LANES. The other lanes load as 0.
KB_INLINE kb_floats kb_load_within(const float *from, uint32_t room) {
    if (room >= KB_LANES)
        return simde_mm_loadu_ps(from);
    return simde_mm_setr_ps(room > 0 ? from[0] : 0, room > 1 ? from[1] : 0, room > 2 ? from[2] : 0,
                            0);
}

KB_INLINE void kb_store_within(float *to, uint32_t room, kb_floats v) {
    if (room >= KB_LANES) {
        simde_mm_storeu_ps(to, v);
        return;
    }
    for (uint32_t lane = 0; lane < KB_LANES - 1; lane++)
        if (lane < room)
            to[lane] = v[lane];
}

KB_INLINE kb_ints kb_widen_bytes(simde__m128i bytes) {
    return (kb_ints)simde_mm_cvtepu8_epi32(bytes);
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
KB_INLINE simde__m128 kb_lowest_quad(kb_floats v) {
    return v;
}
