#include "measuring/sweeps/features/features.h"

#include "measuring/sweeps/features/kernels.h"
#include "stores/columns.h"
#include "variants/tethers/kernels.h"

#include <stdlib.h>

#define BODIES_PER_JOB 1024U
#define BODIES_PER_BLOCK 128U  // take all of a step's substeps while they are in the L1 cache
#define ROW_STRIDE 2654435761U // a prime above any count, so that its multiples reach every row

typedef struct trial {
    kb_tether_host *host;
    kb_indexed_tethers tethers;
    kb_substep_fn *substep;
    KB_ARRAY(float) anchors;
    KB_ARRAY(uint32_t) rows;
    KB_ARRAY(kb_vec3) exact; // the positions at the end
} trial;

bool kb_isa_fuses(kb_isa isa) {
    return kb_feature_kernels_for(isa)->fuses;
}

bool kb_isa_gathers(kb_isa isa) {
    return kb_feature_kernels_for(isa)->gathers;
}

static void destroy(void *state) {
    trial *self = state;
    if (self && self->host) {
        KB_FREE_ARRAY(&self->host->runtime, self->anchors);
        KB_FREE_ARRAY(&self->host->runtime, self->rows);
        KB_FREE_ARRAY(&self->host->runtime, self->exact);
        kb_destroy_tether_host(self->host);
    }
    free(self);
}

static kb_status index_anchors(trial *self) {
    kb_tether_host *host = self->host;
    KB_TRY(KB_RESIZE(&host->runtime, self->anchors, (size_t)4 * host->count));
    KB_TRY(KB_RESIZE(&host->runtime, self->rows, kb_round_up(host->count, KB_MAX_LANES)));
    for (uint32_t i = 0; i < host->count; i++) {
        self->rows.at[i] = 4 * (uint32_t)((uint64_t)i * ROW_STRIDE % host->count);
        float *row = self->anchors.at + self->rows.at[i];
        for (int axis = 0; axis < 3; axis++)
            row[axis] = host->columns.anchor[axis][i];
        row[3] = host->columns.length[i];
    }
    self->tethers = (kb_indexed_tethers){host, self->anchors.at, self->rows.at};
    return KB_OK;
}

// The ladder's kernel gives the bits of the tuned one.
static kb_status find_exact_answer(trial *self) {
    kb_tether_host *host = self->host;
    KB_TRY(KB_RESIZE(&host->runtime, self->exact, host->count));
    for (int n = 0; n < KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS; n++)
        kb_tether_kernels_for(host->runtime.isa)->substep_columns(host, 0, host->count, 0);
    for (uint32_t i = 0; i < host->count; i++)
        self->exact.at[i] = kb_get3(host->columns.position, i);
    return KB_OK;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    trial *self = state;
    void *host = NULL;
    KB_TRY(kb_host_tether_columns(setup, &host));
    self->host = host;
    KB_TRY(kb_restore_tethers(host, 0));
    KB_TRY(index_anchors(self));
    return find_exact_answer(self);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(trial), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    return kb_restore_tethers(((trial *)state)->host, part);
}

static void step_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const trial *self = context;
    for (uint32_t block = begin; block < end; block += BODIES_PER_BLOCK)
        for (int n = 0; n < KB_WORKLOAD_SUBSTEPS; n++)
            self->substep(&self->tethers, block, kb_min_u32(block + BODIES_PER_BLOCK, end));
}

static kb_status run_form(trial *self, kb_form form) {
    const kb_tether_host *host = self->host;
    self->substep = kb_feature_kernels_for(host->runtime.isa)->substeps[form];
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
        kb_run(&host->runtime, host->count, BODIES_PER_JOB, step_blocks, self);
    return KB_OK;
}

// The checksum is the exact answer's, so it is the same for every form and ISA.
static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const trial *self = state;
    uint32_t count = self->host->count;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 error = kb_sub(kb_get3(self->host->columns.position, i), self->exact.at[i]);
        squares += kb_dot(error, error);
    }
    if (!(squares / count <= KB_FEATURE_TOLERANCE * KB_FEATURE_TOLERANCE))
        result->fault = "the positions are not within the tolerance of the exact ones";
    result->items += (uint64_t)count * KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS;
    result->checksum = kb_checksum(0, self->exact.at, sizeof(kb_vec3) * count);
    return KB_OK;
}

#define DEFINE_FORM(word, form)                                                                    \
    static kb_status run_##word(void *state, uint32_t part) {                                      \
        (void)part;                                                                                \
        return run_form(state, form);                                                              \
    }                                                                                              \
    const kb_workload kb_##word##_tethers = {.name = "features." #word,                            \
                                             .unit = "springs",                                    \
                                             .has_kernels = true,                                  \
                                             .bytes_per_size = 750,                                \
                                             .parts = 1,                                           \
                                             .create = create,                                     \
                                             .prepare = prepare,                                   \
                                             .run = run_##word,                                    \
                                             .digest = digest,                                     \
                                             .destroy = destroy}

DEFINE_FORM(unfused, KB_FORM_UNFUSED);
DEFINE_FORM(fused, KB_FORM_FUSED);
DEFINE_FORM(shuffled, KB_FORM_SHUFFLED);
DEFINE_FORM(gathered, KB_FORM_GATHERED);
