// The bodies, as structure-of-arrays (SoA) columns. A body's index never changes. Every column is
// padded to a multiple of KB_CHUNK entries, and the padding is at rest and has no flags.
//
// Positions and velocities never hold -0. Adding a zero of either sign then changes no bit, which
// is what lets a kernel skip a term that is absent from a whole vector.
#pragma once

#include "base/bitset.h"
#include "simd/dispatch.h"
#include "stores/columns.h"
#include <kinebench/bodies.h>

// A block is as many bodies, or constraints, as the widest vector has lanes. Every ISA divides work
// at the same blocks.
#define KB_BLOCK KB_MAX_LANES

// Far from the origin, a slow body's displacement in a substep is less than the spacing of floats,
// and rounding would stop it or double its speed. Past this many metres, a body keeps what rounding
// takes off its position as a residual, and adds that to its next displacement. This is compensated
// (Kahan) summation.
#define KB_FAR_DISTANCE 256.0F

// What a step has to do for a body. A vector does only what some lane of it asks for.
enum {
    KB_FLAG_DYNAMIC = 1 << 0,   // gravity, forces, ropes and contacts act on it
    KB_FLAG_AWAKE = 1 << 1,     // it is in the awake set
    KB_FLAG_IN_ISLAND = 1 << 2, // it has a contact, so it is stepped in its island's copy
    KB_FLAG_ROTATING = 1 << 3,  // whoever gives it an angular velocity sets this
    KB_FLAG_PLANAR = 1 << 4,    // it has KB_FLAG_LOCKED_X and KB_FLAG_LOCKED_Y as well
    KB_FLAG_FORCED = 1 << 5,    // `force` is in use
    KB_FLAG_TORQUED = 1 << 6,   // `torque` is in use
    KB_FLAG_CHAINED = 1 << 7,   // it holds an end of a chain, so `chain_force` is in use
    KB_FLAG_TETHERED = 1 << 8,
    KB_FLAG_SPRING_OPTIONS = 1 << 9, // its spring pushes, is capped, or has a centrifugal gain
    KB_FLAG_PUSHES = 1 << 10,
    KB_FLAG_LIMITED = 1 << 11,   // its tether has a max_length
    KB_FLAG_BREAKS = 1 << 12,    // at that length
    KB_FLAG_SNAPPED = 1 << 13,   // its tether broke in this step
    KB_FLAG_ESCAPED = 1 << 14,   // it passed KB_MAX_COORDINATE in this step
    KB_FLAG_DISTURBED = 1 << 15, // the user has pushed or changed it since the last step
    KB_FLAG_LOCKED_X = 1 << 16,  // it does not turn about this axis of the world
    KB_FLAG_LOCKED_Y = 1 << 17,
    KB_FLAG_LOCKED_Z = 1 << 18,
    // It is dynamic and has no locked axis, and its principal moments differ. Its inertia in world
    // axes then changes as it turns.
    KB_FLAG_ANISOTROPIC = 1 << 20,
    KB_FLAG_FAR = 1 << 21,      // it began the step past KB_FAR_DISTANCE, so `residual` is in use
    KB_FLAG_ISOLATED = 1 << 22, // it moves and has no contact pair; see solver/isolated.h
    KB_FLAG_LINEAR_DAMPING = 1 << 23, // only a dynamic body has these two
    KB_FLAG_ANGULAR_DAMPING = 1 << 24,
    KB_FLAG_ROLLING_RESISTANCE = 1 << 25,
    KB_FLAG_FILTERED = 1 << 26, // it ignores some layer
    KB_FLAG_SENSOR = 1 << 27,
    KB_FLAG_KINEMATIC_MESH = 1 << 19, // moving or not
    KB_LOCK_FLAGS = KB_FLAG_LOCKED_X | KB_FLAG_LOCKED_Y | KB_FLAG_LOCKED_Z,
    KB_DAMPING_FLAGS = KB_FLAG_LINEAR_DAMPING | KB_FLAG_ANGULAR_DAMPING,
    KB_TETHER_FLAGS = KB_FLAG_TETHERED | KB_FLAG_SPRING_OPTIONS | KB_FLAG_PUSHES | KB_FLAG_LIMITED |
                      KB_FLAG_BREAKS | KB_FLAG_SNAPPED,
};

// The parameters of a spring at each index. Where there is none, stiffness and damping are 0.
typedef struct kb_spring_columns {
    float *length, *stiffness, *damping;
    float *tangential_damping;
    float *max_force; // read only under KB_FLAG_SPRING_OPTIONS
} kb_spring_columns;

// A tether is a rope of one segment from a body's centre to a fixed point. A body has at most one,
// and keeps it in its own columns, so the kernels need no gather for it. Other ropes are chains.
typedef struct kb_tether_columns {
    float *anchor[3];
    kb_spring_columns spring;
    float *centrifugal_gain, *max_length;
} kb_tether_columns;

// What no kernel reads.
typedef struct kb_body_record {
    uint64_t stiffness_load, damping_load;                 // of its springs; see world/stability.c
    uint64_t turning_stiffness_load, turning_damping_load; // what their arms add to those
    double proposed_stiffness, proposed_damping; // of ropes that are being checked; otherwise 0
    uint32_t first_rope_end;                     // of a list through kb_rope, or KB_NO_INDEX
    uint32_t tether;                             // the rope in its tether columns, or KB_NO_INDEX
    uint32_t chain_ends, clamping_chain_ends;
    uint32_t first_sleeping_chain; // of a list through kb_chain, or KB_NO_INDEX
    float mass;
    float friction, restitution, rolling_resistance;
    uint16_t substeps, turning_substeps; // that its springs need, without and with their arms
    uint8_t type;                        // a kb_body_type
    uint8_t shape;                       // its kb_shape, which outlasts its death
} kb_body_record;

typedef struct kb_body_store {
    kb_table table;
    uint32_t *flags;
    float *position[3], *velocity[3];
    float *residual[3];  // the exact position minus `position`; 0 without KB_FLAG_FAR
    float *inverse_mass; // 0 unless dynamic
    float *gravity_scale;
    float *damping[2]; // linear and angular
    kb_tether_columns tether;
    float *rotation[4], *angular_velocity[3];
    float *inverse_inertia[3];    // about its own axes; 0 unless dynamic
    float *moment_ratio[3];       // each principal moment over the largest, if anisotropic
    float *force[3], *torque[3];  // the user's, for one step
    float *chain_force[3];        // for one substep
    float *size[3];               // see kb_form
    const kb_geometry **geometry; // of a hull or a compound, until its body is removed; or NULL
    uint8_t *shape;               // KB_SHAPE_NONE for a dead body or a free index
    uint8_t *layer;
    uint32_t *ignored_layers;
    kb_body_record *record;

    uint32_t count; // the length of the columns: every index that was ever handed out
    // A step skips the work for filters, sensors, rolling resistance and kinematic meshes unless
    // this has their flag. It keeps the flag once any body has had it.
    uint32_t used_flags;
    uint32_t used_layers; // a bit for each that any body has been on
    // The bodies that a step moves. Any other living body is idle: sleeping if it is dynamic, and
    // otherwise static, which includes a kinematic body at rest.
    kb_bitset awake;
    // The bodies that have been added, killed, moved by hand, woken or put to sleep since the index
    // of idle bodies was last updated. The index empties this set.
    kb_bitset unindexed;
} kb_body_store;

// Makes room for the indices below `limit`.
kb_status kb_bodies_reserve(const kb_runtime *runtime, kb_body_store *bodies, uint32_t limit);
kb_status kb_bodies_copy(const kb_runtime *runtime, kb_body_store *to, const kb_body_store *from);
void kb_bodies_free(const kb_runtime *runtime, kb_body_store *bodies);

// Replaces the items of `list` by the members of `set` that are on these layers, ascending.
kb_status kb_list_on_layers(const kb_runtime *runtime, const kb_body_store *bodies,
                            const kb_bitset *set, uint32_t layers, kb_u32_array *list);

// The bodies as they are now.
static inline kb_shapes kb_body_shapes(const kb_body_store *b) {
    return (kb_shapes){b->count,
                       b->shape,
                       b->layer,
                       {b->position[0], b->position[1], b->position[2]},
                       {b->rotation[0], b->rotation[1], b->rotation[2], b->rotation[3]},
                       {b->size[0], b->size[1], b->size[2]}};
}

static inline kb_pose kb_pose_of(const kb_body_store *bodies, uint32_t body) {
    return (kb_pose){kb_get3(bodies->position, body), kb_get4(bodies->rotation, body)};
}

static inline kb_motion kb_motion_of(const kb_body_store *bodies, uint32_t body) {
    return (kb_motion){kb_get3(bodies->velocity, body), kb_get3(bodies->angular_velocity, body)};
}

// Bit 0 is for the world's x axis, bit 1 for y and bit 2 for z.
static inline uint32_t kb_locked_axes(uint32_t flags) {
    return (flags & KB_LOCK_FLAGS) / KB_FLAG_LOCKED_X;
}

static inline kb_vec3 kb_without_locked_axes(kb_vec3 angular, uint32_t flags) {
    return kb_v3(flags & KB_FLAG_LOCKED_X ? 0 : angular.x, flags & KB_FLAG_LOCKED_Y ? 0 : angular.y,
                 flags & KB_FLAG_LOCKED_Z ? 0 : angular.z);
}

// Whether either body ignores the other's layer.
static inline bool kb_is_filtered_out(const kb_body_store *bodies, uint32_t a, uint32_t b) {
    return (bodies->ignored_layers[a] >> bodies->layer[b] |
            bodies->ignored_layers[b] >> bodies->layer[a]) &
           1;
}

static inline kb_vec3 kb_without_minus_zero(kb_vec3 v) {
    return kb_add(v, kb_v3(0, 0, 0));
}

static inline bool kb_is_far(kb_vec3 position) {
    return kb_dot(position, position) > KB_FAR_DISTANCE * KB_FAR_DISTANCE;
}

// What rounding takes off a + b, exactly. This is Knuth's two-sum.
static inline kb_vec3 kb_sum_residual(kb_vec3 a, kb_vec3 b) {
    kb_vec3 sum = kb_add(a, b), b_part = kb_sub(sum, a), a_part = kb_sub(sum, b_part);
    return kb_add(kb_sub(a, a_part), kb_sub(b, b_part));
}

// Sets the position, and with it the residual and KB_FLAG_FAR.
static inline void kb_set_position(const kb_body_store *bodies, uint32_t body, kb_vec3 position,
                                   kb_vec3 residual) {
    uint32_t far = kb_is_far(position) ? KB_FLAG_FAR : 0;
    kb_put3(bodies->position, body, kb_without_minus_zero(position));
    if (far || (bodies->flags[body] & KB_FLAG_FAR)) {
        kb_put3(bodies->residual, body, far ? residual : kb_v3(0, 0, 0));
        bodies->flags[body] = (bodies->flags[body] & ~(uint32_t)KB_FLAG_FAR) | far;
    }
}

// Every flag that is set in any of these words.
static inline uint32_t kb_any_flags(const uint32_t *flags, uint32_t count) {
    uint32_t any = 0;
    for (uint32_t i = 0; i < count; i++)
        any |= flags[i];
    return any;
}
