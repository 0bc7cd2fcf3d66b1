#include "query/query.h"

#include "base/grain.h"
#include "base/scratch.h"
#include "sort/pair_sort.h"
#include <stdatomic.h>
#include <string.h>

enum {
    // When the pool is full, jobs go on counting up to this many times its size, so that the next
    // attempt has enough.
    MOST_OVERFLOW = 32,
    LEAST_BATCH = 64,        // queries; a batch shrinks to this, to give every worker some
    JOINED_QUERIES = 512,    // one job copies the lists of about this many to the result
    PREFETCHED_QUERIES = 24, // at a time
    COPIED_BODIES = 16,      // a list is copied this many at a time, so most lists need no branch
};

typedef struct query_job {
    kb_overlap_search *memory;
    const kb_runtime *runtime;
    const kb_scene *scene;
    const kb_query *queries;
    uint32_t count, batch_size;
    uint32_t body_bits;
    char padding[KB_APART_BYTES]; // keeps the counter off the lines that all workers read
    atomic_size_t pool_used;      // it may exceed the pool's capacity
    atomic_bool has_bad_query;
} query_job;

// False also for a capsule or a hull that may touch. That pair is queued.
static bool touches_triangle(const query_job *job, kb_query_worker *worker, uint32_t query,
                             const kb_triangle *triangle, kb_found_list *list) {
    const kb_query_record *record = &worker->records[query];
    const kb_solid *solid = &record->solid;
    if (!(solid->tag >> triangle->layer & 1) || !triangle->has_area ||
        triangle->body == worker->last_found[query])
        return false;
    if (record->radius >= 0)
        return kb_triangle_distance_squared(triangle, solid->centre) <=
               (double)record->radius * record->radius;
    if (!kb_triangle_touches_box(triangle, solid->centre, kb_solid_axes(solid),
                                 kb_solid_half(solid)))
        return false;
    if (worker->forms[query].shape == KB_SHAPE_BOX)
        return true;
    kb_queue_triangle_overlap(worker, job->runtime->isa, query, triangle, list);
    return false;
}

// Takes work items whose boxes touch, and queues those for which that is not enough. Returns how
// many are left.
static uint32_t queue_general(const query_job *job, kb_query_worker *worker, kb_id_range range,
                              kb_query_kind kind, uint32_t count, kb_found_list *list) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t item = worker->kept[i];
        const kb_solid *solid = &job->scene->solids[range][kb_work_target(item)];
        if (kind != KB_GENERAL_QUERY && !(solid->tag & KB_SOLID_GENERAL)) {
            worker->kept[left++] = item;
            continue;
        }
        const uint32_t body =
            range == KB_LISTED_SOLIDS ? kb_listed_body(solid) : kb_work_target(item);
        const kb_form form = kb_solid_form(job->scene->geometry, solid, body);
        kb_queue_solid_overlap(worker, job->runtime->isa, (item & ~KB_WORK_TARGET) | body, solid,
                               &form, list);
    }
    return left;
}

// Loads some of the next batch's queries while this batch is busy with arithmetic.
static inline void prefetch_queries(kb_query_worker *worker) {
    for (uint32_t i = 0; i < PREFETCHED_QUERIES && worker->upcoming < worker->upcoming_end; i++)
        __builtin_prefetch(worker->upcoming++, 0, 2);
}

// This and the next function run the traversal that has been started.
static void find_solids(const query_job *job, kb_query_worker *worker, kb_id_range range,
                        kb_query_kind kind, kb_found_list *list) {
    const kb_solid *solids = job->scene->solids[range];
    const kb_query_kernels *kernels = kb_query_kernels_for(job->runtime->isa);
    kb_overlap_test_fn *test = kind >= KB_BOX_QUERY ? kernels->test_boxes : kernels->test_spheres;
    uint32_t *kept = worker->kept;
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        KB_ASSERT(kb_is_padded(work, count));
        bool any_general;
        prefetch_queries(worker);
        count = test(worker->records, solids, work, count, kept, &any_general);
        if (any_general || kind == KB_GENERAL_QUERY)
            count = queue_general(job, worker, range, kind, count, list);
        for (uint32_t i = 0; range == KB_LISTED_SOLIDS && i < count; i++)
            kept[i] =
                (kept[i] & ~KB_WORK_TARGET) | kb_listed_body(&solids[kb_work_target(kept[i])]);
        kb_add_found(list, kept, count);
    }
}

// One touching triangle is enough for a mesh, so its others are not tested.
static void find_triangles(const query_job *job, kb_query_worker *worker, kb_found_list *list) {
    const uint32_t *work;
    list->may_repeat = true;
    for (uint32_t count; (count = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t query = kb_work_query(work[i]);
            const kb_triangle *triangle = &job->scene->triangles[kb_work_target(work[i])];
            if (!touches_triangle(job, worker, query, triangle, list))
                continue;
            worker->last_found[query] = triangle->body;
            worker->kept[kept++] = query << KB_WORK_SHIFT | triangle->body;
        }
        kb_add_found(list, worker->kept, kept);
    }
}

// The square of an extreme sphere's radius is of no use, so that one is searched for by its AABB.
static bool is_plain_sphere(const kb_query_worker *worker, uint32_t query) {
    return worker->records[query].radius >= 0 && worker->spheres[query].radius_squared > 1e-29F &&
           worker->spheres[query].radius_squared < 1e29F;
}

// Lists the work items whose queries are plain spheres, or all the others, and starts the
// traversal of their meshes. Returns how many there are.
static uint32_t start_meshes(const query_job *job, kb_query_worker *worker, const uint32_t *work,
                             uint32_t work_count, bool spheres, uint32_t *candidates) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < work_count; i++) {
        const uint32_t query = kb_work_query(work[i]);
        if (is_plain_sphere(worker, query) != spheres)
            continue;
        worker->instances[count] =
            kb_mesh_bvh(kb_mesh_of(job->scene->meshes, kb_work_target(work[i])));
        if (spheres)
            worker->mesh_spheres[count] = worker->spheres[query];
        else
            worker->mesh_aabbs[count] = worker->aabbs[query];
        candidates[count++] = work[i];
    }
    if (spheres)
        kb_traverse_spheres_in_instances(&worker->traversal, worker->instances, job->runtime->isa,
                                         worker->mesh_spheres, count);
    else
        kb_traverse_aabbs_in_instances(&worker->traversal, worker->instances, job->runtime->isa,
                                       worker->mesh_aabbs, count);
    return count;
}

// Makes a candidate's volume empty, so that the traversal goes no further with it.
static void end_search(kb_query_worker *worker, uint32_t candidate, bool sphere) {
    const kb_vec3 farthest = {KB_FARTHEST, KB_FARTHEST, KB_FARTHEST};
    if (sphere)
        worker->mesh_spheres[candidate].radius_squared = -1;
    else
        kb_set_query_aabb(&worker->mesh_aabbs[candidate], farthest, kb_scale(farthest, -1));
}

// Takes work items of the top level, each a query and a mesh, and keeps those that touch.
static void find_meshes(const query_job *job, kb_query_worker *worker, const uint32_t *items,
                        uint32_t item_count, bool spheres, kb_found_list *list) {
    uint32_t candidates[KB_MAX_TRAVERSAL_QUERIES];
    const uint32_t count = start_meshes(job, worker, items, item_count, spheres, candidates);
    const kb_mesh_instance *untouched[KB_MAX_TRAVERSAL_QUERIES]; // NULL once a triangle touches
    for (uint32_t i = 0; i < count; i++)
        untouched[i] = kb_mesh_of(job->scene->meshes, kb_work_target(candidates[i]));
    uint32_t kept = 0;
    const uint32_t *work;
    for (uint32_t n; kept < count && (n = kb_next_primitives(&worker->traversal, &work)) > 0;) {
        for (uint32_t i = 0; i < n; i++) {
            uint32_t candidate = kb_work_query(work[i]);
            if (!untouched[candidate])
                continue;
            kb_triangle triangle = kb_mesh_triangle(untouched[candidate], kb_work_target(work[i]));
            if (!touches_triangle(job, worker, kb_work_query(candidates[candidate]), &triangle,
                                  list))
                continue;
            untouched[candidate] = NULL;
            end_search(worker, candidate, spheres);
            worker->kept[kept++] = candidates[candidate];
        }
    }
    kb_add_found(list, worker->kept, kept);
}

static void search_part(const query_job *job, kb_query_worker *worker, const kb_scene_part *part,
                        kb_query_kind kind, kb_found_list *list) {
    const kb_isa isa = job->runtime->isa;
    const uint32_t *indices = worker->of_kind[kind], count = worker->kind_counts[kind];
    if (count == 0)
        return;
    if (kind == KB_SPHERE_QUERY)
        kb_traverse_spheres(&worker->traversal, part->bvh, isa, worker->spheres, indices, count);
    else
        kb_traverse_listed_aabbs(&worker->traversal, part->bvh, isa, worker->aabbs, indices, count);
    worker->traversal.hidden = part->hidden;
    if (part->range == KB_TRIANGLE_IDS)
        find_triangles(job, worker, list);
    else
        find_solids(job, worker, part->range, kind, list);
}

static void search_scene(const query_job *job, kb_query_worker *worker, uint32_t count,
                         kb_found_list *list) {
    const kb_scene *scene = job->scene;
    const kb_isa isa = job->runtime->isa;
    for (uint32_t part = 0; part < scene->part_count; part++)
        for (kb_query_kind kind = 0; kind < KB_QUERY_KINDS; kind++)
            search_part(job, worker, &scene->parts[part], kind, list);
    if (!scene->meshes)
        return;
    kb_traverse_aabbs(&worker->top, scene->mesh_bvh, isa, worker->aabbs, count);
    const uint32_t *work;
    for (uint32_t n; (n = kb_next_primitives(&worker->top, &work)) > 0;)
        for (uint32_t i = 0; i < n; i += KB_MAX_TRAVERSAL_QUERIES) {
            const uint32_t taken = kb_min_u32(n - i, KB_MAX_TRAVERSAL_QUERIES);
            find_meshes(job, worker, work + i, taken, true, list);
            find_meshes(job, worker, work + i, taken, false, list);
        }
}

// Takes whole cache lines from the pool. NULL when the pool is too small.
static uint64_t *take_from_pool(query_job *job, size_t count) {
    count = kb_round_up(count, KB_CACHE_LINE / sizeof(uint64_t));
    size_t start = atomic_fetch_add_explicit(&job->pool_used, count, memory_order_relaxed);
    return start + count <= job->memory->pool.capacity ? job->memory->pool.at + start : NULL;
}

// Returns its rank in its list. A list that overflows wraps around.
static inline uint32_t add_to_short_list(kb_short_lists *lists, uint32_t item) {
    const uint32_t rank = lists->lengths[kb_work_query(item)]++;
    lists->bodies[kb_work_query(item)][rank % KB_SHORT_LIST] = kb_work_target(item);
    return rank;
}

// Deals the work items into a list for each query. Returns false if a list would be too long.
// Neighbouring items often have the same query, and each would wait for the length that the one
// before has stored. So the four quarters of the items take turns.
static bool make_short_lists(const kb_found_list *list, uint32_t query_count,
                             kb_short_lists *lists) {
    const size_t count = list->count, quarter = count / 4;
    if (count > (size_t)query_count * KB_SHORT_LIST / 2)
        return false;
    const uint32_t *work = kb_found_items(list);
    for (uint32_t first = 0; first < query_count; first += KB_MAX_LANES)
        memset(lists->lengths + first, 0, KB_MAX_LANES * sizeof *lists->lengths);
    uint32_t all_ranks = 0;
    for (size_t i = 0; i < quarter && all_ranks < KB_SHORT_LIST; i++)
        for (size_t n = 0; n < 4; n++)
            all_ranks |= add_to_short_list(lists, work[n * quarter + i]);
    for (size_t i = 4 * quarter; i < count; i++)
        all_ranks |= add_to_short_list(lists, work[i]);
    return all_ranks < KB_SHORT_LIST;
}

// This and the next function write the sorted lists one after another, and return how many bodies
// there are. `ends` gets where each query's list ends; for an empty list it may get 0. They list
// each body once, though several of its triangles or parts may have been found.
static uint32_t join_short_lists(const kb_short_lists *lists, uint32_t query_count, bool may_repeat,
                                 uint32_t *bodies, uint32_t *ends) {
    uint32_t kept = 0;
    for (uint32_t query = 0; query < query_count; query++) {
        const uint32_t *sorted = lists->bodies[query], length = lists->lengths[query];
        if (may_repeat) {
            for (uint32_t i = 0, previous = KB_NO_INDEX; i < length; previous = sorted[i++]) {
                bodies[kept] = sorted[i];
                kept += sorted[i] != previous;
            }
        } else {
            uint32_t i = 0;
            do
                memcpy(bodies + kept + i, sorted + i, COPIED_BODIES * sizeof *bodies);
            while ((i += COPIED_BODIES) < length);
            kept += length;
        }
        ends[query] = kept;
    }
    return kept;
}

static uint32_t sort_long_lists(const query_job *job, const kb_found_list *list,
                                uint32_t query_count, uint32_t *bodies, uint32_t *ends) {
    const uint32_t *work = kb_found_items(list), body_bits = job->body_bits;
    const size_t count = list->count;
    uint64_t *keys = list->keys;
    for (size_t i = 0; i < count; i++)
        keys[i] = kb_work_query(work[i]) << body_bits | kb_work_target(work[i]);
    const kb_pair *sorted = kb_sort_pairs(job->runtime->isa, keys, keys + count, (uint32_t)count,
                                          body_bits + kb_bits_for(query_count), body_bits);
    memset(ends, 0, query_count * sizeof *ends);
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
    if (!kb_prepare_queries(worker, job->queries + first, count, job->scene->meshes)) {
        job->has_bad_query = true;
        return;
    }
    worker->upcoming = job->queries + first + count;
    worker->upcoming_end = job->queries + kb_min_u32(first + 2 * count, job->count);
    kb_found_list list = {.keys = worker->keys, .capacity = KB_LOCAL_KEYS};
    for (;;) {
        memset(worker->last_found, 0xFF, sizeof worker->last_found);
        worker->queue.count = 0;
        search_scene(job, worker, count, &list);
        kb_test_queued_overlaps(worker, job->runtime->isa, &list);
        if (list.count <= list.capacity)
            break;
        list = (kb_found_list){take_from_pool(job, 2 * list.count), 0, list.count, false};
        if (!list.keys)
            return;
    }
    // Two bodies fit in a word of the pool.
    uint32_t *bodies = (uint32_t *)take_from_pool(job, (list.count + COPIED_BODIES + 1) / 2);
    if (!bodies)
        return;
    uint32_t *ends = job->memory->first.at + first + 1, total;
    if (make_short_lists(&list, count, &worker->lists)) {
        kb_query_kernels_for(job->runtime->isa)->sort_lists(&worker->lists, count);
        total = join_short_lists(&worker->lists, count, list.may_repeat, bodies, ends);
    } else {
        total = sort_long_lists(job, &list, count, bodies, ends);
    }
    job->memory->batches.at[first / job->batch_size] = (kb_batch_result){bodies, .count = total};
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    query_job *job = context;
    for (uint32_t first = begin;
         first < end && job->pool_used / MOST_OVERFLOW < job->memory->pool.capacity;
         first += job->batch_size)
        run_batch(job, &job->memory->workers.at[worker], first,
                  kb_min_u32(end - first, job->batch_size));
}

// Copies each batch's bodies into the result, and makes its queries' ends count from the start.
static void join_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const query_job *job = context;
    const kb_overlap_search *memory = job->memory;
    uint32_t *ends = memory->first.at + 1;
    const uint32_t size = job->batch_size;
    for (uint32_t first = begin; first < end; first += size) {
        kb_batch_result batch = memory->batches.at[first / size];
        memcpy(memory->bodies.at + batch.first, batch.bodies, batch.count * sizeof(uint32_t));
        for (uint32_t i = first, last = 0; i < kb_min_u32(first + size, end); i++) {
            last = kb_max_u32(last, ends[i]);
            ends[i] = batch.first + last;
        }
    }
}

// Jobs never allocate. If the pool is too small, it is enlarged and the search runs again.
static kb_status search(query_job *job) {
    kb_overlap_search *memory = job->memory;
    const kb_runtime *runtime = job->runtime;
    const uint32_t size = job->batch_size, batch_count = (job->count + size - 1) / size;
    KB_TRY(KB_RESERVE(runtime, memory->workers, kb_scratch_count(runtime, job->count, size)));
    KB_TRY(KB_RESERVE(runtime, memory->batches, batch_count));
    KB_TRY(KB_RESERVE(runtime, memory->first, (size_t)job->count + 1));
    job->pool_used =
        (size_t)job->count * 4 + (size_t)batch_count * COPIED_BODIES; // 8 bodies for each query
    do {
        KB_TRY(KB_RESERVE(runtime, memory->pool, job->pool_used));
        job->pool_used = 0;
        kb_run_with_scratch(runtime, job->count, size, run_batches, job);
        if (job->has_bad_query)
            KB_RETURN_IN_IEEE_MODE(kb_check_queries(job->queries, job->count));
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
    const uint32_t joined = job->count <= 4 * JOINED_QUERIES ? job->count : JOINED_QUERIES;
    kb_run(runtime, job->count, (uint32_t)kb_round_up(joined, size), join_batches, job);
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
    query_job job = {.memory = memory,
                     .runtime = runtime,
                     .scene = scene,
                     .queries = queries,
                     .count = count,
                     .batch_size = kb_grain_for(runtime, count, LEAST_BATCH, KB_QUERIES_PER_BATCH),
                     .body_bits = kb_bits_for(scene->body_limit)};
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
