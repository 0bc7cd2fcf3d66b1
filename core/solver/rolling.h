// Fills the blocks of contact_rolling_lanes.h from the contact pairs, and keeps their impulses to
// warm start the next step.
#pragma once

#include "solver/solver.h"

static inline bool kb_has_rolling_resistance(const kb_step *step) {
    return step->bodies->used_flags & KB_FLAG_ROLLING_RESISTANCE;
}

// `refinement` is that of kb_contact_solver.
void kb_load_rolling(const kb_step *step, const kb_block_plan *plan, float refinement,
                     kb_rolling_block *block);
void kb_keep_rolling(const kb_step *step, const kb_block_plan *plan, float refinement,
                     const kb_rolling_block *block);
