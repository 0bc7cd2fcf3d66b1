// The family `contacts`. A workload builds its blueprint, takes the lead-in steps and keeps a copy
// of the world. An iteration goes on from that copy, manifolds included, a step to a part.
#include "workloads/contacts.h"

#include "workloads/families.h"
#include "workloads/inputs.h"
#include "workloads/quality.h"

#include <stdlib.h>

typedef struct simulation {
    kb_blueprint blueprint;
    uint32_t steps; // of an iteration
    kb_pose *poses;
    kb_world *start, *world;
} simulation;

static void destroy(void *state) {
    simulation *self = state;
    if (!self)
        return;
    kb_world_destroy(self->start);
    kb_world_destroy(self->world);
    kb_free_blueprint(&self->blueprint);
    free(self->poses);
    free(self);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    simulation *self = state;
    return kb_world_step(self->world);
}

static kb_status set_up(simulation *self, const kb_workload_setup *setup, kb_blueprint_fn *generate,
                        const kb_workload *workload) {
    kb_status status = generate(&self->blueprint, setup);
    if (status != KB_OK)
        return status;
    self->steps = workload->parts;
    self->poses = malloc(sizeof *self->poses * self->blueprint.body_count);
    kb_world_def def = kb_default_world_def();
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    def.history = 0;
    def.sleeping = !self->blueprint.stands;
    status = self->poses ? kb_world_create(&def, &self->world) : KB_OUT_OF_MEMORY;
    if (status == KB_OK)
        status = kb_add_blueprint(self->world, &self->blueprint);
    for (uint32_t step = 0; step < self->blueprint.lead_in && status == KB_OK; step++)
        status = run(self, step);
    if (status == KB_OK)
        status = kb_world_create(&def, &self->start);
    return status == KB_OK ? kb_world_copy(self->start, self->world) : status;
}

static kb_status prepare(void *state, uint32_t part) {
    simulation *self = state;
    return part == 0 ? kb_world_copy(self->world, self->start) : KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    const simulation *self = state;
    result->items += self->blueprint.dynamic_count;
    if (part + 1 < self->steps)
        return KB_OK;
    kb_status status = kb_read_poses(self->world, &self->blueprint, self->poses);
    if (status != KB_OK)
        return status;
    result->poses = self->poses;
    result->fault = kb_quality_fault(kb_measure_quality(&self->blueprint, self->poses),
                                     kb_quality_limits(&self->blueprint));
    result->checksum = kb_world_checksum(self->world);
    return KB_OK;
}

// Defines kb_contacts_NAME, on the scene of kb_generate_NAME. The rest are its own members.
#define DEFINE_WORKLOAD(NAME, ...)                                                                 \
    static kb_status set_up_##NAME(void *state, const kb_workload_setup *setup) {                  \
        return set_up(state, setup, kb_generate_##NAME, &kb_contacts_##NAME);                      \
    }                                                                                              \
    static kb_status create_##NAME(const kb_workload_setup *setup, void **state) {                 \
        return kb_create_state(setup, sizeof(simulation), set_up_##NAME, destroy, state);          \
    }                                                                                              \
    const kb_workload kb_contacts_##NAME = {.name = "contacts." #NAME,                             \
                                            .item = "one body in one whole step of 4 substeps",    \
                                            .unit = "bodies",                                      \
                                            .has_kernels = true,                                   \
                                            .largest_default_size = 10000,                         \
                                            .create = create_##NAME,                               \
                                            .prepare = prepare,                                    \
                                            .run = run,                                            \
                                            .digest = digest,                                      \
                                            .destroy = destroy,                                    \
                                            __VA_ARGS__}

DEFINE_WORKLOAD(pile, .counts = "1 m boxes, in walls of 10 x 10 that never sleep",
                .score_size = 10000, .parallel_size = 120000, .bytes_per_size = 2700, .parts = 10);
DEFINE_WORKLOAD(pyramid, .long_lead_in = true,
                .counts = "1 m boxes, in one pyramid that never sleeps", .bytes_per_size = 8000,
                .parts = 10);
DEFINE_WORKLOAD(tumble, .long_lead_in = true, .score_size = 1000, .parallel_size = 32000,
                .counts = "boxes and hulls in a bin, stirred by paddles", .bytes_per_size = 9500,
                .parts = 20);
DEFINE_WORKLOAD(terrain, .long_lead_in = true, .score_size = 1000, .parallel_size = 32000,
                .counts = "spheres, boxes, capsules and hulls that roll on a mesh",
                .takes_mesh = true, .bytes_per_size = 6000, .parts = 40);
DEFINE_WORKLOAD(ragdolls, .long_lead_in = true, .score_size = 1000, .parallel_size = 42000,
                .counts = "capsules, in ragdolls of 14 that fall in heaps on a mesh",
                .takes_mesh = true, .bytes_per_size = 6000, .parts = 40);
