// Finds every two bodies whose AABBs overlap or touch. A broadphase keeps only memory between
// calls, so bodies may be moved, added and removed freely.
#pragma once

#include <kinebench/geometry.h>

typedef struct kb_pair {
    uint32_t a, b; // a < b
} kb_pair;

// Sorted by a, then b. Valid until the next search by the object that gave it.
typedef struct kb_pairs {
    const kb_pair *pairs;
    size_t count;
} kb_pairs;

typedef struct kb_broadphase kb_broadphase;

// `runtime` may be NULL for the defaults.
KB_API kb_status kb_broadphase_create(const kb_runtime *runtime, kb_broadphase **broadphase);
KB_API void kb_broadphase_destroy(kb_broadphase *broadphase);

// Pairs of tight AABBs, among the shapes whose layer has its bit in `layers`.
KB_API kb_status kb_broadphase_find_pairs(kb_broadphase *broadphase, const kb_shapes *shapes,
                                          uint32_t layers, kb_pairs *pairs);

// The same, with capsules, hulls and compounds.
KB_API kb_status kb_broadphase_find_view_pairs(kb_broadphase *broadphase, const kb_shape_view *view,
                                               uint32_t layers, kb_pairs *pairs);

// The same for AABBs that the engine has computed itself.
KB_API kb_status kb_broadphase_find_box_pairs(kb_broadphase *broadphase, const kb_boxes *boxes,
                                              kb_pairs *pairs);
