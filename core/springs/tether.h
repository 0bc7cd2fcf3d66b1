// The tether kernel: a whole step for bodies that are on a tether or on nothing. It is
// semi-implicit (symplectic) Euler on a damped spring, as in Witkin and Baraff, "Physically Based
// Modeling", SIGGRAPH 1997 course notes.
//
// It fuses the stages of solver/substeps.c, and gives the same bits as they do. A body is loaded
// from its SoA columns once, takes every substep in registers, and is stored once.
//
// A substep is a dependency chain of about 100 cycles, through a square root and a division, which
// is more than a CPU overlaps by itself. So the loop is software-pipelined (Lam, 1988): four
// pipeline slots each hold a vector of bodies, and each is one stage behind the slot before it.
//
//     time ->
//     slot 0    move    divide  pull            move      a move ends by starting the square root
//     slot 1            move    divide  pull
//     slot 2    pull            move    divide  pull
//     slot 3    divide  pull            move    divide
//
// A slot that has finished its last substep is stored and loaded with the next bodies at once, so
// the pipeline stays full.
//
// The loop does not branch for the speed cap, an overflow, a rope of no length or the edge of the
// world. It checks for them before it stores a slot. If it finds one, it leaves that slot's bodies
// unchanged and returns, and the caller takes them through the general stages.
#pragma once

#include "stores/dynamics.h"

enum {
    KB_TETHER_SLOTS = 4,
    KB_MAX_TETHER_RUN = 16 * KB_CHUNK, // bodies; it bounds how far ahead their flags are read
    // A chunk in which any body has one of these is left to the general stages.
    KB_UNFUSED_FLAGS = KB_FLAG_IN_ISLAND | KB_FLAG_ROTATING | KB_FLAG_PLANAR | KB_FLAG_FORCED |
                       KB_FLAG_TORQUED | KB_FLAG_CHAINED | KB_FLAG_SPRING_OPTIONS | KB_FLAG_LIMITED,
};

// A squared length that is under this, even when computed approximately, is of a length that is
// under `limit`.
static inline float kb_safe_square(float limit) {
    return 0.9999F * limit * limit;
}

// Both take whole chunks, none of whose bodies has any of KB_UNFUSED_FLAGS. They return `end`, or
// the first body that they have not stepped, which starts a vector.
typedef uint32_t kb_fused_step_fn(const kb_dynamics *bodies, const kb_substep *substep,
                                  uint32_t begin, uint32_t end);

typedef struct kb_fused_kernels {
    kb_fused_step_fn *step_tethered;
    kb_fused_step_fn *step_untethered; // when no body has a tether
    // Every flag that any body of the chunk has, or at least those that choose among the above.
    uint32_t (*chunk_flags)(const uint32_t *flags);
} kb_fused_kernels;

KB_DECLARE_KERNELS(kb_fused_kernels)

// Steps chunks from `begin` on, for as long as the kernels can. It returns as they do.
uint32_t kb_step_fused(kb_isa isa, const kb_dynamics *bodies, const kb_substep *substep,
                       uint32_t begin, uint32_t end);
