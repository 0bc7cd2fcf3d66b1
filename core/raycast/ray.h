// A ray while it is being cast, and its hits. There are two traversals, trace.h and stream.h, and
// both use the primitive tests of intersect.h.
//
// Rounding. Each hit has an `epsilon`: a bound on how far rounding can have moved it, computed from
// the magnitudes of its operands, as in Pharr, Jakob and Humphreys, "Physically Based Rendering",
// 3rd edition, section 3.9. The faces of a box reach an epsilon past their edges, which closes the
// cracks between boxes that only touch. Culling uses larger margins than the primitive tests, and
// the closest hit is a minimum under a total order. So no result depends on the shape of the BVH
// or on the order of the tests.
//
// Layout. Rays, queries and primitives are arrays of records, because each lane works on a
// different one. The SIMD kernels load them in rows of four floats, so fields come in fours. An
// `offset` is the distance of a record from the start of its array, in floats.
#pragma once

#include "bvh/scene.h"

// Bounds on rounding errors. The first three are fractions of the quantity that they name.
#define KB_POSITION_ERROR 0x1p-23F // a world coordinate: one or two float steps
#define KB_DISTANCE_ERROR 0x1p-22F // a distance along a ray
#define KB_LOCAL_ERROR 0x1p-21F    // a length that has been through a few operations
#define KB_LEAST_ERROR 0x1p-60F    // metres; covers lengths whose squares underflow

// A slope is the component of a ray's unit direction along an axis or a normal.
#define KB_PARALLEL 0x1p-20F    // a smaller slope may be only rounding error
#define KB_LEAST_SLOPE 0x1p-60F // replaces a slope of 0, so that no product is 0 times infinity

// For the traversal a ray is widened by this many origin errors, plus this fraction of its length.
// That is more than any primitive test adds to it, rounding included.
#define KB_MARGIN_ORIGIN_ERRORS 8.0F
#define KB_MARGIN_FRACTION 0x1p-18F

// No hit on a triangle is more than this many epsilons from its plane.
#define KB_PLANE_EPSILONS 3.0F

// A hit is degenerate if its ray starts in or on the primitive, or grazes a triangle. Scalar code
// resolves these rare hits. On a solid their t is not above 0, and on a triangle the kernels mark
// them with this `t_interior`.
#define KB_DEGENERATE (-1.0F)

typedef struct kb_hit {
    kb_vec3 normal; // points against the ray
    uint32_t body : 24;
    uint32_t part : 8; // of a compound, and otherwise 0. A SIMD kernel writes both as one word

    float t; // infinite for no hit
    // The t from which the ray is an epsilon inside the edges of the face. It equals t, unless the
    // hit lies on an edge of a box or a hull.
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

// One segment of a beam: a single ray, or a packet of rays that stay within `radius` of the first.
// The query of a plain ray is never read.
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

    KB_RAY_FLOATS = sizeof(kb_ray) / sizeof(float),
    KB_RAY_QUERY_FLOATS = sizeof(kb_ray_query) / sizeof(float),
    KB_HIT_FLOATS = sizeof(kb_hit) / sizeof(float),
    KB_PRIMITIVE_FLOATS = KB_SOLID_FLOATS,
};

_Static_assert(KB_MAX_ITEMS == 1 << 24 && KB_MAX_PARTS <= 1 << 8, "a hit's body and part fit");
_Static_assert((int)KB_PRIMITIVE_FLOATS == (int)KB_TRIANGLE_FLOATS, "one size for all primitives");
_Static_assert(offsetof(kb_ray, height) == 48 && offsetof(kb_ray_query, occluded) == 72,
               "the fields form the rows that the SIMD kernels load");

// 1 / |slope|, kept finite.
static inline float kb_inverse_slope(float slope) {
    return 1 / kb_max(fabsf(slope), KB_LEAST_SLOPE);
}

// For kb_load_rows and kb_store_rows: the row that starts at a field, in the first of the records.
#define KB_ROW_OF(records, type, field) ((float *)(records) + offsetof(type, field) / sizeof(float))

static inline void kb_clear_hits(kb_ray *ray) {
    ray->closest.t = ray->closest.t_interior = ray->closest_interior.t_interior = INFINITY;
}

// Sets all of a new ray but its first two rows. Fields are set one by one, because most of the
// record need not be cleared.
static inline void kb_set_ray_filter(kb_ray *ray, uint32_t layers, uint32_t skip) {
    ray->skip = skip < KB_MAX_ITEMS ? skip : KB_NO_BODY;
    ray->layers = layers;
    ray->query = 0;
    ray->secondary = ray->displaced = ray->ambiguous = false;
    ray->any_hit_bit = 0;
    ray->height = INFINITY;
    ray->rise = 0;
    kb_clear_hits(ray);
}

// A ray that a user gave. `direction` has length 1.
static inline void kb_set_ray(kb_ray *ray, kb_vec3 origin, kb_vec3 direction, float range,
                              uint32_t layers, uint32_t skip) {
    ray->origin = origin;
    ray->origin_error = kb_max(kb_magnitude(origin) * KB_POSITION_ERROR, KB_LEAST_ERROR);
    ray->direction = direction;
    ray->t_max = range;
    kb_set_ray_filter(ray, layers, skip);
}

static inline bool kb_has_hit(const kb_ray *ray) {
    return ray->closest.t < INFINITY;
}

// For a closest hit on an edge of a box or a hull: is the closest interior hit tied with it, or on
// a face that covers the solid? Then the edge is an internal edge, such as a seam between two floor
// tiles, and its normal is not that of the surface.
bool kb_hits_internal_edge(const kb_ray *ray, const kb_scene *scene);

// The result of a ray whose search is over.
static inline const kb_hit *kb_chosen_hit(const kb_ray *ray, const kb_scene *scene) {
    bool internal = ray->closest.t_interior > ray->closest_interior.t_interior &&
                    kb_hits_internal_edge(ray, scene);
    return internal ? &ray->closest_interior : &ray->closest;
}

// The index of the hit's triangle in its mesh, or KB_NO_TRIANGLE for a solid.
static inline uint32_t kb_triangle_of_hit(const kb_hit *hit, const kb_scene *scene) {
    const uint32_t first_id = kb_first_id(KB_TRIANGLE_IDS);
    if (hit->primitive < first_id)
        return KB_NO_TRIANGLE;
    return kb_index_in_mesh(scene, hit->body, hit->primitive - first_id);
}
