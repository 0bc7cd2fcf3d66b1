// Every rope that is not a tether. All of them lie end to end in one set of columns:
//
//   point    A  n  n  n  B  A  B  A  n  B       A anchor, n node, B body
//   link      --  -- -- --   --    -- --        link i joins points i and i + 1
//
// so a kernel streams over links and nodes without knowing where a rope ends. A and B are copies,
// refreshed from their bodies before each substep. Chains keep the order in which they were added,
// and that is the order in which their forces are summed.
#pragma once

#include "stores/body_store.h"
#include <kinebench/ropes.h>

// Points also take KB_FLAG_OPTIONS and KB_FLAG_PUSHES, for their link.
#define KB_FLAG_NODE KB_FLAG_DYNAMIC

typedef struct kb_point_store {
    kb_table table;
    uint32_t *flags;
    float *position[3], *velocity[3];
    float *inverse_mass;
    float *pull[3]; // on this point from the link before it, negated
    kb_spring_columns link;
} kb_point_store;

typedef struct kb_chain {
    uint32_t first, segments; // it has the points from first to first + segments
    uint32_t body;
    uint32_t anchor_body; // KB_NO_INDEX when the first point is fixed
    kb_vec3 anchor;       // local to anchor_body
    float centrifugal_gain, max_length;
    uint32_t rope;        // KB_NO_INDEX once removed, until the store is packed
    uint32_t lowest_body; // of this chain and all later ones, for cutting bundles
    bool breaks, snapped;
} kb_chain;

// The start of a run of chains that is one job. It ends where the next one starts.
typedef struct kb_bundle {
    uint32_t chain;
    uint32_t row; // into `rows`, when bundles are closed
} kb_bundle;

typedef struct kb_chain_store {
    kb_table table;
    kb_chain *chain;
    kb_point_store points;
    uint32_t count, point_count;
    uint32_t removed_points;
    uint32_t limited; // chains with a max_length

    // The plan of a step, which kb_plan_chains makes again after any change.
    bool planned;
    bool closed;       // no two bundles share a row, so each can take a whole step alone
    kb_buffer bundles; // bundle_count + 1 of kb_bundle
    kb_buffer rows;    // the first body of each row of KB_MAX_LANES that holds a chain, ascending
    uint32_t bundle_count, row_count;
} kb_chain_store;

// A place and its velocity.
typedef struct kb_point {
    kb_vec3 position, velocity;
} kb_point;

kb_status kb_chains_reserve(const kb_runtime *runtime, kb_chain_store *chains, uint32_t count,
                            uint32_t points);
// Lays the rope out straight, with its anchor fixed, and returns its place.
uint32_t kb_chains_add(kb_chain_store *chains, uint32_t rope, const kb_rope_def *def,
                       kb_point anchor, kb_point end);
void kb_chains_remove(kb_chain_store *chains, uint32_t place);
void kb_chains_set_length(kb_chain_store *chains, uint32_t place, float length);
// Closes the gaps that removed chains left, which changes the places of the others.
void kb_chains_pack(kb_chain_store *chains);
kb_status kb_chains_copy(const kb_runtime *runtime, kb_chain_store *to, const kb_chain_store *from);
void kb_chains_free(const kb_runtime *runtime, kb_chain_store *chains);

// For a packed store.
kb_status kb_plan_chains(const kb_runtime *runtime, kb_chain_store *chains,
                         const kb_body_store *bodies, uint32_t body_count);

// The point of a body that is `local` in its own frame.
kb_point kb_point_on_body(const kb_body_store *bodies, uint32_t body, kb_vec3 local);

// Writes the parameters of one of the rope's segments, and returns the flags that they need.
uint32_t kb_put_spring(const kb_spring_columns *springs, uint32_t at, const kb_rope_def *def);
