// Takes each batch of islands through its step: gather, substeps, restitution, write back.
#pragma once

#include "solver/solver.h"

// Makes the room that kb_step_islands needs for the planned batches.
kb_status kb_reserve_batch_memory(const kb_step *step);
