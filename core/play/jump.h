// The kernel of the variable-height jump: one tick of a state machine, for SoA columns of jumpers.
//
//     idle --press--> start --held to the end--> high --> falling --lands--> idle
//                       +----released----------> short ---^
//
// Each phase has its own gravity, and `counter` holds the ticks that are left in it. The motion is
// semi-implicit Euler. The buttons of jumper i are bit i % 64 of word i / 64.
#pragma once

#include "simd/dispatch.h"

#include <kinebench/jumpers.h>

// The columns are padded to a multiple of this, with jumpers that stay idle.
#define KB_JUMPERS_PER_WORD 64U

// Any sequence of presses and releases within one step comes down to these three bits.
typedef struct kb_jump_buttons {
    uint64_t pressed, released;
    uint64_t tapped; // released after being pressed
} kb_jump_buttons;

typedef struct kb_jump_tick {
    kb_jump_rules rules;
    const kb_jump_buttons *buttons;
    uint32_t *phase, *counter;
    float *altitude, *velocity;
    const float *ground;
} kb_jump_tick;

typedef struct kb_jump_kernels {
    void (*tick)(const kb_jump_tick *tick, uint32_t first_word, uint32_t end_word);
} kb_jump_kernels;

KB_DECLARE_KERNELS(kb_jump_kernels)
