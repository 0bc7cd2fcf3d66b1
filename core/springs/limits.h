// A rope's max_length. Few ropes are past it in any substep, so every ISA uses this scalar code.
#pragma once

#include "stores/dynamics.h"

static inline bool kb_is_longer(kb_vec3 offset, float length) {
    return kb_dot(offset, offset) > length * length;
}

// Moves a body back to max_length, and removes its outward speed. `end` is the rope's end on this
// body, relative to its other end.
void kb_clamp_rope_end(const kb_dynamics *bodies, const kb_substep *substep, uint32_t body,
                       kb_point end, float max_length);

// If the body's tether is past max_length, breaks it or clamps the body.
void kb_limit_tether(const kb_dynamics *bodies, const kb_substep *substep, uint32_t body);
