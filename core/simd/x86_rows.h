// The functions on one row that the x86 back ends share.
#pragma once

#include <simde/x86/sse4.2.h>

// As kb_lanes_min and kb_lanes_max.
KB_INLINE kb_row kb_row_min(kb_row a, kb_row b) {
    return (kb_row)simde_mm_min_ps((simde__m128)a, (simde__m128)b);
}

KB_INLINE kb_row kb_row_max(kb_row a, kb_row b) {
    return (kb_row)simde_mm_max_ps((simde__m128)a, (simde__m128)b);
}

// Bit i is lane i.
KB_INLINE uint32_t kb_row_bits(kb_row_ints mask) {
    return (uint32_t)simde_mm_movemask_ps((simde__m128)mask);
}

// The least of the four floats, none of which may be NaN. A zero may have either sign.
KB_INLINE float kb_row_lowest(kb_row row) {
    simde__m128 pair = simde_mm_min_ps(row, simde_mm_movehl_ps(row, row));
    return simde_mm_cvtss_f32(simde_mm_min_ps(pair, simde_mm_movehdup_ps(pair)));
}
