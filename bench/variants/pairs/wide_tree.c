// The step of the ladder that the library itself falls back on, for scenes that its grid does not
// fit.
#include "broadphase/bvh_pairs.h"
#include "broadphase/grid_sap.h"
#include "geometry/bounds.h"
#include "variants/guests/guests.h"

#include <stdlib.h>

typedef struct wide_tree {
    kb_runtime runtime;
    kb_bvh_pair_search search;
    kb_pair_list list;
} wide_tree;

static kb_status create(const kb_runtime *runtime, void **state) {
    wide_tree *self = *state = calloc(1, sizeof *self);
    if (!self)
        return KB_OUT_OF_MEMORY;
    self->runtime = *runtime;
    return KB_OK;
}

static void destroy(void *state) {
    wide_tree *self = state;
    kb_free_bvh_pair_search(&self->search, &self->runtime);
    kb_free_pair_list(&self->list, &self->runtime);
    free(self);
}

// It starts from the shapes where the tuned search does, so that only the search differs.
static kb_status find_pairs(void *state, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    wide_tree *self = state;
    kb_aabb_source source = {bodies->boxes.count, kb_sap_kernels_for(self->runtime.isa)->copy_aabbs,
                             &bodies->boxes};
    kb_bounds_input input = {.shapes = bodies->shapes, .layers = KB_ALL_LAYERS};
    if (input.shapes.count > 0)
        source = (kb_aabb_source){input.shapes.count,
                                  kb_bounds_kernels_for(self->runtime.isa)->fill, &input};
    return kb_bvh_find_pairs(&self->search, &self->list, &self->runtime, source, pairs);
}

const kb_variant kb_wide_tree = {
    .name = "wide-tree",
    .why =
        "A node has 8 or 16 children, tested as vectors, and the traversal runs on lists of work "
        "items, with no branch for the CPU to mispredict.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){KB_PAIR_GUEST, .has_kernels = true, .create = kb_host_search},
    .kernel = &(const kb_kernel){.create = create, .destroy = destroy, .find_pairs = find_pairs},
    .is_exact = true,
};
