// A joint's strain, which chooses its island's substeps, and the stiffness that those allow.
#pragma once

#include "solver/joint_rows_lanes.h"

// A short blow counts for little, and a swinging load keeps its level from one swing to the next.
#define KB_STRAIN_RISE_SECONDS 0.1F
#define KB_STRAIN_FALL_SECONDS 4.0F
#define KB_GREATEST_STRAIN (256 * KB_MOST_STRAIN) // which asks for the highest level
// A joint may stiffen while its strain is under the first of these, or over the second.
#define KB_SLACK_STRAIN (KB_MOST_STRAIN / 10)
#define KB_FAILING_STRAIN (4 * KB_MOST_STRAIN)
#define KB_STIFFENING_SECONDS 1.0F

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

// The islands are planned again only when some strain passes one of these marks.
KB_INLINE kb_mask passes_a_mark(kb_floats from, kb_floats to) {
    kb_floats less = kb_lanes_min(from, to), more = kb_lanes_max(from, to);
    kb_mask passes = below(more, 0);
    for (int doublings = 0; doublings < 9; doublings++) {
        float mark = KB_MOST_STRAIN / 2 * (float)(1 << doublings);
        passes = kb_or(passes, kb_and_not(above(more, mark), above(less, mark)));
    }
    return passes;
}

// The running mean of the strain that the joint would have in the world's own substeps.
KB_INLINE kb_floats running_strain(const kb_joint_solver *solver, const kb_joint_block *block,
                                   uint32_t lane, kb_floats present) {
    kb_floats stiffness = kb_load(block->stiffness + lane), old, old_stiffness;
    kb_wide_load_rows(KB_FIELD(solver->store->outcome, torque), block->joint + lane, &old);
    kb_wide_load_rows(KB_FIELD(solver->store->impulses, linear), block->joint + lane,
                      &old_stiffness);
    if (solver->contacts->refinement > 1) // a new joint starts as if it needed its level
        old = kb_select(above(old_stiffness, 0), old, stiffness * (0.9F * KB_MOST_STRAIN));
    kb_floats now = kb_lanes_min(present * stiffness, kb_splat(KB_GREATEST_STRAIN));
    kb_floats seconds = kb_select(kb_greater(now, old), kb_splat(KB_STRAIN_RISE_SECONDS),
                                  kb_splat(KB_STRAIN_FALL_SECONDS));
    now = old + (now - old) * (solver->dt / (solver->dt + seconds));
    if (kb_any(passes_a_mark(old, now)))
        atomic_store_explicit(solver->strain_changed, true, memory_order_relaxed);
    return or_zero(above(now, 1e-12F), now); // it must not decay into denormals
}

// Shorter substeps allow a stiffer spring, but to stiffen a loaded spring gives it energy. So that
// is done gradually, and only while the joint is slack or is coming apart.
KB_INLINE kb_floats next_stiffness(const kb_joint_solver *solver, const kb_joint_block *block,
                                   uint32_t lane, kb_floats present) {
    kb_floats stiffness = kb_load(block->stiffness + lane);
    kb_mask grows = kb_or(below(present, KB_SLACK_STRAIN), above(present, KB_FAILING_STRAIN));
    return kb_select(grows, stiffness * (1 + solver->dt / KB_STIFFENING_SECONDS), stiffness);
}
