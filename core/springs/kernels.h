// The kernels that move bodies and ropes. docs/kernels/springs.md explains the design.
//
// A substep is a fixed sequence of stages:
//
//   pull_links, move_nodes    chains; the forces at their ends are then added to the bodies' `pull`
//   accelerate                v += gravity, tether, force and pull; then the speed cap
//   move                      p += v·h, rotation, and the tethers' max_length
//
// and flag_escapes ends the step. step_plain does the same to the same bits, for the commonest kind
// of body, without going back to memory between stages.
#pragma once

#include "simd/dispatch.h"
#include "springs/chains.h"
#include <stdatomic.h>

// Bodies go through the stages in rows, so that every ISA cuts the work at the same places.
#define KB_ROW KB_MAX_LANES

// The flags that step_plain does not handle.
enum {
    KB_STAGED_FLAGS =
        KB_FLAG_SPINNING | KB_FLAG_FORCED | KB_FLAG_CHAINED | KB_FLAG_OPTIONS | KB_FLAG_LIMITED
};

// The most that a turn of one substep may be along an axis, which keeps its square finite.
#define KB_MAX_TURN 1000.0F

typedef struct kb_substep {
    uint32_t count; // in the step
    float h;
    kb_vec3 fall; // gravity · h
    float max_speed;
    atomic_bool *casualties; // set when a rope snaps or a body escapes
} kb_substep;

// `begin` and `end` are multiples of the ISA's lanes.
typedef void kb_body_stage(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                           uint32_t end);
// The points from `begin` up to `end` are whole chains. No other point is read or written.
typedef void kb_chain_stage(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                            uint32_t end);

typedef struct kb_spring_kernels {
    kb_chain_stage *pull_links, *move_nodes;
    kb_body_stage *accelerate, *move, *flag_escapes;
    // Takes whole groups from `begin` on through a whole step. Returns `end`, or the first body
    // that it has left for the stages, which starts a vector. The reference has none.
    uint32_t (*step_plain)(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                           uint32_t end);
} kb_spring_kernels;

KB_DECLARE_KERNELS(kb_spring_kernels)

// The rare cases, which every ISA hands to the same scalar code (limits.c).

// An infinity becomes the largest float, and a NaN 0.
kb_vec3 kb_make_finite(kb_vec3 v);
// Leaves a velocity within the cap alone. Whatever else it is given, the result is finite.
kb_vec3 kb_cap_speed(kb_vec3 velocity, float max_speed);
// Breaks the body's tether or puts the body back, if it is past max_length.
void kb_limit_tether(const kb_body_store *bodies, const kb_substep *substep, uint32_t body);
void kb_limit_chain(const kb_chain_store *chains, const kb_body_store *bodies,
                    const kb_substep *substep, kb_chain *chain);
void kb_flag_escape(const kb_body_store *bodies, const kb_substep *substep, uint32_t body);

// The stages of chains that go through their ends one at a time (ends.c).

kb_point kb_chain_anchor(const kb_chain_store *chains, const kb_body_store *bodies,
                         const kb_chain *chain);
// Copies the bodies' places and velocities to the chain's first and last points.
void kb_fetch_ends(const kb_chain_store *chains, const kb_body_store *bodies, uint32_t begin,
                   uint32_t end);
// Adds the forces of the first and last links to the bodies' `pull`.
void kb_deliver_pulls(const kb_chain_store *chains, const kb_body_store *bodies, uint32_t begin,
                      uint32_t end);
