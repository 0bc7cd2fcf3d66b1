// The scalar twin of bvh_pairs_simd.c: one item at a time.
#include "broadphase/bvh_pairs.h"
#include "bvh/node_scalar.h"

static uint32_t find_candidates(const kb_bvh *bvh, uint32_t first_leaf, const uint32_t *work,
                                uint32_t count, kb_column_pair candidates) {
    const float *nodes = bvh->nodes.at;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t own = first_leaf + kb_work_query(work[i]);
        uint32_t other = kb_work_target(work[i]);
        if (other < own)
            continue; // the other leaf's traversal finds this pair of leaves
        const kb_aabb *aabb = kb_node_aabb(bvh, other);
        const float *leaf = kb_bvh_node(bvh, own);
        for (const float *item = leaf; item < leaf + KB_WIDTH; item++) {
            candidates.a[found] = (uint32_t)(item - nodes);
            candidates.b[found] = (uint32_t)(kb_bvh_node(bvh, other) - nodes);
            found += kb_child_touches(item, aabb->low, aabb->high, 1);
        }
    }
    return found;
}

static uint32_t test_candidates(const kb_bvh *bvh, kb_column_pair candidates, uint32_t count,
                                kb_column_pair pairs) {
    const float *nodes = bvh->nodes.at;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const float *item = nodes + candidates.a[i];
        const float *leaf = nodes + candidates.b[i];
        // Within its own leaf, an item is tested only against those after it.
        for (const float *other = item < leaf ? leaf : item + 1; other < leaf + KB_WIDTH; other++) {
            pairs.a[found] = kb_min_u32(kb_child_number(item), kb_child_number(other));
            pairs.b[found] = kb_max_u32(kb_child_number(item), kb_child_number(other));
            found += kb_child_touches(other, item, item + KB_HIGH * KB_WIDTH, KB_WIDTH);
        }
    }
    return found;
}

const kb_bvh_pair_kernels KB_KERNELS(kb_bvh_pair_kernels) = {find_candidates, test_candidates};
