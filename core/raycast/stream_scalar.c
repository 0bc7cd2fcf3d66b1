// The kernels of stream.h, for one query at a time. stream_simd.c is the SIMD form.
#include "raycast/stream.h"

static void next_intervals(kb_ray_batch *batch, const kb_active_list *active) {
    const kb_raycast_scene *scene = batch->scene;
    for (uint32_t i = 0; i < active->count; i++) {
        kb_ray_query *query = &batch->queries[active->queries[i]];
        const kb_ray *ray = kb_ray_at(batch, active->ray_offsets[i]);
        // Beyond t_outside the ray is outside the scene's bounding sphere.
        float t_outside = kb_length(kb_sub(ray->origin, scene->centre)) + scene->radius;
        float step = kb_max(query->t_step, t_outside * KB_LEAST_STEP_FRACTION);
        float t_min = query->t_min, t_max = kb_min(t_min + step, query->t_limit);
        query->t_min = t_max > t_outside + query->radius ? INFINITY : t_max;
        query->t_step = step * KB_STEP_GROWTH;

        // The traversal grows every AABB by this margin, which is the same as widening the ray.
        float margin = query->radius + ray->origin_error * KB_MARGIN_ORIGIN_ERRORS +
                       (t_max + query->radius) * KB_MARGIN_FRACTION;
        kb_vec3 d = ray->direction, o = ray->origin;
        kb_vec3 inverse = {copysignf(kb_inverse_slope(d.x), d.x),
                           copysignf(kb_inverse_slope(d.y), d.y),
                           copysignf(kb_inverse_slope(d.z), d.z)};
        kb_vec3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
        batch->traversal_rays[active->queries[i]] = (kb_traversal_ray){
            .inverse = inverse,
            .t_min = t_min,
            .low_bias = kb_add_scaled(bias, inverse, margin),
            .t_max = t_max,
            .high_bias = kb_add_scaled(bias, inverse, -margin),
            .skip = ray->skip,
        };
    }
}

static uint32_t list_single_rays(kb_ray_batch *batch, const uint32_t *work, uint32_t count) {
    kb_primitive_tests *tests = &batch->tests;
    count = kb_min_u32(count, KB_TESTS_PER_PASS);
    for (uint32_t i = 0; i < count; i++) {
        tests->ray_offsets[i] = kb_work_query(work[i]) * KB_RAY_FLOATS;
        tests->primitive_offsets[i] = kb_work_target(work[i]) * KB_PRIMITIVE_FLOATS;
    }
    return tests->count = count;
}

const kb_stream_kernels KB_KERNELS(kb_stream_kernels) = {next_intervals, list_single_rays};
