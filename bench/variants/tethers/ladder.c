// The ladder of springs.tether.
#include "variants/tethers/kernels.h"

#define BODIES_PER_JOB 1024U
#define BODIES_PER_BLOCK 128U // 7 KiB

static kb_status pass_for_each_substep(kb_tether_host *host, kb_range_fn *substep) {
    for (int n = 0; n < KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS; n++)
        kb_run(&host->runtime, host->count, BODIES_PER_JOB, substep, host);
    return KB_OK;
}

static kb_range_fn *wide_substep(const kb_tether_host *host) {
    return kb_tether_kernels_for(host->runtime.isa)->substep_columns;
}

static kb_status run_structs(void *state, uint32_t part) {
    (void)part;
    return pass_for_each_substep(state, kb_substep_structs);
}

static kb_status run_columns(void *state, uint32_t part) {
    (void)part;
    return pass_for_each_substep(state, kb_tether_kernels_scalar.substep_columns);
}

static kb_status run_lanes(void *state, uint32_t part) {
    (void)part;
    return pass_for_each_substep(state, wide_substep(state));
}

static void step_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    kb_range_fn *substep = wide_substep(context);
    for (uint32_t block = begin; block < end; block += BODIES_PER_BLOCK)
        for (int n = 0; n < KB_WORKLOAD_SUBSTEPS; n++)
            substep(context, block, kb_min_u32(block + BODIES_PER_BLOCK, end), worker);
}

static kb_status run_blocks(void *state, uint32_t part) {
    (void)part;
    kb_tether_host *host = state;
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
        kb_run(&host->runtime, host->count, BODIES_PER_JOB, step_blocks, host);
    return KB_OK;
}

const kb_variant kb_tethers_in_structs = {
    .name = "structs",
    .why = "The obvious code: an array of structs, one body at a time, a pass for each substep.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_STRUCTS, .run = run_structs},
    .is_exact = true,
};

const kb_variant kb_tethers_in_columns = {
    .name = "columns",
    .why = "One array for each field loads no unused bytes, which matters little to scalar code "
           "but puts neighbouring bodies side by side for SIMD.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_COLUMNS, .run = run_columns},
    .is_exact = true,
};

const kb_variant kb_tethers_in_lanes = {
    .name = "simd",
    .why = "Each instruction serves 4 to 16 bodies, and a mask replaces the branch on whether a "
           "rope is taut.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_COLUMNS, .has_kernels = true, .run = run_lanes},
    .is_exact = true,
};

const kb_variant kb_tethers_in_blocks = {
    .name = "blocks",
    .why = "A block of 128 bodies takes all four substeps while it is in the L1 cache, so the "
           "farther levels are read once a step and not four times.",
    .beside = &kb_springs_tether,
    .workload = &(const kb_workload){KB_TETHER_COLUMNS, .has_kernels = true, .run = run_blocks},
    .is_exact = true,
};

const kb_variant kb_tuned_tethers = {
    .name = KB_TUNED,
    .why = "Bodies stay in registers through their substeps, and several vectors take turns, so "
           "that none waits for its square root and division.",
    .beside = &kb_springs_tether,
    .workload = &kb_springs_tether,
};
