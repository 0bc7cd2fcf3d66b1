// The substep of variants/tethers/substep.h, with each product that is added written as one call.
// This is the only kernel that names instructions, since they are what it measures.
#pragma once

#include "measuring/sweeps/features/kernels.h"
#include "simd/vectors.h"

#if (defined(KB_TARGET_AVX512) && defined(__AVX512F__)) || defined(KB_TARGET_AVX2)
#include <immintrin.h>
#define FUSES true
#define GATHERS true
#define FUSED_MULTIPLY_ADD kb_approximate_multiply_add
#elif defined(KB_TARGET_NEON)
#define FUSES true
#define GATHERS false
#define FUSED_MULTIPLY_ADD kb_approximate_multiply_add
#else
#define FUSES false
#define GATHERS false
#define FUSED_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

KB_INLINE kb_floats multiply_add(kb_floats a, kb_floats b, kb_floats c, kb_form form) {
    if (form == KB_FORM_FUSED && FUSES)
        return FUSED_MULTIPLY_ADD(a, b, c);
    return a * b + c;
}

KB_INLINE kb_floats dot(kb_wide3 a, kb_wide3 b, kb_form form) {
    return multiply_add(a.z, b.z, multiply_add(a.y, b.y, a.x * b.x, form), form);
}

KB_INLINE kb_wide3 add_scaled(kb_wide3 a, kb_wide3 b, kb_floats scale, kb_form form) {
    return (kb_wide3){multiply_add(b.x, scale, a.x, form), multiply_add(b.y, scale, a.y, form),
                      multiply_add(b.z, scale, a.z, form)};
}

KB_INLINE kb_floats gather(const float *table, const uint32_t *at) {
#if defined(KB_TARGET_AVX512) && defined(__AVX512F__)
    return _mm512_i32gather_ps((__m512i)kb_load_ints(at), table, sizeof(float));
#elif defined(KB_TARGET_AVX2)
    return _mm256_i32gather_ps(table, (__m256i)kb_load_ints(at), sizeof(float));
#else
    float lanes[KB_LANES];
    for (size_t i = 0; i < KB_LANES; i++)
        lanes[i] = table[at[i]];
    return kb_load(lanes);
#endif
}

KB_INLINE kb_wide3 load_indexed(const float *table, const uint32_t *at, kb_form form,
                                kb_floats *length) {
#if !defined(KB_TARGET_SCALAR)
    if (form == KB_FORM_SHUFFLED)
        return kb_wide_load_rows(table, at, length);
#endif
    (void)form;
    *length = gather(table + 3, at);
    return (kb_wide3){gather(table, at), gather(table + 1, at), gather(table + 2, at)};
}

KB_INLINE void take_substep(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end,
                            kb_form form) {
    const kb_indexed_tethers t = *tethers;
    const kb_tether_columns c = t.host->columns;
    kb_floats zero = kb_splat(0), h = kb_splat(t.host->h);
    kb_wide3 fall = kb_wide_splat(t.host->fall);
    for (size_t i = begin; i < end; i += KB_LANES) {
        kb_floats length = kb_load(c.length + i), scale = kb_load(c.inverse_mass + i) * h;
        kb_wide3 anchor = form < KB_FORM_SHUFFLED
                              ? kb_wide_load(c.anchor, i)
                              : load_indexed(t.anchors, t.rows + i, form, &length);
        kb_wide3 position = kb_wide_load(c.position, i), velocity = kb_wide_load(c.velocity, i);
        kb_floats drag = kb_load(c.tangential_damping + i) * scale;
        kb_wide3 offset = kb_wide_sub(position, anchor);
        kb_floats distance = kb_sqrt(dot(offset, offset, form)), inverse = 1.0F / distance;
        kb_floats speed = dot(offset, velocity, form) * inverse;
        kb_floats tension = multiply_add(kb_load(c.stiffness + i) * scale, distance - length,
                                         kb_load(c.damping + i) * scale * speed, form);
        tension = kb_select(kb_greater(distance, length), kb_lanes_max(tension, zero), zero);
        kb_wide3 pull = kb_wide_scale(offset, multiply_add(-drag, speed, tension, form) * inverse);
        velocity = kb_wide_sub(kb_wide_add(velocity, fall), add_scaled(pull, velocity, drag, form));
        kb_wide_store(c.velocity, i, velocity);
        kb_wide_store(c.position, i, add_scaled(position, velocity, h, form));
    }
}

static void unfused(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end) {
    take_substep(tethers, begin, end, KB_FORM_UNFUSED);
}

static void fused(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end) {
    take_substep(tethers, begin, end, KB_FORM_FUSED);
}

static void shuffled(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end) {
    take_substep(tethers, begin, end, KB_FORM_SHUFFLED);
}

static void gathered(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end) {
    take_substep(tethers, begin, end, KB_FORM_GATHERED);
}

const kb_feature_kernels KB_KERNELS(kb_feature_kernels) = {
    FUSES, GATHERS, {unfused, fused, shuffled, gathered}};
