// The driver of the search that leaves.h describes.
#include "broadphase/leaves.h"

enum {
    LEAVES_PER_JOB = 32
};

_Static_assert((int)KB_TRAVERSAL_YIELD <= (int)KB_PAIRS_PER_STEP,
               "what `meet` may find in one call");

typedef struct leaf_scratch {
    _Alignas(KB_CACHE_LINE) kb_traversal walk;
    uint32_t approaches[2][KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    kb_pair_batch found;
} leaf_scratch;

typedef struct leaf_job {
    const kb_leaf_search *search;
    const kb_runtime *runtime;
    kb_pair_list *list;
} leaf_job;

// Returns false when the list wants no more.
static bool pair_leaves(const leaf_job *job, leaf_scratch *s, uint32_t first, uint32_t count) {
    const kb_bvh *tree = &job->search->tree;
    const kb_leaf_kernels *kernels = kb_leaf_kernels_for(job->runtime->isa);
    kb_traverse_aabbs(&s->walk, tree, job->runtime->isa, kb_node_aabb(tree, first), count);
    kb_pair_batch *found = &s->found;
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_next_leaves(&s->walk, &visits)) > 0;) {
        uint32_t near = kernels->approach(tree, first, visits, visit_count,
                                          (kb_columns){s->approaches[0], s->approaches[1]});
        for (uint32_t i = 0; i < near; i += KB_TRAVERSAL_STRIDE) {
            kb_columns approaches = {s->approaches[0] + i, s->approaches[1] + i};
            kb_columns pairs = {found->a + found->count, found->b + found->count};
            found->count +=
                kernels->meet(tree, approaches, kb_min_u32(near - i, KB_TRAVERSAL_STRIDE), pairs);
            if (!kb_flush_many_pairs(found))
                return false;
        }
    }
    return true;
}

static void search_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const leaf_job *job = context;
    leaf_scratch *s = (leaf_scratch *)job->search->scratch.data + worker;
    kb_open_pair_batch(&s->found, job->list);
    for (uint32_t leaf = begin; leaf < end; leaf += LEAVES_PER_JOB)
        if (!pair_leaves(job, s, job->search->tree.first_leaf + leaf,
                         kb_min_u32(end - leaf, LEAVES_PER_JOB)))
            return;
    kb_flush_pairs(&s->found);
}

static bool search_tree(void *context) {
    const leaf_job *job = context;
    kb_run(job->runtime, job->search->tree.leaf_count, LEAVES_PER_JOB, search_leaves, context);
    return true;
}

kb_status kb_find_pairs_in_leaves(kb_leaf_search *search, kb_pair_list *list,
                                  const kb_runtime *runtime, kb_aabb_source source,
                                  kb_pairs *pairs) {
    KB_TRY(
        kb_reserve(runtime, &search->scratch, runtime->scheduler.workers * sizeof(leaf_scratch)));
    KB_TRY(kb_build_bvh(&search->tree, runtime, &search->build_scratch, source));
    leaf_job job = {search, runtime, list};
    return kb_collect_pairs(list, runtime, source.count, source.count, search_tree, &job, pairs);
}

void kb_free_leaf_search(kb_leaf_search *search, const kb_runtime *runtime) {
    kb_free_bvh(&search->tree, runtime);
    kb_free_buffer(runtime, &search->build_scratch);
    kb_free_buffer(runtime, &search->scratch);
}
