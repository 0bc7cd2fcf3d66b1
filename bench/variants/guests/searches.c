// The host of a kernel's pairs, queries and rays.
#include "variants/guests/guests.h"
#include "variants/reference.h"

#include <stdlib.h>
#include <string.h>

#define UNWRITTEN 0xFF // bytes of a NaN, and no bool

typedef struct search_host {
    kb_reference reference;
    kb_task_kind kind;
    kb_guest guest;
    kb_task answer;

    KB_ARRAY(float) distances, normals;
    kb_u32_array names; // of the bodies, and of the triangles
    KB_ARRAY(bool) blocked;
    kb_ray_hits hits;
    kb_mesh level;
} search_host;

void kb_destroy_search_host(void *state) {
    search_host *host = state;
    if (!host)
        return;
    kb_destroy_guest(&host->guest);
    kb_close_reference(&host->reference);
    const kb_runtime *runtime = &host->reference.runtime;
    KB_FREE_ARRAY(runtime, host->distances);
    KB_FREE_ARRAY(runtime, host->normals);
    KB_FREE_ARRAY(runtime, host->names);
    KB_FREE_ARRAY(runtime, host->blocked);
    free(host);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    search_host *host = state;
    if (!setup->tuned || !setup->kernel)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_open_reference(&host->reference, setup, NULL));
    host->kind = setup->tuned->task_kind;
    host->level = host->reference.task.mesh;
    if (host->kind == KB_TASK_QUERIES)
        KB_TRY(kb_list_bodies(&host->reference));
    return kb_create_guest(&host->guest, setup->kernel, &host->reference.runtime);
}

kb_status kb_host_search(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(search_host), set_up, kb_destroy_search_host, state);
}

kb_status kb_host_scalar_search(const kb_workload_setup *setup, void **state) {
    kb_workload_setup scalar = *setup;
    scalar.runtime.isa = KB_ISA_SCALAR;
    return kb_host_search(&scalar, state);
}

// Where the tuned code has no build outside its rate, the kernel has none either.
static bool bodies_change(const search_host *host) {
    return !host->reference.workload->build;
}

kb_status kb_build_hosted_search(void *state) {
    search_host *host = state;
    const kb_guest *guest = &host->guest;
    if (host->kind == KB_TASK_QUERIES)
        return guest->kernel->set_bodies(guest->self, &host->reference.bodies);
    return guest->kernel->set_level(guest->self, &host->level);
}

// The answers are wiped. Otherwise a ray that is skipped would pass, with its last one.
static kb_status prepare_hits(search_host *host) {
    const kb_runtime *runtime = &host->reference.runtime;
    size_t count = host->reference.task.rays.count;
    if (host->kind == KB_TASK_ANY_HITS) {
        KB_TRY(KB_RESERVE(runtime, host->blocked, count));
        host->answer.blocked = memset(host->blocked.at, UNWRITTEN, count);
        return KB_OK;
    }
    KB_TRY(KB_RESERVE(runtime, host->distances, count));
    KB_TRY(KB_RESERVE(runtime, host->normals, 3 * count));
    KB_TRY(KB_RESERVE(runtime, host->names, 2 * count));
    float *normals = host->normals.at;
    host->hits = (kb_ray_hits){.distance = host->distances.at,
                               .normal = {normals, normals + count, normals + 2 * count},
                               .body = host->names.at,
                               .triangle = host->names.at + count};
    host->answer.distance = memset(host->distances.at, UNWRITTEN, sizeof(float) * count);
    return KB_OK;
}

kb_status kb_prepare_hosted_search(void *state, uint32_t part) {
    search_host *host = state;
    KB_TRY(kb_prepare_reference(&host->reference, part));
    host->answer = (kb_task){0};
    if (host->kind == KB_TASK_CLOSEST_HITS || host->kind == KB_TASK_ANY_HITS)
        return prepare_hits(host);
    return bodies_change(host) ? kb_list_bodies(&host->reference) : KB_OK;
}

kb_status kb_run_hosted_search(void *state, uint32_t part) {
    (void)part;
    search_host *host = state;
    const kb_kernel *kernel = host->guest.kernel;
    const kb_task *task = &host->reference.task;
    void *self = host->guest.self;
    switch (host->kind) {
    case KB_TASK_PAIRS:
        return kernel->find_pairs(self, &host->reference.bodies, &host->answer.pairs);
    case KB_TASK_CLOSEST_HITS:
        return kernel->closest_hits(self, &task->rays, &host->hits);
    case KB_TASK_ANY_HITS:
        return kernel->any_hits(self, &task->rays, host->blocked.at);
    default:
        if (task->query_count == 0)
            return KB_OK; // the tuned code builds no index for such a frame either
        if (bodies_change(host))
            KB_TRY(kernel->set_bodies(self, &host->reference.bodies));
        return kernel->query(self, task->queries, task->query_count, &host->answer.overlaps);
    }
}

kb_status kb_digest_hosted_search(void *state, uint32_t part, kb_workload_result *result) {
    search_host *host = state;
    return kb_judge(&host->reference, part, &host->answer, result);
}
