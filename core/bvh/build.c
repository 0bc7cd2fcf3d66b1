// The BVH build: top-down, with spatial median splits, and collapsed to wide nodes on the way back
// up. It works like quicksort. A range of items is partitioned at the middle of its longest
// dimension (split.h), and each half is built in turn, until a range fits in a leaf. Every pass
// streams through SoA columns.
// With many workers, bins.h makes the first splits.
//
// Size is a fourth dimension, as in Vinkler, Bittner and Havran, "Extended Morton Codes for High
// Performance Bounding Volume Hierarchy Construction", HPG 2017. Items that are much larger than
// their neighbours are therefore split off, and do not enlarge the leaves of the small ones.
//
// A range gives its caller a forest: some subtrees that have no parent yet. The forests of two
// halves are joined, and get parents only when they no longer fit in one node. With a width of 8:
//
//     [a b c] + [d e]  ->  [a b c d e]          [a b c d e] + [f g h i]  ->  [node node]
#include "bvh/bins.h"

#include "base/grain.h"
#include <stdatomic.h>

enum {
    PARALLEL_ITEMS = 256, // the halves of a larger range are separate jobs
    LEAVES_PER_RUN = 32,  // so that leaves that are near in space are near in memory
    RUNS_PER_JOB = 16,
    MOST_NODES = 1 << 24, // a work item has 24 bits for a node
};

// Subtrees that have no parent yet. MOST_NODES stands for one that there was no room for.
typedef struct kb_forest {
    uint32_t count;
    uint32_t node[KB_MAX_LANES];
} forest;

typedef struct builder {
    kb_bvh *bvh;
    kb_splitter splitter;
    kb_aabb_source source;
    kb_bins bins;
    forest *bin_forests;
    kb_leaf_run *leaf_runs;
    uint32_t node_capacity;
    char padding[KB_APART_BYTES]; // keeps the counters off the lines that all workers read
    // These may exceed the capacity, so a build that runs out of nodes learns how many it needs.
    atomic_uint inner_count;
    atomic_uint leaf_count;
    atomic_bool invalid;
} builder;

static void write_node(const builder *b, uint32_t node, const kb_aabb_columns *items,
                       uint32_t begin, uint32_t count) {
    b->splitter.kernels->make_node(items, begin, count, kb_bvh_node(b->bvh, node),
                                   kb_node_aabb(b->bvh, node));
}

static uint32_t make_leaf(builder *b, const kb_item_range *r, uint32_t worker) {
    kb_leaf_run *run = &b->leaf_runs[worker];
    if (run->next == run->end) {
        run->next = b->bvh->first_leaf + atomic_fetch_add(&b->leaf_count, LEAVES_PER_RUN);
        run->end = run->next + LEAVES_PER_RUN;
    }
    uint32_t node = run->next++;
    if (node >= b->node_capacity)
        return MOST_NODES;
    write_node(b, node, &b->splitter.buffers[r->buffer], r->begin, r->count);
    return node;
}

// Replaces the subtrees by one new node that has them as its children.
static void add_parent(builder *b, forest *children) {
    uint32_t count = children->count;
    if (count == 1)
        return;
    uint32_t parent = atomic_fetch_add(&b->inner_count, 1);
    bool fits = parent < b->bvh->first_leaf;
    float columns[KB_AABB_COLUMNS][KB_MAX_LANES];
    for (uint32_t i = 0; i < count && fits; i++) {
        fits = children->node[i] != MOST_NODES;
        if (!fits)
            break;
        const kb_aabb *aabb = kb_node_aabb(b->bvh, children->node[i]);
        for (int axis = 0; axis < 3; axis++) {
            columns[KB_LOW + axis][i] = aabb->low[axis];
            columns[KB_HIGH + axis][i] = aabb->high[axis];
        }
        columns[KB_CHILD][i] = kb_bits_float(children->node[i]);
    }
    if (fits) {
        kb_aabb_columns items = {0};
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            items.column[c] = columns[c];
        write_node(b, parent, &items, 0, count);
    }
    children->count = 1;
    children->node[0] = fits ? parent : MOST_NODES;
}

static void join_forests(builder *b, forest *into, forest *other) {
    uint32_t width = b->bvh->width;
    if (into->count + other->count > width) {
        // A few subtrees get no parent yet, since a node of two or three would cull little.
        if (into->count > width / 4)
            add_parent(b, into);
        if (other->count > width / 4)
            add_parent(b, other);
    }
    for (uint32_t i = 0; i < other->count; i++)
        into->node[into->count++] = other->node[i];
}

typedef struct halves_job {
    builder *builder;
    kb_item_range halves[2];
    forest *results[2];
} halves_job;

static void build_range(builder *b, kb_item_range *r, uint32_t worker, forest *result);

// NOLINTNEXTLINE(misc-no-recursion): split.c bounds the depth
static void build_halves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    halves_job *job = context;
    for (uint32_t i = begin; i < end; i++)
        build_range(job->builder, &job->halves[i], worker, job->results[i]);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void build_range(builder *b, kb_item_range *r, uint32_t worker, forest *result) {
    if (r->count <= b->bvh->width) {
        result->count = 1;
        result->node[0] = make_leaf(b, r, worker);
        return;
    }
    forest second;
    halves_job job;
    job.builder = b;
    job.results[0] = result;
    job.results[1] = &second;
    kb_split(&b->splitter, r, job.halves);
    if (r->count > PARALLEL_ITEMS)
        kb_run(b->splitter.runtime, 2, 1, build_halves, &job);
    else
        build_halves(&job, 0, 2, worker);
    join_forests(b, result, &second);
}

// The loop over the lanes is vectorised. An item that was left out has a NaN, and adds 0.
static double cross_section_of(const kb_aabb_columns *items, size_t begin, size_t end) {
    float *const *low = items->column + KB_LOW, *const *high = items->column + KB_HIGH;
    double sums[KB_MAX_LANES] = {0}, total = 0;
    for (size_t first = begin; first < end; first += KB_MAX_LANES) {
        const size_t count = end - first < KB_MAX_LANES ? end - first : KB_MAX_LANES;
        for (size_t i = 0; i < count; i++) {
            float sides[3];
            for (int axis = 0; axis < 3; axis++)
                sides[axis] = kb_clamp(high[axis][first + i] - low[axis][first + i], 0,
                                       4 * KB_MAX_COORDINATE);
            const float half_area = sides[0] * (sides[1] + sides[2]) + sides[1] * sides[2];
            sums[i] += isnan(low[0][first + i]) ? 0 : half_area;
        }
    }
    for (size_t i = 0; i < KB_MAX_LANES; i++)
        total += sums[i];
    return total / 2;
}

static void fill_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    builder *b = context;
    const kb_aabb_columns *items = &b->splitter.buffers[0];
    for (uint32_t slice = begin; slice < end; slice++) {
        const uint32_t first = kb_min_u32(slice * b->bins.slice_size, b->source.count);
        const uint32_t count = kb_min_u32(b->source.count - first, b->bins.slice_size);
        if (count > 0 && !b->source.fill(b->source.context, items, first, first + count)) {
            atomic_store(&b->invalid, true);
            return;
        }
        b->bins.slices[slice].cross_section = cross_section_of(items, first, first + count);
        if (b->bins.levels > 0)
            kb_measure_slice(&b->bins, slice, count);
    }
}

static void build_bins(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    builder *b = context;
    for (uint32_t bin = begin; bin < end; bin++) {
        kb_item_range range = kb_gather_bin(&b->bins, bin);
        forest result = {0};
        if (range.count > 0)
            build_range(b, &range, worker, &result);
        // join_bins, which is serial, would nearly always give so many subtrees their parent.
        if (result.count > b->bvh->width / 2)
            add_parent(b, &result);
        b->bin_forests[bin] = result;
    }
}

static forest join_bins(builder *b) {
    const uint32_t count = 1U << b->bins.levels;
    for (uint32_t step = 1; step < count; step *= 2)
        for (uint32_t bin = 0; bin < count; bin += 2 * step)
            join_forests(b, &b->bin_forests[bin], &b->bin_forests[bin + step]);
    return b->bin_forests[0];
}

static void build_root(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin;
    (void)end;
    builder *b = context;
    const bool binned = b->bins.levels > 0;
    kb_item_range all = binned ? (kb_item_range){.count = kb_sort_into_bins(&b->bins)}
                               : kb_present_items(&b->splitter, b->source.count);
    b->bvh->item_count = all.count;
    if (all.count == 0)
        return;
    forest top;
    if (binned) {
        kb_run(b->splitter.runtime, 1U << b->bins.levels, 1, build_bins, b);
        top = join_bins(b);
    } else {
        build_range(b, &all, worker, &top);
    }
    add_parent(b, &top);
    b->bvh->root = top.node[0];
}

// An odd number of cache lines keeps the columns out of each other's cache sets.
static size_t column_stride(uint32_t count) {
    return (kb_round_up(count, KB_MAX_LANES) / KB_MAX_LANES | 1) * KB_MAX_LANES;
}

kb_status kb_reserve_build_scratch(kb_build_scratch *scratch, const kb_runtime *runtime,
                                   uint32_t count) {
    const kb_bins bins = kb_plan_bins(runtime, count);
    const size_t buffers = bins.levels > 0 ? 3 : 2, bin_count = (size_t)1 << bins.levels;
    KB_TRY(KB_RESERVE(runtime, scratch->columns, buffers * column_stride(count) * KB_AABB_COLUMNS));
    KB_TRY(KB_RESERVE(runtime, scratch->slices, bins.slice_count));
    if (bins.levels > 0) {
        KB_TRY(KB_RESERVE(runtime, scratch->bin_starts, bins.slice_count * (bin_count + 1)));
        KB_TRY(KB_RESERVE(runtime, scratch->bin_forests, bin_count));
    }
    return KB_RESERVE(runtime, scratch->leaf_runs, runtime->scheduler.workers);
}

// Leaves are mostly full. A scene that needs more nodes than these two estimates is built twice.
static uint32_t estimate_leaves(uint32_t count, uint32_t width) {
    return 2 * (count / width) + 16;
}

static uint32_t estimate_inner_nodes(uint32_t count, uint32_t width) {
    return 3 * (estimate_leaves(count, width) / width) + 16;
}

uint32_t kb_estimate_nodes(const kb_runtime *runtime, uint32_t count) {
    const uint32_t width = kb_bvh_width(runtime->isa);
    return estimate_inner_nodes(count, width) + estimate_leaves(count, width) +
           runtime->scheduler.workers * LEAVES_PER_RUN;
}

static kb_status lay_out_scratch(builder *b, kb_build_scratch *scratch, uint32_t count) {
    KB_TRY(kb_reserve_build_scratch(scratch, b->splitter.runtime, count));
    const size_t stride = column_stride(count);
    b->leaf_runs = scratch->leaf_runs.at;
    float *column = scratch->columns.at;
    for (int buffer = 0; buffer < 2; buffer++)
        for (int c = 0; c < KB_AABB_COLUMNS; c++, column += stride)
            b->splitter.buffers[buffer].column[c] = column;
    b->bins = kb_plan_bins(b->splitter.runtime, count);
    b->bins.splitter = &b->splitter;
    b->bins.slices = scratch->slices.at;
    b->bins.starts = scratch->bin_starts.at;
    b->bin_forests = scratch->bin_forests.at;
    b->bins.sorted = (kb_binned_item *)column;
    return KB_OK;
}

// The leaves that workers took and did not use become empty leaves.
static void empty_unused_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    builder *b = context;
    for (uint32_t owner = begin; owner < end; owner++)
        while (b->leaf_runs[owner].next < b->leaf_runs[owner].end)
            make_leaf(b, &(kb_item_range){0}, owner);
}

// One attempt, with room for this many inner nodes and leaves.
static kb_status try_build(builder *b, uint32_t inner, uint32_t leaves) {
    kb_bvh *bvh = b->bvh;
    uint32_t workers = b->splitter.runtime->scheduler.workers;
    bvh->first_leaf = inner;
    b->node_capacity = inner + leaves + workers * LEAVES_PER_RUN;
    if (b->node_capacity >= MOST_NODES)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE(b->splitter.runtime, bvh->nodes, b->node_capacity * kb_node_floats(bvh)));
    KB_TRY(KB_RESERVE(b->splitter.runtime, bvh->aabbs, b->node_capacity));

    atomic_store(&b->inner_count, 0);
    atomic_store(&b->leaf_count, 0);
    for (uint32_t worker = 0; worker < workers; worker++)
        b->leaf_runs[worker] = (kb_leaf_run){0};
    kb_run(b->splitter.runtime, b->bins.slice_count, 1, fill_slices, b);
    if (atomic_load(&b->invalid))
        return KB_INVALID_ARGUMENT;
    bvh->cross_section = 0;
    for (uint32_t slice = 0; slice < b->bins.slice_count; slice++)
        bvh->cross_section += b->bins.slices[slice].cross_section;
    kb_run(b->splitter.runtime, 1, 1, build_root, b);

    bvh->leaf_count = atomic_load(&b->leaf_count);
    kb_run(b->splitter.runtime, workers, RUNS_PER_JOB, empty_unused_leaves, b);
    return KB_OK;
}

static kb_status build(kb_bvh *bvh, const kb_runtime *runtime, kb_build_scratch *scratch,
                       kb_aabb_source source, bool with_room) {
    const uint32_t count = source.count;
    builder b = {.bvh = bvh,
                 .splitter = {.runtime = runtime, .kernels = kb_build_kernels_for(runtime->isa)},
                 .source = source};
    bvh->width = b.splitter.width = kb_bvh_width(runtime->isa);
    b.splitter.item_count = count;
    uint32_t leaves = estimate_leaves(count, bvh->width);
    uint32_t inner = estimate_inner_nodes(count, bvh->width);
    kb_status status = lay_out_scratch(&b, scratch, count);
    while (status == KB_OK) {
        status = try_build(&b, inner, leaves);
        bvh->inner_count = atomic_load(&b.inner_count);
        bvh->node_limit = b.node_capacity;
        uint32_t inner_needed = bvh->inner_count + (with_room ? bvh->inner_count / 4 + 8 : 0);
        uint32_t leaves_needed = bvh->leaf_count + (with_room ? bvh->leaf_count / 4 : 0);
        if (status == KB_OK && inner_needed <= inner && inner + leaves_needed <= b.node_capacity)
            return KB_OK;
        inner = kb_max_u32(inner, inner_needed);
        leaves = kb_max_u32(leaves, leaves_needed);
    }
    bvh->item_count = bvh->leaf_count = bvh->node_limit = 0;
    return status;
}

kb_status kb_build_bvh(kb_bvh *bvh, const kb_runtime *runtime, kb_build_scratch *scratch,
                       kb_aabb_source source) {
    return build(bvh, runtime, scratch, source, false);
}

kb_status kb_build_bvh_with_room(kb_bvh *bvh, const kb_runtime *runtime, kb_build_scratch *scratch,
                                 kb_aabb_source source) {
    return build(bvh, runtime, scratch, source, true);
}

void kb_free_bvh(kb_bvh *bvh, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, bvh->nodes);
    KB_FREE_ARRAY(runtime, bvh->aabbs);
    *bvh = (kb_bvh){0};
}

void kb_free_build_scratch(kb_build_scratch *scratch, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, scratch->columns);
    KB_FREE_ARRAY(runtime, scratch->leaf_runs);
    KB_FREE_ARRAY(runtime, scratch->slices);
    KB_FREE_ARRAY(runtime, scratch->bin_starts);
    KB_FREE_ARRAY(runtime, scratch->bin_forests);
}
