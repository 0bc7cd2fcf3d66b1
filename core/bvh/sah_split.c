// The top-down build of a binary BVH by binned SAH: Wald, "On fast Construction of SAH-based
// Bounding Volume Hierarchies", 2007.
//
// The chance that a ray touches an AABB is proportional to its surface area. So a split costs about
// area · leaves for each half, where `leaves` is the fewest that hold that half. The triangles are
// sorted into bins by their centres along each axis, and the cheapest boundary between bins wins.
//
// On the way back up, each node finds the cheapest way to collapse its subtree into wide nodes, by
// dynamic programming: Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs
// Through Compressed Wide BVHs", HPG 2017, section 3.1.
#include "bvh/sah_bvh.h"

#include <stdatomic.h>

enum {
    MOST_BINS = 32,
    DEEPEST_SPLIT = 40,         // deeper nodes are halved by count, which bounds the depth
    PARALLEL_REFERENCES = 1024, // the children of a larger node are separate jobs
    SLICE_REFERENCES = 4096,    // near the root, a job sorts at least this many into bins
    MOST_SLICES = 8,
};

// Of visiting a leaf, against a wide node.
static const float leaf_cost = 1;
// A node that would fit in one leaf is split only if its children have less than this fraction of
// its area in all.
static const float least_gain = 0.9F;

typedef struct splitter {
    const kb_runtime *runtime;
    uint32_t width;
    kb_aabb *references;
    kb_binary_node *nodes;
    atomic_uint node_count;
} splitter;

// The compiler makes one vector minimum and one maximum of this.
static inline void grow(kb_aabb *restrict aabb, const kb_aabb *restrict other) {
    for (int i = 0; i < 4; i++) {
        aabb->low[i] = kb_min(aabb->low[i], other->low[i]);
        aabb->high[i] = kb_max(aabb->high[i], other->high[i]);
    }
}

static inline float half_area(const kb_aabb *aabb) {
    kb_vec3 side = kb_sub(kb_aabb_high(aabb), kb_aabb_low(aabb));
    return side.x * (side.y + side.z) + side.y * side.z;
}

// ---- Bins ----

// A centre here is low + high. Its bin on an axis is (centre − start) · scale.
typedef struct binning {
    float start[4], scale[4];
    uint32_t count;
} binning;

typedef struct bins {
    kb_aabb aabbs[3][MOST_BINS];
    uint32_t counts[3][MOST_BINS];
} bins;

static inline int32_t bin_of(const binning *by, const kb_aabb *reference, int axis) {
    return (int32_t)((reference->low[axis] + reference->high[axis] - by->start[axis]) *
                     by->scale[axis]);
}

static binning binning_for(const kb_aabb *references, uint32_t count) {
    kb_aabb centres = kb_empty_aabb();
    for (uint32_t i = 0; i < count; i++) {
        kb_aabb centre;
        for (int axis = 0; axis < 4; axis++)
            centre.low[axis] = centre.high[axis] =
                references[i].low[axis] + references[i].high[axis];
        grow(&centres, &centre);
    }
    binning by = {.count = kb_min_u32(4 + count / 2, MOST_BINS)};
    for (int axis = 0; axis < 3; axis++) {
        float length = centres.high[axis] - centres.low[axis];
        by.start[axis] = centres.low[axis];
        by.scale[axis] = length > 0x1p-100F ? 0.999F * (float)by.count / length : 0;
    }
    return by;
}

static void fill_bins(bins *to, const binning *by, const kb_aabb *references, size_t count) {
    for (int axis = 0; axis < 3; axis++) {
        for (uint32_t bin = 0; bin < by->count; bin++) {
            to->aabbs[axis][bin] = kb_empty_aabb();
            to->counts[axis][bin] = 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            int32_t bin = bin_of(by, &references[i], axis);
            grow(&to->aabbs[axis][bin], &references[i]);
            to->counts[axis][bin]++;
        }
    }
}

typedef struct slices_job {
    const binning *by;
    const kb_aabb *references;
    size_t count, slices;
    bins filled[MOST_SLICES];
} slices_job;

static void fill_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    slices_job *job = context;
    for (size_t i = begin; i < end; i++) {
        size_t first = job->count * i / job->slices, last = job->count * (i + 1) / job->slices;
        fill_bins(&job->filled[i], job->by, job->references + first, last - first);
    }
}

// Not inlined, so that its large frame is no part of the recursion.
__attribute__((noinline)) static void fill_bins_in_parallel(const kb_runtime *runtime, bins *to,
                                                            const binning *by,
                                                            const kb_aabb *references,
                                                            uint32_t count) {
    slices_job job = {.by = by,
                      .references = references,
                      .count = count,
                      .slices = kb_min_u32(count / SLICE_REFERENCES, MOST_SLICES)};
    kb_run(runtime, (uint32_t)job.slices, 1, fill_slices, &job);
    *to = job.filled[0];
    for (size_t i = 1; i < job.slices; i++) {
        for (int axis = 0; axis < 3; axis++) {
            for (uint32_t bin = 0; bin < by->count; bin++) {
                grow(&to->aabbs[axis][bin], &job.filled[i].aabbs[axis][bin]);
                to->counts[axis][bin] += job.filled[i].counts[axis][bin];
            }
        }
    }
}

// ---- Splits ----

// The bins below `bin` on `axis` go to the first child.
typedef struct split {
    float cost; // infinite if no boundary has references on both sides
    int axis;
    int32_t bin;
} split;

static inline float cost_of(const kb_aabb *aabb, uint32_t count, uint32_t width) {
    return half_area(aabb) * (float)((count + width - 1) >> __builtin_ctz(width));
}

static split cheapest_split(const bins *filled, uint32_t bin_count, uint32_t total,
                            uint32_t width) {
    split best = {.cost = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        float cost_from[MOST_BINS];
        kb_aabb aabb = kb_empty_aabb();
        for (uint32_t bin = bin_count - 1, count = 0; bin > 0; bin--) {
            grow(&aabb, &filled->aabbs[axis][bin]);
            count += filled->counts[axis][bin];
            cost_from[bin] = count > 0 ? cost_of(&aabb, count, width) : INFINITY;
        }
        aabb = kb_empty_aabb();
        for (uint32_t bin = 1, count = 0; bin < bin_count; bin++) {
            grow(&aabb, &filled->aabbs[axis][bin - 1]);
            count += filled->counts[axis][bin - 1];
            if (count == total)
                break;
            float cost = cost_of(&aabb, count, width) + cost_from[bin];
            if (cost < best.cost)
                best = (split){cost, axis, (int32_t)bin};
        }
    }
    return best;
}

// Lomuto's partition without a branch: it always swaps. Returns how many references come first.
static uint32_t partition(kb_aabb *references, uint32_t count, const binning *by, split at) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < count; i++) {
        const kb_aabb reference = references[i];
        references[i] = references[first];
        references[first] = reference;
        first += bin_of(by, &reference, at.axis) < at.bin;
    }
    return first;
}

// Returns how many references go to the first child, or 0 if the node gets no children.
__attribute__((noinline)) static uint32_t split_node(const splitter *s, const kb_binary_node *node,
                                                     uint32_t depth) {
    const uint32_t count = node->count, half = count > s->width ? count / 2 : 0;
    if (count == 1 || depth >= DEEPEST_SPLIT)
        return half;
    kb_aabb *references = s->references + node->begin;
    const binning by = binning_for(references, count);
    bins filled;
    if (count >= 2 * SLICE_REFERENCES && UINT64_C(1) << depth < s->runtime->scheduler.workers)
        fill_bins_in_parallel(s->runtime, &filled, &by, references, count);
    else
        fill_bins(&filled, &by, references, count);
    const split best = cheapest_split(&filled, by.count, count, s->width);
    if (best.cost == INFINITY ||
        (count <= s->width && best.cost >= least_gain * half_area(&node->aabb)))
        return half;
    return partition(references, count, &by, best);
}

// ---- The recursion, and the collapse ----

// A subtree to build. The result costs[i] is its least cost in up to i + 1 lanes of a wide node.
typedef struct subtree {
    splitter *splitter;
    uint32_t node, depth;
    float costs[KB_MAX_LANES];
} subtree;

static void plan_collapse(subtree *tree, kb_binary_node *node, const subtree children[2]) {
    const uint32_t width = tree->splitter->width;
    for (uint32_t i = 1; i < width; i++) {
        float least = INFINITY;
        uint32_t choice = 1;
        for (uint32_t lanes = 1; lanes <= i; lanes++) {
            float cost = children[0].costs[lanes - 1] + children[1].costs[i - lanes];
            choice = cost < least ? lanes : choice;
            least = kb_min(cost, least);
        }
        tree->costs[i] = least;
        node->first_lanes[i] = (uint8_t)choice;
    }
    // In a single lane it is a leaf if it fits in one, and else a wide node of its own.
    const float area = half_area(&node->aabb);
    tree->costs[0] = node->count <= width ? leaf_cost * area : area + tree->costs[width - 1];
    for (uint32_t i = 1; i + 1 < width; i++) {
        if (tree->costs[0] <= tree->costs[i]) {
            tree->costs[i] = tree->costs[0];
            node->first_lanes[i] = 0;
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): split_node bounds the depth
static void build_subtrees(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    for (subtree *tree = (subtree *)context + begin; tree < (subtree *)context + end; tree++) {
        splitter *s = tree->splitter;
        kb_binary_node *node = &s->nodes[tree->node];
        kb_aabb aabb = kb_empty_aabb();
        for (uint32_t i = node->begin; i < node->begin + node->count; i++)
            grow(&aabb, &s->references[i]);
        node->aabb = aabb;
        const uint32_t first = split_node(s, node, tree->depth);
        if (first == 0) {
            for (uint32_t i = 0; i < s->width; i++)
                tree->costs[i] = leaf_cost * half_area(&aabb);
            continue;
        }
        const uint32_t child = node->children = atomic_fetch_add(&s->node_count, 2);
        s->nodes[child] = (kb_binary_node){.begin = node->begin, .count = first};
        s->nodes[child + 1] =
            (kb_binary_node){.begin = node->begin + first, .count = node->count - first};
        subtree children[2] = {{s, child, tree->depth + 1, {0}},
                               {s, child + 1, tree->depth + 1, {0}}};
        if (node->count > PARALLEL_REFERENCES)
            kb_run(s->runtime, 2, 1, build_subtrees, children);
        else
            build_subtrees(children, 0, 2, worker);
        plan_collapse(tree, node, children);
    }
}

void kb_split_by_sah(kb_sah_scratch *scratch, const kb_runtime *runtime) {
    splitter s = {runtime, kb_bvh_width(runtime->isa), scratch->references.at, scratch->binary.at,
                  1};
    s.nodes[0] = (kb_binary_node){.count = (uint32_t)scratch->references.count};
    subtree root = {.splitter = &s};
    build_subtrees(&root, 0, 1, 0);
    scratch->binary.count = atomic_load(&s.node_count);
}
