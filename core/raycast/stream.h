// Closest hits for beams, as a ray stream. A query is a single ray, or a packet of rays, such as
// those of a thick beam. A packet goes down the BVH once, as one wide ray, and its rays are then
// tested against the primitives that it has found. trace.h is the other traversal of rays.
//
// The BVH is traversed as a ray stream (bvh/traversal.h), which lists the primitives along a ray in
// no set order and so cannot stop at the first hit. Each ray is therefore searched in t intervals,
// from near to far. The search ends with the interval that holds the closest hit, and each interval
// is twice as long as the one before:
//
//     origin |--1--|----2----|------x--3--------|        x is the hit: there is no interval 4
//
// One call of kb_search_next_interval takes every ray of an active list through these stages:
//
//     next_intervals      kernel      moves the t interval on, and prepares the ray for the BVH
//     traversal           bvh/        lists the primitives whose AABBs the interval crosses
//     list function       caller      turns that list into primitive tests
//     primitive tests     intersect.h runs them, and updates the hits
//
// The last three stages run for each BVH of the scene, and for each mesh that the rays reach.
//
// The caller repeats the call for the rays whose search is not over:
//
//     kb_start_ray(batch, ...);                          // for each ray
//     while (active.count > 0) {
//         kb_search_next_interval(batch, &active, list_tests);
//         ...                                            // keep those where !kb_search_is_over
//     }
//     const kb_hit *hit = kb_chosen_hit(ray, scene);      // if kb_has_hit(ray)
#pragma once

#include "bvh/mesh_traversal.h"
#include "raycast/intersect.h"

// The constants of the t intervals.
#define KB_STEP_GROWTH 2.0F
#define KB_LEAST_STEP_FRACTION 0x1p-6F // of the distance to leave the scene; limits their number

enum {
    KB_BATCH_RAYS = 1152,
    KB_MAX_PACKET_RAYS = 128,
    // A list function takes no more work items once it has KB_TESTS_PER_PASS tests. Its last vector
    // of work items can add a whole packet for each lane.
    KB_TEST_CAPACITY = KB_TESTS_PER_PASS + KB_MAX_PACKET_RAYS * KB_MAX_LANES,
    KB_TRAVERSAL_RAY_FLOATS = sizeof(kb_traversal_ray) / sizeof(float),
};

_Static_assert((int)KB_BATCH_QUERIES <= (int)KB_MAX_TRAVERSAL_QUERIES, "one traversal for a batch");

// Some of a batch's queries. Kernels need it padded, by kb_pad_active_list.
typedef struct kb_active_list {
    uint32_t count;
    uint32_t queries[KB_BATCH_QUERIES + KB_MAX_LANES];
    uint32_t ray_offsets[KB_BATCH_QUERIES + KB_MAX_LANES]; // of each query's first ray
} kb_active_list;

// The memory of a kb_test_list.
typedef struct kb_primitive_tests {
    _Alignas(KB_CACHE_LINE) uint32_t ray_offsets[KB_TEST_CAPACITY];
    uint32_t primitive_offsets[KB_TEST_CAPACITY];
    uint32_t count;
} kb_primitive_tests;

typedef enum kb_primitive_kind {
    KB_SOLIDS,
    KB_TRIANGLES,
    KB_PRIMITIVE_KINDS
} kb_primitive_kind;

// What rays are cast against. Any number of batches may read it at once.
typedef struct kb_raycast_scene {
    kb_isa isa;
    kb_scene contents;
    kb_vec3 centre; // of a bounding sphere of all the primitives
    float radius;
    float first_step; // the length of a ray's first t interval
} kb_raycast_scene;

// Pairs of a query and a mesh, which traverse the meshes' BVHs as one stream. It serves meshes that
// too few queries reach to fill the lanes, and meshes that have moved.
typedef struct kb_mesh_stream {
    kb_traversal_ray rays[KB_MAX_TRAVERSAL_QUERIES];
    kb_bvh_instance instances[KB_MAX_TRAVERSAL_QUERIES];
    const kb_mesh_instance *meshes[KB_MAX_TRAVERSAL_QUERIES];
    uint32_t queries[KB_MAX_TRAVERSAL_QUERIES];
    uint32_t count;
} kb_mesh_stream;

// World-space copies of the triangles that such a stream finds, and a work item for each.
typedef struct kb_gathered_triangles {
    _Alignas(KB_CACHE_LINE) kb_triangle triangles[KB_TESTS_PER_PASS];
    uint32_t work[KB_TESTS_PER_PASS + KB_MAX_LANES];
} kb_gathered_triangles;

// One worker's memory. Only `scene` must be set before the first kb_start_ray.
typedef struct kb_ray_batch {
    kb_primitive_tests tests;
    kb_traversal_ray traversal_rays[KB_BATCH_QUERIES]; // by query
    kb_ray_query queries[KB_BATCH_QUERIES];
    kb_ray rays[KB_BATCH_RAYS + KB_MAX_PACKET_RAYS]; // a SIMD kernel may read a packet past the end
    kb_gathered_triangles gathered;
    kb_mesh_stream stream;
    kb_traversal traversal;
    kb_mesh_traversal meshes;
    kb_primitive_records records; // of `tests`
    const kb_raycast_scene *scene;
} kb_ray_batch;

// Fills batch->tests from the first of `count` work items, and returns how many items it used. It
// may leave out any test that must miss. The work items are padded as by kb_pad_list.
typedef uint32_t kb_list_tests_fn(kb_ray_batch *batch, const uint32_t *work, uint32_t count);

typedef struct kb_stream_kernels {
    // Moves each query on to its next t interval, and writes its kb_traversal_ray.
    void (*next_intervals)(kb_ray_batch *batch, const kb_active_list *active);
    // For a batch without packets, in which query i has ray i.
    kb_list_tests_fn *list_single_rays;
} kb_stream_kernels;

KB_DECLARE_KERNELS(kb_stream_kernels)

// ---- The search ----

kb_raycast_scene kb_make_raycast_scene(const kb_scene *contents, kb_isa isa);

// Searches one more t interval of each active query, and updates the hits of its rays. There is a
// list function for each kind of primitive.
void kb_search_next_interval(kb_ray_batch *batch, kb_active_list *active,
                             kb_list_tests_fn *const list_tests[KB_PRIMITIVE_KINDS]);

// Runs batch->tests on batch->records, and updates the hits of their rays.
void kb_run_primitive_tests(kb_ray_batch *batch);

// Copies a triangle of a mesh into batch->gathered, with the `number` that gives its id.
static inline void kb_gather_triangle(kb_ray_batch *batch, uint32_t slot,
                                      const kb_mesh_instance *mesh, uint32_t number) {
    batch->gathered.triangles[slot] = kb_mesh_triangle(mesh, number);
    batch->gathered.triangles[slot].number += mesh->first_triangle;
}

static inline kb_primitive_records kb_gathered_records(const kb_ray_batch *batch) {
    return (kb_primitive_records){NULL, batch->gathered.triangles, kb_first_id(KB_TRIANGLE_IDS),
                                  NULL};
}

static inline kb_ray *kb_ray_at(kb_ray_batch *batch, uint32_t offset) {
    return (kb_ray *)((float *)batch->rays + offset);
}

// Starts the search at t = 0, for a query whose range and first ray are set.
static inline void kb_start_search(const kb_raycast_scene *scene, kb_ray_query *query,
                                   kb_ray *ray) {
    query->t_min = 0;
    query->t_step = scene->first_step;
    query->t_limit = query->range;
    kb_clear_hits(ray);
}

// Makes a query of a single ray, and starts its search. The ray sees all layers and skips nothing.
// Fields are set one by one, because most of the two records need not be cleared.
static inline kb_ray *kb_start_ray(kb_ray_batch *batch, uint32_t query_index, uint32_t ray_index,
                                   kb_vec3 origin, kb_vec3 direction, float range) {
    kb_ray_query *query = &batch->queries[query_index];
    query->radius = 0;
    query->free_point = query->surface_point = origin;
    query->range = range;
    query->surface_epsilon = 0;
    query->surface_normal = kb_v3(0, 0, 0);
    query->ray_offset = ray_index * KB_RAY_FLOATS;
    query->displaced_rays = 0;
    query->occluded = query->occluded_count = 0;

    kb_ray *ray = &batch->rays[ray_index];
    kb_set_ray(ray, origin, direction, range, KB_ALL_LAYERS, KB_NO_BODY);
    ray->query = query_index;
    kb_start_search(batch->scene, query, ray);
    return ray;
}

// For a single ray: shortens the search to the hits so far, and says whether it has got that far.
static inline bool kb_search_is_over(kb_ray_query *query, const kb_ray *ray) {
    query->t_limit = ray->t_max;
    return query->t_min >= query->t_limit;
}

// ---- Lists ----

// Writes an entry at `count`, and returns the new count, which includes the entry only if `wanted`.
// This sorts queries into lists without a branch.
static inline size_t kb_append_active(kb_active_list *list, size_t count, uint32_t query,
                                      uint32_t ray_offset, bool wanted) {
    list->queries[count] = query;
    list->ray_offsets[count] = ray_offset;
    return count + wanted;
}

static inline void kb_pad_active_list(kb_active_list *list) {
    KB_ASSERT(list->count <= KB_BATCH_QUERIES);
    kb_pad_list(list->queries, list->count);
    kb_pad_list(list->ray_offsets, list->count);
}

// Sets the number of tests, and pads the list.
static inline void kb_end_test_list(kb_primitive_tests *tests, uint32_t count) {
    KB_ASSERT(count + KB_MAX_LANES <= KB_TEST_CAPACITY);
    kb_pad_list(tests->ray_offsets, count);
    kb_pad_list(tests->primitive_offsets, count);
    tests->count = count;
}
