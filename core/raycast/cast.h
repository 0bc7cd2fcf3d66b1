// The calls of kinebench/rays.h, on any scene. They check the rays, cast them by trace.h, and write
// the hits in their public form.
#pragma once

#include "raycast/ray.h"
#include <kinebench/rays.h>

typedef struct kb_cast_kernels {
    // Makes the records of `count` rays from `first` on, and up to a vector more. Returns false if
    // one of them is bad.
    bool (*load_rays)(const kb_rays *from, uint32_t first, uint32_t count, kb_ray *rays);
    // The same for one ray.
    bool (*load_ray)(const kb_ray_def *def, kb_ray *ray);
} kb_cast_kernels;

KB_DECLARE_KERNELS(kb_cast_kernels)

static inline kb_ray_def kb_ray_def_at(const kb_rays *rays, uint32_t i) {
    return (kb_ray_def){{rays->origin[0][i], rays->origin[1][i], rays->origin[2][i]},
                        {rays->direction[0][i], rays->direction[1][i], rays->direction[2][i]},
                        rays->range[i],
                        rays->layers ? rays->layers[i] : KB_ALL_LAYERS,
                        rays->skip ? rays->skip[i] : KB_NO_BODY};
}

static inline kb_status kb_check_ray(const kb_ray_def *def) {
    if (!kb_is_finite(def->direction) || kb_magnitude(def->direction) == 0 ||
        !kb_is_amount(def->range))
        return KB_INVALID_ARGUMENT;
    return kb_check_point(def->origin);
}

// The checks of a batch that need no look at its rays.
kb_status kb_check_ray_columns(const kb_rays *rays);

// Each casts closest-hit rays if the first of its two outputs is given, and else any-hit rays.
kb_status kb_cast_rays(const kb_runtime *runtime, const kb_scene *scene, const kb_rays *rays,
                       const kb_ray_hits *hits, bool *blocked);
kb_status kb_cast_ray(kb_isa isa, const kb_scene *scene, const kb_ray_def *def, kb_ray_hit *hit,
                      bool *blocked);
