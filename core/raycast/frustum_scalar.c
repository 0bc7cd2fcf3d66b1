// The kernels of frustum.h, for one child or one ray at a time. frustum_simd.c has the same
// functions in the same order.
#include "bvh/node_scalar.h"
#include "raycast/frustum.h"

// Narrows [near, far] to the part between the two planes that are at t = low and t = high.
static void clip(float low, float high, float *near, float *far) {
    *near = kb_max(kb_min(low, high), *near);
    *far = kb_min(kb_max(low, high), *far);
}

static void push_children(kb_frustum *frustum, const float *nodes, uint32_t node, float t_max) {
    const uint32_t offset = node * KB_AABB_COLUMNS * KB_WIDTH;
    float entries[KB_MAX_LANES];
    uint32_t touched = 0;
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        const float *child = nodes + offset + lane;
        float near = 0, far = t_max;
        for (size_t axis = 0; axis < 3; axis++)
            clip(child[(KB_LOW + axis) * KB_WIDTH] * frustum->low_inverse[axis] -
                     frustum->low_bias[axis],
                 child[(KB_HIGH + axis) * KB_WIDTH] * frustum->high_inverse[axis] -
                     frustum->high_bias[axis],
                 &near, &far);
        entries[lane] = near;
        touched |= (uint32_t)(near <= far) << lane;
    }
    kb_push_by_entry(frustum, offset, touched, entries);
}

static bool ray_touches(const kb_frustum *frustum, size_t ray, const float *child, float t_max) {
    float near = 0, far = t_max;
    for (size_t axis = 0; axis < 3; axis++) {
        const float inverse = frustum->rays[axis].inverse[ray];
        clip(child[(KB_LOW + axis) * KB_WIDTH] * inverse - frustum->rays[axis].low_bias[ray],
             child[(KB_HIGH + axis) * KB_WIDTH] * inverse - frustum->rays[axis].high_bias[ray],
             &near, &far);
    }
    return near <= far;
}

static float component(kb_vec3 v, int axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static bool start(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                  uint32_t first_ray) {
    const kb_ray *first = &rays[first_ray];
    for (size_t i = 1; i < KB_FRUSTUM_RAYS; i++)
        if (!kb_is_zero(kb_sub(first[i].origin, first->origin)) ||
            first[i].origin_error != first->origin_error)
            return false;
    for (int axis = 0; axis < 3; axis++) {
        float least = INFINITY, greatest = -INFINITY;
        for (size_t i = 0; i < KB_FRUSTUM_RAYS; i++) {
            const kb_traced_ray *ray = &trace->slots[first_ray + i].ray;
            const float inverse = frustum->rays[axis].inverse[i] = component(ray->inverse, axis);
            frustum->rays[axis].low_bias[i] = component(ray->low_bias, axis);
            frustum->rays[axis].high_bias[i] = component(ray->high_bias, axis);
            least = kb_min(least, inverse);
            greatest = kb_max(greatest, inverse);
        }
        if (!kb_set_frustum_axis(frustum, first, axis, least, greatest))
            return false;
    }
    frustum->first_ray = first_ray;
    frustum->depth = 0;
    push_children(frustum, trace->bvh.nodes, trace->bvh.root, FLT_MAX);
    return true;
}

static uint32_t next_leaf(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                          uint32_t *work) {
    float t_max[KB_FRUSTUM_RAYS], longest = -1; // -1 for a ray that is done
    for (size_t i = 0; i < KB_FRUSTUM_RAYS; i++) {
        const kb_ray *ray = &rays[frustum->first_ray + i];
        t_max[i] = trace->any_hit && kb_has_hit(ray) ? -1 : ray->t_max;
        longest = kb_max(longest, t_max[i]);
    }
    while (frustum->depth > 0) {
        const float *child = trace->bvh.nodes + frustum->stack[--frustum->depth];
        const uint32_t index = kb_child_number(child);
        const uint32_t wanted = index < trace->bvh.first_leaf ? 1 : KB_FRUSTUM_RAYS;
        uint32_t count = 0;
        for (uint32_t i = 0; i < KB_FRUSTUM_RAYS && count < wanted; i++) {
            work[count] = (frustum->first_ray + i) << KB_WORK_SHIFT | index;
            count += ray_touches(frustum, i, child, t_max[i]);
        }
        if (count > 0 && index >= trace->bvh.first_leaf)
            return count;
        if (count > 0)
            push_children(frustum, trace->bvh.nodes, index, longest);
    }
    return 0;
}

const kb_frustum_kernels KB_KERNELS(kb_frustum_kernels) = {start, next_leaf};
