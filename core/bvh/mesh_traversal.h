// The top level of a two-level traversal. It finds the meshes whose AABBs a batch of queries
// touches, and gives them one at a time, each with the queries that must traverse its own BVH.
//
//     kb_traverse_rays(&meshes.top, scene->mesh_bvh, ...);
//     kb_start_mesh_traversal(&meshes);
//     for (uint32_t body; (body = kb_next_mesh(&meshes)) != KB_NO_INDEX;)
//         ...      // meshes.queries[0 .. meshes.query_count) touch the mesh of that body
//
// A mesh may come more than once, but never twice with the same query.
#pragma once

#include "bvh/traversal.h"

typedef struct kb_mesh_traversal {
    kb_traversal top;
    uint32_t queries[KB_MAX_TRAVERSAL_QUERIES];
    uint32_t query_count;

    // One list of the top level's work items, linked by mesh through a hash table. A link is the
    // index of a work item plus 1, and 0 ends a chain.
    const uint32_t *work;
    uint16_t heads[2 * KB_TRAVERSAL_YIELD], next[KB_TRAVERSAL_YIELD];
    uint16_t used_heads[KB_TRAVERSAL_YIELD]; // of the meshes that are still to be given
    uint32_t used_count;
} kb_mesh_traversal;

static inline void kb_start_mesh_traversal(kb_mesh_traversal *meshes) {
    meshes->used_count = 0;
}

// Returns the body of the next mesh, or KB_NO_INDEX when there is none.
uint32_t kb_next_mesh(kb_mesh_traversal *meshes);
