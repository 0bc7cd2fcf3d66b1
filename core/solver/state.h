// Everything that the solver keeps from one step to the next.
#pragma once

#include "query/aabb_query.h"
#include "solver/contact_solver.h"
#include "springs/chains.h"
#include "stores/joint_store.h"
#include <kinebench/contacts.h>

#define KB_TIME_TO_SLEEP 0.5F // seconds
// What hangs on a rope is slow for a long time at the top of a swing, and no friction stops it from
// creeping. So it must be slower than what lies on the ground, and its time at rest counts for
// less.
#define KB_HANGING_REST_SPEED 0.002F // metres a second
#define KB_HANGING_REST_RATE 0.25F

#define KB_SEGMENTS_PER_PAIR 8U // of ropes, that take as long to solve
#define KB_SUBSTEP_LEVELS 5U    // an island halves the world's substep up to 4 times

// The solver's flags in a kb_collider_tag.
enum {
    // Its manifolds were made for a displacement that matters, so they hold for one step only.
    KB_COLLIDER_FAST = KB_COLLIDER_FIRST_FREE_FLAG,
    KB_COLLIDER_REPLACED = KB_COLLIDER_FAST << 1, // its index had another body at the last search
    KB_COLLIDER_RETYPED = KB_COLLIDER_FAST << 2,  // it has become dynamic, or ceased to be
    // It is not dynamic and it moves, which keeps awake what touches it.
    KB_COLLIDER_DISTURBS = KB_COLLIDER_FAST << 3,
    KB_COLLIDER_ASLEEP = KB_COLLIDER_FAST << 4,
    // It was woken after this step's search, so it has only the pairs that it slept with.
    KB_COLLIDER_UNSEARCHED = KB_COLLIDER_FAST << 5,
    // It moved far enough in this step to have passed into another. See continuous.c.
    KB_COLLIDER_WENT_FAR = KB_COLLIDER_FAST << 6,
};

// A body at the start of the last step in which it was awake or edited.
typedef struct kb_body_start {
    _Alignas(KB_CACHE_LINE) kb_pose pose;
    kb_motion motion;
    float rest_time;
    uint32_t generation;
    uint8_t substep_level; // of its island; see substep_levels.c
    bool in_settled_heap;  // see batches.c
    bool hangs_on_joints;  // its island has joints, and no contact
} kb_body_start;

typedef struct kb_fat_aabb {
    kb_vec3 low, high;
} kb_fat_aabb;

// The linked lists of sleep. Each is KB_NO_INDEX where it does not apply.
typedef struct kb_sleep_lists {
    uint32_t next_in_island; // a sleeping island is a circular list of its bodies
    uint32_t first_pair;     // of the sleeping pairs that have it as body a
    uint32_t first_resting;  // of those that have it as body b, if it is not dynamic
} kb_sleep_lists;

// By body.
typedef struct kb_collider_store {
    kb_table table;
    kb_collider *collider;
    kb_collider_tag *tag;
    kb_vec3 *rotation_vector; // see kb_narrowphase
    float *mobility;          // scratch, for continuous.c
    kb_body_start *start;
    float *fat_low[3], *fat_high[3];
    uint32_t *pair_count; // awake or sleeping
    // An isolated body's pose at the start of the step. A sphere's rotation is not kept.
    float *start_position[3], *start_rotation[4];
    kb_sleep_lists *sleep;
    uint32_t count;
} kb_collider_store;

static inline kb_fat_aabb kb_fat_aabb_of(const kb_collider_store *colliders, uint32_t body) {
    return (kb_fat_aabb){kb_get3(colliders->fat_low, body), kb_get3(colliders->fat_high, body)};
}

static inline void kb_put_fat_aabb(const kb_collider_store *colliders, uint32_t body,
                                   kb_fat_aabb fat) {
    kb_put3(colliders->fat_low, body, fat.low);
    kb_put3(colliders->fat_high, body, fat.high);
}

static inline bool kb_aabb_holds(kb_fat_aabb fat, kb_vec3 point) {
    return kb_least_of(kb_lowest(kb_sub(point, fat.low), kb_sub(fat.high, point))) >= 0;
}

// Stretches a fat AABB to hold a point. Returns whether it had to.
static inline bool kb_stretch_fat_aabb(const kb_collider_store *colliders, uint32_t body,
                                       kb_vec3 point) {
    kb_fat_aabb fat = kb_fat_aabb_of(colliders, body);
    if (kb_aabb_holds(fat, point))
        return false;
    kb_put_fat_aabb(colliders, body,
                    (kb_fat_aabb){kb_lowest(fat.low, point), kb_highest(fat.high, point)});
    return true;
}

// A solved pair of a sleeping island, which keeps its manifold for the island to wake up with.
typedef struct kb_sleeping_pair {
    kb_contact_pair pair; // body a is KB_NO_INDEX in a free entry
    uint32_t next;        // of body a, or of the free entries
    uint32_t next_resting, previous_resting;
    bool resting; // it is in body b's list
} kb_sleeping_pair;

typedef KB_ARRAY(float) kb_float_array;
typedef KB_ARRAY(kb_contact_pair) kb_pair_array;
typedef KB_ARRAY(kb_chain_ends) kb_chain_ends_array;

// The offset of every manifold, in floats, must fit 31 bits.
#define KB_MAX_CONTACT_PAIRS (INT32_MAX / KB_FLOATS_IN(kb_manifold))

// A convex body, or one part of a compound, that looks for the triangles of a mesh.
typedef struct kb_mesh_query {
    uint32_t body_pair; // an index into the pairs of bodies
    uint8_t part;
} kb_mesh_query;

// The memory of contact_pairs.c and midphase.c. A copy of the solver makes its own.
typedef struct kb_pair_search {
    kb_broadphase *broadphase;
    kb_aabb_query near_awake, near_movers;
    kb_pair_list body_pairs, part_pairs;
    kb_float_array aabbs, idle_aabbs; // the second is for searches of the idle bodies
    kb_u32_array movers, meshes;
    KB_ARRAY(kb_mesh_query) mesh_queries;
} kb_pair_search;

// Whole islands that are solved together. Its solver bodies, or slots, are in this order: one for
// unused lanes, its dynamic bodies, copies of the kinematic bodies and rope anchors that they need,
// and one for each pair with a static body. No two pairs share one of those last two kinds, so no
// two lanes ever write the same slot.
typedef struct kb_island_batch {
    uint32_t bodies, copies, statics; // slots of each kind
    uint32_t first_slot;              // in kb_island_plan.slots
    uint32_t pairs, first_block;
    uint32_t joints, first_joint_block;
    uint32_t chains, first_chain;
    uint32_t cost; // in pairs, or their equal in rope segments
    uint32_t last_group;
    uint32_t substep_level;
    bool bounces; // some manifold has restitution
    // Of each colour's blocks, from first_block and from first_joint_block.
    uint32_t colour_starts[KB_COLOURS + 2], joint_colour_starts[KB_COLOURS + 2];
} kb_island_batch;

// Islands that one job has collected for a batch, and their sums. See batches.c.
typedef struct kb_island_group {
    _Alignas(KB_CACHE_LINE) uint32_t last_root;
    uint32_t next; // of the same job
    uint32_t batch, previous_in_batch;
    uint32_t islands, cost, bodies, copies, statics, pairs, joints, chains;
    uint8_t kind, substep_level;
} kb_island_group;

// The slots that the integrator moves, padded to whole blocks. The static ones follow at once, so
// the padding may overlap them.
static inline uint32_t kb_moving_slots(const kb_island_batch *batch) {
    return (uint32_t)kb_round_up(1 + batch->bodies + batch->copies, KB_BLOCK);
}

static inline uint32_t kb_all_slots(const kb_island_batch *batch) {
    return (uint32_t)kb_round_up(1 + batch->bodies + batch->copies + batch->statics, KB_BLOCK);
}

typedef struct kb_block_plan {
    uint32_t a[KB_BLOCK], b[KB_BLOCK]; // offsets of solver bodies, in floats
    uint32_t pair[KB_BLOCK];           // or joint
    uint32_t count;
} kb_block_plan;

// An awake body in the union-find. The fields marked "island" are sums, valid at an island's root.
typedef struct kb_island_node {
    uint32_t root;
    uint32_t first_pair, end_pair;   // its solved pairs as body a lie between these
    uint32_t pairs, copies, statics; // island
    uint32_t chains, segments;       // island
    uint32_t joints;                 // island
    uint32_t next_body;              // an island is a list of its bodies, from its root
    union {
        uint32_t shape; // island: its entry in kb_island_plan.shapes
        uint32_t group; // island: later, its entry in kb_island_plan.groups
    };
    union {
        uint32_t previous_root; // island: in that group
        uint32_t slot;          // later, in its batch
    };
    uint32_t colours, joint_colours; // a bit for each that its pairs, and its joints, have taken
    uint32_t bodies,
        restless;           // island; the second counts the bodies and chains that have not rested
    bool held;              // island: something fixed holds it
    bool driven;            // island: a motor may do work on it
    bool needs_extra_relax; // see constraint_graph.c
    bool has_extra_relax;   // island: a body other than the root needs it
} kb_island_node;

// An awake body that has neither is a free body.
static inline bool kb_has_constraints(const kb_island_node *root) {
    return root->pairs + root->joints > 0;
}

// The time that an island takes, in pairs.
static inline uint32_t kb_island_cost(const kb_island_node *root) {
    return root->pairs + root->joints + root->segments / KB_SEGMENTS_PER_PAIR;
}

// A large island is shared among the workers.
static inline bool kb_is_large_island(const kb_island_node *root) {
    return kb_island_cost(root) > 1536;
}

// Sums over the bodies of an island, for substep_levels.c. Positions are from its root's.
typedef struct kb_island_shape {
    uint32_t bodies, boxes, level;
    float low, high;
    float crush; // the most, in own weights for each metre of thickness, that a body lies under
    // Sums of squares over its joints: of their strains, and for new ones of their compliances.
    float strain, compliance;
    float jointed_mass;
    bool anchored; // by a joint, to something that is not dynamic
    uint64_t log_thickness, log_width;
    double x, y, xx, yy, xy; // horizontal
} kb_island_shape;

// The memory that a batch is solved in.
typedef struct kb_batch_memory {
    kb_u32_array flags;
    KB_ARRAY(float) columns;
    KB_ARRAY(kb_solver_body) bodies;
    KB_ARRAY(kb_constraint_block) blocks;
    KB_ARRAY(kb_rolling_block) rolling_blocks; // as many, in a world that has rolling resistance
    KB_ARRAY(struct kb_joint_block) joint_blocks;
    size_t moving_slots, slots, block_count, joint_block_count; // that one batch may use
} kb_batch_memory;

// It follows from the pairs' flags, the chains and the substep levels, and is kept until those
// change. The first batches, one for each level, hold the large islands, and each of their stages
// is shared among the workers. Each of the others fits a cache, and takes its whole step as one
// job.
typedef struct kb_island_plan {
    KB_ARRAY(kb_island_node) nodes;    // by body; scratch
    KB_ARRAY(kb_island_shape) shapes;  // scratch
    KB_ARRAY(kb_island_group) groups;  // scratch
    KB_ARRAY(struct kb_places) places; // scratch; see constraint_graph.c
    KB_ARRAY(kb_island_batch) batches;
    kb_u32_array slots; // the body in each moving slot, or KB_NO_INDEX
    KB_ARRAY(kb_block_plan) blocks, joint_blocks;
    kb_chain_ends_array chains;
    kb_batch_memory large, small; // the second has a part for each worker
} kb_island_plan;

// The start of a run of chains that is one job. It ends where the next one starts.
typedef struct kb_chain_bundle {
    uint32_t chain, block; // in kb_free_plan's lists
} kb_chain_bundle;

// The awake bodies that are in no island, and their chains.
typedef struct kb_free_plan {
    kb_u32_array chunks; // the first body of each that has one
    kb_u32_array blocks; // the first body of each that holds a chain's end
    kb_chain_ends_array chains;
    kb_u32_array lowest_bodies;        // scratch
    KB_ARRAY(kb_chain_bundle) bundles; // one more than there are; none if the chains form a net
} kb_free_plan;

// Work that is due, in kb_solver.pending. Any job may raise these.
enum {
    KB_AWAKE_LIST_STALE = 1 << 0,
    KB_PAIRS_STALE = 1 << 1,
    KB_ISLANDS_STALE = 1 << 2,
    KB_FREE_PLAN_STALE = 1 << 3,
    KB_CONTACTS_CHANGED = 1 << 4, // some pair may have begun or ceased to touch
    KB_PAIRS_MISSING = 1 << 5,    // some body has moved past all that its pairs cover
    KB_FORCES_APPLIED = 1 << 6,
    KB_ISLAND_PLAN_LOST = 1 << 7, // in a copy, whose islands are as they were
    KB_ENDS_UNFINISHED = 1 << 8,  // `ended` is of a step that has not been completed
};

// Every solved pair is in one of two places. Those with an awake body are in `pairs`, which every
// step goes through. Those of sleeping islands are in `sleeping_pairs`, which no step looks at.
typedef struct kb_solver {
    atomic_uint pending;
    kb_bitset edited; // since the last step
    kb_bitset woken;  // bodies whose pairs are still in `sleeping_pairs`
    kb_collider_store colliders;
    kb_pair_array pairs;
    KB_ARRAY(kb_sleeping_pair) sleeping_pairs;
    uint32_t sleeping_pair_count,
        first_free_pair;     // the second is valid if the pool has free entries
    uint32_t sleeping_count; // of bodies
    KB_ARRAY(kb_manifold) manifolds;
    kb_u32_array free_manifolds;        // it has room for all of them
    KB_ARRAY(kb_vec3) rolling_impulses; // by manifold, in a world that has rolling resistance
    KB_ARRAY(kb_contact_event) events;
    KB_ARRAY(kb_body_pair) ended; // see events.h
    kb_contact_info info;
    kb_joint_store joints;

    // A copy of the solver makes the rest again.
    kb_u32_array awake, edited_list;       // the two sets, ascending
    kb_pair_array next_pairs, woken_pairs; // scratch, and so are the next two
    kb_u32_array selected;                 // see kb_select
    KB_ARRAY(kb_body_pair) spare_ends;
    kb_pair_search search;
    kb_island_plan islands;
    kb_free_plan free;
} kb_solver;

static inline bool kb_is_pending(const kb_solver *solver, unsigned bits) {
    return (atomic_load_explicit(&solver->pending, memory_order_relaxed) & bits) != 0;
}

static inline void kb_raise(kb_solver *solver, unsigned bits) {
    if (bits & ~atomic_load_explicit(&solver->pending, memory_order_relaxed))
        atomic_fetch_or_explicit(&solver->pending, bits, memory_order_relaxed);
}

static inline void kb_lower(kb_solver *solver, unsigned bits) {
    if (kb_is_pending(solver, bits))
        atomic_fetch_and_explicit(&solver->pending, ~bits, memory_order_relaxed);
}

static inline kb_pair_range kb_all_pairs(const kb_solver *solver) {
    kb_contact_pair *first = solver->pairs.at;
    return (kb_pair_range){first, first ? first + solver->pairs.count : NULL};
}

// A job's part of the pairs: those of each body a whose first pair is in [begin, end).
static inline kb_pair_range kb_pairs_for_job(const kb_solver *solver, uint32_t begin,
                                             uint32_t end) {
    kb_contact_pair *pairs = solver->pairs.at;
    while (begin > 0 && begin < end && pairs[begin].a == pairs[begin - 1].a)
        begin++;
    while (begin < end && end < solver->pairs.count && pairs[end].a == pairs[end - 1].a)
        end++;
    return (kb_pair_range){pairs + begin, pairs + end};
}

// The rotation vector that takes `from` to `to`, if they are close.
static inline kb_vec3 kb_rotation_between(kb_quat from, kb_quat to) {
    kb_vec3 f = {from.x, from.y, from.z}, t = {to.x, to.y, to.z};
    kb_vec3 half = kb_add(kb_sub(kb_scale(t, from.w), kb_scale(f, to.w)), kb_cross(f, t));
    return kb_scale(half, kb_dot(f, t) + from.w * to.w < 0 ? -2.0F : 2.0F);
}
