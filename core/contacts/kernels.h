// The data that the contact drivers share with their kernels.
//
// Records are made of rows of four floats, which a kernel turns into vectors with kb_load_rows. The
// `at` arrays that it takes are offsets in floats from the start of a table.
#pragma once

#include "simd/dispatch.h"
#include <kinebench/math.h>
#include <stdatomic.h>

#define KB_BLOCK KB_MAX_LANES // manifolds in a block, on every ISA
#define KB_POINTS 4U          // the most in a manifold

#define KB_CONTACT_MARGIN 0.02F // metres: surfaces this close get a contact before they meet
#define KB_CLOSED_GAP 0.002F    // surfaces this close have met
#define KB_APART 1e9F           // the gap of a point that does not exist
#define KB_BOUNCE_SPEED 1.0F    // slower hits do not bounce, so that bodies come to rest

#define KB_FLOATS_IN(type) ((uint32_t)(sizeof(type) / sizeof(float)))

// A body as the narrow phase sees it. Its pose is an anchor that follows the real one only when the
// two have drifted apart. Manifolds are made from anchors, so they hold until an anchor moves.
typedef struct kb_collider {
    kb_vec3 position;
    float swing; // how far its spin can carry its surface in this step
    kb_quat rotation;
    kb_vec3 size; // half extents; a sphere's radius, thrice
    float friction;
    kb_vec3 travel; // velocity times the step
    float restitution;
} kb_collider;

// Vectors are in world axes, and points are relative to the centre of body a.
typedef struct kb_manifold {
    kb_vec3 normal; // from a to b
    float friction;
    kb_vec3 offset; // of b's centre, at the moment of the step for which the points were found
    float restitution;
    struct kb_manifold_point {
        kb_vec3 at;
        float gap; // along the normal, between the anchor poses; KB_APART if there is no such point
    } points[KB_POINTS];
    float impulses[KB_POINTS]; // of the last substep; these and the next row start the next step
    kb_vec3 friction_impulse;
    float twist_impulse;
} kb_manifold;

typedef enum kb_pair_kind {
    KB_SPHERE_SPHERE,
    KB_SPHERE_BOX,
    KB_SPHERE_TRIANGLE,
    KB_BOX_SPHERE,
    KB_BOX_BOX,
    KB_BOX_TRIANGLE,
    KB_PAIR_KINDS,
} kb_pair_kind;

// Up to a block of pairs of one kind. The places past `count` repeat the first pair.
typedef struct kb_contact_batch {
    uint32_t a[KB_BLOCK], b[KB_BLOCK], manifold[KB_BLOCK];
    float corners[3][3][KB_BLOCK]; // of a triangle, in the world
    // Added to boxes' half extents along z, in the search for a normal.
    _Alignas(64) float stretch[KB_BLOCK];
    uint32_t count;
} kb_contact_batch;

// A body as the solver sees it. The first cache line is all that the inner passes touch.
typedef struct kb_solver_body {
    kb_vec3 velocity;
    float max_speed;
    kb_vec3 spin;
    float max_spin;              // negated once the substeps are over, if a bounce reaches the body
    float shift[4], turn[4];     // from the anchor pose; the turn is a rotation vector
    float inverse_mass[2];       // along x and y, and along z
    float inverse_inertia[6];    // xx, yy, zz, xy, xz, yz, in world axes
    float acceleration[2][4];    // linear and angular
    float before_contacts[2][4]; // velocity and spin in this substep, before contacts acted
    kb_quat rotation;
    kb_vec3 anchor;
    uint32_t index; // in the world; KB_NO_BODY unless it is dynamic
} kb_solver_body;

typedef float kb_block_row[KB_BLOCK];

// A point lies at (u, v) in the plane of the tangents, from the manifold's centre.
typedef struct kb_block_point {
    kb_block_row u, v;
    kb_block_row anchor_gap, gap; // between the anchor poses, and now
    kb_block_row mass;
    kb_block_row response[3]; // what a unit impulse here does to the three normal speeds
    kb_block_row impulse;
    kb_block_row peak;    // the largest impulse of this step
    kb_block_row bounce;  // the speed at which to part after a hit
    kb_block_row rebound; // the impulse that does so
} kb_block_point;

// Up to KB_BLOCK manifolds, one to a lane. Idle lanes name solver body 0, which has no mass.
typedef struct kb_block {
    _Alignas(64) uint32_t a[KB_BLOCK];
    uint32_t b[KB_BLOCK], manifold[KB_BLOCK];
    kb_block_row axes[3][3];   // the normal and two tangents
    kb_block_row arms[2][3];   // from each body's centre to the manifold's
    kb_block_row masses[2][8]; // each body's inverse_mass and inverse_inertia
    kb_block_point points[KB_POINTS];
    kb_block_row slip_response[3][3]; // of the three slip speeds, to the three normal impulses
    kb_block_row slip_mass[4];        // a symmetric 2 x 2 for the tangents, then the twist
    kb_block_row sliding_mass;        // the lesser eigenvalue of that 2 x 2
    kb_block_row slip_impulse[3];
    kb_block_row friction, twist_radius;
    kb_block_row nearest; // the least gap after the step; at most 0 if any point was pressed
    uint32_t count;
} kb_block;

// A damped spring, in the form that an impulse solver can use.
typedef struct kb_softness {
    float rate;  // of pushing apart, for each metre of overlap
    float share; // of the rigid impulse that is applied
} kb_softness;

typedef struct kb_solver {
    kb_solver_body *bodies; // padded to a multiple of KB_BLOCK
    kb_block *blocks;
    kb_manifold *manifolds;
    float substep;
    bool last_substep;
    // Set by a round of bouncing that changes anything. A word, since RISC-V cannot swap a byte.
    atomic_uint *bounced;
    kb_softness soft[2]; // against a dynamic body, and against any other
} kb_solver;

typedef enum kb_pass {
    KB_PASS_PREPARE,
    KB_PASS_WARM_START,
    KB_PASS_SOLVE,
    KB_PASS_RELAX,
    KB_PASS_BOUNCE,
    KB_PASS_KEEP,
    KB_PASS_ACCELERATE, // this and the next run over blocks of bodies, not of manifolds
    KB_PASS_ADVANCE,
    KB_PASSES,
} kb_pass;

typedef struct kb_contact_kernels {
    // Replaces the manifolds' geometry, and carries their impulses over to the new points.
    void (*collide[KB_PAIR_KINDS])(const kb_collider *colliders, const kb_contact_batch *batch,
                                   kb_manifold *manifolds);
    void (*pass[KB_PASSES])(const kb_solver *solver, uint32_t begin, uint32_t end);
} kb_contact_kernels;

KB_DECLARE_KERNELS(kb_contact_kernels)
