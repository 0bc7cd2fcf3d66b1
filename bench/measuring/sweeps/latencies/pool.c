#include "measuring/sweeps/latencies/latencies.h"

#include "measuring/sweeps/fork_join.h"
#include "workloads/families.h"

#include <stdlib.h>

typedef struct loops {
    kb_runtime runtime;
    uint32_t count;
    uint32_t whole; // those of the latest iteration that had an item for each worker
} loops;

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    loops *self = state;
    self->count = setup->size;
    return kb_resolve_runtime(&setup->runtime, &self->runtime);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(loops), set_up, free, state);
}

// Wakes the workers, which a frame's loops find awake.
static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    loops *self = state;
    self->whole = 0;
    kb_fork_and_join(&self->runtime.scheduler);
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    loops *self = state;
    const kb_scheduler *scheduler = &self->runtime.scheduler;
    for (uint32_t i = 0; i < self->count; i++)
        self->whole += kb_fork_and_join(scheduler) == scheduler->workers;
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    result->items += ((const loops *)state)->whole;
    return KB_OK;
}

const kb_workload kb_fork_join_latency = {
    .name = "latency.fork_join",
    .unit = "loops",
    .parts = 1,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = free,
};
