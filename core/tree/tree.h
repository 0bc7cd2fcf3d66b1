// The one spatial structure behind pairs, queries and beams: a bounding-box tree whose nodes are as
// wide as a vector, so that one probe meets all of a node's children in a few instructions.
//
//     node:  low x [width] | low y | low z | high x | high y | high z | child [width]
//
// Nodes below `first_leaf` have nodes as children; the others are leaves, whose children are items.
// An unused lane holds a point at +infinity, which nothing touches.
//
// The tree only culls. Its shape varies with the ISA and the scheduling, and no answer depends on
// it.
#pragma once

#include "base/base.h"
#include "simd/dispatch.h"

enum {
    KB_LOW = 0,
    KB_HIGH = 3,
    KB_CHILD = 6,
    KB_TREE_COLUMNS = 7
};

// Bounds are clamped to this, so that their sums and differences stay finite.
#define KB_FARTHEST 1e30F

// Children of a node. Eight suit up to eight lanes: fewer would make the tree deep, and more would
// test boxes that a narrower node culls.
static inline uint32_t kb_tree_width(kb_isa isa) {
    return isa == KB_ISA_AVX512 ? 16 : 8;
}

typedef struct kb_box {
    float low[4], high[4]; // the fourth floats only pad
} kb_box;

typedef struct kb_tree {
    uint32_t width;
    uint32_t item_count; // 0 for a tree without nodes
    uint32_t root;
    uint32_t mark; // set by the owner, to tell its items from another tree's: see kb_ray_probe
    uint32_t first_leaf, leaf_count; // a few of the leaves may be empty
    kb_buffer nodes;                 // floats
    kb_buffer boxes;                 // a kb_box round each node
} kb_tree;

static inline const float *kb_tree_node(const kb_tree *tree, uint32_t node) {
    return (const float *)tree->nodes.data + (size_t)node * KB_TREE_COLUMNS * tree->width;
}

static inline const kb_box *kb_tree_box(const kb_tree *tree, uint32_t node) {
    return (const kb_box *)tree->boxes.data + node;
}

// Numbers share the float columns, as bit patterns that are moved but never computed with.
static inline uint32_t kb_float_bits(float value) {
    return (union {
               float f;
               uint32_t u;
           }){.f = value}
        .u;
}

static inline float kb_bits_float(uint32_t bits) {
    return (union {
               uint32_t u;
               float f;
           }){.u = bits}
        .f;
}

// The boxes to build from, in the columns of a node. A NaN in low x leaves an item out.
typedef struct kb_items {
    float *column[KB_TREE_COLUMNS];
    uint32_t first; // the item at the head of the columns, while they are being filled
} kb_items;

// Writes items [begin, end), each with its own number as its child. `begin` is a multiple of
// KB_MAX_LANES, and the columns are padded to one. Returns false for input that is not valid.
typedef bool kb_fill_fn(const void *context, const kb_items *items, uint32_t begin, uint32_t end);

typedef struct kb_item_source {
    uint32_t count;
    kb_fill_fn *fill;
    const void *context;
} kb_item_source;

static inline void kb_set_item(const kb_items *items, uint32_t i, kb_vec3 low, kb_vec3 high) {
    const float bounds[6] = {low.x, low.y, low.z, high.x, high.y, high.z};
    for (int c = 0; c < 6; c++)
        items->column[c][i - items->first] = kb_clamp(bounds[c], -KB_FARTHEST, KB_FARTHEST);
    items->column[KB_CHILD][i - items->first] = kb_bits_float(i);
}

static inline void kb_leave_item_out(const kb_items *items, uint32_t i) {
    kb_set_item(items, i, kb_v3(0, 0, 0), kb_v3(0, 0, 0));
    items->column[KB_LOW][i - items->first] = NAN;
}

// After a failure the tree is empty.
kb_status kb_build_tree(kb_tree *tree, const kb_runtime *runtime, kb_buffer *scratch,
                        kb_item_source source);
void kb_free_tree(kb_tree *tree, const kb_runtime *runtime);
