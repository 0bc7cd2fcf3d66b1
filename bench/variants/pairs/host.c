#include "variants/pairs/host.h"

#include <stdlib.h>

void kb_destroy_pair_host(void *state) {
    kb_pair_host *host = state;
    if (!host)
        return;
    kb_close_reference(&host->reference);
    kb_free_buffer(&host->runtime, &host->scratch);
    KB_FREE_ARRAY(&host->runtime, host->aabbs);
    KB_FREE_ARRAY(&host->runtime, host->pairs);
    free(host);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    kb_pair_host *host = state;
    KB_TRY(kb_open_reference(&host->reference, setup, &kb_overlap_pairs));
    host->runtime = host->reference.runtime;
    if (host->reference.task.field)
        host->field = *host->reference.task.field;
    return kb_move_hosted_field(host, 0);
}

kb_status kb_host_pairs(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_pair_host), set_up, kb_destroy_pair_host, state);
}

kb_status kb_move_hosted_field(void *state, uint32_t frame) {
    kb_pair_host *host = state;
    KB_TRY(kb_prepare_reference(&host->reference, frame));
    KB_TRY(kb_list_bodies(&host->reference));
    host->boxes = host->reference.bodies.boxes;
    host->count = host->boxes.count;
    host->pairs.count = 0;
    host->status = KB_OK;
    KB_TRY(KB_RESERVE(&host->runtime, host->aabbs, host->count));
    for (uint32_t i = 0; i < host->count; i++) {
        kb_bounded *aabb = &host->aabbs.at[i];
        for (int axis = 0; axis < 3; axis++) {
            aabb->low[axis] = host->boxes.low[axis][i];
            aabb->high[axis] = host->boxes.high[axis][i];
        }
        aabb->body = i;
    }
    return KB_OK;
}

kb_status kb_digest_hosted_pairs(void *state, uint32_t frame, kb_workload_result *result) {
    kb_pair_host *host = state;
    kb_task answer = {.pairs = {host->pairs.at, host->pairs.count}};
    return kb_judge(&host->reference, frame, &answer, result);
}
