#include "query/triangle_query.h"

#include "world/index.h"

enum {
    BOXES_PER_BATCH = 128
};

typedef struct box_scratch {
    _Alignas(KB_CACHE_LINE) kb_aabb probes[BOXES_PER_BATCH];
    kb_traversal walk;
    uint32_t found[2][KB_TRAVERSAL_YIELD];
} box_scratch;

typedef struct box_job {
    kb_index *index;
    const kb_boxes *boxes;
} box_job;

// Returns false when the list wants no more.
static bool run_batch(const box_job *job, box_scratch *s, uint32_t first, uint32_t count) {
    const kb_boxes *boxes = job->boxes;
    for (uint32_t i = first; i < first + count; i++) {
        kb_vec3 low = {boxes->low[0][i], boxes->low[1][i], boxes->low[2][i]};
        kb_vec3 high = {boxes->high[0][i], boxes->high[1][i], boxes->high[2][i]};
        bool present = low.x <= high.x && low.y <= high.y && low.z <= high.z;
        kb_set_query_aabb(&s->probes[i - first], present ? low : kb_v3(NAN, NAN, NAN), high);
    }
    kb_traverse_aabbs(&s->walk, &job->index->triangles.tree, job->index->runtime.isa, s->probes,
                      count);
    const uint32_t *visits;
    for (uint32_t found; (found = kb_next_primitives(&s->walk, &visits)) > 0;) {
        for (uint32_t i = 0; i < found; i++) {
            s->found[0][i] = first + kb_work_query(visits[i]);
            s->found[1][i] = kb_work_target(visits[i]);
        }
        if (!kb_add_pairs(&job->index->near_triangles, s->found[0], s->found[1], found))
            return false;
    }
    return true;
}

static void run_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const box_job *job = context;
    box_scratch *s = (box_scratch *)job->index->box_scratch.data + worker;
    for (uint32_t first = begin; first < end; first += BOXES_PER_BATCH)
        if (!run_batch(job, s, first, kb_min_u32(end - first, BOXES_PER_BATCH)))
            return;
}

static bool search(void *context) {
    const box_job *job = context;
    kb_run(&job->index->runtime, job->boxes->count, BOXES_PER_BATCH, run_batches, context);
    return true;
}

kb_status kb_index_find_triangles(kb_index *index, const kb_boxes *boxes, kb_pairs *found) {
    const kb_runtime *runtime = &index->runtime;
    KB_TRY(
        kb_reserve(runtime, &index->box_scratch, runtime->scheduler.workers * sizeof(box_scratch)));
    uint32_t limit = (uint32_t)(index->triangles.records.size / sizeof(kb_triangle));
    box_job job = {index, boxes};
    return kb_collect_pairs(&index->near_triangles, runtime, boxes->count, limit, search, &job,
                            found);
}

const kb_triangle *kb_index_triangles(const kb_index *index) {
    return index->triangles.records.data;
}
