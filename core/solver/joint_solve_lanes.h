// The passes over joints. No two lanes of a vector share a body, so each loads its two bodies,
// solves its joint and stores them again.
#pragma once

#include "solver/joint_rows_lanes.h"

// A locked row is a damped spring (Catto, "Soft Constraints", GDC 2011). In one substep it closes
// this fraction of its error, and gives way by this fraction of the speed that it would have
// without the joint.
#define KB_JOINT_CLOSING 0.5F
#define KB_JOINT_GIVE 0.16F
// Metres or radians a substep. The rows hold only for small moves.
#define KB_MAX_JOINT_CORRECTION 0.125F
#define KB_MAX_JOINT_TURN KB_PI // radians a substep, from one impulse

KB_INLINE void load_sides(const kb_joint_solver *solver, const kb_joint_block *block, uint32_t lane,
                          motion sides[2]) {
    KB_UNROLL
    for (int i = 0; i < 2; i++)
        sides[i] =
            load_motion(KB_FIELD(solver->contacts->bodies, velocity), block->sides[i].slot + lane);
}

KB_INLINE kb_wide3 add_for_side(int side, kb_wide3 sum, kb_wide3 change) {
    return side == 0 ? kb_wide_add(sum, change) : kb_wide_sub(sum, change);
}

// On side 0, at its anchor.
typedef struct joint_impulse {
    kb_wide3 linear, angular;
    kb_wide3 spins[2]; // what it does to each side's angular velocity, but for side 1's sign
} joint_impulse;

// An impulse that would spin a body right round within the substep fits no row, and the next joint
// would answer it with a greater one. So it is cut short, and the joint gives way.
KB_INLINE joint_impulse make_impulse(const kb_joint_solver *solver, const kb_joint_block *block,
                                     uint32_t lane, kb_wide3 linear, kb_wide3 angular) {
    kb_wide3 spins[2];
    KB_UNROLL
    for (int i = 0; i < 2; i++)
        spins[i] =
            spin_from(block, i, lane,
                      kb_wide_add(kb_wide_cross(get3(block->sides[i].arm, lane), linear), angular));
    kb_floats squared = kb_wide_dot(spins[0], spins[0]) + kb_wide_dot(spins[1], spins[1]);
    float most = KB_MAX_JOINT_TURN / solver->contacts->substep;
    if (!kb_any(above(squared, most * most)))
        return (joint_impulse){linear, angular, {spins[0], spins[1]}};
    kb_floats scale = shortening(squared, kb_splat(most));
    return (joint_impulse){kb_wide_scale(linear, scale),
                           kb_wide_scale(angular, scale),
                           {kb_wide_scale(spins[0], scale), kb_wide_scale(spins[1], scale)}};
}

KB_INLINE void add3(kb_block_floats sum[3], uint32_t lane, kb_wide3 v) {
    put3(sum, lane, kb_wide_add(get3((const kb_block_floats *)sum, lane), v));
}

// With `adding`, the joint has acted before in this substep.
KB_INLINE void note_given(kb_block_floats given[3], uint32_t lane, kb_wide3 v, bool adding) {
    if (adding)
        add3(given, lane, v);
    else
        put3(given, lane, v);
}

// Gives side 0 the impulse and side 1 its opposite, and stores both.
KB_INLINE void push_sides(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane,
                          const joint_impulse *impulse, motion sides[2], bool adding) {
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        const kb_joint_side *side = &block->sides[i];
        sides[i].linear =
            add_for_side(i, sides[i].linear, over_mass(side->masses, lane, impulse->linear));
        sides[i].angular = add_for_side(i, sides[i].angular, impulse->spins[i]);
        note_given(block->sides[i].spin, lane, impulse->spins[i], adding);
        store_motion(KB_FIELD(solver->contacts->bodies, velocity), side->slot + lane, &sides[i]);
    }
    note_given(block->linear, lane, impulse->linear, adding);
    note_given(block->angular, lane, impulse->angular, adding);
}

// The warm start repeats the last substep's change of velocity, which was along rows that have
// turned since. So the joint takes all of that back, and then solves for its whole impulse.
KB_INLINE void take_back_impulse(const kb_joint_block *block, uint32_t lane, motion sides[2]) {
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        const kb_joint_side *side = &block->sides[i];
        kb_wide3 velocity = over_mass(side->masses, lane, get3(block->linear, lane));
        sides[i].linear = add_for_side(1 - i, sides[i].linear, velocity);
        sides[i].angular = add_for_side(1 - i, sides[i].angular, get3(side->spin, lane));
    }
}

KB_INLINE void swap_rows_2_and_5(kb_wide3 *linear, kb_wide3 *angular) {
    kb_floats along = linear->z;
    linear->z = angular->z;
    angular->z = along;
}

KB_INLINE void find_speeds(const kb_joint_block *block, uint32_t lane, const motion sides[2],
                           kb_floats speeds[KB_JOINT_ROWS]) {
    kb_wide3 at_anchor[2], turning[2];
    KB_UNROLL
    for (int i = 0; i < 2; i++) {
        turning[i] = true_angular_velocity(block, i, lane, sides[i].angular);
        at_anchor[i] = kb_wide_add(sides[i].linear,
                                   kb_wide_cross(turning[i], get3(block->sides[i].arm, lane)));
    }
    kb_wide3 linear = kb_wide_sub(at_anchor[0], at_anchor[1]);
    kb_wide3 angular =
        kb_wide_to_local(get_axes(block->axes, lane), kb_wide_sub(turning[0], turning[1]));
    if (block->sliding) {
        linear = kb_wide_to_local(get_axes(block->directions, lane), linear);
        swap_rows_2_and_5(&linear, &angular);
    }
    speeds[0] = linear.x;
    speeds[1] = linear.y;
    speeds[2] = linear.z;
    speeds[3] = angular.x;
    speeds[4] = angular.y;
    speeds[5] = angular.z;
}

typedef struct joint_spring {
    kb_floats closing; // the fraction of an error that it closes in a substep
    float per_substep;
} joint_spring;

KB_INLINE joint_spring spring_of(const kb_contact_solver *contacts, const kb_joint_block *block,
                                 uint32_t lane) {
    float closing = KB_JOINT_CLOSING / (contacts->refinement * contacts->refinement);
    return (joint_spring){kb_load(block->stiffness + lane) * closing, 1 / contacts->substep};
}

// The speed that the spring asks of a row that should move by `error`.
KB_INLINE kb_floats spring_speed(kb_floats error, kb_floats free_speed, joint_spring spring) {
    return within(error * spring.closing, kb_splat(KB_MAX_JOINT_CORRECTION)) * spring.per_substep +
           free_speed * KB_JOINT_GIVE;
}

typedef struct speed_range {
    kb_floats least, most;
} speed_range;

// Limits are speculative, as contacts are: a row may reach one within the substep, and go no
// further. Past one, it is pushed back by the spring when `soft`, and otherwise is only stopped.
KB_INLINE speed_range allowed_speeds(kb_floats position, kb_floats low, kb_floats high,
                                     kb_floats free_speed, joint_spring spring, bool soft) {
    kb_floats down = low - position, up = high - position;
    kb_mask loose = kb_less(low, high);
    return (speed_range){kb_select(kb_and(loose, below(down, 0)), down * spring.per_substep,
                                   soft ? spring_speed(down, free_speed, spring) : kb_splat(0)),
                         kb_select(kb_and(loose, above(up, 0)), up * spring.per_substep,
                                   soft ? spring_speed(up, free_speed, spring) : kb_splat(0))};
}

// The impulse nearest to `wanted` that keeps a row in its range. It has `speed` with `given`.
KB_INLINE kb_floats bounded_impulse(kb_floats wanted, kb_floats given, kb_floats mass,
                                    kb_floats speed, speed_range range) {
    return kb_lanes_max(kb_lanes_min(wanted, given + mass * (range.most - speed)),
                        given + mass * (range.least - speed));
}

// Solves rows 4 and 5, whose speeds are `held` once the locked rows are solved. It sets the
// changes of their impulses.
KB_INLINE void solve_bounded_rows(kb_joint_block *block, uint32_t lane, bool soft,
                                  joint_spring spring, const kb_floats speeds[KB_JOINT_ROWS],
                                  const kb_floats held[2], kb_floats changes[KB_JOINT_ROWS]) {
    kb_floats cone = kb_load(block->cone + lane), coupling = kb_load(block->coupling + lane);
    kb_mask has_cone = above(cone, 0);
    kb_floats given = soft ? kb_splat(0) : kb_load(block->swing + lane), speed = held[0];
    if (soft) // a cone expects the twist's limits and motor to act as they last did
        speed += or_zero(has_cone, coupling * kb_load(block->axial + lane));
    speed_range range =
        allowed_speeds(kb_load(block->position[4] + lane),
                       or_zero(has_cone, kb_splat(-KB_NO_LIMIT)), cone, speeds[4], spring, soft);
    kb_floats impulse =
        bounded_impulse(kb_splat(0), given, kb_load(block->mass[4] + lane), speed, range);
    kb_store(block->swing + lane, or_zero(has_cone, impulse));
    changes[4] = impulse - given;

    given = soft ? kb_splat(0) : kb_load(block->axial + lane);
    speed = held[1] + coupling * changes[4];
    range = allowed_speeds(kb_load(block->position[5] + lane), kb_load(block->low + lane),
                           kb_load(block->high + lane), speeds[5], spring, soft);
    kb_floats mass = kb_load(block->mass[5] + lane);
    kb_floats motor = within(given + mass * (kb_load(block->motor_speed + lane) - speed),
                             kb_load(block->motor_impulse + lane));
    impulse = bounded_impulse(motor, given, mass, speed, range);
    kb_store(block->axial + lane, impulse);
    changes[5] = impulse - given;
    changes[4] -= kb_load(block->lower[KB_LOWER(5, 4)] + lane) * changes[5];
}

// Forward substitution through the locked rows, then the bounded rows, then back substitution.
KB_INLINE void solve_rows(kb_joint_block *block, uint32_t lane, bool soft, joint_spring spring,
                          const kb_floats speeds[KB_JOINT_ROWS], kb_floats changes[KB_JOINT_ROWS]) {
    const int locked = 4;
    kb_floats excess[KB_JOINT_ROWS]; // of each row's speed, with the locked rows above it solved
    KB_UNROLL
    for (int i = 0; i < KB_JOINT_ROWS; i++) {
        excess[i] = speeds[i];
        if (soft && i < locked)
            excess[i] -= spring_speed(-kb_load(block->position[i] + lane), speeds[i], spring);
        KB_UNROLL
        for (int j = 0; j < locked; j++)
            if (j < i)
                excess[i] -= kb_load(block->lower[KB_LOWER(i, j)] + lane) * excess[j];
    }
    solve_bounded_rows(block, lane, soft, spring, speeds, excess + locked, changes);
    KB_UNROLL
    for (int i = locked - 1; i >= 0; i--) {
        changes[i] = -excess[i] * kb_load(block->mass[i] + lane);
        KB_UNROLL
        for (int j = KB_JOINT_ROWS - 1; j > i; j--)
            changes[i] -= kb_load(block->lower[KB_LOWER(j, i)] + lane) * changes[j];
    }
}

// The impulse that solves the rows for these motions.
KB_INLINE joint_impulse find_impulse(const kb_joint_solver *solver, kb_joint_block *block,
                                     uint32_t lane, bool soft, const motion sides[2]) {
    const kb_joint_block *fixed = block;
    kb_floats speeds[KB_JOINT_ROWS], changes[KB_JOINT_ROWS];
    find_speeds(block, lane, sides, speeds);
    solve_rows(block, lane, soft, spring_of(solver->contacts, block, lane), speeds, changes);
    kb_wide3 linear = {changes[0], changes[1], changes[2]};
    kb_wide3 angular = {changes[3], changes[4], changes[5]};
    if (block->sliding) {
        swap_rows_2_and_5(&linear, &angular);
        linear = kb_wide_to_world(get_axes(fixed->directions, lane), linear);
    }
    angular = kb_wide_to_world(get_axes(fixed->axes, lane), angular);
    return make_impulse(solver, block, lane, linear, angular);
}

KB_INLINE void solve_joints(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane,
                            bool soft) {
    motion sides[2];
    load_sides(solver, block, lane, sides);
    if (soft)
        take_back_impulse(block, lane, sides);
    joint_impulse impulse = find_impulse(solver, block, lane, soft, sides);
    push_sides(solver, block, lane, &impulse, sides, !soft);
    add3(block->linear_sum, lane, impulse.linear);
    add3(block->angular_sum, lane, impulse.angular);
}

KB_INLINE void warm_start_joints(const kb_joint_solver *solver, kb_joint_block *block,
                                 uint32_t lane) {
    const kb_joint_block *fixed = block;
    motion sides[2];
    load_sides(solver, block, lane, sides);
    joint_impulse impulse =
        make_impulse(solver, block, lane, get3(fixed->linear, lane), get3(fixed->angular, lane));
    push_sides(solver, block, lane, &impulse, sides, false);
}

KB_INLINE void solve_softly(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane) {
    solve_joints(solver, block, lane, true);
}

// Once the bodies have moved, this removes the speed that only served to close the errors.
KB_INLINE void relax_joints(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane) {
    solve_joints(solver, block, lane, false);
}

KB_INLINE void add3_where(kb_mask mask, kb_block_floats sum[3], uint32_t lane, kb_wide3 v) {
    kb_wide3 old = get3((const kb_block_floats *)sum, lane);
    put3(sum, lane, kb_wide_select(mask, kb_wide_add(old, v), old));
}

// One round of restitution (contact_bounce_lanes.h). The joints of a body that has bounced hold,
// and pass the bounce on. Every other lane must stay as it is, or an island would depend on how
// many rounds the others in its batch need. The impulse is read out, but is no part of the warm
// start.
KB_INLINE void bounce_joints(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane) {
    motion sides[2];
    load_sides(solver, block, lane, sides);
    kb_mask reached = below(kb_lanes_min(sides[0].fourth[1], sides[1].fourth[1]), 0);
    if (!kb_any(reached))
        return;
    kb_floats swing = kb_load(block->swing + lane), axial = kb_load(block->axial + lane);
    joint_impulse impulse = find_impulse(solver, block, lane, false, sides);
    kb_wide3 pushes[2];
    kb_floats change = kb_splat(0);
    for (int i = 0; i < 2; i++) {
        pushes[i] =
            over_mass(((const kb_joint_block *)block)->sides[i].masses, lane, impulse.linear);
        change += kb_wide_magnitude(pushes[i]) + kb_wide_magnitude(impulse.spins[i]);
    }
    kb_mask acts = kb_and(reached, above(change, KB_BOUNCE_TOLERANCE));
    kb_store(block->swing + lane, kb_select(acts, kb_load(block->swing + lane), swing));
    kb_store(block->axial + lane, kb_select(acts, kb_load(block->axial + lane), axial));
    if (!kb_any(acts))
        return;
    atomic_store_explicit(solver->contacts->bounced, true, memory_order_relaxed);
    for (int i = 0; i < 2; i++) {
        motion *side = &sides[i];
        side->linear = kb_wide_select(acts, add_for_side(i, side->linear, pushes[i]), side->linear);
        side->angular =
            kb_wide_select(acts, add_for_side(i, side->angular, impulse.spins[i]), side->angular);
        side->fourth[1] = kb_select(acts, -kb_lanes_abs(side->fourth[1]), side->fourth[1]);
        store_motion(KB_FIELD(solver->contacts->bodies, velocity), block->sides[i].slot + lane,
                     side);
    }
    add3_where(acts, block->linear_sum, lane, impulse.linear);
    add3_where(acts, block->angular_sum, lane, impulse.angular);
}

KB_DEFINE_JOINT_PASS(warm_start_joint_blocks, warm_start_joints)
KB_DEFINE_JOINT_PASS(solve_joint_blocks, solve_softly)
KB_DEFINE_JOINT_PASS(relax_joint_blocks, relax_joints)
KB_DEFINE_JOINT_PASS(bounce_joint_blocks, bounce_joints)
