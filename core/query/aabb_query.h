// Finds the idle bodies, or the triangles, whose AABBs touch each of many query AABBs. These are
// the broadphase against idle bodies and the midphase of contacts.
//
// The AABB of a body or a triangle is its tight AABB enlarged by an epsilon. It depends only on the
// present pose, so the results are the same for every ISA, thread count and history of edits. A
// query AABB with low > high, or with a NaN, finds nothing.
#pragma once

#include "bvh/idle_index.h"
#include "bvh/traversal.h"
#include "sort/pair_list.h"

enum {
    KB_STATIC_BODIES = 1 << 0, // meshes too
    KB_SLEEPING_BODIES = 1 << 1,
};

enum {
    KB_AABBS_PER_BATCH = 128
};

// One worker's memory.
typedef struct kb_aabb_worker {
    _Alignas(KB_CACHE_LINE) kb_aabb aabbs[KB_AABBS_PER_BATCH];
    uint32_t numbers[KB_AABBS_PER_BATCH]; // of those AABBs, in the caller's list
    kb_bvh_instance instances[KB_AABBS_PER_BATCH];
    kb_traversal traversal;
    kb_pair_batch found;
} kb_aabb_worker;

// The memory of these queries. All zeros is ready for use. A result is valid until the next call.
typedef struct kb_aabb_query {
    KB_ARRAY(kb_aabb_worker) workers;
    kb_pair_list pairs;
} kb_aabb_query;

// Gives the sorted pairs (number of the AABB, body). `which` has one or both of the bits above.
kb_status kb_find_idle_bodies(kb_aabb_query *query, const kb_runtime *runtime,
                              const kb_idle_index *index, unsigned which, const kb_boxes *aabbs,
                              kb_pairs *found);

// The same in a BVH of the caller's, whose items are below `item_limit`.
kb_status kb_find_in_bvh(kb_aabb_query *query, const kb_runtime *runtime, const kb_bvh *bvh,
                         uint32_t item_limit, const kb_boxes *aabbs, kb_pairs *found);

// Searches each AABB in one living mesh. Gives the sorted pairs (number of the AABB, number of the
// triangle in that mesh). Triangles without area are left out.
kb_status kb_find_triangles(kb_aabb_query *query, const kb_runtime *runtime,
                            const kb_idle_index *index, const kb_boxes *aabbs,
                            const uint32_t *mesh_bodies, kb_pairs *found);

void kb_free_aabb_query(kb_aabb_query *query, const kb_runtime *runtime);
