// The kernels of trace.h, for one child or one triangle at a time. trace_simd.c has the same
// functions in the same order. They only cull, so the two need not give the same bits.
#include "bvh/node_scalar.h"
#include "raycast/trace.h"

#define MISSED UINT32_MAX // the key of a child that the ray does not touch

// ---- Preparing a ray ----

static float inverse_of(float slope) {
    return copysignf(1 / kb_max(fabsf(slope), KB_LEAST_SLOPE), slope);
}

static void prepare(kb_traced_ray *to, const kb_traced_bvh *bvh, const kb_ray *ray) {
    const kb_vec3 o = ray->origin, d = ray->direction;
    const kb_vec3 inverse = {inverse_of(d.x), inverse_of(d.y), inverse_of(d.z)};
    const kb_vec3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
    float margin = ray->origin_error * KB_TRACE_ORIGIN_ERRORS;
    if (!bvh->triangle_leaves)
        margin += kb_min(ray->t_max, (kb_magnitude(o) + bvh->magnitude) * KB_FARTHEST_HIT) *
                  KB_MARGIN_FRACTION;
    to->inverse = inverse;
    to->t_max = ray->t_max;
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

// ---- One step of one ray ----

// The slab test. It gives the t at which the ray enters the child.
static inline bool touches_child(const float *child, const kb_traced_ray *ray, float *entry) {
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
    return near <= far;
}

// Pushes the keys of the children that the ray touches, with the nearest on top. The others are in
// no order. Returns the new top.
static inline uint32_t *push_children(const float *node, const kb_traced_ray *ray,
                                      uint32_t index_mask, uint32_t *top) {
    uint32_t nearest = MISSED;
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        float entry;
        uint32_t missed = touches_child(node + lane, ray, &entry) ? 0 : MISSED;
        uint32_t key = (kb_float_bits(entry) & ~index_mask) | kb_child_number(node + lane) | missed;
        *top = kb_max_u32(key, nearest);
        top += *top != MISSED;
        nearest = kb_min_u32(key, nearest);
    }
    *top = nearest;
    return top + (nearest != MISSED);
}

static inline uint32_t *list_aabbs(const float *leaf, const kb_traced_ray *ray, uint32_t tag,
                                   uint32_t *end) {
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        float entry;
        uint32_t primitive = kb_child_number(leaf + lane);
        *end = tag | primitive;
        end += touches_child(leaf + lane, ray, &entry) & (primitive != ray->skip);
    }
    return end;
}

// Might the ray's line pass through each triangle? The corners are sheared so that the line becomes
// the point (0, 0), as in Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", JCGT,
// 2013. That point is in the triangle if the edge functions u, v and w have the same sign. The
// tolerance keeps every triangle that the primitive test could accept.
static inline uint32_t *list_triangles(const float *leaf, const kb_traced_ray *ray, uint32_t tag,
                                       uint32_t *end) {
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        float x[3], y[3];
        for (size_t i = 0; i < 3; i++) {
            const float *corner = leaf + 3 * i * KB_WIDTH + lane;
            float z = corner[ray->axes[2]];
            x[i] = ray->shear[0] * z - corner[ray->axes[0]] + ray->sheared_origin[0];
            y[i] = ray->shear[1] * z - corner[ray->axes[1]] + ray->sheared_origin[1];
        }
        float u = x[1] * y[2] - y[1] * x[2], v = x[2] * y[0] - y[2] * x[0];
        float w = x[0] * y[1] - y[0] * x[1];
        float tolerance = (leaf[KB_LEAF_SIZE * KB_WIDTH + lane] + ray->leaf_error) *
                          (ray->leaf_error * KB_EDGE_ERRORS);
        bool inside = kb_min(-kb_min(kb_min(u, v), w), kb_max(kb_max(u, v), w)) <= tolerance;
        uint32_t triangle = kb_float_bits(leaf[KB_LEAF_NUMBER * KB_WIDTH + lane]);
        *end = tag | triangle;
        end += inside & (triangle != ray->skip);
    }
    return end;
}

// Keeps the keys that are not beyond t_max, and returns the new depth.
static inline uint32_t drop_farther(uint32_t *stack, uint32_t depth, uint32_t last_key) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t key = stack[kept] = stack[i];
        kept += key <= last_key;
    }
    return kept;
}

static const float *node_at(const kb_traced_bvh *bvh, size_t node) {
    return bvh->nodes + node * KB_AABB_COLUMNS * KB_WIDTH;
}

static const float *triangles_at(const kb_traced_bvh *bvh, size_t leaf) {
    return bvh->triangle_leaves + (leaf - bvh->first_leaf) * KB_LEAF_COLUMNS * KB_WIDTH;
}

// ---- A batch ----

static void start(kb_trace *trace, const kb_ray *rays, const uint32_t *listed, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        kb_ray_slot *slot = &trace->slots[listed[i]];
        prepare(&slot->ray, &trace->bvh, &rays[listed[i]]);
        slot->stack[0] = trace->bvh.index_mask;
    }
}

static void visit_nodes(kb_trace *trace, uint32_t *work, uint32_t count) {
    const uint32_t index_mask = trace->bvh.index_mask;
    for (uint32_t i = 0; i < count; i++) {
        kb_ray_slot *slot = &trace->slots[kb_work_query(work[i])];
        const uint32_t *top = push_children(node_at(&trace->bvh, kb_work_target(work[i])),
                                            &slot->ray, index_mask, slot->stack + slot->ray.depth);
        slot->ray.depth = (uint32_t)(--top - slot->stack);
        if (slot->ray.depth > KB_SHORT_STACK) {
            trace->overflowed.items[trace->overflowed.count++] = kb_work_query(work[i]);
            top = slot->stack;
        }
        work[i] = (work[i] & ~KB_WORK_TARGET) | (*top & index_mask);
    }
}

static void sort_by_kind(kb_trace *trace, const uint32_t *work, uint32_t count) {
    const uint32_t first_leaf = trace->bvh.first_leaf, done = trace->bvh.index_mask;
    uint32_t nodes = trace->at_nodes.count, leaves = trace->at_leaves.count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t item = work[i], next = kb_work_target(item);
        trace->at_nodes.items[nodes] = trace->at_leaves.items[leaves] = item;
        nodes += next < first_leaf;
        leaves += (next >= first_leaf) & (next != done);
    }
    trace->at_nodes.count = nodes;
    trace->at_leaves.count = leaves;
}

static uint32_t visit_leaves(const kb_trace *trace, const uint32_t *work, uint32_t count,
                             uint32_t *candidates) {
    const kb_traced_bvh *bvh = &trace->bvh;
    uint32_t *end = candidates;
    for (uint32_t i = 0; i < count; i++) {
        const kb_traced_ray *ray = &trace->slots[kb_work_query(work[i])].ray;
        const uint32_t leaf = kb_work_target(work[i]), tag = work[i] - leaf;
        end = bvh->triangle_leaves ? list_triangles(triangles_at(bvh, leaf), ray, tag, end)
                                   : list_aabbs(node_at(bvh, leaf), ray, tag, end);
    }
    return (uint32_t)(end - candidates);
}

static void pop_nearer(kb_trace *trace, const kb_ray *rays, uint32_t *work, uint32_t count) {
    const uint32_t index_mask = trace->bvh.index_mask;
    for (uint32_t i = 0; i < count; i++) {
        kb_ray_slot *slot = &trace->slots[kb_work_query(work[i])];
        const kb_ray *ray = &rays[kb_work_query(work[i])];
        uint32_t depth = trace->any_hit && kb_has_hit(ray) ? 1 : slot->ray.depth;
        slot->ray.t_max = fabsf(ray->t_max);
        slot->ray.depth =
            drop_farther(slot->stack, depth, kb_float_bits(slot->ray.t_max) | index_mask) - 1;
        work[i] = (work[i] & ~KB_WORK_TARGET) | (slot->stack[slot->ray.depth] & index_mask);
    }
}

// ---- One ray ----

static void start_single(kb_single_trace *trace, const kb_traced_bvh *bvh, const kb_ray *ray) {
    prepare(&trace->ray, bvh, ray);
    trace->stack[0] = bvh->root;
}

static uint32_t next_candidates(kb_single_trace *trace, const kb_traced_bvh *bvh, float t_max) {
    kb_traced_ray *ray = &trace->ray;
    ray->t_max = fabsf(t_max);
    const uint32_t last_key = kb_float_bits(ray->t_max) | bvh->index_mask;
    uint32_t *top = trace->stack + ray->depth, *end = trace->candidates;
    while (top > trace->stack && end == trace->candidates) {
        const uint32_t key = *--top, index = key & bvh->index_mask;
        if (key > last_key)
            continue;
        if (index >= bvh->first_leaf && bvh->triangle_leaves) {
            end = list_triangles(triangles_at(bvh, index), ray, 0, end);
            continue;
        }
        float moved[KB_AABB_COLUMNS * KB_MAX_LANES];
        if (bvh->moved)
            kb_move_node(bvh->moved, index, bvh->motion, moved);
        const float *node = bvh->moved ? moved : node_at(bvh, index);
        if (index >= bvh->first_leaf)
            end = list_aabbs(node, ray, 0, end);
        else
            top = push_children(node, ray, bvh->index_mask, top);
    }
    ray->depth = (uint32_t)(top - trace->stack);
    return (uint32_t)(end - trace->candidates);
}

const kb_trace_kernels KB_KERNELS(kb_trace_kernels) = {
    start, visit_nodes, sort_by_kind, visit_leaves, pop_nearer, start_single, next_candidates,
};
