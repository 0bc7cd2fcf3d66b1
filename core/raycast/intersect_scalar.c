// The primitive tests, one at a time. intersect_simd.c has the same functions in the same order,
// and gives the same bits.
//
//     ray and sphere    The form that starts from the ray's closest point to the centre. Haines,
//                       Günther and Akenine-Möller, "Precision Improvements for Ray/Sphere
//                       Intersection", Ray Tracing Gems, 2019.
//     ray and box       The slab test, in the box's frame. Kay and Kajiya, "Ray Tracing Complex
//                       Scenes", SIGGRAPH 1986.
//     ray and triangle  A watertight test by 2D edge functions, after Woop, Benthin and Wald,
//                       "Watertight Ray/Triangle Intersection", JCGT, 2013. They shear the corners
//                       into 2D; this projects them on two vectors across the ray.
#include "raycast/intersect.h"

// ---- Spheres and boxes ----

// The textbook quadratic subtracts two squares of the distance to the sphere, and so loses a small
// sphere that is far away. Here the squares are no larger than the radius squared.
static bool intersect_sphere(const kb_ray *ray, const kb_solid *sphere, kb_hit *hit) {
    float radius = sphere->side[0].half;
    kb_vec3 from_centre = kb_sub(ray->origin, sphere->centre);
    float t_closest = -kb_dot(from_centre, ray->direction);
    kb_vec3 closest = kb_add_scaled(from_centre, ray->direction, t_closest);
    float correction = -kb_dot(closest, ray->direction); // the rounding error of t_closest
    closest = kb_add_scaled(closest, ray->direction, correction);
    float half_chord_squared = radius * radius - kb_dot(closest, closest);
    if (!(t_closest > 0 && half_chord_squared >= 0))
        return false;
    float half_chord = sqrtf(half_chord_squared);
    hit->t = hit->t_interior = t_closest + correction - half_chord;
    hit->normal =
        kb_scale(kb_add_scaled(closest, ray->direction, -half_chord), kb_inverse_slope(radius));
    hit->epsilon = ray->origin_error + kb_magnitude(sphere->centre) * KB_POSITION_ERROR +
                   (radius + t_closest) * KB_DISTANCE_ERROR;
    return true;
}

// Where a ray crosses a slab: the space between a box's two faces on one axis.
typedef struct slab {
    float slope;       // not negative
    float entry;       // the t at the near face
    float early, late; // the t an epsilon before the near face, and an epsilon after it
    float exit;        // the t an epsilon after the far face
} slab;

static slab cross_slab(float origin, float direction, float half, float epsilon) {
    float slope = fabsf(direction), inverse = kb_inverse_slope(direction);
    float start = signbit(direction) ? -origin : origin; // as if the ray moved toward +
    float entry = (-half - start) * inverse, t_epsilon = epsilon * inverse;
    float exit = (half - start) * inverse + t_epsilon;
    if (slope < KB_PARALLEL) // the ray may lie in the plane of either face, which counts as inside
        return (slab){slope, entry - t_epsilon, entry - t_epsilon, entry - t_epsilon, exit};
    return (slab){slope, entry, entry - t_epsilon, entry + t_epsilon, exit};
}

// Ranks a slab as the one whose face is hit: by its slope if the ray enters it last, and else -1.
static float face_rank(slab s, float t_tied) {
    return s.entry >= t_tied ? s.slope : -1;
}

// The normal or its negative, whichever points against a ray that has this slope along it.
static kb_vec3 against_ray(kb_vec3 normal, float slope) {
    return kb_scale(normal, copysignf(1, -slope));
}

static bool intersect_box(const kb_ray *ray, const kb_solid *box, kb_hit *hit) {
    kb_vec3 from_centre = kb_sub(ray->origin, box->centre);
    kb_vec3 o = kb_to_local(kb_solid_axes(box), from_centre);
    kb_vec3 d = kb_to_local(kb_solid_axes(box), ray->direction);
    kb_vec3 half = kb_solid_half(box), epsilon = kb_box_epsilons(ray, box, from_centre, o);
    const slab slabs[3] = {cross_slab(o.x, d.x, half.x, epsilon.x),
                           cross_slab(o.y, d.y, half.y, epsilon.y),
                           cross_slab(o.z, d.z, half.z, epsilon.z)};
    float t = kb_max(kb_max(slabs[0].entry, slabs[1].entry), slabs[2].entry);
    float exit = kb_min(kb_min(slabs[0].exit, slabs[1].exit), slabs[2].exit);
    float early = kb_max(kb_max(slabs[0].early, slabs[1].early), slabs[2].early);
    if (!(kb_max(early, 0) <= exit))
        return false;

    // At an edge or a corner several faces are entered last. The one most opposed to the ray wins.
    float t_tied = t - fabsf(t) * KB_LOCAL_ERROR;
    const float ranks[3] = {face_rank(slabs[0], t_tied), face_rank(slabs[1], t_tied),
                            face_rank(slabs[2], t_tied)};
    int face = ranks[1] > ranks[0];
    face = ranks[2] > ranks[face] ? 2 : face;

    hit->normal = against_ray(box->side[face].axis, face == 0 ? d.x : face == 1 ? d.y : d.z);
    hit->t = box->tag & KB_SOLID_GENERAL ? early : kb_min(t, exit); // see general.h
    hit->t_interior =
        kb_max(hit->t, kb_max(slabs[(face + 1) % 3].late, slabs[(face + 2) % 3].late));
    hit->epsilon = face == 0 ? epsilon.x : face == 1 ? epsilon.y : epsilon.z;
    return true;
}

bool kb_intersect_solid(const kb_ray *ray, const kb_solid *solid, kb_hit *hit) {
    bool found = solid->tag & KB_SOLID_SPHERE ? intersect_sphere(ray, solid, hit)
                                              : intersect_box(ray, solid, hit);
    return found && hit->t <= ray->t_max;
}

// Completes the hit of a test that passed, and appends the test to the list. Returns its new end.
static uint32_t *record_hit(kb_test_results *results, uint32_t *end, uint32_t test,
                            uint32_t primitive, uint32_t body) {
    results->hits[test].primitive = primitive;
    results->hits[test].body = body;
    results->hits[test].part = 0;
    *end = test;
    return end + 1;
}

static uint32_t test_solids(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                            kb_test_results *results) {
    uint32_t *end = results->passed, count = tests.count;
    for (uint32_t i = 0; i < count; i++) {
        const kb_ray *ray = &rays[tests.ray_offsets[i] / KB_RAY_FLOATS];
        uint32_t body = tests.primitive_offsets[i] / KB_PRIMITIVE_FLOATS;
        if (kb_intersect_solid(ray, &solids[body], &results->hits[i]))
            end = record_hit(results, end, i, body, body);
    }
    return (uint32_t)(end - results->passed);
}

// ---- Triangles ----

// Does the line through the origin along d pass through the triangle? The edge functions u, v and w
// say on which side of each edge it passes. Two triangles that share an edge compute the same two
// products for it, so no ray can pass between them.
static bool passes_through(kb_vec3 d, kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    const kb_vec3 choices[2] = {{0, -d.z, d.y}, {-d.y, d.x, 0}}; // a branch would be mispredicted
    kb_vec3 across = choices[fabsf(d.x) > fabsf(d.z)];
    kb_vec3 up = kb_cross(d, across);
    float ax = kb_dot(a, across), bx = kb_dot(b, across), cx = kb_dot(c, across);
    float ay = kb_dot(a, up), by = kb_dot(b, up), cy = kb_dot(c, up);
    float u = bx * cy - by * cx, v = cx * ay - cy * ax, w = ax * by - ay * bx;
    return kb_min(-kb_min(kb_min(u, v), w), kb_max(kb_max(u, v), w)) <= 0;
}

static bool is_between(kb_vec3 low, kb_vec3 p, kb_vec3 high) {
    return low.x <= p.x && low.y <= p.y && low.z <= p.z && p.x <= high.x && p.y <= high.y &&
           p.z <= high.z;
}

static bool intersect_triangle(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit) {
    kb_vec3 a = kb_sub(triangle->a, ray->origin), b = kb_sub(triangle->b, ray->origin);
    kb_vec3 c = kb_sub(triangle->c, ray->origin);
    kb_relative_aabb aabb = kb_relative_triangle_aabb(ray, a, b, c);
    float slope = kb_dot(ray->direction, triangle->normal), distance = kb_dot(a, triangle->normal);
    bool through = fabsf(slope) >= KB_PARALLEL && passes_through(ray->direction, a, b, c);
    float t = through ? distance / slope : NAN;
    bool starts_on_it =
        fabsf(distance) <= aabb.epsilon && is_between(aabb.low, kb_v3(0, 0, 0), aabb.high);
    // The t of a grazing ray can be so inexact that the hit point lies outside the AABB.
    bool grazes = through && !is_between(aabb.low, kb_scale(ray->direction, t), aabb.high);
    bool degenerate = starts_on_it || grazes;
    *hit = (kb_hit){.normal = against_ray(triangle->normal, slope),
                    .body = triangle->body,
                    .t = t,
                    .t_interior = degenerate ? KB_DEGENERATE : t,
                    .epsilon = aabb.epsilon};
    return degenerate || (t >= 0 && t <= ray->t_max);
}

static uint32_t test_triangles(const kb_ray *rays, const kb_triangle *triangles, kb_test_list tests,
                               kb_test_results *results) {
    uint32_t *end = results->passed, count = tests.count;
    for (uint32_t i = 0; i < count; i++) {
        const kb_ray *ray = &rays[tests.ray_offsets[i] / KB_RAY_FLOATS];
        uint32_t index = tests.primitive_offsets[i] / KB_PRIMITIVE_FLOATS;
        if (intersect_triangle(ray, &triangles[index], &results->hits[i]))
            end = record_hit(results, end, i, index, triangles[index].body);
    }
    return (uint32_t)(end - results->passed);
}

const kb_intersect_kernels KB_KERNELS(kb_intersect_kernels) = {
    .test_solids = test_solids,
    .test_triangles = test_triangles,
    .test_triangle = intersect_triangle,
};
