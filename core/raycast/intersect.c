// The closest-hit update, and at the end of this file the driver of the primitive tests. No
// decision here depends on the order in which the kernels report their hits.
#include "raycast/intersect.h"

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

// ---- The rules for spheres and boxes ----

// In epsilons. A secondary ray that starts no deeper than this in a solid is there because of
// rounding, and hits the solid at t = 0. A deeper one is really inside, and ignores the solid.
static const float rounding_depth = 16;

// How far the solid's highest point lies above a plane.
static float top_above_plane(const kb_solid *solid, kb_vec3 point, kb_vec3 normal) {
    float support =
        solid->tag & KB_SOLID_SPHERE
            ? solid->side[0].half
            : kb_dot(kb_abs(kb_to_local(kb_solid_axes(solid), normal)), kb_solid_half(solid));
    return kb_dot(kb_sub(solid->centre, point), normal) + support;
}

// A ray that leaves a surface cannot hit a solid that lies wholly below that surface. Such a hit is
// on a flush neighbour, and exists only because faces reach an epsilon past their edges.
static bool solid_is_below_surface(const kb_ray *ray, const kb_ray_query *query,
                                   const kb_solid *solid, const kb_hit *hit) {
    if (ray->height == INFINITY)
        return false;
    float tolerance = 2 * (query->surface_epsilon + hit->epsilon);
    if (ray->height + hit->t * ray->rise > 2 * tolerance)
        return false;
    return top_above_plane(solid, query->surface_point, query->surface_normal) <= tolerance;
}

bool kb_hits_internal_edge(const kb_ray *ray, const kb_scene *scene) {
    const kb_hit *edge = &ray->closest, *face = &ray->closest_interior;
    kb_vec3 point = kb_add_scaled(ray->origin, ray->direction, face->t);
    if (kb_dot(edge->normal, face->normal) >= 0.999F)
        return false; // both hits give the same normal
    return face->t - edge->t <= face->epsilon ||
           top_above_plane(kb_solid_with_id(scene, edge->primitive), point, face->normal) <=
               2 * (edge->epsilon + face->epsilon);
}

// Each resolve_degenerate function corrects a degenerate hit, and says whether it counts.

// The kernel has already checked that the ray moves toward the sphere's centre.
static bool resolve_degenerate_sphere(const kb_ray *ray, const kb_solid *sphere, kb_hit *hit) {
    kb_vec3 from_centre = kb_sub(ray->origin, sphere->centre);
    hit->normal = kb_normalize(from_centre);
    float depth = sphere->side[0].half - kb_length(from_centre);
    return depth <= hit->epsilon * (ray->secondary ? rounding_depth : 1);
}

// A ray that starts in or on a box hits the face nearest to its origin, if it moves inward there.
// The slab test cannot find that face: a ray that grazes a face entered its slab far back.
static bool resolve_degenerate_box(const kb_ray *ray, const kb_solid *box, kb_hit *hit) {
    kb_vec3 from_centre = kb_sub(ray->origin, box->centre);
    kb_vec3 e =
        kb_box_epsilons(ray, box, from_centre, kb_to_local(kb_solid_axes(box), from_centre));
    const float epsilons[3] = {e.x, e.y, e.z};
    float entry_depth = INFINITY, exit_depth = INFINITY, entry_slope = 0;
    for (int axis = 0; axis < 3; axis++) {
        float slope = kb_dot(box->side[axis].axis, ray->direction);
        if (fabsf(slope) < KB_PARALLEL)
            continue;
        kb_vec3 normal = kb_scale(box->side[axis].axis, slope < 0 ? 1 : -1);
        float out = kb_dot(normal, from_centre), depth = box->side[axis].half - out;
        exit_depth = kb_min(exit_depth, box->side[axis].half + out);
        if (depth < entry_depth || (depth == entry_depth && fabsf(slope) > entry_slope)) {
            entry_depth = depth;
            entry_slope = fabsf(slope);
            hit->normal = normal;
            hit->epsilon = epsilons[axis];
        }
    }
    if (ray->secondary)
        return entry_depth <= exit_depth && entry_depth <= hit->epsilon * rounding_depth;
    return entry_depth < exit_depth && entry_depth <= hit->epsilon;
}

static inline void update_from_solid(kb_ray *ray, kb_ray_query *query,
                                     const kb_primitive_records *records, kb_hit *hit) {
    const kb_solid *solid = &records->solids[hit->primitive];
    if (records->first_id == kb_first_id(KB_LISTED_SOLIDS)) {
        hit->primitive += records->first_id;
        hit->body = kb_listed_body(solid);
    }
    if (!passes_filter(ray, hit, solid->tag & KB_SOLID_LAYER))
        return;
    if (hit->t_interior == KB_DEGENERATE) {
        hit->t = hit->t_interior = 0;
        if (!(solid->tag & KB_SOLID_SPHERE ? resolve_degenerate_sphere(ray, solid, hit)
                                           : resolve_degenerate_box(ray, solid, hit)))
            return;
    }
    if (!solid_is_below_surface(ray, query, solid, hit))
        update_closest_hit(query, ray, hit);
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
// whose hit is the closest. Returns whether the hit is then in range.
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
    return entry <= exit && hit->t >= 0 && hit->t <= ray->t_max;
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

void kb_test_primitives(kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                        kb_primitive_records records, kb_test_list tests) {
    const kb_intersect_kernels *kernels = kb_intersect_kernels_for(isa);
    kb_test_results results;
    for (uint32_t first = 0; first < tests.count; first += KB_TESTS_PER_PASS) {
        const kb_test_list pass = {tests.ray_offsets + first, tests.primitive_offsets + first,
                                   kb_min_u32(tests.count - first, KB_TESTS_PER_PASS)};
        uint32_t passed = records.solids
                              ? kernels->test_solids(rays, records.solids, pass, &results)
                              : kernels->test_triangles(rays, records.triangles, pass, &results);
        for (uint32_t i = 0; i < passed; i++) {
            kb_ray *ray = (kb_ray *)((float *)rays + pass.ray_offsets[results.passed[i]]);
            kb_hit *hit = &results.hits[results.passed[i]];
            if (records.solids)
                update_from_solid(ray, &queries[ray->query], &records, hit);
            else
                update_from_triangle(ray, &queries[ray->query], &records, hit);
        }
    }
}

void kb_test_primitive(const kb_single_tests *single, const kb_primitive_records *records,
                       uint32_t index) {
    kb_ray *ray = single->ray;
    kb_hit hit;
    if (records->solids) {
        if (!kb_intersect_solid(ray, &records->solids[index], &hit))
            return;
        hit.primitive = hit.body = index;
        update_from_solid(ray, single->query, records, &hit);
    } else if (single->kernels->test_triangle(ray, &records->triangles[index], &hit)) {
        hit.primitive = index;
        update_from_triangle(ray, single->query, records, &hit);
    }
}
