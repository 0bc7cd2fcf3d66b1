// Walks a tree for a batch of probes at once, breadth first.
//
// A walk for one probe branches on every box test, and the CPU guesses those wrong half the time.
// Here the state is lists of visits, each a probe and a node in one word. A kernel takes a list,
// tests each visit's probe against all of its node's children, and appends those that pass to the
// next list:
//
//     pending --expand--> children --+--> pending (inner nodes)
//                                    +--> leaves --expand--> items
//
// No branch depends on the geometry, and no visit on the one before, so cache misses overlap.
#pragma once

#include "bvh/bvh.h"

enum {
    KB_MAX_TRAVERSAL_QUERIES = 256,
    KB_WORK_SHIFT = 24,
    KB_TRAVERSAL_STRIDE = 128,                               // visits expanded in one go
    KB_TRAVERSAL_YIELD = KB_TRAVERSAL_STRIDE * KB_MAX_LANES, // the most that they can give
    KB_TRAVERSAL_PENDING = 4 * KB_TRAVERSAL_YIELD,
};

#define KB_WORK_TARGET 0xFFFFFFU

static inline uint32_t kb_work_query(uint32_t visit) {
    return visit >> KB_WORK_SHIFT;
}

// The node, or the item.
static inline uint32_t kb_work_target(uint32_t visit) {
    return visit & KB_WORK_TARGET;
}

// A stretch of a ray, made fat by moving the planes of every box apart. On each axis it crosses
// them at t = low · inverse − low_bias and t = high · inverse − high_bias.
typedef struct kb_traversal_ray {
    _Alignas(KB_CACHE_LINE) kb_vec3 inverse; // 1 / direction, kept finite
    float from;
    kb_vec3 low_bias;
    float to;
    kb_vec3 high_bias;
    uint32_t skip; // an item to pass over, plus its tree's mark
} kb_traversal_ray;

// Writes in place: a box that is returned is put together on the stack, and stalls when it is
// copied.
static inline void kb_set_query_aabb(kb_aabb *probe, kb_vec3 low, kb_vec3 high) {
    const float lows[4] = {low.x, low.y, low.z}, highs[4] = {high.x, high.y, high.z};
    for (int i = 0; i < 3; i++) {
        probe->low[i] = kb_max(-KB_FARTHEST, lows[i]);
        probe->high[i] = kb_min(KB_FARTHEST, highs[i]);
    }
}

// Appends a visit for each child that a visit's probe touches, and returns the new end.
typedef uint32_t *kb_expand_fn(const kb_bvh *tree, const void *probes, const uint32_t *visits,
                               uint32_t count, uint32_t *end);

typedef struct kb_traversal_kernels {
    kb_expand_fn *expand_boxes;                        // the probes are kb_aabb
    kb_expand_fn *expand_rays, *expand_rays_in_leaves; // the probes are kb_traversal_ray
    // Copies each visit to one of two lists, and returns how many went to `leaves`.
    uint32_t (*sort_visits)(const uint32_t *visits, uint32_t count, uint32_t first_leaf,
                            uint32_t *inner, uint32_t *leaves);
} kb_traversal_kernels;

KB_DECLARE_KERNELS(kb_traversal_kernels)

// The lists are bounded whatever the scene, and each has a vector of slack.
typedef struct kb_traversal {
    const kb_bvh *tree;
    const kb_traversal_kernels *kernels;
    kb_expand_fn *expand_inner, *expand_leaves;
    const void *probes;
    uint32_t pending_count, leaf_count;
    uint32_t pending[KB_TRAVERSAL_PENDING + KB_MAX_LANES];
    uint32_t children[KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    uint32_t leaves[KB_TRAVERSAL_YIELD + KB_MAX_TRAVERSAL_QUERIES + KB_MAX_LANES];
} kb_traversal;

void kb_traverse_aabbs(kb_traversal *walk, const kb_bvh *tree, kb_isa isa, const kb_aabb *probes,
                       uint32_t count);
// Walks the probes whose numbers are listed.
void kb_traverse_rays(kb_traversal *walk, const kb_bvh *tree, kb_isa isa,
                      const kb_traversal_ray *probes, const uint32_t *numbers, uint32_t count);

// Each gives the next visits, in no set order, and returns how many: 0 when the walk is over. There
// are up to KB_TRAVERSAL_STRIDE leaves, or KB_TRAVERSAL_YIELD items. The list is valid until the
// next call, and after items it repeats its last visit to fill a vector.
uint32_t kb_next_leaves(kb_traversal *walk, const uint32_t **visits);
uint32_t kb_next_primitives(kb_traversal *walk, const uint32_t **visits);

// Repeats a list's last entry, so that a wide kernel may follow every lane of its last vector.
static inline void kb_pad_list(uint32_t *list, uint32_t count) {
    uint32_t last = count ? list[count - 1] : 0;
    for (uint32_t lane = 0; lane < KB_MAX_LANES; lane++)
        list[count + lane] = last;
}
