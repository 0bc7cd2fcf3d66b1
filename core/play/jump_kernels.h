// One tick of the jump. Gravity follows from the phase, so it needs no column.
#pragma once

#include "simd/dispatch.h"

#include <kinebench/jumpers.h>

// A word of input serves this many jumpers, and the columns are padded to a multiple of it with
// jumpers that stay idle.
#define KB_JUMP_GROUP 64U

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
    void (*tick)(const kb_jump_tick *tick, uint32_t first_group, uint32_t end_group);
} kb_jump_kernels;

KB_DECLARE_KERNELS(kb_jump_kernels)
