#include "tree/node_lanes.h"
#include "tree/walk.h"

// Takes the probe's bits in the vector unit, which spares a move from an integer register.
KB_INLINE kb_ints visits_of(const uint32_t *visit, kb_ints children) {
    __asm__("" : "+r"(visit));
    return (kb_splat_int(*visit) & ~KB_VISIT_TARGET) | children;
}

static uint32_t *expand_boxes(const kb_tree *tree, const void *probes, const uint32_t *visits,
                              uint32_t count, uint32_t *end) {
    const float *nodes = tree->nodes.data;
    for (uint32_t i = 0; i < count; i++) {
        const kb_box *box = (const kb_box *)probes + kb_visit_probe(visits[i]);
        const float *node = nodes + kb_visit_target(visits[i]) * KB_NODE_FLOATS;
        for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES)
            end = kb_append(end, kb_children_touch(node + lane, box->low, box->high, 1),
                            visits_of(&visits[i], kb_children(node + lane)));
    }
    return end;
}

// Narrows [entry, exit] to one axis's slabs. The ray's signs chose the columns, so no min or max is
// spent on finding which plane comes first.
KB_INLINE void clip(const float *lanes, const uint16_t columns[2], float inverse, float entry_bias,
                    float exit_bias, kb_floats *entry, kb_floats *exit) {
    kb_floats near = kb_load(lanes + columns[0]);
    kb_floats far = kb_load(lanes + columns[1]);
    near = kb_rough_multiply_subtract(near, kb_splat(inverse), kb_splat(entry_bias));
    far = kb_rough_multiply_subtract(far, kb_splat(inverse), kb_splat(exit_bias));
    *entry = kb_lanes_max(near, *entry);
    *exit = kb_lanes_min(far, *exit);
}

KB_INLINE kb_mask ray_touches(const float *lanes, const kb_ray_probe *ray) {
    kb_floats entry = kb_splat(ray->from), exit = kb_splat(ray->to);
    clip(lanes, ray->columns[0], ray->inverse.x, ray->entry_bias.x, ray->exit_bias.x, &entry,
         &exit);
    clip(lanes, ray->columns[1], ray->inverse.y, ray->entry_bias.y, ray->exit_bias.y, &entry,
         &exit);
    clip(lanes, ray->columns[2], ray->inverse.z, ray->entry_bias.z, ray->exit_bias.z, &entry,
         &exit);
    return kb_less_equal(entry, exit);
}

KB_INLINE uint32_t *visit_with_rays(const kb_tree *tree, const kb_ray_probe *probes,
                                    const uint32_t *visits, uint32_t count, uint32_t *end,
                                    bool in_leaves) {
    const float *nodes = tree->nodes.data;
    const kb_ints mark = kb_splat_int(tree->mark);
    for (size_t i = 0; i < count; i++) {
        const kb_ray_probe *ray = &probes[kb_visit_probe(visits[i])];
        const float *node = nodes + kb_visit_target(visits[i]) * KB_NODE_FLOATS;
        for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            kb_ints children = kb_children(node + lane);
            kb_mask touch = ray_touches(node + lane, ray);
            if (in_leaves)
                touch = kb_and_not(touch, kb_ints_equal(children | mark, kb_splat_int(ray->skip)));
            end = kb_append_few(end, touch, visits_of(&visits[i], children));
        }
    }
    return end;
}

static uint32_t *expand_rays(const kb_tree *tree, const void *probes, const uint32_t *visits,
                             uint32_t count, uint32_t *end) {
    return visit_with_rays(tree, probes, visits, count, end, false);
}

static uint32_t *expand_rays_in_leaves(const kb_tree *tree, const void *probes,
                                       const uint32_t *visits, uint32_t count, uint32_t *end) {
    return visit_with_rays(tree, probes, visits, count, end, true);
}

static uint32_t sort_visits(const uint32_t *visits, uint32_t count, uint32_t first_leaf,
                            uint32_t *inner, uint32_t *leaves) {
    uint32_t *leaves_end = leaves;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints visit = kb_load_ints(visits + i);
        kb_mask used = kb_first_lanes(count - i);
        kb_mask is_inner = kb_ints_less(visit & KB_VISIT_TARGET, kb_splat_int(first_leaf));
        inner = kb_append(inner, kb_and(used, is_inner), visit);
        leaves_end = kb_append(leaves_end, kb_and_not(used, is_inner), visit);
    }
    return (uint32_t)(leaves_end - leaves);
}

const kb_walk_kernels KB_KERNELS(kb_walk_kernels) = {expand_boxes, expand_rays,
                                                     expand_rays_in_leaves, sort_visits};
