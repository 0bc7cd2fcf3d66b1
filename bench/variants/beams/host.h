// What a variant of beams.reflect runs on. Its `run` gets a kb_beam_host as its state, and calls
// kb_set_path for each of the beams, from any thread and in any order.
#pragma once

#include "variants/reference.h"
#include "variants/variant.h"
#include "workloads/families.h"
#include "workloads/inputs.h"

#include <kinebench/index.h>

typedef struct kb_beam_host {
    kb_runtime runtime; // with a real ISA in place of KB_ISA_BEST
    kb_field field;
    kb_index *index; // of the field, once kb_index_hosted_field has built it
    kb_beam beams[KB_WORKLOAD_BEAMS];

    kb_reference reference;
    uint32_t room; // points that one path may have
    KB_ARRAY(kb_vec3) points;
    kb_u32_array bodies;
    kb_path paths[KB_WORKLOAD_BEAMS];
} kb_beam_host;

// `points` and `bodies` are as in kb_paths. Fails for more points than the beam can have.
kb_status kb_set_path(kb_beam_host *host, uint32_t beam, kb_path path, const kb_vec3 *points,
                      const uint32_t *bodies);

kb_status kb_host_beams(const kb_workload_setup *setup, void **state);
kb_status kb_index_hosted_field(void *state);
kb_status kb_clear_hosted_paths(void *state, uint32_t part);
kb_status kb_digest_hosted_paths(void *state, uint32_t part, kb_workload_result *result);
void kb_destroy_beam_host(void *state);

// Every member of a kb_workload but `create`, `build`, `run` and `has_kernels`. With
// `.task_kind = KB_TASK_BEAMS` it runs on beams.mesh too, where `field` is empty and the index has
// the mesh. There its paths must be ours exactly.
#define KB_BEAM_HOST                                                                               \
    .name = "beams.reflect", .unit = "rays", .bytes_per_size = 1100, .parts = 1,                   \
    .prepare = kb_clear_hosted_paths, .digest = kb_digest_hosted_paths,                            \
    .destroy = kb_destroy_beam_host
