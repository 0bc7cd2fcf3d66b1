// Graph colouring: from the solved pairs and the joints of each batch of islands to its blocks.
#pragma once

#include "solver/solver.h"

// These follow kb_form_batches. They colour the batches' constraints, and fill in the plan's blocks
// and slots. Only the first uses kb_solver.selected.
kb_status kb_colour_large_batches(const kb_step *step);
void kb_colour_small_batches(const kb_step *step);

// Hands out the slots of a batch that follow those of its dynamic bodies.
typedef struct kb_slot_cursor {
    const kb_step *step;
    uint32_t *slots;
    uint32_t last_copy, last_static;
} kb_slot_cursor;

// A static body needs no copy unless a rope needs its pose. KB_NO_INDEX is the world.
static inline uint32_t kb_slot_of(kb_slot_cursor *cursor, uint32_t body, bool for_rope) {
    uint32_t flags = body == KB_NO_INDEX ? 0 : cursor->step->bodies->flags[body];
    if (flags & KB_FLAG_DYNAMIC)
        return cursor->step->solver->islands.nodes.at[body].slot;
    if (!for_rope && !(flags & KB_FLAG_AWAKE))
        return ++cursor->last_static;
    cursor->slots[++cursor->last_copy] = body;
    return cursor->last_copy;
}
