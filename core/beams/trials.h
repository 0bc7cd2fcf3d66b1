// Turns the walk's visits into trials, one visit at a time. trials_simd.c has faster ways for the
// commonest cases.
#pragma once

#include "beams/rays.h"

// Of the lengths in hand: many times what the exact tests allow for rounding.
#define KB_CULL_MARGIN 0x1p-16F

kb_list_trials_fn kb_list_trials_of_solids, kb_list_trials_of_triangles;

// Lists `count` rays in a row against one item. Returns the list's new length.
static inline uint32_t kb_list_rays(kb_trials *trials, uint32_t listed, uint32_t first_at,
                                    uint32_t count, uint32_t item_at) {
    for (uint32_t i = 0; i < count; i++) {
        trials->ray_at[listed + i] = first_at + i * KB_RAY_FLOATS;
        trials->item_at[listed + i] = item_at;
    }
    return listed + count;
}

static inline void kb_close_trials(kb_trials *trials, uint32_t count) {
    kb_pad_list(trials->ray_at, count);
    kb_pad_list(trials->item_at, count);
    trials->count = count;
}
