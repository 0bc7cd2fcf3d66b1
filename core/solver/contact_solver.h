// The contact solver. It follows the "soft step" of Box2D version 3 (Erin Catto, "Solver2D", 2024):
// sequential impulses with warm starting and substeps, where each substep solves soft constraints
// once, moves the bodies, and then relaxes. substeps.c has that loop.
//
// Constraints are graph-coloured, also as in Box2D. Two of one colour never share a body, so a
// colour is solved with a constraint in each lane, and on any number of threads, to the same bits.
//
// Read the files in this order. The first explains the three normal speeds and the three slip
// speeds that the records below refer to.
//
//     contact_frame_lanes.h     the Jacobian that the passes share
//     contact_pass_lanes.h      the loop of a pass, and its prefetching
//     contact_solve_lanes.h     warm start, solve and relax
//     contact_prepare_lanes.h   effective masses, once a step
//     contact_bounce_lanes.h    restitution
//     contact_rolling_lanes.h   rolling resistance
//     contact_bodies_lanes.h    copies between the integrator's columns and the solver's bodies
//
// A constraint reads its two bodies at random, so the solver keeps them as records, made of rows of
// four floats. The constraints themselves are read in order, so they are blocks of SoA columns.
#pragma once

#include "base/grain.h"
#include "narrowphase/narrowphase.h"
#include "stores/dynamics.h"

// Colours 0 to 23 are ordinary. Colours 24 to 30 are solved and relaxed many times a substep;
// constraint_graph.c says which constraints get them. Colour 31 is the overflow, whose constraints
// may share bodies.
#define KB_ORDINARY_COLOURS 24U
#define KB_COLOURS 31U

// Metres a second. Smaller errors are left, so that rounds of bouncing reach a fixed point.
#define KB_BOUNCE_TOLERANCE 0.002F

// The first cache line is all that the inner passes touch.
typedef struct kb_solver_body {
    _Alignas(KB_CACHE_LINE) kb_vec3 velocity;
    float unused;
    kb_vec3 angular_velocity;
    float unbounced; // 1, or -1 once restitution has acted on the body
    // From the cached pose that its manifolds were made at. The rotation is a rotation vector.
    float displacement[4], rotation[4];
    float inverse_mass[2];            // along x and y, and along z
    float inverse_inertia[6];         // xx, yy, zz, xy, xz, yz, in world axes
    kb_vec3 acceleration;             // from gravity and forces, to find the speed of an impact
    _Alignas(16) kb_quat orientation; // for joints; it is kept up to date only in their batches
} kb_solver_body;

// A point lies at (u, v) in the plane of the tangents, from the manifold's centre.
typedef struct kb_point_constraint {
    kb_block_floats u, v;
    kb_block_floats cached_separation, separation; // between the cached poses, and now
    kb_block_floats mass;                          // effective
    kb_block_floats response[3]; // what a unit impulse here does to the three normal speeds
    kb_block_floats impulse;
    kb_block_floats peak;    // the largest impulse of this step
    kb_block_floats bounce;  // the speed at which to part after a hit
    kb_block_floats rebound; // the impulse that does so
} kb_point_constraint;

// Up to KB_BLOCK manifolds, one in each lane. Unused lanes name solver body 0, which has no mass.
typedef struct kb_constraint_block {
    _Alignas(KB_CACHE_LINE) uint32_t a[KB_BLOCK]; // these three are offsets of records, in floats
    uint32_t b[KB_BLOCK], manifold[KB_BLOCK];
    kb_block_floats embedded;     // 1 for dynamic bodies that were put inside each other, or else 0
    kb_block_floats lopsided;     // 1 unless both bodies are spheres, boxes or meshes
    kb_block_floats max_push_out; // the speed at which overlapping bodies part
    kb_block_floats hard_stop;    // the separation below which a point is rigid, and not soft
    kb_block_floats axes[3][3];   // the normal and two tangents
    kb_block_floats arms[2][3];   // from each body's centre to the manifold's
    kb_block_floats masses[2][8]; // each body's inverse_mass and inverse_inertia
    kb_point_constraint points[KB_MANIFOLD_POINTS];
    kb_block_floats slip_response[3][3]; // of the three slip speeds, to the three normal impulses
    kb_block_floats slip_mass[4];        // a symmetric 2 x 2 for the tangents, then the twist
    kb_block_floats sliding_mass;        // the lesser eigenvalue of that 2 x 2
    kb_block_floats slip_impulse[3];
    kb_block_floats friction, twist_radius;
    kb_block_floats pull;            // the acceleration that closes the separation, if it bounces
    kb_block_floats rebound_slip[3]; // the friction of a bounce
    kb_block_floats nearest; // the least separation after the step; at most 0 if any point pressed
    uint32_t count;
    // A bit for each point that some lane has. Most manifolds of spheres and capsules have one or
    // two, and the passes skip the others.
    uint32_t used_points;
} kb_constraint_block;

// The rolling resistance of a constraint block's manifolds.
typedef struct kb_rolling_block {
    _Alignas(KB_CACHE_LINE) kb_block_floats arm; // the most torque for each newton of normal force
    kb_block_floats inertia;                     // effective
    kb_block_floats impulse[3];                  // angular, on b
    bool in_use;                                 // some lane has an arm
} kb_rolling_block;

// A soft constraint (Catto, "Soft Constraints", GDC 2011): a damped spring, in the form that an
// impulse solver can use.
typedef struct kb_softness {
    float rate;       // of pushing apart, for each metre of overlap
    float mass_scale; // the fraction of the rigid impulse that is applied
} kb_softness;

// SoA columns beside those of kb_dynamics. Each six are a linear and an angular velocity.
typedef struct kb_solver_columns {
    float *before_contacts[6]; // in this substep, after the forces
    float *contact_change[6];  // what contacts added to that in the substep before
    float *rotation[3];        // as in kb_solver_body
    float *max_angular_speed;
    float *start_rotation[4];
    // The squared distance from that quaternion past which the inertia in world axes has changed.
    float *inertia_tolerance;
} kb_solver_columns;

// The constraints of some whole islands.
typedef struct kb_contact_solver {
    kb_isa isa;
    const kb_runtime *threads; // to share each colour among; NULL for the calling thread alone
    const kb_dynamics *dynamics;
    kb_solver_columns columns;
    kb_solver_body *bodies; // those of `dynamics`, in the same order, and then the static ones
    kb_constraint_block *blocks;
    kb_rolling_block *rolling; // one for each of those; NULL in a world without rolling resistance
    const uint32_t *colour_starts; // the first block of each colour, and the end of the overflow
    kb_manifold *manifolds;
    float substep;
    // Its substeps for each of the world's: see substep_levels.c. A manifold keeps the impulses of
    // one of the world's substeps, so they are divided by this when loaded.
    float refinement;
    float bounce_threshold; // slower hits do not bounce, so that bodies come to rest
    kb_softness soft[2];    // against a dynamic body, and against any other
    bool first_substep, last_substep;
    bool has_kinematic; // some slot holds a kinematic body, or a rope's anchor body
    // Set by a round of restitution that changes anything. A word, as RISC-V cannot swap a byte.
    atomic_uint *bounced;
} kb_contact_solver;

// Sets `substep`, and the softness that goes with it.
void kb_set_contact_substep(kb_contact_solver *solver, float substep);

// Each goes through all the colours in order.
void kb_warm_start_contacts(const kb_contact_solver *solver);
void kb_solve_contacts(const kb_contact_solver *solver);
void kb_relax_contacts(const kb_contact_solver *solver);
// After the last substep: the speeds at which to part, and one round of restitution toward them.
void kb_aim_bounces(const kb_contact_solver *solver);
void kb_bounce_contacts(const kb_contact_solver *solver);

typedef void kb_contact_pass(const kb_contact_solver *solver, uint32_t begin, uint32_t end);

typedef struct kb_contact_kernels {
    // Over constraint blocks.
    kb_contact_pass *prepare, *warm_start, *solve, *follow_turntables, *relax, *aim_bounce, *bounce,
        *store_impulses;
    // Over bodies, from one multiple of KB_BLOCK to another. contact_bodies_lanes.h explains them.
    kb_contact_pass *before_solve, *after_solve, *before_relax, *after_relax;
    // Over constraint blocks, where there are rolling blocks.
    kb_contact_pass *start_rolling, *resist_rolling;
} kb_contact_kernels;

KB_DECLARE_KERNELS(kb_contact_kernels)

// kb_run if `threads` is given and there is more than one grain; otherwise a plain call. Where
// workers would be short of jobs, it takes a lesser multiple of a quarter of the grain.
static inline void kb_run_on(const kb_runtime *threads, uint32_t count, uint32_t grain,
                             kb_range_fn *fn, void *context) {
    if (threads && count > grain)
        kb_run(threads, count, grain % 4 ? grain : kb_grain_for(threads, count, grain / 4, grain),
               fn, context);
    else if (count > 0)
        fn(context, 0, count, 0);
}
