// The kernels of sweep_scalar.c, with one triangle of a leaf, or one pair, in each lane.
#include "bvh/node_lanes.h"
#include "sweep/advance_lanes.h"

#define VECTORS (KB_WIDTH / KB_LANES) // in one column of a leaf
#define BLOCK 4U                      // vectors of pairs
#define LEAF_FLOATS (KB_LEAF_COLUMNS * KB_WIDTH)

KB_INLINE kb_floats least_of(kb_floats a, kb_floats b, kb_floats c) {
    return kb_approximate_min(kb_approximate_min(a, b), c);
}

KB_INLINE kb_floats most_of(kb_floats a, kb_floats b, kb_floats c) {
    return kb_approximate_max(kb_approximate_max(a, b), c);
}

// It only culls, so it may use fused multiply-adds.
KB_INLINE kb_mask may_touch(const float *lanes, const kb_traced_ray *ray,
                            const kb_swept_shape *shape) {
    kb_floats columns[9];
    for (size_t i = 0; i < 9; i++)
        columns[i] = kb_load(lanes + i * KB_WIDTH);
    const kb_floats size = (kb_floats)((kb_ints)kb_load(lanes + KB_LEAF_LABEL * KB_WIDTH) >> 1);
    const kb_floats margin = size * KB_SIZE_PADDING;
    const float inverse[3] = {ray->inverse.x, ray->inverse.y, ray->inverse.z};
    const float low_bias[3] = {ray->low_bias.x, ray->low_bias.y, ray->low_bias.z};
    const float high_bias[3] = {ray->high_bias.x, ray->high_bias.y, ray->high_bias.z};
    kb_floats near = kb_splat(0), far = kb_splat(ray->t_max);
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        const kb_floats a = columns[axis], b = columns[3 + axis], c = columns[6 + axis];
        const kb_floats low = kb_approximate_multiply_subtract(
            least_of(a, b, c) - margin, kb_splat(inverse[axis]), kb_splat(low_bias[axis]));
        const kb_floats high = kb_approximate_multiply_subtract(
            most_of(a, b, c) + margin, kb_splat(inverse[axis]), kb_splat(high_bias[axis]));
        near = kb_approximate_max(kb_approximate_min(low, high), near);
        far = kb_approximate_min(kb_approximate_max(low, high), far);
    }
    kb_mask touches = kb_less_equal(near, far);
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        const kb_sweep_side *side = &shape->sides[i];
        const kb_wide3 axis = kb_wide_splat(side->axis);
        const kb_floats a =
            kb_approximate_dot((kb_wide3){columns[0], columns[1], columns[2]}, axis);
        const kb_floats b =
            kb_approximate_dot((kb_wide3){columns[3], columns[4], columns[5]}, axis);
        const kb_floats c =
            kb_approximate_dot((kb_wide3){columns[6], columns[7], columns[8]}, axis);
        touches = kb_and(touches, kb_less_equal(least_of(a, b, c) - margin, kb_splat(side->high)));
        touches = kb_and(touches, kb_less_equal(kb_splat(side->low), most_of(a, b, c) + margin));
    }
    return touches;
}

static uint32_t visit_leaves(const kb_trace *trace, const kb_swept_shape *shapes,
                             const uint32_t *work, uint32_t count, uint32_t *candidates) {
    const float *leaves[KB_BATCH_SWEEPS];
    uint32_t found[KB_BATCH_SWEEPS][VECTORS];
    for (size_t i = 0; i < count; i++) {
        const size_t index = kb_work_target(work[i]) - trace->bvh.first_leaf;
        leaves[i] = trace->bvh.triangle_leaves + index * LEAF_FLOATS;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t sweep = kb_work_query(work[i]);
        for (size_t v = 0; v < VECTORS; v++)
            found[i][v] = kb_mask_bits(
                may_touch(leaves[i] + v * KB_LANES, &trace->slots[sweep].ray, &shapes[sweep]));
    }
    uint32_t *end = candidates;
    for (size_t i = 0; i < count; i++) {
        for (size_t v = 0; v < VECTORS; v++) {
            const kb_ints labels =
                (kb_ints)kb_load(leaves[i] + KB_LEAF_LABEL * KB_WIDTH + v * KB_LANES);
            end = kb_append_by_bits(end, found[i][v],
                                    (work[i] & ~KB_WORK_TARGET) | (labels & KB_WORK_TARGET));
        }
    }
    return (uint32_t)(end - candidates);
}

KB_INLINE void list_outcomes(const step_lanes *step, uint32_t at, uint32_t count,
                             kb_triangle_pairs *pairs, kb_step_results *results) {
    const kb_mask used = kb_first_lanes(count - at), goes_on = kb_and(step->goes_on, used);
    const kb_mask hit = kb_and(step->hit, used), undecided = kb_and(step->undecided, used);
    kb_append(results->hits + results->hit_count, hit, kb_lane_numbers() + at);
    kb_append(results->undecided + results->undecided_count, undecided, kb_lane_numbers() + at);
    kb_append(pairs->work + pairs->count, goes_on, kb_load_ints(results->work + at));
    kb_store(pairs->t + pairs->count, kb_pack(goes_on, step->t));
    results->hit_count += kb_count(hit);
    results->undecided_count += kb_count(undecided);
    pairs->count += kb_count(goes_on);
}

// A step is one long chain of dependent instructions, with divisions in it. So it is cut into four
// loops over a few vectors, whose passes the CPU can overlap.
static void advance(const kb_swept_shape *shapes, const kb_triangle *triangles,
                    kb_triangle_pairs *pairs, kb_step_results *results) {
    const uint32_t count = pairs->count;
    KB_ASSERT(count <= KB_TRIANGLE_PAIRS && kb_is_padded(pairs->work, count));
    uint32_t shape_at[KB_TRIANGLE_PAIRS], triangle_at[KB_TRIANGLE_PAIRS];
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        const kb_ints item = kb_load_ints(pairs->work + i);
        kb_store_ints(results->work + i, item);
        kb_store_ints(shape_at + i, (item >> KB_WORK_SHIFT) * (uint32_t)KB_SWEPT_FLOATS);
        kb_store_ints(triangle_at + i, (item & KB_WORK_TARGET) * (uint32_t)KB_TRIANGLE_FLOATS);
    }
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch((const float *)triangles + triangle_at[i]);
    pairs->count = results->hit_count = results->undecided_count = 0;
    for (uint32_t first = 0; first < count; first += BLOCK * KB_LANES) {
        const uint32_t vectors = kb_min_u32((count - first + KB_LANES - 1) / KB_LANES, BLOCK);
        capsule_lanes lanes[BLOCK];
        nearest_lanes nearest[BLOCK];
        for (uint32_t v = 0, i = first; v < vectors; v++, i += KB_LANES)
            load_pair(&lanes[v], shapes, shape_at + i, triangles, triangle_at + i);
        for (uint32_t v = 0, i = first; v < vectors; v++, i += KB_LANES)
            advance_to_plane(&lanes[v], kb_load(pairs->t + i));
        for (uint32_t v = 0; v < vectors; v++)
            nearest[v] = find_nearest(&lanes[v]);
        for (uint32_t v = 0, i = first; v < vectors; v++, i += KB_LANES) {
            const step_lanes step = take_step(&lanes[v], nearest[v]);
            store_step(results, i, &step);
            list_outcomes(&step, i, count, pairs, results);
        }
    }
}

const kb_sweep_kernels KB_KERNELS(kb_sweep_kernels) = {visit_leaves, advance};
