// Graph colouring: from the solved pairs of each batch of islands to its blocks of constraints.
#pragma once

#include "solver/solver.h"

// The batches must have their bodies and chains. This colours their pairs, and fills in the plan's
// blocks and the slots of kinematic copies.
kb_status kb_colour_constraints(const kb_step *step);
