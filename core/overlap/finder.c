#include "overlap/finder.h"

enum {
    QUERIES_PER_BATCH = 128
};

typedef struct query_scratch {
    _Alignas(KB_CACHE_LINE) kb_box probes[QUERIES_PER_BATCH];
    kb_query_record records[QUERIES_PER_BATCH];
    kb_walk walk;
    uint32_t found[2][KB_WALK_YIELD + KB_MAX_LANES];
} query_scratch;

typedef struct query_job {
    kb_finder *finder;
    const kb_runtime *runtime;
    kb_scenery scenery;
    const kb_query *queries; // these, or
    const kb_boxes *boxes;   // these
    uint32_t count;
} query_job;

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

static kb_box box_between(kb_vec3 low, kb_vec3 high) {
    const kb_vec3 farthest = {KB_FARTHEST, KB_FARTHEST, KB_FARTHEST};
    low = kb_highest(kb_scale(farthest, -1), low);
    high = kb_lowest(farthest, high);
    return (kb_box){{low.x, low.y, low.z}, {high.x, high.y, high.z}};
}

static void prepare_query(const kb_query *query, kb_query_record *record, kb_box *probe) {
    *record = (kb_query_record){.solid = {.centre = query->position, .tag = query->layers},
                                .radius = query->radius};
    kb_vec3 reach = {query->radius, query->radius, query->radius};
    if (query->shape == KB_SHAPE_BOX) {
        kb_axes axes = kb_quat_axes(kb_quat_normalize(query->rotation));
        kb_vec3 half = query->half_extents;
        record->solid = (kb_solid){
            query->position, query->layers, {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
        record->radius = -1;
        reach = kb_box_reach(axes, half);
    }
    float pad =
        kb_magnitude(query->position) * KB_POSITION_PADDING + kb_magnitude(reach) * KB_SIZE_PADDING;
    reach = kb_add(reach, kb_v3(pad, pad, pad));
    *probe = box_between(kb_sub(query->position, reach), kb_add(query->position, reach));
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

// These return false when the list wants no more.
static bool find_solids(const query_job *job, query_scratch *s, uint32_t first, uint32_t count) {
    const kb_geometry *solids = job->scenery.solids;
    const kb_query_kernels *kernels = kb_query_kernels_for(job->runtime->isa);
    kb_walk_boxes(&s->walk, &solids->tree, job->runtime->isa, s->probes, count);
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_walk_next_items(&s->walk, &visits)) > 0;) {
        uint32_t found = kernels->test(s->records, solids->records.data, visits, visit_count, first,
                                       s->found[0], s->found[1]);
        if (!kb_add_pairs(&job->finder->list, s->found[0], s->found[1], found))
            return false;
    }
    return true;
}

static bool find_meshes(const query_job *job, query_scratch *s, uint32_t first, uint32_t count) {
    const kb_triangle *triangles = job->scenery.triangles->records.data;
    // One touching triangle settles a mesh, so the rest of it can be passed over.
    uint32_t settled[QUERIES_PER_BATCH];
    for (uint32_t i = 0; i < count; i++)
        settled[i] = KB_NO_BODY;
    kb_walk_boxes(&s->walk, &job->scenery.triangles->tree, job->runtime->isa, s->probes, count);
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_walk_next_items(&s->walk, &visits)) > 0;) {
        uint32_t found = 0;
        for (uint32_t i = 0; i < visit_count; i++) {
            uint32_t query = kb_visit_probe(visits[i]);
            const kb_triangle *triangle = &triangles[kb_visit_target(visits[i])];
            if (triangle->body == settled[query] ||
                !query_touches_triangle(&s->records[query], triangle))
                continue;
            s->found[0][found] = first + query;
            s->found[1][found++] = settled[query] = triangle->body;
        }
        if (!kb_add_pairs(&job->finder->list, s->found[0], s->found[1], found))
            return false;
    }
    return true;
}

static bool run_queries(const query_job *job, query_scratch *s, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        prepare_query(&job->queries[first + i], &s->records[i], &s->probes[i]);
    return find_solids(job, s, first, count) && find_meshes(job, s, first, count);
}

static bool run_boxes(const query_job *job, query_scratch *s, uint32_t first, uint32_t count) {
    const kb_boxes *boxes = job->boxes;
    for (uint32_t i = first; i < first + count; i++) {
        kb_vec3 low = {boxes->low[0][i], boxes->low[1][i], boxes->low[2][i]};
        kb_vec3 high = {boxes->high[0][i], boxes->high[1][i], boxes->high[2][i]};
        bool present = low.x <= high.x && low.y <= high.y && low.z <= high.z;
        s->probes[i - first] = box_between(present ? low : kb_v3(NAN, NAN, NAN), high);
    }
    kb_walk_boxes(&s->walk, &job->scenery.triangles->tree, job->runtime->isa, s->probes, count);
    const uint32_t *visits;
    for (uint32_t found; (found = kb_walk_next_items(&s->walk, &visits)) > 0;) {
        for (uint32_t i = 0; i < found; i++) {
            s->found[0][i] = first + kb_visit_probe(visits[i]);
            s->found[1][i] = kb_visit_target(visits[i]);
        }
        if (!kb_add_pairs(&job->finder->list, s->found[0], s->found[1], found))
            return false;
    }
    return true;
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const query_job *job = context;
    query_scratch *s = (query_scratch *)job->finder->scratch.data + worker;
    for (uint32_t first = begin; first < end; first += QUERIES_PER_BATCH) {
        uint32_t count = kb_min_u32(end - first, QUERIES_PER_BATCH);
        if (!(job->boxes ? run_boxes : run_queries)(job, s, first, count))
            return;
    }
}

static void search(void *context) {
    const query_job *job = context;
    kb_run(job->runtime, job->count, QUERIES_PER_BATCH, run_batches, context);
}

static kb_status collect(query_job *job, uint32_t limit, kb_pairs *found) {
    KB_TRY(kb_reserve(job->runtime, &job->finder->scratch,
                      job->runtime->scheduler.workers * sizeof(query_scratch)));
    return kb_collect_pairs(&job->finder->list, job->runtime, job->count, limit, search, job,
                            found);
}

// A mesh may have been found more than once.
static void make_lists(kb_pairs found, uint32_t count, uint32_t *first, uint32_t *bodies) {
    for (uint32_t query = 0; query <= count; query++)
        first[query] = 0;
    kb_pair previous = {KB_NO_BODY, KB_NO_BODY};
    uint32_t kept = 0;
    for (size_t i = 0; i < found.count; i++) {
        kb_pair pair = found.pairs[i];
        bodies[kept] = pair.b;
        kept += (pair.a != previous.a) | (pair.b != previous.b);
        first[pair.a + 1] = kept;
        previous = pair;
    }
    for (uint32_t query = 0, start = 0; query <= count; query++)
        first[query] = start = kb_max_u32(start, first[query]);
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
    query_job job = {finder, runtime, scenery, .queries = queries, .count = count};
    kb_pairs found;
    KB_TRY(collect(&job, kb_max_u32(scenery.solids->body_limit, scenery.triangles->body_limit),
                   &found));
    KB_TRY(kb_reserve(runtime, &finder->first, ((size_t)count + 1) * sizeof(uint32_t)));
    KB_TRY(kb_reserve(runtime, &finder->bodies, finder->list.capacity * sizeof(uint32_t)));
    make_lists(found, count, finder->first.data, finder->bodies.data);
    *overlaps = (kb_overlaps){count, finder->first.data, finder->bodies.data};
    return KB_OK;
}

kb_status kb_find_triangles(kb_finder *finder, const kb_runtime *runtime,
                            const kb_geometry *triangles, const kb_boxes *boxes, kb_pairs *found) {
    query_job job = {finder, runtime, {NULL, triangles}, .boxes = boxes, .count = boxes->count};
    return collect(&job, (uint32_t)(triangles->records.size / sizeof(kb_triangle)), found);
}

void kb_free_finder(kb_finder *finder, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &finder->scratch);
    kb_free_pair_list(&finder->list, runtime);
    kb_free_buffer(runtime, &finder->first);
    kb_free_buffer(runtime, &finder->bodies);
}
