#include "own.h"

#include <kinebench/kinebench.h>
#include <stdlib.h>

typedef struct engine {
    kb_runtime runtime;
    kb_broadphase *broadphase;
    kb_index *index;
    kb_world *start, *world;
} engine;

static void destroy(void *self) {
    engine *e = self;
    kb_broadphase_destroy(e->broadphase);
    kb_index_destroy(e->index);
    kb_world_destroy(e->start);
    kb_world_destroy(e->world);
    free(e);
}

static kb_status create(const kb_runtime *runtime, void **self) {
    engine *e = *self = calloc(1, sizeof *e);
    if (!e)
        return KB_OUT_OF_MEMORY;
    e->runtime = *runtime;
    kb_status status = kb_broadphase_create(runtime, &e->broadphase);
    if (status == KB_OK)
        status = kb_index_create(runtime, &e->index);
    if (status != KB_OK)
        destroy(e);
    return status;
}

static kb_status find_pairs(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    engine *e = self;
    if (bodies->shapes.count > 0)
        return kb_broadphase_find_pairs(e->broadphase, &bodies->shapes, KB_ALL_LAYERS, pairs);
    return kb_broadphase_find_box_pairs(e->broadphase, &bodies->boxes, pairs);
}

static kb_status set_level(void *self, const kb_mesh *level) {
    kb_placed_mesh placed = {.mesh = *level, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(((engine *)self)->index, &placed, 1);
}

static kb_status closest_hits(void *self, const kb_rays *rays, const kb_ray_hits *hits) {
    return kb_index_closest_hits(((engine *)self)->index, rays, hits);
}

static kb_status any_hits(void *self, const kb_rays *rays, bool *blocked) {
    return kb_index_any_hits(((engine *)self)->index, rays, blocked);
}

static kb_status set_bodies(void *self, const kb_kernel_bodies *bodies) {
    return kb_index_set_shapes(((engine *)self)->index, &bodies->shapes);
}

static kb_status query(void *self, const kb_query *queries, uint32_t count, kb_overlaps *overlaps) {
    return kb_index_query(((engine *)self)->index, queries, count, overlaps);
}

static kb_status add_tether(kb_world *world, const kb_kernel_tether *tether) {
    kb_body_def body = kb_default_body_def();
    body.position = tether->position;
    body.velocity = tether->velocity;
    body.mass = tether->mass;
    kb_rope_def rope = kb_default_rope_def();
    rope.anchor = tether->anchor;
    rope.length = tether->length;
    rope.stiffness = tether->stiffness;
    rope.damping = tether->damping;
    rope.tangential_damping = tether->tangential_damping;
    kb_status status = kb_world_add_bodies(world, &body, 1, &rope.body);
    return status == KB_OK ? kb_world_add_ropes(world, &rope, 1, NULL) : status;
}

static kb_status make_worlds(engine *e, const kb_kernel_tethers *given) {
    kb_world_def def = kb_default_world_def();
    def.runtime = e->runtime;
    def.contacts = false;
    def.history = 0;
    def.gravity = given->gravity;
    def.dt = given->dt;
    def.substeps = given->substeps;
    kb_status status = kb_world_create(&def, &e->start);
    for (uint32_t i = 0; i < given->count && status == KB_OK; i++)
        status = add_tether(e->start, &given->tethers[i]);
    return status == KB_OK ? kb_world_create(&def, &e->world) : status;
}

// An instance is always given the same tethers.
static kb_status set_tethers(void *self, const kb_kernel_tethers *given) {
    engine *e = self;
    kb_status status = e->start ? KB_OK : make_worlds(e, given);
    return status == KB_OK ? kb_world_copy(e->world, e->start) : status;
}

static kb_status step_tethers(void *self) {
    return kb_world_step(((engine *)self)->world);
}

static kb_status get_tethers(void *self, kb_vec3 *positions) {
    kb_shapes bodies = kb_world_body_columns(((engine *)self)->world).shapes;
    for (uint32_t i = 0; i < bodies.count; i++)
        positions[i] = kb_v3(bodies.position[0][i], bodies.position[1][i], bodies.position[2][i]);
    return KB_OK;
}

const kb_kernel own_kernel = {
    .name = "own",
    .create = create,
    .destroy = destroy,
    .find_pairs = find_pairs,
    .set_level = set_level,
    .closest_hits = closest_hits,
    .any_hits = any_hits,
    .set_bodies = set_bodies,
    .query = query,
    .set_tethers = set_tethers,
    .step_tethers = step_tethers,
    .get_tethers = get_tethers,
};
