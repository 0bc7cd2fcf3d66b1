// springs.tether and springs.rope: a world of bodies on ropes, stepped 50 times.
#include "workloads/families.h"
#include "workloads/inputs.h"

#include <stdlib.h>

typedef struct springs {
    uint32_t segments;
    kb_world *start, *world;
} springs;

static void destroy(void *state) {
    springs *self = state;
    if (!self)
        return;
    kb_world_destroy(self->start);
    kb_world_destroy(self->world);
    free(self);
}

static kb_status set_up(springs *self, const kb_workload_setup *setup, bool chains) {
    self->segments = setup->size;
    uint32_t count = chains ? kb_chain_count(setup->size) : setup->size;
    kb_tether *tethers = malloc(sizeof *tethers * count);
    if (!tethers)
        return KB_OUT_OF_MEMORY;
    (chains ? kb_generate_chains : kb_generate_tethers)(tethers, setup->size, setup->seed);

    kb_world_def def = kb_default_world_def();
    def.contacts = false;
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    def.history = 0;
    kb_status status = kb_world_create(&def, &self->start);
    if (status == KB_OK)
        status = kb_add_tethers(self->start, tethers, count);
    free(tethers);
    return status == KB_OK ? kb_world_create(&def, &self->world) : status;
}

static kb_status set_up_tethers(void *state, const kb_workload_setup *setup) {
    return set_up(state, setup, false);
}

static kb_status set_up_chains(void *state, const kb_workload_setup *setup) {
    return set_up(state, setup, true);
}

static kb_status create_tethers(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(springs), set_up_tethers, destroy, state);
}

static kb_status create_chains(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(springs), set_up_chains, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    springs *self = state;
    return kb_world_copy(self->world, self->start);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    springs *self = state;
    kb_status status = KB_OK;
    for (int step = 0; step < KB_WORKLOAD_STEPS && status == KB_OK; step++)
        status = kb_world_step(self->world);
    return status;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const springs *self = state;
    kb_world_info info;
    kb_status status = kb_world_get_info(self->world, &info);
    if (status != KB_OK)
        return status;
    if (info.escaped)
        result->fault = "a body on a rope flew away";
    result->items += self->segments * info.steps * info.substeps;
    result->checksum = kb_world_checksum(self->world);
    return KB_OK;
}

const kb_workload kb_springs_tether = {
    .name = "springs.tether",
    .counts = "bodies on one rope each, about half of them taut",
    .item = "one spring and its body, advanced one substep",
    .unit = "springs",
    .score_size = 10000,
    .parallel_size = 400000,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 700,
    .parts = 1,
    .task_kind = KB_TASK_TETHERS,
    .create = create_tethers,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};

const kb_workload kb_springs_rope = {
    .name = "springs.rope",
    .counts = "segments, in ropes of 32",
    .item = "one spring and its mass, advanced one substep",
    .unit = "springs",
    .score_size = 10000,
    .parallel_size = 800000,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 200,
    .parts = 1,
    .create = create_chains,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
