// Runs the kernels on a block of contact pairs of one kind.
#pragma once

#include "narrowphase/pair_table.h"

typedef struct kb_waiting_pairs {
    uint32_t count;
    bool swapped[KB_BLOCK];
    bool any_swapped, has_parts;
    kb_contact_pair *pairs[KB_BLOCK];
} kb_waiting_pairs;

static inline bool kb_is_turning_mesh(const kb_narrowphase *n, uint32_t body) {
    return n->tags[body].shape == KB_SHAPE_MESH && n->colliders[body].rotation_sweep > 0;
}

// A mesh may be far larger than the shape `a` that meets it, so the kernels are given the motion of
// the piece of it that is there. That piece is a part, whose centre is a's.
static inline kb_collider kb_piece_of_mesh(const kb_narrowphase *n, uint32_t mesh,
                                           const kb_collider *a) {
    kb_collider piece = n->colliders[mesh];
    kb_vec3 turn = n->rotation_vectors[mesh];
    kb_vec3 along = kb_cross(turn, kb_sub(a->position, piece.position));
    piece.position = a->position;
    piece.displacement = kb_add(piece.displacement, along);
    piece.rotation_sweep = kb_min(kb_length(turn), 1) * (kb_length(a->size) + kb_length(along) / 2);
    return piece;
}

// Makes their manifolds, and sets KB_PAIR_NEAR, KB_PAIR_EXTENDED and KB_PAIR_MAY_MISS afresh.
// Returns those that any pair has.
uint8_t kb_collide_block(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                         const kb_waiting_pairs *waiting, float extension_slope);

// Clears KB_PAIR_NEAR on each pair that stays apart for the whole step.
void kb_drop_misses(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                    const kb_waiting_pairs *waiting);
