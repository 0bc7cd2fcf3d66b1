// The tether kernel: a whole step for bodies that are on a tether or on nothing. It is
// semi-implicit (symplectic) Euler on a damped spring, as in Witkin and Baraff, "Physically Based
// Modeling", SIGGRAPH 1997 course notes.
//
// A tether is a rope of one segment, from a body's centre to a fixed anchor. It is stored at its
// body's index. One substep of length h, for a body of mass m, has three stages:
//
//     divide   inverse = 1 / distance
//     pull     radial_speed = (offset · v) · inverse
//              tension = stiffness · (distance − length) + damping · radial_speed, or 0 if slack
//              along = (tension − drag · radial_speed) · inverse
//     move     v += gravity · h − along · offset − drag · v;   p += v · h
//              offset = p − anchor;   distance = |offset|, for the next substep
//
// `drag` is the tangential damping. It, the stiffness and the damping are multiplied by h/m
// beforehand, so `tension` is a change of speed.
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
// A run is the bodies of one call: up to 16 chunks of 64. Its vectors are first sorted into lists,
// by the loop that their bodies need. All loops are the same code, compiled with different terms.
// So an unusual body slows only its own vector. A "moved" body is one that is awake and in no
// island: see kb_is_moved.
//
// A loop does not branch for the speed cap, an overflow, a rope of no length, a max_length, or a
// body that crosses KB_FAR_DISTANCE or the edge of the world. It checks for them before it stores a
// slot. If it finds one, it leaves that vector unchanged, and adds it to the list of a more general
// loop.
#pragma once

#include "stores/dynamics.h"

enum {
    KB_TETHER_SLOTS = 4,
    KB_MAX_TETHER_RUN = 16 * KB_CHUNK, // bodies

    // A vector in which a moved body has one of these is left to the general stages.
    KB_UNFUSED_FLAGS = KB_FLAG_TORQUED | KB_FLAG_SPRING_OPTIONS | KB_DAMPING_FLAGS,
    KB_EXTRA_FLAGS = KB_FLAG_FORCED | KB_FLAG_PLANAR | KB_FLAG_LIMITED,
    // A body is simple if (flags & KB_SIMPLE_MASK) == KB_SIMPLE.
    KB_SIMPLE = KB_ACCELERATED | KB_FLAG_TETHERED,
    KB_SIMPLE_MASK = KB_ACCELERATED_MASK | KB_FLAG_TETHERED | KB_FLAG_CHAINED | KB_FLAG_FAR |
                     KB_UNFUSED_FLAGS | KB_EXTRA_FLAGS,
};

// What a loop is compiled with. With none of these, all bodies are simple and gravity is along y.
enum {
    KB_WITH_ANY_BODY = 1 << 0, // any gravity; bodies that are kinematic, unmoved or untethered
    KB_WITH_EXTRAS = 1 << 1,   // KB_EXTRA_FLAGS
    KB_WITH_FAR = 1 << 2,      // KB_FLAG_FAR
    KB_WITH_ALL = KB_WITH_ANY_BODY | KB_WITH_EXTRAS | KB_WITH_FAR,
};

typedef enum kb_loop_kind {
    KB_LOOP_SIMPLE,
    KB_LOOP_MIXED,      // KB_WITH_ANY_BODY
    KB_LOOP_EXTRAS,     // that, and KB_WITH_EXTRAS
    KB_LOOP_FAR,        // KB_WITH_ALL
    KB_LOOP_UNTETHERED, // no moved body has a tether
    KB_LOOP_STAGES,     // not fused
    KB_LOOP_COUNT
} kb_loop_kind;

// The first body of each vector. A kernel may write past `count`, to fill its pipeline slots.
typedef struct kb_vector_list {
    uint32_t count;
    uint32_t first[KB_MAX_TETHER_RUN + 2 * KB_TETHER_SLOTS];
} kb_vector_list;

typedef struct kb_fused_run {
    kb_vector_list lists[KB_LOOP_COUNT];
    uint32_t lanes;   // the bodies in a vector
    bool any_rotates; // some body of the run may have KB_FLAG_ROTATING
} kb_fused_run;

static inline void kb_list_vector(kb_vector_list *list, uint32_t first) {
    list->first[list->count++] = first;
}

// Fills the pipeline slots after the last vector with that vector. Those in its own round compute
// and store the same values again, and those of the next round are only loaded.
static inline void kb_pad_vectors(kb_vector_list *list) {
    for (uint32_t i = 0; i < 2 * KB_TETHER_SLOTS; i++)
        list->first[list->count + i] = list->first[list->count - 1];
}

// The simple loop does not look at the speed after each substep. Drag never adds speed, since the
// stability rule keeps it under 1. So a body stays under the cap if it starts under 3/4 of it, and
// if gravity and tension each add under 1/10 of it in the step. Its `peak` is the largest of what
// either adds in a substep, and of its first squared speed times `speed_weight`.
typedef struct kb_speed_bound {
    float max_peak, speed_weight;
} kb_speed_bound;

// On the other loops, `peak` is the highest squared speed.
static inline kb_speed_bound kb_speed_bound_of(const kb_substep *substep, unsigned with) {
    float most = 0.1F * substep->max_speed / (float)substep->count;
    return (kb_speed_bound){with ? kb_safe_square(substep->max_speed) : most,
                            most / kb_safe_square(0.75F * substep->max_speed)};
}

// Steps the vectors of `list`, which is not empty, but for those that it adds to `rejected`.
typedef void kb_fused_step_fn(const kb_dynamics *bodies, const kb_substep *substep,
                              kb_vector_list *list, kb_vector_list *rejected);

typedef struct kb_fused_kernels {
    // Lists every vector that has a moved body, unless its block holds an end of a chain.
    void (*sort_vectors)(const kb_dynamics *bodies, uint32_t begin, uint32_t end,
                         kb_fused_run *run);
    kb_fused_step_fn *step[KB_LOOP_STAGES];
} kb_fused_kernels;

KB_DECLARE_KERNELS(kb_fused_kernels)

// Moves the bodies of up to KB_MAX_TETHER_RUN, in whole chunks, and does not turn them. It skips
// the blocks that hold an end of a chain, and leaves run->lists[KB_LOOP_STAGES] for the caller to
// step.
void kb_step_fused(kb_isa isa, const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                   uint32_t end, kb_fused_run *run);
