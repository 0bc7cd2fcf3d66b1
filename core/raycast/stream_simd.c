// The kernels of stream.h, with a different query in each lane. stream_scalar.c is the twin.
#include "raycast/stream.h"
#include "simd/vectors.h"

KB_INLINE kb_floats inverse_slope(kb_floats slope) {
    return 1.0F / kb_lanes_max(kb_lanes_abs(slope), kb_splat(KB_LEAST_SLOPE));
}

static void next_intervals(kb_ray_batch *batch, const kb_active_list *active) {
    KB_ASSERT(kb_is_padded(active->queries, active->count));
    const kb_vec3 scene_centre = batch->scene->centre;
    const float scene_radius = batch->scene->radius;
    for (uint32_t i = 0, count = active->count; i < count; i += KB_LANES) {
        kb_ints query = kb_load_ints(active->queries + i);
        uint32_t query_offsets[KB_LANES], out_offsets[KB_LANES];
        kb_store_offsets(query_offsets, query * (uint32_t)KB_RAY_QUERY_FLOATS);
        kb_store_offsets(out_offsets, query * (uint32_t)KB_TRAVERSAL_RAY_FLOATS);
        const uint32_t *offsets = active->ray_offsets + i;
        kb_floats origin_error, unused, interval[4], filter[4];
        kb_wide3 o =
            kb_wide_load_rows(KB_ROW_OF(batch->rays, kb_ray, origin), offsets, &origin_error);
        kb_wide3 d = kb_wide_load_rows(KB_ROW_OF(batch->rays, kb_ray, direction), offsets, &unused);
        kb_load_rows(KB_ROW_OF(batch->rays, kb_ray, skip), offsets, filter);
        kb_load_rows(KB_ROW_OF(batch->queries, kb_ray_query, t_min), query_offsets, interval);
        kb_floats t_min = interval[0], t_step = interval[1], t_limit = interval[2];
        kb_floats radius = interval[3], skip = filter[0];

        kb_floats t_outside =
            kb_wide_length(kb_wide_sub(o, kb_wide_splat(scene_centre))) + scene_radius;
        kb_floats step = kb_lanes_max(t_step, t_outside * KB_LEAST_STEP_FRACTION);
        kb_floats t_max = kb_lanes_min(t_min + step, t_limit);
        interval[0] = kb_select(kb_greater(t_max, t_outside + radius), kb_splat(INFINITY), t_max);
        interval[1] = step * KB_STEP_GROWTH;
        kb_store_rows(KB_ROW_OF(batch->queries, kb_ray_query, t_min), query_offsets, interval);

        kb_floats margin =
            radius + origin_error * KB_MARGIN_ORIGIN_ERRORS + (t_max + radius) * KB_MARGIN_FRACTION;
        kb_wide3 inverse = {kb_flip(inverse_slope(d.x), d.x), kb_flip(inverse_slope(d.y), d.y),
                            kb_flip(inverse_slope(d.z), d.z)};
        kb_wide3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
        kb_traversal_ray *out = batch->traversal_rays;
        kb_wide_store_rows(KB_ROW_OF(out, kb_traversal_ray, inverse), out_offsets, inverse, t_min);
        kb_wide_store_rows(KB_ROW_OF(out, kb_traversal_ray, low_bias), out_offsets,
                           kb_wide_add_scaled(bias, inverse, margin), t_max);
        kb_wide_store_rows(KB_ROW_OF(out, kb_traversal_ray, high_bias), out_offsets,
                           kb_wide_add_scaled(bias, inverse, -margin), skip);
    }
}

static uint32_t list_single_rays(kb_ray_batch *batch, const uint32_t *work, uint32_t count) {
    KB_ASSERT(kb_is_padded(work, count));
    kb_primitive_tests *tests = &batch->tests;
    count = kb_min_u32(count, KB_TESTS_PER_PASS);
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints item = kb_load_ints(work + i);
        kb_store_ints(tests->ray_offsets + i, (item >> KB_WORK_SHIFT) * (uint32_t)KB_RAY_FLOATS);
        kb_store_ints(tests->primitive_offsets + i,
                      (item & KB_WORK_TARGET) * (uint32_t)KB_PRIMITIVE_FLOATS);
    }
    return tests->count = count;
}

const kb_stream_kernels KB_KERNELS(kb_stream_kernels) = {next_intervals, list_single_rays};
