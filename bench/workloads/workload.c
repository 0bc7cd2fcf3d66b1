#include "workloads/families.h"

#include <stdlib.h>
#include <string.h>

const kb_workload *const kb_workloads[] = {
    &kb_springs_tether,  &kb_springs_rope,     &kb_overlap_pairs,     &kb_overlap_clustered,
    &kb_overlap_query,   &kb_overlap_sweep,    &kb_beams_reflect,     &kb_beams_fan,
    &kb_beams_rewind,    &kb_beams_mesh,       &kb_beams_level,       &kb_beams_sight,
    &kb_beams_camera,    &kb_beams_single,     &kb_contacts_pile,     &kb_contacts_pyramid,
    &kb_contacts_tumble, &kb_contacts_terrain, &kb_contacts_ragdolls, &kb_world_frame_workload,
    &kb_world_open,      &kb_jobs_dispatch,    &kb_play_grapple,      &kb_play_jump,
    &kb_play_demolition,
};

const uint32_t kb_workload_count = sizeof kb_workloads / sizeof kb_workloads[0];

const kb_workload *kb_find_workload(const char *name) {
    for (uint32_t i = 0; name && i < kb_workload_count; i++)
        if (strcmp(kb_workloads[i]->name, name) == 0)
            return kb_workloads[i];
    return NULL;
}

const kb_record *kb_find_record(const kb_record *records, const char *workload, uint32_t size) {
    for (const kb_record *record = records; record->workload; record++)
        if (record->size == size && !strcmp(record->workload, workload))
            return record;
    return NULL;
}

kb_status kb_workload_iterate(const kb_workload *workload, void *state,
                              kb_workload_result *result) {
    return kb_workload_iterate_through(workload, state, workload->run, state, result);
}

kb_status kb_workload_iterate_through(const kb_workload *workload, void *state, kb_run_part_fn *run,
                                      void *context, kb_workload_result *result) {
    *result = (kb_workload_result){0};
    kb_status status = KB_OK;
    for (uint32_t part = 0; part < workload->parts && status == KB_OK; part++) {
        if (workload->prepare)
            status = workload->prepare(state, part);
        if (status == KB_OK)
            status = run(context, part);
        if (status == KB_OK)
            status = workload->digest(state, part, result);
    }
    return status;
}

kb_status kb_create_state(const kb_workload_setup *setup, size_t bytes,
                          kb_status (*set_up)(void *state, const kb_workload_setup *setup),
                          void (*destroy)(void *state), void **state) {
    *state = NULL;
    if (setup->size == 0)
        return KB_INVALID_ARGUMENT;
    if (setup->size > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    void *made = calloc(1, bytes);
    if (!made)
        return KB_OUT_OF_MEMORY;
    kb_status status = set_up(made, setup);
    if (status == KB_OK)
        *state = made;
    else
        destroy(made);
    return status;
}

uint64_t kb_checksum_overlaps(uint64_t checksum, const kb_overlaps *found) {
    checksum = kb_checksum(checksum, found->first, sizeof(uint32_t) * (found->count + 1));
    return kb_checksum(checksum, found->bodies, sizeof(uint32_t) * found->first[found->count]);
}

uint64_t kb_checksum_paths(uint64_t checksum, const kb_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        kb_path path = paths->paths[i];
        checksum = kb_checksum(checksum + path.hit_count, paths->points + path.first,
                               sizeof(kb_vec3) * path.point_count);
        checksum =
            kb_checksum(checksum, paths->bodies + path.first, sizeof(uint32_t) * path.point_count);
    }
    return checksum;
}

void kb_digest_pairs(kb_workload_result *result, uint32_t bodies, const kb_pair *pairs,
                     uint64_t count) {
    result->items += bodies;
    result->checksum = kb_checksum(result->checksum, &count, sizeof count);
    result->checksum = kb_checksum(result->checksum, pairs, sizeof(kb_pair) * count);
}

void kb_digest_paths(kb_workload_result *result, uint32_t beams, const kb_paths *paths) {
    const uint64_t totals[2] = {paths->segments, paths->rays};
    uint64_t sum = kb_checksum_paths(result->checksum, paths);
    sum = kb_checksum(sum, paths->first_path, sizeof(uint32_t) * (beams + 1));
    result->checksum = kb_checksum(sum, totals, sizeof totals);
    result->items += paths->rays; // a thin beam has one to a segment
}
