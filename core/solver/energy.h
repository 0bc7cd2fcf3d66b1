// The last stages of a batch of islands. Each holds an island to at most the energy that it began
// the step with, and changes the velocities in the contact solver's `dynamics`.
#pragma once

#include "solver/joint_solver.h"
#include "solver/solver.h"

// A batch after its last substep.
typedef struct kb_stepped_batch {
    const kb_step *step;
    const kb_island_batch *batch;
    const uint32_t *slots; // the body in each
    const kb_contact_solver *contacts;
    const kb_joint_solver *joints; // NULL if the batch has none
} kb_stepped_batch;

// restitution.c
void kb_apply_restitution(const kb_stepped_batch *stepped);
// energy.c: slows the bodies that turn too fast for their contacts, if they have gained energy.
void kb_limit_tumbling_energy(const kb_stepped_batch *stepped);
// joint_energy.c: slows the jointed bodies of a strained island, if it has gained energy.
void kb_limit_jointed_energy(const kb_stepped_batch *stepped);
// settling.c: damps the slow limbs of ragdolls that have fallen.
void kb_settle_limbs(const kb_stepped_batch *stepped);

// What those share.

static inline const kb_island_node *kb_root_of_slot(const kb_stepped_batch *stepped,
                                                    uint32_t slot) {
    const kb_island_node *nodes = stepped->step->solver->islands.nodes.at;
    return &nodes[nodes[stepped->slots[slot]].root];
}

static inline kb_motion kb_motion_in_slot(const kb_stepped_batch *stepped, uint32_t slot) {
    const kb_dynamics *now = stepped->contacts->dynamics;
    return (kb_motion){kb_get3(now->velocity, slot), kb_get3(now->angular_velocity, slot)};
}

// Returns three columns of zeros, for sums by the slot of an island's root. They take the place of
// columns that the contact solver has no more use for.
float *const *kb_clear_energy_sums(const kb_stepped_batch *stepped);
// The kinetic energy of the body with this motion, at its present rotation.
float kb_kinetic_energy(const kb_stepped_batch *stepped, uint32_t slot, kb_motion motion);
// The energy that the body has gained in this step, if it ends with this motion. It is -INFINITY if
// a rope, a torque, a motor or a kinematic body may have done work, which is not known here.
float kb_energy_gain(const kb_stepped_batch *stepped, uint32_t slot, kb_motion motion);
