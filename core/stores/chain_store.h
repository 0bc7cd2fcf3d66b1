// Chains: every rope that is not a tether. All of them lie end to end in one set of SoA columns:
//
//   point      A  n  n  n  B  A  B  A  n  B       A anchor, n node, B body
//   segment     -- -- -- --    --    -- --        segment i joins points i and i + 1
//
// so a kernel streams over segments and nodes without knowing where a rope ends. A and B are
// copies, refreshed from their bodies before each substep. Chains keep the order in which they were
// added, and that is the order in which their forces are summed.
#pragma once

#include "stores/dynamics.h"
#include <kinebench/ropes.h>

// A point also takes KB_FLAG_SPRING_OPTIONS and KB_FLAG_PUSHES, for the segment after it.
#define KB_FLAG_NODE KB_FLAG_DYNAMIC

typedef struct kb_point_store {
    kb_table table;
    uint32_t *flags;
    float *position[3], *velocity[3];
    float *residual[3]; // as a body's; used only while the chain's body is past KB_FAR_DISTANCE
    float *inverse_mass;
    float *pull[3]; // the force on this point from the segment before it, negated
    kb_spring_columns segment;
} kb_point_store;

typedef struct kb_chain {
    uint32_t first, segments; // it has the points from first to first + segments
    float centrifugal_gain;
    bool off_centre; // `body_anchor` is not zero
    bool has_arm;    // that, or `anchor` is off the centre of a body
    bool breaks, snapped;
    uint32_t body;
    uint32_t anchor_body;        // KB_NO_INDEX when the first point is fixed
    kb_vec3 anchor, body_anchor; // local to anchor_body and to body
    float body_mass, max_length;
    float damping;        // of one segment, as it was given
    float limit_force[2]; // that held it to max_length in the last substep, and in the one before
    float removed_speed;  // outward, at the end of the last substep
    uint32_t rope;        // KB_NO_INDEX once removed, until the store is packed
    float rest_time;      // of its nodes
    // A sleeping chain is in the list of the dynamic body that it wakes with, if it has one.
    uint32_t sleeps_with, next_sleeping;
} kb_chain;

typedef struct kb_chain_store {
    KB_ARRAY(kb_chain) list;
    kb_bitset awake; // the chains that a step moves; the others sleep, or have been removed
    kb_point_store points;
    uint32_t point_count;
    uint32_t removed_points;
    uint32_t limited, with_arms; // chains with a max_length, and with `has_arm`
    bool changed; // a chain has come, gone, woken or got another anchor; the solver clears this
} kb_chain_store;

static inline bool kb_chain_clamps(const kb_chain *chain) {
    return chain->max_length < INFINITY && !chain->breaks;
}

// Makes room for `count` more chains, with `points` points in all.
kb_status kb_chains_reserve(const kb_runtime *runtime, kb_chain_store *chains, uint32_t count,
                            uint32_t points);
// Lays the rope out straight, with its anchor fixed, and returns its index in the list.
uint32_t kb_chains_add(kb_chain_store *chains, uint32_t rope, const kb_rope_def *def,
                       float body_mass, kb_point anchor, kb_point end);
void kb_chains_remove(kb_chain_store *chains, uint32_t index);
void kb_chains_set_length(kb_chain_store *chains, uint32_t index, float length);
// Stops the nodes, and lists the chain with `body`, which may be KB_NO_INDEX.
void kb_chains_put_to_sleep(kb_chain_store *chains, uint32_t index, kb_body_record *records,
                            uint32_t body);
// Wakes the chains in a body's list.
void kb_chains_wake_with(kb_chain_store *chains, kb_body_record *record);
// Closes the holes that removed chains left, which changes the indices of the others.
void kb_chains_pack(kb_chain_store *chains, kb_body_record *records);
kb_status kb_chains_copy(const kb_runtime *runtime, kb_chain_store *to, const kb_chain_store *from);
void kb_chains_free(const kb_runtime *runtime, kb_chain_store *chains);

// Writes the parameters of one of the rope's segments, and returns the flags that they need.
uint32_t kb_put_spring(const kb_spring_columns *springs, uint32_t at, const kb_rope_def *def);
