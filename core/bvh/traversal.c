#include "bvh/traversal.h"

// Expanding one visit at a time is a depth-first walk, which adds less than this to the pending
// list of the deepest tree that can be built.
enum {
    DEPTH_FIRST_ROOM = 64 * KB_MAX_LANES
};

static void start(kb_traversal *walk, const kb_bvh *tree, const void *probes,
                  const uint32_t *numbers, uint32_t count) {
    walk->tree = tree;
    walk->probes = probes;
    walk->pending_count = walk->leaf_count = 0;
    if (tree->item_count == 0)
        return;
    bool one_leaf = tree->root >= tree->first_leaf;
    uint32_t *list = one_leaf ? walk->leaves : walk->pending;
    for (uint32_t i = 0; i < count; i++)
        list[i] = (numbers ? numbers[i] : i) << KB_WORK_SHIFT | tree->root;
    *(one_leaf ? &walk->leaf_count : &walk->pending_count) = count;
}

void kb_traverse_aabbs(kb_traversal *walk, const kb_bvh *tree, kb_isa isa, const kb_aabb *probes,
                       uint32_t count) {
    walk->kernels = kb_traversal_kernels_for(isa);
    walk->expand_inner = walk->expand_leaves = walk->kernels->expand_boxes;
    start(walk, tree, probes, NULL, count);
}

void kb_traverse_rays(kb_traversal *walk, const kb_bvh *tree, kb_isa isa,
                      const kb_traversal_ray *probes, const uint32_t *numbers, uint32_t count) {
    walk->kernels = kb_traversal_kernels_for(isa);
    walk->expand_inner = walk->kernels->expand_rays;
    walk->expand_leaves = walk->kernels->expand_rays_in_leaves;
    start(walk, tree, probes, numbers, count);
}

static uint32_t expand_into_children(kb_traversal *walk, kb_expand_fn *expand,
                                     const uint32_t *visits, uint32_t count) {
    uint32_t *end = expand(walk->tree, walk->probes, visits, count, walk->children);
    return (uint32_t)(end - walk->children);
}

// Takes the newest visits, and fewer of them as the list fills, so that it never overflows.
static void descend(kb_traversal *walk) {
    uint32_t room = KB_TRAVERSAL_PENDING - walk->pending_count;
    uint32_t affordable = room > DEPTH_FIRST_ROOM ? (room - DEPTH_FIRST_ROOM) / KB_MAX_LANES : 0;
    uint32_t taken =
        kb_min_u32(kb_min_u32(KB_TRAVERSAL_STRIDE, walk->pending_count), kb_max_u32(affordable, 1));
    walk->pending_count -= taken;
    uint32_t *top = walk->pending + walk->pending_count;
    uint32_t children = expand_into_children(walk, walk->expand_inner, top, taken);
    uint32_t leaves = walk->kernels->sort_visits(walk->children, children, walk->tree->first_leaf,
                                                 top, walk->leaves + walk->leaf_count);
    walk->leaf_count += leaves;
    walk->pending_count += children - leaves;
}

uint32_t kb_next_leaves(kb_traversal *walk, const uint32_t **visits) {
    while (walk->leaf_count < KB_TRAVERSAL_STRIDE && walk->pending_count > 0)
        descend(walk);
    uint32_t taken = kb_min_u32(KB_TRAVERSAL_STRIDE, walk->leaf_count);
    walk->leaf_count -= taken;
    *visits = walk->leaves + walk->leaf_count;
    return taken;
}

uint32_t kb_next_primitives(kb_traversal *walk, const uint32_t **visits) {
    const uint32_t *leaves;
    uint32_t count = 0, taken;
    while (count == 0 && (taken = kb_next_leaves(walk, &leaves)) > 0)
        count = expand_into_children(walk, walk->expand_leaves, leaves, taken);
    kb_pad_list(walk->children, count);
    *visits = walk->children;
    return count;
}
