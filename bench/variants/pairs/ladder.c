// The ladder of the pair searches. Its first steps run on one thread.
#include "variants/pairs/host.h"

#include <stdlib.h>

#define BODIES_PER_LEAF 8U

static void test_pair(kb_pair_host *host, const kb_bounded *a, const kb_bounded *b) {
    if (kb_bounds_touch(a, b))
        kb_add_pair(host, a->body, b->body);
}

static void test_all_pairs(kb_pair_host *host, const kb_bounded *aabbs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = i + 1; j < count; j++)
            test_pair(host, &aabbs[i], &aabbs[j]);
}

static kb_status run_all_pairs(void *state, uint32_t frame) {
    (void)frame;
    kb_pair_host *host = state;
    test_all_pairs(host, kb_begin_pairs(host), host->count);
    return kb_end_pairs(host);
}

static int by_low_x(const void *first, const void *second) {
    const kb_bounded *a = first, *b = second;
    return (a->low[0] > b->low[0]) - (a->low[0] < b->low[0]);
}

static kb_status run_sort_and_sweep(void *state, uint32_t frame) {
    (void)frame;
    kb_pair_host *host = state;
    kb_bounded *aabbs = kb_begin_pairs(host);
    qsort(aabbs, host->count, sizeof *aabbs, by_low_x);
    for (uint32_t i = 0; i < host->count; i++)
        for (uint32_t j = i + 1; j < host->count && aabbs[j].low[0] <= aabbs[i].high[0]; j++)
            test_pair(host, &aabbs[i], &aabbs[j]);
    return kb_end_pairs(host);
}

// The nodes lie in depth-first order, so a node's left child is the next one.
typedef struct node {
    kb_bounded bounds;
    uint32_t count;
    kb_bounded *aabbs;
    const struct node *right; // NULL for a leaf
} node;

static kb_bounded bound_all(const kb_bounded *aabbs, uint32_t count) {
    kb_bounded all = aabbs[0];
    for (uint32_t i = 1; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            all.low[axis] = kb_min(all.low[axis], aabbs[i].low[axis]);
            all.high[axis] = kb_max(all.high[axis], aabbs[i].high[axis]);
        }
    }
    return all;
}

// Partitions the AABBs at the middle of the node's longest side, and returns how many come first.
static uint32_t split(const node *n) {
    const float *low = n->bounds.low, *high = n->bounds.high;
    int axis = high[1] - low[1] > high[0] - low[0];
    axis = high[2] - low[2] > high[axis] - low[axis] ? 2 : axis;
    float twice_middle = low[axis] + high[axis];
    uint32_t before = 0;
    for (uint32_t i = 0; i < n->count; i++) {
        kb_bounded aabb = n->aabbs[i];
        n->aabbs[i] = n->aabbs[before];
        n->aabbs[before] = aabb;
        before += aabb.low[axis] + aabb.high[axis] < twice_middle;
    }
    return before == 0 || before == n->count ? n->count / 2 : before;
}

// Returns the first node that the subtree leaves free.
static node *build(node *n, kb_bounded *aabbs, uint32_t count) {
    *n = (node){.bounds = bound_all(aabbs, count), .count = count, .aabbs = aabbs};
    if (count <= BODIES_PER_LEAF)
        return n + 1;
    uint32_t before = split(n);
    node *right = build(n + 1, aabbs, before);
    n->right = right;
    return build(right, aabbs + before, count - before);
}

static void search_between(kb_pair_host *host, const node *a, const node *b) {
    if (!kb_bounds_touch(&a->bounds, &b->bounds))
        return;
    if (a->count < b->count) {
        const node *larger = b;
        b = a;
        a = larger;
    }
    if (a->right) {
        search_between(host, a + 1, b);
        search_between(host, a->right, b);
        return;
    }
    for (uint32_t i = 0; i < a->count; i++)
        if (kb_bounds_touch(&a->aabbs[i], &b->bounds))
            for (uint32_t j = 0; j < b->count; j++)
                test_pair(host, &a->aabbs[i], &b->aabbs[j]);
}

static kb_status run_binary_tree(void *state, uint32_t frame) {
    (void)frame;
    kb_pair_host *host = state;
    if (host->count == 0)
        return KB_OK;
    KB_TRY(kb_reserve(&host->runtime, &host->scratch, 2 * sizeof(node) * host->count));
    node *nodes = host->scratch.data;
    const node *end = build(nodes, kb_begin_pairs(host), host->count);
    // Each pair is found at the lowest node that holds both of its bodies.
    for (const node *n = nodes; n < end; n++) {
        if (n->right)
            search_between(host, n + 1, n->right);
        else
            test_all_pairs(host, n->aabbs, n->count);
    }
    return kb_end_pairs(host);
}

const kb_variant kb_all_pairs = {
    .name = "all-pairs",
    .why = "The obvious code: every body's AABB against every other's.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){KB_PAIR_HOST, .run = run_all_pairs},
    .is_exact = true,
    .largest_size = 20000,
};

const kb_variant kb_sort_and_sweep = {
    .name = "sort-and-sweep",
    .why = "Sorted along x, a body is tested only against those that overlap it on x.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){KB_PAIR_HOST, .run = run_sort_and_sweep},
    .is_exact = true,
    .largest_size = 200000,
};

const kb_variant kb_binary_tree = {
    .name = "binary-tree",
    .why = "A BVH culls on all three axes, so a body's tests no longer grow with the "
           "field's cross-section.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){KB_PAIR_HOST, .run = run_binary_tree},
    .is_exact = true,
};

const kb_variant kb_tuned_pairs = {
    .name = KB_TUNED,
    .why = "Sweep-and-prune again, but in the narrow cells of a grid, with counting sorts, and "
           "with AABBs quantised so that a vector of tests is four instructions.",
    .beside = &kb_overlap_pairs,
    .workload = &kb_overlap_pairs,
};
