// Reflects a different ray in each lane. reflect_scalar.c has the same functions in the same order,
// and explains the formulas.
#include "beams/reflect.h"
#include "simd/vectors.h"

typedef struct wide_hit {
    kb_wide3 normal;
    kb_floats t, epsilon;
} wide_hit;

KB_INLINE kb_wide3 origin_offset(kb_wide3 *free_point, kb_wide3 previous_normal, kb_wide3 direction,
                                 kb_wide3 point, const wide_hit *hit) {
    const kb_floats zero = kb_splat(0);
    kb_wide3 to_free = kb_wide_sub(*free_point, point);
    kb_floats least_height =
        kb_lanes_max(hit->epsilon, kb_wide_magnitude(to_free) * (1 / KB_LONGEST_OFFSET));
    kb_wide3 to_middle = kb_wide_scale(direction, hit->t * -0.5F);
    kb_mask use_middle =
        kb_or(kb_greater(hit->t, hit->epsilon * KB_LONG_SEGMENT),
              kb_greater(kb_wide_dot(to_middle, hit->normal), kb_wide_dot(to_free, hit->normal)));
    to_free = kb_wide_select(use_middle, to_middle, to_free);
    *free_point = kb_wide_select(use_middle, kb_wide_add(point, to_free), *free_point);
    least_height = kb_select(use_middle, hit->epsilon, least_height);

    kb_floats height = kb_wide_dot(to_free, hit->normal);
    kb_floats fraction = kb_select(kb_greater(height, zero),
                                   hit->epsilon / kb_lanes_max(height, least_height), zero);
    kb_floats openness = 1.0F + kb_lanes_min(kb_wide_dot(hit->normal, previous_normal), zero);
    kb_floats along_normal = (hit->epsilon - height * fraction) * openness * KB_NORMAL_OFFSET;
    return kb_wide_add_scaled(kb_wide_scale(to_free, fraction), hit->normal, along_normal);
}

// The spare lanes of the last vector repeat the last query, and store the same values to it.
static void reflect(kb_ray_batch *batch, const kb_active_list *list) {
    KB_ASSERT(kb_is_padded(list->queries, list->count));
    const kb_floats zero = kb_splat(0);
    kb_ray *rays = batch->rays;
    kb_ray_query *queries = batch->queries;
    for (uint32_t i = 0, count = list->count; i < count; i += KB_LANES) {
        const uint32_t *ray_offsets = list->ray_offsets + i;
        uint32_t query_offsets[KB_LANES];
        kb_store_offsets(query_offsets,
                         kb_load_ints(list->queries + i) * (uint32_t)KB_RAY_QUERY_FLOATS);
        kb_floats error, range, unused, row[4];
        kb_wide3 origin = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), ray_offsets, &error);
        kb_wide3 direction =
            kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), ray_offsets, &unused);
        kb_wide3 normal =
            kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, closest.normal), ray_offsets, &unused);
        kb_load_rows(KB_ROW_OF(rays, kb_ray, closest.t), ray_offsets, row);
        const wide_hit hit = {.normal = normal, .t = row[0], .epsilon = row[2]};
        kb_wide3 free_point =
            kb_wide_load_rows(KB_ROW_OF(queries, kb_ray_query, free_point), query_offsets, &range);
        kb_wide3 previous_normal = kb_wide_load_rows(
            KB_ROW_OF(queries, kb_ray_query, surface_normal), query_offsets, &unused);

        kb_wide3 point = kb_wide_add_scaled(origin, direction, hit.t);
        kb_wide3 offset = origin_offset(&free_point, previous_normal, direction, point, &hit);
        kb_wide3 reflected =
            kb_wide_add_scaled(direction, normal, kb_wide_dot(direction, normal) * -2.0F);
        direction = kb_wide_scale(reflected, 1.0F / kb_wide_length(reflected));
        origin = kb_wide_add(point, offset);
        error = kb_lanes_max(error, kb_lanes_max(kb_wide_magnitude(origin) * KB_POSITION_ERROR,
                                                 hit.t * KB_DISTANCE_ERROR));
        kb_floats remaining = range - hit.t;
        range = kb_select(kb_greater(remaining, zero), remaining - kb_wide_dot(offset, direction),
                          zero);

        kb_wide_store_rows(KB_ROW_OF(rays, kb_ray, origin), ray_offsets, origin, error);
        kb_wide_store_rows(KB_ROW_OF(rays, kb_ray, direction), ray_offsets, direction, range);
        const kb_floats height_and_rise[4] = {zero, kb_wide_dot(direction, normal), zero, zero};
        kb_store_rows(KB_ROW_OF(rays, kb_ray, height), ray_offsets, height_and_rise);
        kb_wide_store_rows(KB_ROW_OF(queries, kb_ray_query, free_point), query_offsets, free_point,
                           range);
        kb_wide_store_rows(KB_ROW_OF(queries, kb_ray_query, surface_point), query_offsets, point,
                           hit.epsilon);
        kb_wide_store_rows(KB_ROW_OF(queries, kb_ray_query, surface_normal), query_offsets, normal,
                           hit.epsilon); // the fourth float is unused
    }
}

const kb_reflect_kernels KB_KERNELS(kb_reflect_kernels) = {.reflect = reflect};
