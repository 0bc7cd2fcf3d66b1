// Replaces the list of contact pairs by a new one. Both are sorted, so one merge gives each lasting
// pair its old manifold, which stays where it is in a pool.
#pragma once

#include "solver/solver.h"

// The new list has `count` pairs: `body_pairs`, with the search's `children` in place of their
// parents. There must be room for them in `next_pairs`, and for their manifolds and ended contacts.
void kb_merge_pairs(const kb_step *step, kb_pairs body_pairs, size_t count);
