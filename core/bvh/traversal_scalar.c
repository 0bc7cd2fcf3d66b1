// The kernels of the traversal, for one child at a time. traversal_simd.c has the same functions,
// except that it has one `expand` for rays and another for AABBs and spheres.
#include "bvh/node_scalar.h"
#include "bvh/traversal.h"

#include <string.h>

typedef enum query_kind {
    AABBS,
    SPHERES,
    RAYS,
    RAYS_IN_LEAVES
} query_kind;

// The work item that has the same query as `item`, and a child as its target.
static inline uint32_t child_work_item(uint32_t item, uint32_t child) {
    return (item & ~KB_WORK_TARGET) | child;
}

// By the distance from the centre to the nearest point of the child's AABB.
static inline bool sphere_touches(const float *child, kb_traversal_sphere sphere) {
    const float centre[3] = {sphere.centre.x, sphere.centre.y, sphere.centre.z};
    float offset[3];
    for (size_t axis = 0; axis < 3; axis++)
        offset[axis] = kb_min(kb_max(centre[axis], child[(KB_LOW + axis) * KB_WIDTH]),
                              child[(KB_HIGH + axis) * KB_WIDTH]) -
                       centre[axis];
    return offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] <=
           sphere.radius_squared;
}

// A ray on one axis. Of an AABB's two planes, the sign of the ray says which it enters by.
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

// Narrows [entry, exit] to the part of the ray that lies between the child's planes on one axis.
static inline void clip_to_slab(const float *child, const slab *s, float *entry, float *exit) {
    *entry = kb_max(*entry, child[s->entry_column] * s->inverse - s->entry_bias);
    *exit = kb_min(*exit, child[s->exit_column] * s->inverse - s->exit_bias);
}

// The slab test.
static inline bool ray_touches(const float *child, const slab slabs[3], float entry, float exit) {
    for (size_t axis = 0; axis < 3; axis++)
        clip_to_slab(child, &slabs[axis], &entry, &exit);
    return entry <= exit;
}

// Each child's work item is written, and `end` moves past it only if the query touches the child.
static inline uint32_t *expand(const kb_bvh *bvh, kb_traversal_queries queries,
                               const uint32_t *work, uint32_t count, uint32_t *end,
                               query_kind kind) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t item = work[i];
        const float *node = kb_bvh_node(bvh, kb_work_target(item));
        if (kind == AABBS) {
            const kb_aabb *aabb = &queries.aabbs[kb_work_query(item)];
            for (const float *child = node; child < node + KB_WIDTH; child++) {
                *end = child_work_item(item, kb_child_number(child));
                end += kb_child_touches(child, aabb->low, aabb->high, 1);
            }
            continue;
        }
        if (kind == SPHERES) {
            const kb_traversal_sphere sphere = queries.spheres[kb_work_query(item)];
            for (const float *child = node; child < node + KB_WIDTH; child++) {
                *end = child_work_item(item, kb_child_number(child));
                end += sphere_touches(child, sphere);
            }
            continue;
        }
        const kb_traversal_ray ray = queries.rays[kb_work_query(item)];
        const slab slabs[3] = {slab_of(0, ray.inverse.x, ray.low_bias.x, ray.high_bias.x),
                               slab_of(1, ray.inverse.y, ray.low_bias.y, ray.high_bias.y),
                               slab_of(2, ray.inverse.z, ray.low_bias.z, ray.high_bias.z)};
        for (const float *child = node; child < node + KB_WIDTH; child++) {
            *end = child_work_item(item, kb_child_number(child));
            bool skipped =
                kind == RAYS_IN_LEAVES && kb_child_number(child) + queries.first_id == ray.skip;
            end += ray_touches(child, slabs, ray.t_min, ray.t_max) & !skipped;
        }
    }
    return end;
}

static uint32_t *expand_aabbs(const kb_bvh *bvh, kb_traversal_queries queries, const uint32_t *work,
                              uint32_t count, uint32_t *end) {
    return expand(bvh, queries, work, count, end, AABBS);
}

static uint32_t *expand_spheres(const kb_bvh *bvh, kb_traversal_queries queries,
                                const uint32_t *work, uint32_t count, uint32_t *end) {
    return expand(bvh, queries, work, count, end, SPHERES);
}

static uint32_t *expand_rays(const kb_bvh *bvh, kb_traversal_queries queries, const uint32_t *work,
                             uint32_t count, uint32_t *end) {
    return expand(bvh, queries, work, count, end, RAYS);
}

static uint32_t *expand_rays_in_leaves(const kb_bvh *bvh, kb_traversal_queries queries,
                                       const uint32_t *work, uint32_t count, uint32_t *end) {
    return expand(bvh, queries, work, count, end, RAYS_IN_LEAVES);
}

// Each work item is written to both lists, and only one of the two grows.
static uint32_t partition(const uint32_t *work, uint32_t count, uint32_t first_leaf,
                          uint32_t *inner, uint32_t *leaves) {
    uint32_t leaf_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        inner[i - leaf_count] = leaves[leaf_count] = work[i];
        leaf_count += kb_work_target(work[i]) >= first_leaf;
    }
    return leaf_count;
}

static void gather_nodes(const kb_bvh_instance *instances, const uint32_t *work, uint32_t count,
                         float *nodes) {
    for (uint32_t i = 0; i < count; i++, nodes += KB_AABB_COLUMNS * KB_WIDTH) {
        const kb_bvh_instance *instance = &instances[kb_work_query(work[i])];
        if (instance->motion)
            kb_move_node(instance->bvh, kb_work_target(work[i]), instance->motion, nodes);
        else
            memcpy(nodes, kb_bvh_node(instance->bvh, kb_work_target(work[i])),
                   KB_AABB_COLUMNS * KB_WIDTH * sizeof(float));
    }
}

const kb_traversal_kernels KB_KERNELS(kb_traversal_kernels) = {
    expand_aabbs, expand_spheres, expand_rays, expand_rays_in_leaves, partition, gather_nodes};
