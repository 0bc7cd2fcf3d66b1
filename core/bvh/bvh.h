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
    KB_AABB_COLUMNS = 7
};

// Bounds are clamped to this, so that their sums and differences stay finite.
#define KB_FARTHEST 1e30F

// Children of a node. Eight suit up to eight lanes: fewer would make the tree deep, and more would
// test boxes that a narrower node culls.
static inline uint32_t kb_bvh_width(kb_isa isa) {
    return isa == KB_ISA_AVX512 ? 16 : 8;
}

typedef struct kb_aabb {
    float low[4], high[4]; // the fourth floats only pad
} kb_aabb;

typedef struct kb_bvh {
    uint32_t width;
    uint32_t item_count; // 0 for a tree without nodes
    uint32_t root;
    uint32_t mark; // set by the owner, to tell its items from another tree's: see kb_traversal_ray
    uint32_t first_leaf, leaf_count; // a few of the leaves may be empty
    kb_buffer nodes;                 // floats
    kb_buffer boxes;                 // a kb_aabb round each node
} kb_bvh;

static inline const float *kb_bvh_node(const kb_bvh *tree, uint32_t node) {
    return (const float *)tree->nodes.data + (size_t)node * KB_AABB_COLUMNS * tree->width;
}

static inline const kb_aabb *kb_node_aabb(const kb_bvh *tree, uint32_t node) {
    return (const kb_aabb *)tree->boxes.data + node;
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
typedef struct kb_aabb_columns {
    float *column[KB_AABB_COLUMNS];
    uint32_t first; // the item at the head of the columns, while they are being filled
} kb_aabb_columns;

// Writes items [begin, end), each with its own number as its child. `begin` is a multiple of
// KB_MAX_LANES, and the columns are padded to one. Returns false for input that is not valid.
typedef bool kb_fill_fn(const void *context, const kb_aabb_columns *items, uint32_t begin,
                        uint32_t end);

typedef struct kb_aabb_source {
    uint32_t count;
    kb_fill_fn *fill;
    const void *context;
} kb_aabb_source;

static inline void kb_set_aabb(const kb_aabb_columns *items, uint32_t i, kb_vec3 low,
                               kb_vec3 high) {
    const float bounds[6] = {low.x, low.y, low.z, high.x, high.y, high.z};
    for (int c = 0; c < 6; c++)
        items->column[c][i - items->first] = kb_clamp(bounds[c], -KB_FARTHEST, KB_FARTHEST);
    items->column[KB_CHILD][i - items->first] = kb_bits_float(i);
}

static inline void kb_leave_aabb_out(const kb_aabb_columns *items, uint32_t i) {
    kb_set_aabb(items, i, kb_v3(0, 0, 0), kb_v3(0, 0, 0));
    items->column[KB_LOW][i - items->first] = NAN;
}

// After a failure the tree is empty.
kb_status kb_build_bvh(kb_bvh *tree, const kb_runtime *runtime, kb_buffer *scratch,
                       kb_aabb_source source);
void kb_free_bvh(kb_bvh *tree, const kb_runtime *runtime);
