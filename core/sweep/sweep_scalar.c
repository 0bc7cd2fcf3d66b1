// The kernels of batch.h, for one triangle or one pair at a time. sweep_simd.c has the same
// functions in the same order. The long formulas are those of advance_lanes.h, compiled for one
// lane.
#include "bvh/node_scalar.h"
#include "sweep/advance_lanes.h"

// The slab test on the triangle's AABB, and then the two sides of the path as separating axes.
static bool may_touch(const float *lane, const kb_traced_ray *ray, const kb_swept_shape *shape) {
    kb_vec3 corners[3];
    for (size_t i = 0; i < 3; i++)
        corners[i] = kb_v3(lane[3 * i * KB_WIDTH], lane[(3 * i + 1) * KB_WIDTH],
                           lane[(3 * i + 2) * KB_WIDTH]);
    const float size = kb_bits_float(kb_float_bits(lane[KB_LEAF_LABEL * KB_WIDTH]) >> 1);
    const float margin = size * KB_SIZE_PADDING;
    const float inverse[3] = {ray->inverse.x, ray->inverse.y, ray->inverse.z};
    const float low_bias[3] = {ray->low_bias.x, ray->low_bias.y, ray->low_bias.z};
    const float high_bias[3] = {ray->high_bias.x, ray->high_bias.y, ray->high_bias.z};
    float near = 0, far = ray->t_max;
    for (size_t axis = 0; axis < 3; axis++) {
        const float a = lane[axis * KB_WIDTH], b = lane[(3 + axis) * KB_WIDTH];
        const float c = lane[(6 + axis) * KB_WIDTH];
        const float low = (kb_min(kb_min(a, b), c) - margin) * inverse[axis] - low_bias[axis];
        const float high = (kb_max(kb_max(a, b), c) + margin) * inverse[axis] - high_bias[axis];
        near = kb_max(kb_min(low, high), near);
        far = kb_min(kb_max(low, high), far);
    }
    bool touches = near <= far;
    for (size_t i = 0; i < 2; i++) {
        const kb_sweep_side *side = &shape->sides[i];
        const float a = kb_dot(corners[0], side->axis), b = kb_dot(corners[1], side->axis);
        const float c = kb_dot(corners[2], side->axis);
        touches &= kb_min(kb_min(a, b), c) - margin <= side->high; // false in an unused lane
        touches &= kb_max(kb_max(a, b), c) + margin >= side->low;
    }
    return touches;
}

static uint32_t visit_leaves(const kb_trace *trace, const kb_swept_shape *shapes,
                             const uint32_t *work, uint32_t count, uint32_t *candidates) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t sweep = kb_work_query(work[i]);
        const size_t index = kb_work_target(work[i]) - trace->bvh.first_leaf;
        const float *leaf = trace->bvh.triangle_leaves + index * KB_LEAF_COLUMNS * KB_WIDTH;
        for (size_t lane = 0; lane < KB_WIDTH; lane++) {
            const uint32_t label = kb_float_bits(leaf[KB_LEAF_LABEL * KB_WIDTH + lane]);
            candidates[found] = sweep << KB_WORK_SHIFT | kb_work_target(label);
            found += may_touch(leaf + lane, &trace->slots[sweep].ray, &shapes[sweep]);
        }
    }
    return found;
}

static void advance(const kb_swept_shape *shapes, const kb_triangle *triangles,
                    kb_triangle_pairs *pairs, kb_step_results *results) {
    const uint32_t count = pairs->count;
    pairs->count = results->hit_count = results->undecided_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t item = results->work[i] = pairs->work[i];
        const uint32_t shape_at = kb_work_query(item) * KB_SWEPT_FLOATS;
        const uint32_t triangle_at = kb_work_target(item) * KB_TRIANGLE_FLOATS;
        capsule_lanes pair;
        load_pair(&pair, shapes, &shape_at, triangles, &triangle_at);
        advance_to_plane(&pair, pairs->t[i]);
        const step_lanes step = take_step(&pair, find_nearest(&pair));
        store_step(results, i, &step);
        results->hits[results->hit_count] = results->undecided[results->undecided_count] = i;
        results->hit_count += step.hit;
        results->undecided_count += step.undecided;
        pairs->work[pairs->count] = item;
        pairs->t[pairs->count] = step.t;
        pairs->count += step.goes_on;
    }
}

const kb_sweep_kernels KB_KERNELS(kb_sweep_kernels) = {visit_leaves, advance};
