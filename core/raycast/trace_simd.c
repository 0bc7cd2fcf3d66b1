// The kernels of trace.h, with one child of a node, or one triangle of a leaf, in each lane.
// trace_scalar.c has the same functions in the same order, and explains the formulas.
//
// One step of a ray is a long chain of dependent instructions, and a CPU can hold only a few such
// chains at once. So a kernel for a batch is several short loops, which pass on arrays.
#include "raycast/trace_lanes.h"

enum {
    PREFETCH_DISTANCE = 4, // work items
    CACHED_NODES = 4096,   // in a BVH with no more nodes, prefetching them costs more than it saves
};

// ---- Preparing a ray ----

KB_INLINE kb_floats inverse_of(kb_floats slope) {
    return kb_flip(1.0F / kb_lanes_max(kb_lanes_abs(slope), kb_splat(KB_LEAST_SLOPE)), slope);
}

// Turns the axes so that z is the one that the masks choose, or else x.
KB_INLINE kb_wide3 turn_axes(kb_wide3 v, kb_mask to_y, kb_mask to_z) {
    return kb_wide_select(
        to_z, v, kb_wide_select(to_y, (kb_wide3){v.z, v.x, v.y}, (kb_wide3){v.y, v.z, v.x}));
}

// With a different ray in each lane. `from` and `to` are the offsets of the rays and their slots.
KB_INLINE void prepare_lanes(kb_ray_slot *slots, const uint32_t *to, const kb_traced_bvh *bvh,
                             const kb_ray *rays, const uint32_t *from) {
    kb_floats origin_error, t_max, filter[4];
    const kb_wide3 o = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), from, &origin_error);
    const kb_wide3 d = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), from, &t_max);
    kb_load_rows(KB_ROW_OF(rays, kb_ray, skip), from, filter);
    const kb_wide3 inverse = {inverse_of(d.x), inverse_of(d.y), inverse_of(d.z)};
    const kb_wide3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
    kb_floats margin = origin_error * KB_TRACE_ORIGIN_ERRORS;
    if (!bvh->triangle_leaves)
        margin += kb_lanes_min(t_max, (kb_wide_magnitude(o) + bvh->magnitude) * KB_FARTHEST_HIT) *
                  KB_MARGIN_FRACTION;
    kb_wide_store_rows(KB_ROW_OF(slots, kb_traced_ray, inverse), to, inverse, kb_lanes_abs(t_max));
    kb_wide_store_rows(KB_ROW_OF(slots, kb_traced_ray, low_bias), to,
                       kb_wide_add_scaled(bias, inverse, margin),
                       (kb_floats)((kb_ints)filter[0] - bvh->first_id));
    kb_wide_store_rows(KB_ROW_OF(slots, kb_traced_ray, high_bias), to,
                       kb_wide_add_scaled(bias, inverse, -margin), (kb_floats)kb_splat_int(1));
    if (!bvh->triangle_leaves)
        return;

    const kb_wide3 slope = kb_wide_abs(d);
    const kb_mask to_y = kb_greater(slope.y, slope.x);
    const kb_mask to_z = kb_greater(slope.z, kb_lanes_max(slope.x, slope.y));
    const kb_wide3 origin = turn_axes(o, to_y, to_z), direction = turn_axes(d, to_y, to_z);
    const kb_floats x = direction.x / direction.z, y = direction.y / direction.z;
    const kb_floats shear[4] = {x, y, origin.x - x * origin.z, origin.y - y * origin.z};
    const kb_wide3 columns = {(kb_floats)kb_splat_int(0), (kb_floats)kb_splat_int(KB_WIDTH),
                              (kb_floats)kb_splat_int(2 * KB_WIDTH)};
    kb_store_rows(KB_ROW_OF(slots, kb_traced_ray, shear), to, shear);
    kb_wide_store_rows(KB_ROW_OF(slots, kb_traced_ray, axes), to, turn_axes(columns, to_y, to_z),
                       (origin_error + bvh->magnitude * KB_POSITION_ERROR) * KB_LEAF_ERRORS);
}

// ---- The stack of a ray ----

// One signed comparison leaves out both the nearest child and those that were missed.
KB_INLINE size_t push_others(uint32_t *stack, size_t depth, const kb_ints keys[VECTORS],
                             kb_ints nearest) {
    for (size_t v = 0; v < VECTORS; v++) {
        const kb_mask others = kb_ints_less(nearest, keys[v]);
        kb_append_few(stack + depth, others, keys[v]);
        depth += kb_count(others);
    }
    return depth;
}

KB_INLINE uint32_t drop_farther(uint32_t *stack, uint32_t depth, float t_max, uint32_t index_mask) {
    const kb_ints last_key = (kb_ints)kb_splat(t_max) | index_mask;
    uint32_t kept = 0, i = 0;
    do {
        const kb_ints keys = kb_load_ints(stack + i);
        const kb_mask nearer = kb_and_not(kb_first_lanes(depth - i), kb_ints_less(last_key, keys));
        kb_append(stack + kept, nearer, keys);
        kept += kb_count(nearer);
        i += KB_LANES;
    } while (__builtin_expect(i < depth, 0));
    return kept;
}

// ---- A batch ----

// Where the slot and the node or leaf of each work item are, in floats.
typedef struct work_offsets {
    uint32_t slots[KB_BATCH_QUERIES], nodes[KB_BATCH_QUERIES + KB_LANES];
} work_offsets;

KB_INLINE void find_offsets(work_offsets *to, const uint32_t *work, uint32_t count, uint32_t first,
                            uint32_t node_floats) {
    for (size_t i = 0; i < count; i += KB_LANES) {
        const kb_ints item = kb_load_ints(work + i);
        kb_store_ints(to->slots + i, (item >> KB_WORK_SHIFT) * (uint32_t)KB_SLOT_FLOATS);
        kb_store_ints(to->nodes + i, ((item & KB_WORK_TARGET) - first) * node_floats);
    }
    kb_store_ints(to->nodes + count, kb_splat_int(0)); // for prefetches past the end
}

KB_INLINE kb_ray_slot *slot_at(const kb_trace *trace, size_t offset) {
    return (kb_ray_slot *)((const float *)trace->slots + offset);
}

static void start(kb_trace *trace, const kb_ray *rays, const uint32_t *listed, uint32_t count) {
    KB_ASSERT(kb_is_padded(listed, count));
    const kb_traced_bvh bvh = trace->bvh;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        uint32_t from[KB_LANES], to[KB_LANES];
        kb_store_offsets(from, kb_load_ints(listed + i) * (uint32_t)KB_RAY_FLOATS);
        kb_store_offsets(to, kb_load_ints(listed + i) * (uint32_t)KB_SLOT_FLOATS);
        prepare_lanes(trace->slots, to, &bvh, rays, from);
        for (size_t lane = 0; lane < KB_LANES; lane++)
            slot_at(trace, to[lane])->stack[0] = bvh.index_mask;
    }
}

static void visit_nodes(kb_trace *trace, uint32_t *work, uint32_t count) {
    const float *nodes = trace->bvh.nodes;
    const uint32_t index_mask = trace->bvh.index_mask;
    const bool is_large = trace->bvh.first_leaf > CACHED_NODES;
    work_offsets at;
    find_offsets(&at, work, count, 0, KB_NODE_FLOATS);
    kb_ints keys[KB_BATCH_QUERIES][VECTORS];
    uint32_t nearest[KB_BATCH_QUERIES], old_top[KB_BATCH_QUERIES];
    for (size_t i = 0; i < count; i++) {
        if (is_large)
            prefetch(nodes + at.nodes[i + PREFETCH_DISTANCE], KB_NODE_FLOATS);
        const kb_traced_ray *ray = &slot_at(trace, at.slots[i])->ray;
        nearest[i] = find_keys(nodes + at.nodes[i], ray, index_mask, keys[i])[0];
    }
    for (size_t i = 0; i < count; i++) {
        kb_ray_slot *slot = slot_at(trace, at.slots[i]);
        const kb_ints least = (kb_ints)kb_splat(kb_bits_float(nearest[i]));
        const size_t old_depth = slot->ray.depth;
        old_top[i] = slot->stack[old_depth - 1];
        const size_t depth = push_others(slot->stack, old_depth, keys[i], least);
        slot->ray.depth = (uint32_t)depth - (nearest[i] >> 31); // a miss pops
        if (__builtin_expect(depth > KB_SHORT_STACK, 0)) {
            trace->overflowed.items[trace->overflowed.count++] = kb_work_query(work[i]);
            nearest[i] = index_mask;
        }
    }
    for (size_t i = 0; i < count; i += KB_LANES) {
        const kb_ints child = kb_load_ints(nearest + i);
        const kb_ints next = kb_select_ints(kb_ints_equal(child, kb_splat_int(MISSED)),
                                            kb_load_ints(old_top + i), child);
        kb_store_ints(work + i, (kb_load_ints(work + i) & ~KB_WORK_TARGET) | (next & index_mask));
    }
}

static void sort_by_kind(kb_trace *trace, const uint32_t *work, uint32_t count) {
    const kb_ints first_leaf = kb_splat_int(trace->bvh.first_leaf);
    const kb_ints done = kb_splat_int(trace->bvh.index_mask);
    uint32_t *nodes = trace->at_nodes.items + trace->at_nodes.count;
    uint32_t *leaves = trace->at_leaves.items + trace->at_leaves.count;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        const kb_ints item = kb_load_ints(work + i), next = item & KB_WORK_TARGET;
        const kb_mask goes_on = kb_and(kb_first_lanes(count - i), kb_ints_less(next, done));
        const kb_mask is_node = kb_ints_less(next, first_leaf);
        nodes = kb_append(nodes, kb_and(goes_on, is_node), item);
        leaves = kb_append(leaves, kb_and_not(goes_on, is_node), item);
    }
    trace->at_nodes.count = (uint32_t)(nodes - trace->at_nodes.items);
    trace->at_leaves.count = (uint32_t)(leaves - trace->at_leaves.items);
}

KB_INLINE uint32_t list_candidates(const kb_trace *trace, const uint32_t *work, uint32_t count,
                                   uint32_t *candidates, bool of_triangles) {
    const float *leaves = of_triangles ? trace->bvh.triangle_leaves : trace->bvh.nodes;
    const uint32_t floats = of_triangles ? LEAF_FLOATS : KB_NODE_FLOATS;
    work_offsets at;
    find_offsets(&at, work, count, of_triangles ? trace->bvh.first_leaf : 0, floats);
    kb_mask found[KB_BATCH_QUERIES][VECTORS];
    for (size_t i = 0; i < count; i++) {
        prefetch(leaves + at.nodes[i + PREFETCH_DISTANCE], floats);
        const kb_traced_ray *ray = &slot_at(trace, at.slots[i])->ray;
        for (size_t v = 0; v < VECTORS; v++) {
            const float *lanes = leaves + at.nodes[i] + v * KB_LANES;
            found[i][v] = of_triangles ? may_hit_triangle(lanes, ray) : may_hit_aabb(lanes, ray);
        }
    }
    uint32_t *end = candidates;
    for (size_t i = 0; i < count; i++) {
        const float *names =
            leaves + at.nodes[i] + (of_triangles ? KB_LEAF_LABEL : KB_CHILD) * KB_WIDTH;
        const kb_ints ray = kb_splat_int(work[i]) & ~KB_WORK_TARGET;
        for (size_t v = 0; v < VECTORS; v++)
            end = kb_append_few(end, found[i][v],
                                ray | ((kb_ints)kb_load(names + v * KB_LANES) & KB_WORK_TARGET));
    }
    return (uint32_t)(end - candidates);
}

static uint32_t visit_leaves(const kb_trace *trace, const uint32_t *work, uint32_t count,
                             uint32_t *candidates) {
    return trace->bvh.triangle_leaves ? list_candidates(trace, work, count, candidates, true)
                                      : list_candidates(trace, work, count, candidates, false);
}

// Only a ray that has found a closer hit has entries to drop.
static void pop_nearer(kb_trace *trace, const kb_ray *rays, uint32_t *work, uint32_t count) {
    const uint32_t index_mask = trace->bvh.index_mask;
    const bool any_hit = trace->any_hit;
    kb_pad_list(work, count);
    uint32_t slots[KB_BATCH_QUERIES], shortened[KB_BATCH_QUERIES + KB_LANES], *end = shortened;
    uint32_t t_maxes[KB_BATCH_QUERIES + KB_LANES], tops[KB_BATCH_QUERIES];
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        const kb_ints index = kb_load_ints(work + i) >> KB_WORK_SHIFT;
        uint32_t offsets[KB_LANES];
        kb_store_offsets(offsets, index * (uint32_t)KB_RAY_FLOATS);
        kb_store_offsets(slots + i, index * (uint32_t)KB_SLOT_FLOATS);
        kb_floats now[4], before[4];
        kb_mask changed;
        if (any_hit) {
            kb_load_rows(KB_ROW_OF(rays, kb_ray, closest.t), offsets, now);
            changed = kb_less(now[0], kb_splat(INFINITY));
        } else {
            kb_load_rows(KB_ROW_OF(rays, kb_ray, direction), offsets, now);
            kb_load_rows(KB_ROW_OF(trace->slots, kb_traced_ray, inverse), slots + i, before);
            changed = kb_less(now[3], before[3]);
        }
        changed = kb_and(changed, kb_first_lanes(count - i));
        kb_append(t_maxes + (end - shortened), changed, (kb_ints)kb_lanes_abs(now[3]));
        end = kb_append(end, changed, index * (uint32_t)KB_SLOT_FLOATS);
    }
    for (size_t i = 0; shortened + i < end; i++) {
        kb_ray_slot *slot = slot_at(trace, shortened[i]);
        const float t_max = slot->ray.t_max = kb_bits_float(t_maxes[i]);
        slot->ray.depth =
            any_hit ? 1 : drop_farther(slot->stack, slot->ray.depth, t_max, index_mask);
    }
    for (size_t i = 0; i < count; i++) {
        kb_ray_slot *slot = slot_at(trace, slots[i]);
        tops[i] = slot->stack[--slot->ray.depth];
    }
    for (size_t i = 0; i < count; i += KB_LANES)
        kb_store_ints(work + i, (kb_load_ints(work + i) & ~KB_WORK_TARGET) |
                                    (kb_load_ints(tops + i) & index_mask));
}

const kb_trace_kernels KB_KERNELS(kb_trace_kernels) = {
    start, visit_nodes, sort_by_kind, visit_leaves, pop_nearer,
};
