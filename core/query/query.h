// Overlap queries: which bodies does a sphere or a box touch?
//
// A batch of queries traverses each BVH of the scene together (bvh/traversal.h). The work items
// that come out, each a query and a solid, go through the overlap test a vector at a time. Those
// that pass are sorted into lists while they are still in the cache.
//
// A sphere is tested by its distance from the other shape. Two boxes are tested by the separating
// axis theorem, as in Gottschalk, Lin and Manocha, "OBBTree", SIGGRAPH 1996. Triangles are tested
// one at a time, by geometry/triangle.h.
#pragma once

#include "bvh/scene.h"

// A query as the overlap tests read it, in rows of four floats.
typedef struct kb_query_record {
    kb_solid solid; // its tag holds the query's layers; a sphere uses only the centre
    float radius;   // negative for a box
    float unused[3];
} kb_query_record;

enum {
    KB_QUERY_FLOATS = sizeof(kb_query_record) / sizeof(float),
    KB_QUERIES_PER_BATCH = 128,
    KB_LOCAL_KEYS = 4096, // a batch that finds more is searched again, into the pool
};

// Added to the cosines between two boxes' edges. The cross product of parallel edges is only
// rounding error, and this keeps it from being taken for a separating axis.
#define KB_PARALLEL_EDGE_EPSILON 0x1p-20F

typedef struct kb_query_kernels {
    // Copies the work items whose query touches their solid, and returns how many. `work` is padded
    // as by kb_pad_list, and `kept` needs a vector of slack.
    uint32_t (*test)(const kb_query_record *queries, const kb_solid *solids, const uint32_t *work,
                     uint32_t count, uint32_t *kept);
} kb_query_kernels;

KB_DECLARE_KERNELS(kb_query_kernels)

// One worker's memory.
typedef struct kb_query_worker {
    _Alignas(KB_CACHE_LINE) kb_aabb aabbs[KB_QUERIES_PER_BATCH];
    kb_query_record records[KB_QUERIES_PER_BATCH];
    kb_traversal traversal;
    uint32_t kept[KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    uint64_t keys[2 * KB_LOCAL_KEYS]; // the second half is for the sort

    // The top-level traversal, and a batch of its work items as queries in the meshes' own BVHs.
    kb_traversal top;
    kb_aabb mesh_aabbs[KB_MAX_TRAVERSAL_QUERIES];
    kb_bvh_instance instances[KB_MAX_TRAVERSAL_QUERIES];
} kb_query_worker;

// Where a batch's bodies lie in the pool, and where they go in the result.
typedef struct kb_batch_result {
    const uint32_t *bodies;
    uint32_t count, first;
} kb_batch_result;

// The memory of overlap queries. All zeros is ready for use.
typedef struct kb_overlap_search {
    KB_ARRAY(kb_query_worker) workers;
    KB_ARRAY(kb_batch_result) batches;
    KB_ARRAY(uint64_t) pool;    // each batch's bodies, in the order in which the batches finished
    kb_u32_array first, bodies; // as in kb_overlaps
} kb_overlap_search;

kb_status kb_find_overlaps(kb_overlap_search *memory, const kb_runtime *runtime,
                           const kb_scene *scene, const kb_query *queries, uint32_t count,
                           kb_overlaps *overlaps);
void kb_free_overlap_search(kb_overlap_search *memory, const kb_runtime *runtime);
