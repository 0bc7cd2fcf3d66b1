// world.frame: two seconds of a game, a whole frame to a part.
#include "workloads/families.h"
#include "workloads/inputs.h"
#include "workloads/tiles.h"

#include <stdlib.h>

#define LEAD_IN 30 // steps before the first frame, so that the stacks are asleep
#define FRAMES 100

typedef struct game {
    uint32_t count;
    uint64_t seed;
    kb_query *queries;
    kb_frame_result found;
    kb_observer observer;
    kb_world *empty, *world;
} game;

static void destroy(void *state) {
    game *self = state;
    if (!self)
        return;
    kb_world_destroy(self->empty);
    kb_world_destroy(self->world);
    free(self->queries);
    free(self);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    game *self = state;
    if (setup->size == KB_MAX_ITEMS) // the floor is a body too
        return KB_OVER_LIMIT;
    self->count = setup->size;
    self->seed = setup->seed;
    self->observer = setup->observer;
    self->queries = malloc(sizeof *self->queries * kb_tile_query_count(self->count));
    if (!self->queries)
        return KB_OUT_OF_MEMORY;
    kb_world_def def = kb_default_world_def();
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    kb_status status = kb_world_create(&def, &self->world);
    return status == KB_OK ? kb_world_create(&def, &self->empty) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(game), set_up, destroy, state);
}

// The start is simulated again, since a copy of it would use 50% more memory.
// Emptying the world keeps its buffers, so only the first iteration's frames allocate.
static kb_status restart(const game *self) {
    kb_status status = kb_world_set_observer(self->world, NULL);
    if (status == KB_OK)
        status = kb_world_copy(self->world, self->empty);
    if (status == KB_OK)
        status = kb_add_tiles(self->world, self->count, self->seed);
    for (int step = 0; step < LEAD_IN && status == KB_OK; step++)
        status = kb_world_step(self->world);
    return status == KB_OK ? kb_world_set_observer(self->world, &self->observer) : status;
}

static kb_status prepare(void *state, uint32_t part) {
    game *self = state;
    kb_generate_tile_queries(self->queries, self->count, self->seed, part);
    return part == 0 ? restart(self) : KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    game *self = state;
    kb_frame_def def = kb_default_frame_def();
    def.queries = self->queries;
    def.query_count = kb_tile_query_count(self->count);
    return kb_world_run_frame(self->world, &def, &self->found);
}

static bool is_above_the_floor(const game *self) {
    kb_shapes shapes = kb_world_body_columns(self->world).shapes;
    bool above = true;
    for (uint32_t i = 0; i < self->count; i++)
        above &= shapes.position[1][i] > 0 && shapes.position[1][i] < 50;
    return above;
}

// The bodies are read only after the last frame, so that the others find the caches undisturbed.
static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    const game *self = state;
    result->items += self->count;
    result->checksum = kb_checksum_overlaps(result->checksum, &self->found.overlaps);
    result->checksum = kb_checksum_paths(result->checksum, &self->found.paths);
    if (part + 1 < FRAMES)
        return KB_OK;
    uint64_t bodies = kb_world_checksum(self->world);
    result->checksum = kb_checksum(result->checksum, &bodies, sizeof bodies);
    if (!is_above_the_floor(self))
        result->fault = "a body went through the floor, or flew away";
    return KB_OK;
}

const kb_workload kb_world_frame_workload = {
    .name = "world.frame",
    .counts = "falling, stacked and swinging bodies, with ropes, queries and beams",
    .item = "one body in one whole frame",
    .unit = "bodies",
    .score_size = 10000,
    .parallel_size = 50000,
    .has_kernels = true,
    .frames = true,
    .largest_default_size = 10000,
    .bytes_per_size = 2000,
    .parts = FRAMES,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
