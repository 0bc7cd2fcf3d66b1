// The closest-hit update, and at the end of this file the driver of the primitive tests. No
// decision here depends on the order in which the kernels report their hits.
#include "raycast/solid_rules.h"

// ---- The closest-hit update ----

// Of two hits at the same t, the face most opposed to the ray wins, then the lower body index.
__attribute__((noinline)) static bool wins_tie(const kb_ray *ray, const kb_hit *hit,
                                               const kb_hit *best) {
    float slope = kb_dot(ray->direction, hit->normal);
    float best_slope = kb_dot(ray->direction, best->normal);
    if (slope != best_slope)
        return slope < best_slope;
    return hit->body != best->body ? hit->body < best->body : hit->primitive < best->primitive;
}

// Hits arrive in no set order, so a branch on which is closer would often be mispredicted. This
// selects by index instead.
static inline void keep_closer(const kb_ray *ray, kb_hit *best, float best_t, const kb_hit *hit,
                               float t) {
    bool closer = t < best_t;
    if (__builtin_expect(t == best_t, 0))
        closer = wins_tie(ray, hit, best);
    const kb_hit *const choices[2] = {best, hit};
    *best = *choices[closer];
}

static inline void update_closest_hit(kb_ray_query *query, kb_ray *ray, const kb_hit *hit) {
    if (ray->any_hit_bit) {
        uint64_t bit = UINT64_C(1) << ray->any_hit_bit;
        query->occluded_count += !(query->occluded & bit);
        query->occluded |= bit;
        return;
    }
    keep_closer(ray, &ray->closest, ray->closest.t, hit, hit->t);
    keep_closer(ray, &ray->closest_interior, ray->closest_interior.t_interior, hit,
                hit->t_interior);
    ray->t_max = kb_min(ray->t_max, hit->t_interior);
}

static bool passes_filter(const kb_ray *ray, const kb_hit *hit, uint32_t layer) {
    bool skipped = hit->primitive == ray->skip || hit->body == ray->skip;
    return (ray->layers >> layer & 1) && !skipped;
}

// ---- Solids ----

// A ray that leaves a surface cannot hit a solid that lies wholly below that surface. Such a hit is
// on a flush neighbour, or on the part of a compound that the ray leaves, and exists only because
// of the epsilons.
static inline bool solid_is_below_surface(const kb_ray *ray, const kb_ray_query *query,
                                          kb_convex_solid solid, const kb_hit *hit) {
    if (ray->height == INFINITY)
        return false;
    float tolerance = 2 * (query->surface_epsilon + hit->epsilon);
    if (ray->height + hit->t * ray->rise > 2 * tolerance)
        return false;
    return kb_top_above_plane(solid, query->surface_point, query->surface_normal) <= tolerance;
}

// Applies the rules to a hit that a test has found, and says whether it counts.
static inline bool hit_counts(const kb_ray *ray, const kb_ray_query *query, kb_convex_solid solid,
                              kb_hit *hit) {
    return (hit->t > 0 || kb_resolve_degenerate_solid(ray, solid, hit)) &&
           !solid_is_below_surface(ray, query, solid, hit);
}

// For a capsule or a hull, whose test has moved the hit on from its box.
static bool general_hit_counts(const kb_ray *ray, const kb_ray_query *query, kb_convex_solid solid,
                               kb_hit *hit) {
    return hit->t <= ray->t_max && hit_counts(ray, query, solid, hit);
}

// For the hit on the box of a capsule or a hull. A capsule has no geometry.
static bool hits_general(const kb_single_tests *single, const kb_solid *solid,
                         const kb_geometry *geometry, kb_hit *hit) {
    const kb_convex_solid convex = {solid, geometry ? &geometry->hull : NULL};
    if (geometry)
        kb_intersect_hull(single->isa, single->ray, solid, convex.hull, hit);
    else
        kb_intersect_capsule(single->ray, solid, hit);
    return general_hit_counts(single->ray, single->query, convex, hit);
}

static bool hits_part(const kb_single_tests *single, const kb_solid *compound,
                      const kb_placed_form *part, kb_hit *hit) {
    const kb_solid record = kb_part_record(compound, part);
    if (!kb_intersect_solid(single->ray, &record, hit))
        return false;
    if (record.tag & KB_SOLID_GENERAL)
        return hits_general(single, &record, part->form.geometry, hit);
    return hit_counts(single->ray, single->query, (kb_convex_solid){&record, NULL}, hit);
}

// A part's pose has been rounded in proportion to the whole compound. The parts are tested with a
// copy of the ray that counts this among the errors of its origin, so that flush parts have no
// crack.
static void update_from_compound(const kb_single_tests *single, const kb_solid *solid,
                                 const kb_geometry *compound, const kb_hit *on_box) {
    kb_ray *ray = single->ray, copy = *ray;
    copy.origin_error += kb_magnitude(compound->size) * KB_LOCAL_ERROR;
    const kb_local_ray local = kb_ray_in_frame(ray, solid);
    uint32_t parts[KB_MAX_PARTS + KB_MAX_LANES];
    const uint32_t count = kb_general_kernels_for(single->isa)
                               ->list_parts(compound, &local, ray->t_max,
                                            KB_MARGIN_ORIGIN_ERRORS * on_box->epsilon, parts);
    for (uint32_t i = 0; i < count; i++) {
        kb_hit hit = *on_box;
        copy.t_max = ray->t_max;
        if (!hits_part(&(kb_single_tests){single->isa, &copy, single->query}, solid,
                       &compound->parts[parts[i]], &hit))
            continue;
        hit.t = kb_max(hit.t, on_box->t); // or culling by the box could change the result
        hit.t_interior = kb_max(hit.t_interior, hit.t);
        hit.primitive += kb_first_id(KB_PARTS_BY_BODY);
        hit.part = parts[i];
        if (hit.t <= ray->t_max)
            update_closest_hit(single->query, ray, &hit);
    }
}

static inline const kb_geometry *geometry_of(const kb_primitive_records *records,
                                             const kb_hit *hit) {
    return records->geometry ? records->geometry[hit->body] : NULL;
}

__attribute__((noinline)) static void update_from_general(const kb_single_tests *single,
                                                          const kb_solid *solid,
                                                          const kb_geometry *geometry,
                                                          kb_hit *hit) {
    if (geometry && geometry->parts)
        update_from_compound(single, solid, geometry, hit);
    else if (hits_general(single, solid, geometry, hit))
        update_closest_hit(single->query, single->ray, hit);
}

// Gives the hit its body and id, and says whether the ray sees that solid.
static inline bool sees_solid(const kb_ray *ray, const kb_primitive_records *records,
                              const kb_solid *solid, kb_hit *hit) {
    if (records->first_id == kb_first_id(KB_LISTED_SOLIDS)) {
        hit->primitive += records->first_id;
        hit->body = kb_listed_body(solid);
    }
    return passes_filter(ray, hit, solid->tag & KB_SOLID_LAYER);
}

static inline void update_from_solid(const kb_single_tests *single,
                                     const kb_primitive_records *records, const kb_solid *solid,
                                     kb_hit *hit) {
    if (solid->tag & KB_SOLID_GENERAL)
        update_from_general(single, solid, geometry_of(records, hit), hit);
    else if (hit_counts(single->ray, single->query, (kb_convex_solid){solid, NULL}, hit))
        update_closest_hit(single->query, single->ray, hit);
}

// ---- The rules for triangles ----

static float height_above_surface(const kb_ray_query *query, kb_vec3 point) {
    return kb_dot(kb_sub(point, query->surface_point), query->surface_normal);
}

// Does the triangle lie wholly below the ray's origin, measured from the start surface?
static bool triangle_is_below_origin(const kb_ray *ray, const kb_ray_query *query,
                                     const kb_triangle *triangle) {
    float highest = kb_max(
        height_above_surface(query, triangle->a),
        kb_max(height_above_surface(query, triangle->b), height_above_surface(query, triangle->c)));
    return ray->height < INFINITY && highest <= height_above_surface(query, ray->origin);
}

// The t at which a grazing ray meets a plane is mostly rounding error. This clamps it to the part
// of the ray that is in the triangle's AABB, so that no traversal can cull a triangle
// whose hit is the closest. Returns whether the hit is then in range, and still on the plane.
static bool clamp_to_aabb(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit) {
    kb_relative_aabb aabb = kb_relative_triangle_aabb(ray, kb_sub(triangle->a, ray->origin),
                                                      kb_sub(triangle->b, ray->origin),
                                                      kb_sub(triangle->c, ray->origin));
    const float low[3] = {aabb.low.x, aabb.low.y, aabb.low.z};
    const float high[3] = {aabb.high.x, aabb.high.y, aabb.high.z};
    const float direction[3] = {ray->direction.x, ray->direction.y, ray->direction.z};
    float entry = -INFINITY, exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float slope = fabsf(direction[axis]) > KB_LEAST_SLOPE ? direction[axis] : KB_LEAST_SLOPE;
        entry = kb_max(entry, kb_min(low[axis] / slope, high[axis] / slope));
        exit = kb_min(exit, kb_max(low[axis] / slope, high[axis] / slope));
    }
    hit->t = hit->t_interior = kb_clamp(hit->t, entry, exit);
    const float height = kb_dot(kb_sub(ray->origin, triangle->a), triangle->normal) +
                         hit->t * kb_dot(ray->direction, triangle->normal);
    return entry <= exit && fabsf(height) <= KB_PLANE_EPSILONS * aabb.epsilon && hit->t >= 0 &&
           hit->t <= ray->t_max;
}

// Rounding may have put the origin on the wrong side of a triangle, and a triangle has no inside
// that would show this. The right side is the one on which the query's free point lies.
__attribute__((noinline)) static bool resolve_degenerate_triangle(kb_ray *ray,
                                                                  const kb_ray_query *query,
                                                                  const kb_triangle *triangle,
                                                                  kb_hit *hit) {
    kb_vec3 from_corner = kb_sub(ray->origin, triangle->a);
    float height = kb_dot(from_corner, triangle->normal);
    float height_error = ray->origin_error +
                         kb_dot(kb_abs(from_corner), kb_abs(triangle->normal)) * KB_DISTANCE_ERROR;
    kb_vec3 free_point = ray->secondary ? query->free_point : ray->origin;
    float free_height = kb_dot(kb_sub(free_point, triangle->a), triangle->normal);
    bool leaves_on_free_side = fabsf(height) > height_error &&
                               height * kb_dot(ray->direction, triangle->normal) > 0 &&
                               height * free_height > 0;
    if (leaves_on_free_side && !ray->displaced)
        return false; // the usual case: a neighbour of the triangle that the ray starts from
    if (kb_triangle_distance_squared(triangle, ray->origin) <=
        (double)hit->epsilon * hit->epsilon) {
        ray->ambiguous |= ray->displaced;
        if (!ray->secondary && fabsf(height) <= height_error)
            return false; // a ray that the user starts on a triangle may leave it in any direction
        if (ray->secondary && fabsf(free_height) > height_error) {
            kb_vec3 normal = kb_scale(triangle->normal, free_height > 0 ? 1 : -1);
            if (kb_dot(ray->direction, normal) >= 0)
                return false;
            if (kb_dot(from_corner, normal) <= height_error &&
                !triangle_is_below_origin(ray, query, triangle)) {
                hit->t = hit->t_interior = 0;
                hit->normal = normal;
                return true;
            }
        }
    }
    return !isnan(hit->t) && clamp_to_aabb(ray, triangle, hit);
}

static inline void update_from_triangle(kb_ray *ray, kb_ray_query *query,
                                        const kb_primitive_records *records, kb_hit *hit) {
    const kb_triangle *triangle = &records->triangles[hit->primitive];
    hit->primitive = records->first_id + triangle->number;
    if (!triangle->has_area || !passes_filter(ray, hit, triangle->layer) ||
        (hit->t_interior == KB_DEGENERATE &&
         !resolve_degenerate_triangle(ray, query, triangle, hit)))
        return;
    if (!ray->any_hit_bit &&
        hit->t < ray->closest.t) { // the usual case, when the nearest come first
        ray->closest = ray->closest_interior = *hit;
        ray->t_max = kb_min(ray->t_max, hit->t);
    } else {
        update_closest_hit(query, ray, hit);
    }
}

// ---- The driver ----

static inline kb_ray *ray_of_test(kb_ray *rays, kb_test_list tests, uint32_t test) {
    return (kb_ray *)((float *)rays + tests.ray_offsets[test]);
}

// The capsules are put aside, to be tested a vector at a time.
static void test_solids(kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                        const kb_primitive_records *records, kb_test_list tests) {
    kb_test_results results;
    const uint32_t passed =
        kb_intersect_kernels_for(isa)->test_solids(rays, records->solids, tests, &results);
    uint32_t capsules = 0;
    for (uint32_t i = 0; i < passed; i++) {
        const uint32_t test = results.passed[i];
        kb_ray *ray = ray_of_test(rays, tests, test);
        kb_hit *hit = &results.hits[test];
        const kb_solid *solid = &records->solids[hit->primitive];
        if (!sees_solid(ray, records, solid, hit))
            continue;
        if (solid->tag & KB_SOLID_GENERAL && !geometry_of(records, hit))
            results.passed[capsules++] = test;
        else
            update_from_solid(&(kb_single_tests){isa, ray, &queries[ray->query]}, records, solid,
                              hit);
    }
    if (capsules == 0)
        return;
    kb_pad_list(results.passed, capsules);
    kb_general_kernels_for(isa)->test_capsules(rays, records->solids, tests, results.passed,
                                               capsules, results.hits);
    for (uint32_t i = 0; i < capsules; i++) {
        kb_ray *ray = ray_of_test(rays, tests, results.passed[i]);
        kb_hit *hit = &results.hits[results.passed[i]];
        const kb_convex_solid capsule = {&records->solids[hit->primitive - records->first_id],
                                         NULL};
        if (general_hit_counts(ray, &queries[ray->query], capsule, hit))
            update_closest_hit(&queries[ray->query], ray, hit);
    }
}

static void test_triangles(kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                           const kb_primitive_records *records, kb_test_list tests) {
    kb_test_results results;
    const uint32_t passed =
        kb_intersect_kernels_for(isa)->test_triangles(rays, records->triangles, tests, &results);
    for (uint32_t i = 0; i < passed; i++) {
        kb_ray *ray = ray_of_test(rays, tests, results.passed[i]);
        update_from_triangle(ray, &queries[ray->query], records, &results.hits[results.passed[i]]);
    }
}

void kb_test_primitives(kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                        kb_primitive_records records, kb_test_list tests) {
    for (uint32_t first = 0; first < tests.count; first += KB_TESTS_PER_PASS) {
        const kb_test_list pass = {tests.ray_offsets + first, tests.primitive_offsets + first,
                                   kb_min_u32(tests.count - first, KB_TESTS_PER_PASS)};
        if (records.solids)
            test_solids(isa, rays, queries, &records, pass);
        else
            test_triangles(isa, rays, queries, &records, pass);
    }
}

void kb_test_primitive(const kb_single_tests *single, const kb_primitive_records *records,
                       uint32_t index) {
    kb_ray *ray = single->ray;
    if (records->solids) {
        const kb_solid *solid = &records->solids[index];
        kb_hit hit = {.body = index, .primitive = index};
        if (kb_intersect_solid(ray, solid, &hit) && sees_solid(ray, records, solid, &hit))
            update_from_solid(single, records, solid, &hit);
        return;
    }
    kb_hit hit;
    if (kb_intersect_kernels_for(single->isa)
            ->test_triangle(ray, &records->triangles[index], &hit)) {
        hit.primitive = index;
        update_from_triangle(ray, single->query, records, &hit);
    }
}
