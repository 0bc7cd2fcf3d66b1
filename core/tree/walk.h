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

#include "tree/tree.h"

enum {
    KB_MAX_PROBES = 256,
    KB_VISIT_SHIFT = 24,
    KB_WALK_STRIDE = 128,                          // visits expanded in one go
    KB_WALK_YIELD = KB_WALK_STRIDE * KB_MAX_LANES, // the most that they can give
    KB_WALK_PENDING = 4 * KB_WALK_YIELD,
};

#define KB_VISIT_TARGET 0xFFFFFFU

static inline uint32_t kb_visit_probe(uint32_t visit) {
    return visit >> KB_VISIT_SHIFT;
}

// The node, or the item.
static inline uint32_t kb_visit_target(uint32_t visit) {
    return visit & KB_VISIT_TARGET;
}

// A stretch of a ray, made fat by moving the planes of every box apart. On each axis it crosses
// them at t = low · inverse − low_bias and t = high · inverse − high_bias.
typedef struct kb_ray_probe {
    _Alignas(KB_CACHE_LINE) kb_vec3 inverse; // 1 / direction, kept finite
    float from;
    kb_vec3 low_bias;
    float to;
    kb_vec3 high_bias;
    uint32_t skip; // an item to pass over, plus its tree's mark
} kb_ray_probe;

// Writes in place: a box that is returned is put together on the stack, and stalls when it is
// copied.
static inline void kb_set_probe(kb_box *probe, kb_vec3 low, kb_vec3 high) {
    const float lows[4] = {low.x, low.y, low.z}, highs[4] = {high.x, high.y, high.z};
    for (int i = 0; i < 3; i++) {
        probe->low[i] = kb_max(-KB_FARTHEST, lows[i]);
        probe->high[i] = kb_min(KB_FARTHEST, highs[i]);
    }
}

// Appends a visit for each child that a visit's probe touches, and returns the new end.
typedef uint32_t *kb_expand_fn(const kb_tree *tree, const void *probes, const uint32_t *visits,
                               uint32_t count, uint32_t *end);

typedef struct kb_walk_kernels {
    kb_expand_fn *expand_boxes;                        // the probes are kb_box
    kb_expand_fn *expand_rays, *expand_rays_in_leaves; // the probes are kb_ray_probe
    // Copies each visit to one of two lists, and returns how many went to `leaves`.
    uint32_t (*sort_visits)(const uint32_t *visits, uint32_t count, uint32_t first_leaf,
                            uint32_t *inner, uint32_t *leaves);
} kb_walk_kernels;

KB_DECLARE_KERNELS(kb_walk_kernels)

// The lists are bounded whatever the scene, and each has a vector of slack.
typedef struct kb_walk {
    const kb_tree *tree;
    const kb_walk_kernels *kernels;
    kb_expand_fn *expand_inner, *expand_leaves;
    const void *probes;
    uint32_t pending_count, leaf_count;
    uint32_t pending[KB_WALK_PENDING + KB_MAX_LANES];
    uint32_t children[KB_WALK_YIELD + KB_MAX_LANES];
    uint32_t leaves[KB_WALK_YIELD + KB_MAX_PROBES + KB_MAX_LANES];
} kb_walk;

void kb_walk_boxes(kb_walk *walk, const kb_tree *tree, kb_isa isa, const kb_box *probes,
                   uint32_t count);
// Walks the probes whose numbers are listed.
void kb_walk_rays(kb_walk *walk, const kb_tree *tree, kb_isa isa, const kb_ray_probe *probes,
                  const uint32_t *numbers, uint32_t count);

// Each gives the next visits, in no set order, and returns how many: 0 when the walk is over. There
// are up to KB_WALK_STRIDE leaves, or KB_WALK_YIELD items. The list is valid until the next call,
// and after items it repeats its last visit to fill a vector.
uint32_t kb_walk_next_leaves(kb_walk *walk, const uint32_t **visits);
uint32_t kb_walk_next_items(kb_walk *walk, const uint32_t **visits);

// Repeats a list's last entry, so that a wide kernel may follow every lane of its last vector.
static inline void kb_pad_list(uint32_t *list, uint32_t count) {
    uint32_t last = count ? list[count - 1] : 0;
    for (uint32_t lane = 0; lane < KB_MAX_LANES; lane++)
        list[count + lane] = last;
}
