// Builds a tree the way quicksort sorts: cut a range of items in the middle of its
// longest dimension, and go on with each half until it fits a leaf. Every pass streams through
// columns.
//
// Size is the fourth dimension. Bodies that are large for their neighbourhood therefore part from
// the small ones, whose leaves they would otherwise swell. Since each cut follows the data, no
// scene needs a cell size, and sheets, lines and far-off clusters cost what an even field does.
//
// On the way back up, halves pool their children until a node is full:
//
//     [a b c] + [d e]  ->  [a b c d e]          [a b c d e] + [f g h i]  ->  [node node]
#include "bvh/split.h"

#include <stdatomic.h>

enum {
    FILL_GRAIN = 4096,
    PARALLEL_ITEMS = 2048, // the halves of a larger range are separate jobs
    LEAVES_PER_CLAIM = 32, // a worker takes leaves in runs, so neighbours in space stay together
    MOST_NODES = 1 << 24,  // a walk keeps a node's number in 24 bits
};

typedef struct leaf_claim {
    _Alignas(KB_CACHE_LINE) uint32_t next;
    uint32_t end;
} leaf_claim;

typedef struct builder {
    kb_bvh *tree;
    kb_cutter cutter;
    kb_aabb_source source;
    leaf_claim *claims;
    uint32_t node_capacity;
    char apart[KB_CACHE_LINE]; // keeps the counters off the line that all workers read
    // These count on past the capacity, so a build that overflows learns how much it needs.
    atomic_uint inner_count;
    atomic_uint leaf_count;
    atomic_bool invalid;
} builder;

// Nodes that have no parent yet.
typedef struct orphans {
    uint32_t count;
    uint32_t node[KB_MAX_LANES];
} orphans;

static void write_node(const builder *b, uint32_t node, const kb_aabb_columns *items,
                       uint32_t begin, uint32_t count) {
    b->cutter.kernels->make_node(items, begin, count, kb_bvh_node(b->tree, node),
                                 kb_node_aabb(b->tree, node));
}

static uint32_t make_leaf(builder *b, const kb_item_range *r, uint32_t worker) {
    leaf_claim *claim = &b->claims[worker];
    if (claim->next == claim->end) {
        claim->next = b->tree->first_leaf + atomic_fetch_add(&b->leaf_count, LEAVES_PER_CLAIM);
        claim->end = claim->next + LEAVES_PER_CLAIM;
    }
    uint32_t node = claim->next++;
    if (node >= b->node_capacity)
        return MOST_NODES;
    write_node(b, node, &b->cutter.sides[r->side], r->begin, r->count);
    return node;
}

// Gives the orphans a parent, which takes their place.
static void adopt(builder *b, orphans *children) {
    uint32_t count = children->count;
    if (count == 1)
        return;
    uint32_t parent = atomic_fetch_add(&b->inner_count, 1);
    bool fits = parent < b->tree->first_leaf;
    float columns[KB_AABB_COLUMNS][KB_MAX_LANES];
    for (uint32_t i = 0; i < count && fits; i++) {
        fits = children->node[i] != MOST_NODES;
        if (!fits)
            break;
        const kb_aabb *box = kb_node_aabb(b->tree, children->node[i]);
        for (int axis = 0; axis < 3; axis++) {
            columns[KB_LOW + axis][i] = box->low[axis];
            columns[KB_HIGH + axis][i] = box->high[axis];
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

static void pool(builder *b, orphans *into, orphans *other) {
    uint32_t width = b->tree->width;
    if (into->count + other->count > width) {
        // A handful stays loose: a node of two or three costs a visit and culls little.
        if (into->count > width / 4)
            adopt(b, into);
        if (other->count > width / 4)
            adopt(b, other);
    }
    for (uint32_t i = 0; i < other->count; i++)
        into->node[into->count++] = other->node[i];
}

typedef struct halves_job {
    builder *builder;
    kb_item_range halves[2];
    orphans *results[2];
} halves_job;

static void build_range(builder *b, kb_item_range *r, uint32_t worker, orphans *result);

// NOLINTNEXTLINE(misc-no-recursion): split.c bounds the depth
static void build_halves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    halves_job *job = context;
    for (uint32_t i = begin; i < end; i++)
        build_range(job->builder, &job->halves[i], worker, job->results[i]);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void build_range(builder *b, kb_item_range *r, uint32_t worker, orphans *result) {
    if (r->count <= b->tree->width) {
        result->count = 1;
        result->node[0] = make_leaf(b, r, worker);
        return;
    }
    orphans second;
    halves_job job;
    job.builder = b;
    job.results[0] = result;
    job.results[1] = &second;
    kb_cut(&b->cutter, r, job.halves);
    if (r->count > PARALLEL_ITEMS)
        kb_run(b->cutter.runtime, 2, 1, build_halves, &job);
    else
        build_halves(&job, 0, 2, worker);
    pool(b, result, &second);
}

static void fill_items(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    builder *b = context;
    if (!b->source.fill(b->source.context, &b->cutter.sides[0], begin, end))
        atomic_store(&b->invalid, true);
}

static void build_root(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin;
    (void)end;
    builder *b = context;
    kb_item_range all = kb_present_items(&b->cutter, b->tree->item_count);
    b->tree->item_count = all.count;
    if (all.count == 0)
        return;
    orphans top;
    build_range(b, &all, worker, &top);
    adopt(b, &top);
    b->tree->root = top.node[0];
}

static kb_status lay_out_scratch(builder *b, kb_buffer *scratch, uint32_t count) {
    // An odd number of cache lines keeps the columns out of each other's cache sets.
    size_t stride = (kb_round_up(count, KB_MAX_LANES) / KB_MAX_LANES | 1) * KB_MAX_LANES;
    size_t claims = b->cutter.runtime->scheduler.workers * sizeof(leaf_claim);
    KB_TRY(kb_reserve(b->cutter.runtime, scratch,
                      claims + stride * sizeof(float) * 2 * KB_AABB_COLUMNS));
    b->claims = scratch->data;
    float *column = (float *)((char *)scratch->data + claims);
    for (int side = 0; side < 2; side++)
        for (int c = 0; c < KB_AABB_COLUMNS; c++, column += stride)
            b->cutter.sides[side].column[c] = column;
    return KB_OK;
}

// One attempt, with room for so many nodes.
static kb_status try_build(builder *b, uint32_t count, uint32_t inner, uint32_t leaves) {
    kb_bvh *tree = b->tree;
    uint32_t workers = b->cutter.runtime->scheduler.workers;
    tree->first_leaf = inner;
    b->node_capacity = inner + leaves + workers * LEAVES_PER_CLAIM;
    if (b->node_capacity >= MOST_NODES)
        return KB_OVER_LIMIT;
    size_t node_size = sizeof(float) * KB_AABB_COLUMNS * tree->width;
    KB_TRY(kb_reserve(b->cutter.runtime, &tree->nodes, b->node_capacity * node_size));
    KB_TRY(kb_reserve(b->cutter.runtime, &tree->boxes, b->node_capacity * sizeof(kb_aabb)));

    atomic_store(&b->inner_count, 0);
    atomic_store(&b->leaf_count, 0);
    for (uint32_t worker = 0; worker < workers; worker++)
        b->claims[worker] = (leaf_claim){0};
    kb_run(b->cutter.runtime, count, FILL_GRAIN, fill_items, b);
    if (atomic_load(&b->invalid))
        return KB_INVALID_ARGUMENT;
    tree->item_count = count;
    kb_run(b->cutter.runtime, 1, 1, build_root, b);

    tree->leaf_count = atomic_load(&b->leaf_count);
    for (uint32_t worker = 0; worker < workers; worker++)
        while (b->claims[worker].next < b->claims[worker].end)
            make_leaf(b, &(kb_item_range){0}, worker);
    return KB_OK;
}

static kb_status build(kb_bvh *tree, const kb_runtime *runtime, kb_buffer *scratch,
                       kb_aabb_source source, bool with_room) {
    const uint32_t count = source.count;
    builder b = {.tree = tree,
                 .cutter = {.runtime = runtime, .kernels = kb_build_kernels_for(runtime->isa)},
                 .source = source};
    tree->width = b.cutter.width = kb_bvh_width(runtime->isa);
    // Leaves are mostly full. A scene that needs more nodes than this is built twice.
    uint32_t leaves = 2 * (count / tree->width) + 16;
    uint32_t inner = 3 * (leaves / tree->width) + 16;
    kb_status status = lay_out_scratch(&b, scratch, count);
    while (status == KB_OK) {
        status = try_build(&b, count, inner, leaves);
        tree->inner_count = atomic_load(&b.inner_count);
        tree->node_limit = b.node_capacity;
        uint32_t inner_needed = tree->inner_count + (with_room ? tree->inner_count / 4 + 8 : 0);
        uint32_t leaves_needed = tree->leaf_count + (with_room ? tree->leaf_count / 4 : 0);
        if (status == KB_OK && inner_needed <= inner && inner + leaves_needed <= b.node_capacity)
            return KB_OK;
        inner = kb_max_u32(inner, inner_needed);
        leaves = kb_max_u32(leaves, leaves_needed);
    }
    tree->item_count = tree->leaf_count = 0;
    return status;
}

kb_status kb_build_bvh(kb_bvh *tree, const kb_runtime *runtime, kb_buffer *scratch,
                       kb_aabb_source source) {
    return build(tree, runtime, scratch, source, false);
}

kb_status kb_build_bvh_with_room(kb_bvh *tree, const kb_runtime *runtime, kb_buffer *scratch,
                                 kb_aabb_source source) {
    return build(tree, runtime, scratch, source, true);
}

// The loops over the lanes are vectorised. An unused lane has sides of 0.
double kb_cross_section(const kb_bvh *tree) {
    const size_t width = tree->width;
    double total = 0;
    for (uint32_t leaf = 0; leaf < tree->leaf_count; leaf++) {
        const float *node = kb_bvh_node(tree, tree->first_leaf + leaf);
        float sides[3][KB_MAX_LANES];
        for (size_t axis = 0; axis < 3; axis++)
            for (size_t i = 0; i < width; i++)
                sides[axis][i] = kb_clamp(kb_min(node[(KB_HIGH + axis) * width + i], KB_FARTHEST) -
                                              node[(KB_LOW + axis) * width + i],
                                          0, 4 * KB_MAX_COORDINATE);
        float half_areas = 0;
        for (size_t i = 0; i < width; i++)
            half_areas += sides[0][i] * (sides[1][i] + sides[2][i]) + sides[1][i] * sides[2][i];
        total += half_areas / 2;
    }
    return total;
}

void kb_free_bvh(kb_bvh *tree, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &tree->nodes);
    kb_free_buffer(runtime, &tree->boxes);
    *tree = (kb_bvh){0};
}
