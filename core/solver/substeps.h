// The one substep pipeline. Every awake body goes through it exactly once a step, in a batch with
// the bodies that its ropes, joints and contacts tie it to. springs/tether.h fuses these stages for
// the simplest bodies and gives the same bits, and free_rotation.h turns those that no torque acts
// on.
#pragma once

#include "solver/joint_solver.h"
#include "springs/chains.h"

// Bodies, chains, joints and contacts that take their substeps together.
typedef struct kb_substep_batch {
    kb_isa isa;
    const kb_runtime *threads; // to share each stage among; NULL for the calling thread alone
    const kb_substep *substep;
    const kb_dynamics *bodies;
    // The bodies from `begin` up to `end`. If `blocks` is given, it is instead the blocks of
    // KB_BLOCK bodies that start at blocks[begin] and so on up to blocks[end].
    uint32_t begin, end;
    const uint32_t *blocks;
    const kb_chain_store *chain_store;
    kb_chain_span chains;
    kb_contact_solver *contacts;   // NULL for free bodies, which are stepped in place
    const kb_joint_solver *joints; // NULL if it has none; otherwise `contacts` is given too
} kb_substep_batch;

void kb_take_substeps(const kb_substep_batch *batch);
