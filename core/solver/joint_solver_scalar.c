// The scalar twin. The formulas are long, so they are written once, and compiled here for one lane
// of plain C floats (simd/lanes_scalar.h).
#include "solver/joint_angles.h"
#include "solver/joint_copies_lanes.h"
#include "solver/joint_solve_lanes.h"

kb_joint_angles kb_measure_joint_angles(const kb_joint_store *joints, uint32_t joint,
                                        const kb_quat rotations[2]) {
    kb_quat p = rotations[0], q = rotations[1];
    joint_angles angles = angles_of(relative_rotation((kb_wide_quat){{p.x, p.y, p.z}, p.w},
                                                      (kb_wide_quat){{q.x, q.y, q.z}, q.w}));
    return (kb_joint_angles){angles.swing, with_turns(angles.twist, joints->outcome[joint].position,
                                                      joints->settings[joint].counts_turns)};
}

const kb_joint_kernels KB_KERNELS(kb_joint_kernels) = {
    prepare_joint_blocks, find_block_rows,     warm_start_joint_blocks, solve_joint_blocks,
    relax_joint_blocks,   bounce_joint_blocks, store_joint_blocks,      copy_orientations};
