// Overlap queries: which bodies does a convex shape touch?
//
// A batch of queries traverses each BVH of the scene together (bvh/traversal.h). The work items
// that come out, each a query and a solid, go through the overlap test a vector at a time. Those
// that pass are sorted into lists while they are still in the cache. The spheres and the boxes of a
// batch go separately, so each vector needs only one kind of test.
//
// A sphere is tested by its distance from the other shape. Two boxes are tested by the separating
// axis theorem, as in Gottschalk, Lin and Manocha, "OBBTree", SIGGRAPH 1996. Triangles are tested
// one at a time, by geometry/triangle.h. A capsule, a hull or a compound goes through those tests
// as the box that holds it, and then through the GJK test of geometry/gjk.h.
#pragma once

#include "base/grain.h"
#include "bvh/scene.h"
#include "geometry/gjk.h"
#include <string.h>

// A query as the overlap tests read it, in rows of four floats.
typedef struct kb_query_record {
    kb_solid solid; // its tag holds the query's layers; a sphere uses only the centre
    float radius;   // negative for all but a sphere
    float unused[3];
} kb_query_record;

enum {
    KB_QUERY_FLOATS = sizeof(kb_query_record) / sizeof(float),
    KB_QUERIES_PER_BATCH = 128,
    KB_LOCAL_KEYS = 8192, // a batch that finds more is searched again, into the pool
    KB_SHORT_LIST = 64,   // bodies; a power of two
    KB_QUEUED_OVERLAPS = 32,
};

// Added to the cosines between two boxes' edges. The cross product of parallel edges is only
// rounding error, and this keeps it from being taken for a separating axis.
#define KB_PARALLEL_EDGE_EPSILON 0x1p-20F

// The bodies that each query of a batch has found, if no query has more than KB_SHORT_LIST.
typedef struct kb_short_lists {
    // The lists are padded, so that their starts do not all fall in a few sets of the cache.
    _Alignas(KB_CACHE_LINE) uint32_t bodies[KB_QUERIES_PER_BATCH][KB_SHORT_LIST + KB_MAX_LANES];
    uint32_t lengths[KB_QUERIES_PER_BATCH];
} kb_short_lists;

// Copies the work items whose query touches their solid, and returns how many. `work` is padded as
// by kb_pad_list, and `kept` needs a vector of slack. `any_general` says whether a solid that was
// tested is a general solid, and so was tested only as its box.
typedef uint32_t kb_overlap_test_fn(const kb_query_record *queries, const kb_solid *solids,
                                    const uint32_t *work, uint32_t count, uint32_t *kept,
                                    bool *any_general);

typedef struct kb_query_kernels {
    kb_overlap_test_fn *test_spheres, *test_boxes; // by the shape of the queries
    // Sorts the first `count` lists. The others, to a multiple of KB_MAX_LANES, must be empty.
    void (*sort_lists)(kb_short_lists *lists, uint32_t count);
} kb_query_kernels;

KB_DECLARE_KERNELS(kb_query_kernels)

typedef enum kb_query_kind {
    KB_SPHERE_QUERY,
    KB_EXTREME_SPHERE_QUERY, // too large or too small to be squared, so it traverses as its AABB
    KB_BOX_QUERY,
    KB_GENERAL_QUERY, // a capsule or a hull
    KB_QUERY_KINDS
} kb_query_kind;

// Pairs of convex shapes that wait for the GJK test.
typedef struct kb_overlap_queue {
    uint32_t count;
    uint32_t items[KB_QUEUED_OVERLAPS]; // a query and a body each
    kb_core_pair pairs[KB_QUEUED_OVERLAPS];
} kb_overlap_queue;

// One worker's memory.
typedef struct kb_query_worker {
    kb_short_lists lists;
    kb_aabb aabbs[KB_QUERIES_PER_BATCH];
    kb_traversal_sphere spheres[KB_QUERIES_PER_BATCH];
    kb_query_record records[KB_QUERIES_PER_BATCH];
    uint32_t of_kind[KB_QUERY_KINDS][KB_QUERIES_PER_BATCH], kind_counts[KB_QUERY_KINDS];
    kb_traversal traversal;
    uint32_t kept[KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    uint64_t keys[2 * KB_LOCAL_KEYS];          // see kb_found_list
    uint32_t last_found[KB_QUERIES_PER_BATCH]; // the mesh or general solid that each found last
    kb_form forms[KB_QUERIES_PER_BATCH];       // of all but spheres
    kb_overlap_queue queue;
    const kb_query *upcoming, *upcoming_end; // those of the next batch that are not prefetched yet

    // The top-level traversal, and a batch of its work items as queries in the meshes' own BVHs.
    kb_traversal top;
    union {
        kb_aabb mesh_aabbs[KB_MAX_TRAVERSAL_QUERIES];
        kb_traversal_sphere mesh_spheres[KB_MAX_TRAVERSAL_QUERIES];
    };
    kb_bvh_instance instances[KB_MAX_TRAVERSAL_QUERIES];
    char padding[KB_APART_BYTES]; // from the next worker's memory
} kb_query_worker;

// What a batch has found, as work items whose targets are bodies. The count may exceed the
// capacity. `keys` has room for twice the capacity, for kb_sort_pairs. The work items lie in its
// second half, which the sort needs only after they have been read.
typedef struct kb_found_list {
    uint64_t *keys;
    size_t count, capacity;
    bool may_repeat; // a query may have found a body more than once
} kb_found_list;

static inline uint32_t *kb_found_items(const kb_found_list *list) {
    return (uint32_t *)(list->keys + list->capacity);
}

static inline void kb_add_found(kb_found_list *list, const uint32_t *work, uint32_t count) {
    if (list->count + count <= list->capacity)
        memcpy(kb_found_items(list) + list->count, work, count * sizeof *work);
    list->count += count;
}

// The status of the first bad query.
kb_status kb_check_queries(const kb_query *queries, uint32_t count);
// Returns false if a query is bad.
bool kb_prepare_queries(kb_query_worker *worker, const kb_query *queries, uint32_t count,
                        bool needs_aabbs);

// The first two queue a pair whose boxes touch; `item` names the query and the body. Those pairs
// that touch are in the list by the end of kb_test_queued_overlaps.
void kb_queue_solid_overlap(kb_query_worker *worker, kb_isa isa, uint32_t item,
                            const kb_solid *solid, const kb_form *form, kb_found_list *list);
void kb_queue_triangle_overlap(kb_query_worker *worker, kb_isa isa, uint32_t query,
                               const kb_triangle *triangle, kb_found_list *list);
void kb_test_queued_overlaps(kb_query_worker *worker, kb_isa isa, kb_found_list *list);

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
