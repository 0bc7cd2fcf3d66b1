// Copies between the joint store and the blocks, once a step, and of the bodies' rotations to where
// the joints read them, once a substep.
#pragma once

#include "solver/joint_rows_lanes.h"

#include <string.h>

#define KB_STIFFENING_SECONDS 2.0F
// A short blow counts for little, and a swinging load keeps its level from one swing to the next.
#define KB_STRAIN_RISE_SECONDS 0.1F
#define KB_STRAIN_FALL_SECONDS 4.0F
#define KB_GREATEST_STRAIN (256 * KB_MOST_STRAIN)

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

// Shorter substeps allow a stiffer spring. A loaded one that became so at once would throw its
// load. A new joint, whose stiffness is 0, has no load yet.
KB_INLINE kb_floats stiffened(const kb_joint_solver *solver, kb_floats stiffness) {
    const float most = solver->contacts->refinement * solver->contacts->refinement;
    kb_floats grown = stiffness * (1 + solver->dt / KB_STIFFENING_SECONDS);
    return kb_select(above(stiffness, 0), kb_lanes_min(grown, kb_splat(most)), kb_splat(most));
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
    kb_store(block->stiffness + lane, stiffened(solver, stiffness));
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

// The greater of a side's arm and its radius of gyration, or 0 if it is not dynamic.
KB_INLINE kb_floats size_of(const kb_joint_side *side, uint32_t lane) {
    kb_wide3 moments = get3(side->inverse_moments, lane), arm = get3(side->anchor, lane);
    kb_floats least = kb_lanes_min(kb_lanes_min(moments.x, moments.y), moments.z);
    kb_floats gyration = kb_load(side->masses[0] + lane) * inverse_over(least, kb_splat(0));
    return or_zero(above(least, 0), kb_sqrt(kb_lanes_max(kb_wide_dot(arm, arm), gyration)));
}

// The largest error of any row that is held.
KB_INLINE kb_floats present_strain(const kb_joint_block *block, uint32_t lane) {
    kb_floats size = size_of(&block->sides[0], lane) + size_of(&block->sides[1], lane) +
                     kb_load(block->length + lane);
    kb_floats per_metre = inverse_over(size, kb_splat(0)), strain = kb_splat(0);
    KB_UNROLL
    for (int row = 0; row < KB_JOINT_ROWS; row++) {
        kb_floats position = kb_load(block->position[row] + lane), error = kb_lanes_abs(position);
        if (row == 4)
            error -= kb_load(block->cone + lane);
        if (row == 5)
            error = kb_lanes_max(kb_load(block->low + lane) - position,
                                 position - kb_load(block->high + lane));
        if (row_of(row, block->sliding) < 3)
            error *= per_metre;
        strain = kb_lanes_max(strain, or_zero(above(kb_load(block->mass[row] + lane), 0), error));
    }
    return strain;
}

// The running mean of the strain that the joint would have in the world's own substeps.
KB_INLINE kb_floats update_strain(const kb_joint_solver *solver, const kb_joint_block *block,
                                  uint32_t lane) {
    kb_floats old,
        now = kb_lanes_min(present_strain(block, lane) * kb_load(block->stiffness + lane),
                           kb_splat(KB_GREATEST_STRAIN));
    kb_wide_load_rows(KB_FIELD(solver->store->outcome, torque), block->joint + lane, &old);
    // A new joint starts as if it needed the level that it was given.
    kb_floats stiffness;
    kb_wide_load_rows(KB_FIELD(solver->store->impulses, linear), block->joint + lane, &stiffness);
    if (solver->contacts->refinement > 1)
        old = kb_select(above(stiffness, 0), old,
                        kb_load(block->stiffness + lane) * (0.9F * KB_MOST_STRAIN));
    kb_floats seconds = kb_select(kb_greater(now, old), kb_splat(KB_STRAIN_RISE_SECONDS),
                                  kb_splat(KB_STRAIN_FALL_SECONDS));
    now = old + (now - old) * (solver->dt / (solver->dt + seconds));
    now = or_zero(above(now, 1e-12F), now); // it must not decay into denormals
    kb_floats less = kb_lanes_min(old, now), more = kb_lanes_max(old, now);
    kb_mask crossed = below(kb_splat(0), 0);
    for (int doublings = 0; doublings < 9; doublings++) {
        float mark = KB_MOST_STRAIN / 2 * (float)(1 << doublings);
        crossed = kb_or(crossed, kb_and_not(above(more, mark), above(less, mark)));
    }
    if (kb_any(crossed))
        atomic_store_explicit(solver->strain_changed, true, memory_order_relaxed);
    return now;
}

KB_INLINE void store_joints(const kb_joint_solver *solver, const kb_joint_block *block,
                            uint32_t lane) {
    kb_floats scale = kb_splat(solver->contacts->refinement),
              strain = update_strain(solver, block, lane);
    kb_wide3 linear = kb_wide_scale(get3(block->linear, lane), scale);
    kb_wide3 angular = kb_wide_scale(get3(block->angular, lane), scale);
    store_items(KB_FIELD(solver->store->impulses, linear), block, lane,
                (kb_floats[8]){linear.x, linear.y, linear.z, kb_load(block->stiffness + lane),
                               angular.x, angular.y, angular.z,
                               kb_load(block->axial + lane) * scale});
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
