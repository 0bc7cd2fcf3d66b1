// Reflects one ray at a time. reflect.h explains the offset of the new origin.
#include "beams/reflect.h"

// Returns the offset from the hit point to the new origin, and may move the free point.
static kb_vec3 origin_offset(kb_vec3 *free_point, kb_vec3 previous_normal, kb_vec3 direction,
                             kb_vec3 point, const kb_hit *hit) {
    kb_vec3 to_free = kb_sub(*free_point, point);
    // The move stays within KB_LONGEST_OFFSET by dividing by at least this height.
    float least_height = kb_max(hit->epsilon, kb_magnitude(to_free) * (1 / KB_LONGEST_OFFSET));
    // The middle of this segment becomes the free point if it is safe, or higher than the old one.
    kb_vec3 to_middle = kb_scale(direction, hit->t * -0.5F);
    if (hit->t > hit->epsilon * KB_LONG_SEGMENT ||
        kb_dot(to_middle, hit->normal) > kb_dot(to_free, hit->normal)) {
        to_free = to_middle;
        *free_point = kb_add(point, to_free);
        least_height = hit->epsilon;
    }
    float height = kb_dot(to_free, hit->normal);
    float fraction = height > 0 ? hit->epsilon / kb_max(height, least_height) : 0;
    // 1 in a corner of 90 degrees or more, and 0 between two surfaces that face each other.
    float openness = 1 + kb_min(kb_dot(hit->normal, previous_normal), 0);
    float along_normal = (hit->epsilon - height * fraction) * openness * KB_NORMAL_OFFSET;
    return kb_add_scaled(kb_scale(to_free, fraction), hit->normal, along_normal);
}

static void reflect(kb_ray_batch *batch, const kb_active_list *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        kb_ray_query *query = &batch->queries[list->queries[i]];
        kb_ray *ray = kb_ray_at(batch, list->ray_offsets[i]);
        const kb_hit *hit = &ray->closest;

        kb_vec3 point = kb_add_scaled(ray->origin, ray->direction, hit->t);
        kb_vec3 offset =
            origin_offset(&query->free_point, query->surface_normal, ray->direction, point, hit);
        kb_vec3 reflected =
            kb_add_scaled(ray->direction, hit->normal, kb_dot(ray->direction, hit->normal) * -2);
        ray->direction = kb_scale(reflected, 1 / kb_length(reflected));
        ray->origin = kb_add(point, offset);
        ray->origin_error =
            kb_max(ray->origin_error, kb_max(kb_magnitude(ray->origin) * KB_POSITION_ERROR,
                                             hit->t * KB_DISTANCE_ERROR));
        float remaining = query->range - hit->t;
        ray->t_max = query->range = remaining > 0 ? remaining - kb_dot(offset, ray->direction) : 0;

        ray->height = 0;
        ray->rise = kb_dot(ray->direction, hit->normal);
        query->surface_point = point;
        query->surface_epsilon = hit->epsilon;
        query->surface_normal = hit->normal;
    }
}

const kb_reflect_kernels KB_KERNELS(kb_reflect_kernels) = {.reflect = reflect};
