// Closest-hit ray casting against spheres, boxes and triangles, for a batch of rays at once.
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
//     list_single_rays    kernel      turns that list into primitive tests
//     test_solids, ...    kernel      runs the primitive tests, a different one in each lane
//     closest-hit update  raycast.c   applies the filters, and the rules for ties and degeneracy
//
// The last four stages run for each BVH of the scene, and for each mesh that the rays reach.
//
// The caller repeats the call for the rays whose search is not over:
//
//     kb_start_ray(batch, ...);                          // for each ray
//     while (active.count > 0) {
//         kb_search_next_interval(batch, &active, NULL);
//         ...                                            // keep those where !kb_search_is_over
//     }
//     const kb_hit *hit = kb_chosen_hit(ray, batch->scene);      // if kb_has_hit(ray)
//
// Rounding. Each hit has an `epsilon`: a bound on how far rounding can have moved it, computed from
// the magnitudes of its operands, as in Pharr, Jakob and Humphreys, "Physically Based Rendering",
// 3rd edition, section 3.9. The faces of a box reach an epsilon past their edges, which closes the
// cracks between boxes that only touch. Culling uses larger margins than the primitive tests, and
// the closest hit is a minimum under a total order. So no result depends on the shape of the BVH,
// on the intervals or on the order of the tests.
//
// Layout. Rays, queries and primitives are arrays of records, because each lane works on a
// different one. The SIMD kernels load them in rows of four floats, so fields come in fours. An
// `offset` is the distance of a record from the start of its array, in floats.
#pragma once

#include "bvh/mesh_traversal.h"
#include "bvh/scene.h"

// Bounds on rounding errors. The first three are fractions of the quantity that they name.
#define KB_POSITION_ERROR 0x1p-23F // a world coordinate: one or two float steps
#define KB_DISTANCE_ERROR 0x1p-22F // a distance along a ray
#define KB_LOCAL_ERROR 0x1p-21F    // a length that has been through a few operations
#define KB_LEAST_ERROR 0x1p-60F    // metres; covers lengths whose squares underflow

// A slope is the component of a ray's unit direction along an axis or a normal.
#define KB_PARALLEL 0x1p-20F    // a smaller slope may be only rounding error
#define KB_LEAST_SLOPE 0x1p-60F // replaces a slope of 0, so that no product is 0 times infinity

// The constants of the t intervals.
#define KB_STEP_GROWTH 2.0F
#define KB_LEAST_STEP_FRACTION 0x1p-6F // of the distance to leave the scene; limits their number
// For the traversal a ray is widened by this many origin errors, plus this fraction of its length.
// That is more than any primitive test adds to it, rounding included.
#define KB_MARGIN_ORIGIN_ERRORS 8.0F
#define KB_MARGIN_FRACTION 0x1p-18F

// The `t_interior` of a degenerate hit: one whose ray starts in or on the primitive, or grazes a
// triangle. The kernels only mark these rare hits, and scalar code in raycast.c resolves them.
#define KB_DEGENERATE (-1.0F)

typedef struct kb_hit {
    kb_vec3 normal; // points against the ray
    uint32_t body;

    float t; // infinite for no hit
    // The t from which the ray is an epsilon inside the edges of the face. It equals t, unless the
    // hit lies on an edge of a box.
    float t_interior;
    float epsilon;
    uint32_t primitive; // its id in the scene; a kernel writes the index of its record
} kb_hit;

typedef struct kb_ray {
    _Alignas(KB_CACHE_LINE) kb_vec3 origin;
    float origin_error; // how far rounding may have moved the origin

    kb_vec3 direction; // of length 1
    float t_max;       // no hit beyond this can matter; it shrinks as hits are found

    uint32_t skip; // the id of a primitive, or a body, that the ray passes through
    uint32_t layers;
    uint32_t query; // the index of its kb_ray_query
    // The origin was computed, not given by the user, so rounding may have put it just behind a
    // surface. The query's `free_point` tells which side it belongs on.
    bool secondary;
    bool displaced; // the origin lies beside the origin of its packet's first ray
    bool ambiguous; // a result: it is displaced and starts on a triangle, on an unknown side
    // 0 for a closest-hit ray. An any-hit ray keeps no hit, but sets this bit in `occluded`.
    uint8_t any_hit_bit;

    // At t the ray is height + t · rise above its query's start surface. The height is infinite if
    // there is no such surface, or if the ray must be able to hit what lies below it.
    float height, rise, unused[2];

    _Alignas(KB_CACHE_LINE) kb_hit closest; // the hit with the least t
    kb_hit closest_interior;                // the hit with the least t_interior
} kb_ray;

// What traverses the BVH as one: a single ray, or a packet of rays that stay within `radius` of the
// first.
typedef struct kb_ray_query {
    _Alignas(KB_CACHE_LINE) float t_min; // of the next interval; infinite once past the scene
    float t_step;                        // the length of the next interval
    float t_limit;                       // the search is over when t_min reaches this
    float radius;                        // 0 for a single ray

    kb_vec3 free_point; // lies in free space, on the same side of nearby surfaces as the origin
    float range;        // the length of the ray

    // The start surface: the plane of the hit that a secondary ray leaves.
    kb_vec3 surface_point;
    float surface_epsilon;
    kb_vec3 surface_normal; // zero if there is none
    float unused;

    uint32_t ray_offset;     // of its first ray, which the others follow
    uint32_t displaced_rays; // how many of the others are displaced rays
    uint64_t occluded;       // a result: the any_hit_bit of each any-hit ray that has hit something

    uint32_t occluded_count; // of the bits set in `occluded`
} kb_ray_query;

enum {
    KB_BATCH_QUERIES = 128,
    KB_BATCH_RAYS = 1152,
    KB_MAX_PACKET_RAYS = 128,
    KB_TESTS_PER_PASS = 128, // a list function takes no more work items once it has this many tests
    // The last vector of work items can add a whole packet for each lane.
    KB_TEST_CAPACITY = KB_TESTS_PER_PASS + KB_MAX_PACKET_RAYS * KB_MAX_LANES,

    KB_RAY_FLOATS = sizeof(kb_ray) / sizeof(float),
    KB_RAY_QUERY_FLOATS = sizeof(kb_ray_query) / sizeof(float),
    KB_HIT_FLOATS = sizeof(kb_hit) / sizeof(float),
    KB_TRAVERSAL_RAY_FLOATS = sizeof(kb_traversal_ray) / sizeof(float),
    KB_PRIMITIVE_FLOATS = KB_SOLID_FLOATS,
};

_Static_assert((int)KB_PRIMITIVE_FLOATS == (int)KB_TRIANGLE_FLOATS, "one size for all primitives");
_Static_assert((int)KB_BATCH_QUERIES <= (int)KB_MAX_TRAVERSAL_QUERIES, "one traversal for a batch");
_Static_assert(KB_TESTS_PER_PASS % KB_MAX_LANES == 0, "a pass is a whole number of vectors");
_Static_assert(offsetof(kb_ray, height) == 48 && offsetof(kb_ray_query, occluded) == 72,
               "the fields form the rows that the SIMD kernels load");

// For kb_load_rows and kb_store_rows: the row that starts at a field, in the first of the records.
#define KB_ROW_OF(records, type, field) ((float *)(records) + offsetof(type, field) / sizeof(float))

// Some of a batch's queries. Kernels need it padded, by kb_pad_active_list.
typedef struct kb_active_list {
    uint32_t count;
    uint32_t queries[KB_BATCH_QUERIES + KB_MAX_LANES];
    uint32_t ray_offsets[KB_BATCH_QUERIES + KB_MAX_LANES]; // of each query's first ray
} kb_active_list;

// A list of primitive tests, each a ray and a primitive, and their results. The two input columns
// hold valid offsets up to the end of the last vector.
typedef struct kb_primitive_tests {
    _Alignas(KB_CACHE_LINE) uint32_t ray_offsets[KB_TEST_CAPACITY];
    uint32_t primitive_offsets[KB_TEST_CAPACITY];
    _Alignas(KB_CACHE_LINE) kb_hit hits[KB_TEST_CAPACITY]; // by test; valid for those that passed
    uint32_t passed[KB_TEST_CAPACITY]; // the tests that found a hit, which may be degenerate
    uint32_t count;
} kb_primitive_tests;

typedef enum kb_primitive_kind {
    KB_SOLIDS, // spheres and boxes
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

// The records that a list of primitive tests refers to. One of the two pointers is NULL.
typedef struct kb_primitive_records {
    const kb_solid *solids;
    const kb_triangle *triangles;
    uint32_t first_id; // added to a solid's index, or to a triangle's `number`
} kb_primitive_records;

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

typedef struct kb_raycast_kernels {
    // Moves each query on to its next t interval, and writes its kb_traversal_ray.
    void (*next_intervals)(kb_ray_batch *batch, const kb_active_list *active);
    // For a batch without packets, in which query i has ray i.
    kb_list_tests_fn *list_single_rays;
    // Each runs the tests, and returns how many it has listed in `passed`.
    uint32_t (*test_solids)(const kb_ray *rays, const kb_solid *solids, kb_primitive_tests *tests);
    uint32_t (*test_triangles)(const kb_ray *rays, const kb_triangle *triangles,
                               kb_primitive_tests *tests);
} kb_raycast_kernels;

KB_DECLARE_KERNELS(kb_raycast_kernels)

// ---- The search ----

kb_raycast_scene kb_make_raycast_scene(const kb_scene *contents, kb_isa isa);

// Searches one more t interval of each active query, and updates the hits of its rays. A batch with
// packets gives a list function for each kind of primitive, and any other gives NULL.
void kb_search_next_interval(kb_ray_batch *batch, kb_active_list *active,
                             kb_list_tests_fn *const list_packets[KB_PRIMITIVE_KINDS]);

// Runs batch->tests on batch->records, and updates the hits of their rays.
void kb_run_primitive_tests(kb_ray_batch *batch);

// The records of a range of ids. Both pointers are NULL if the scene has none, or only meshes.
static inline kb_primitive_records kb_records_of(const kb_scene *scene, kb_id_range range) {
    if (range == KB_TRIANGLE_IDS)
        return (kb_primitive_records){NULL, scene->triangles, kb_first_id(range)};
    return (kb_primitive_records){scene->solids[range], NULL, kb_first_id(range)};
}

// Copies a triangle of a mesh into batch->gathered, with the `number` that gives its id.
static inline void kb_gather_triangle(kb_ray_batch *batch, uint32_t slot,
                                      const kb_mesh_instance *mesh, uint32_t number) {
    batch->gathered.triangles[slot] = kb_mesh_triangle(mesh, number);
    batch->gathered.triangles[slot].number += mesh->first_triangle;
}

static inline kb_primitive_records kb_gathered_records(const kb_ray_batch *batch) {
    return (kb_primitive_records){NULL, batch->gathered.triangles, kb_first_id(KB_TRIANGLE_IDS)};
}

static inline kb_ray *kb_ray_at(kb_ray_batch *batch, uint32_t offset) {
    return (kb_ray *)((float *)batch->rays + offset);
}

static inline void kb_clear_hits(kb_ray *ray) {
    ray->closest.t = ray->closest.t_interior = ray->closest_interior.t_interior = INFINITY;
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
    ray->origin = origin;
    ray->origin_error = kb_max(kb_magnitude(origin) * KB_POSITION_ERROR, KB_LEAST_ERROR);
    ray->direction = direction;
    ray->t_max = range;
    ray->skip = KB_NO_BODY;
    ray->layers = KB_ALL_LAYERS;
    ray->query = query_index;
    ray->secondary = ray->displaced = ray->ambiguous = false;
    ray->any_hit_bit = 0;
    ray->height = INFINITY;
    ray->rise = 0;
    kb_start_search(batch->scene, query, ray);
    return ray;
}

// For a single ray: shortens the search to the hits so far, and says whether it has got that far.
static inline bool kb_search_is_over(kb_ray_query *query, const kb_ray *ray) {
    query->t_limit = ray->t_max;
    return query->t_min >= query->t_limit;
}

static inline bool kb_has_hit(const kb_ray *ray) {
    return ray->closest.t < INFINITY;
}

// For a closest hit on an edge of a box: is the closest interior hit tied with it, or on a face
// that covers the box? Then the edge is an internal edge, such as a seam between two floor tiles,
// and its normal is not that of the surface.
bool kb_hits_internal_edge(const kb_ray *ray, const kb_raycast_scene *scene);

// The result of a ray whose search is over.
static inline const kb_hit *kb_chosen_hit(const kb_ray *ray, const kb_raycast_scene *scene) {
    bool internal = ray->closest.t_interior > ray->closest_interior.t_interior &&
                    kb_hits_internal_edge(ray, scene);
    return internal ? &ray->closest_interior : &ray->closest;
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

// ---- Epsilons, for the scalar kernel and for the rules in raycast.c ----

// How far a box's faces reach past their edges, along each of its axes. `from_centre` is the ray's
// origin less the box's centre, and `local` is that vector in the box's frame. A rotated box mixes
// the errors of all three axes. An axis-aligned box keeps them apart, so that the width of a very
// large floor does not add to its thickness.
static inline kb_vec3 kb_box_epsilons(const kb_ray *ray, const kb_solid *box, kb_vec3 from_centre,
                                      kb_vec3 local) {
    kb_vec3 half = kb_solid_half(box);
    float error = ray->origin_error + kb_magnitude(box->centre) * KB_POSITION_ERROR;
    if (box->tag & KB_SOLID_TURNED)
        error += (kb_magnitude(from_centre) + kb_magnitude(half)) * KB_LOCAL_ERROR;
    return kb_add_scaled(kb_v3(error, error, error), kb_add(kb_abs(local), half), KB_LOCAL_ERROR);
}

// A triangle's AABB relative to a ray's origin, grown by the epsilon of a hit on that triangle.
typedef struct kb_relative_aabb {
    kb_vec3 low, high;
    float epsilon;
} kb_relative_aabb;

// The corners are relative to the ray's origin.
static inline kb_relative_aabb kb_relative_triangle_aabb(const kb_ray *ray, kb_vec3 a, kb_vec3 b,
                                                         kb_vec3 c) {
    kb_vec3 low = kb_lowest(kb_lowest(a, b), c), high = kb_highest(kb_highest(a, b), c);
    float epsilon =
        2 * ray->origin_error + kb_max(kb_magnitude(low), kb_magnitude(high)) * KB_LOCAL_ERROR;
    kb_vec3 growth = {epsilon, epsilon, epsilon};
    return (kb_relative_aabb){kb_sub(low, growth), kb_add(high, growth), epsilon};
}
