// One vector of KB_LANES floats, whatever the ISA. SIMD kernels use this header and no intrinsics,
// so they have no code for a particular ISA. Each ISA has a back end, lanes_NAME.h, and the
// functions here are made of its functions. A back end with a faster way to do one of those under
// an #ifndef has its own, and defines that name as a macro.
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

// Four floats, whatever the ISA; see rows.h.
typedef float kb_row __attribute__((vector_size(16)));
typedef int32_t kb_row_ints __attribute__((vector_size(16))); // also the result of a comparison

// The shuffles that pack four and eight lanes, for each mask (pack_orders.c).
#pragma GCC visibility push(hidden) // so that their addresses need no load
extern const uint32_t kb_pack_bytes[16][4];
extern const uint64_t kb_pack_orders[256];
#pragma GCC visibility pop

#include KB_STRING(KB_PASTE(lanes, KB_TARGET).h)

#if KB_LANES > 1

// ---- Memory ----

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
    if (__builtin_expect(room >= KB_LANES, 1))
        return kb_widen_bytes(from);
    uint8_t bytes[KB_LANES] = {0};
    memcpy(bytes, from, room);
    return kb_widen_bytes(bytes);
}

#ifndef kb_load_within
// A masked load and store. They access only the first `room` floats, and `room` may exceed
// KB_LANES. The other lanes load as 0.
KB_INLINE kb_floats kb_load_within(const float *from, uint32_t room) {
    if (room >= KB_LANES)
        return kb_load(from);
    kb_floats v = {0};
    for (uint32_t lane = 0; lane < KB_LANES - 1; lane++)
        v[lane] = lane < room ? from[lane] : 0;
    return v;
}

KB_INLINE void kb_store_within(float *to, uint32_t room, kb_floats v) {
    if (room >= KB_LANES) {
        kb_store(to, v);
        return;
    }
    for (uint32_t lane = 0; lane < KB_LANES - 1; lane++)
        if (lane < room)
            to[lane] = v[lane];
}
#endif

// ---- Arithmetic and masks ----

KB_INLINE kb_ints kb_select_ints(kb_mask mask, kb_ints yes, kb_ints no) {
    return (kb_ints)kb_select(mask, (kb_floats)yes, (kb_floats)no);
}

#ifndef kb_only // these three are for masks that are vectors
// v in the lanes of the mask, and 0 in the others.
KB_INLINE kb_floats kb_only(kb_mask mask, kb_floats v) {
    return (kb_floats)((kb_ints)mask & (kb_ints)v);
}

// a | b in the lanes of the mask, and a in the others.
KB_INLINE kb_ints kb_or_where(kb_mask mask, kb_ints a, kb_ints b) {
    return a | (b & (kb_ints)mask);
}

// Adds one in the lanes of the mask.
KB_INLINE kb_ints kb_count_where(kb_mask mask, kb_ints count) {
    return count - (kb_ints)mask;
}
#endif

#ifndef kb_share_no_bits
// The lanes where a & b is zero.
KB_INLINE kb_mask kb_share_no_bits(kb_ints a, kb_ints b) {
    return kb_ints_equal(a & b, kb_splat_int(0));
}
#endif

#ifndef kb_approximate_min
// kb_lanes_min and kb_lanes_max, except that a zero may have either sign, and that the result is
// unspecified if b alone is NaN.
KB_INLINE kb_floats kb_approximate_min(kb_floats a, kb_floats b) {
    return kb_lanes_min(a, b);
}

KB_INLINE kb_floats kb_approximate_max(kb_floats a, kb_floats b) {
    return kb_lanes_max(a, b);
}
#endif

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

#ifndef kb_any
KB_INLINE bool kb_any(kb_mask mask) {
    return kb_mask_bits(mask) != 0;
}
#endif

#ifndef kb_count_bits
// kb_count, from kb_mask_bits.
KB_INLINE size_t kb_count_bits(uint32_t chosen) {
    return (size_t)__builtin_popcountll(chosen);
}
#endif

KB_INLINE uint32_t kb_count(kb_mask mask) {
    return (uint32_t)kb_count_bits(kb_mask_bits(mask));
}

#ifndef kb_lanes_abs
KB_INLINE kb_floats kb_lanes_abs(kb_floats v) {
    return (kb_floats)((kb_ints)v & 0x7FFFFFFFU);
}
#endif

// v, negated in the lanes where `sign` has its sign bit.
KB_INLINE kb_floats kb_flip(kb_floats v, kb_floats sign) {
    return (kb_floats)((kb_ints)v ^ ((kb_ints)sign & 0x80000000U));
}

// The horizontal minimum, and below it the horizontal maximum. No lane may be NaN, and a zero may
// have either sign.
KB_INLINE float kb_lowest_lane(kb_floats v) {
    return kb_row_lowest(kb_lowest_quad(v));
}

KB_INLINE float kb_highest_lane(kb_floats v) {
    return -kb_lowest_lane(-v);
}

// ---- Packing ----

#ifndef kb_pack
// With kb_reorder, this is kb_pack in two steps, for packing several vectors by one mask.
KB_INLINE kb_ints kb_pack_order(kb_mask chosen) {
    return kb_pack_order_of_bits(kb_mask_bits(chosen));
}

// Left-packing: moves the chosen lanes to the front, in order. The other lanes are unspecified.
KB_INLINE kb_floats kb_pack(kb_mask chosen, kb_floats v) {
    return kb_reorder(kb_pack_order(chosen), v);
}

// kb_pack, from kb_mask_bits.
KB_INLINE kb_floats kb_pack_by_bits(uint32_t chosen, kb_floats v) {
    return kb_reorder(kb_pack_order_of_bits(chosen), v);
}
#endif

#ifndef kb_pack_lane_numbers
// kb_pack_by_bits of first + kb_lane_numbers(), where `first` is the same in all lanes.
KB_INLINE kb_ints kb_pack_lane_numbers(uint32_t chosen, kb_ints first) {
    return (kb_ints)kb_pack_by_bits(chosen, (kb_floats)(first + kb_lane_numbers()));
}
#endif

// Appends the chosen lanes to a list, in order, without a branch, and returns the list's new end.
// It writes a whole vector, so the list needs KB_LANES words of padding.
KB_INLINE uint32_t *kb_append(uint32_t *end, kb_mask chosen, kb_ints v) {
    kb_store_ints(end, (kb_ints)kb_pack(chosen, (kb_floats)v));
    return end + kb_count(chosen);
}

#ifndef kb_store_few
// Stores at least the first `count` lanes, and is fastest if `count` is seldom over eight.
KB_INLINE void kb_store_few(uint32_t *to, uint32_t count, kb_ints v) {
    (void)count;
    kb_store_ints(to, v);
}
#endif

// kb_append, for a mask that seldom chooses more than eight lanes.
KB_INLINE uint32_t *kb_append_few(uint32_t *end, kb_mask chosen, kb_ints v) {
    kb_store_few(end, kb_count(chosen), (kb_ints)kb_pack(chosen, (kb_floats)v));
    return end + kb_count(chosen);
}

// kb_append_few, from kb_mask_bits. A loop that tests and then appends is one long chain of
// dependent instructions, and the CPU can overlap only a few such chains. It can be faster to store
// the bits in one loop, and append in another.
KB_INLINE uint32_t *kb_append_by_bits(uint32_t *end, uint32_t chosen, kb_ints v) {
    const size_t count = kb_count_bits(chosen);
    kb_store_few(end, (uint32_t)count, (kb_ints)kb_pack_by_bits(chosen, (kb_floats)v));
    return end + count;
}

// kb_append_by_bits of first + kb_lane_numbers(), where `first` is the same in all lanes.
KB_INLINE uint32_t *kb_append_lane_numbers(uint32_t *end, uint32_t chosen, kb_ints first) {
    const size_t count = kb_count_bits(chosen);
    kb_store_few(end, (uint32_t)count, kb_pack_lane_numbers(chosen, first));
    return end + count;
}

// ---- Rows ----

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

#endif
