#include "broadphase/leaves.h"
#include "bvh/node_lanes.h"

// Of two leaves that touch, each finds the other. Only the visit from the earlier one is kept.
KB_INLINE uint32_t keep_forward_visits(uint32_t first_probe, const uint32_t *visits, uint32_t count,
                                       uint32_t *kept) {
    uint32_t *end = kept;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints visit = kb_load_ints(visits + i);
        kb_ints own = (visit >> KB_WORK_SHIFT) + first_probe;
        kb_mask backward = kb_ints_less(visit & KB_WORK_TARGET, own);
        end = kb_append(end, kb_and_not(kb_first_lanes(count - i), backward), visit);
    }
    return (uint32_t)(end - kept);
}

static uint32_t approach(const kb_bvh *tree, uint32_t first_probe, const uint32_t *visits,
                         uint32_t count, kb_columns approaches) {
    uint32_t forward[KB_TRAVERSAL_STRIDE + KB_LANES];
    count = keep_forward_visits(first_probe, visits, count, forward);
    const float *nodes = tree->nodes.data;
    const kb_aabb *boxes = tree->boxes.data;
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t leaf = (first_probe + kb_work_query(forward[i])) * KB_NODE_FLOATS;
        uint32_t other = kb_work_target(forward[i]);
        for (uint32_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            uint32_t lanes = leaf + lane;
            kb_mask near = kb_children_touch(nodes + lanes, boxes[other].low, boxes[other].high, 1);
            kb_store_ints(approaches.b + found, kb_splat_int(other * KB_NODE_FLOATS));
            kb_append(approaches.a + found, near, kb_lane_numbers() + lanes);
            found += kb_count(near);
        }
    }
    return (uint32_t)found;
}

static uint32_t meet(const kb_bvh *tree, kb_columns approaches, uint32_t count, kb_columns pairs) {
    static const float steps[2 * KB_MAX_LANES] = {
        [KB_MAX_LANES] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const float *nodes = tree->nodes.data;
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = approaches.a[i], leaf = approaches.b[i];
        const float *item = nodes + at;
        // Within its own leaf, an item meets only those after it.
        size_t passed = kb_max_u32(at + 1, leaf) - leaf;
        for (uint32_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            uint32_t lanes = leaf + lane;
            kb_mask after = kb_less(kb_splat(0), kb_load(steps + KB_MAX_LANES - passed + lane));
            kb_mask touch =
                kb_children_touch(nodes + lanes, item, item + KB_HIGH * KB_WIDTH, KB_WIDTH);
            touch = kb_and(after, touch);
            kb_store_few(pairs.a + found, kb_count(touch),
                         (kb_ints)kb_splat(item[KB_CHILD * KB_WIDTH]));
            kb_append_few(pairs.b + found, touch, kb_children(nodes + lanes));
            found += kb_count(touch);
        }
    }
    for (size_t i = 0; i < found; i += KB_LANES) {
        kb_ints a = kb_load_ints(pairs.a + i), b = kb_load_ints(pairs.b + i);
        kb_mask in_order = kb_ints_less(a, b);
        kb_store_ints(pairs.a + i, kb_select_ints(in_order, a, b));
        kb_store_ints(pairs.b + i, kb_select_ints(in_order, b, a));
    }
    return (uint32_t)found;
}

const kb_leaf_kernels KB_KERNELS(kb_leaf_kernels) = {approach, meet};
