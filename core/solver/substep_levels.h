// How many substeps an island takes, when the world leaves that to the solver.
#pragma once

#include "solver/solver.h"

// Sets the substep level of each awake body that is in an island. The nodes must have their roots
// and sums.
kb_status kb_choose_substep_levels(const kb_step *step);

// The substeps of a batch: those of the world, each halved `level` times.
static inline kb_substep kb_substep_at_level(kb_substep substep, uint32_t level) {
    float fraction = 1 / (float)(1U << level);
    substep.count <<= level;
    substep.h *= fraction;
    substep.fall = kb_scale(substep.fall, fraction);
    return substep;
}
