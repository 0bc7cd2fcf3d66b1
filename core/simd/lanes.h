// One vector of KB_LANES floats, whatever the ISA. SIMD kernels use this header and never SIMDe
// itself, so they have no code for a particular ISA. Each vector width has a back end, lanes_*.h.
//
// kb_floats and kb_ints take C's operators, also with a scalar on one side. A kb_mask has one truth
// value for each lane. Every function gives the same bits as scalar C, except kb_approximate_*.
#pragma once

#include "simd/dispatch.h"
#include <string.h>

// A kernel is fast only if its helpers are inlined. With sanitizers, that takes minutes to compile.
#if defined(__OPTIMIZE__) && !defined(KB_SANITIZED)
#define KB_INLINE static inline __attribute__((always_inline))
#else
#define KB_INLINE static inline
#endif

#if defined(KB_TARGET_SCALAR)
#include "simd/lanes_1.h"
#else

#if defined(KB_TARGET_AVX512)
#include "simd/lanes_512.h"
#elif defined(KB_TARGET_AVX2)
#include "simd/lanes_256.h"
#else
#include "simd/lanes_128.h"
#endif

KB_INLINE kb_floats kb_load(const float *from) {
    kb_floats v;
    memcpy(&v, from, sizeof v);
    return v;
}

KB_INLINE void kb_store(float *to, kb_floats v) {
    memcpy(to, &v, sizeof v);
}

KB_INLINE kb_ints kb_load_ints(const uint32_t *from) {
    kb_ints v;
    memcpy(&v, from, sizeof v);
    return v;
}

KB_INLINE void kb_store_ints(uint32_t *to, kb_ints v) {
    memcpy(to, &v, sizeof v);
}

KB_INLINE kb_ints kb_splat_int(uint32_t value) {
    return (kb_ints){0} + value;
}

// 0, 1, 2 and so on.
KB_INLINE kb_ints kb_lane_numbers(void) {
    static const uint32_t numbers[KB_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    return kb_load_ints(numbers);
}

// Widens one byte to each lane, reading no more than `room` bytes; lanes past that are 0.
KB_INLINE kb_ints kb_load_bytes(const uint8_t *from, uint32_t room) {
    // The two cases have their own arrays. With one, a whole vector would go through memory too.
    if (__builtin_expect(room >= KB_LANES, 1)) {
        uint64_t halves[2] = {0};
        memcpy(halves, from, KB_LANES);
        return kb_widen_bytes(simde_mm_set_epi64x((int64_t)halves[1], (int64_t)halves[0]));
    }
    uint8_t bytes[16] = {0};
    memcpy(bytes, from, room);
    return kb_widen_bytes(simde_mm_loadu_si128((const simde__m128i *)bytes));
}

KB_INLINE kb_ints kb_select_ints(kb_mask mask, kb_ints yes, kb_ints no) {
    return (kb_ints)kb_select(mask, (kb_floats)yes, (kb_floats)no);
}

// a | b in the lanes of the mask, and a in the others.
KB_INLINE kb_ints kb_or_where(kb_mask mask, kb_ints a, kb_ints b) {
#if KB_LANES > 8
    return (kb_ints)simde_mm512_mask_or_epi32((simde__m512i)a, mask, (simde__m512i)a,
                                              (simde__m512i)b);
#else
    return a | (b & (kb_ints)mask);
#endif
}

// Adds one in the lanes of the mask.
KB_INLINE kb_ints kb_count_where(kb_mask mask, kb_ints count) {
#if KB_LANES > 8
    return (kb_ints)simde_mm512_mask_add_epi32((simde__m512i)count, mask, (simde__m512i)count,
                                               simde_mm512_set1_epi32(1));
#else
    return count - (kb_ints)mask;
#endif
}

// The lanes where a & b is zero.
KB_INLINE kb_mask kb_share_no_bits(kb_ints a, kb_ints b) {
#if KB_LANES > 8 && defined(SIMDE_X86_AVX512F_NATIVE)
    return _mm512_testn_epi32_mask((__m512i)a, (__m512i)b);
#else
    return kb_ints_equal(a & b, kb_splat_int(0));
#endif
}

typedef int32_t kb_signed_ints __attribute__((vector_size(sizeof(kb_ints))));

// Converts to integers, rounding down. The values must be at least 0 and below 2^31.
KB_INLINE kb_ints kb_truncate(kb_floats v) {
    return (kb_ints) __builtin_convertvector(v, kb_signed_ints);
}

// The index of each lane's lowest set bit. v & -v keeps only that bit, and as a float its exponent
// is the index: 40 is 101000 in binary, 40 & -40 is 8, and 8.0 has the exponent 3.
KB_INLINE kb_ints kb_lowest_bit(kb_ints v) {
    kb_floats bit = __builtin_convertvector((kb_signed_ints)(v & -v), kb_floats);
    return ((kb_ints)bit >> 23 & 0xFFU) - 127;
}

KB_INLINE kb_mask kb_greater(kb_floats a, kb_floats b) {
    return kb_less(b, a);
}

KB_INLINE kb_mask kb_greater_equal(kb_floats a, kb_floats b) {
    return kb_less_equal(b, a);
}

// The lanes below `count`, which may exceed KB_LANES.
KB_INLINE kb_mask kb_first_lanes(uint32_t count) {
    return kb_ints_less(kb_lane_numbers(), kb_splat_int(count));
}

KB_INLINE bool kb_any(kb_mask mask) {
    return kb_mask_bits(mask) != 0;
}

KB_INLINE uint32_t kb_count(kb_mask mask) {
    return (uint32_t)__builtin_popcountll(kb_mask_bits(mask));
}

// Bit i is the sign bit of lane i.
KB_INLINE uint32_t kb_sign_bits(kb_floats v) {
#if KB_LANES > 8
    return kb_mask_bits(kb_ints_less((kb_ints)v, kb_splat_int(0)));
#else
    return kb_mask_bits(v);
#endif
}

KB_INLINE kb_floats kb_lanes_abs(kb_floats v) {
    return (kb_floats)((kb_ints)v & 0x7FFFFFFFU);
}

// v, negated in the lanes where `sign` has its sign bit.
KB_INLINE kb_floats kb_flip(kb_floats v, kb_floats sign) {
    return (kb_floats)((kb_ints)v ^ ((kb_ints)sign & 0x80000000U));
}

// Appends the chosen lanes to a list, in order, without a branch, and returns the list's new end.
// It writes a whole vector, so the list needs KB_LANES words of padding.
KB_INLINE uint32_t *kb_append(uint32_t *end, kb_mask chosen, kb_ints v) {
    kb_store_ints(end, (kb_ints)kb_pack(chosen, (kb_floats)v));
    return end + kb_count(chosen);
}

// Stores at least the first `count` lanes, and is fastest if `count` is seldom over eight. A
// 64-byte store at a list's end nearly always straddles two cache lines, and costs several times
// what half of one does.
KB_INLINE void kb_store_few(uint32_t *to, uint32_t count, kb_ints v) {
#if KB_LANES > 8
    simde_mm256_storeu_ps((float *)to, simde_mm512_castps512_ps256((kb_floats)v));
    if (__builtin_expect(count <= 8, 1))
        return;
#endif
    (void)count;
    kb_store_ints(to, v);
}

// kb_append, for a mask that seldom chooses more than eight lanes.
KB_INLINE uint32_t *kb_append_few(uint32_t *end, kb_mask chosen, kb_ints v) {
    kb_store_few(end, kb_count(chosen), (kb_ints)kb_pack(chosen, (kb_floats)v));
    return end + kb_count(chosen);
}

// kb_append_few, from kb_mask_bits. A loop that tests and then appends is one long chain of
// dependent instructions, and the CPU can overlap only a few such chains. It can be faster to store
// the bits in one loop, and append in another.
KB_INLINE uint32_t *kb_append_by_bits(uint32_t *end, uint32_t chosen, kb_ints v) {
#if KB_LANES > 8
    return kb_append_few(end, (kb_mask)chosen, v);
#else
    kb_store_ints(end, (kb_ints)kb_reorder(kb_pack_order_of_bits(chosen), (kb_floats)v));
    return end + __builtin_popcountll(chosen);
#endif
}

// kb_append_by_bits of first + kb_lane_numbers(), where `first` is the same in all lanes. With
// eight lanes, the order for packing is itself the list of lane numbers, so nothing is shuffled.
KB_INLINE uint32_t *kb_append_lane_numbers(uint32_t *end, uint32_t chosen, kb_ints first) {
#if KB_LANES == 8
    kb_store_ints(end, first + kb_pack_order_of_bits(chosen));
    return end + __builtin_popcountll(chosen);
#else
    return kb_append_by_bits(end, chosen, first + kb_lane_numbers());
#endif
}

// Stores offsets for kb_load_rows. The empty asm statement makes the compiler load them from memory
// again. Otherwise it would extract each from the vector with shuffles, which is slower.
KB_INLINE void kb_store_offsets(uint32_t to[KB_LANES], kb_ints offsets) {
    kb_store_ints(to, offsets);
    __asm__("" : "+m"(*(uint32_t(*)[KB_LANES])to));
}

// Reads one row, the four adjacent floats at table[at[lane]], for each lane, and transposes the
// rows into four vectors (AoS to SoA). Loads and shuffles are faster than four gather instructions
// on most CPUs, and every ISA has them.
KB_INLINE void kb_load_rows(const float *table, const uint32_t *at, kb_floats columns[4]) {
    kb_floats rows[4];
    for (int i = 0; i < 4; i++)
        rows[i] = kb_load_quads(table, at + i);
    kb_transpose_quads(rows, columns);
}

// The reverse of kb_load_rows. If two lanes have the same row, either may be the one that is
// stored.
KB_INLINE void kb_store_rows(float *table, const uint32_t *at, const kb_floats columns[4]) {
    kb_floats rows[4];
    kb_transpose_quads(columns, rows);
    for (int i = 0; i < 4; i++)
        kb_store_quads(table, at + i, rows[i]);
}

// The horizontal minimum, and below it the horizontal maximum.
KB_INLINE float kb_lowest_lane(kb_floats v) {
    simde__m128 quad = kb_lowest_quad(v);
    quad = simde_mm_min_ps(quad, simde_mm_movehl_ps(quad, quad));
    return simde_mm_cvtss_f32(simde_mm_min_ps(quad, simde_mm_movehdup_ps(quad)));
}

KB_INLINE float kb_highest_lane(kb_floats v) {
    return -kb_lowest_lane(-v);
}

#endif
