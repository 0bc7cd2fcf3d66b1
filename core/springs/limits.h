// A rope's max_length. Few ropes are past it in any substep, so every ISA uses this scalar code.
#pragma once

#include "springs/chains.h"

static inline bool kb_is_longer(kb_vec3 offset, float length) {
    return kb_dot(offset, offset) > length * length;
}

// If the body's tether is past max_length, breaks it or clamps the body.
void kb_limit_tether(const kb_dynamics *bodies, const kb_substep *substep, uint32_t body);

// limits_chains.c: the three stages of a substep, for chains. They write the bodies, in the order
// of the chains.

// After the other forces: pulls the ends as hard as the last substeps had to.
void kb_warm_start_limits(const kb_chain_store *chains, kb_chain_span span,
                          const kb_dynamics *bodies, const kb_substep *substep);
// Before the bodies move: corrects their velocities, so that they will stay within max_length.
void kb_solve_limits(const kb_chain_store *chains, kb_chain_span span, const kb_dynamics *bodies,
                     const kb_substep *substep);
// Afterwards: breaks the chains that are past it or moves their ends back, and removes the outward
// speed.
void kb_enforce_limits(const kb_chain_store *chains, kb_chain_span span, const kb_dynamics *bodies,
                       const kb_substep *substep);
