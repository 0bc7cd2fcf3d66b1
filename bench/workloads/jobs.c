// jobs.dispatch: one parallel-for over tiny jobs of uneven length, with a grain of 1.
#include "workloads/families.h"
#include "workloads/inputs.h"

#include <stdlib.h>
#include <string.h>

typedef struct dispatch {
    kb_scheduler scheduler;
    uint32_t count;
    uint16_t *rounds;
    uint32_t *results;
} dispatch;

static void destroy(void *state) {
    dispatch *self = state;
    if (!self)
        return;
    free(self->rounds);
    free(self->results);
    free(self);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    dispatch *self = state;
    self->scheduler = setup->runtime.scheduler;
    self->count = setup->size;
    self->rounds = malloc(sizeof *self->rounds * self->count);
    self->results = malloc(sizeof *self->results * self->count);
    if (!self->rounds || !self->results)
        return KB_OUT_OF_MEMORY;
    kb_generate_job_lengths(self->rounds, self->count, setup->seed);
    return KB_OK;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(dispatch), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    dispatch *self = state;
    memset(self->results, 0, sizeof *self->results * self->count);
    return KB_OK;
}

// Adding to a cleared result shows a job that ran twice as well as one that never ran.
static void run_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const dispatch *self = context;
    for (uint32_t job = begin; job < end; job++)
        self->results[job] += kb_run_job(job, self->rounds[job]);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    dispatch *self = state;
    kb_parallel_for(&self->scheduler, self->count, 1, run_range, self);
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const dispatch *self = state;
    result->items += self->count;
    result->checksum =
        kb_checksum(result->checksum, self->results, sizeof *self->results * self->count);
    return KB_OK;
}

const kb_workload kb_jobs_dispatch = {
    .name = "jobs.dispatch",
    .counts = "jobs of uneven length, about 100 ns on average",
    .item = "one job",
    .unit = "jobs",
    .largest_default_size = 100000,
    .bytes_per_size = 6,
    .parts = 1,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
