// Eight lanes, for AVX2. lanes_sse4.h says what each function does.
#pragma once

#include "simd/x86_rows.h"
#include <simde/x86/avx2.h>
#include <simde/x86/fma.h>

#define KB_LANES 8U

typedef simde__m256 kb_floats;
typedef uint32_t kb_ints __attribute__((vector_size(32)));
typedef simde__m256 kb_mask;

KB_INLINE kb_floats kb_splat(float value) {
    return simde_mm256_set1_ps(value);
}

KB_INLINE kb_floats kb_sqrt(kb_floats v) {
    return simde_mm256_sqrt_ps(v);
}

KB_INLINE kb_floats kb_lanes_min(kb_floats a, kb_floats b) {
    return simde_mm256_min_ps(a, b);
}

KB_INLINE kb_floats kb_lanes_max(kb_floats a, kb_floats b) {
    return simde_mm256_max_ps(a, b);
}

KB_INLINE kb_ints kb_signed_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm256_min_epi32((simde__m256i)a, (simde__m256i)b);
}

KB_INLINE kb_ints kb_signed_max(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm256_max_epi32((simde__m256i)a, (simde__m256i)b);
}

KB_INLINE kb_ints kb_unsigned_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm256_min_epu32((simde__m256i)a, (simde__m256i)b);
}

KB_INLINE kb_ints kb_least_in_all_lanes(kb_ints v) {
    v = kb_unsigned_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6));
    v = kb_unsigned_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5));
    return kb_unsigned_min(v, __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3));
}

KB_INLINE kb_floats kb_approximate_multiply_subtract(kb_floats a, kb_floats b, kb_floats c) {
    return simde_mm256_fmsub_ps(a, b, c);
}

KB_INLINE kb_floats kb_approximate_multiply_add(kb_floats a, kb_floats b, kb_floats c) {
    return simde_mm256_fmadd_ps(a, b, c);
}

KB_INLINE kb_mask kb_less(kb_floats a, kb_floats b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_LT_OQ);
}

KB_INLINE kb_mask kb_less_equal(kb_floats a, kb_floats b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_LE_OQ);
}

KB_INLINE kb_mask kb_equal(kb_floats a, kb_floats b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_EQ_OQ);
}

KB_INLINE kb_mask kb_ints_equal(kb_ints a, kb_ints b) {
    return (kb_mask)(a == b);
}

KB_INLINE kb_mask kb_ints_less(kb_ints a, kb_ints b) {
    return (kb_mask)simde_mm256_cmpgt_epi32((simde__m256i)b, (simde__m256i)a);
}

KB_INLINE kb_mask kb_share_bits(kb_ints a, kb_ints b) {
    return (kb_mask)((a & b) != 0);
}

KB_INLINE kb_mask kb_and(kb_mask a, kb_mask b) {
    return simde_mm256_and_ps(a, b);
}

KB_INLINE kb_mask kb_or(kb_mask a, kb_mask b) {
    return simde_mm256_or_ps(a, b);
}

KB_INLINE kb_mask kb_and_not(kb_mask a, kb_mask b) {
    return simde_mm256_andnot_ps(b, a);
}

KB_INLINE uint32_t kb_mask_bits(kb_mask mask) {
    return (uint32_t)simde_mm256_movemask_ps(mask);
}

KB_INLINE uint32_t kb_sign_bits(kb_floats v) {
    return kb_mask_bits(v);
}

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return simde_mm256_blendv_ps(no, yes, mask);
}

KB_INLINE kb_ints kb_pack_order_of_bits(uint32_t chosen) {
    simde__m128i order = simde_mm_cvtsi64_si128((int64_t)kb_pack_orders[chosen]);
    return (kb_ints)simde_mm256_cvtepu8_epi32(order);
}

KB_INLINE kb_floats kb_reorder(kb_ints order, kb_floats v) {
    return simde_mm256_permutevar8x32_ps(v, (simde__m256i)order);
}

// The order for packing is itself the list of lane numbers, so nothing is shuffled.
#define kb_pack_lane_numbers kb_pack_lane_numbers
KB_INLINE kb_ints kb_pack_lane_numbers(uint32_t chosen, kb_ints first) {
    return first + kb_pack_order_of_bits(chosen);
}

KB_INLINE simde__m256i kb_room_mask(uint32_t room) {
    return (simde__m256i)kb_ints_less((kb_ints){0, 1, 2, 3, 4, 5, 6, 7}, (kb_ints){0} + room);
}

#define kb_load_within kb_load_within
KB_INLINE kb_floats kb_load_within(const float *from, uint32_t room) {
    return simde_mm256_maskload_ps(from, kb_room_mask(room));
}

// A masked store is slow on AMD CPUs, so only a partial vector uses one.
KB_INLINE void kb_store_within(float *to, uint32_t room, kb_floats v) {
    if (room >= KB_LANES)
        simde_mm256_storeu_ps(to, v);
    else
        simde_mm256_maskstore_ps(to, kb_room_mask(room), v);
}

KB_INLINE kb_ints kb_widen_bytes(const uint8_t *bytes) {
    int64_t word;
    memcpy(&word, bytes, sizeof word);
    return (kb_ints)simde_mm256_cvtepu8_epi32(simde_mm_cvtsi64_si128(word));
}

KB_INLINE kb_floats kb_load_quads(const float *table, const uint32_t *at) {
    kb_floats low = simde_mm256_castps128_ps256(simde_mm_loadu_ps(table + at[0]));
    return simde_mm256_insertf128_ps(low, simde_mm_loadu_ps(table + at[4]), 1);
}

KB_INLINE void kb_store_quads(float *table, const uint32_t *at, kb_floats v) {
    simde_mm_storeu_ps(table + at[0], simde_mm256_castps256_ps128(v));
    simde_mm_storeu_ps(table + at[4], simde_mm256_extractf128_ps(v, 1));
}

KB_INLINE void kb_transpose_quads(const kb_floats in[4], kb_floats out[4]) {
    kb_floats a = simde_mm256_unpacklo_ps(in[0], in[2]), b = simde_mm256_unpacklo_ps(in[1], in[3]);
    kb_floats c = simde_mm256_unpackhi_ps(in[0], in[2]), d = simde_mm256_unpackhi_ps(in[1], in[3]);
    out[0] = simde_mm256_unpacklo_ps(a, b);
    out[1] = simde_mm256_unpackhi_ps(a, b);
    out[2] = simde_mm256_unpacklo_ps(c, d);
    out[3] = simde_mm256_unpackhi_ps(c, d);
}

KB_INLINE kb_row kb_lowest_quad(kb_floats v) {
    return simde_mm_min_ps(simde_mm256_castps256_ps128(v), simde_mm256_extractf128_ps(v, 1));
}
