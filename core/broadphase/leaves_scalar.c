#include "broadphase/leaves.h"
#include "bvh/node_scalar.h"

static uint32_t approach(const kb_bvh *tree, uint32_t first_probe, const uint32_t *visits,
                         uint32_t count, kb_columns approaches) {
    const float *nodes = tree->nodes.data;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t own = first_probe + kb_work_query(visits[i]);
        uint32_t other = kb_work_target(visits[i]);
        if (other < own)
            continue; // the other leaf's walk finds this one
        const kb_aabb *box = kb_node_aabb(tree, other);
        const float *leaf = kb_bvh_node(tree, own);
        for (const float *item = leaf; item < leaf + KB_WIDTH; item++) {
            approaches.a[found] = (uint32_t)(item - nodes);
            approaches.b[found] = (uint32_t)(kb_bvh_node(tree, other) - nodes);
            found += kb_child_touches(item, box->low, box->high, 1);
        }
    }
    return found;
}

static uint32_t meet(const kb_bvh *tree, kb_columns approaches, uint32_t count, kb_columns pairs) {
    const float *nodes = tree->nodes.data;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const float *item = nodes + approaches.a[i];
        const float *leaf = nodes + approaches.b[i];
        // Within its own leaf, an item meets only those after it.
        for (const float *other = item < leaf ? leaf : item + 1; other < leaf + KB_WIDTH; other++) {
            pairs.a[found] = kb_min_u32(kb_child_number(item), kb_child_number(other));
            pairs.b[found] = kb_max_u32(kb_child_number(item), kb_child_number(other));
            found += kb_child_touches(other, item, item + KB_HIGH * KB_WIDTH, KB_WIDTH);
        }
    }
    return found;
}

const kb_leaf_kernels KB_KERNELS(kb_leaf_kernels) = {approach, meet};
