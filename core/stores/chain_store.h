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
    float *inverse_mass;
    float *pull[3]; // the force on this point from the segment before it, negated
    kb_spring_columns segment;
} kb_point_store;

typedef struct kb_chain {
    uint32_t first, segments; // it has the points from first to first + segments
    uint32_t body;
    uint32_t anchor_body; // KB_NO_INDEX when the first point is fixed
    kb_vec3 anchor;       // local to anchor_body
    float centrifugal_gain, body_mass, max_length;
    uint32_t rope; // KB_NO_INDEX once removed, until the store is packed
    bool breaks, snapped;
} kb_chain;

typedef struct kb_chain_store {
    KB_ARRAY(kb_chain) list;
    kb_point_store points;
    uint32_t point_count;
    uint32_t removed_points;
    uint32_t limited; // chains with a max_length
    bool changed;     // a chain has come, gone or got another anchor; the solver clears this
} kb_chain_store;

// Makes room for `count` more chains, with `points` points in all.
kb_status kb_chains_reserve(const kb_runtime *runtime, kb_chain_store *chains, uint32_t count,
                            uint32_t points);
// Lays the rope out straight, with its anchor fixed, and returns its index in the list.
uint32_t kb_chains_add(kb_chain_store *chains, uint32_t rope, const kb_rope_def *def,
                       float body_mass, kb_point anchor, kb_point end);
void kb_chains_remove(kb_chain_store *chains, uint32_t index);
void kb_chains_set_length(kb_chain_store *chains, uint32_t index, float length);
// Closes the holes that removed chains left, which changes the indices of the others.
void kb_chains_pack(kb_chain_store *chains);
kb_status kb_chains_copy(const kb_runtime *runtime, kb_chain_store *to, const kb_chain_store *from);
void kb_chains_free(const kb_runtime *runtime, kb_chain_store *chains);

// Writes the parameters of one of the rope's segments, and returns the flags that they need.
uint32_t kb_put_spring(const kb_spring_columns *springs, uint32_t at, const kb_rope_def *def);
