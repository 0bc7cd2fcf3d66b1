// Culls the pairs of a hull and another solid that were apart in the step before, and still are.
// Most pairs of a heap are such. One axis is tested: the last normal, which seldom stops
// separating.
#pragma once

#include "narrowphase/narrowphase.h"

// The lanes past `count` repeat the last pair.
typedef struct kb_hull_cull_block {
    uint32_t colliders[2][KB_BLOCK], manifold[KB_BLOCK]; // offsets of records, in floats
    kb_block_floats shapes[2];
    const kb_geometry *geometry[2][KB_BLOCK];
    uint32_t count;
} kb_hull_cull_block;

typedef struct kb_hull_cull_kernels {
    // Returns a bit for each lane whose shapes stay apart.
    uint32_t (*cull)(const kb_collider *colliders, const kb_manifold *manifolds,
                     const kb_hull_cull_block *block);
} kb_hull_cull_kernels;

KB_DECLARE_KERNELS(kb_hull_cull_kernels)

#define KB_PAIRS_PER_LIST 512

// Removes the culled pairs from a list, and returns its new length. The others that were apart go
// last, so that they share vectors: GJK takes longer for them, and few have points.
uint32_t kb_cull_hull_pairs(const kb_narrowphase *narrowphase, kb_contact_pair **list,
                            uint32_t count);
