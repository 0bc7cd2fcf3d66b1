// Sixteen lanes, for AVX-512. lanes_sse4.h says what each function does. Where SIMDe lacks an
// instruction, there are two versions: the native intrinsic, and portable code for the emulated
// build.
#pragma once

#include "simd/x86_rows.h"
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/cast.h>
#include <simde/x86/avx512/cmp.h>
#include <simde/x86/avx512/cmpeq.h>
#include <simde/x86/avx512/cmpgt.h>
#include <simde/x86/avx512/compress.h>
#include <simde/x86/avx512/extract.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/fmsub.h>
#include <simde/x86/avx512/insert.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/mov.h>
#include <simde/x86/avx512/or.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/sqrt.h>
#include <simde/x86/avx512/test.h>
#include <simde/x86/avx512/unpackhi.h>
#include <simde/x86/avx512/unpacklo.h>

#define KB_LANES 16U

typedef simde__m512 kb_floats;
typedef uint32_t kb_ints __attribute__((vector_size(64)));
typedef simde__mmask16 kb_mask;

KB_INLINE kb_floats kb_splat(float value) {
    return simde_mm512_set1_ps(value);
}

KB_INLINE kb_floats kb_sqrt(kb_floats v) {
    return simde_mm512_sqrt_ps(v);
}

KB_INLINE kb_floats kb_lanes_min(kb_floats a, kb_floats b) {
    return simde_mm512_min_ps(a, b);
}

KB_INLINE kb_floats kb_lanes_max(kb_floats a, kb_floats b) {
    return simde_mm512_max_ps(a, b);
}

KB_INLINE kb_ints kb_signed_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm512_min_epi32((simde__m512i)a, (simde__m512i)b);
}

KB_INLINE kb_ints kb_signed_max(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm512_max_epi32((simde__m512i)a, (simde__m512i)b);
}

KB_INLINE kb_ints kb_unsigned_min(kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm512_min_epu32((simde__m512i)a, (simde__m512i)b);
}

KB_INLINE kb_ints kb_least_in_all_lanes(kb_ints v) {
    v = kb_unsigned_min(
        v, __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14));
    v = kb_unsigned_min(
        v, __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13));
    v = kb_unsigned_min(
        v, __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11));
    return kb_unsigned_min(
        v, __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7));
}

KB_INLINE kb_floats kb_approximate_multiply_subtract(kb_floats a, kb_floats b, kb_floats c) {
    return simde_mm512_fmsub_ps(a, b, c);
}

KB_INLINE kb_floats kb_approximate_multiply_add(kb_floats a, kb_floats b, kb_floats c) {
    return simde_mm512_fmadd_ps(a, b, c);
}

KB_INLINE kb_mask kb_less(kb_floats a, kb_floats b) {
    return simde_mm512_cmp_ps_mask(a, b, SIMDE_CMP_LT_OQ);
}

KB_INLINE kb_mask kb_less_equal(kb_floats a, kb_floats b) {
    return simde_mm512_cmp_ps_mask(a, b, SIMDE_CMP_LE_OQ);
}

KB_INLINE kb_mask kb_equal(kb_floats a, kb_floats b) {
    return simde_mm512_cmp_ps_mask(a, b, SIMDE_CMP_EQ_OQ);
}

KB_INLINE kb_mask kb_ints_equal(kb_ints a, kb_ints b) {
    return simde_mm512_cmpeq_epi32_mask((simde__m512i)a, (simde__m512i)b);
}

KB_INLINE kb_mask kb_ints_less(kb_ints a, kb_ints b) {
    return simde_mm512_cmpgt_epi32_mask((simde__m512i)b, (simde__m512i)a);
}

KB_INLINE kb_mask kb_share_bits(kb_ints a, kb_ints b) {
    return simde_mm512_test_epi32_mask((simde__m512i)a, (simde__m512i)b);
}

KB_INLINE kb_mask kb_and(kb_mask a, kb_mask b) {
    return a & b;
}

KB_INLINE kb_mask kb_or(kb_mask a, kb_mask b) {
    return a | b;
}

KB_INLINE kb_mask kb_and_not(kb_mask a, kb_mask b) {
    return a & (kb_mask)~b;
}

KB_INLINE uint32_t kb_mask_bits(kb_mask mask) {
    return mask & 0xFFFFU;
}

KB_INLINE uint32_t kb_sign_bits(kb_floats v) {
    return kb_mask_bits(kb_ints_less((kb_ints)v, (kb_ints){0}));
}

KB_INLINE kb_floats kb_select(kb_mask mask, kb_floats yes, kb_floats no) {
    return simde_mm512_mask_mov_ps(no, mask, yes);
}

#define kb_only kb_only
KB_INLINE kb_floats kb_only(kb_mask mask, kb_floats v) {
    return kb_select(mask, v, kb_splat(0));
}

KB_INLINE kb_ints kb_or_where(kb_mask mask, kb_ints a, kb_ints b) {
    return (kb_ints)simde_mm512_mask_or_epi32((simde__m512i)a, mask, (simde__m512i)a,
                                              (simde__m512i)b);
}

KB_INLINE kb_ints kb_count_where(kb_mask mask, kb_ints count) {
    return (kb_ints)simde_mm512_mask_add_epi32((simde__m512i)count, mask, (simde__m512i)count,
                                               simde_mm512_set1_epi32(1));
}

// This uses merge masking, because zero masking has a false dependency on Zen 4 and 5.
#define kb_pack kb_pack
KB_INLINE kb_floats kb_pack(kb_mask chosen, kb_floats v) {
    return simde_mm512_mask_compress_ps(v, chosen, v);
}

KB_INLINE kb_floats kb_pack_by_bits(uint32_t chosen, kb_floats v) {
    return kb_pack((kb_mask)chosen, v);
}

KB_INLINE kb_ints kb_pack_order(kb_mask chosen) {
    return (kb_ints)kb_pack(
        chosen, (kb_floats)(kb_ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
}

KB_INLINE kb_floats kb_reorder(kb_ints order, kb_floats v) {
    return simde_mm512_permutexvar_ps((simde__m512i)order, v);
}

// A 64-byte store at a list's end nearly always straddles two cache lines, and costs several times
// what half of one does.
#define kb_store_few kb_store_few
KB_INLINE void kb_store_few(uint32_t *to, uint32_t count, kb_ints v) {
    simde_mm256_storeu_ps((float *)to, simde_mm512_castps512_ps256((kb_floats)v));
    if (__builtin_expect(count > 8, 0))
        memcpy(to, &v, sizeof v);
}

#if defined(SIMDE_X86_AVX512F_NATIVE)

#define kb_share_no_bits kb_share_no_bits
KB_INLINE kb_mask kb_share_no_bits(kb_ints a, kb_ints b) {
    return _mm512_testn_epi32_mask((__m512i)a, (__m512i)b);
}

KB_INLINE kb_mask kb_room_mask(uint32_t room) {
    return (kb_mask)((1U << (room < KB_LANES ? room : KB_LANES)) - 1);
}

#define kb_load_within kb_load_within
KB_INLINE kb_floats kb_load_within(const float *from, uint32_t room) {
    return _mm512_maskz_loadu_ps(kb_room_mask(room), from);
}

KB_INLINE void kb_store_within(float *to, uint32_t room, kb_floats v) {
    _mm512_mask_storeu_ps(to, kb_room_mask(room), v);
}

KB_INLINE kb_ints kb_widen_bytes(const uint8_t *bytes) {
    return (kb_ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}

#else

KB_INLINE kb_ints kb_widen_bytes(const uint8_t *bytes) {
    uint8_t narrow __attribute__((vector_size(16)));
    memcpy(&narrow, bytes, sizeof narrow);
    return __builtin_convertvector(narrow, kb_ints);
}

#endif

KB_INLINE kb_floats kb_load_quads(const float *table, const uint32_t *at) {
    kb_floats v = simde_mm512_castps128_ps512(simde_mm_loadu_ps(table + at[0]));
    v = simde_mm512_insertf32x4(v, simde_mm_loadu_ps(table + at[4]), 1);
    v = simde_mm512_insertf32x4(v, simde_mm_loadu_ps(table + at[8]), 2);
    return simde_mm512_insertf32x4(v, simde_mm_loadu_ps(table + at[12]), 3);
}

KB_INLINE void kb_store_quads(float *table, const uint32_t *at, kb_floats v) {
    simde_mm_storeu_ps(table + at[0], simde_mm512_castps512_ps128(v));
    simde_mm_storeu_ps(table + at[4], simde_mm512_extractf32x4_ps(v, 1));
    simde_mm_storeu_ps(table + at[8], simde_mm512_extractf32x4_ps(v, 2));
    simde_mm_storeu_ps(table + at[12], simde_mm512_extractf32x4_ps(v, 3));
}

KB_INLINE void kb_transpose_quads(const kb_floats in[4], kb_floats out[4]) {
    kb_floats a = simde_mm512_unpacklo_ps(in[0], in[2]), b = simde_mm512_unpacklo_ps(in[1], in[3]);
    kb_floats c = simde_mm512_unpackhi_ps(in[0], in[2]), d = simde_mm512_unpackhi_ps(in[1], in[3]);
    out[0] = simde_mm512_unpacklo_ps(a, b);
    out[1] = simde_mm512_unpackhi_ps(a, b);
    out[2] = simde_mm512_unpacklo_ps(c, d);
    out[3] = simde_mm512_unpackhi_ps(c, d);
}

KB_INLINE kb_row kb_lowest_quad(kb_floats v) {
    return simde_mm_min_ps(
        simde_mm_min_ps(simde_mm512_castps512_ps128(v), simde_mm512_extractf32x4_ps(v, 1)),
        simde_mm_min_ps(simde_mm512_extractf32x4_ps(v, 2), simde_mm512_extractf32x4_ps(v, 3)));
}
