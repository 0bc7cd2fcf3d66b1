// The overlap tests in which the query or the body is a capsule, a hull or a compound. Their boxes
// are known to touch. The pairs of convex shapes wait in a queue, to fill the lanes of the GJK
// test.
#include "query/query.h"

void kb_test_queued_overlaps(kb_query_worker *worker, kb_isa isa, kb_found_list *list) {
    kb_overlap_queue *queue = &worker->queue;
    if (queue->count == 0)
        return;
    kb_core_touch touches[KB_QUEUED_OVERLAPS];
    kb_gjk_kernels_for(isa)->cast(queue->pairs, queue->count, true, touches);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < queue->count; i++) {
        const uint32_t item = queue->items[i];
        uint32_t *last_found = &worker->last_found[kb_work_query(item)];
        if (touches[i].distance < INFINITY && *last_found != kb_work_target(item)) {
            *last_found = kb_work_target(item);
            queue->items[kept++] = item;
        }
    }
    kb_add_found(list, queue->items, kept);
    list->may_repeat = true;
    queue->count = 0;
}

static kb_core core_of_query(const kb_query_worker *worker, uint32_t query) {
    const kb_query_record *record = &worker->records[query];
    if (record->radius >= 0)
        return (kb_core){record->solid.centre, .radius = record->radius, .reach = record->radius};
    return kb_core_of(&worker->forms[query], record->solid.centre, kb_solid_axes(&record->solid));
}

static void queue_pair(kb_query_worker *worker, kb_isa isa, uint32_t item, const kb_core *query,
                       const kb_core *body, kb_found_list *list) {
    kb_overlap_queue *queue = &worker->queue;
    queue->items[queue->count] = item;
    queue->pairs[queue->count++] = (kb_core_pair){*query, .still = *body};
    if (queue->count == KB_QUEUED_OVERLAPS)
        kb_test_queued_overlaps(worker, isa, list);
}

void kb_queue_solid_overlap(kb_query_worker *worker, kb_isa isa, uint32_t item,
                            const kb_solid *solid, const kb_form *form, kb_found_list *list) {
    const kb_core query = core_of_query(worker, kb_work_query(item));
    for (uint32_t part = 0; part < kb_part_count(form); part++) {
        const kb_core core = kb_core_of_part(form, part, solid->centre, kb_solid_axes(solid));
        if (kb_cores_may_touch(&query, kb_v3(0, 0, 0), &core))
            queue_pair(worker, isa, item, &query, &core, list);
    }
}

void kb_queue_triangle_overlap(kb_query_worker *worker, kb_isa isa, uint32_t query,
                               const kb_triangle *triangle, kb_found_list *list) {
    const kb_core own = core_of_query(worker, query), core = kb_core_of_triangle(triangle);
    queue_pair(worker, isa, query << KB_WORK_SHIFT | triangle->body, &own, &core, list);
}
