// The force stage of chains: a mass-spring rope, integrated by semi-implicit Euler.
//
// Each substep copies the end bodies' positions and velocities into the chain, finds the force of
// every segment, moves the nodes, and adds the end segments' forces to the bodies' `chain_force`.
// The two middle passes are the kernels. They stream over the SoA columns of chain_store.h, so the
// only indexed access is at the two ends, however many segments a rope has.
#pragma once

#include "stores/chain_store.h"

// A chain, and where its end bodies are in the kb_dynamics that is being stepped.
typedef struct kb_chain_ends {
    uint32_t chain;
    uint32_t body, anchor_body; // the second is KB_NO_INDEX for a fixed anchor
} kb_chain_ends;

// Whether the chain is tied off the centre of a dynamic body, at either end.
static inline bool kb_turns_body(const kb_chain *chain, const kb_dynamics *bodies,
                                 kb_chain_ends ends) {
    return chain->off_centre && (bodies->flags[ends.body] & KB_FLAG_DYNAMIC);
}

static inline bool kb_turns_anchor_body(const kb_chain *chain, const kb_dynamics *bodies,
                                        kb_chain_ends ends) {
    return ends.anchor_body != KB_NO_INDEX && (bodies->flags[ends.anchor_body] & KB_FLAG_DYNAMIC) &&
           !kb_is_zero(chain->anchor);
}

// Chains in ascending order.
typedef struct kb_chain_span {
    const kb_chain_ends *begin, *end;
} kb_chain_span;

// Finds the segments' forces and moves the nodes. It only reads the bodies, so different chains may
// be done at the same time.
void kb_step_chain_nodes(kb_isa isa, const kb_chain_store *chains, kb_chain_span span,
                         const kb_dynamics *bodies, const kb_substep *substep);

// Writes the bodies, in the order of the chains.
void kb_apply_chain_forces(const kb_chain_store *chains, kb_chain_span span,
                           const kb_dynamics *bodies);
// chains_torque.c. It changes the bodies' angular velocities, and comes before the call above.
void kb_apply_chain_torques(const kb_chain_store *chains, kb_chain_span span,
                            const kb_dynamics *bodies, const kb_substep *substep);

// The points from `begin` up to `end` are whole chains. No other point is written. With `far`, the
// positions are compensated by their residuals.
typedef struct kb_chain_kernels {
    void (*find_segment_forces)(const kb_point_store *points, uint32_t begin, uint32_t end,
                                bool far);
    void (*move_nodes)(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                       uint32_t end, bool far);
} kb_chain_kernels;

KB_DECLARE_KERNELS(kb_chain_kernels)
