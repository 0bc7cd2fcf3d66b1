// The kernels of bvh_pairs.h, with one item of a leaf in each lane.
#include "broadphase/bvh_pairs.h"
#include "bvh/node_lanes.h"

// Keeps the work items whose query leaf is not after the leaf that it found.
KB_INLINE uint32_t keep_forward_work(uint32_t first_leaf, const uint32_t *work, uint32_t count,
                                     uint32_t *kept) {
    uint32_t *end = kept;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints work_item = kb_load_ints(work + i);
        kb_ints own = (work_item >> KB_WORK_SHIFT) + first_leaf;
        kb_mask backward = kb_ints_less(work_item & KB_WORK_TARGET, own);
        end = kb_append(end, kb_and_not(kb_first_lanes(count - i), backward), work_item);
    }
    return (uint32_t)(end - kept);
}

static uint32_t find_candidates(const kb_bvh *bvh, uint32_t first_leaf, const uint32_t *work,
                                uint32_t count, kb_column_pair candidates) {
    uint32_t forward[KB_TRAVERSAL_STRIDE + KB_LANES];
    count = keep_forward_work(first_leaf, work, count, forward);
    const float *nodes = bvh->nodes.at;
    const kb_aabb *aabbs = bvh->aabbs.at;
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t leaf = (first_leaf + kb_work_query(forward[i])) * KB_NODE_FLOATS;
        uint32_t other = kb_work_target(forward[i]);
        for (uint32_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            uint32_t lanes = leaf + lane;
            kb_mask overlap =
                kb_children_touch(nodes + lanes, aabbs[other].low, aabbs[other].high, 1);
            kb_store_ints(candidates.b + found, kb_splat_int(other * KB_NODE_FLOATS));
            kb_append(candidates.a + found, overlap, kb_lane_numbers() + lanes);
            found += kb_count(overlap);
        }
    }
    return (uint32_t)found;
}

static uint32_t test_candidates(const kb_bvh *bvh, kb_column_pair candidates, uint32_t count,
                                kb_column_pair pairs) {
    // Loading from index KB_MAX_LANES − n gives a vector whose first n lanes are 0.
    static const float zeros_then_ones[2 * KB_MAX_LANES] = {
        [KB_MAX_LANES] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const float *nodes = bvh->nodes.at;
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = candidates.a[i], leaf = candidates.b[i];
        const float *item = nodes + at;
        // Within its own leaf, an item is tested only against those after it.
        size_t skipped = kb_max_u32(at + 1, leaf) - leaf;
        for (uint32_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            uint32_t lanes = leaf + lane;
            kb_mask after =
                kb_less(kb_splat(0), kb_load(zeros_then_ones + KB_MAX_LANES - skipped + lane));
            kb_mask overlap =
                kb_children_touch(nodes + lanes, item, item + KB_HIGH * KB_WIDTH, KB_WIDTH);
            overlap = kb_and(after, overlap);
            kb_store_few(pairs.a + found, kb_count(overlap),
                         (kb_ints)kb_splat(item[KB_CHILD * KB_WIDTH]));
            kb_append_few(pairs.b + found, overlap, kb_children(nodes + lanes));
            found += kb_count(overlap);
        }
    }
    for (size_t i = 0; i < found; i += KB_LANES) { // put the lower item of each pair first
        kb_ints a = kb_load_ints(pairs.a + i), b = kb_load_ints(pairs.b + i);
        kb_mask in_order = kb_ints_less(a, b);
        kb_store_ints(pairs.a + i, kb_select_ints(in_order, a, b));
        kb_store_ints(pairs.b + i, kb_select_ints(in_order, b, a));
    }
    return (uint32_t)found;
}

const kb_bvh_pair_kernels KB_KERNELS(kb_bvh_pair_kernels) = {find_candidates, test_candidates};
