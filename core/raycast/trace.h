// Casts single rays by ordered depth-first traversal: the nearest child first, and no node that
// starts beyond the closest hit so far (Kay and Kajiya, "Ray Tracing Complex Scenes", 1986).
//
// Done for one ray at a time, every step ends in a branch that the CPU cannot predict, and waits
// for the step before it. So a batch is interleaved. Each ray has a stack of its own, and a kernel
// takes one step for every ray of a list, with no branch on the geometry:
//
//     start --> sort_by_kind --+--> visit_nodes --------------------------------------+
//                    ^         +--> visit_leaves --> primitive tests --> pop_nearer --+
//                    |         +--> done                                              |
//                    +----------------------------------------------------------------+
//
// The lists hold work items as in bvh/traversal.h: a ray in the top 8 bits, and a node, a leaf or a
// primitive in the other 24. single.h has the traversal for a ray that comes alone.
//
// A stack entry is one word, a key: the bits of the t at which the ray enters a child, with the low
// bits replaced by the child's index. With an index mask of 0xFFF, child 0x2A at t = 1.7
// (0x3FD9999A) has the key 0x3FD9902A. No t is negative, so keys are in the order of t as integers,
// and the least key of a node names its nearest child. The mask only ever makes a t smaller.
#pragma once

#include "bvh/traversal.h"
#include "raycast/intersect.h"

enum {
    // Of the deepest BVH that can be built.
    KB_MOST_LEVELS = 66,
    // A ray of a batch that needs more entries than this is cast again, alone.
    KB_SHORT_STACK = 40,
};

// What the traversal needs of any BVH. The nodes have the layout of bvh/bvh.h.
typedef struct kb_traced_bvh {
    const float *nodes;
    const float *triangle_leaves; // as in bvh/sah_bvh.h; NULL if the leaves are nodes, of AABBs
    const float *leaf_details;
    uint32_t root, first_leaf;
    uint32_t index_mask; // above every index, so as an index it stands for the end of a traversal
    uint32_t first_id;   // of its primitives
    float magnitude;     // no coordinate of its root's AABB is larger
    // For a moved mesh, which is traversed one ray at a time. Otherwise both are NULL.
    const kb_bvh *moved;
    const kb_bvh_motion *motion;
} kb_traced_bvh;

static inline uint32_t kb_mask_above(uint32_t count) {
    return UINT32_MAX >> __builtin_clz(count);
}

static inline float kb_aabb_magnitude(const kb_aabb *aabb) {
    return kb_max(kb_magnitude(kb_aabb_low(aabb)), kb_magnitude(kb_aabb_high(aabb)));
}

// These two write in place, because a copy of a struct that has just been written stalls.
static inline void kb_view_aabbs(kb_traced_bvh *view, const kb_bvh *bvh, uint32_t first_id) {
    *view = (kb_traced_bvh){.nodes = bvh->nodes.at,
                            .root = bvh->root,
                            .first_leaf = bvh->first_leaf,
                            .index_mask = kb_mask_above(bvh->node_limit),
                            .first_id = first_id,
                            .magnitude = kb_aabb_magnitude(kb_node_aabb(bvh, bvh->root))};
}

static inline void kb_view_triangles(kb_traced_bvh *view, const kb_sah_bvh *bvh,
                                     uint32_t first_id) {
    *view = (kb_traced_bvh){.nodes = bvh->floats.at,
                            .triangle_leaves = bvh->leaves,
                            .leaf_details = bvh->details,
                            .first_leaf = bvh->node_count,
                            .index_mask = kb_mask_above(bvh->node_count + bvh->leaf_count),
                            .first_id = first_id,
                            .magnitude = bvh->magnitude};
}

static inline bool kb_is_hidden(const kb_bitset *hidden, uint32_t primitive) {
    return primitive / 64 < hidden->words.count && kb_bitset_has(hidden, primitive);
}

// A ray, prepared for one BVH. The fields come in rows.
typedef struct kb_traced_ray {
    // For the slab test, as in kb_traversal_ray.
    _Alignas(16) kb_vec3 inverse;
    float t_max;
    kb_vec3 low_bias;
    uint32_t skip; // a primitive of this BVH, or no valid index
    kb_vec3 high_bias;
    uint32_t depth; // of the stack

    // For a leaf of triangles. With z the direction's longest axis, a corner is sheared along the
    // ray to shear · z + sheared_origin − (x, y), which is (0, 0) on the ray.
    float shear[2], sheared_origin[2];
    uint32_t axes[3]; // the x, y and z above, as the offsets of their columns in a corner
    float leaf_error; // bounds how far rounding can move a sheared corner
} kb_traced_ray;

// A ray of a batch. Entry 0 of its stack is the index mask.
typedef struct kb_ray_slot {
    _Alignas(KB_CACHE_LINE) kb_traced_ray ray;
    uint32_t stack[KB_SHORT_STACK + 4 + KB_MAX_LANES];
} kb_ray_slot;

enum {
    KB_SLOT_FLOATS = sizeof(kb_ray_slot) / sizeof(float)
};

_Static_assert(sizeof(kb_ray_slot) / KB_CACHE_LINE % 2 == 1, "slots spread over all cache sets");

// Work items, with a vector of slack.
typedef struct kb_work_list {
    uint32_t count;
    uint32_t items[KB_BATCH_QUERIES + KB_MAX_LANES];
} kb_work_list;

// The traversal of one BVH by a batch.
typedef struct kb_trace {
    kb_ray_slot slots[KB_BATCH_QUERIES];
    kb_traced_bvh bvh;
    kb_work_list at_nodes, at_leaves;
    kb_work_list overflowed; // the rays whose short stacks were too short
    bool any_hit;            // a ray stops at the first hit that it finds
} kb_trace;

typedef struct kb_trace_kernels {
    // Prepares the slots of the listed rays. The list is padded as by kb_pad_list.
    void (*start)(kb_trace *trace, const kb_ray *rays, const uint32_t *listed, uint32_t count);
    // Tests each item's ray against the children of its node. The nearest child that it touches
    // replaces the item, and the others are pushed in no order. If there is none, it pops.
    void (*visit_nodes)(kb_trace *trace, uint32_t *work, uint32_t count);
    // Appends each item to `at_nodes` or to `at_leaves`, unless its ray is done. `work` may be the
    // items of `at_nodes`, if that list has been emptied.
    void (*sort_by_kind)(kb_trace *trace, const uint32_t *work, uint32_t count);
    // Lists the primitives of each item's leaf that its ray may hit, and returns how many.
    uint32_t (*visit_leaves)(const kb_trace *trace, const uint32_t *work, uint32_t count,
                             uint32_t *candidates);
    // Takes over each ray's new t_max, drops the stack entries beyond it, and replaces the item by
    // the ray's next one.
    void (*pop_nearer)(kb_trace *trace, const kb_ray *rays, uint32_t *work, uint32_t count);
} kb_trace_kernels;

KB_DECLARE_KERNELS(kb_trace_kernels)

// Finds the closest hits of the listed rays, whose indices ascend and are below KB_BATCH_QUERIES.
// With `any_hit`, a ray keeps some hit if it has a closest one. All scratch memory is on the stack.
void kb_trace_rays(const kb_scene *scene, kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                   const uint32_t *listed, uint32_t count, bool any_hit);
void kb_trace_ray(const kb_scene *scene, kb_isa isa, kb_ray *ray, kb_ray_query *query,
                  bool any_hit);

// Is this traversal faster for the scene than the ray stream of stream.h? No result depends on it.
bool kb_order_pays(const kb_scene *scene);

// ---- Margins, which the scalar twin and the SIMD kernel share ----

// The AABBs of a BVH are enlarged in proportion to their coordinates. This many origin errors more
// cover the rest of a triangle's epsilon, and the rounding of the slab test. A solid's epsilon
// grows faster with its distance, so leaves of AABBs add KB_MARGIN_FRACTION of the ray's length.
#define KB_TRACE_ORIGIN_ERRORS 16.0F
// No point of a BVH is farther from an origin than this many times the sum of their magnitudes.
#define KB_FARTHEST_HIT 1.75F
// `leaf_error` is this many times the rounding errors of the origin and of a corner. It covers the
// shear, the primitive test's own rounding, and the epsilon within which a ray starts on a
// triangle.
#define KB_LEAF_ERRORS 16.0F
// If three points move by e, an edge function of a triangle of size s changes by less than
// KB_EDGE_ERRORS · e · (s + e).
#define KB_EDGE_ERRORS 10.0F
