// The kernels of the traversal, with one child of a node in each lane. traversal_scalar.c is the
// scalar twin. The kernels only cull, so they may use fused multiply-adds.
#include "bvh/moved_lanes.h"
#include "bvh/traversal.h"

// The work items that have the same query as `item`, and the children as their targets. The empty
// statement makes the compiler broadcast the item from memory, which is cheaper than moving it from
// an integer register.
KB_INLINE kb_ints child_work_item(const uint32_t *item, kb_ints children) {
    __asm__("" : "+r"(item));
    return (kb_splat_int(*item) & ~KB_WORK_TARGET) | children;
}

// By the distance from the centre to the nearest point of each child's AABB. It returns a bit for
// each child: the sign of distance² − radius², which needs no comparison.
KB_INLINE uint32_t sphere_touches(const float *lanes, const kb_traversal_sphere *sphere) {
    const float *centre = (const float *)sphere;
    kb_floats sum = kb_splat(sphere->radius_squared);
    for (size_t axis = 0; axis < 3; axis++) {
        kb_floats nearest = kb_approximate_min(
            kb_approximate_max(kb_splat(centre[axis]), kb_load(lanes + (KB_LOW + axis) * KB_WIDTH)),
            kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH));
        kb_floats offset = nearest - centre[axis];
        sum = axis == 0 ? kb_approximate_multiply_subtract(offset, offset, sum)
                        : kb_approximate_multiply_add(offset, offset, sum);
    }
    return kb_sign_bits(sum);
}

// For AABBs or spheres. One work item is a long chain of dependent instructions: compute the
// addresses, test the children, append those that pass. So each of the three is a loop of its own.
KB_INLINE uint32_t *expand_by_volumes(const kb_bvh *bvh, kb_traversal_queries queries,
                                      const uint32_t *work, size_t count, uint32_t *end,
                                      bool spheres) {
    enum {
        VECTORS = KB_WIDTH / KB_LANES
    }; // of a node
    KB_ASSERT(count <= KB_TRAVERSAL_STRIDE);
    const float *nodes = bvh->nodes.at;
    const float *volumes = spheres ? (const float *)queries.spheres : (const float *)queries.aabbs;
    const uint32_t volume_floats =
        (spheres ? sizeof *queries.spheres : sizeof *queries.aabbs) / sizeof(float);
    uint32_t node_at[KB_TRAVERSAL_STRIDE], volume_at[KB_TRAVERSAL_STRIDE],
        query_bits[KB_TRAVERSAL_STRIDE];
    uint32_t touching[KB_TRAVERSAL_STRIDE][VECTORS];
    for (size_t i = 0; i < count; i += KB_LANES) {
        kb_ints item = kb_load_ints(work + i);
        kb_store_ints(node_at + i, (item & KB_WORK_TARGET) * (uint32_t)KB_NODE_FLOATS);
        kb_store_ints(volume_at + i, (item >> KB_WORK_SHIFT) * volume_floats);
        kb_store_ints(query_bits + i, item & ~KB_WORK_TARGET);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const float *volume = volumes + volume_at[i];
        for (size_t n = 0; n < VECTORS; n++) {
            const float *lanes = nodes + node_at[i] + n * KB_LANES;
            const kb_aabb *aabb = (const kb_aabb *)volume;
            touching[i][n] = spheres
                                 ? sphere_touches(lanes, (const kb_traversal_sphere *)volume)
                                 : kb_mask_bits(kb_children_touch(lanes, aabb->low, aabb->high, 1));
        }
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; n < VECTORS; n++)
            end = kb_append_by_bits(end, touching[i][n],
                                    query_bits[i] | kb_children(nodes + node_at[i] + n * KB_LANES));
    return end;
}

// Narrows [entry, exit] to the part of the ray that lies between each child's planes on one axis.
// The scalar twin picks the entry column by the sign of the ray. Here that would save a minimum and
// a maximum, but the address of each load would depend on another load, which costs more.
KB_INLINE void clip_to_slab(const float *lanes, size_t axis, float inverse, float low_bias,
                            float high_bias, kb_floats *entry, kb_floats *exit) {
    kb_floats low = kb_approximate_multiply_subtract(kb_load(lanes + (KB_LOW + axis) * KB_WIDTH),
                                                     kb_splat(inverse), kb_splat(low_bias));
    kb_floats high = kb_approximate_multiply_subtract(kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH),
                                                      kb_splat(inverse), kb_splat(high_bias));
    *entry = kb_approximate_max(kb_approximate_min(low, high), *entry);
    *exit = kb_approximate_min(kb_approximate_max(low, high), *exit);
}

// The slab test.
KB_INLINE kb_mask ray_touches(const float *lanes, const kb_traversal_ray *ray) {
    kb_floats entry = kb_splat(ray->t_min), exit = kb_splat(ray->t_max);
    clip_to_slab(lanes, 0, ray->inverse.x, ray->low_bias.x, ray->high_bias.x, &entry, &exit);
    clip_to_slab(lanes, 1, ray->inverse.y, ray->low_bias.y, ray->high_bias.y, &entry, &exit);
    clip_to_slab(lanes, 2, ray->inverse.z, ray->low_bias.z, ray->high_bias.z, &entry, &exit);
    return kb_less_equal(entry, exit);
}

// One work item is a long chain of dependent instructions: compute the addresses, test the
// children, append those that pass. So the loop is software-pipelined. Each pass computes the
// addresses for the next item, tests this item, and appends the children of the previous one.
KB_INLINE uint32_t *expand_by_rays(const kb_bvh *bvh, kb_traversal_queries queries,
                                   const uint32_t *work, uint32_t count, uint32_t *end,
                                   bool in_leaves) {
    const float *nodes = bvh->nodes.at;
    const kb_ints first_id = kb_splat_int(queries.first_id);
    const char *query_bytes = (const char *)queries.rays;
    const size_t query_size = sizeof(kb_traversal_ray);
    size_t next_query = kb_work_query(work[0]) * query_size;
    size_t next_node = kb_work_target(work[0]) * KB_NODE_FLOATS;
    kb_mask last_touch = kb_first_lanes(0);
    kb_ints last_work = kb_splat_int(0);
    for (size_t i = 0; i < count; i++) {
        const kb_traversal_ray *ray = (const kb_traversal_ray *)(query_bytes + next_query);
        const float *node = nodes + next_node;
        next_query = kb_work_query(work[i + 1]) * query_size; // the last pass reads the slack
        next_node = kb_work_target(work[i + 1]) * KB_NODE_FLOATS;
        __asm__("" : "+r"(next_query), "+r"(next_node)); // keeps them in this pass
        for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            kb_ints children = kb_children(node + lane);
            kb_mask touch = ray_touches(node + lane, ray);
            if (in_leaves)
                touch =
                    kb_and_not(touch, kb_ints_equal(children + first_id, kb_splat_int(ray->skip)));
            end = kb_append_few(end, last_touch, last_work);
            last_touch = touch;
            last_work = child_work_item(&work[i], children);
        }
    }
    return kb_append_few(end, last_touch, last_work);
}

static uint32_t *expand_aabbs(const kb_bvh *bvh, kb_traversal_queries queries, const uint32_t *work,
                              uint32_t count, uint32_t *end) {
    return expand_by_volumes(bvh, queries, work, count, end, false);
}

static uint32_t *expand_spheres(const kb_bvh *bvh, kb_traversal_queries queries,
                                const uint32_t *work, uint32_t count, uint32_t *end) {
    return expand_by_volumes(bvh, queries, work, count, end, true);
}

static uint32_t *expand_rays(const kb_bvh *bvh, kb_traversal_queries queries, const uint32_t *work,
                             uint32_t count, uint32_t *end) {
    return expand_by_rays(bvh, queries, work, count, end, false);
}

static uint32_t *expand_rays_in_leaves(const kb_bvh *bvh, kb_traversal_queries queries,
                                       const uint32_t *work, uint32_t count, uint32_t *end) {
    return expand_by_rays(bvh, queries, work, count, end, true);
}

static uint32_t partition(const uint32_t *work, uint32_t count, uint32_t first_leaf,
                          uint32_t *inner, uint32_t *leaves) {
    uint32_t *leaves_end = leaves;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints item = kb_load_ints(work + i);
        kb_mask used = kb_first_lanes(count - i);
        kb_mask is_inner = kb_ints_less(item & KB_WORK_TARGET, kb_splat_int(first_leaf));
        inner = kb_append(inner, kb_and(used, is_inner), item);
        leaves_end = kb_append(leaves_end, kb_and_not(used, is_inner), item);
    }
    return (uint32_t)(leaves_end - leaves);
}

static void gather_nodes(const kb_bvh_instance *instances, const uint32_t *work, uint32_t count,
                         float *nodes) {
    for (uint32_t i = 0; i < count; i++, nodes += KB_NODE_FLOATS) {
        const kb_bvh_instance instance = instances[kb_work_query(work[i])];
        const float *node = instance.bvh->nodes.at + kb_work_target(work[i]) * KB_NODE_FLOATS;
        if (instance.motion)
            kb_move_node_in_lanes(node, instance.motion, nodes);
        else
            memcpy(nodes, node, KB_NODE_FLOATS * sizeof *node);
    }
}

const kb_traversal_kernels KB_KERNELS(kb_traversal_kernels) = {
    expand_aabbs, expand_spheres, expand_rays, expand_rays_in_leaves, partition, gather_nodes};
