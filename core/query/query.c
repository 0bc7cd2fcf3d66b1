#include "query/query.h"

#include "sort/pair_sort.h"
#include <stdatomic.h>
#include <string.h>

enum {
    QUERIES_PER_BATCH = 128,
    LOCAL_KEYS = 4096, // a batch that finds more is searched again, into the pool
    OVERSHOOT = 32,    // jobs count on to this many times the pool's size, to size the next attempt
};

typedef struct query_scratch {
    _Alignas(KB_CACHE_LINE) kb_aabb probes[QUERIES_PER_BATCH];
    kb_query_record records[QUERIES_PER_BATCH];
    kb_traversal walk;
    uint32_t kept[KB_TRAVERSAL_YIELD + KB_MAX_LANES];
    uint64_t keys[2 * LOCAL_KEYS];
} query_scratch;

// Where a batch's bodies lie in the pool, and where they go in the result.
typedef struct batch_place {
    size_t in_pool;
    uint32_t count, in_result;
} batch_place;

typedef struct query_job {
    kb_finder *finder;
    const kb_runtime *runtime;
    kb_scenery scenery;
    const kb_query *queries;
    uint32_t count;
    uint32_t body_bits;
    atomic_size_t pool_used; // in bytes; it may pass the pool's size
} query_job;

// Keys, each a query and then a body. It counts on past its capacity.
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

static void prepare_query(const kb_query *query, kb_query_record *record, kb_aabb *probe) {
    record->solid.centre = query->position;
    record->solid.tag = query->layers;
    record->radius = query->radius;
    kb_vec3 reach = {query->radius, query->radius, query->radius};
    if (query->shape == KB_SHAPE_BOX) {
        kb_axes axes = kb_quat_axes(kb_quat_normalize(query->rotation));
        kb_vec3 half = query->half_extents;
        record->solid = (kb_solid){
            query->position, query->layers, {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
        record->radius = -1;
        reach = kb_box_half_aabb(axes, half);
    }
    float pad =
        kb_magnitude(query->position) * KB_POSITION_PADDING + kb_magnitude(reach) * KB_SIZE_PADDING;
    reach = kb_add(reach, kb_v3(pad, pad, pad));
    kb_set_query_aabb(probe, kb_sub(query->position, reach), kb_add(query->position, reach));
}

static bool query_touches_triangle(const kb_query_record *query, const kb_triangle *triangle) {
    const kb_solid *solid = &query->solid;
    if (!(solid->tag >> triangle->layer & 1))
        return false;
    if (query->radius < 0)
        return kb_triangle_touches_box(triangle, solid->centre, kb_solid_axes(solid),
                                       kb_solid_half(solid));
    return kb_triangle_distance_squared(triangle, solid->centre) <=
           (double)query->radius * query->radius;
}

static void add_keys(key_list *list, const uint32_t *visits, uint32_t count, uint32_t body_bits) {
    if (list->count + count <= list->capacity) {
        uint64_t *keys = list->keys + list->count;
        for (size_t i = 0; i < count; i++)
            keys[i] = kb_work_query(visits[i]) << body_bits | kb_work_target(visits[i]);
    }
    list->count += count;
}

static void find_solids(const query_job *job, query_scratch *s, uint32_t count, key_list *list) {
    const kb_geometry *solids = job->scenery.solids;
    const kb_query_kernels *kernels = kb_query_kernels_for(job->runtime->isa);
    kb_traverse_aabbs(&s->walk, &solids->tree, job->runtime->isa, s->probes, count);
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_next_primitives(&s->walk, &visits)) > 0;) {
        uint32_t kept =
            kernels->test(s->records, solids->records.data, visits, visit_count, s->kept);
        add_keys(list, s->kept, kept, job->body_bits);
    }
}

static void find_meshes(const query_job *job, query_scratch *s, uint32_t count, key_list *list) {
    const kb_triangle *triangles = job->scenery.triangles->records.data;
    // One touching triangle settles a mesh, so the rest of it can be passed over.
    uint32_t settled[QUERIES_PER_BATCH];
    memset(settled, 0xFF, sizeof settled);
    kb_traverse_aabbs(&s->walk, &job->scenery.triangles->tree, job->runtime->isa, s->probes, count);
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_next_primitives(&s->walk, &visits)) > 0;) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < visit_count; i++) {
            uint32_t query = kb_work_query(visits[i]);
            const kb_triangle *triangle = &triangles[kb_work_target(visits[i])];
            if (triangle->body == settled[query] ||
                !query_touches_triangle(&s->records[query], triangle))
                continue;
            settled[query] = triangle->body;
            s->kept[kept++] = query << KB_WORK_SHIFT | triangle->body;
        }
        add_keys(list, s->kept, kept, job->body_bits);
    }
}

// NULL when the pool is too small.
static void *claim(query_job *job, size_t size) {
    size = kb_round_up(size, KB_CACHE_LINE);
    size_t start = atomic_fetch_add_explicit(&job->pool_used, size, memory_order_relaxed);
    return start + size <= job->finder->pool.size ? (char *)job->finder->pool.data + start : NULL;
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

static void run_batch(query_job *job, query_scratch *s, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        prepare_query(&job->queries[first + i], &s->records[i], &s->probes[i]);
    key_list list = {.keys = s->keys, .capacity = LOCAL_KEYS};
    for (;;) {
        find_solids(job, s, count, &list);
        find_meshes(job, s, count, &list);
        if (list.count <= list.capacity)
            break;
        list = (key_list){claim(job, 2 * list.count * sizeof(uint64_t)), 0, list.count};
        if (!list.keys)
            return;
    }
    uint32_t *bodies = claim(job, list.count * sizeof(uint32_t));
    if (!bodies)
        return;
    const kb_pair *sorted =
        kb_sort_pairs(job->runtime->isa, list.keys, list.keys + list.count, (uint32_t)list.count,
                      job->body_bits + kb_bits_for(count), job->body_bits);
    uint32_t *ends = (uint32_t *)job->finder->first.data + first + 1;
    memset(ends, 0, count * sizeof *ends);
    batch_place *place = (batch_place *)job->finder->batches.data + first / QUERIES_PER_BATCH;
    place->in_pool = (size_t)(bodies - (uint32_t *)job->finder->pool.data);
    place->count = make_lists(sorted, list.count, bodies, ends);
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    query_job *job = context;
    query_scratch *s = (query_scratch *)job->finder->scratch.data + worker;
    for (uint32_t first = begin; first < end && job->pool_used / OVERSHOOT < job->finder->pool.size;
         first += QUERIES_PER_BATCH)
        run_batch(job, s, first, kb_min_u32(end - first, QUERIES_PER_BATCH));
}

static void join_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const query_job *job = context;
    const kb_finder *finder = job->finder;
    uint32_t *ends = (uint32_t *)finder->first.data + 1;
    for (uint32_t first = begin; first < end; first += QUERIES_PER_BATCH) {
        batch_place place = ((const batch_place *)finder->batches.data)[first / QUERIES_PER_BATCH];
        memcpy((uint32_t *)finder->bodies.data + place.in_result,
               (const uint32_t *)finder->pool.data + place.in_pool, place.count * sizeof(uint32_t));
        for (uint32_t i = first, last = 0; i < kb_min_u32(first + QUERIES_PER_BATCH, end); i++) {
            last = kb_max_u32(last, ends[i]);
            ends[i] = place.in_result + last;
        }
    }
}

// Jobs never allocate: if the pool proves too small, the search runs again.
static kb_status search(query_job *job) {
    kb_finder *finder = job->finder;
    const kb_runtime *runtime = job->runtime;
    size_t batch_count = (job->count + QUERIES_PER_BATCH - 1) / QUERIES_PER_BATCH;
    KB_TRY(
        kb_reserve(runtime, &finder->scratch, runtime->scheduler.workers * sizeof(query_scratch)));
    KB_TRY(kb_reserve(runtime, &finder->batches, batch_count * sizeof(batch_place)));
    KB_TRY(kb_reserve(runtime, &finder->first, ((size_t)job->count + 1) * sizeof(uint32_t)));
    job->pool_used = (size_t)job->count * 8 * sizeof(uint32_t);
    do {
        KB_TRY(kb_reserve(runtime, &finder->pool, job->pool_used));
        job->pool_used = 0;
        kb_run(runtime, job->count, QUERIES_PER_BATCH, run_batches, job);
    } while (job->pool_used > finder->pool.size);

    size_t total = 0;
    for (batch_place *place = finder->batches.data, *end = place + batch_count; place < end;
         place++) {
        place->in_result = (uint32_t)total;
        total += place->count;
    }
    if (total > UINT32_MAX)
        return KB_OUT_OF_MEMORY;
    KB_TRY(kb_reserve(runtime, &finder->bodies, finder->pool.size));
    *(uint32_t *)finder->first.data = 0;
    kb_run(runtime, job->count, 16 * QUERIES_PER_BATCH, join_batches, job);
    return KB_OK;
}

kb_status kb_find_overlaps(kb_finder *finder, const kb_runtime *runtime, kb_scenery scenery,
                           const kb_query *queries, uint32_t count, kb_overlaps *overlaps) {
    if (!overlaps || (count > 0 && !queries))
        return KB_INVALID_ARGUMENT;
    *overlaps = (kb_overlaps){0};
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(check_query(&queries[i]));
    uint32_t body_limit = kb_max_u32(scenery.solids->body_limit, scenery.triangles->body_limit);
    query_job job = {finder, runtime, scenery, queries, count, kb_bits_for(body_limit), 0};
    KB_TRY(search(&job));
    *overlaps = (kb_overlaps){count, finder->first.data, finder->bodies.data};
    return KB_OK;
}

void kb_free_finder(kb_finder *finder, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &finder->scratch);
    kb_free_buffer(runtime, &finder->batches);
    kb_free_buffer(runtime, &finder->pool);
    kb_free_buffer(runtime, &finder->first);
    kb_free_buffer(runtime, &finder->bodies);
}
