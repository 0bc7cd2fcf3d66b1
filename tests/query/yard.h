// A yard with bodies of every shape, as a world, as an index, and as convex pieces for the oracle.
#pragma once

#include "convex_oracle.h"
#include "support/runtimes.h"
#include <kinebench/kinebench.h>

enum {
    YARD_HULLS = 3,
    YARD_SOLIDS = 40,
    YARD_TRIANGLES = 24, // of each mesh
    MOST_YARD_MESHES = 10,
    MOST_YARD_BODIES = YARD_SOLIDS + MOST_YARD_MESHES,
};

typedef struct yard_piece {
    exact_shape shape;
    uint32_t body, triangle, layer;
} yard_piece;

typedef struct yard {
    kb_vec3 centre;
    kb_geometry *hulls[YARD_HULLS], *compound;
    kb_body_def bodies[MOST_YARD_BODIES];
    uint32_t body_count;
    kb_vec3 corners[MOST_YARD_MESHES][3 * YARD_TRIANGLES];
    uint32_t indices[3 * YARD_TRIANGLES];
    yard_piece pieces[3 * YARD_SOLIDS + MOST_YARD_MESHES * YARD_TRIANGLES];
    uint32_t piece_count;
} yard;

// It is about 12 m wide. Some of the triangles are long and thin.
yard *make_yard(kb_vec3 centre, uint32_t meshes, uint64_t seed);
void free_yard(yard *made);

// A sphere, a box, a capsule or a hull, by `number`, somewhere in the yard.
kb_convex random_convex(const yard *in, uint32_t number, kb_random *random);

// Half of the solids are awake. Every second mesh is added at another pose, and then moved.
kb_world *yard_world(const yard *from, const kb_runtime *runtime);
kb_index *yard_index(const yard *from, const kb_runtime *runtime);
