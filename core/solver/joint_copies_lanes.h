// Copies between the joint store and the blocks, once a step, and of the bodies' rotations to where
// the joints read them, once a substep.
#pragma once

#include "solver/joint_strain_lanes.h"

#include <string.h>

KB_INLINE void prepare_side(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane,
                            int index) {
    kb_joint_side *side = &block->sides[index];
    const kb_joint_frame *frames = solver->store->frame[index];
    kb_wide3 anchor = load_vector(KB_FIELD(frames, anchor), block->joint + lane);
    if (index == 1)
        anchor = kb_wide_select(above(kb_load(block->to_world + lane), 0), zero3(), anchor);
    put3(side->anchor, lane, anchor);
    kb_wide_quat rotation = load_quat(KB_FIELD(frames, rotation), block->joint + lane);
    put3(side->rotation, lane, rotation.axis);
    kb_store(side->rotation[3] + lane, rotation.w);
    kb_wide3 masses =
        load_vector(KB_FIELD(solver->contacts->bodies, inverse_mass), side->slot + lane);
    kb_store(side->masses[0] + lane, masses.x);
    kb_store(side->masses[1] + lane, masses.y);
    if (!block->has_slender)
        return;
    rotation = load_quat(KB_FIELD(solver->contacts->bodies, orientation), side->slot + lane);
    put3(side->start_rotation, lane, rotation.axis);
    kb_store(side->start_rotation[3] + lane, rotation.w);
}

KB_INLINE void prepare_settings(const kb_joint_solver *solver, kb_joint_block *block,
                                uint32_t lane) {
    kb_floats row[4];
    kb_load_rows(KB_FIELD(solver->store->settings, low), block->joint + lane, row);
    kb_store(block->low + lane, row[0]);
    kb_store(block->high + lane, row[1]);
    kb_store(block->motor_speed + lane, row[2]);
    kb_store(block->motor_impulse + lane, row[3] * solver->contacts->substep);
    kb_load_rows(KB_FIELD(solver->store->settings, cone), block->joint + lane, row);
    kb_store(block->cone + lane, row[0]);
    kb_store(block->length + lane, row[1]);
    kb_store(block->counts_turns + lane, row[2]);
    kb_store(block->is_distance + lane, row[3]);
}

KB_INLINE void prepare_joints(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane) {
    const kb_joint_store *store = solver->store;
    const uint32_t *at = block->joint + lane;
    prepare_side(solver, block, lane, 0);
    prepare_side(solver, block, lane, 1);
    prepare_settings(solver, block, lane);

    kb_floats fraction = kb_splat(1 / solver->contacts->refinement), stiffness, axial, position;
    kb_wide3 linear = kb_wide_load_rows(KB_FIELD(store->impulses, linear), at, &stiffness);
    kb_wide3 angular = kb_wide_load_rows(KB_FIELD(store->impulses, angular), at, &axial);
    put3(block->linear, lane, kb_wide_scale(linear, fraction));
    put3(block->angular, lane, kb_wide_scale(angular, fraction));
    // A new joint, whose stiffness is 0, is as stiff as its substeps allow.
    kb_floats most = kb_splat(solver->contacts->refinement * solver->contacts->refinement);
    kb_store(block->stiffness + lane,
             kb_select(above(stiffness, 0), kb_lanes_min(stiffness, most), most));
    kb_store(block->axial + lane, axial * fraction);
    put3(block->linear_sum, lane, zero3());
    put3(block->angular_sum, lane, zero3());
    kb_wide_load_rows(KB_FIELD(store->outcome, force), at, &position);
    kb_store(block->position[5] + lane, position);
    find_rows(solver, block, lane);
}

// Writes the two rows of each joint's item in a column, or zeros after an overflow. Idle lanes
// borrow the first lane's joint, and must not write to it.
static void store_items(float *column, const kb_joint_block *block, uint32_t lane,
                        const kb_floats values[8]) {
    static const uint32_t adjacent_items[KB_BLOCK] = {0,  8,  16, 24, 32, 40,  48,  56,
                                                      64, 72, 80, 88, 96, 104, 112, 120};
    kb_floats size = kb_splat(0), kept[8];
    KB_UNROLL
    for (int i = 0; i < 8; i++)
        size += kb_lanes_abs(values[i]);
    KB_UNROLL
    for (int i = 0; i < 8; i++) // no -0, since the checksum covers them
        kept[i] = or_zero(below(size, INFINITY), values[i] + 0.0F);
    float items[KB_BLOCK][8];
    kb_store_rows(items[0], adjacent_items, kept);
    kb_store_rows(items[0] + 4, adjacent_items, kept + 4);
    for (uint32_t i = 0; i < KB_LANES && lane + i < block->count; i++)
        memcpy(column + block->joint[lane + i], items[i], sizeof items[i]);
}

KB_INLINE void store_joints(const kb_joint_solver *solver, const kb_joint_block *block,
                            uint32_t lane) {
    kb_floats scale = kb_splat(solver->contacts->refinement), present = present_strain(block, lane);
    kb_floats strain = running_strain(solver, block, lane, present);
    kb_wide3 linear = kb_wide_scale(get3(block->linear, lane), scale);
    kb_wide3 angular = kb_wide_scale(get3(block->angular, lane), scale);
    store_items(KB_FIELD(solver->store->impulses, linear), block, lane,
                (kb_floats[8]){linear.x, linear.y, linear.z,
                               next_stiffness(solver, block, lane, present), angular.x, angular.y,
                               angular.z, kb_load(block->axial + lane) * scale});
    kb_wide3 force = kb_wide_scale(get3(block->linear_sum, lane), kb_splat(1 / solver->dt));
    kb_wide3 torque = kb_wide_scale(get3(block->angular_sum, lane), kb_splat(1 / solver->dt));
    store_items(KB_FIELD(solver->store->outcome, force), block, lane,
                (kb_floats[8]){force.x, force.y, force.z, kb_load(block->position[5] + lane),
                               torque.x, torque.y, torque.z, strain});
}

static void copy_orientations(const kb_joint_solver *solver, uint32_t begin, uint32_t end) {
    float *const *rotation = solver->contacts->dynamics->rotation;
    for (size_t i = begin; i < end; i += KB_LANES)
        kb_wide_store_rows(KB_FIELD(solver->contacts->bodies + i, orientation), adjacent_bodies,
                           kb_wide_load(rotation, i), kb_load(rotation[3] + i));
}

KB_DEFINE_JOINT_PASS(prepare_joint_blocks, prepare_joints)
KB_DEFINE_JOINT_PASS(store_joint_blocks, store_joints)
