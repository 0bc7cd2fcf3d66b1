#include "variants/pairs/host.h"

#include "geometry/bounds.h"

#include <stdlib.h>

void kb_destroy_pair_host(void *state) {
    kb_pair_host *host = state;
    if (!host)
        return;
    kb_free_field(&host->field);
    kb_free_buffer(&host->runtime, &host->scratch);
    KB_FREE_ARRAY(&host->runtime, host->columns);
    KB_FREE_ARRAY(&host->runtime, host->aabbs);
    KB_FREE_ARRAY(&host->runtime, host->pairs);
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
    KB_TRY(KB_RESERVE(&host->runtime, host->aabbs, host->count));
    return KB_RESERVE(&host->runtime, host->columns, KB_AABB_COLUMNS * column_length(host));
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
    kb_digest_pairs(result, host->count, host->pairs.at, host->pairs.count);
    return KB_OK;
}

kb_bounded *kb_begin_pairs(kb_pair_host *host) {
    kb_aabb_columns items = {0};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = host->columns.at + c * column_length(host);
    kb_bounds_input input = {.shapes = kb_field_shapes(&host->field), .layers = KB_ALL_LAYERS};
    bool valid = kb_bounds_kernels_scalar.fill(&input, &items, 0, host->count);
    host->status = valid ? KB_OK : KB_INVALID_ARGUMENT;
    host->pairs.count = 0;

    kb_bounded *aabbs = host->aabbs.at;
    for (uint32_t i = 0; i < host->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            aabbs[i].low[axis] = items.column[KB_LOW + axis][i];
            aabbs[i].high[axis] = items.column[KB_HIGH + axis][i];
        }
        aabbs[i].body = i;
    }
    return aabbs;
}

void kb_add_pair(kb_pair_host *host, uint32_t first_body, uint32_t second_body) {
    if (host->status == KB_OK)
        host->status = KB_RESERVE_MORE(&host->runtime, host->pairs, 1);
    if (host->status == KB_OK)
        KB_PUSH(host->pairs) =
            (kb_pair){kb_min_u32(first_body, second_body), kb_max_u32(first_body, second_body)};
}

static int by_bodies(const void *first, const void *second) {
    const kb_pair *p = first, *q = second;
    return p->a != q->a ? (p->a > q->a) - (p->a < q->a) : (p->b > q->b) - (p->b < q->b);
}

kb_status kb_end_pairs(kb_pair_host *host) {
    if (host->pairs.count > 0)
        qsort(host->pairs.at, host->pairs.count, sizeof(kb_pair), by_bodies);
    return host->status;
}
