// The steps of one ray that trace_scalar.c and single_scalar.c share, for one child or one triangle
// at a time. trace_lanes.h is the SIMD form.
#pragma once

#include "bvh/node_scalar.h"
#include "raycast/trace.h"

#define MISSED UINT32_MAX // the key of a child that the ray does not touch

static inline float inverse_of(float slope) {
    return copysignf(1 / kb_max(fabsf(slope), KB_LEAST_SLOPE), slope);
}

static inline void prepare(kb_traced_ray *to, const kb_traced_bvh *bvh, const kb_ray *ray) {
    const kb_vec3 o = ray->origin, d = ray->direction;
    const kb_vec3 inverse = {inverse_of(d.x), inverse_of(d.y), inverse_of(d.z)};
    const kb_vec3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
    float margin = ray->origin_error * KB_TRACE_ORIGIN_ERRORS;
    if (!bvh->triangle_leaves)
        margin += kb_min(ray->t_max, (kb_magnitude(o) + bvh->magnitude) * KB_FARTHEST_HIT) *
                  KB_MARGIN_FRACTION;
    to->inverse = inverse;
    to->t_max = fabsf(ray->t_max);
    to->low_bias = kb_add_scaled(bias, inverse, margin);
    to->skip = ray->skip - bvh->first_id;
    to->high_bias = kb_add_scaled(bias, inverse, -margin);
    to->depth = 1;

    const float origin[3] = {o.x, o.y, o.z}, direction[3] = {d.x, d.y, d.z};
    uint32_t z = fabsf(d.y) > fabsf(d.x);
    z = fabsf(d.z) > fabsf(direction[z]) ? 2 : z;
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t axis = (z + 1 + i) % 3;
        to->shear[i] = direction[axis] / direction[z];
        to->sheared_origin[i] = origin[axis] - to->shear[i] * origin[z];
        to->axes[i] = axis * KB_WIDTH;
    }
    to->axes[2] = z * KB_WIDTH;
    to->leaf_error = (ray->origin_error + bvh->magnitude * KB_POSITION_ERROR) * KB_LEAF_ERRORS;
}

// The slab test. It gives the t at which the ray enters the child.
static inline bool misses_child(const float *child, const kb_traced_ray *ray, float *entry) {
    const float inverse[3] = {ray->inverse.x, ray->inverse.y, ray->inverse.z};
    const float low_bias[3] = {ray->low_bias.x, ray->low_bias.y, ray->low_bias.z};
    const float high_bias[3] = {ray->high_bias.x, ray->high_bias.y, ray->high_bias.z};
    float near = 0, far = ray->t_max;
    for (size_t axis = 0; axis < 3; axis++) {
        float low = child[(KB_LOW + axis) * KB_WIDTH] * inverse[axis] - low_bias[axis];
        float high = child[(KB_HIGH + axis) * KB_WIDTH] * inverse[axis] - high_bias[axis];
        near = kb_max(kb_min(low, high), near);
        far = kb_min(kb_max(low, high), far);
    }
    *entry = near;
    return far < near;
}

// Finds the key of each child, and returns the least.
static inline uint32_t find_keys(const float *node, const kb_traced_ray *ray, uint32_t index_mask,
                                 uint32_t *keys) {
    uint32_t nearest = MISSED;
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        float entry;
        uint32_t missed = -(uint32_t)misses_child(node + lane, ray, &entry);
        keys[lane] = (kb_float_bits(entry) & ~index_mask) | kb_child_number(node + lane) | missed;
        nearest = kb_min_u32(keys[lane], nearest);
    }
    return nearest;
}

static inline bool may_hit_aabb(const float *child, const kb_traced_ray *ray) {
    float entry;
    const bool missed = misses_child(child, ray, &entry);
    return (kb_child_number(child) != ray->skip) & !missed;
}

// Might the ray's line pass through the triangle? The corners are sheared so that the line becomes
// the point (0, 0), as in Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", JCGT,
// 2013. That point is in the triangle if the edge functions u, v and w have the same sign. The
// tolerance keeps every triangle that the primitive test could accept.
static inline bool may_hit_triangle(const float *lane, const kb_traced_ray *ray) {
    float x[3], y[3];
    for (size_t i = 0; i < 3; i++) {
        const float *corner = lane + 3 * i * KB_WIDTH;
        float z = corner[ray->axes[2]];
        x[i] = ray->shear[0] * z + ray->sheared_origin[0] - corner[ray->axes[0]];
        y[i] = ray->shear[1] * z + ray->sheared_origin[1] - corner[ray->axes[1]];
    }
    const float u = x[1] * y[2] - y[1] * x[2], v = x[2] * y[0] - y[2] * x[0];
    const float w = x[0] * y[1] - y[0] * x[1], error = ray->leaf_error;
    const uint32_t label = kb_float_bits(lane[KB_LEAF_LABEL * KB_WIDTH]);
    const float tolerance = (kb_bits_float(label >> 1) + error) * (error * KB_EDGE_ERRORS);
    const bool inside = kb_min(-kb_min(kb_min(u, v), w), kb_max(kb_max(u, v), w)) <= tolerance;
    return inside & (kb_work_target(label) != ray->skip);
}

static inline const float *node_at(const kb_traced_bvh *bvh, size_t node) {
    return bvh->nodes + node * KB_AABB_COLUMNS * KB_WIDTH;
}

static inline const float *leaf_at(const kb_traced_bvh *bvh, size_t leaf) {
    if (!bvh->triangle_leaves)
        return node_at(bvh, leaf);
    return bvh->triangle_leaves + (leaf - bvh->first_leaf) * KB_LEAF_COLUMNS * KB_WIDTH;
}
