// The step of the ladder that the library itself falls back on, for scenes that its grid does not
// fit.
#include "broadphase/bvh_pairs.h"
#include "geometry/bounds.h"
#include "variants/pairs/host.h"

#include <stdlib.h>

typedef struct wide_tree {
    kb_runtime runtime;
    kb_field field;
    kb_bvh_pair_search search;
    kb_pair_list list;
    kb_pairs found;
} wide_tree;

static void destroy(void *state) {
    wide_tree *self = state;
    if (!self)
        return;
    kb_free_bvh_pair_search(&self->search, &self->runtime);
    kb_free_pair_list(&self->list, &self->runtime);
    kb_free_field(&self->field);
    free(self);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    wide_tree *self = state;
    KB_TRY(kb_resolve_runtime(&setup->runtime, &self->runtime));
    return kb_generate_field(&self->field, KB_FIELD_EVEN, setup->size, setup->seed);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(wide_tree), set_up, destroy, state);
}

static kb_status move(void *state, uint32_t frame) {
    kb_move_field(&((wide_tree *)state)->field, frame);
    return KB_OK;
}

static kb_status run(void *state, uint32_t frame) {
    (void)frame;
    wide_tree *self = state;
    kb_bounds_input input = {.shapes = kb_field_shapes(&self->field), .layers = KB_ALL_LAYERS};
    kb_aabb_source source = {self->field.count, kb_bounds_kernels_for(self->runtime.isa)->fill,
                             &input};
    return kb_bvh_find_pairs(&self->search, &self->list, &self->runtime, source, &self->found);
}

static kb_status digest(void *state, uint32_t frame, kb_workload_result *result) {
    (void)frame;
    const wide_tree *self = state;
    kb_digest_pairs(result, self->field.count, self->found.pairs, self->found.count);
    return KB_OK;
}

const kb_variant kb_wide_tree = {
    .name = "wide-tree",
    .why =
        "A node has 8 or 16 children, tested as vectors, and the traversal runs on lists of work "
        "items, with no branch for the CPU to mispredict.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){.name = "overlap.pairs",
                                     .unit = "bodies",
                                     .has_kernels = true,
                                     .bytes_per_size = 250,
                                     .parts = KB_FIELD_FRAMES,
                                     .create = create,
                                     .prepare = move,
                                     .run = run,
                                     .digest = digest,
                                     .destroy = destroy},
};
