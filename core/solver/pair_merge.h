// Joins what a search has found with the contact pairs of the step before.
#pragma once

#include "solver/midphase.h"

// Replaces the solver's pairs. A lasting pair keeps its manifold. The lists of pairs, manifolds and
// ended contacts must have room already, and kb_solver.selected must have it for the awake bodies.
void kb_merge_pairs(const kb_step *step, const kb_found_pairs *found);
