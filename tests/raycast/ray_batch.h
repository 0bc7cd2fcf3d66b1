// Casts one set of rays through every call that takes rays.
#pragma once

#include "support/oracle.h"
#include <kinebench/rays.h>

// Exactly one of the two is set.
typedef struct ray_target {
    kb_index *index;
    kb_world *world;
} ray_target;

kb_ray_def ray_of(kb_vec3 origin, kb_vec3 direction, float range);

// The columns end where their allocations do.
kb_rays make_rays(const kb_ray_def *defs, uint32_t count);
void free_rays(const kb_rays *rays);

// One batch of closest-hit rays.
void cast_batch(ray_target target, const kb_rays *rays, kb_ray_hit *hits);

// Batches and single calls, closest and any hits, and thin beams must all give exactly these hits.
void expect_hits(ray_target target, const kb_ray_def *defs, const kb_ray_hit *expected,
                 uint32_t count);

// With `moved`, each mesh is added somewhere else, and then moved to its pose. Of the solids, every
// second one is kinematic.
kb_world *make_world(const kb_runtime *runtime, const test_scene *scene, bool moved);
