// Runs the kernels on a block of contact pairs of one kind.
#pragma once

#include "narrowphase/pair_table.h"

typedef struct kb_waiting_pairs {
    uint32_t count;
    bool swapped[KB_BLOCK];
    bool any_swapped, has_parts;
    kb_contact_pair *pairs[KB_BLOCK];
} kb_waiting_pairs;

// Makes their manifolds, and sets KB_PAIR_NEAR, KB_PAIR_EXTENDED and KB_PAIR_MAY_MISS afresh.
// Returns those that any pair has.
uint8_t kb_collide_block(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                         const kb_waiting_pairs *waiting, float extension_slope);

// Clears KB_PAIR_NEAR on each pair that stays apart for the whole step.
void kb_drop_misses(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                    const kb_waiting_pairs *waiting);
