// contacts.pile: walls of boxes that must stand, with sleeping off so that every one is solved.
#include "workloads/pile.h"

#include "workloads/families.h"
#include "workloads/inputs.h"
#include "workloads/streams.h"

#include <stdlib.h>

#define SIDE 10U           // boxes along a wall, and up it
#define MOST_SINKING 0.10F // a centimetre for each box of a column
#define MOST_DRIFT 0.02F

typedef struct pile {
    uint32_t count;
    kb_vec3 *centres;
    kb_world *start, *world;
} pile;

kb_body_def kb_generate_pile(kb_vec3 *centres, uint32_t count, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_PILE);
    const kb_vec3 plot = {13, 0, 3.25F}; // four deep make a square
    uint32_t walls = (count + SIDE * SIDE - 1) / (SIDE * SIDE), across = 1;
    while (4 * across * across < walls)
        across++;
    float half = plot.x * (float)across / 2;
    for (uint32_t wall = 0, i = 0; wall < walls; wall++) {
        uint32_t line = wall / across;
        kb_vec3 corner = kb_random_point(&random, kb_v3(0.5F, 0.5F, 0.5F), kb_v3(1.5F, 0.5F, 1.5F));
        corner.x += plot.x * (float)(wall % across) - half;
        corner.z += plot.z * (float)line - half;
        for (uint32_t row = 0; row < SIDE; row++)
            for (uint32_t column = 0; column < SIDE && i < count; column++)
                centres[i++] = kb_add(
                    corner, kb_v3(1.05F * (float)column + (row % 2 ? 0.3F : 0), (float)row, 0));
    }
    return kb_floor(half + 5);
}

void kb_add_to_sag(kb_sag *sag, kb_vec3 shift) {
    float sinking = fabsf(shift.y), drift = kb_length(kb_v3(shift.x, 0, shift.z));
    sag->sinking = isnan(sinking) ? INFINITY : kb_max(sag->sinking, sinking);
    sag->drift = isnan(drift) ? INFINITY : kb_max(sag->drift, drift);
}

static void destroy(void *state) {
    pile *self = state;
    if (!self)
        return;
    kb_world_destroy(self->start);
    kb_world_destroy(self->world);
    free(self->centres);
    free(self);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    pile *self = state;
    return kb_world_step(self->world);
}

static kb_status add_bodies(pile *self, uint64_t seed) {
    kb_body_def floor = kb_generate_pile(self->centres, self->count, seed);
    kb_body_def box = kb_default_body_def();
    box.shape = KB_SHAPE_BOX;
    kb_status status = KB_OK;
    for (uint32_t i = 0; i < self->count && status == KB_OK; i++) {
        box.position = self->centres[i];
        status = kb_world_add_bodies(self->world, &box, 1, NULL);
    }
    return status == KB_OK ? kb_world_add_bodies(self->world, &floor, 1, NULL) : status;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    pile *self = state;
    if (setup->size == KB_MAX_ITEMS) // the floor is a body too
        return KB_OVER_LIMIT;
    self->count = setup->size;
    self->centres = malloc(sizeof *self->centres * self->count);
    if (!self->centres)
        return KB_OUT_OF_MEMORY;
    kb_world_def def = kb_default_world_def();
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    def.history = 0;
    def.sleeping = false;
    kb_status status = kb_world_create(&def, &self->world);
    if (status == KB_OK)
        status = add_bodies(self, setup->seed);
    for (uint32_t step = 0; step < KB_PILE_STEPS && status == KB_OK; step++)
        status = run(self, step);
    if (status == KB_OK)
        status = kb_world_create(&def, &self->start);
    return status == KB_OK ? kb_world_copy(self->start, self->world) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(pile), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    pile *self = state;
    return part == 0 ? kb_world_copy(self->world, self->start) : KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    if (part + 1 < KB_PILE_STEPS)
        return KB_OK;
    const pile *self = state;
    kb_shapes shapes = kb_world_body_columns(self->world).shapes;
    const float *const *now = shapes.position;
    kb_sag sag = {0, 0};
    for (uint32_t i = 0; i < self->count; i++)
        kb_add_to_sag(&sag, kb_sub(kb_v3(now[0][i], now[1][i], now[2][i]), self->centres[i]));
    if (sag.sinking > MOST_SINKING || sag.drift > MOST_DRIFT)
        result->fault = "a wall of boxes did not stand";
    result->sag = sag;
    result->items += (uint64_t)self->count * KB_PILE_STEPS;
    result->checksum = kb_world_checksum(self->world);
    return KB_OK;
}

const kb_workload kb_contacts_pile = {
    .name = "contacts.pile",
    .counts = "1 m boxes, in walls of 10 x 10 that never sleep",
    .item = "one body in one whole step of 4 substeps",
    .unit = "bodies",
    .scored = true,
    .has_kernels = true,
    .largest_default_size = 10000,
    .bytes_per_size = 2500,
    .parts = KB_PILE_STEPS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
