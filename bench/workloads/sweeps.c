// overlap.sweep: spheres and capsules are swept through a building. The index is built outside the
// rate.
#include "workloads/building.h"
#include "workloads/families.h"
#include "workloads/mesh_sweeps.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROVEN_SWEEPS = 16,                             // whose hits are also found by brute force
    STRIDE = KB_WORKLOAD_SWEEPS / PROVEN_SWEEPS - 1 // odd, so that they are of both shapes
};

typedef struct sweep_batch {
    kb_building building;
    kb_mesh mesh; // the building's, or the one that replaces it
    kb_index *index;
    float epsilon;
    double least[PROVEN_SWEEPS], most[PROVEN_SWEEPS]; // distances that a correct hit may have
    kb_sweep sweeps[KB_WORKLOAD_SWEEPS];
    kb_sweep_hit hits[KB_WORKLOAD_SWEEPS];
} sweep_batch;

static void destroy(void *state) {
    sweep_batch *self = state;
    if (!self)
        return;
    kb_index_destroy(self->index);
    kb_free_building(&self->building);
    free(self);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    sweep_batch *self = state;
    kb_status status =
        setup->mesh ? KB_OK : kb_generate_building(&self->building, setup->size, setup->seed);
    self->mesh = setup->mesh ? *setup->mesh : kb_building_mesh(&self->building);
    if (status == KB_OK)
        status = kb_generate_mesh_sweeps(self->sweeps, &self->mesh, setup->seed, &self->epsilon);
    if (status != KB_OK)
        return status;
    for (size_t i = 0; i < PROVEN_SWEEPS; i++) {
        const kb_sweep *sweep = &self->sweeps[i * STRIDE];
        self->least[i] = kb_brute_force_sweep(&self->mesh, sweep, self->epsilon);
        self->most[i] = kb_brute_force_sweep(&self->mesh, sweep, -self->epsilon);
    }
    return kb_index_create(&setup->runtime, &self->index);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(sweep_batch), set_up, destroy, state);
}

static kb_status index_mesh(void *state) {
    sweep_batch *self = state;
    kb_placed_mesh placed = {.mesh = self->mesh, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(self->index, &placed, 1);
}

// Otherwise a sweep that was skipped would pass, with its answer from the last iteration.
static kb_status clear_hits(void *state, uint32_t part) {
    (void)part;
    sweep_batch *self = state;
    memset(self->hits, 0, sizeof self->hits);
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    sweep_batch *self = state;
    return kb_index_sweep(self->index, self->sweeps, KB_WORKLOAD_SWEEPS, self->hits);
}

static const char *fault_of_hit(const sweep_batch *self, size_t proven) {
    const kb_sweep *sweep = &self->sweeps[proven * STRIDE];
    const kb_sweep_hit *hit = &self->hits[proven * STRIDE];
    const double distance = hit->body == KB_NO_BODY ? INFINITY : hit->distance;
    if (!(distance >= self->least[proven] && distance <= self->most[proven]))
        return "a sweep's hit is not the one that brute force finds";
    if (hit->body == KB_NO_BODY)
        return NULL;
    if (hit->triangle >= self->mesh.triangle_count ||
        kb_sweep_separation(&self->mesh, hit->triangle, sweep, distance) > self->epsilon)
        return "a hit is not on the triangle that it names";
    return fabsf(kb_length(hit->normal) - 1) < 1e-3F ? NULL : "a normal's length is not 1";
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const sweep_batch *self = state;
    for (size_t i = 0; i < PROVEN_SWEEPS && !result->fault; i++)
        result->fault = fault_of_hit(self, i);
    result->items += KB_WORKLOAD_SWEEPS;
    result->checksum = kb_checksum(result->checksum, self->hits, sizeof self->hits);
    return KB_OK;
}

const kb_workload kb_overlap_sweep = {
    .name = "overlap.sweep",
    .counts = "triangles of a building",
    .item = "the first hit of a sphere or a capsule that is swept 2 m",
    .unit = "sweeps",
    .has_kernels = true,
    .takes_mesh = true,
    .largest_default_size = 100000,
    .bytes_per_size = 500,
    .parts = 1,
    .create = create,
    .build = index_mesh,
    .prepare = clear_hits,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
