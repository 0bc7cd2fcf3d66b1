// Waking and sleeping. Islands sleep and wake whole, and a sleeping island's pairs are set aside
// with it, as in Box2D's solver sets. A step then never looks at a sleeper unless something comes
// near it.
#pragma once

#include "solver/solver.h"

// Brings kb_solver.awake up to date.
kb_status kb_list_awake_bodies(const kb_step *step);

// Wakes the island of a sleeping body that a pair has touched. Its bodies keep their time at rest,
// so if they are not moved they soon sleep again.
void kb_wake_touched_island(const kb_step *step, uint32_t body);

// Returns the pairs of the bodies that have woken to kb_solver.pairs, and wakes their chains.
kb_status kb_restore_woken_pairs(const kb_step *step);

// To put islands to sleep: reserve room for their solved pairs, put each body to sleep, the first
// of each island before the others, and then set their pairs aside.
kb_status kb_reserve_sleeping_pairs(const kb_step *step, size_t count);
void kb_put_to_sleep(const kb_step *step, uint32_t body, uint32_t first_of_island);
void kb_set_sleeping_pairs_aside(const kb_step *step);
