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

// ---- One step of one ray ----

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

// Pushes the children that were touched, except the nearest. Returns the new depth.
static inline uint32_t push_others(uint32_t *stack, uint32_t depth, const uint32_t *keys,
                                   uint32_t nearest) {
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        stack[depth] = keys[lane];
        depth += (int32_t)nearest < (int32_t)keys[lane];
    }
    return depth;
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

// Keeps the keys that are not beyond t_max, and returns the new depth.
static inline uint32_t drop_farther(uint32_t *stack, uint32_t depth, float t_max,
                                    uint32_t index_mask) {
    const uint32_t last_key = kb_float_bits(t_max) | index_mask;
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

static const float *leaf_at(const kb_traced_bvh *bvh, size_t leaf) {
    if (!bvh->triangle_leaves)
        return node_at(bvh, leaf);
    return bvh->triangle_leaves + (leaf - bvh->first_leaf) * KB_LEAF_COLUMNS * KB_WIDTH;
}

// Appends the primitives of a leaf that the ray may hit, as work items of `query`.
static inline uint32_t *list_candidates(const kb_traced_bvh *bvh, const float *leaf,
                                        const kb_traced_ray *ray, uint32_t query, uint32_t *end) {
    const bool of_triangles = bvh->triangle_leaves != NULL;
    const float *names = leaf + (of_triangles ? KB_LEAF_LABEL : KB_CHILD) * KB_WIDTH;
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        *end = query << KB_WORK_SHIFT | kb_work_target(kb_float_bits(names[lane]));
        end += of_triangles ? may_hit_triangle(leaf + lane, ray) : may_hit_aabb(leaf + lane, ray);
    }
    return end;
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
        uint32_t keys[KB_MAX_LANES];
        uint32_t next =
            find_keys(node_at(&trace->bvh, kb_work_target(work[i])), &slot->ray, index_mask, keys);
        const uint32_t depth = push_others(slot->stack, slot->ray.depth, keys, next);
        slot->ray.depth = depth - (next == MISSED);
        next = next == MISSED ? slot->stack[depth - 1] : next;
        if (depth > KB_SHORT_STACK) {
            trace->overflowed.items[trace->overflowed.count++] = kb_work_query(work[i]);
            next = index_mask;
        }
        work[i] = (work[i] & ~KB_WORK_TARGET) | (next & index_mask);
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
        const uint32_t query = kb_work_query(work[i]);
        end = list_candidates(bvh, leaf_at(bvh, kb_work_target(work[i])), &trace->slots[query].ray,
                              query, end);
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
        slot->ray.depth = drop_farther(slot->stack, depth, slot->ray.t_max, index_mask) - 1;
        work[i] = (work[i] & ~KB_WORK_TARGET) | (slot->stack[slot->ray.depth] & index_mask);
    }
}

// ---- One ray ----

static void trace_single(const kb_traced_bvh *bvh, const kb_ray *given, kb_candidate_fn *test,
                         void *context) {
    const uint32_t index_mask = bvh->index_mask;
    kb_traced_ray ray;
    prepare(&ray, bvh, given);
    uint32_t stack[KB_FULL_STACK], depth = 1;
    stack[0] = index_mask;
    for (uint32_t next = bvh->root, index; (index = next & index_mask) != index_mask;) {
        float moved[KB_AABB_COLUMNS * KB_MAX_LANES];
        if (bvh->moved)
            kb_move_node(bvh->moved, index, bvh->motion, moved);
        if (index < bvh->first_leaf) {
            uint32_t keys[KB_MAX_LANES];
            next = find_keys(bvh->moved ? moved : node_at(bvh, index), &ray, index_mask, keys);
            depth = push_others(stack, depth, keys, next);
            next = next == MISSED ? stack[--depth] : next;
            continue;
        }
        uint32_t candidates[KB_MAX_LANES];
        const uint32_t *end =
            list_candidates(bvh, bvh->moved ? moved : leaf_at(bvh, index), &ray, 0, candidates);
        for (const uint32_t *candidate = candidates; candidate < end; candidate++)
            if (!test(context, *candidate))
                return;
        ray.t_max = fabsf(given->t_max);
        depth = drop_farther(stack, depth, ray.t_max, index_mask);
        KB_ASSERT(depth > 0); // entry 0 is never dropped
        next = stack[--depth];
    }
}

const kb_trace_kernels KB_KERNELS(kb_trace_kernels) = {
    start, visit_nodes, sort_by_kind, visit_leaves, pop_nearer, trace_single,
};
