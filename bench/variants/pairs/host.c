#include "variants/pairs/host.h"

#include "geometry/bounds.h"

#include <stdlib.h>

void kb_destroy_pair_host(void *state) {
    kb_pair_host *host = state;
    if (!host)
        return;
    kb_free_field(&host->field);
    kb_free_buffer(&host->runtime, &host->scratch);
    kb_free_buffer(&host->runtime, &host->columns);
    kb_free_buffer(&host->runtime, &host->boxes);
    kb_free_buffer(&host->runtime, &host->pairs);
    free(host);
}

static size_t column_length(const kb_pair_host *host) {
    return kb_round_up(host->count, KB_MAX_LANES);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    kb_pair_host *host = state;
    KB_TRY(kb_resolve_runtime(&setup->runtime, &host->runtime));
    KB_TRY(kb_generate_field(&host->field, KB_FIELD_EVEN, setup->size, setup->seed));
    host->count = setup->size;
    KB_TRY(kb_reserve(&host->runtime, &host->boxes, sizeof(kb_bounded) * host->count));
    return kb_reserve(&host->runtime, &host->columns,
                      sizeof(float) * KB_AABB_COLUMNS * column_length(host));
}

kb_status kb_host_pairs(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_pair_host), set_up, kb_destroy_pair_host, state);
}

kb_status kb_move_hosted_field(void *state, uint32_t frame) {
    kb_pair_host *host = state;
    kb_move_field(&host->field, frame);
    return KB_OK;
}

kb_status kb_digest_hosted_pairs(void *state, uint32_t frame, kb_workload_result *result) {
    (void)frame;
    const kb_pair_host *host = state;
    kb_digest_pairs(result, host->count, host->pairs.data, host->pair_count);
    return KB_OK;
}

kb_bounded *kb_begin_pairs(kb_pair_host *host) {
    kb_aabb_columns items = {0};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = (float *)host->columns.data + c * column_length(host);
    kb_bounds_input input = {.shapes = kb_field_shapes(&host->field), .layers = KB_ALL_LAYERS};
    bool valid = kb_bounds_kernels_scalar.fill(&input, &items, 0, host->count);
    host->status = valid ? KB_OK : KB_INVALID_ARGUMENT;
    host->pair_count = 0;

    kb_bounded *boxes = host->boxes.data;
    for (uint32_t i = 0; i < host->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            boxes[i].low[axis] = items.column[KB_LOW + axis][i];
            boxes[i].high[axis] = items.column[KB_HIGH + axis][i];
        }
        boxes[i].body = i;
    }
    return boxes;
}

void kb_add_pair(kb_pair_host *host, uint32_t first_body, uint32_t second_body) {
    if (host->status == KB_OK)
        host->status =
            kb_grow(&host->runtime, &host->pairs, sizeof(kb_pair) * (host->pair_count + 1));
    if (host->status == KB_OK)
        ((kb_pair *)host->pairs.data)[host->pair_count++] =
            (kb_pair){kb_min_u32(first_body, second_body), kb_max_u32(first_body, second_body)};
}

static int by_bodies(const void *first, const void *second) {
    const kb_pair *p = first, *q = second;
    return p->a != q->a ? (p->a > q->a) - (p->a < q->a) : (p->b > q->b) - (p->b < q->b);
}

kb_status kb_end_pairs(kb_pair_host *host) {
    if (host->pair_count > 0)
        qsort(host->pairs.data, host->pair_count, sizeof(kb_pair), by_bodies);
    return host->status;
}
