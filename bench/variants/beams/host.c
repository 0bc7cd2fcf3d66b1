#include "variants/beams/host.h"

#include <stdlib.h>
#include <string.h>

void kb_destroy_beam_host(void *state) {
    kb_beam_host *host = state;
    if (!host)
        return;
    kb_index_destroy(host->index);
    kb_close_reference(&host->reference);
    KB_FREE_ARRAY(&host->runtime, host->points);
    KB_FREE_ARRAY(&host->runtime, host->bodies);
    free(host);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    kb_beam_host *host = state;
    KB_TRY(kb_open_reference(&host->reference, setup, &kb_beams_reflect));
    host->runtime = host->reference.runtime;
    host->field = *host->reference.task.field;
    memcpy(host->beams, host->reference.task.beams, sizeof host->beams);
    KB_TRY(kb_index_create(&setup->runtime, &host->index));
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++)
        host->room = kb_max_u32(host->room, host->beams[i].reflections + 2);
    size_t points = (size_t)KB_WORKLOAD_BEAMS * host->room;
    KB_TRY(KB_RESERVE(&host->runtime, host->points, points));
    return KB_RESERVE(&host->runtime, host->bodies, points);
}

kb_status kb_host_beams(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_beam_host), set_up, kb_destroy_beam_host, state);
}

kb_status kb_index_hosted_field(void *state) {
    kb_beam_host *host = state;
    kb_placed_mesh placed = {.mesh = host->reference.task.mesh, .rotation = kb_no_rotation()};
    if (host->field.count == 0)
        return kb_index_set_meshes(host->index, &placed, 1);
    kb_shapes shapes = kb_field_shapes(&host->field);
    return kb_index_set_shapes(host->index, &shapes);
}

// Otherwise a variant that skips a beam would pass, with that beam's path from the last iteration.
kb_status kb_clear_hosted_paths(void *state, uint32_t part) {
    (void)part;
    kb_beam_host *host = state;
    memset(host->paths, 0, sizeof host->paths);
    return KB_OK;
}

kb_status kb_set_path(kb_beam_host *host, uint32_t beam, kb_path path, const kb_vec3 *points,
                      const uint32_t *bodies) {
    if (beam >= KB_WORKLOAD_BEAMS || path.point_count > host->room)
        return KB_INVALID_ARGUMENT;
    uint32_t first = beam * host->room;
    for (uint32_t i = 0; i < path.point_count; i++) {
        host->points.at[first + i] = points[path.first + i];
        host->bodies.at[first + i] = bodies[path.first + i];
    }
    host->paths[beam] = (kb_path){first, path.point_count, path.hit_count};
    return KB_OK;
}

kb_status kb_digest_hosted_paths(void *state, uint32_t part, kb_workload_result *result) {
    kb_beam_host *host = state;
    kb_paths paths = {.paths = host->paths, .points = host->points.at, .bodies = host->bodies.at};
    return kb_judge(&host->reference, part, &(kb_task){.paths = paths}, result);
}
