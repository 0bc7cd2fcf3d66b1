#include "query/aabb_query.h"

#include "base/scratch.h"

#define LEAST_AABBS_PER_JOB 64U

_Static_assert((int)KB_TRAVERSAL_YIELD <= (int)KB_PAIRS_PER_STEP, "what one list can add");

typedef struct aabb_job {
    kb_aabb_query *query;
    const kb_runtime *runtime;
    const kb_idle_index *index;
    const kb_boxes *aabbs;
    const kb_bvh *bvhs[KB_IDLE_KINDS]; // in a search for bodies; some may be NULL
    const uint32_t *mesh_bodies;       // NULL in a search for bodies
} aabb_job;

// Lists the AABBs of a batch that are not empty, and returns how many.
static uint32_t list_aabbs(const kb_boxes *aabbs, uint32_t first, uint32_t end, uint32_t *numbers) {
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        numbers[count] = i;
        count += (aabbs->low[0][i] <= aabbs->high[0][i]) & (aabbs->low[1][i] <= aabbs->high[1][i]) &
                 (aabbs->low[2][i] <= aabbs->high[2][i]);
    }
    return count;
}

static void load_aabbs(const kb_boxes *aabbs, kb_aabb_worker *worker, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t n = worker->numbers[i];
        kb_set_query_aabb(&worker->aabbs[i],
                          kb_v3(aabbs->low[0][n], aabbs->low[1][n], aabbs->low[2][n]),
                          kb_v3(aabbs->high[0][n], aabbs->high[1][n], aabbs->high[2][n]));
    }
}

static const kb_mesh_instance *mesh_of(const aabb_job *job, uint32_t number) {
    return kb_mesh_of(&job->index->meshes, job->mesh_bodies[number]);
}

// The BVH of a moved mesh finds too much, and any mesh's BVH holds triangles without area.
static bool touches_triangle(const kb_aabb *aabb, const kb_mesh_instance *mesh, uint32_t number) {
    if (!mesh->moved)
        return mesh->mesh->all_have_area || mesh->mesh->triangles[number].has_area;
    kb_triangle triangle = kb_mesh_triangle(mesh, number);
    kb_aabb around = kb_triangle_aabb(triangle.a, triangle.b, triangle.c);
    return triangle.has_area && kb_aabbs_touch(aabb, &around);
}

// Runs the traversal that has been started. With `test_again`, each primitive is a triangle that
// may not count. Returns false when the pair list wants no more.
static bool collect(const aabb_job *job, kb_aabb_worker *worker, bool test_again) {
    kb_pair_batch *found = &worker->found;
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        uint32_t total = found->count;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t query = kb_work_query(work[i]), item = kb_work_target(work[i]);
            found->a[total] = worker->numbers[query];
            found->b[total] = item;
            total += !test_again || touches_triangle(&worker->aabbs[query],
                                                     mesh_of(job, worker->numbers[query]), item);
        }
        found->count = total;
        if (!kb_flush_many_pairs(found))
            return false;
    }
    return true;
}

static bool find_bodies(const aabb_job *job, kb_aabb_worker *worker, uint32_t count) {
    load_aabbs(job->aabbs, worker, count);
    for (int i = 0; i < KB_IDLE_KINDS; i++) {
        if (!job->bvhs[i])
            continue;
        kb_traverse_aabbs(&worker->traversal, job->bvhs[i], job->runtime->isa, worker->aabbs,
                          count);
        if (!collect(job, worker, false))
            return false;
    }
    return true;
}

static bool find_triangles(const aabb_job *job, kb_aabb_worker *worker, uint32_t count) {
    load_aabbs(job->aabbs, worker, count);
    bool test_again = false;
    for (uint32_t i = 0; i < count; i++) {
        const kb_mesh_instance *mesh = mesh_of(job, worker->numbers[i]);
        worker->instances[i] = kb_mesh_bvh(mesh);
        test_again |= mesh->moved || !mesh->mesh->all_have_area;
    }
    kb_traverse_aabbs_in_instances(&worker->traversal, worker->instances, job->runtime->isa,
                                   worker->aabbs, count);
    return collect(job, worker, test_again);
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker_number) {
    const aabb_job *job = context;
    kb_aabb_worker *worker = &job->query->workers.at[worker_number];
    kb_open_pair_batch(&worker->found, &job->query->pairs);
    for (uint32_t first = begin; first < end; first += KB_AABBS_PER_BATCH) {
        uint32_t count = list_aabbs(job->aabbs, first, kb_min_u32(first + KB_AABBS_PER_BATCH, end),
                                    worker->numbers);
        if (!(job->mesh_bodies ? find_triangles : find_bodies)(job, worker, count))
            return;
    }
    kb_flush_pairs(&worker->found);
}

static bool search(void *context) {
    const aabb_job *job = context;
    const uint32_t count = job->aabbs->count;
    kb_run_with_scratch(job->runtime, count,
                        kb_grain_for(job->runtime, count, LEAST_AABBS_PER_JOB, KB_AABBS_PER_BATCH),
                        run_batches, context);
    return true;
}

static kb_status run(aabb_job *job, uint32_t item_limit, kb_pairs *found) {
    *found = (kb_pairs){0};
    if (job->aabbs->count == 0 || item_limit == 0)
        return KB_OK;
    KB_TRY(KB_RESERVE(job->runtime, job->query->workers,
                      kb_scratch_count(job->runtime, job->aabbs->count, LEAST_AABBS_PER_JOB)));
    return kb_collect_pairs(&job->query->pairs, job->runtime, job->aabbs->count, item_limit, search,
                            job, found);
}

kb_status kb_find_idle_bodies(kb_aabb_query *query, const kb_runtime *runtime,
                              const kb_idle_index *index, unsigned which, const kb_boxes *aabbs,
                              kb_pairs *found) {
    aabb_job job = {query, runtime, index, aabbs, {NULL}, NULL};
    uint32_t members = 0;
    for (int kind = 0; kind < KB_IDLE_KINDS; kind++) {
        if (!(which & (kind == KB_IDLE_SLEEPING ? KB_SLEEPING_BODIES : KB_STATIC_BODIES)))
            continue;
        job.bvhs[kind] = &index->sets[kind].dynamic.bvh;
        members += index->sets[kind].members.count;
    }
    return run(&job, members > 0 ? index->body_limit : 0, found);
}

kb_status kb_find_in_bvh(kb_aabb_query *query, const kb_runtime *runtime, const kb_bvh *bvh,
                         uint32_t item_limit, const kb_boxes *aabbs, kb_pairs *found) {
    aabb_job job = {query, runtime, NULL, aabbs, {bvh}, NULL};
    return run(&job, item_limit, found);
}

kb_status kb_find_triangles(kb_aabb_query *query, const kb_runtime *runtime,
                            const kb_idle_index *index, const kb_boxes *aabbs,
                            const uint32_t *mesh_bodies, kb_pairs *found) {
    aabb_job job = {query, runtime, index, aabbs, {NULL}, mesh_bodies};
    return run(&job, index->meshes.triangle_count, found);
}

void kb_free_aabb_query(kb_aabb_query *query, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, query->workers);
    kb_free_pair_list(&query->pairs, runtime);
}
