// Four lanes, for NEON on AArch64. lanes_sse4.h says what each function does.
//
// A mask is a vector, with all bits or none in each lane. NEON has no instruction that collects one
// bit from each lane, and none that counts the bits of an integer register. So a mask's bits are a
// sum across its lanes, and what follows from those bits is looked up in a table.
#pragma once

#include <arm_neon.h>

#define KB_LANES 4U

typedef float32x4_t kb_floats;
typedef uint32x4_t kb_ints;
typedef uint32x4_t kb_mask;

// ---- Arithmetic ----

KB_INLINE kb_floats kb_splat(float value) {
    return vdupq_n_f32(value);
}

KB_INLINE kb_floats kb_sqrt(kb_floats v) {
    return vsqrtq_f32(v);
}

#define kb_lanes_abs kb_lanes_abs
KB_INLINE kb_floats kb_lanes_abs(kb_floats v) {
    return vabsq_f32(v);
}

// NEON's own minimum differs from a < b ? a : b for NaN, and for zeros of opposite signs.
KB_INLINE kb_floats kb_lanes_min(kb_floats a, kb_floats b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

// Against +0, which is the usual clamp of a force, FMAXNM agrees for -0 and for any NaN that
// arithmetic makes.
KB_INLINE kb_floats kb_lanes_max(kb_floats a, kb_floats b) {
    const uint64_t bits = ((uint64x2_t)b)[0] | ((uint64x2_t)b)[1];
    if (__builtin_constant_p(bits) && bits == 0)
        return vmaxnmq_f32(a, b);
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

#define kb_approximate_min kb_approximate_min
KB_INLINE kb_floats kb_approximate_min(kb_floats a, kb_floats b) {
    return vminnmq_f32(a, b);
}

KB_INLINE kb_floats kb_approximate_max(kb_floats a, kb_floats b) {
    return vmaxnmq_f32(a, b);
}

KB_INLINE kb_ints kb_signed_min(kb_ints a, kb_ints b) {
    return (kb_ints)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

KB_INLINE kb_ints kb_signed_max(kb_ints a, kb_ints b) {
    return (kb_ints)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

KB_INLINE kb_ints kb_unsigned_min(kb_ints a, kb_ints b) {
    return vminq_u32(a, b);
}

KB_INLINE kb_ints kb_least_in_all_lanes(kb_ints v) {
    v = vpminq_u32(v, v);
    return vpminq_u32(v, v);
}

KB_INLINE kb_floats kb_approximate_multiply_subtract(kb_floats a, kb_floats b, kb_floats c) {
    return vfmaq_f32(vnegq_f32(c), a, b);
}

KB_INLINE kb_floats kb_approximate_multiply_add(kb_floats a, kb_floats b, kb_floats c) {
    return vfmaq_f32(c, a, b);
}

// ---- Masks ----

KB_INLINE kb_mask kb_less(kb_floats a, kb_floats b) {
    return vcltq_f32(a, b);
}

KB_INLINE kb_mask kb_less_equal(kb_floats a, kb_floats b) {
    return vcleq_f32(a, b);
}

KB_INLINE kb_mask kb_equal(kb_floats a, kb_floats b) {
    return vceqq_f32(a, b);
}

KB_INLINE kb_mask kb_ints_equal(kb_ints a, kb_ints b) {
    return vceqq_u32(a, b);
}

KB_INLINE kb_mask kb_ints_less(kb_ints a, kb_ints b) {
    return vcltq_s32((int32x4_t)a, (int32x4_t)b);
}

KB_INLINE kb_mask kb_share_bits(kb_ints a, kb_ints b) {
    return vtstq_u32(a, b);
}

KB_INLINE kb_mask kb_and(kb_mask a, kb_mask b) {
    return vandq_u32(a, b);
}

KB_INLINE kb_mask kb_or(kb_mask a, kb_mask b) {
    return vorrq_u32(a, b);
}

KB_INLINE kb_mask kb_and_not(kb_mask a, kb_mask b) {
    return vbicq_u32(a, b);
}

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return vbslq_f32(mask, yes, no);
}

KB_INLINE uint32_t kb_mask_bits(kb_mask mask) {
    return vaddvq_u32(mask & (kb_ints){1, 2, 4, 8});
}

KB_INLINE uint32_t kb_sign_bits(kb_floats v) {
    return kb_mask_bits(vcltzq_s32((int32x4_t)v));
}

// One pairwise maximum brings all four lanes into 64 bits, sooner than a reduction to 32 would.
#define kb_any kb_any
KB_INLINE bool kb_any(kb_mask mask) {
    return vgetq_lane_u64((uint64x2_t)vpmaxq_u32(mask, mask), 0) != 0;
}

#define kb_count_bits kb_count_bits
KB_INLINE size_t kb_count_bits(uint32_t chosen) {
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[chosen];
}

// ---- Packing ----

KB_INLINE kb_ints kb_pack_order_of_bits(uint32_t chosen) {
    return vld1q_u32(kb_pack_bytes[chosen]);
}

KB_INLINE kb_floats kb_reorder(kb_ints order, kb_floats v) {
    return (kb_floats)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)order);
}

// ---- Memory ----

KB_INLINE kb_ints kb_widen_bytes(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return vmovl_u16(vget_low_u16(vmovl_u8((uint8x8_t)vdup_n_u32(word))));
}

KB_INLINE kb_floats kb_load_quads(const float *table, const uint32_t *at) {
    return vld1q_f32(table + at[0]);
}

KB_INLINE void kb_store_quads(float *table, const uint32_t *at, kb_floats v) {
    vst1q_f32(table + at[0], v);
}

// LD4 and ST4 can transpose too, in fewer instructions but mostly in more cycles.
KB_INLINE void kb_transpose_quads(const kb_floats in[4], kb_floats out[4]) {
    kb_floats a = vzip1q_f32(in[0], in[2]), b = vzip1q_f32(in[1], in[3]);
    kb_floats c = vzip2q_f32(in[0], in[2]), d = vzip2q_f32(in[1], in[3]);
    out[0] = vzip1q_f32(a, b);
    out[1] = vzip2q_f32(a, b);
    out[2] = vzip1q_f32(c, d);
    out[3] = vzip2q_f32(c, d);
}

// ---- Rows ----

KB_INLINE kb_row kb_lowest_quad(kb_floats v) {
    return (kb_row)v;
}

KB_INLINE kb_row kb_row_min(kb_row a, kb_row b) {
    return (kb_row)kb_lanes_min((kb_floats)a, (kb_floats)b);
}

KB_INLINE kb_row kb_row_max(kb_row a, kb_row b) {
    return (kb_row)kb_lanes_max((kb_floats)a, (kb_floats)b);
}

KB_INLINE uint32_t kb_row_bits(kb_row_ints mask) {
    return kb_mask_bits((kb_mask)mask);
}

KB_INLINE float kb_row_lowest(kb_row row) {
    return vminnmvq_f32((kb_floats)row);
}
