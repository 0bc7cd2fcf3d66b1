// Collapses the binary BVH of sah_split.c as it has planned, and writes the wide nodes and leaves.
#include "bvh/sah_bvh.h"

enum {
    REFERENCES_PER_JOB = 4096,
    NODES_PER_JOB = 256,
    MOST_NODES = 1 << 24, // a work item has 24 bits for a node
};

typedef struct builder {
    kb_sah_bvh *bvh;
    kb_sah_scratch *scratch;
    const kb_triangle *triangles;
    size_t width;
} builder;

// A triangle without area gets the index -1.
static void make_references(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const builder *b = context;
    for (uint32_t i = begin; i < end; i++) {
        const kb_triangle *triangle = &b->triangles[i];
        kb_aabb *reference = &b->scratch->references.at[i];
        *reference = kb_triangle_aabb(triangle->a, triangle->b, triangle->c);
        reference->low[3] = triangle->has_area ? (float)i : -1;
    }
}

static void keep_references_with_area(kb_sah_scratch *scratch, uint32_t count) {
    kb_aabb *references = scratch->references.at;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (references[i].low[3] >= 0)
            references[kept++] = references[i];
    scratch->references.count = kept;
}

// Appends the binary nodes that fill up to `lanes` lanes for a subtree. Returns the list's new end.
// NOLINTNEXTLINE(misc-no-recursion): each call has fewer lanes
static uint32_t *list_lanes(const kb_binary_node *nodes, uint32_t node, size_t lanes,
                            uint32_t *end) {
    const size_t first = nodes[node].first_lanes[lanes - 1];
    if (first == 0) {
        *end = node;
        return end + 1;
    }
    end = list_lanes(nodes, nodes[node].children, first, end);
    return list_lanes(nodes, nodes[node].children + 1, lanes - first, end);
}

static void number_node(const builder *b, uint32_t node) {
    kb_sah_scratch *scratch = b->scratch;
    kb_binary_node *binary = &scratch->binary.at[node];
    kb_u32_array *list = binary->count <= b->width ? &scratch->leaves : &scratch->nodes;
    binary->index = (uint32_t)list->count;
    KB_PUSH(*list) = node;
    b->bvh->cost += kb_half_area(&binary->aabb);
}

// Breadth first, so that the children of a node are adjacent in memory.
static void number_nodes(const builder *b) {
    const kb_sah_scratch *scratch = b->scratch;
    number_node(b, 0);
    for (size_t i = 0; i < scratch->nodes.count; i++) {
        uint32_t children[KB_MAX_LANES];
        const uint32_t *end =
            list_lanes(scratch->binary.at, scratch->nodes.at[i], b->width, children);
        for (const uint32_t *child = children; child < end; child++)
            number_node(b, *child);
    }
}

static void write_node(const builder *b, size_t index) {
    const kb_binary_node *binary = b->scratch->binary.at;
    const size_t width = b->width;
    float *node = b->bvh->floats.at + index * KB_AABB_COLUMNS * width;
    uint32_t children[KB_MAX_LANES];
    const uint32_t *end = list_lanes(binary, b->scratch->nodes.at[index], width, children);
    for (size_t lane = 0; lane < width; lane++) {
        const kb_binary_node *child = children + lane < end ? &binary[children[lane]] : NULL;
        for (size_t axis = 0; axis < 3; axis++) {
            node[(KB_LOW + axis) * width + lane] = child ? child->aabb.low[axis] : INFINITY;
            node[(KB_HIGH + axis) * width + lane] = child ? child->aabb.high[axis] : INFINITY;
        }
        node[KB_CHILD * width + lane] = kb_bits_float(
            child ? child->index + (child->count <= width ? b->bvh->node_count : 0) : 0);
    }
}

static void write_leaf(const builder *b, size_t index) {
    const kb_binary_node *binary = &b->scratch->binary.at[b->scratch->leaves.at[index]];
    const size_t width = b->width;
    float *leaf = (float *)b->bvh->leaves + index * KB_LEAF_COLUMNS * width;
    float *details = (float *)b->bvh->details + index * KB_DETAIL_COLUMNS * width;
    for (size_t lane = 0; lane < width; lane++) {
        const bool used = lane < binary->count;
        const kb_aabb *reference = &b->scratch->references.at[binary->begin + (used ? lane : 0)];
        const uint32_t number = kb_referenced_triangle(reference);
        const kb_triangle *t = &b->triangles[number];
        const float size = kb_magnitude(kb_sub(kb_aabb_high(reference), kb_aabb_low(reference)));
        const float corners[9] = {t->a.x, t->a.y, t->a.z, t->b.x, t->b.y,
                                  t->b.z, t->c.x, t->c.y, t->c.z};
        for (size_t column = 0; column < 9; column++)
            leaf[column * width + lane] = used ? corners[column] : NAN;
        details[lane] = t->normal.x;
        details[width + lane] = t->normal.y;
        details[2 * width + lane] = t->normal.z;
        details[KB_DETAIL_OWNER * width + lane] = kb_bits_float(t->layer << 24 | t->body);
        const uint32_t exponent = (kb_float_bits(size) >> 23) + 1;
        leaf[KB_LEAF_LABEL * width + lane] = kb_bits_float(exponent << 24 | number);
    }
}

static void write_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const builder *b = context;
    for (uint32_t i = begin; i < end; i++) {
        if (i < b->bvh->node_count)
            write_node(b, i);
        else
            write_leaf(b, i - b->bvh->node_count);
    }
}

kb_status kb_build_sah_bvh(kb_sah_bvh *bvh, const kb_runtime *runtime, kb_sah_scratch *scratch,
                           const kb_triangle *triangles, uint32_t count) {
    bvh->node_count = bvh->leaf_count = 0;
    bvh->cost = 0;
    builder b = {bvh, scratch, triangles, kb_bvh_width(runtime->isa)};
    KB_TRY(KB_RESET(runtime, scratch->references, count));
    kb_run(runtime, count, REFERENCES_PER_JOB, make_references, &b);
    keep_references_with_area(scratch, count);
    if (scratch->references.count == 0)
        return KB_OK;
    KB_TRY(KB_RESET(runtime, scratch->binary, 2 * scratch->references.count));
    kb_split_by_sah(scratch, runtime);

    KB_TRY(KB_RESET(runtime, scratch->nodes, scratch->binary.count / 2));
    KB_TRY(KB_RESET(runtime, scratch->leaves, scratch->binary.count / 2 + 1));
    number_nodes(&b);
    const size_t nodes = scratch->nodes.count, leaves = scratch->leaves.count;
    if (nodes + leaves >= MOST_NODES)
        return KB_OVER_LIMIT;
    const size_t node_floats =
        kb_round_up(nodes * KB_AABB_COLUMNS * b.width, KB_CACHE_LINE / sizeof(float));
    KB_TRY(KB_RESET(runtime, bvh->floats,
                    node_floats + leaves * (KB_LEAF_COLUMNS + KB_DETAIL_COLUMNS) * b.width));
    const kb_aabb *all = &scratch->binary.at[0].aabb;
    bvh->leaves = bvh->floats.at + node_floats;
    bvh->details = bvh->leaves + leaves * KB_LEAF_COLUMNS * b.width;
    bvh->node_count = (uint32_t)nodes;
    bvh->leaf_count = (uint32_t)leaves;
    bvh->magnitude = kb_max(kb_magnitude(kb_aabb_low(all)), kb_magnitude(kb_aabb_high(all)));
    kb_run(runtime, (uint32_t)(nodes + leaves), NODES_PER_JOB, write_range, &b);
    return KB_OK;
}

void kb_measure_gain(kb_sah_bvh *bvh, const kb_bvh *other) {
    float cost = 0;
    for (uint32_t node = 0; node < other->inner_count; node++)
        cost += kb_half_area(kb_node_aabb(other, node));
    for (uint32_t leaf = other->first_leaf; leaf < other->first_leaf + other->leaf_count; leaf++)
        cost += kb_child_count(other, leaf) > 0 ? kb_half_area(kb_node_aabb(other, leaf)) : 0;
    bvh->gain = bvh->cost > 0 ? cost / bvh->cost : 1;
}

void kb_free_sah_scratch(kb_sah_scratch *scratch, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, scratch->references);
    KB_FREE_ARRAY(runtime, scratch->binary);
    KB_FREE_ARRAY(runtime, scratch->nodes);
    KB_FREE_ARRAY(runtime, scratch->leaves);
}
