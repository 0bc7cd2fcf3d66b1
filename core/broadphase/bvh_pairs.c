// The driver of the BVH self-overlap search that bvh_pairs.h describes.
#include "broadphase/bvh_pairs.h"

#include "base/scratch.h"

enum {
    LEAVES_PER_JOB = 32
};

_Static_assert((int)KB_TRAVERSAL_YIELD <= (int)KB_PAIRS_PER_STEP,
               "a pair batch has room for one call of test_candidates");

typedef struct kb_bvh_pair_scratch {
    _Alignas(KB_CACHE_LINE) kb_traversal traversal;
    uint32_t candidates[2][KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    kb_pair_batch found;
} kb_bvh_pair_scratch;

typedef struct search_job {
    const kb_bvh_pair_search *search;
    const kb_runtime *runtime;
    kb_pair_list *list;
} search_job;

// Finds the pairs of `count` leaves. Returns false if the pair list is far too small.
static bool pair_leaves(const search_job *job, kb_bvh_pair_scratch *s, uint32_t first,
                        uint32_t count) {
    const kb_bvh *bvh = &job->search->bvh;
    const kb_bvh_pair_kernels *kernels = kb_bvh_pair_kernels_for(job->runtime->isa);
    kb_traverse_aabbs(&s->traversal, bvh, job->runtime->isa, kb_node_aabb(bvh, first), count);
    kb_pair_batch *found = &s->found;
    const uint32_t *work;
    for (uint32_t work_count; (work_count = kb_next_leaves(&s->traversal, &work)) > 0;) {
        KB_ASSERT(work_count <= KB_TRAVERSAL_STRIDE);
        uint32_t total = kernels->find_candidates(
            bvh, first, work, work_count, (kb_column_pair){s->candidates[0], s->candidates[1]});
        for (uint32_t i = 0; i < total; i += KB_TRAVERSAL_STRIDE) {
            kb_column_pair candidates = {s->candidates[0] + i, s->candidates[1] + i};
            kb_column_pair pairs = {found->a + found->count, found->b + found->count};
            found->count += kernels->test_candidates(
                bvh, candidates, kb_min_u32(total - i, KB_TRAVERSAL_STRIDE), pairs);
            if (!kb_flush_many_pairs(found))
                return false;
        }
    }
    return true;
}

static void search_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const search_job *job = context;
    kb_bvh_pair_scratch *s = &job->search->scratch.at[worker];
    kb_open_pair_batch(&s->found, job->list);
    for (uint32_t leaf = begin; leaf < end; leaf += LEAVES_PER_JOB)
        if (!pair_leaves(job, s, job->search->bvh.first_leaf + leaf,
                         kb_min_u32(end - leaf, LEAVES_PER_JOB)))
            return;
    kb_flush_pairs(&s->found);
}

static bool search_all_leaves(void *context) {
    const search_job *job = context;
    kb_run_with_scratch(job->runtime, job->search->bvh.leaf_count, LEAVES_PER_JOB, search_leaves,
                        context);
    return true;
}

kb_status kb_bvh_find_pairs(kb_bvh_pair_search *search, kb_pair_list *list,
                            const kb_runtime *runtime, kb_aabb_source source, kb_pairs *pairs) {
    KB_TRY(kb_build_bvh(&search->bvh, runtime, &search->build_scratch, source));
    KB_TRY(KB_RESERVE(runtime, search->scratch,
                      kb_scratch_count(runtime, search->bvh.leaf_count, LEAVES_PER_JOB)));
    search_job job = {search, runtime, list};
    return kb_collect_pairs(list, runtime, source.count, source.count, search_all_leaves, &job,
                            pairs);
}

void kb_free_bvh_pair_search(kb_bvh_pair_search *search, const kb_runtime *runtime) {
    kb_free_bvh(&search->bvh, runtime);
    kb_free_build_scratch(&search->build_scratch, runtime);
    KB_FREE_ARRAY(runtime, search->scratch);
}
