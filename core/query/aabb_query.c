#include "query/aabb_query.h"

_Static_assert((int)KB_TRAVERSAL_YIELD <= (int)KB_PAIRS_PER_STEP, "what one list can add");

typedef struct aabb_job {
    kb_aabb_query *query;
    const kb_runtime *runtime;
    const kb_idle_index *index;
    const kb_boxes *aabbs;
    unsigned which;
    const uint32_t *mesh_bodies; // NULL in a search for bodies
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

// The BVH of a moved mesh finds too much, and any mesh's BVH holds triangles without area.
static bool touches_triangle(const kb_aabb *aabb, const kb_mesh_instance *mesh, uint32_t number) {
    kb_triangle triangle = kb_mesh_triangle(mesh, number);
    kb_aabb around = kb_triangle_aabb(triangle.a, triangle.b, triangle.c);
    return triangle.has_area && kb_aabbs_touch(aabb, &around);
}

// Runs the traversal, whose queries are the worker's AABBs from `first` on. If `mesh` is given,
// each item is tested again as a triangle of it. Returns false when the pair list wants no more.
static bool collect(kb_aabb_worker *worker, uint32_t first, const kb_mesh_instance *mesh) {
    kb_pair_batch *found = &worker->found;
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        uint32_t total = found->count;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t query = first + kb_work_query(work[i]), item = kb_work_target(work[i]);
            found->a[total] = worker->numbers[query];
            found->b[total] = item;
            total += !mesh || touches_triangle(&worker->aabbs[query], mesh, item);
        }
        found->count = total;
        if (!kb_flush_many_pairs(found))
            return false;
    }
    return true;
}

static bool find_bodies(const aabb_job *job, kb_aabb_worker *worker, uint32_t count) {
    load_aabbs(job->aabbs, worker, count);
    for (int kind = 0; kind < KB_IDLE_KINDS; kind++) {
        if (!(job->which & (kind == KB_IDLE_SLEEPING ? KB_SLEEPING_BODIES : KB_STATIC_BODIES)))
            continue;
        kb_traverse_aabbs(&worker->traversal, &job->index->sets[kind].dynamic.bvh,
                          job->runtime->isa, worker->aabbs, count);
        if (!collect(worker, 0, NULL))
            return false;
    }
    return true;
}

// An insertion sort, since as a rule most of a batch is in one mesh.
static void sort_by_mesh(uint32_t *numbers, uint32_t count, const uint32_t *mesh_bodies) {
    for (uint32_t i = 1; i < count; i++) {
        uint32_t number = numbers[i], to = i;
        for (; to > 0 && mesh_bodies[numbers[to - 1]] > mesh_bodies[number]; to--)
            numbers[to] = numbers[to - 1];
        numbers[to] = number;
    }
}

// The AABBs that are in one mesh traverse its BVH together.
static bool find_triangles(const aabb_job *job, kb_aabb_worker *worker, uint32_t count) {
    sort_by_mesh(worker->numbers, count, job->mesh_bodies);
    load_aabbs(job->aabbs, worker, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint32_t body = job->mesh_bodies[worker->numbers[first]];
        while (end < count && job->mesh_bodies[worker->numbers[end]] == body)
            end++;
        const kb_mesh_instance *mesh = kb_mesh_of(&job->index->meshes, body);
        kb_traverse_aabbs(&worker->traversal, &mesh->mesh->bvh, job->runtime->isa,
                          worker->aabbs + first, end - first);
        worker->traversal.motion = mesh->moved ? &mesh->motion : NULL;
        if (!collect(worker, first, mesh->moved || !mesh->mesh->all_have_area ? mesh : NULL))
            return false;
    }
    return true;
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
    kb_run(job->runtime, job->aabbs->count, KB_AABBS_PER_BATCH, run_batches, context);
    return true;
}

static kb_status run(aabb_job *job, uint32_t item_limit, kb_pairs *found) {
    *found = (kb_pairs){0};
    if (job->aabbs->count == 0 || item_limit == 0)
        return KB_OK;
    KB_TRY(KB_RESERVE(job->runtime, job->query->workers, job->runtime->scheduler.workers));
    return kb_collect_pairs(&job->query->pairs, job->runtime, job->aabbs->count, item_limit, search,
                            job, found);
}

kb_status kb_find_idle_bodies(kb_aabb_query *query, const kb_runtime *runtime,
                              const kb_idle_index *index, unsigned which, const kb_boxes *aabbs,
                              kb_pairs *found) {
    uint32_t members = which & KB_SLEEPING_BODIES ? index->sets[KB_IDLE_SLEEPING].members.count : 0;
    if (which & KB_STATIC_BODIES)
        members +=
            index->sets[KB_IDLE_STATIC].members.count + index->sets[KB_IDLE_MESH].members.count;
    aabb_job job = {query, runtime, index, aabbs, which, NULL};
    return run(&job, members > 0 ? index->body_limit : 0, found);
}

kb_status kb_find_triangles(kb_aabb_query *query, const kb_runtime *runtime,
                            const kb_idle_index *index, const kb_boxes *aabbs,
                            const uint32_t *mesh_bodies, kb_pairs *found) {
    aabb_job job = {query, runtime, index, aabbs, 0, mesh_bodies};
    return run(&job, index->meshes.triangle_count, found);
}

void kb_free_aabb_query(kb_aabb_query *query, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, query->workers);
    kb_free_pair_list(&query->pairs, runtime);
}
