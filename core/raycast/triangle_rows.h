// One test of a ray against a triangle, with an axis or a corner in each lane. It gives the bits of
// intersect_triangle in intersect_scalar.c, which explains the formulas.
#pragma once

#include "raycast/ray.h"
#include "simd/rows.h"

// The dot product of `v` with each of three vectors, which are given as their x, y and z.
KB_INLINE kb_row kb_three_dots(const kb_row columns[3], kb_row v) {
    return columns[0] * v[0] + columns[1] * v[1] + columns[2] * v[2];
}

typedef struct kb_triangle_rows {
    kb_row a, b, c, normal;
} kb_triangle_rows;

// Returns whether the test passed. The hit's primitive is left to the caller.
KB_INLINE bool kb_intersect_triangle_by_rows(const kb_ray *ray, kb_triangle_rows triangle,
                                             uint32_t body, kb_hit *hit) {
    const kb_row zero = kb_row_splat(0), origin = kb_row_load(&ray->origin);
    const kb_row d = kb_row_load(&ray->direction), normal = triangle.normal;
    const kb_row a = triangle.a - origin, b = triangle.b - origin;
    const kb_row c = triangle.c - origin;
    const float slope = kb_row_dot(d, normal), distance = kb_row_dot(a, normal);

    const kb_row slopes = kb_row_abs(d);
    const kb_row across = kb_row_select(KB_SWIZZLE(slopes, 0, 0, 0) > KB_SWIZZLE(slopes, 2, 2, 2),
                                        (kb_row){-d[1], d[0], 0, 0}, (kb_row){0, -d[2], d[1], 0});
    const kb_row corners[3] = {
        {a[0], b[0], c[0], c[0]}, {a[1], b[1], c[1], c[1]}, {a[2], b[2], c[2], c[2]}};
    const kb_row edges = kb_row_cross(kb_three_dots(corners, across),
                                      kb_three_dots(corners, kb_row_cross(d, across)));
    const uint32_t inside =
        (uint32_t)kb_row_all(edges >= zero) | (uint32_t)kb_row_all(edges <= zero);
    const bool through = inside && fabsf(slope) >= KB_PARALLEL;
    const float t = through ? distance / slope : NAN;

    kb_row low = kb_row_min(kb_row_min(a, b), c), high = kb_row_max(kb_row_max(a, b), c);
    const kb_row epsilon =
        2 * ray->origin_error + kb_row_greatest(kb_row_max(-low, high)) * KB_LOCAL_ERROR;
    low -= epsilon;
    high += epsilon;
    const bool degenerate =
        (fabsf(distance) <= epsilon[0] && kb_row_all((low <= zero) & (zero <= high))) ||
        (through && !kb_row_all((low <= d * t) & (d * t <= high)));
    kb_row facing = kb_row_flip(normal, kb_row_splat(-slope));
    facing[3] = kb_bits_float(body);
    kb_row_store(KB_ROW_OF(hit, kb_hit, normal), facing);
    hit->t = t;
    hit->t_interior = degenerate ? KB_DEGENERATE : t;
    hit->epsilon = epsilon[0];
    return degenerate || (t >= 0 && t <= ray->t_max);
}
