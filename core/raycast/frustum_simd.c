// The kernels of frustum.h, with one child or one ray in each lane. frustum_scalar.c has the same
// functions in the same order.
#include "bvh/node_lanes.h"
#include "raycast/frustum.h"
#include "simd/vectors.h"

#define RAY_VECTORS (KB_FRUSTUM_RAYS / KB_LANES)

KB_INLINE void clip(kb_floats low, kb_floats high, kb_floats *near, kb_floats *far) {
    *near = kb_approximate_max(kb_approximate_min(low, high), *near);
    *far = kb_approximate_min(kb_approximate_max(low, high), *far);
}

KB_INLINE void push_children(kb_frustum *frustum, const float *nodes, uint32_t node, float t_max) {
    const uint32_t offset = node * KB_NODE_FLOATS;
    float entries[KB_WIDTH];
    uint32_t touched = 0;
    for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
        const float *lanes = nodes + offset + lane;
        kb_floats near = kb_splat(0), far = kb_splat(t_max);
        for (size_t axis = 0; axis < 3; axis++)
            clip(kb_approximate_multiply_subtract(kb_load(lanes + (KB_LOW + axis) * KB_WIDTH),
                                                  kb_splat(frustum->low_inverse[axis]),
                                                  kb_splat(frustum->low_bias[axis])),
                 kb_approximate_multiply_subtract(kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH),
                                                  kb_splat(frustum->high_inverse[axis]),
                                                  kb_splat(frustum->high_bias[axis])),
                 &near, &far);
        kb_store(entries + lane, near);
        touched |= kb_mask_bits(kb_less_equal(near, far)) << lane;
    }
    kb_push_by_entry(frustum, offset, touched, entries);
}

KB_INLINE kb_mask ray_touches(const kb_frustum *frustum, size_t ray, const float *child,
                              kb_floats t_max) {
    kb_floats near = kb_splat(0), far = t_max;
    for (size_t axis = 0; axis < 3; axis++) {
        const kb_floats inverse = kb_load(frustum->rays[axis].inverse + ray);
        clip(kb_approximate_multiply_subtract(kb_splat(child[(KB_LOW + axis) * KB_WIDTH]), inverse,
                                              kb_load(frustum->rays[axis].low_bias + ray)),
             kb_approximate_multiply_subtract(kb_splat(child[(KB_HIGH + axis) * KB_WIDTH]), inverse,
                                              kb_load(frustum->rays[axis].high_bias + ray)),
             &near, &far);
    }
    return kb_less_equal(near, far);
}

// One row of each of a vector of adjacent records, from record `first` on.
KB_INLINE void load_adjacent(const float *row, size_t first, uint32_t record_floats,
                             kb_floats columns[4]) {
    uint32_t offsets[KB_LANES];
    for (uint32_t lane = 0; lane < KB_LANES; lane++)
        offsets[lane] = lane * record_floats;
    kb_load_rows(row + first * record_floats, offsets, columns);
}

static bool start(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                  uint32_t first_ray) {
    const kb_ray *first = &rays[first_ray];
    const float origin[4] = {first->origin.x, first->origin.y, first->origin.z,
                             first->origin_error};
    kb_floats least[3], greatest[3];
    for (size_t i = 0; i < KB_FRUSTUM_RAYS; i += KB_LANES) {
        kb_floats origins[4], inverse[4], low_bias[4], high_bias[4];
        load_adjacent(KB_ROW_OF(first, kb_ray, origin), i, KB_RAY_FLOATS, origins);
        kb_mask same = kb_equal(origins[3], kb_splat(origin[3]));
        for (size_t axis = 0; axis < 3; axis++)
            same = kb_and(same, kb_equal(origins[axis], kb_splat(origin[axis])));
        if (kb_count(same) < KB_LANES)
            return false;
        const kb_ray_slot *slots = &trace->slots[first_ray];
        load_adjacent(KB_ROW_OF(slots, kb_traced_ray, inverse), i, KB_SLOT_FLOATS, inverse);
        load_adjacent(KB_ROW_OF(slots, kb_traced_ray, low_bias), i, KB_SLOT_FLOATS, low_bias);
        load_adjacent(KB_ROW_OF(slots, kb_traced_ray, high_bias), i, KB_SLOT_FLOATS, high_bias);
        for (size_t axis = 0; axis < 3; axis++) {
            kb_store(frustum->rays[axis].inverse + i, inverse[axis]);
            kb_store(frustum->rays[axis].low_bias + i, low_bias[axis]);
            kb_store(frustum->rays[axis].high_bias + i, high_bias[axis]);
            least[axis] = i == 0 ? inverse[axis] : kb_lanes_min(least[axis], inverse[axis]);
            greatest[axis] = i == 0 ? inverse[axis] : kb_lanes_max(greatest[axis], inverse[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++)
        if (!kb_set_frustum_axis(frustum, first, axis, kb_lowest_lane(least[axis]),
                                 kb_highest_lane(greatest[axis])))
            return false;
    frustum->first_ray = first_ray;
    frustum->depth = 0;
    push_children(frustum, trace->bvh.nodes, trace->bvh.root, FLT_MAX);
    return true;
}

static uint32_t next_leaf(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                          uint32_t *work) {
    const kb_ray *first = &rays[frustum->first_ray];
    const kb_floats done = kb_splat(-1);
    kb_floats t_max[RAY_VECTORS], most = done;
    for (size_t v = 0; v < RAY_VECTORS; v++) {
        kb_floats row[4];
        load_adjacent(KB_ROW_OF(first, kb_ray, direction), v * KB_LANES, KB_RAY_FLOATS, row);
        t_max[v] = row[3];
        if (trace->any_hit) {
            load_adjacent(KB_ROW_OF(first, kb_ray, closest.t), v * KB_LANES, KB_RAY_FLOATS, row);
            t_max[v] = kb_select(kb_less(row[0], kb_splat(INFINITY)), done, t_max[v]);
        }
        most = kb_lanes_max(most, t_max[v]);
    }
    const float longest = kb_highest_lane(most);
    while (frustum->depth > 0) {
        const float *child = trace->bvh.nodes + frustum->stack[--frustum->depth];
        const uint32_t index = kb_float_bits(child[KB_CHILD * KB_WIDTH]);
        kb_mask touch[RAY_VECTORS], any = kb_first_lanes(0);
        for (size_t v = 0; v < RAY_VECTORS; v++) {
            touch[v] = ray_touches(frustum, v * KB_LANES, child, t_max[v]);
            any = kb_or(any, touch[v]);
        }
        if (!kb_any(any))
            continue;
        if (index < trace->bvh.first_leaf) {
            push_children(frustum, trace->bvh.nodes, index, longest);
            continue;
        }
        uint32_t *end = work;
        for (uint32_t v = 0; v < RAY_VECTORS; v++)
            end = kb_append(
                end, touch[v],
                (kb_lane_numbers() + (frustum->first_ray + v * KB_LANES)) << KB_WORK_SHIFT | index);
        return (uint32_t)(end - work);
    }
    return 0;
}

const kb_frustum_kernels KB_KERNELS(kb_frustum_kernels) = {start, next_leaf};
