// The kernels of trace.h, for one child or one triangle at a time. trace_simd.c has the same
// functions in the same order. They only cull, so the two need not give the same bits.
#include "raycast/trace_steps.h"

// ---- The stack of a ray ----

// Pushes the children that were touched, except the nearest. Returns the new depth.
static inline uint32_t push_others(uint32_t *stack, uint32_t depth, const uint32_t *keys,
                                   uint32_t nearest) {
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        stack[depth] = keys[lane];
        depth += (int32_t)nearest < (int32_t)keys[lane];
    }
    return depth;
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

const kb_trace_kernels KB_KERNELS(kb_trace_kernels) = {
    start, visit_nodes, sort_by_kind, visit_leaves, pop_nearer,
};
