// The ordered traversal of trace.h, for a ray that comes alone. There is no other ray to work on
// while this one waits for memory or for a mispredicted branch, so each step is kept short:
//
// - The stack has a row for each node: the keys of its children, with those that are missed or done
//   struck out. A push is one store, and a pop takes the least key of the top row.
// - The children that the ray touches are prefetched before it has chosen among them.
// - A leaf also culls the triangles whose planes lie behind the ray or beyond its end.
// - The usual hit on a triangle is tested and kept in place, without a call.
#pragma once

#include "raycast/trace.h"

// A plane is culled if the ray stays this many leaf errors away from it. That covers
// KB_PLANE_EPSILONS, and the rounding of both distances.
#define KB_PLANE_ERRORS 2.0F

// Tests a primitive that a ray may hit, and may shorten the ray. Returns false to end the
// traversal.
typedef bool kb_candidate_fn(void *context, uint32_t primitive);

typedef struct kb_single_kernels {
    // For a BVH with leaves of AABBs.
    void (*trace_aabbs)(const kb_traced_bvh *bvh, const kb_ray *ray, kb_candidate_fn *test,
                        void *context);
    // For one with leaves of triangles. It may keep a hit itself, if that is neither degenerate nor
    // tied, and leaves the others to `test`.
    void (*trace_triangles)(const kb_traced_bvh *bvh, kb_ray *ray, bool any_hit,
                            kb_candidate_fn *test, void *context);
} kb_single_kernels;

KB_DECLARE_KERNELS(kb_single_kernels)

// Takes the index of a leaf of triangles.
static inline const float *kb_details_of(const kb_traced_bvh *bvh, size_t index, size_t width) {
    return bvh->leaf_details + (index - bvh->first_leaf) * KB_DETAIL_COLUMNS * width;
}
