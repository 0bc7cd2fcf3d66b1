// The kernels of single.h, for one child or one triangle at a time. single_simd.c has the same
// functions in the same order. They give the same hits, though they may cull differently.
#include "raycast/single.h"
#include "raycast/trace_steps.h"

// Without vectors a row would be slow to search, so this twin keeps the keys in one list. Those of
// a node are sorted as they are pushed, with the nearest on top.
typedef struct key_stack {
    uint32_t keys[KB_MOST_LEVELS * KB_MAX_LANES];
    uint32_t depth;
} key_stack;

static void push_children(key_stack *stack, const float *node, const kb_traced_ray *ray,
                          uint32_t index_mask) {
    uint32_t keys[KB_MAX_LANES], *row = stack->keys + stack->depth, count = 0;
    find_keys(node, ray, index_mask, keys);
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        if (keys[lane] == MISSED)
            continue;
        uint32_t at = count++;
        for (; at > 0 && row[at - 1] < keys[lane]; at--)
            row[at] = row[at - 1];
        row[at] = keys[lane];
    }
    stack->depth += count;
}

// Gives the next index that the ray enters before t_max, or the index mask if there is none.
static uint32_t pop_nearest(key_stack *stack, float t_max, uint32_t index_mask) {
    while (stack->depth > 0)
        if (stack->keys[--stack->depth] <= (kb_float_bits(t_max) | index_mask))
            return stack->keys[stack->depth] & index_mask;
    return index_mask;
}

// Might the ray meet the triangle's plane between its origin and t_max? With the normal turned
// along the ray, the plane lies `distance` ahead, and the ray gains slope · t on it.
static bool may_reach_plane(const float *lane, const float *details, const kb_ray *given,
                            const kb_traced_ray *ray) {
    const kb_vec3 normal = {details[0], details[KB_WIDTH], details[2 * KB_WIDTH]};
    const kb_vec3 corner = {lane[0], lane[KB_WIDTH], lane[2 * KB_WIDTH]};
    const float slope = kb_dot(normal, given->direction), error = ray->leaf_error * KB_PLANE_ERRORS;
    const float distance = kb_dot(normal, kb_sub(corner, given->origin)) * copysignf(1, slope);
    return -error <= distance && distance <= fabsf(slope) * ray->t_max + error;
}

// Returns false if a test has ended the traversal.
static bool test_leaf(const kb_traced_bvh *bvh, uint32_t index, const float *leaf,
                      const kb_ray *given, const kb_traced_ray *ray, kb_candidate_fn *test,
                      void *context) {
    const float *names = leaf + (bvh->triangle_leaves ? KB_LEAF_LABEL : KB_CHILD) * KB_WIDTH;
    for (size_t lane = 0; lane < KB_WIDTH; lane++) {
        const bool found =
            bvh->triangle_leaves
                ? may_hit_triangle(leaf + lane, ray) &&
                      may_reach_plane(leaf + lane, kb_details_of(bvh, index, KB_WIDTH) + lane,
                                      given, ray)
                : may_hit_aabb(leaf + lane, ray);
        if (found && !test(context, kb_work_target(kb_float_bits(names[lane]))))
            return false;
    }
    return true;
}

static void traverse(const kb_traced_bvh *bvh, const kb_ray *given, kb_candidate_fn *test,
                     void *context) {
    const uint32_t index_mask = bvh->index_mask;
    kb_traced_ray ray;
    prepare(&ray, bvh, given);
    key_stack stack;
    stack.depth = 0;
    for (uint32_t index = bvh->root; index != index_mask;
         index = pop_nearest(&stack, ray.t_max, index_mask)) {
        float moved[KB_AABB_COLUMNS * KB_MAX_LANES];
        if (bvh->moved)
            kb_move_node(bvh->moved, index, bvh->motion, moved);
        if (index < bvh->first_leaf)
            push_children(&stack, bvh->moved ? moved : node_at(bvh, index), &ray, index_mask);
        else if (!test_leaf(bvh, index, bvh->moved ? moved : leaf_at(bvh, index), given, &ray, test,
                            context))
            return;
        ray.t_max = fabsf(given->t_max);
    }
}

// It leaves every hit to `test`.
static void trace_triangles(const kb_traced_bvh *bvh, kb_ray *ray, bool any_hit,
                            kb_candidate_fn *test, void *context) {
    (void)any_hit;
    traverse(bvh, ray, test, context);
}

const kb_single_kernels KB_KERNELS(kb_single_kernels) = {traverse, trace_triangles};
