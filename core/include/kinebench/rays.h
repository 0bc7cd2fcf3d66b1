// Plain rays: the closest hit, or whether there is any hit, on an index or in a world. A ray gives
// the same hit as the first segment of a thin beam. docs/mechanics.md has the exact rules.
//
// These calls allocate nothing on an index and do not change it. So any number of threads may cast
// at once, while no thread sets its shapes or meshes. A batch needs up to 128 KB of stack.
//
// A world brings its index up to date when it is searched, so one thread at a time may cast on it.
#pragma once

#include <kinebench/index.h>
#include <kinebench/world.h>

typedef struct kb_ray_def {
    kb_vec3 origin;
    kb_vec3 direction; // any length but 0
    float range;       // in metres; finite, and not negative
    uint32_t layers;   // a bit for each layer that the ray sees
    uint32_t skip;     // a body that the ray passes through, or KB_NO_BODY
} kb_ray_def;

// From the origin along +z: range 50, all layers, and no body skipped.
KB_API kb_ray_def kb_default_ray_def(void);

// A miss has the ray's range as its distance, a zero normal, KB_NO_BODY and KB_NO_TRIANGLE.
typedef struct kb_ray_hit {
    float distance; // in metres
    kb_vec3 normal; // of length 1; it faces the ray
    uint32_t body;
    uint32_t triangle; // its index in its mesh; KB_NO_TRIANGLE on any other shape
} kb_ray_hit;

// A batch of rays: the fields of kb_ray_def as SoA columns, which need no alignment or padding.
typedef struct kb_rays {
    uint32_t count;
    const float *origin[3], *direction[3];
    const float *range;
    const uint32_t *layers; // NULL: all layers
    const uint32_t *skip;   // NULL: no body
    // False casts on the calling thread, and never touches the runtime's scheduler. True shares the
    // batch among the scheduler's threads, so its rules apply: a kb_pool takes calls from its own
    // jobs, and from one outside thread at a time.
    bool parallel;
} kb_rays;

// Where the hits of a batch go: the fields of kb_ray_hit as SoA columns, with room for every ray.
// A column that is NULL is not written.
typedef struct kb_ray_hits {
    float *distance;
    float *normal[3];
    uint32_t *body, *triangle;
} kb_ray_hits;

// A bad ray gives KB_INVALID_ARGUMENT, or KB_OVER_LIMIT for an origin past KB_MAX_COORDINATE. The
// status is that of the first bad ray, and the outputs are then unspecified.

KB_API kb_status kb_index_closest_hits(const kb_index *index, const kb_rays *rays,
                                       const kb_ray_hits *hits);
// blocked[i] says whether ray i has a closest hit. The search stops at the first hit that it finds.
KB_API kb_status kb_index_any_hits(const kb_index *index, const kb_rays *rays, bool *blocked);
KB_API kb_status kb_index_closest_hit(const kb_index *index, const kb_ray_def *ray,
                                      kb_ray_hit *hit);
KB_API kb_status kb_index_any_hit(const kb_index *index, const kb_ray_def *ray, bool *blocked);

// These see the living bodies as they are now. They leave the results of other searches valid.
KB_API kb_status kb_world_closest_hits(kb_world *world, const kb_rays *rays,
                                       const kb_ray_hits *hits);
KB_API kb_status kb_world_any_hits(kb_world *world, const kb_rays *rays, bool *blocked);
KB_API kb_status kb_world_closest_hit(kb_world *world, const kb_ray_def *ray, kb_ray_hit *hit);
KB_API kb_status kb_world_any_hit(kb_world *world, const kb_ray_def *ray, bool *blocked);
