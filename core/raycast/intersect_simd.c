// The primitive tests, with a different ray and primitive in each lane. intersect_scalar.c has the
// same functions in the same order, and explains the formulas.
//
// kb_load_rows reads one row from each lane's record, and transposes the rows into four vectors.
// kb_wide_load_rows returns the first three as a 3D vector, and the fourth through a pointer. Lists
// are padded with copies of their last entry, so the spare lanes of a last vector repeat its work.
#include "geometry/solid_lanes.h"
#include "raycast/intersect.h"
#include "raycast/triangle_rows.h"

typedef struct wide_ray {
    kb_wide3 origin, direction;
    kb_floats origin_error, t_max;
} wide_ray;

typedef struct wide_hit {
    kb_mask found;
    kb_wide3 normal;
    kb_floats t, t_interior, epsilon;
} wide_hit;

KB_INLINE wide_ray load_rays(const kb_ray *rays, const uint32_t *offsets) {
    wide_ray ray;
    ray.origin = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), offsets, &ray.origin_error);
    ray.direction = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), offsets, &ray.t_max);
    return ray;
}

KB_INLINE kb_floats inverse_slope(kb_floats slope) {
    return 1.0F / kb_lanes_max(kb_lanes_abs(slope), kb_splat(KB_LEAST_SLOPE));
}

// ---- Spheres and boxes ----

// `error` is the rounding error of `from_centre`, which the two shapes share.
KB_INLINE wide_hit intersect_sphere(const wide_ray *ray, const kb_wide_solid *sphere,
                                    kb_wide3 from_centre, kb_floats error) {
    const kb_floats zero = kb_splat(0);
    kb_floats radius = sphere->half.x;
    kb_floats t_closest = -kb_wide_dot(from_centre, ray->direction);
    kb_wide3 closest = kb_wide_add_scaled(from_centre, ray->direction, t_closest);
    kb_floats correction = -kb_wide_dot(closest, ray->direction);
    closest = kb_wide_add_scaled(closest, ray->direction, correction);
    kb_floats half_chord_squared = radius * radius - kb_wide_dot(closest, closest);
    kb_floats half_chord = kb_sqrt(kb_lanes_abs(half_chord_squared));
    kb_floats t = t_closest + correction - half_chord;
    return (wide_hit){
        .found = kb_and(kb_greater(t_closest, zero), kb_greater_equal(half_chord_squared, zero)),
        .normal = kb_wide_scale(kb_wide_add_scaled(closest, ray->direction, -half_chord),
                                inverse_slope(radius)),
        .t = t,
        .t_interior = t,
        .epsilon = error + (radius + t_closest) * KB_DISTANCE_ERROR,
    };
}

typedef struct slab {
    kb_floats slope, entry, early, late, exit;
} slab;

KB_INLINE slab cross_slab(kb_floats origin, kb_floats direction, kb_floats half,
                          kb_floats epsilon) {
    kb_floats slope = kb_lanes_abs(direction), inverse = inverse_slope(direction);
    kb_floats start = kb_flip(origin, direction);
    kb_floats entry = (-half - start) * inverse, t_epsilon = epsilon * inverse;
    kb_floats early = entry - t_epsilon, exit = (half - start) * inverse + t_epsilon;
    kb_mask parallel = kb_less(slope, kb_splat(KB_PARALLEL));
    return (slab){slope, kb_select(parallel, early, entry), early,
                  kb_select(parallel, early, entry + t_epsilon), exit};
}

KB_INLINE kb_floats face_rank(slab s, kb_floats t_tied) {
    return kb_select(kb_greater_equal(s.entry, t_tied), s.slope, kb_splat(-1));
}

KB_INLINE kb_wide3 against_ray(kb_wide3 normal, kb_floats slope) {
    return (kb_wide3){kb_flip(normal.x, -slope), kb_flip(normal.y, -slope),
                      kb_flip(normal.z, -slope)};
}

KB_INLINE wide_hit intersect_box(const wide_ray *ray, const kb_wide_solid *box,
                                 kb_wide3 from_centre, kb_floats error) {
    kb_wide3 o = kb_wide_to_local(box->axes, from_centre);
    kb_wide3 d = kb_wide_to_local(box->axes, ray->direction);

    // As kb_box_epsilons.
    kb_floats mixed =
        (kb_wide_magnitude(from_centre) + kb_wide_magnitude(box->half)) * KB_LOCAL_ERROR;
    error = kb_select(kb_has_tag(box->tag, KB_SOLID_TURNED), error + mixed, error);
    kb_wide3 epsilon =
        kb_wide_add_scaled((kb_wide3){error, error, error}, kb_wide_add(kb_wide_abs(o), box->half),
                           kb_splat(KB_LOCAL_ERROR));

    slab x = cross_slab(o.x, d.x, box->half.x, epsilon.x);
    slab y = cross_slab(o.y, d.y, box->half.y, epsilon.y);
    slab z = cross_slab(o.z, d.z, box->half.z, epsilon.z);
    kb_floats t = kb_lanes_max(kb_lanes_max(x.entry, y.entry), z.entry);
    kb_floats exit = kb_lanes_min(kb_lanes_min(x.exit, y.exit), z.exit);
    kb_floats early = kb_lanes_max(kb_lanes_max(x.early, y.early), z.early);

    kb_floats t_tied = t - kb_lanes_abs(t) * KB_LOCAL_ERROR;
    kb_mask on_y = kb_greater(face_rank(y, t_tied), face_rank(x, t_tied));
    kb_mask on_z =
        kb_greater(face_rank(z, t_tied), kb_lanes_max(face_rank(x, t_tied), face_rank(y, t_tied)));
    kb_wide3 axis =
        kb_wide_select(on_z, box->axes.z, kb_wide_select(on_y, box->axes.y, box->axes.x));
    kb_floats late = kb_select(on_z, kb_lanes_max(x.late, y.late),
                               kb_lanes_max(kb_select(on_y, x.late, y.late), z.late));
    kb_floats t_hit =
        kb_select(kb_has_tag(box->tag, KB_SOLID_GENERAL), early, kb_lanes_min(t, exit));
    return (wide_hit){
        .found = kb_less_equal(kb_lanes_max(early, kb_splat(0)), exit),
        .normal = against_ray(axis, kb_select(on_z, d.z, kb_select(on_y, d.y, d.x))),
        .t = t_hit,
        .t_interior = kb_lanes_max(t_hit, late),
        .epsilon = kb_select(on_z, epsilon.z, kb_select(on_y, epsilon.y, epsilon.x)),
    };
}

// Stores every lane's hit, from test `first` on, and appends only the tests that passed.
KB_INLINE uint32_t *record_hit(kb_test_results *results, uint32_t *end, uint32_t first,
                               uint32_t count, wide_hit hit, kb_ints primitive, kb_ints body) {
    static const uint32_t offsets[KB_MAX_LANES] = {0,  8,  16, 24, 32, 40,  48,  56,
                                                   64, 72, 80, 88, 96, 104, 112, 120};
    _Static_assert(KB_HIT_FLOATS == 8, "the offsets above are those of adjacent hits");
    const kb_floats second_row[4] = {hit.t, hit.t_interior, hit.epsilon, (kb_floats)primitive};
    kb_wide_store_rows(KB_ROW_OF(results->hits + first, kb_hit, normal), offsets, hit.normal,
                       (kb_floats)body);
    kb_store_rows(KB_ROW_OF(results->hits + first, kb_hit, t), offsets, second_row);
    return kb_append(end, kb_and(hit.found, kb_first_lanes(count - first)),
                     kb_lane_numbers() + first);
}

// Every lane is tested as a sphere and as a box, which costs less than sorting the tests by shape.
static uint32_t test_solids(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                            kb_test_results *results) {
    uint32_t *end = results->passed, count = tests.count;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        wide_ray ray = load_rays(rays, tests.ray_offsets + i);
        kb_wide_solid solid = kb_load_solids(solids, tests.primitive_offsets + i);
        kb_wide3 from_centre = kb_wide_sub(ray.origin, solid.centre);
        kb_floats error = ray.origin_error + kb_wide_magnitude(solid.centre) * KB_POSITION_ERROR;
        wide_hit sphere = intersect_sphere(&ray, &solid, from_centre, error);
        wide_hit box = intersect_box(&ray, &solid, from_centre, error);

        kb_mask is_sphere = kb_has_tag(solid.tag, KB_SOLID_SPHERE);
        wide_hit hit = {
            .found = kb_or(kb_and(is_sphere, sphere.found), kb_and_not(box.found, is_sphere)),
            .normal = kb_wide_select(is_sphere, sphere.normal, box.normal),
            .t = kb_select(is_sphere, sphere.t, box.t),
            .t_interior = kb_select(is_sphere, sphere.t_interior, box.t_interior),
            .epsilon = kb_select(is_sphere, sphere.epsilon, box.epsilon),
        };
        kb_ints body = kb_load_ints(tests.primitive_offsets + i) / (uint32_t)KB_PRIMITIVE_FLOATS;
        hit.found = kb_and(hit.found, kb_less_equal(hit.t, ray.t_max));
        end = record_hit(results, end, i, count, hit, body, body);
    }
    return (uint32_t)(end - results->passed);
}

// ---- Triangles ----

KB_INLINE kb_mask passes_through(kb_wide3 d, kb_wide3 a, kb_wide3 b, kb_wide3 c) {
    const kb_floats zero = kb_splat(0);
    kb_wide3 across = kb_wide_select(kb_greater(kb_lanes_abs(d.x), kb_lanes_abs(d.z)),
                                     (kb_wide3){-d.y, d.x, zero}, (kb_wide3){zero, -d.z, d.y});
    kb_wide3 up = kb_wide_cross(d, across);
    kb_floats ax = kb_wide_dot(a, across), bx = kb_wide_dot(b, across), cx = kb_wide_dot(c, across);
    kb_floats ay = kb_wide_dot(a, up), by = kb_wide_dot(b, up), cy = kb_wide_dot(c, up);
    kb_floats u = bx * cy - by * cx, v = cx * ay - cy * ax, w = ax * by - ay * bx;
    return kb_or(kb_greater_equal(kb_lanes_min(kb_lanes_min(u, v), w), zero),
                 kb_less_equal(kb_lanes_max(kb_lanes_max(u, v), w), zero));
}

KB_INLINE kb_mask is_between(kb_wide3 low, kb_wide3 p, kb_wide3 high) {
    kb_mask above = kb_and(kb_and(kb_less_equal(low.x, p.x), kb_less_equal(low.y, p.y)),
                           kb_less_equal(low.z, p.z));
    kb_mask below = kb_and(kb_and(kb_less_equal(p.x, high.x), kb_less_equal(p.y, high.y)),
                           kb_less_equal(p.z, high.z));
    return kb_and(above, below);
}

// The corners are relative to the ray's origin.
KB_INLINE wide_hit intersect_triangle(const wide_ray *ray, kb_wide3 a, kb_wide3 b, kb_wide3 c,
                                      kb_wide3 normal) {
    // As kb_relative_triangle_aabb.
    kb_wide3 low = kb_wide_lowest(kb_wide_lowest(a, b), c);
    kb_wide3 high = kb_wide_highest(kb_wide_highest(a, b), c);
    kb_floats epsilon =
        2.0F * ray->origin_error +
        kb_lanes_max(kb_wide_magnitude(low), kb_wide_magnitude(high)) * KB_LOCAL_ERROR;
    low = kb_wide_sub(low, (kb_wide3){epsilon, epsilon, epsilon});
    high = kb_wide_add(high, (kb_wide3){epsilon, epsilon, epsilon});

    kb_floats slope = kb_wide_dot(ray->direction, normal), distance = kb_wide_dot(a, normal);
    kb_mask through = kb_and(kb_greater_equal(kb_lanes_abs(slope), kb_splat(KB_PARALLEL)),
                             passes_through(ray->direction, a, b, c));
    kb_floats t = kb_select(through, distance / slope, kb_splat(NAN));
    kb_mask starts_on_it = kb_and(kb_less_equal(kb_lanes_abs(distance), epsilon),
                                  is_between(low, kb_wide_splat(kb_v3(0, 0, 0)), high));
    kb_mask grazes = kb_and_not(through, is_between(low, kb_wide_scale(ray->direction, t), high));
    kb_mask degenerate = kb_or(starts_on_it, grazes);
    kb_mask in_range = kb_and(kb_greater_equal(t, kb_splat(0)), kb_less_equal(t, ray->t_max));
    return (wide_hit){
        .found = kb_or(degenerate, in_range),
        .normal = against_ray(normal, slope),
        .t = t,
        .t_interior = kb_select(degenerate, kb_splat(KB_DEGENERATE), t),
        .epsilon = epsilon,
    };
}

static uint32_t test_triangles(const kb_ray *rays, const kb_triangle *triangles, kb_test_list tests,
                               kb_test_results *results) {
    uint32_t *end = results->passed, count = tests.count;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        wide_ray ray = load_rays(rays, tests.ray_offsets + i);
        const uint32_t *offsets = tests.primitive_offsets + i;
        kb_floats body, unused;
        kb_wide3 a = kb_wide_load_rows(KB_ROW_OF(triangles, kb_triangle, a), offsets, &unused);
        kb_wide3 b = kb_wide_load_rows(KB_ROW_OF(triangles, kb_triangle, b), offsets, &body);
        kb_wide3 c = kb_wide_load_rows(KB_ROW_OF(triangles, kb_triangle, c), offsets, &unused);
        kb_wide3 normal =
            kb_wide_load_rows(KB_ROW_OF(triangles, kb_triangle, normal), offsets, &unused);
        wide_hit hit =
            intersect_triangle(&ray, kb_wide_sub(a, ray.origin), kb_wide_sub(b, ray.origin),
                               kb_wide_sub(c, ray.origin), normal);
        kb_ints index = kb_load_ints(offsets) / (uint32_t)KB_PRIMITIVE_FLOATS;
        end = record_hit(results, end, i, count, hit, index, (kb_ints)body);
    }
    return (uint32_t)(end - results->passed);
}

static bool test_triangle(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit) {
    const kb_triangle_rows rows = {kb_row_load(&triangle->a), kb_row_load(&triangle->b),
                                   kb_row_load(&triangle->c), kb_row_load(&triangle->normal)};
    return kb_intersect_triangle_by_rows(ray, rows, triangle->body, hit);
}

const kb_intersect_kernels KB_KERNELS(kb_intersect_kernels) = {
    .test_solids = test_solids,
    .test_triangles = test_triangles,
    .test_triangle = test_triangle,
};
