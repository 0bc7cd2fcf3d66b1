// The ladders of queries and of plain rays. As with beams, the slower steps take away what makes
// the core fast: first batches, and then SIMD. They run on one thread.
#include "base/array.h"
#include "geometry/bounds.h"
#include "variants/guests/guests.h"

#include <stdlib.h>

typedef struct searcher {
    kb_runtime runtime;
    kb_index *index;
    kb_u32_array first, bodies;
} searcher;

static kb_status create(const kb_runtime *runtime, void **state) {
    searcher *self = *state = calloc(1, sizeof *self);
    if (!self)
        return KB_OUT_OF_MEMORY;
    self->runtime = *runtime;
    kb_status status = kb_index_create(runtime, &self->index);
    if (status != KB_OK)
        free(self);
    return status;
}

static void destroy(void *state) {
    searcher *self = state;
    kb_index_destroy(self->index);
    KB_FREE_ARRAY(&self->runtime, self->first);
    KB_FREE_ARRAY(&self->runtime, self->bodies);
    free(self);
}

static kb_status set_level(void *state, const kb_mesh *level) {
    kb_placed_mesh placed = {.mesh = *level, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(((searcher *)state)->index, &placed, 1);
}

static kb_ray_def ray_at(const kb_rays *rays, uint32_t i) {
    return (kb_ray_def){kb_view_vector(rays->origin, i), kb_view_vector(rays->direction, i),
                        rays->range[i], KB_ALL_LAYERS, KB_NO_BODY};
}

static kb_status closest_hits(void *state, const kb_rays *rays, const kb_ray_hits *hits) {
    for (uint32_t i = 0; i < rays->count; i++) {
        kb_ray_def ray = ray_at(rays, i);
        kb_ray_hit hit;
        KB_TRY(kb_index_closest_hit(((searcher *)state)->index, &ray, &hit));
        hits->distance[i] = hit.distance;
    }
    return KB_OK;
}

static kb_status any_hits(void *state, const kb_rays *rays, bool *blocked) {
    for (uint32_t i = 0; i < rays->count; i++) {
        kb_ray_def ray = ray_at(rays, i);
        KB_TRY(kb_index_any_hit(((searcher *)state)->index, &ray, &blocked[i]));
    }
    return KB_OK;
}

static kb_status set_bodies(void *state, const kb_kernel_bodies *bodies) {
    return kb_index_set_shapes(((searcher *)state)->index, &bodies->shapes);
}

static kb_status query(void *state, const kb_query *queries, uint32_t count, kb_overlaps *found) {
    searcher *self = state;
    KB_TRY(KB_RESET(&self->runtime, self->first, count + 1));
    self->bodies.count = 0;
    KB_PUSH(self->first) = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_overlaps one;
        KB_TRY(kb_index_query(self->index, &queries[i], 1, &one));
        KB_TRY(KB_APPEND(&self->runtime, self->bodies, one.bodies, one.first[1]));
        KB_PUSH(self->first) = self->bodies.count;
    }
    *found = (kb_overlaps){count, self->first.at, self->bodies.at};
    return KB_OK;
}

static const kb_kernel one_at_a_time = {
    .create = create,
    .destroy = destroy,
    .set_level = set_level,
    .closest_hits = closest_hits,
    .any_hits = any_hits,
    .set_bodies = set_bodies,
    .query = query,
};

#define DEFINE_LADDER(items, tuned, guest, why_tuned)                                              \
    const kb_variant kb_##items##_in_a_tree = {                                                    \
        .name = "tree",                                                                            \
        .why = "The obvious way: one search at a time, through a BVH, in scalar code.",            \
        .beside = &(tuned),                                                                        \
        .workload = &(const kb_workload){guest, .create = kb_host_scalar_search},                  \
        .kernel = &one_at_a_time,                                                                  \
        .is_exact = true,                                                                          \
    };                                                                                             \
    const kb_variant kb_##items##_in_wide_nodes = {                                                \
        .name = "wide-nodes",                                                                      \
        .why = "All of a node's children are tested in a few vector instructions.",                \
        .beside = &(tuned),                                                                        \
        .workload = &(const kb_workload){guest, .has_kernels = true, .create = kb_host_search},    \
        .kernel = &one_at_a_time,                                                                  \
        .is_exact = true,                                                                          \
    };                                                                                             \
    const kb_variant kb_tuned_##items = {                                                          \
        .name = KB_TUNED, .why = (why_tuned), .beside = &(tuned), .workload = &(tuned)}

#define WHY_RAYS "Rays go in batches, so that the cache misses of different rays overlap."

DEFINE_LADDER(queries, kb_overlap_query, KB_QUERY_GUEST,
              "Queries go in batches, which fill the lanes of the primitive tests.");
DEFINE_LADDER(closest_hits, kb_beams_level, KB_CLOSEST_HIT_GUEST, WHY_RAYS);
DEFINE_LADDER(any_hits, kb_beams_sight, KB_ANY_HIT_GUEST, WHY_RAYS);
