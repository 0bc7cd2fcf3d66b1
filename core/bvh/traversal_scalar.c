#include "bvh/node_scalar.h"
#include "bvh/traversal.h"

static uint32_t *expand_boxes(const kb_bvh *tree, const void *probes, const uint32_t *visits,
                              uint32_t count, uint32_t *end) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t probe = kb_work_query(visits[i]);
        const kb_aabb *box = (const kb_aabb *)probes + probe;
        const float *node = kb_bvh_node(tree, kb_work_target(visits[i]));
        for (const float *child = node; child < node + KB_WIDTH; child++) {
            *end = probe << KB_WORK_SHIFT | kb_child_number(child);
            end += kb_child_touches(child, box->low, box->high, 1);
        }
    }
    return end;
}

// On one axis, the plane of a box that a ray meets first and the one that it meets last.
typedef struct slab {
    size_t entry_column, exit_column; // in floats
    float inverse, entry_bias, exit_bias;
} slab;

static inline slab slab_of(size_t axis, float inverse, float low_bias, float high_bias) {
    const size_t columns[2] = {(KB_LOW + axis) * KB_WIDTH, (KB_HIGH + axis) * KB_WIDTH};
    bool backward = inverse < 0;
    return (slab){columns[backward], columns[!backward], inverse, kb_max(low_bias, high_bias),
                  kb_min(low_bias, high_bias)};
}

static inline bool ray_touches(const float *child, const slab slabs[3], float entry, float exit) {
    for (const slab *s = slabs; s < slabs + 3; s++) {
        entry = kb_max(entry, child[s->entry_column] * s->inverse - s->entry_bias);
        exit = kb_min(exit, child[s->exit_column] * s->inverse - s->exit_bias);
    }
    return entry <= exit;
}

static inline uint32_t *visit_with_rays(const kb_bvh *tree, const kb_traversal_ray *probes,
                                        const uint32_t *visits, uint32_t count, uint32_t *end,
                                        bool in_leaves) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t probe = kb_work_query(visits[i]);
        const kb_traversal_ray ray = probes[probe];
        const slab slabs[3] = {slab_of(0, ray.inverse.x, ray.low_bias.x, ray.high_bias.x),
                               slab_of(1, ray.inverse.y, ray.low_bias.y, ray.high_bias.y),
                               slab_of(2, ray.inverse.z, ray.low_bias.z, ray.high_bias.z)};
        const float *node = kb_bvh_node(tree, kb_work_target(visits[i]));
        for (const float *child = node; child < node + KB_WIDTH; child++) {
            *end = probe << KB_WORK_SHIFT | kb_child_number(child);
            bool skipped = in_leaves && kb_child_number(child) + tree->mark == ray.skip;
            end += ray_touches(child, slabs, ray.from, ray.to) & !skipped;
        }
    }
    return end;
}

static uint32_t *expand_rays(const kb_bvh *tree, const void *probes, const uint32_t *visits,
                             uint32_t count, uint32_t *end) {
    return visit_with_rays(tree, probes, visits, count, end, false);
}

static uint32_t *expand_rays_in_leaves(const kb_bvh *tree, const void *probes,
                                       const uint32_t *visits, uint32_t count, uint32_t *end) {
    return visit_with_rays(tree, probes, visits, count, end, true);
}

static uint32_t sort_visits(const uint32_t *visits, uint32_t count, uint32_t first_leaf,
                            uint32_t *inner, uint32_t *leaves) {
    uint32_t leaf_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        inner[i - leaf_count] = leaves[leaf_count] = visits[i];
        leaf_count += kb_work_target(visits[i]) >= first_leaf;
    }
    return leaf_count;
}

const kb_traversal_kernels KB_KERNELS(kb_traversal_kernels) = {expand_boxes, expand_rays,
                                                               expand_rays_in_leaves, sort_visits};
