// The host of a kernel's tethers. It takes their start, and the check, from the ladder's host.
#include "variants/guests/guests.h"
#include "variants/tethers/host.h"

#include <stdlib.h>
#include <string.h>

typedef struct hosted_tethers {
    kb_tether_host *host;
    kb_guest guest;
    kb_kernel_tethers input;
    KB_ARRAY(kb_kernel_tether) start;
    KB_ARRAY(kb_vec3) positions;
} hosted_tethers;

static void destroy(void *state) {
    hosted_tethers *self = state;
    if (self && self->host) {
        kb_destroy_guest(&self->guest);
        KB_FREE_ARRAY(&self->host->runtime, self->start);
        KB_FREE_ARRAY(&self->host->runtime, self->positions);
        kb_destroy_tether_host(self->host);
    }
    free(self);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    hosted_tethers *self = state;
    void *made = NULL;
    KB_TRY(kb_host_tether_structs(setup, &made));
    kb_tether_host *host = self->host = made;
    KB_TRY(KB_RESERVE(&host->runtime, self->start, host->count));
    KB_TRY(KB_RESERVE(&host->runtime, self->positions, host->count));
    for (const kb_tether *t = host->start.at; t < host->start.at + host->count; t++)
        KB_PUSH(self->start) =
            (kb_kernel_tether){t->position, t->velocity,  t->anchor,  t->mass,
                               t->length,   t->stiffness, t->damping, t->tangential_damping};
    kb_world_def def = kb_default_world_def();
    self->input =
        (kb_kernel_tethers){self->start.at, host->count, def.gravity, def.dt, KB_WORKLOAD_SUBSTEPS};
    return kb_create_guest(&self->guest, setup->kernel, &host->runtime);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(hosted_tethers), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    hosted_tethers *self = state;
    return self->guest.kernel->set_tethers(self->guest.self, &self->input);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    const kb_guest *guest = &((hosted_tethers *)state)->guest;
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++)
        KB_TRY(guest->kernel->step_tethers(guest->self));
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    hosted_tethers *self = state;
    kb_tether_host *host = self->host;
    memset(self->positions.at, 0xFF, sizeof(kb_vec3) * host->count); // NaNs
    KB_TRY(self->guest.kernel->get_tethers(self->guest.self, self->positions.at));
    for (uint32_t i = 0; i < host->count; i++)
        host->tethers[i].position = self->positions.at[i];
    return kb_digest_tethers(host, part, result);
}

const kb_workload kb_tether_guest = {
    .name = "springs.tether",
    .unit = "springs",
    .has_kernels = true,
    .bytes_per_size = 1400,
    .parts = 1,
    .task_kind = KB_TASK_TETHERS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
