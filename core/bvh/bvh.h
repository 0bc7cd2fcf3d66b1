// A wide bounding volume hierarchy (BVH). A node has as many children as a vector has lanes, so a
// query is tested against all of them in a few instructions (Wald, Benthin and Boulos, "Getting Rid
// of Packets", 2008). A node is seven SoA columns:
//
//     low x [width] | low y | low z | high x | high y | high z | child [width]
//
// Nodes below `first_leaf` are inner nodes, whose children are nodes. The others are leaves, whose
// children are items. The used lanes come first. An unused lane holds a point at +infinity, which
// nothing touches.
//
// A BVH only culls. Its shape varies with the ISA and the scheduling, and no result depends on it.
#pragma once

#include "base/array.h"
#include "geometry/aabb.h"
#include "simd/dispatch.h"

// Children of a node. Eight suit up to eight lanes: fewer would make the BVH deep, and more would
// test AABBs that a narrower node culls.
static inline uint32_t kb_bvh_width(kb_isa isa) {
    return kb_isa_lanes(isa) > 8 ? kb_isa_lanes(isa) : 8;
}

typedef struct kb_bvh {
    uint32_t width;
    uint32_t item_count; // 0 for a BVH without nodes
    uint32_t root;
    uint32_t inner_count;            // the build used inner nodes [0, inner_count)
    uint32_t first_leaf, leaf_count; // and these leaves, a few of which may be empty
    uint32_t node_limit;             // there is room for the nodes below it
    // The area that the built items' AABBs show to a ray, summed, and averaged over all directions.
    // By Cauchy's formula that is a quarter of their surface area.
    double cross_section;
    KB_ARRAY(float) nodes;
    KB_ARRAY(kb_aabb) aabbs; // of each node
} kb_bvh;

// The leaves [next, end) that one worker has taken and not yet used.
typedef struct kb_leaf_run {
    _Alignas(KB_CACHE_LINE) uint32_t next;
    uint32_t end;
    char padding[KB_CACHE_LINE]; // to two cache lines, as CPUs fetch them in pairs
} kb_leaf_run;

// The memory of builds. All zeros is ready for use.
typedef struct kb_build_scratch {
    KB_ARRAY(float) columns;
    KB_ARRAY(kb_leaf_run) leaf_runs;
    KB_ARRAY(struct kb_item_slice) slices;
    kb_u32_array bin_starts;
    KB_ARRAY(struct kb_forest) bin_forests;
} kb_build_scratch;

static inline size_t kb_node_floats(const kb_bvh *bvh) {
    return (size_t)KB_AABB_COLUMNS * bvh->width;
}

static inline float *kb_bvh_node(const kb_bvh *bvh, uint32_t node) {
    return bvh->nodes.at + node * kb_node_floats(bvh);
}

static inline kb_aabb *kb_node_aabb(const kb_bvh *bvh, uint32_t node) {
    return bvh->aabbs.at + node;
}

// The children of a node, as items [0, width).
static inline kb_aabb_columns kb_node_columns(const kb_bvh *bvh, uint32_t node) {
    kb_aabb_columns children = {0};
    for (size_t c = 0; c < KB_AABB_COLUMNS; c++)
        children.column[c] = kb_bvh_node(bvh, node) + c * bvh->width;
    return children;
}

static inline uint32_t kb_child_at(const kb_aabb_columns *children, uint32_t lane) {
    return kb_float_bits(children->column[KB_CHILD][lane]);
}

static inline uint32_t kb_child_count(const kb_bvh *bvh, uint32_t node) {
    const float *low_x = kb_bvh_node(bvh, node);
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < bvh->width; lane++)
        count += low_x[lane] != INFINITY;
    return count;
}

// After a failure the BVH is empty.
kb_status kb_build_bvh(kb_bvh *bvh, const kb_runtime *runtime, kb_build_scratch *scratch,
                       kb_aabb_source source);
// The same, and it leaves at least a quarter as many nodes unused, for later insertions.
kb_status kb_build_bvh_with_room(kb_bvh *bvh, const kb_runtime *runtime, kb_build_scratch *scratch,
                                 kb_aabb_source source);
// The nodes and the scratch memory that a build of `count` items asks for. Rarely it needs more
// nodes.
uint32_t kb_estimate_nodes(const kb_runtime *runtime, uint32_t count);
kb_status kb_reserve_build_scratch(kb_build_scratch *scratch, const kb_runtime *runtime,
                                   uint32_t count);
void kb_free_bvh(kb_bvh *bvh, const kb_runtime *runtime);
void kb_free_build_scratch(kb_build_scratch *scratch, const kb_runtime *runtime);
