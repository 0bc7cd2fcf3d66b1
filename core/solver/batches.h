// From islands to batches: the islands that are solved together, and the slots of their bodies.
#pragma once

#include "solver/solver.h"

// The islands must have their sums and substep levels, and `cost` is about the total of their
// kb_island_cost. This flags their bodies, lists each batch's chains, and makes room for its slots.
kb_status kb_form_batches(const kb_step *step, uint32_t cost);

// Both give a batch's dynamic bodies their slots, in ascending order within each island. The first
// may run in a job, and the second shares its work.
void kb_list_small_batch(const kb_step *step, const kb_island_batch *batch);
void kb_list_large_batch(const kb_step *step, const kb_island_batch *batch);

static inline uint32_t kb_next_awake_chain(const kb_step *step, uint32_t from) {
    return kb_bitset_next(&step->chains->awake, from);
}

// The body whose island a chain belongs to, or KB_NO_INDEX if neither end is dynamic.
uint32_t kb_owner_of_chain(const kb_step *step, const kb_chain *chain);
