#include "user.h"

#include "variants/beams/host.h"
#include "variants/pairs/host.h"

static kb_status step_tethers(void *state, uint32_t part) {
    (void)part;
    kb_tether_host *host = state;
    kb_range_fn *substep = user_kernels_for(host->runtime.isa)->substep;
    for (int n = 0; n < KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS; n++)
        kb_run(&host->runtime, host->count, 4 * KB_MAX_LANES, substep, host);
    return KB_OK;
}

static kb_status find_pairs(void *state, uint32_t frame) {
    (void)frame;
    kb_pair_host *host = state;
    KB_TRY(kb_reserve(&host->runtime, &host->scratch, sizeof(kb_bounded) * host->count));
    const kb_bounded *bodies = kb_begin_pairs(host);
    kb_bounded *seen = host->scratch.data;
    for (uint32_t i = 0; i < host->count; i++) {
        seen[i] = bodies[i];
        for (uint32_t j = 0; j < i; j++)
            if (kb_bounds_touch(&seen[i], &seen[j]))
                kb_add_pair(host, seen[i].body, seen[j].body);
    }
    return kb_end_pairs(host);
}

static kb_status cast_beams(void *state, uint32_t part) {
    (void)part;
    kb_beam_host *host = state;
    kb_paths all;
    KB_TRY(kb_index_cast(host->index, host->beams, KB_WORKLOAD_BEAMS, &all));
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++)
        KB_TRY(kb_set_path(host, i, all.paths[i], all.points, all.bodies));
    return KB_OK;
}

const kb_variant user_tethers = {
    .name = "user",
    .why = "SIMD on threads.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_COLUMNS, .has_kernels = true, .run = step_tethers},
};

const kb_variant user_pairs = {
    .name = "user",
    .why = "Each body against those before it.",
    .beside = &kb_overlap_pairs,
    .workload = &(const kb_workload){KB_PAIR_HOST, .run = find_pairs},
    .largest_size = 10000,
};

const kb_variant user_beams = {
    .name = "user",
    .why = "One batch.",
    .beside = &kb_beams_reflect,
    .workload = &(const kb_workload){KB_BEAM_HOST, .create = kb_host_beams,
                                     .build = kb_index_hosted_field, .run = cast_beams},
};
