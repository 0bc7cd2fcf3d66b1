// The input of contacts.pile, and how well it stands, for our engine and for a peer's.
#pragma once

#include <kinebench/bodies.h>

#define KB_PILE_STEPS 10 // to settle, and again for an iteration

// The centres of 1 m boxes, in walls of 10 x 10 that are built row by row on the plane y = 0.
// Returns the floor. The seed moves whole walls, and never brings two into contact.
KB_API kb_body_def kb_generate_pile(kb_vec3 *centres, uint32_t count, uint64_t seed);

// The furthest that any box has gone from where it was laid, in metres.
typedef struct kb_sag {
    float sinking; // up or down
    float drift;   // sideways
} kb_sag;

// Updates the sag with a box that has moved by `shift`. A NaN counts as infinitely far.
KB_API void kb_add_to_sag(kb_sag *sag, kb_vec3 shift);
