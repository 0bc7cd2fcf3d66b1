// A batch's joints, before and after its substeps.
#pragma once

#include "solver/joint_solver.h"
#include "solver/solver.h"

// Fills the solver's blocks from their plans. The batch's bodies must have been gathered.
void kb_prepare_joints(const kb_step *step, const kb_island_batch *batch,
                       const kb_joint_solver *solver);
// Keeps each joint's impulses, force, position and strain.
void kb_store_joints(const kb_step *step, const kb_joint_solver *solver);
