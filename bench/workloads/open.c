// world.open: two seconds in a large level where little moves, a whole frame to a part. The work
// that matters is the same at every size, so the frame shows what idle bodies cost.
#include "workloads/families.h"
#include "workloads/inputs.h"
#include "workloads/landscape.h"

#include <kinebench/contacts.h>
#include <stdlib.h>

typedef struct open_world {
    kb_landscape land;
    kb_landscape_input input;
    kb_body_id bodies[KB_GROUND]; // the movers and the crates
    kb_beam_id rays[KB_MOVERS];
    kb_frame_result found;
    kb_observer observer;
    kb_pose *poses;
    kb_world *start, *world;
} open_world;

static void destroy(void *state) {
    open_world *self = state;
    if (!self)
        return;
    kb_world_destroy(self->start);
    kb_world_destroy(self->world);
    kb_free_landscape(&self->land);
    free(self->poses);
    free(self);
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    open_world *self = state;
    kb_frame_def def = kb_default_frame_def();
    def.queries = self->input.queries;
    def.query_count = KB_MOVER_QUERIES;
    kb_status status = kb_world_apply_forces(self->world, self->bodies + KB_FIRST_MOVER, KB_MOVERS,
                                             self->input.forces);
    if (status == KB_OK)
        status = kb_world_set_beams(self->world, self->rays, KB_MOVERS, self->input.rays);
    return status == KB_OK ? kb_world_run_frame(self->world, &def, &self->found) : status;
}

static kb_status run_untimed(open_world *self) {
    kb_generate_landscape_input(&self->input, &self->land, self->world);
    return run(self, 0);
}

static uint32_t count_sleeping(const open_world *self) {
    kb_contact_info info = {0};
    kb_world_get_contact_info(self->world, &info);
    return info.sleeping;
}

// Fills the world, and runs it until the crates sleep.
static kb_status settle(open_world *self) {
    kb_status status = kb_add_blueprint(self->world, &self->land.blueprint);
    if (status != KB_OK)
        return status;
    for (uint32_t i = 0; i < KB_GROUND; i++)
        self->bodies[i] = kb_world_body_at(self->world, i);
    kb_generate_landscape_input(&self->input, &self->land, self->world);
    status = kb_world_add_beams(self->world, self->input.rays, KB_MOVERS, self->rays);
    for (int step = 0;
         step < KB_MAX_SETTLING_STEPS && status == KB_OK && count_sleeping(self) < KB_CRATES;
         step++)
        status = run_untimed(self);
    return status;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    open_world *self = state;
    self->observer = setup->observer;
    kb_world_def def = kb_default_world_def();
    def.runtime = setup->runtime;
    def.substeps = KB_WORKLOAD_SUBSTEPS;
    kb_status status = kb_generate_landscape(&self->land, setup->size, setup->seed, setup->mesh);
    if (status != KB_OK)
        return status;
    self->poses = malloc(sizeof *self->poses * self->land.blueprint.body_count);
    status = self->poses ? kb_world_create(&def, &self->world) : KB_OUT_OF_MEMORY;
    if (status == KB_OK)
        status = settle(self);
    if (status == KB_OK)
        status = kb_world_create(&def, &self->start);
    return status == KB_OK ? kb_world_copy(self->start, self->world) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(open_world), set_up, destroy, state);
}

static kb_status restart(open_world *self) {
    kb_status status = kb_world_set_observer(self->world, NULL);
    if (status == KB_OK)
        status = kb_world_copy(self->world, self->start);
    for (int frame = 0; frame < KB_WARM_UP_FRAMES && status == KB_OK; frame++)
        status = run_untimed(self);
    return status == KB_OK ? kb_world_set_observer(self->world, &self->observer) : status;
}

static kb_status prepare(void *state, uint32_t part) {
    open_world *self = state;
    kb_status status = part == 0 ? restart(self) : KB_OK;
    if (status == KB_OK)
        kb_generate_landscape_input(&self->input, &self->land, self->world);
    return status;
}

static bool query_found(const kb_overlaps *overlaps, uint32_t query, uint32_t body) {
    for (uint32_t i = overlaps->first[query]; i < overlaps->first[query + 1]; i++)
        if (overlaps->bodies[i] == body)
            return true;
    return false;
}

// NULL when the frame passes.
static const char *fault_of_frame(const open_world *self) {
    uint32_t found = 0, hits = 0;
    for (uint32_t i = 0; i < KB_MOVER_QUERIES; i++)
        found += query_found(&self->found.overlaps, i, kb_queried_mover(i));
    for (uint32_t i = 0; i < self->found.paths.count; i++)
        hits += self->found.paths.paths[i].hit_count;
    return kb_fault_of_frame(&self->land, count_sleeping(self), found, hits);
}

static const char *fault_of_bodies(const open_world *self) {
    const kb_ground *ground = &self->land.blueprint.ground;
    for (uint32_t i = 0; i < KB_GROUND; i++) {
        kb_body_state body = {0};
        kb_world_get_bodies(self->world, &self->bodies[i], 1, &body);
        if (!body.alive || body.sleeping != (i >= KB_FIRST_CRATE))
            return "a crate is awake, or a mover is asleep";
        if (!ground->vertices)
            continue;
        float height = body.pose.position.y - kb_ground_height(ground, body.pose.position);
        if (!(height > 0.1F && height < 5))
            return "a body went into the ground, or flew away";
    }
    return NULL;
}

// The idle bodies are read only after the last frame, so that the others find the caches as the
// frame before left them.
static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    const open_world *self = state;
    result->items++;
    result->checksum = kb_checksum_overlaps(result->checksum, &self->found.overlaps);
    result->checksum = kb_checksum_paths(result->checksum, &self->found.paths);
    if (!result->fault)
        result->fault = fault_of_frame(self);
    if (part + 1 < KB_OPEN_FRAMES)
        return KB_OK;
    uint64_t bodies = kb_world_checksum(self->world);
    result->checksum = kb_checksum(result->checksum, &bodies, sizeof bodies);
    if (!result->fault)
        result->fault = fault_of_bodies(self);
    result->poses = self->poses;
    return kb_read_poses(self->world, &self->land.blueprint, self->poses);
}

const kb_workload kb_world_open = {
    .name = "world.open",
    .counts = "static bodies, on a mesh level of as many triangles",
    .item = "a frame: 200 bodies awake, 1,000 asleep, 200 rays, 50 queries",
    .unit = "frames",
    .score_size = 10000,
    .has_kernels = true,
    .frames = true,
    .takes_mesh = true,
    .largest_default_size = 100000,
    .bytes_per_size = 1700,
    .parts = KB_OPEN_FRAMES,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
