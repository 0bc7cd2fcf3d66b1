#include "bvh/traversal.h"

// Expanding one work item at a time is a depth-first traversal. In the deepest BVH that can be
// built, that adds fewer entries than this to the pending list.
enum {
    DEPTH_FIRST_RESERVE = 64 * KB_MAX_LANES
};

enum {
    GATHERED_NODES = 32
};

static void start(kb_traversal *traversal, const kb_bvh *bvh, kb_traversal_queries queries,
                  const uint32_t *indices, uint32_t count) {
    KB_ASSERT(count <= KB_MAX_TRAVERSAL_QUERIES);
    traversal->bvh = bvh;
    traversal->instances = NULL;
    traversal->hidden = NULL;
    traversal->queries = queries;
    traversal->pending_count = traversal->leaf_count = 0;
    if (bvh->item_count == 0)
        return;
    bool one_leaf = bvh->root >= bvh->first_leaf;
    uint32_t *list = one_leaf ? traversal->leaves : traversal->pending;
    for (uint32_t i = 0; i < count; i++)
        list[i] = (indices ? indices[i] : i) << KB_WORK_SHIFT | bvh->root;
    *(one_leaf ? &traversal->leaf_count : &traversal->pending_count) = count;
}

void kb_traverse_aabbs(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                       const kb_aabb *queries, uint32_t count) {
    kb_traverse_listed_aabbs(traversal, bvh, isa, queries, NULL, count);
}

void kb_traverse_listed_aabbs(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                              const kb_aabb *queries, const uint32_t *indices, uint32_t count) {
    traversal->kernels = kb_traversal_kernels_for(isa);
    traversal->expand_inner = traversal->expand_leaves = traversal->kernels->expand_aabbs;
    start(traversal, bvh, (kb_traversal_queries){.aabbs = queries}, indices, count);
}

void kb_traverse_spheres(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                         const kb_traversal_sphere *queries, const uint32_t *indices,
                         uint32_t count) {
    traversal->kernels = kb_traversal_kernels_for(isa);
    traversal->expand_inner = traversal->expand_leaves = traversal->kernels->expand_spheres;
    start(traversal, bvh, (kb_traversal_queries){.spheres = queries}, indices, count);
}

void kb_traverse_rays(kb_traversal *traversal, const kb_bvh *bvh, uint32_t first_id, kb_isa isa,
                      const kb_traversal_ray *queries, const uint32_t *indices, uint32_t count) {
    traversal->kernels = kb_traversal_kernels_for(isa);
    traversal->expand_inner = traversal->kernels->expand_rays;
    traversal->expand_leaves = traversal->kernels->expand_rays_in_leaves;
    start(traversal, bvh, (kb_traversal_queries){.rays = queries, .first_id = first_id}, indices,
          count);
}

// Appends each work item to the pending list or to the leaves, by its own query's BVH.
static void partition_by_instance(kb_traversal *traversal, const uint32_t *work, uint32_t count) {
    uint32_t pending = traversal->pending_count, leaves = traversal->leaf_count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t item = work[i];
        bool leaf =
            kb_work_target(item) >= traversal->instances[kb_work_query(item)].bvh->first_leaf;
        traversal->pending[pending] = traversal->leaves[leaves] = item;
        pending += !leaf;
        leaves += leaf;
    }
    traversal->pending_count = pending;
    traversal->leaf_count = leaves;
}

static bool share_unmoved_bvh(const kb_bvh_instance *instances, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (instances[i].motion || instances[i].bvh != instances[0].bvh)
            return false;
    return count > 0;
}

// For a traversal that has been started on an empty BVH.
static void start_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                            uint32_t count) {
    if (share_unmoved_bvh(instances, count)) {
        start(traversal, instances[0].bvh, traversal->queries, NULL, count);
        return;
    }
    traversal->instances = instances;
    for (uint32_t i = 0; i < count; i++)
        traversal->children[i] = i << KB_WORK_SHIFT | instances[i].bvh->root;
    partition_by_instance(traversal, traversal->children, count);
}

static const kb_bvh empty_bvh = {0};

void kb_traverse_aabbs_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                    kb_isa isa, const kb_aabb *queries, uint32_t count) {
    kb_traverse_aabbs(traversal, &empty_bvh, isa, queries, count);
    start_instances(traversal, instances, count);
}

void kb_traverse_spheres_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                      kb_isa isa, const kb_traversal_sphere *queries,
                                      uint32_t count) {
    kb_traverse_spheres(traversal, &empty_bvh, isa, queries, NULL, count);
    start_instances(traversal, instances, count);
}

void kb_traverse_rays_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                   kb_isa isa, const kb_traversal_ray *queries, uint32_t count) {
    kb_traverse_rays(traversal, &empty_bvh, 0, isa, queries, NULL, count);
    start_instances(traversal, instances, count);
}

// Gathers a few nodes at a time into a BVH on the stack, and runs the kernel on that.
static uint32_t *expand_instances(kb_traversal *traversal, kb_expand_fn *expand,
                                  const uint32_t *work, uint32_t count) {
    _Alignas(KB_CACHE_LINE) float nodes[GATHERED_NODES * KB_AABB_COLUMNS * KB_MAX_LANES];
    uint32_t renumbered[GATHERED_NODES + KB_MAX_LANES] = {0}, *end = traversal->children;
    kb_bvh gathered = {.width = traversal->instances->bvh->width};
    gathered.nodes.at = nodes;
    for (uint32_t first = 0; first < count; first += GATHERED_NODES) {
        uint32_t taken = kb_min_u32(count - first, GATHERED_NODES);
        traversal->kernels->gather_nodes(traversal->instances, work + first, taken, nodes);
        for (uint32_t i = 0; i < taken; i++)
            renumbered[i] = (work[first + i] & ~KB_WORK_TARGET) | i;
        end = expand(&gathered, traversal->queries, renumbered, taken, end);
    }
    return end;
}

static uint32_t expand_into_children(kb_traversal *traversal, kb_expand_fn *expand,
                                     const uint32_t *work, uint32_t count) {
    uint32_t *end = traversal->instances ? expand_instances(traversal, expand, work, count)
                                         : expand(traversal->bvh, traversal->queries, work, count,
                                                  traversal->children);
    return (uint32_t)(end - traversal->children);
}

// Expands the newest pending work items. It takes fewer as the list fills, down to one at a time,
// so that the list never overflows.
static void descend(kb_traversal *traversal) {
    uint32_t room = KB_TRAVERSAL_PENDING - traversal->pending_count;
    uint32_t affordable =
        room > DEPTH_FIRST_RESERVE ? (room - DEPTH_FIRST_RESERVE) / KB_MAX_LANES : 0;
    uint32_t taken = kb_min_u32(kb_min_u32(KB_TRAVERSAL_STRIDE, traversal->pending_count),
                                kb_max_u32(affordable, 1));
    traversal->pending_count -= taken;
    uint32_t *top = traversal->pending + traversal->pending_count;
    uint32_t children = expand_into_children(traversal, traversal->expand_inner, top, taken);
    if (traversal->instances) {
        partition_by_instance(traversal, traversal->children, children);
        return;
    }
    uint32_t leaves =
        traversal->kernels->partition(traversal->children, children, traversal->bvh->first_leaf,
                                      top, traversal->leaves + traversal->leaf_count);
    traversal->leaf_count += leaves;
    traversal->pending_count += children - leaves;
    KB_ASSERT(traversal->pending_count <= KB_TRAVERSAL_PENDING);
}

uint32_t kb_next_leaves(kb_traversal *traversal, const uint32_t **work) {
    while (traversal->leaf_count < KB_TRAVERSAL_STRIDE && traversal->pending_count > 0)
        descend(traversal);
    uint32_t taken = kb_min_u32(KB_TRAVERSAL_STRIDE, traversal->leaf_count);
    traversal->leaf_count -= taken;
    *work = traversal->leaves + traversal->leaf_count;
    return taken;
}

// Returns how many work items are left.
static uint32_t remove_hidden(uint32_t *work, uint32_t count, const kb_bitset *hidden) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t primitive = kb_work_target(work[i]);
        work[kept] = work[i];
        kept += primitive / 64 >= hidden->words.count || !kb_bitset_has(hidden, primitive);
    }
    return kept;
}

uint32_t kb_next_primitives(kb_traversal *traversal, const uint32_t **work) {
    const uint32_t *leaves;
    uint32_t count = 0, taken;
    while (count == 0 && (taken = kb_next_leaves(traversal, &leaves)) > 0) {
        count = expand_into_children(traversal, traversal->expand_leaves, leaves, taken);
        if (traversal->hidden)
            count = remove_hidden(traversal->children, count, traversal->hidden);
    }
    kb_pad_list(traversal->children, count);
    *work = traversal->children;
    return count;
}
