// The formulas of the joint solver, compiled for each vector ISA.
#include "solver/joint_copies_lanes.h"
#include "solver/joint_solve_lanes.h"

const kb_joint_kernels KB_KERNELS(kb_joint_kernels) = {
    prepare_joint_blocks, find_block_rows,     warm_start_joint_blocks, solve_joint_blocks,
    relax_joint_blocks,   bounce_joint_blocks, store_joint_blocks,      copy_orientations};
