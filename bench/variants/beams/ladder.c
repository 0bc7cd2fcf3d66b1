// The ladder of thin beams. A path's bits depend on every rule for edges and rounding, so all
// the steps use the core's primitive tests. The slower steps take away what makes the core fast:
// first batches, then SIMD, then culling. They run on one thread.
#include "variants/beams/host.h"

#include "world/index.h"

static kb_status host_scalar_beams(const kb_workload_setup *setup, void **state) {
    kb_workload_setup scalar = *setup;
    scalar.runtime.isa = KB_ISA_SCALAR;
    return kb_host_beams(&scalar, state);
}

static kb_status cast_one_at_a_time(void *state, uint32_t part) {
    (void)part;
    kb_beam_host *host = state;
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++) {
        kb_paths one;
        KB_TRY(kb_index_cast(host->index, &host->beams[i], 1, &one));
        KB_TRY(kb_set_path(host, i, one.paths[0], one.points, one.bodies));
    }
    return KB_OK;
}

static void widen_children(kb_bvh *tree, uint32_t node, const kb_aabb *aabb) {
    float *columns = kb_bvh_node(tree, node);
    for (float *child = columns; child < columns + tree->width; child++) {
        if (child[KB_LOW * tree->width] == INFINITY)
            continue; // an unused lane
        for (uint32_t axis = 0; axis < 3; axis++) {
            child[(KB_LOW + axis) * tree->width] = aabb->low[axis];
            child[(KB_HIGH + axis) * tree->width] = aabb->high[axis];
        }
        if (node < tree->first_leaf)
            widen_children(tree, kb_float_bits(child[KB_CHILD * tree->width]), aabb);
    }
}

// Makes every AABB as large as the scene, so that the BVH culls nothing and acts as a list.
static kb_status index_without_culling(void *state) {
    kb_beam_host *host = state;
    KB_TRY(kb_index_hosted_field(host));
    kb_bvh *bvh = host->field.count ? &host->index->solids.bvh : &host->index->triangles.bvh;
    if (bvh->item_count > 0)
        widen_children(bvh, bvh->root, kb_node_aabb(bvh, bvh->root));
    host->index->scene.cross_section = 0; // so that one t interval covers a whole segment
    return KB_OK;
}

const kb_variant kb_beams_at_every_body = {
    .name = "every-body",
    .why = "The obvious way: one beam at a time, and each of its rays against every body.",
    .beside = &kb_beams_reflect,
    .workload =
        &(const kb_workload){KB_BEAM_HOST, .task_kind = KB_TASK_BEAMS, .create = host_scalar_beams,
                             .build = index_without_culling, .run = cast_one_at_a_time},
    .is_exact = true,
    .largest_size = 2000,
};

const kb_variant kb_beams_in_a_tree = {
    .name = "tree",
    .why = "A BVH, searched from near to far, leaves a ray only the few bodies along its way.",
    .beside = &kb_beams_reflect,
    .workload =
        &(const kb_workload){KB_BEAM_HOST, .task_kind = KB_TASK_BEAMS, .create = host_scalar_beams,
                             .build = kb_index_hosted_field, .run = cast_one_at_a_time},
    .is_exact = true,
};

const kb_variant kb_beams_in_wide_nodes = {
    .name = "wide-nodes",
    .why = "A ray is tested against all of a node's 8 or 16 children in a few vector instructions.",
    .beside = &kb_beams_reflect,
    .workload = &(const kb_workload){KB_BEAM_HOST, .task_kind = KB_TASK_BEAMS, .has_kernels = true,
                                     .create = kb_host_beams, .build = kb_index_hosted_field,
                                     .run = cast_one_at_a_time},
    .is_exact = true,
};

const kb_variant kb_tuned_beams = {
    .name = KB_TUNED,
    .why =
        "Beams go in batches, which fill the lanes of the primitive tests and let the cache misses "
        "of different rays overlap.",
    .beside = &kb_beams_reflect,
    .workload = &kb_beams_reflect,
};
