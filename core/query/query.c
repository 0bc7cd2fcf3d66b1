#include "query/query.h"

#include "sort/pair_sort.h"
#include <stdatomic.h>
#include <string.h>

enum {
    // When the pool is full, jobs go on counting up to this many times its size, so that the next
    // attempt has enough.
    MOST_OVERFLOW = 32,
};

typedef struct query_job {
    kb_overlap_search *memory;
    const kb_runtime *runtime;
    const kb_scene *scene;
    const kb_query *queries;
    uint32_t count;
    uint32_t body_bits;
    atomic_size_t pool_used; // it may exceed the pool's capacity
} query_job;

// Each key is query << body_bits | body. The count may exceed the capacity.
typedef struct key_list {
    uint64_t *keys;
    size_t count, capacity;
} key_list;

kb_query kb_sphere_query(kb_vec3 position, float radius) {
    return (kb_query){.shape = KB_SHAPE_SPHERE,
                      .position = position,
                      .radius = radius,
                      .rotation = kb_no_rotation(),
                      .layers = KB_ALL_LAYERS};
}

kb_query kb_box_query(kb_vec3 position, kb_vec3 half_extents, kb_quat rotation) {
    return (kb_query){.shape = KB_SHAPE_BOX,
                      .position = position,
                      .half_extents = half_extents,
                      .rotation = rotation,
                      .layers = KB_ALL_LAYERS};
}

static kb_status check_query(const kb_query *query) {
    kb_vec3 half = query->half_extents;
    bool valid = query->shape == KB_SHAPE_SPHERE
                     ? isfinite(query->radius) && query->radius >= 0
                     : query->shape == KB_SHAPE_BOX && kb_is_finite(half) && half.x >= 0 &&
                           half.y >= 0 && half.z >= 0 && kb_is_rotation(query->rotation);
    return valid ? kb_check_point(query->position) : KB_INVALID_ARGUMENT;
}

static void prepare_query(const kb_query *query, kb_query_record *record, kb_aabb *aabb) {
    record->solid.centre = query->position;
    record->solid.tag = query->layers;
    record->radius = query->radius;
    kb_vec3 half_aabb = {query->radius, query->radius, query->radius};
    if (query->shape == KB_SHAPE_BOX) {
        kb_axes axes = kb_quat_axes(kb_quat_normalize(query->rotation));
        kb_vec3 half = query->half_extents;
        record->solid = (kb_solid){
            query->position, query->layers, {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
        record->radius = -1;
        half_aabb = kb_box_half_aabb(axes, half);
    }
    float epsilon = kb_magnitude(query->position) * KB_POSITION_PADDING +
                    kb_magnitude(half_aabb) * KB_SIZE_PADDING;
    half_aabb = kb_add(half_aabb, kb_v3(epsilon, epsilon, epsilon));
    kb_set_query_aabb(aabb, kb_sub(query->position, half_aabb), kb_add(query->position, half_aabb));
}

static bool query_touches_triangle(const kb_query_record *query, const kb_triangle *triangle) {
    const kb_solid *solid = &query->solid;
    if (!(solid->tag >> triangle->layer & 1) || !triangle->has_area)
        return false;
    if (query->radius < 0)
        return kb_triangle_touches_box(triangle, solid->centre, kb_solid_axes(solid),
                                       kb_solid_half(solid));
    return kb_triangle_distance_squared(triangle, solid->centre) <=
           (double)query->radius * query->radius;
}

// The target of each work item is a body.
static void add_keys(key_list *list, const uint32_t *work, uint32_t count, uint32_t body_bits) {
    if (list->count + count <= list->capacity) {
        uint64_t *keys = list->keys + list->count;
        for (size_t i = 0; i < count; i++)
            keys[i] = kb_work_query(work[i]) << body_bits | kb_work_target(work[i]);
    }
    list->count += count;
}

// This and the next function run the traversal that has been started.
static void find_solids(const query_job *job, kb_query_worker *worker, kb_id_range range,
                        key_list *list) {
    const kb_solid *solids = job->scene->solids[range];
    const kb_query_kernels *kernels = kb_query_kernels_for(job->runtime->isa);
    uint32_t *kept = worker->kept;
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        KB_ASSERT(kb_is_padded(work, count));
        count = kernels->test(worker->records, solids, work, count, kept);
        for (uint32_t i = 0; range == KB_LISTED_SOLIDS && i < count; i++)
            kept[i] =
                (kept[i] & ~KB_WORK_TARGET) | kb_listed_body(&solids[kb_work_target(kept[i])]);
        add_keys(list, kept, count, job->body_bits);
    }
}

// One touching triangle is enough for a mesh, so its others are not tested.
static void find_triangles(const query_job *job, kb_query_worker *worker, key_list *list) {
    uint32_t last_found[KB_QUERIES_PER_BATCH]; // a body for each query
    memset(last_found, 0xFF, sizeof last_found);
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t query = kb_work_query(work[i]);
            const kb_triangle *triangle = &job->scene->triangles[kb_work_target(work[i])];
            if (triangle->body == last_found[query] ||
                !query_touches_triangle(&worker->records[query], triangle))
                continue;
            last_found[query] = triangle->body;
            worker->kept[kept++] = query << KB_WORK_SHIFT | triangle->body;
        }
        add_keys(list, worker->kept, kept, job->body_bits);
    }
}

// Takes work items of the top level, each a query and a mesh, and keeps those that touch.
static void find_meshes(const query_job *job, kb_query_worker *worker, const uint32_t *candidates,
                        uint32_t count, key_list *list) {
    const kb_mesh_instance *untouched[KB_MAX_TRAVERSAL_QUERIES]; // NULL once a triangle touches
    for (uint32_t i = 0; i < count; i++) {
        untouched[i] = kb_mesh_of(job->scene->meshes, kb_work_target(candidates[i]));
        worker->instances[i] = kb_mesh_bvh(untouched[i]);
        worker->mesh_aabbs[i] = worker->aabbs[kb_work_query(candidates[i])];
    }
    kb_traverse_aabbs_in_instances(&worker->traversal, worker->instances, job->runtime->isa,
                                   worker->mesh_aabbs, count);
    uint32_t kept = 0;
    const uint32_t *work;
    for (uint32_t n; kept < count && (n = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        for (uint32_t i = 0; i < n; i++) {
            uint32_t candidate = kb_work_query(work[i]);
            if (!untouched[candidate])
                continue;
            kb_triangle triangle = kb_mesh_triangle(untouched[candidate], kb_work_target(work[i]));
            if (!query_touches_triangle(&worker->records[kb_work_query(candidates[candidate])],
                                        &triangle))
                continue;
            untouched[candidate] = NULL;
            worker->kept[kept++] = candidates[candidate];
        }
    }
    add_keys(list, worker->kept, kept, job->body_bits);
}

static void search_scene(const query_job *job, kb_query_worker *worker, uint32_t count,
                         key_list *list) {
    const kb_scene *scene = job->scene;
    const kb_isa isa = job->runtime->isa;
    for (const kb_scene_part *part = scene->parts; part < scene->parts + scene->part_count;
         part++) {
        kb_traverse_aabbs(&worker->traversal, part->bvh, isa, worker->aabbs, count);
        worker->traversal.hidden = part->hidden;
        if (part->range == KB_TRIANGLE_IDS)
            find_triangles(job, worker, list);
        else
            find_solids(job, worker, part->range, list);
    }
    if (!scene->meshes)
        return;
    kb_traverse_aabbs(&worker->top, scene->mesh_bvh, isa, worker->aabbs, count);
    const uint32_t *work;
    for (uint32_t n; (n = kb_next_primitives(&worker->top, &work)) > 0;)
        for (uint32_t i = 0; i < n; i += KB_MAX_TRAVERSAL_QUERIES)
            find_meshes(job, worker, work + i, kb_min_u32(n - i, KB_MAX_TRAVERSAL_QUERIES), list);
}

// Takes whole cache lines from the pool. NULL when the pool is too small.
static uint64_t *take_from_pool(query_job *job, size_t count) {
    count = kb_round_up(count, KB_CACHE_LINE / sizeof(uint64_t));
    size_t start = atomic_fetch_add_explicit(&job->pool_used, count, memory_order_relaxed);
    return start + count <= job->memory->pool.capacity ? job->memory->pool.at + start : NULL;
}

// Lists each body once, since a mesh may have been found twice. `ends` gets where each query's list
// ends, or 0 if it is empty. Returns how many bodies there are.
static uint32_t make_lists(const kb_pair *sorted, size_t count, uint32_t *bodies, uint32_t *ends) {
    kb_pair previous = {UINT32_MAX, 0};
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        kb_pair found = sorted[i];
        bodies[kept] = found.b;
        kept += memcmp(&found, &previous, sizeof found) != 0;
        ends[found.a] = kept;
        previous = found;
    }
    return kept;
}

static void run_batch(query_job *job, kb_query_worker *worker, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        prepare_query(&job->queries[first + i], &worker->records[i], &worker->aabbs[i]);
    key_list list = {.keys = worker->keys, .capacity = KB_LOCAL_KEYS};
    for (;;) {
        search_scene(job, worker, count, &list);
        if (list.count <= list.capacity)
            break;
        list = (key_list){take_from_pool(job, 2 * list.count), 0, list.count};
        if (!list.keys)
            return;
    }
    uint32_t *bodies = (uint32_t *)take_from_pool(job, (list.count + 1) / 2); // two to a word
    if (!bodies)
        return;
    const kb_pair *sorted =
        kb_sort_pairs(job->runtime->isa, list.keys, list.keys + list.count, (uint32_t)list.count,
                      job->body_bits + kb_bits_for(count), job->body_bits);
    uint32_t *ends = job->memory->first.at + first + 1;
    memset(ends, 0, count * sizeof *ends);
    job->memory->batches.at[first / KB_QUERIES_PER_BATCH] =
        (kb_batch_result){bodies, .count = make_lists(sorted, list.count, bodies, ends)};
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    query_job *job = context;
    for (uint32_t first = begin;
         first < end && job->pool_used / MOST_OVERFLOW < job->memory->pool.capacity;
         first += KB_QUERIES_PER_BATCH)
        run_batch(job, &job->memory->workers.at[worker], first,
                  kb_min_u32(end - first, KB_QUERIES_PER_BATCH));
}

// Copies each batch's bodies into the result, and makes its queries' ends count from the start.
static void join_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const query_job *job = context;
    const kb_overlap_search *memory = job->memory;
    uint32_t *ends = memory->first.at + 1;
    for (uint32_t first = begin; first < end; first += KB_QUERIES_PER_BATCH) {
        kb_batch_result batch = memory->batches.at[first / KB_QUERIES_PER_BATCH];
        memcpy(memory->bodies.at + batch.first, batch.bodies, batch.count * sizeof(uint32_t));
        for (uint32_t i = first, last = 0; i < kb_min_u32(first + KB_QUERIES_PER_BATCH, end); i++) {
            last = kb_max_u32(last, ends[i]);
            ends[i] = batch.first + last;
        }
    }
}

// Jobs never allocate. If the pool is too small, it is enlarged and the search runs again.
static kb_status search(query_job *job) {
    kb_overlap_search *memory = job->memory;
    const kb_runtime *runtime = job->runtime;
    size_t batch_count = (job->count + KB_QUERIES_PER_BATCH - 1) / KB_QUERIES_PER_BATCH;
    KB_TRY(KB_RESERVE(runtime, memory->workers, runtime->scheduler.workers));
    KB_TRY(KB_RESERVE(runtime, memory->batches, batch_count));
    KB_TRY(KB_RESERVE(runtime, memory->first, (size_t)job->count + 1));
    job->pool_used = (size_t)job->count * 4; // eight bodies for each query
    do {
        KB_TRY(KB_RESERVE(runtime, memory->pool, job->pool_used));
        job->pool_used = 0;
        kb_run(runtime, job->count, KB_QUERIES_PER_BATCH, run_batches, job);
    } while (job->pool_used > memory->pool.capacity);

    size_t total = 0;
    for (size_t i = 0; i < batch_count; i++) {
        memory->batches.at[i].first = (uint32_t)total;
        total += memory->batches.at[i].count;
    }
    if (total > UINT32_MAX)
        return KB_OUT_OF_MEMORY;
    KB_TRY(KB_RESERVE(runtime, memory->bodies, 2 * memory->pool.capacity));
    memory->first.at[0] = 0;
    kb_run(runtime, job->count, 16 * KB_QUERIES_PER_BATCH, join_batches, job);
    return KB_OK;
}

kb_status kb_find_overlaps(kb_overlap_search *memory, const kb_runtime *runtime,
                           const kb_scene *scene, const kb_query *queries, uint32_t count,
                           kb_overlaps *overlaps) {
    if (!overlaps || (count > 0 && !queries))
        return KB_INVALID_ARGUMENT;
    *overlaps = (kb_overlaps){0};
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(check_query(&queries[i]));
    query_job job = {memory, runtime, scene, queries, count, kb_bits_for(scene->body_limit), 0};
    KB_TRY(search(&job));
    *overlaps = (kb_overlaps){count, memory->first.at, memory->bodies.at};
    return KB_OK;
}

void kb_free_overlap_search(kb_overlap_search *memory, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, memory->workers);
    KB_FREE_ARRAY(runtime, memory->batches);
    KB_FREE_ARRAY(runtime, memory->pool);
    KB_FREE_ARRAY(runtime, memory->first);
    KB_FREE_ARRAY(runtime, memory->bodies);
}
