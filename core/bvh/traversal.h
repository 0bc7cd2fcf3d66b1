// Stream traversal of a wide BVH: a batch of queries, which are AABBs, spheres or rays, goes down
// the BVH together, breadth first.
//
// A depth-first traversal for one query branches on every AABB test, and the CPU mispredicts about
// half of those branches. Here the state is lists of work items, each a query and a node. A kernel
// takes a list, tests each item's query against all the children of its node at once, and appends
// a work item for each child that passes:
//
//     pending --expand--> children --partition--+--> pending (inner nodes)
//                                               +--> leaves --expand--> primitives
//
// No branch depends on the geometry, and no work item depends on the one before it, so their cache
// misses overlap. The results come in no set order.
//
// A work item is one word, with the query in its top 8 bits and the target, a node or a primitive,
// in the other 24. Query 3 at node 0x1F is 0x0300001F.
//
//     kb_traverse_aabbs(&traversal, bvh, isa, aabbs, count);
//     for (const uint32_t *work; (n = kb_next_primitives(&traversal, &work)) > 0;)
//         ...      // aabbs[kb_work_query(work[i])] touches primitive kb_work_target(work[i])
//
// Sources. One query against all the children of a wide node: Wald, Benthin and Boulos, "Getting
// Rid of Packets", 2008. Ray streams in such a BVH: Tsakok, "Faster Incoherent Rays: Multi-BVH Ray
// Stream Tracing", HPG 2009, which keeps a list of rays for each node, where this has one list for
// all nodes. The slab test: Kay and Kajiya, "Ray Tracing Complex Scenes", SIGGRAPH 1986.
#pragma once

#include "base/bitset.h"
#include "bvh/moved_bvh.h"

enum {
    KB_MAX_TRAVERSAL_QUERIES = 256,
    KB_WORK_SHIFT = 24,
    KB_TRAVERSAL_STRIDE = 128,                               // work items for one kernel call
    KB_TRAVERSAL_YIELD = KB_TRAVERSAL_STRIDE * KB_MAX_LANES, // the most children of those
    KB_TRAVERSAL_PENDING = 4 * KB_TRAVERSAL_YIELD,
};

#define KB_WORK_TARGET 0xFFFFFFU

static inline uint32_t kb_work_query(uint32_t item) {
    return item >> KB_WORK_SHIFT;
}

// The node, or the primitive.
static inline uint32_t kb_work_target(uint32_t item) {
    return item & KB_WORK_TARGET;
}

// A t interval of a ray, prepared for the slab test. On each axis the ray crosses an AABB's planes
// at t = low · inverse − low_bias and at t = high · inverse − high_bias. The biases are
// (origin + margin) · inverse and (origin − margin) · inverse, which grows every AABB by the
// margin.
typedef struct kb_traversal_ray {
    _Alignas(KB_CACHE_LINE) kb_vec3 inverse; // 1 / direction, kept finite
    float t_min;
    kb_vec3 low_bias;
    float t_max;
    kb_vec3 high_bias;
    uint32_t skip; // a primitive that is never reported, plus the queries' `first_id`
} kb_traversal_ray;

// Writes in place, because a returned AABB is built on the stack float by float, and the vector
// load that copies it then stalls.
static inline void kb_set_query_aabb(kb_aabb *query, kb_vec3 low, kb_vec3 high) {
    const float lows[4] = {low.x, low.y, low.z}, highs[4] = {high.x, high.y, high.z};
    for (int i = 0; i < 3; i++) {
        query->low[i] = kb_max(-KB_FARTHEST, lows[i]);
        query->high[i] = kb_min(KB_FARTHEST, highs[i]);
    }
}

// A sphere culls more than its AABB does, which has nearly twice the volume.
typedef struct kb_traversal_sphere {
    kb_vec3 centre;
    float radius_squared; // finite. What the surface only just touches may be culled.
} kb_traversal_sphere;

typedef struct kb_traversal_queries {
    union {
        const kb_aabb *aabbs;
        const kb_traversal_sphere *spheres;
        const kb_traversal_ray *rays;
    };
    uint32_t first_id; // of the BVH's primitives, which tells them from another BVH's in `skip`
} kb_traversal_queries;

// The BVH of one query, in a traversal whose queries each have their own.
typedef struct kb_bvh_instance {
    const kb_bvh *bvh;           // not empty
    const kb_bvh_motion *motion; // NULL unless its primitives have moved since it was built
} kb_bvh_instance;

// For each work item, appends one for each child that its query touches. Returns the new end. Both
// lists need a vector of slack.
typedef uint32_t *kb_expand_fn(const kb_bvh *bvh, kb_traversal_queries queries,
                               const uint32_t *work, uint32_t count, uint32_t *end);

typedef struct kb_traversal_kernels {
    kb_expand_fn *expand_aabbs, *expand_spheres;
    kb_expand_fn *expand_rays, *expand_rays_in_leaves; // the second applies `skip`
    // Copies each work item to one of two lists, and returns how many went to `leaves`.
    uint32_t (*partition)(const uint32_t *work, uint32_t count, uint32_t first_leaf,
                          uint32_t *inner, uint32_t *leaves);
    // Copies the node of each work item from its query's BVH, and moves it as kb_move_node does.
    void (*gather_nodes)(const kb_bvh_instance *instances, const uint32_t *work, uint32_t count,
                         float *nodes);
} kb_traversal_kernels;

KB_DECLARE_KERNELS(kb_traversal_kernels)

// The lists have a fixed size whatever the scene. Each has a vector of slack after its last entry.
typedef struct kb_traversal {
    const kb_bvh *bvh;
    const kb_bvh_instance *instances; // by query, in place of `bvh`; or NULL
    const kb_bitset *hidden; // primitives that are never reported; NULL until the caller sets it
    const kb_traversal_kernels *kernels;
    kb_expand_fn *expand_inner, *expand_leaves;
    kb_traversal_queries queries;
    uint32_t pending_count, leaf_count;
    uint32_t pending[KB_TRAVERSAL_PENDING + KB_MAX_LANES];
    uint32_t children[KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    uint32_t leaves[KB_TRAVERSAL_YIELD + KB_MAX_TRAVERSAL_QUERIES + KB_MAX_LANES];
} kb_traversal;

// Each starts a traversal, of at most KB_MAX_TRAVERSAL_QUERIES queries. The BVH must not change
// until it is over. A query may only shrink, which culls what it has not reached yet.
void kb_traverse_aabbs(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                       const kb_aabb *queries, uint32_t count);
// In these three, only the `count` queries that `indices` lists take part.
void kb_traverse_listed_aabbs(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                              const kb_aabb *queries, const uint32_t *indices, uint32_t count);
void kb_traverse_spheres(kb_traversal *traversal, const kb_bvh *bvh, kb_isa isa,
                         const kb_traversal_sphere *queries, const uint32_t *indices,
                         uint32_t count);
void kb_traverse_rays(kb_traversal *traversal, const kb_bvh *bvh, uint32_t first_id, kb_isa isa,
                      const kb_traversal_ray *queries, const uint32_t *indices, uint32_t count);

// In these three, query i traverses instances[i], and a ray's `skip` is a primitive of that BVH.
// The queries of many small BVHs then share one stream. Each node is copied before it is tested,
// unless all the queries have the same BVH and it has not moved.
void kb_traverse_aabbs_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                    kb_isa isa, const kb_aabb *queries, uint32_t count);
void kb_traverse_spheres_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                      kb_isa isa, const kb_traversal_sphere *queries,
                                      uint32_t count);
void kb_traverse_rays_in_instances(kb_traversal *traversal, const kb_bvh_instance *instances,
                                   kb_isa isa, const kb_traversal_ray *queries, uint32_t count);

// Each gives the next work items, in no set order, and returns how many: 0 when the traversal is
// over. There are up to KB_TRAVERSAL_STRIDE leaves, or KB_TRAVERSAL_YIELD primitives. The list is
// valid until the next call. A list of primitives is padded as by kb_pad_list.
uint32_t kb_next_leaves(kb_traversal *traversal, const uint32_t **work);
uint32_t kb_next_primitives(kb_traversal *traversal, const uint32_t **work);

// Repeats a list's last entry, so that a SIMD kernel may use every lane of its last vector.
static inline void kb_pad_list(uint32_t *list, uint32_t count) {
    uint32_t last = count ? list[count - 1] : 0;
    for (uint32_t lane = 0; lane < KB_MAX_LANES; lane++)
        list[count + lane] = last;
}

// For assertions. It checks only the last of the padding.
static inline bool kb_is_padded(const uint32_t *list, uint32_t count) {
    return count == 0 || list[count + KB_MAX_LANES - 1] == list[count - 1];
}
