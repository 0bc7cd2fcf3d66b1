// The BVH that single rays traverse in a mesh. A mesh is built once and cast against many times, so
// this build is slower than that of bvh.h, and minimises the surface area heuristic (SAH).
//
//     sah_split.c   splits the triangles into a binary BVH, top-down
//     sah_bvh.c     collapses that into wide nodes, and writes them
//
// The nodes have the layout of bvh.h, and the root is index 0. The indices from `node_count` on are
// leaves. A leaf holds the triangles themselves, one in each lane, as ten SoA columns:
//
//     a.x [width] | a.y | a.z | b.x | b.y | b.z | c.x | c.y | c.z | label
//
// A label has the triangle's number in its low 24 bits. Its top 8 bits are the exponent of a float
// that is larger than every side of the triangle's AABB, so label >> 1 is such a float. Triangle
// 0x2A with a longest side of 3 has the label 0x8100002A, and 0x40800015 is just over 4. An unused
// lane has NaNs as corners. Triangles without area are left out.
//
// A leaf's details are four more columns, which spare a single ray the cache miss of a triangle's
// record. A batch hides that miss, so they are kept out of its way. An owner has the layer in its
// top 8 bits, and the body in the others.
//
//     normal.x [width] | normal.y | normal.z | owner
#pragma once

#include "bvh/bvh.h"
#include "geometry/triangle.h"

enum {
    KB_LEAF_LABEL = 9,
    KB_LEAF_COLUMNS = 10,
    KB_DETAIL_OWNER = 3,
    KB_DETAIL_COLUMNS = 4
};

// All zeros is empty.
typedef struct kb_sah_bvh {
    KB_ARRAY(float) floats; // the nodes, the leaves, and their details
    const float *leaves, *details;
    uint32_t node_count, leaf_count;
    float magnitude; // no coordinate is larger
    float cost;      // by the SAH: the summed half areas of all nodes and leaves
    float gain;      // see kb_measure_gain
} kb_sah_bvh;

// A node of the binary BVH. It has the references [begin, begin + count).
typedef struct kb_binary_node {
    kb_aabb aabb;
    uint32_t begin, count;
    uint32_t children; // the first of two adjacent nodes; 0 for none
    uint32_t index;    // among the wide nodes or the leaves, if it becomes one
    // The cheapest way to fill up to i + 1 lanes of a wide node with this subtree gives
    // first_lanes[i] of them to the first child. 0 means that the subtree takes a single lane.
    uint8_t first_lanes[KB_MAX_LANES];
} kb_binary_node;

// The memory of builds. All zeros is ready for use.
typedef struct kb_sah_scratch {
    KB_ARRAY(kb_aabb) references; // of each triangle; low[3] holds its index
    KB_ARRAY(kb_binary_node) binary;
    kb_u32_array nodes, leaves; // the binary nodes that become wide nodes, and leaves
} kb_sah_scratch;

// Builds scratch->binary, with its root at 0, over scratch->references, and reorders those. There
// must be a reference, and room for twice as many nodes.
void kb_split_by_sah(kb_sah_scratch *scratch, const kb_runtime *runtime);

// A triangle's number in a leaf is its index in `triangles`. After a failure the BVH is empty.
kb_status kb_build_sah_bvh(kb_sah_bvh *bvh, const kb_runtime *runtime, kb_sah_scratch *scratch,
                           const kb_triangle *triangles, uint32_t count);
// Sets `gain`: how many times as costly another BVH of the same triangles is.
void kb_measure_gain(kb_sah_bvh *bvh, const kb_bvh *other);
void kb_free_sah_scratch(kb_sah_scratch *scratch, const kb_runtime *runtime);

// A reference holds its index as a float, which is exact below 2^24.
static inline uint32_t kb_referenced_triangle(const kb_aabb *reference) {
    return (uint32_t)reference->low[3];
}
