// A joint's six rows at the present poses: their directions, their positions, and the factors of
// their inverse effective mass. A contact is linearised once a step. A joint must follow its bodies
// round, so this is done in every substep.
#pragma once

#include "solver/joint_angles_lanes.h"
#include "solver/joint_inertia_lanes.h"

// A row is left free if the bodies respond to it this little, compared with the other rows: they
// are planar, or their rotation is locked.
#define KB_LEAST_RESPONSE 1e-10F
// A pivot is at least this much of its row's response. A smaller one is mostly rounding error.
#define KB_LEAST_PIVOT 2e-6F
// The twist's row grows without bound as a ball swings round to 180 degrees.
#define KB_LEAST_CLOSENESS 0.05F

// Where the entry of L in row i and column j is kept, for j < i.
#define KB_LOWER(i, j) ((i) * ((i)-1) / 2 + (j))

typedef struct wide_frame {
    kb_wide3 anchor; // from its body's origin
    kb_wide_quat rotation;
} wide_frame;

// Sets a side's arm and inverse inertia, and returns its frame in world axes.
KB_INLINE wide_frame place_side(const kb_solver_body *bodies, kb_joint_side *side, uint32_t lane) {
    const kb_joint_side *fixed = side;
    kb_wide_quat q = load_quat(KB_FIELD(bodies, orientation), side->slot + lane);
    kb_wide_axes r = kb_axes_of(q);
    kb_wide3 arm = kb_wide_to_world(r, get3(fixed->anchor, lane));
    put3(side->arm, lane, arm);
    set_inverse_inertia(side, lane, r);
    kb_wide_quat local = {get3(fixed->rotation, lane), kb_load(fixed->rotation[3] + lane)};
    kb_wide3 centre = load_vector(KB_FIELD(bodies, displacement), side->slot + lane);
    return (wide_frame){kb_wide_add(centre, arm), kb_quat_product(q, local)};
}

// Sets the axes of the angular rows and the positions of rows 3 and 4, and returns the twist.
// `axes` are those of side 1's frame, and `relative` is the rotation of side 0's frame in that.
KB_INLINE kb_floats find_angular_rows(kb_joint_block *block, uint32_t lane, kb_wide_axes axes,
                                      kb_wide_quat relative) {
    joint_angles angles = angles_of(relative);
    kb_wide3 z = angles.swung;
    kb_mask has_cone = above(kb_load(block->cone + lane), 0);
    kb_floats scale = inverse_over(kb_sqrt(z.x * z.x + z.y * z.y), kb_splat(1e-12F));
    kb_wide3 swing = kb_wide_add_scaled(kb_wide_scale(axes.x, -z.y * scale), axes.y, z.x * scale);
    // The twist changes at w · (a + b) / (1 + a · b), where a and b are the two sides' axes.
    kb_floats lean = 1.0F / at_least(angles.closeness, KB_LEAST_CLOSENESS);
    kb_wide3 twist =
        kb_wide_add_scaled(kb_wide_add_scaled(axes.z, axes.x, z.x * lean), axes.y, z.y * lean);
    put_axes(block->axes, lane,
             (kb_wide_axes){axes.x, kb_wide_select(has_cone, swing, axes.y), twist});
    kb_store(block->position[3] + lane, -z.y);
    kb_store(block->position[4] + lane, kb_select(has_cone, angles.swing, z.x));
    return angles.twist;
}

// A sliding joint acts on both bodies at the anchor of side 0.
KB_INLINE void find_sliding_rows(kb_joint_block *block, uint32_t lane, kb_wide_axes axes,
                                 kb_wide3 separation, kb_floats twist) {
    const kb_joint_block *fixed = block;
    put3(block->sides[1].arm, lane, kb_wide_add(get3(fixed->sides[1].arm, lane), separation));
    kb_floats length = kb_wide_length(separation);
    kb_mask has_line = kb_and(above(kb_load(block->is_distance + lane), 0), above(length, 1e-12F));
    axes.z = kb_wide_select(has_line, kb_wide_scale(separation, 1.0F / at_least(length, 1e-12F)),
                            axes.z);
    put_axes(block->directions, lane, axes);
    kb_wide3 local = kb_wide_to_local(axes, separation);
    put3(block->position, lane, (kb_wide3){local.x, local.y, twist});
    kb_store(block->position[5] + lane, local.z - kb_load(block->length + lane));
}

// What a unit impulse along each of the world's axes does to the two bodies' relative motion.
typedef struct response {
    kb_wide_axes linear, angular; // of a linear impulse at the anchor
    kb_wide_axes turning;         // the angular velocity that an angular impulse gives
} response;

KB_INLINE response response_of(const kb_joint_side *side, uint32_t lane) {
    kb_wide3 r = get3(side->arm, lane);
    kb_wide_axes m = inverse_inertia_of(side, lane);
    kb_wide_axes angular = {kb_wide_sub(kb_wide_scale(m.y, r.z), kb_wide_scale(m.z, r.y)),
                            kb_wide_sub(kb_wide_scale(m.z, r.x), kb_wide_scale(m.x, r.z)),
                            kb_wide_sub(kb_wide_scale(m.x, r.y), kb_wide_scale(m.y, r.x))};
    kb_wide_axes linear = {kb_wide_cross(angular.x, r), kb_wide_cross(angular.y, r),
                           kb_wide_cross(angular.z, r)};
    linear.x.x += kb_load(side->masses[0] + lane);
    linear.y.y += kb_load(side->masses[0] + lane);
    linear.z.z += kb_load(side->masses[1] + lane);
    return (response){linear, angular, m};
}

KB_INLINE kb_wide_axes sum_of(kb_wide_axes a, kb_wide_axes b) {
    return (kb_wide_axes){kb_wide_add(a.x, b.x), kb_wide_add(a.y, b.y), kb_wide_add(a.z, b.z)};
}

// The row of each of the three linear speeds, and then of each of the three angular ones.
KB_INLINE int row_of(int speed, bool sliding) {
    return sliding && speed % 3 == 2 ? 7 - speed : speed;
}

// The inverse effective mass, where k[i][j] is what a unit impulse in row j does to the speed of
// row i. Only j <= i is filled in. `least` gets the response under which each row is left free.
KB_INLINE void find_responses(const kb_joint_block *block, uint32_t lane, bool sliding,
                              kb_floats k[KB_JOINT_ROWS][KB_JOINT_ROWS],
                              kb_floats least[KB_JOINT_ROWS]) {
    response a = response_of(&block->sides[0], lane), b = response_of(&block->sides[1], lane);
    kb_wide_axes axes = get_axes(block->axes, lane), linear = sum_of(a.linear, b.linear);
    kb_wide_axes mixed = transposed_product(axes, sum_of(a.angular, b.angular));
    kb_wide_axes turning = transposed_product(axes, product(sum_of(a.turning, b.turning), axes));
    if (sliding) {
        kb_wide_axes directions = get_axes(block->directions, lane);
        linear = transposed_product(directions, product(linear, directions));
        mixed = product(mixed, directions);
    }
    const kb_floats by_speed[KB_JOINT_ROWS][KB_JOINT_ROWS] = {
        {linear.x.x},
        {linear.x.y, linear.y.y},
        {linear.x.z, linear.y.z, linear.z.z},
        {mixed.x.x, mixed.y.x, mixed.z.x, turning.x.x},
        {mixed.x.y, mixed.y.y, mixed.z.y, turning.x.y, turning.y.y},
        {mixed.x.z, mixed.y.z, mixed.z.z, turning.x.z, turning.y.z, turning.z.z}};
    const kb_floats traces[2] = {linear.x.x + linear.y.y + linear.z.z,
                                 turning.x.x + turning.y.y + turning.z.z};
    KB_UNROLL
    for (int i = 0; i < KB_JOINT_ROWS; i++) {
        int row = row_of(i, sliding);
        least[row] = traces[i / 3] * KB_LEAST_RESPONSE + 1e-30F;
        KB_UNROLL
        for (int j = 0; j <= i; j++) {
            int column = row_of(j, sliding);
            k[row > column ? row : column][row > column ? column : row] = by_speed[i][j];
        }
    }
}

// Gaussian elimination. A free row gets no mass, and so is not eliminated from the rows below it.
// Nor is a cone, which holds only at its limit.
KB_INLINE void factorise(kb_joint_block *block, uint32_t lane, bool sliding) {
    kb_floats k[KB_JOINT_ROWS][KB_JOINT_ROWS], least[KB_JOINT_ROWS], diagonal[KB_JOINT_ROWS];
    find_responses(block, lane, sliding, k, least);
    kb_mask has_cone = above(kb_load(block->cone + lane), 0);
    KB_UNROLL
    for (int i = 0; i < KB_JOINT_ROWS; i++)
        diagonal[i] = k[i][i];
    KB_UNROLL
    for (int i = 0; i < KB_JOINT_ROWS; i++) {
        kb_mask held = kb_greater(diagonal[i], least[i]);
        if (sliding && i < 5)
            held = kb_and_not(held, above(kb_load(block->is_distance + lane), 0));
        if (i == 3)
            held = kb_and_not(held, has_cone);
        kb_floats mass = or_zero(held, 1.0F / kb_lanes_max(k[i][i], diagonal[i] * KB_LEAST_PIVOT));
        kb_store(block->mass[i] + lane, mass);
        if (i == 4) {
            kb_store(block->coupling + lane, k[5][4]);
            mass = kb_select(has_cone, kb_splat(0), mass);
        }
        KB_UNROLL
        for (int row = i + 1; row < KB_JOINT_ROWS; row++) {
            kb_floats factor = k[row][i] * mass;
            kb_store(block->lower[KB_LOWER(row, i)] + lane, factor);
            KB_UNROLL
            for (int column = i + 1; column <= row; column++)
                k[row][column] -= factor * k[column][i];
        }
    }
}

static void find_rows(const kb_joint_solver *solver, kb_joint_block *block, uint32_t lane) {
    const kb_joint_block *fixed = block;
    wide_frame a = place_side(solver->contacts->bodies, &block->sides[0], lane);
    wide_frame b = place_side(solver->contacts->bodies, &block->sides[1], lane);
    kb_wide3 separation = kb_wide_add(get3(fixed->offset, lane), kb_wide_sub(a.anchor, b.anchor));
    kb_wide_axes axes = kb_axes_of(b.rotation);
    kb_floats twist =
        find_angular_rows(block, lane, axes, relative_rotation(a.rotation, b.rotation));
    for (int side = 0; block->has_locks && side < 2; side++)
        lock_axes(&block->sides[side], lane);
    for (int side = 0; block->has_slender && side < 2; side++)
        set_slender_maps(solver->contacts->bodies, &block->sides[side], lane);
    if (block->sliding) {
        find_sliding_rows(block, lane, axes, separation, twist);
        factorise(block, lane, true);
        return;
    }
    put3(block->position, lane, separation);
    kb_store(block->position[5] + lane, with_turns(twist, kb_load(block->position[5] + lane),
                                                   kb_load(block->counts_turns + lane)));
    factorise(block, lane, false);
}

// Defines a pass over blocks from a function of (solver, block, first lane).
#define KB_DEFINE_JOINT_PASS(name, lanes)                                                          \
    static void name(const kb_joint_solver *solver, uint32_t begin, uint32_t end) {                \
        for (kb_joint_block *block = solver->blocks + begin; block < solver->blocks + end;         \
             block++)                                                                              \
            for (uint32_t lane = 0; lane < block->count; lane += KB_LANES)                         \
                lanes(solver, block, lane);                                                        \
    }

KB_DEFINE_JOINT_PASS(find_block_rows, find_rows)
