// The table of shape pairs, and what the driver and the kernels pass to each other.
#pragma once

#include "narrowphase/narrowphase.h"

// A kind of pair has one kernel, whose shapes a and b are in the order of its name.
typedef enum kb_pair_kind {
    KB_SPHERE_SPHERE,
    KB_SPHERE_BOX,
    KB_SPHERE_TRIANGLE,
    KB_BOX_SPHERE,
    KB_BOX_BOX,
    KB_BOX_TRIANGLE,
    KB_CAPSULE_CAPSULE, // either may be a sphere, which is a capsule of no length
    KB_CAPSULE_BOX,
    KB_CAPSULE_TRIANGLE,
    KB_HULL_SPHERE, // this and those below are in kb_hull_kernels
    KB_HULL_CAPSULE,
    KB_HULL_BOX,
    KB_HULL_HULL,
    KB_HULL_TRIANGLE,
    KB_PAIR_KINDS,
} kb_pair_kind;

typedef struct kb_pair_cell {
    uint8_t kind;
    bool swapped; // the kernel's a is the pair's b. The driver turns the manifold round.
} kb_pair_cell;

// By the shapes of a and b. A mesh stands for one of its triangles, and is never a. A compound has
// no cell: each of its parts has its own pairs.
static const kb_pair_cell kb_pair_table[KB_SHAPE_COMPOUND][KB_SHAPE_COMPOUND] = {
    [KB_SHAPE_SPHERE] = {[KB_SHAPE_SPHERE] = {KB_SPHERE_SPHERE, false},
                         [KB_SHAPE_BOX] = {KB_SPHERE_BOX, false},
                         [KB_SHAPE_MESH] = {KB_SPHERE_TRIANGLE, false},
                         [KB_SHAPE_CAPSULE] = {KB_CAPSULE_CAPSULE, false},
                         [KB_SHAPE_HULL] = {KB_HULL_SPHERE, true}},
    [KB_SHAPE_BOX] = {[KB_SHAPE_SPHERE] = {KB_BOX_SPHERE, false},
                      [KB_SHAPE_BOX] = {KB_BOX_BOX, false},
                      [KB_SHAPE_MESH] = {KB_BOX_TRIANGLE, false},
                      [KB_SHAPE_CAPSULE] = {KB_CAPSULE_BOX, true},
                      [KB_SHAPE_HULL] = {KB_HULL_BOX, true}},
    [KB_SHAPE_CAPSULE] = {[KB_SHAPE_SPHERE] = {KB_CAPSULE_CAPSULE, false},
                          [KB_SHAPE_BOX] = {KB_CAPSULE_BOX, false},
                          [KB_SHAPE_MESH] = {KB_CAPSULE_TRIANGLE, false},
                          [KB_SHAPE_CAPSULE] = {KB_CAPSULE_CAPSULE, false},
                          [KB_SHAPE_HULL] = {KB_HULL_CAPSULE, true}},
    [KB_SHAPE_HULL] = {[KB_SHAPE_SPHERE] = {KB_HULL_SPHERE, false},
                       [KB_SHAPE_BOX] = {KB_HULL_BOX, false},
                       [KB_SHAPE_MESH] = {KB_HULL_TRIANGLE, false},
                       [KB_SHAPE_CAPSULE] = {KB_HULL_CAPSULE, false},
                       [KB_SHAPE_HULL] = {KB_HULL_HULL, false}},
};

// Up to a block of pairs of one kind, each in its kernel's order. The lanes past `count` repeat the
// last pair, so that they read its old manifold in the same vector.
typedef struct kb_pair_block {
    uint32_t a[KB_BLOCK], b[KB_BLOCK], manifold[KB_BLOCK]; // offsets of records, in floats
    kb_block_floats corners[3][3];                         // of a triangle, in the world
    // Over 0 for planar bodies, whose normal must not point along z. It is enough to add this to
    // boxes' half extents along z, in the search for a normal.
    _Alignas(KB_CACHE_LINE) kb_block_floats extra_depth;
    kb_block_floats is_ground; // 1 if b is not dynamic, -1 if a is not, and otherwise 0
    kb_block_floats result;

    // For find_misses: the rotation vectors of a and b. If `has_parts`, also the arms from the
    // centres that they turn about to their own, which are not 0 for the parts of compounds.
    kb_block_floats rotations[2][3], arms[2][3];

    // For the hulls' kernels. What they leave in `feature` is kept with the pair.
    const kb_geometry *geometry[2][KB_BLOCK]; // of a and b; NULL for any shape but a hull
    uint32_t feature[KB_BLOCK];

    float extension_slope; // see prefer_face
    uint32_t count;
    bool has_parts;
} kb_pair_block;

typedef struct kb_narrowphase_kernels {
    // Replaces the manifolds' geometry, and carries their impulses over to the new points. The
    // result is over 0 where a face's plane was extended.
    void (*collide[KB_PAIR_KINDS])(const kb_collider *colliders, kb_pair_block *block,
                                   kb_manifold *manifolds);
    // The result is over 0 where the two shapes, turning as they do, stay apart for the whole step.
    void (*find_misses)(kb_pair_kind kind, const kb_collider *colliders, kb_pair_block *block);
} kb_narrowphase_kernels;

typedef kb_narrowphase_kernels kb_hull_kernels;

KB_DECLARE_KERNELS(kb_narrowphase_kernels)
KB_DECLARE_KERNELS(kb_hull_kernels)

static inline bool kb_has_triangle(kb_pair_kind kind) {
    return kind == KB_SPHERE_TRIANGLE || kind == KB_BOX_TRIANGLE || kind == KB_CAPSULE_TRIANGLE ||
           kind == KB_HULL_TRIANGLE;
}

static inline bool kb_has_hull(kb_pair_kind kind) {
    return kind >= KB_HULL_SPHERE;
}

// The table that has the kernels of this kind.
static inline const kb_narrowphase_kernels *kb_pair_kernels(kb_isa isa, kb_pair_kind kind) {
    return kb_has_hull(kind) ? kb_hull_kernels_for(isa) : kb_narrowphase_kernels_for(isa);
}
