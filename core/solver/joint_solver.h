// The joint solver. Joints are soft constraints in the same substeps as the contacts, and act on
// the same kb_solver_body records: read contact_solver.h first. They are graph-coloured too, so a
// vector solves one joint in each lane.
//
// Every kind of joint is six rows, each of which is locked, free, or bounded by limits and a motor.
// The six are solved as one block, by an LDLᵀ factorisation of the inverse effective mass (Golub
// and Van Loan, "Matrix Computations", 4.1). Row by row, a joint that is far from a body's centre
// would need hundreds of iterations.
//
//     row        0       1       2       3         4         5
//     turning    x       y       z       swing     swing     twist
//       ball     locked  locked  locked  free      cone      limits, motor
//       hinge    locked  locked  locked  locked    locked    limits, motor
//       fixed    locked  locked  locked  locked    locked    locked
//     sliding    across  across  twist   swing     swing     along
//       slider   locked  locked  locked  locked    locked    limits, motor
//       distance free    free    free    free      free      limits, motor
//
// Read the files in this order:
//
//     joint_angles_lanes.h    swing and twist
//     joint_inertia_lanes.h   the bodies' inertia at the present poses
//     joint_rows_lanes.h      the rows at the present poses, and their factorisation
//     joint_solve_lanes.h     warm start, solve, relax and bounce
//     joint_strain_lanes.h    how far a joint is pulled apart, and how stiff it is
//     joint_copies_lanes.h    copies between the store and the blocks
#pragma once

#include "solver/contact_solver.h"
#include "stores/joint_store.h"

#define KB_JOINT_ROWS 6

// Turning joints take the first this many colours, and sliding joints as many more. The last of
// each is an overflow, whose joints may share bodies.
#define KB_JOINT_COLOURS 16U

_Static_assert(2 * KB_JOINT_COLOURS == KB_COLOURS + 1, "joints have as many colours as contacts");

// A joint's strain is its error: in radians, or as a fraction of the size of its bodies. An island
// whose joints are strained more than this takes shorter substeps; see substep_levels.c.
#define KB_MOST_STRAIN 0.01F

// Contacts hold a body's inertia from the start of the step, and make up for that by seeing its
// angular velocity through a map (contact_bodies_lanes.h). Joints follow the true inertia, and
// would have to undo the map. So a jointed body does without it, unless it is so slender that its
// contacts would then throw it.
static inline bool kb_is_slender(const kb_body_store *bodies, uint32_t body) {
    return (bodies->flags[body] & KB_FLAG_ANISOTROPIC) &&
           kb_least_of(kb_get3(bodies->moment_ratio, body)) < 0.02F;
}

// One body of each joint of a block.
typedef struct kb_joint_side {
    uint32_t slot[KB_BLOCK];                // the offset of its kb_solver_body, in floats
    kb_block_floats anchor[3], rotation[4]; // its kb_joint_frame
    kb_block_floats inverse_moments[3];     // about its own axes
    kb_block_floats locked[3]; // 1 for each of the world's axes that it cannot turn about
    // These follow the body in each substep.
    kb_block_floats arm[3];    // from its centre to the anchor, in world axes
    kb_block_floats masses[8]; // inverse_mass and inverse_inertia, as in kb_solver_body
    kb_block_floats spin[3];   // the angular velocity that the joint has given it in this substep
    // These are used only in a block with a slender body; see joint_inertia_lanes.h.
    kb_block_floats moment_ratio[3]; // 0 for any other body
    kb_block_floats start_rotation[4];
    kb_block_floats to_true[3][3], to_spin[3][3]; // rows
} kb_joint_side;

// Up to KB_BLOCK joints, one in each lane. Unused lanes name solver body 0, which has no mass.
typedef struct kb_joint_block {
    _Alignas(KB_CACHE_LINE) kb_joint_side sides[2];
    uint32_t joint[KB_BLOCK];  // the offset of its item in a column of the store, in floats
    kb_block_floats offset[3]; // from the origin of side 1 to that of side 0; see kb_dynamics
    kb_block_floats to_world;  // 1 if side 1 has no body, and its origin is then its anchor
    kb_block_floats low, high, motor_speed, motor_impulse, cone, length, counts_turns, is_distance;

    kb_block_floats axes[3][3];       // of the angular rows
    kb_block_floats directions[3][3]; // of a sliding joint's linear rows
    kb_block_floats position[KB_JOINT_ROWS];
    kb_block_floats lower[KB_JOINT_ROWS * (KB_JOINT_ROWS - 1) / 2]; // L, row by row
    kb_block_floats mass[KB_JOINT_ROWS];                            // D⁻¹; 0 for a free row
    kb_block_floats coupling; // what a unit impulse in row 4 does to row 5, with rows 0 to 3 held

    kb_block_floats stiffness, linear[3], angular[3], axial; // see kb_joint_impulses
    kb_block_floats swing;                                   // the cone's part of `angular`
    kb_block_floats linear_sum[3], angular_sum[3];           // over the substeps so far
    uint32_t count;
    bool sliding, has_locks, has_slender;
} kb_joint_block;

// The joints of some whole islands.
typedef struct kb_joint_solver {
    const kb_contact_solver *contacts; // for the bodies, the substep and the threads
    const kb_joint_store *store;
    float dt;
    kb_joint_block *blocks;
    const uint32_t *colour_starts; // the first block of each colour, and the end of the last
    atomic_uint *strain_changed;   // set when a strain that matters doubles or halves
} kb_joint_solver;

// Each goes through all the colours in order.
void kb_warm_start_joints(const kb_joint_solver *solver);
void kb_solve_joints(const kb_joint_solver *solver);
void kb_relax_joints(const kb_joint_solver *solver);
void kb_bounce_joints(const kb_joint_solver *solver);

typedef void kb_joint_pass(const kb_joint_solver *solver, uint32_t begin, uint32_t end);

typedef struct kb_joint_kernels {
    // Over blocks. `find_rows` follows the bodies once they have moved, and changes none of them.
    kb_joint_pass *prepare, *find_rows, *warm_start, *solve, *relax, *bounce, *store;
    // Over bodies, from one multiple of KB_BLOCK to another.
    kb_joint_pass *copy_orientations;
} kb_joint_kernels;

KB_DECLARE_KERNELS(kb_joint_kernels)
