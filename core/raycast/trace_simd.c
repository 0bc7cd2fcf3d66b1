// The kernels of trace.h, with one child of a node, or one triangle of a leaf, in each lane.
// trace_scalar.c has the same functions in the same order, and explains the formulas.
#include "bvh/node_lanes.h"
#include "raycast/trace.h"
#include "simd/vectors.h"

#define VECTORS (KB_WIDTH / KB_LANES) // in one column of a node

// ---- Preparing a ray ----

KB_INLINE kb_floats inverse_of(kb_floats slope) {
    return kb_flip(1.0F / kb_lanes_max(kb_lanes_abs(slope), kb_splat(KB_LEAST_SLOPE)), slope);
}

// Turns the axes so that z is the one that the masks choose, or else x.
KB_INLINE kb_wide3 turn_axes(kb_wide3 v, kb_mask to_y, kb_mask to_z) {
    return kb_wide_select(
        to_z, v, kb_wide_select(to_y, (kb_wide3){v.z, v.x, v.y}, (kb_wide3){v.y, v.z, v.x}));
}

// The five rows of a kb_traced_ray, with a different ray in each lane.
KB_INLINE void prepare(kb_floats to[5][4], const kb_traced_bvh *bvh, kb_wide3 o,
                       kb_floats origin_error, kb_wide3 d, kb_floats t_max, kb_ints skip) {
    const kb_wide3 inverse = {inverse_of(d.x), inverse_of(d.y), inverse_of(d.z)};
    const kb_wide3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
    kb_floats margin = origin_error * KB_TRACE_ORIGIN_ERRORS;
    if (!bvh->triangle_leaves)
        margin += kb_lanes_min(t_max, (kb_wide_magnitude(o) + bvh->magnitude) * KB_FARTHEST_HIT) *
                  KB_MARGIN_FRACTION;
    const kb_wide3 low = kb_wide_add_scaled(bias, inverse, margin);
    const kb_wide3 high = kb_wide_add_scaled(bias, inverse, -margin);

    const kb_wide3 slope = kb_wide_abs(d);
    const kb_mask to_y = kb_greater(slope.y, slope.x);
    const kb_mask to_z = kb_greater(slope.z, kb_lanes_max(slope.x, slope.y));
    const kb_wide3 origin = turn_axes(o, to_y, to_z), direction = turn_axes(d, to_y, to_z);
    const kb_floats inverse_z = turn_axes(inverse, to_y, to_z).z;
    const kb_floats shear_x = direction.x * inverse_z, shear_y = direction.y * inverse_z;
    const kb_wide3 columns = {(kb_floats)kb_splat_int(0), (kb_floats)kb_splat_int(KB_WIDTH),
                              (kb_floats)kb_splat_int(2 * KB_WIDTH)};
    const kb_wide3 axes = turn_axes(columns, to_y, to_z);
    const kb_floats rows[5][4] = {
        {inverse.x, inverse.y, inverse.z, kb_lanes_abs(t_max)},
        {low.x, low.y, low.z, (kb_floats)(skip - bvh->first_id)},
        {high.x, high.y, high.z, (kb_floats)kb_splat_int(1)},
        {shear_x, shear_y, origin.x - shear_x * origin.z, origin.y - shear_y * origin.z},
        {axes.x, axes.y, axes.z,
         (origin_error + bvh->magnitude * KB_POSITION_ERROR) * KB_LEAF_ERRORS}};
    for (size_t row = 0; row < 5; row++)
        for (size_t i = 0; i < 4; i++)
            to[row][i] = rows[row][i];
}

// ---- One step of one ray ----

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

KB_INLINE kb_mask misses_children(const float *lanes, const kb_traced_ray *ray, kb_ints *entry) {
    kb_ints near = kb_splat_int(0), far = (kb_ints)kb_splat(ray->t_max);
    clip_to_slab(lanes, 0, ray->inverse.x, ray->low_bias.x, ray->high_bias.x, &near, &far);
    clip_to_slab(lanes, 1, ray->inverse.y, ray->low_bias.y, ray->high_bias.y, &near, &far);
    clip_to_slab(lanes, 2, ray->inverse.z, ray->low_bias.z, ray->high_bias.z, &near, &far);
    *entry = near;
    return kb_ints_less(far, near);
}

// A child that is missed has a key of all ones: the greatest unsigned integer, and the signed -1.
KB_INLINE uint32_t *push_children(const float *node, const kb_traced_ray *ray, uint32_t index_mask,
                                  uint32_t *top) {
    kb_ints keys[VECTORS], nearest;
    for (size_t v = 0; v < VECTORS; v++) {
        kb_ints entry;
        kb_mask missed = misses_children(node + v * KB_LANES, ray, &entry);
        keys[v] = kb_or_where(missed, (entry & ~index_mask) | kb_children(node + v * KB_LANES),
                              kb_splat_int(UINT32_MAX));
        nearest = v == 0 ? keys[v] : kb_unsigned_min(nearest, keys[v]);
    }
    nearest = kb_least_in_all_lanes(nearest);
    for (size_t v = 0; v < VECTORS; v++)
        top = kb_append_few(top, kb_ints_less(nearest, keys[v]), keys[v]);
    *top = nearest[0];
    return top + (nearest[0] != UINT32_MAX);
}

KB_INLINE uint32_t *list_aabbs(const float *leaf, const kb_traced_ray *ray, uint32_t tag,
                               uint32_t *end) {
    for (const float *lanes = leaf; lanes < leaf + KB_WIDTH; lanes += KB_LANES) {
        kb_ints entry, primitives = kb_children(lanes);
        kb_mask left_out = kb_or(misses_children(lanes, ray, &entry),
                                 kb_ints_equal(primitives, kb_splat_int(ray->skip)));
        end = kb_append_few(end, kb_and_not(kb_first_lanes(KB_LANES), left_out), primitives | tag);
    }
    return end;
}

KB_INLINE kb_floats edge_function(const kb_floats *x, const kb_floats *y, size_t from, size_t to) {
    return kb_approximate_multiply_subtract(x[from], y[to], y[from] * x[to]);
}

KB_INLINE uint32_t *list_triangles(const float *leaf, const kb_traced_ray *ray, uint32_t tag,
                                   uint32_t *end) {
    for (const float *lanes = leaf; lanes < leaf + KB_WIDTH; lanes += KB_LANES) {
        kb_floats x[3], y[3];
        for (size_t i = 0; i < 3; i++) {
            const float *corner = lanes + 3 * i * KB_WIDTH;
            kb_floats z = kb_load(corner + ray->axes[2]);
            x[i] = kb_approximate_multiply_subtract(kb_splat(ray->shear[0]), z,
                                                    kb_load(corner + ray->axes[0])) +
                   ray->sheared_origin[0];
            y[i] = kb_approximate_multiply_subtract(kb_splat(ray->shear[1]), z,
                                                    kb_load(corner + ray->axes[1])) +
                   ray->sheared_origin[1];
        }
        kb_floats u = edge_function(x, y, 1, 2), v = edge_function(x, y, 2, 0);
        kb_floats w = edge_function(x, y, 0, 1);
        kb_floats error = kb_splat(ray->leaf_error);
        kb_floats tolerance =
            (kb_load(lanes + KB_LEAF_SIZE * KB_WIDTH) + error) * (error * KB_EDGE_ERRORS);
        kb_mask inside = kb_less_equal(
            kb_lanes_min(-kb_lanes_min(kb_lanes_min(u, v), w), kb_lanes_max(kb_lanes_max(u, v), w)),
            tolerance);
        kb_ints triangles = (kb_ints)kb_load(lanes + KB_LEAF_NUMBER * KB_WIDTH);
        end = kb_append_few(end,
                            kb_and_not(inside, kb_ints_equal(triangles, kb_splat_int(ray->skip))),
                            triangles | tag);
    }
    return end;
}

KB_INLINE uint32_t drop_farther(uint32_t *stack, uint32_t depth, uint32_t last_key) {
    uint32_t *end = stack, i = 0;
    do {
        kb_ints keys = kb_load_ints(stack + i);
        kb_mask farther = kb_ints_less(kb_splat_int(last_key), keys);
        end = kb_append(end, kb_and_not(kb_first_lanes(depth - i), farther), keys);
        i += KB_LANES;
    } while (i < depth);
    return (uint32_t)(end - stack);
}

KB_INLINE const float *node_at(const kb_traced_bvh *bvh, size_t node) {
    return bvh->nodes + node * KB_NODE_FLOATS;
}

KB_INLINE const float *triangles_at(const kb_traced_bvh *bvh, size_t leaf) {
    return bvh->triangle_leaves + (leaf - bvh->first_leaf) * KB_LEAF_COLUMNS * KB_WIDTH;
}

// ---- A batch ----

static void start(kb_trace *trace, const kb_ray *rays, const uint32_t *listed, uint32_t count) {
    KB_ASSERT(kb_is_padded(listed, count));
    const kb_traced_bvh bvh = trace->bvh;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        uint32_t from[KB_LANES], to[KB_LANES];
        kb_store_offsets(from, kb_load_ints(listed + i) * (uint32_t)KB_RAY_FLOATS);
        kb_store_offsets(to, kb_load_ints(listed + i) * (uint32_t)KB_SLOT_FLOATS);
        kb_floats origin_error, t_max, filter[4], rows[5][4];
        kb_wide3 origin = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), from, &origin_error);
        kb_wide3 direction = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), from, &t_max);
        kb_load_rows(KB_ROW_OF(rays, kb_ray, skip), from, filter);
        prepare(rows, &bvh, origin, origin_error, direction, t_max, (kb_ints)filter[0]);
        for (size_t row = 0; row < 5; row++)
            kb_store_rows((float *)trace->slots + 4 * row, to, rows[row]);
    }
    for (uint32_t i = 0; i < count; i++)
        trace->slots[listed[i]].stack[0] = bvh.index_mask;
}

static void visit_nodes(kb_trace *trace, uint32_t *work, uint32_t count) {
    const kb_traced_bvh bvh = trace->bvh;
    for (size_t i = 0; i < count; i++) {
        const uint32_t item = work[i];
        kb_ray_slot *slot = &trace->slots[kb_work_query(item)];
        const uint32_t *top = push_children(node_at(&bvh, kb_work_target(item)), &slot->ray,
                                            bvh.index_mask, slot->stack + slot->ray.depth);
        slot->ray.depth = (uint32_t)(--top - slot->stack);
        if (__builtin_expect(slot->ray.depth > KB_SHORT_STACK, 0)) {
            trace->overflowed.items[trace->overflowed.count++] = kb_work_query(item);
            top = slot->stack;
        }
        work[i] = (item & ~KB_WORK_TARGET) | (*top & bvh.index_mask);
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

static uint32_t visit_leaves(const kb_trace *trace, const uint32_t *work, uint32_t count,
                             uint32_t *candidates) {
    const kb_traced_bvh bvh = trace->bvh;
    uint32_t *end = candidates;
    for (size_t i = 0; i < count; i++) {
        const kb_traced_ray *ray = &trace->slots[kb_work_query(work[i])].ray;
        const uint32_t leaf = kb_work_target(work[i]), tag = work[i] - leaf;
        end = bvh.triangle_leaves ? list_triangles(triangles_at(&bvh, leaf), ray, tag, end)
                                  : list_aabbs(node_at(&bvh, leaf), ray, tag, end);
    }
    return (uint32_t)(end - candidates);
}

static void pop_nearer(kb_trace *trace, const kb_ray *rays, uint32_t *work, uint32_t count) {
    const uint32_t index_mask = trace->bvh.index_mask;
    const bool any_hit = trace->any_hit;
    for (size_t i = 0; i < count; i++) {
        const uint32_t item = work[i];
        kb_ray_slot *slot = &trace->slots[kb_work_query(item)];
        const kb_ray *ray = &rays[kb_work_query(item)];
        const uint32_t goes_on = (uint32_t)(any_hit & kb_has_hit(ray)) - 1; // all ones, or zero
        const float t_max = slot->ray.t_max = fabsf(ray->t_max);
        const uint32_t depth = slot->ray.depth =
            drop_farther(slot->stack, ((slot->ray.depth - 1) & goes_on) + 1,
                         kb_float_bits(t_max) | index_mask) -
            1;
        work[i] = (item & ~KB_WORK_TARGET) | (slot->stack[depth] & index_mask);
    }
}

// ---- One ray ----

static void start_single(kb_single_trace *trace, const kb_traced_bvh *bvh, const kb_ray *ray) {
    kb_floats rows[5][4];
    prepare(rows, bvh, kb_wide_splat(ray->origin), kb_splat(ray->origin_error),
            kb_wide_splat(ray->direction), kb_splat(ray->t_max), kb_splat_int(ray->skip));
    for (size_t i = 0; i < 20; i++)
        memcpy((float *)&trace->ray + i, &rows[i / 4][i % 4], sizeof(float));
    trace->stack[0] = bvh->root;
}

KB_INLINE uint32_t find_candidates(kb_single_trace *trace, const kb_traced_bvh *view, float t_max,
                                   bool has_moved) {
    const kb_traced_bvh bvh = *view;
    kb_traced_ray ray = trace->ray;
    ray.t_max = fabsf(t_max);
    const uint32_t last_key = kb_float_bits(ray.t_max) | bvh.index_mask;
    uint32_t *top = trace->stack + ray.depth, *end = trace->candidates;
    while (top > trace->stack && end == trace->candidates) {
        const uint32_t key = *--top, index = key & bvh.index_mask;
        if (key > last_key)
            continue;
        float moved[KB_NODE_FLOATS];
        if (has_moved)
            kb_move_node(bvh.moved, index, bvh.motion, moved);
        if (index < bvh.first_leaf)
            top =
                push_children(has_moved ? moved : node_at(&bvh, index), &ray, bvh.index_mask, top);
        else if (bvh.triangle_leaves)
            end = list_triangles(triangles_at(&bvh, index), &trace->ray, 0, end);
        else
            end = list_aabbs(has_moved ? moved : node_at(&bvh, index), &ray, 0, end);
    }
    trace->ray.depth = (uint32_t)(top - trace->stack);
    return (uint32_t)(end - trace->candidates);
}

static uint32_t next_candidates(kb_single_trace *trace, const kb_traced_bvh *bvh, float t_max) {
    return bvh->moved ? find_candidates(trace, bvh, t_max, true)
                      : find_candidates(trace, bvh, t_max, false);
}

const kb_trace_kernels KB_KERNELS(kb_trace_kernels) = {
    start, visit_nodes, sort_by_kind, visit_leaves, pop_nearer, start_single, next_candidates,
};
