// The steps of one ray that trace_simd.c and single_simd.c share, with one child of a node, or one
// triangle of a leaf, in each lane. trace_steps.h is the scalar twin, and explains the formulas.
#pragma once

#include "bvh/node_lanes.h"
#include "raycast/trace.h"
#include "simd/rows.h"
#include "simd/vectors.h"

#define MISSED UINT32_MAX             // the greatest unsigned integer, and the signed -1
#define VECTORS (KB_WIDTH / KB_LANES) // in one column of a node
#define LEAF_FLOATS (KB_LEAF_COLUMNS * KB_WIDTH)

// With an axis in each lane.
KB_INLINE void prepare(kb_traced_ray *to, const kb_traced_bvh *bvh, const kb_ray *ray) {
    const kb_row o = kb_row_load(&ray->origin), d = kb_row_load(&ray->direction);
    const kb_row slope = kb_row_abs(d);
    const kb_row inverse = kb_row_flip(1.0F / kb_row_max(slope, kb_row_splat(KB_LEAST_SLOPE)), d);
    float margin = ray->origin_error * KB_TRACE_ORIGIN_ERRORS;
    if (!bvh->triangle_leaves)
        margin += kb_min(ray->t_max,
                         (kb_row_greatest(kb_row_abs(o))[0] + bvh->magnitude) * KB_FARTHEST_HIT) *
                  KB_MARGIN_FRACTION;
    kb_row_store(KB_ROW_OF(to, kb_traced_ray, inverse), inverse);
    kb_row_store(KB_ROW_OF(to, kb_traced_ray, low_bias), (o + margin) * inverse);
    kb_row_store(KB_ROW_OF(to, kb_traced_ray, high_bias), (o - margin) * inverse);
    to->t_max = fabsf(ray->t_max);
    to->skip = ray->skip - bvh->first_id;

    static const uint8_t axes_after[4] = {1, 2, 0, 1};
    const float *origin = KB_ROW_OF(ray, kb_ray, origin);
    const float *direction = KB_ROW_OF(ray, kb_ray, direction);
    const size_t z = (size_t)__builtin_ctz(kb_row_bits(slope == kb_row_greatest(slope)) | 4);
    for (size_t i = 0; i < 2; i++) {
        const size_t axis = axes_after[z + i];
        to->shear[i] = direction[axis] / direction[z];
        to->sheared_origin[i] = origin[axis] - to->shear[i] * origin[z];
        to->axes[i] = (uint32_t)(axis * KB_WIDTH);
    }
    to->axes[2] = (uint32_t)(z * KB_WIDTH);
    to->leaf_error = (ray->origin_error + bvh->magnitude * KB_POSITION_ERROR) * KB_LEAF_ERRORS;
}

// Floats that are not negative have the same order as their bits, and a negative float is a
// negative integer. No more is needed here, and integer minima are faster on most CPUs.
KB_INLINE void clip_to_slab(const float *lanes, size_t axis, float inverse, float low_bias,
                            float high_bias, kb_ints *near, kb_ints *far) {
    kb_ints low = (kb_ints)kb_approximate_multiply_subtract(
        kb_load(lanes + (KB_LOW + axis) * KB_WIDTH), kb_splat(inverse), kb_splat(low_bias));
    kb_ints high = (kb_ints)kb_approximate_multiply_subtract(
        kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH), kb_splat(inverse), kb_splat(high_bias));
    *near = kb_signed_max(kb_signed_min(low, high), *near);
    *far = kb_signed_min(kb_signed_max(low, high), *far);
}

KB_INLINE kb_mask misses_child(const float *lanes, const kb_traced_ray *ray, kb_ints *entry) {
    kb_ints near = kb_splat_int(0), far = (kb_ints)kb_splat(ray->t_max);
    clip_to_slab(lanes, 0, ray->inverse.x, ray->low_bias.x, ray->high_bias.x, &near, &far);
    clip_to_slab(lanes, 1, ray->inverse.y, ray->low_bias.y, ray->high_bias.y, &near, &far);
    clip_to_slab(lanes, 2, ray->inverse.z, ray->low_bias.z, ray->high_bias.z, &near, &far);
    *entry = near;
    return kb_ints_less(far, near);
}

// The least key is returned in every lane.
KB_INLINE kb_ints find_keys(const float *node, const kb_traced_ray *ray, uint32_t index_mask,
                            kb_ints keys[VECTORS]) {
    kb_ints nearest = kb_splat_int(MISSED);
    for (size_t v = 0; v < VECTORS; v++) {
        kb_ints entry;
        kb_mask missed = misses_child(node + v * KB_LANES, ray, &entry);
        keys[v] = kb_or_where(missed, (entry & ~index_mask) | kb_children(node + v * KB_LANES),
                              kb_splat_int(MISSED));
        nearest = v == 0 ? keys[v] : kb_unsigned_min(nearest, keys[v]);
    }
    return kb_least_in_all_lanes(nearest);
}

KB_INLINE kb_mask may_hit_aabb(const float *lanes, const kb_traced_ray *ray) {
    kb_ints entry;
    kb_mask left_out = kb_or(misses_child(lanes, ray, &entry),
                             kb_ints_equal(kb_children(lanes), kb_splat_int(ray->skip)));
    return kb_and_not(kb_first_lanes(KB_LANES), left_out);
}

KB_INLINE kb_floats edge_function(const kb_floats *x, const kb_floats *y, size_t from, size_t to) {
    return kb_approximate_multiply_subtract(x[from], y[to], y[from] * x[to]);
}

KB_INLINE kb_mask may_hit_triangle(const float *lanes, const kb_traced_ray *ray) {
    const float *const columns[3] = {lanes + ray->axes[0], lanes + ray->axes[1],
                                     lanes + ray->axes[2]};
    kb_floats x[3], y[3];
    for (size_t i = 0, corner = 0; i < 3; i++, corner += 3 * KB_WIDTH) {
        kb_floats z = kb_load(columns[2] + corner);
        x[i] = kb_approximate_multiply_add(kb_splat(ray->shear[0]), z,
                                           kb_splat(ray->sheared_origin[0])) -
               kb_load(columns[0] + corner);
        y[i] = kb_approximate_multiply_add(kb_splat(ray->shear[1]), z,
                                           kb_splat(ray->sheared_origin[1])) -
               kb_load(columns[1] + corner);
    }
    const kb_floats u = edge_function(x, y, 1, 2), v = edge_function(x, y, 2, 0);
    const kb_floats w = edge_function(x, y, 0, 1), error = kb_splat(ray->leaf_error);
    const kb_ints labels = (kb_ints)kb_load(lanes + KB_LEAF_LABEL * KB_WIDTH);
    const kb_floats tolerance = ((kb_floats)(labels >> 1) + error) * (error * KB_EDGE_ERRORS);
    const kb_mask inside =
        kb_less_equal(kb_approximate_min(-kb_approximate_min(kb_approximate_min(u, v), w),
                                         kb_approximate_max(kb_approximate_max(u, v), w)),
                      tolerance);
    return kb_and_not(inside, kb_ints_equal(labels & KB_WORK_TARGET, kb_splat_int(ray->skip)));
}

KB_INLINE void prefetch(const float *from, size_t floats) {
    for (size_t i = 0; i < floats; i += KB_CACHE_LINE / sizeof(float))
        __builtin_prefetch(from + i);
}
