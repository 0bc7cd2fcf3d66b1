#include "tree/node_scalar.h"
#include "tree/walk.h"

static uint32_t *expand_boxes(const kb_tree *tree, const void *probes, const uint32_t *visits,
                              uint32_t count, uint32_t *end) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t probe = kb_visit_probe(visits[i]);
        const kb_box *box = (const kb_box *)probes + probe;
        const float *node = kb_tree_node(tree, kb_visit_target(visits[i]));
        for (const float *child = node; child < node + KB_WIDTH; child++) {
            *end = probe << KB_VISIT_SHIFT | kb_child_number(child);
            end += kb_child_touches(child, box->low, box->high, 1);
        }
    }
    return end;
}

static bool ray_touches(const float *child, const kb_ray_probe *ray) {
    const float inverse[3] = {ray->inverse.x, ray->inverse.y, ray->inverse.z};
    const float entry_bias[3] = {ray->entry_bias.x, ray->entry_bias.y, ray->entry_bias.z};
    const float exit_bias[3] = {ray->exit_bias.x, ray->exit_bias.y, ray->exit_bias.z};
    float entry = ray->from, exit = ray->to;
    for (size_t axis = 0; axis < 3; axis++) {
        entry = kb_max(entry, child[ray->columns[axis][0]] * inverse[axis] - entry_bias[axis]);
        exit = kb_min(exit, child[ray->columns[axis][1]] * inverse[axis] - exit_bias[axis]);
    }
    return entry <= exit;
}

static inline uint32_t *visit_with_rays(const kb_tree *tree, const kb_ray_probe *probes,
                                        const uint32_t *visits, uint32_t count, uint32_t *end,
                                        bool in_leaves) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t probe = kb_visit_probe(visits[i]);
        const kb_ray_probe ray = probes[probe];
        const float *node = kb_tree_node(tree, kb_visit_target(visits[i]));
        for (const float *child = node; child < node + KB_WIDTH; child++) {
            *end = probe << KB_VISIT_SHIFT | kb_child_number(child);
            bool skipped = in_leaves && kb_child_number(child) + tree->mark == ray.skip;
            end += ray_touches(child, &ray) & !skipped;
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
    uint32_t leaf_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        inner[i - leaf_count] = leaves[leaf_count] = visits[i];
        leaf_count += kb_visit_target(visits[i]) >= first_leaf;
    }
    return leaf_count;
}

const kb_walk_kernels KB_KERNELS(kb_walk_kernels) = {expand_boxes, expand_rays,
                                                     expand_rays_in_leaves, sort_visits};
