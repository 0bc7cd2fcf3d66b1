#include "variants/tethers/host.h"

#include "simd/dispatch.h"
#include "stores/columns.h"
#include "variants/checks/checks.h"

#include <stdlib.h>
#include <string.h>

#define BODIES_PER_STRAY 100U
#define FARTHEST_STRAY 0.25F // metres

void kb_destroy_tether_host(void *state) {
    kb_tether_host *host = state;
    if (!host)
        return;
    kb_world_destroy(host->world);
    KB_FREE_ARRAY(&host->runtime, host->start);
    KB_FREE_ARRAY(&host->runtime, host->structs);
    KB_FREE_ARRAY(&host->runtime, host->floats);
    free(host);
}

static kb_status set_up(kb_tether_host *host, const kb_workload_setup *setup) {
    KB_TRY(kb_resolve_runtime(&setup->runtime, &host->runtime));
    host->count = setup->size;
    host->is_exact = setup->is_exact;
    KB_TRY(KB_RESIZE(&host->runtime, host->start, host->count));
    kb_generate_tethers(host->start.at, host->count, setup->seed);

    kb_world_def def = kb_default_world_def();
    def.contacts = false;
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    def.history = 0;
    host->h = def.dt / KB_WORKLOAD_SUBSTEPS;
    host->fall = kb_scale(def.gravity, host->h);
    KB_TRY(kb_world_create(&def, &host->world));
    return kb_add_tethers(host->world, host->start.at, host->count);
}

static kb_status set_up_structs(void *state, const kb_workload_setup *setup) {
    kb_tether_host *host = state;
    KB_TRY(set_up(host, setup));
    KB_TRY(KB_RESIZE(&host->runtime, host->structs, host->count));
    host->tethers = host->structs.at;
    return KB_OK;
}

static kb_status set_up_columns(void *state, const kb_workload_setup *setup) {
    kb_tether_host *host = state;
    KB_TRY(set_up(host, setup));
    kb_tether_columns *c = &host->columns;
    float **columns[] = {&c->position[0], &c->position[1],       &c->position[2], &c->velocity[0],
                         &c->velocity[1], &c->velocity[2],       &c->anchor[0],   &c->anchor[1],
                         &c->anchor[2],   &c->inverse_mass,      &c->length,      &c->stiffness,
                         &c->damping,     &c->tangential_damping};
    size_t count = sizeof columns / sizeof *columns;
    // An odd number of cache lines, so that the columns do not compete for one set of the cache.
    size_t stride = kb_round_up(host->count, KB_MAX_LANES) | KB_MAX_LANES;
    KB_TRY(KB_RESIZE(&host->runtime, host->floats, count * stride));
    for (size_t i = 0; i < count; i++)
        *columns[i] = host->floats.at + i * stride;
    return KB_OK;
}

kb_status kb_host_tether_structs(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_tether_host), set_up_structs, kb_destroy_tether_host,
                           state);
}

kb_status kb_host_tether_columns(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_tether_host), set_up_columns, kb_destroy_tether_host,
                           state);
}

kb_status kb_restore_tethers(void *state, uint32_t part) {
    (void)part;
    const kb_tether_host *host = state;
    const kb_tether *start = host->start.at;
    if (host->tethers) {
        memcpy(host->tethers, start, sizeof *start * host->count);
        return KB_OK;
    }
    const kb_tether_columns *columns = &host->columns;
    memset(host->floats.at, 0, host->floats.count * sizeof(float));
    for (uint32_t i = 0; i < host->count; i++) {
        kb_put3(columns->position, i, start[i].position);
        kb_put3(columns->velocity, i, start[i].velocity);
        kb_put3(columns->anchor, i, start[i].anchor);
        columns->inverse_mass[i] = 1 / start[i].mass;
        columns->length[i] = start[i].length;
        columns->stiffness[i] = start[i].stiffness;
        columns->damping[i] = start[i].damping;
        columns->tangential_damping[i] = start[i].tangential_damping;
    }
    return KB_OK;
}

static kb_vec3 vector_at(const float *const columns[3], uint32_t i) {
    return kb_v3(columns[0][i], columns[1][i], columns[2][i]);
}

static kb_vec3 position_of(const kb_tether_host *host, uint32_t i) {
    return host->tethers ? host->tethers[i].position : kb_get3(host->columns.position, i);
}

static kb_vec3 velocity_of(const kb_tether_host *host, uint32_t i) {
    return host->tethers ? host->tethers[i].velocity : kb_get3(host->columns.velocity, i);
}

// A rope's damping starts at once when it goes taut. So where rounding makes that a substep later,
// the body ends up centimetres away. That is rare, and a mistake in the formula moves most bodies.
static bool check_positions(kb_tether_host *host) {
    kb_body_columns ours = kb_world_body_columns(host->world);
    uint32_t strays = 0, first = 0;
    bool is_wrong = false;
    for (uint32_t i = 0; i < host->count && !is_wrong; i++) {
        kb_vec3 miss = kb_sub(position_of(host, i), vector_at(ours.shapes.position, i));
        float distance = kb_length(miss);
        kb_vec3 drift = kb_sub(velocity_of(host, i), vector_at(ours.velocity, i));
        if (host->is_exact ? kb_is_zero(miss) && kb_is_zero(drift) : distance <= KB_TOLERANCE)
            continue;
        is_wrong = host->is_exact || !(distance <= FARTHEST_STRAY);
        first = strays++ == 0 || is_wrong ? i : first;
    }
    if (!is_wrong && strays <= (host->count + BODIES_PER_STRAY / 2) / BODIES_PER_STRAY)
        return true;
    kb_describe_error(&host->mismatch, "body %u ends at %s, and ours at %s", first,
                      kb_write_point(position_of(host, first)).text,
                      kb_write_point(vector_at(ours.shapes.position, first)).text);
    if (is_wrong)
        return false;
    return kb_fail(&host->mismatch, "%s; %u of %u are more than 1 mm away", host->mismatch.text,
                   strays, host->count);
}

// A variant that passes takes the checksum of our world.
kb_status kb_digest_tethers(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    kb_tether_host *host = state;
    for (int step = 0; step < KB_WORKLOAD_STEPS && !host->has_stepped; step++)
        KB_TRY(kb_world_step(host->world));
    host->has_stepped = true;
    result->items += (uint64_t)host->count * KB_WORKLOAD_STEPS * KB_WORKLOAD_SUBSTEPS;
    if (check_positions(host))
        result->checksum = kb_world_checksum(host->world);
    else
        result->fault = host->mismatch.text;
    return KB_OK;
}
