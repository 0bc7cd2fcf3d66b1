// The primitive tests of a ray, against spheres, boxes and triangles, and the closest-hit update.
// A kernel runs a list of tests, with a different ray and primitive in each lane. Scalar code in
// intersect.c then applies the filters, and the rules for ties and degenerate hits. general.h goes
// on from the box of a capsule, a hull or a compound to the solid itself.
#pragma once

#include "raycast/ray.h"

enum {
    KB_TESTS_PER_PASS = 128
};

_Static_assert(KB_TESTS_PER_PASS % KB_MAX_LANES == 0, "a pass is a whole number of vectors");

// The records that a list of primitive tests refers to. One of the first two is NULL.
typedef struct kb_primitive_records {
    const kb_solid *solids;
    const kb_triangle *triangles;
    uint32_t first_id;                  // added to a solid's index, or to a triangle's `number`
    const kb_geometry *const *geometry; // as in kb_scene
} kb_primitive_records;

// The records of a range of ids. Both pointers are NULL if the scene has none, or only meshes.
static inline kb_primitive_records kb_records_of(const kb_scene *scene, kb_id_range range) {
    if (range == KB_TRIANGLE_IDS)
        return (kb_primitive_records){NULL, scene->triangles, kb_first_id(range), NULL};
    return (kb_primitive_records){scene->solids[range], NULL, kb_first_id(range), scene->geometry};
}

// Each test is a ray and a primitive. Both columns hold valid offsets up to the end of the last
// vector.
typedef struct kb_test_list {
    const uint32_t *ray_offsets, *primitive_offsets;
    uint32_t count;
} kb_test_list;

typedef struct kb_test_results {
    _Alignas(KB_CACHE_LINE) kb_hit hits[KB_TESTS_PER_PASS]; // by test; valid for those that passed
    uint32_t passed[KB_TESTS_PER_PASS + KB_MAX_LANES]; // the tests with a hit, perhaps degenerate
} kb_test_results;

// Each runs up to KB_TESTS_PER_PASS tests, and returns how many it has listed in `passed`.
typedef struct kb_intersect_kernels {
    uint32_t (*test_solids)(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                            kb_test_results *results);
    uint32_t (*test_triangles)(const kb_ray *rays, const kb_triangle *triangles, kb_test_list tests,
                               kb_test_results *results);
    // One test, which returns whether it passed. The hit's primitive is left to the caller.
    bool (*test_triangle)(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit);
} kb_intersect_kernels;

KB_DECLARE_KERNELS(kb_intersect_kernels)

// One test, by the scalar twin. Returns whether it passed.
bool kb_intersect_solid(const kb_ray *ray, const kb_solid *solid, kb_hit *hit);

// Runs any number of tests, and updates the hits of their rays.
void kb_test_primitives(kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                        kb_primitive_records records, kb_test_list tests);

// A ray that is tested against one primitive at a time.
typedef struct kb_single_tests {
    kb_isa isa;
    kb_ray *ray;
    kb_ray_query *query;
} kb_single_tests;

void kb_test_primitive(const kb_single_tests *single, const kb_primitive_records *records,
                       uint32_t index);

// ---- Epsilons, for the scalar kernel and for the rules in intersect.c ----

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
