// What the wide kernels of beams share.
#pragma once

#include "beams/rays.h"
#include "geometry/solid_lanes.h"

// The row of a record that starts at a field.
#define KB_ROW_OF(records, type, field) ((float *)(records) + offsetof(type, field) / sizeof(float))

typedef struct kb_wide_ray {
    kb_wide3 origin, direction;
    kb_floats slop, cutoff;
} kb_wide_ray;

KB_INLINE kb_wide_ray kb_load_rays(const kb_ray *rays, const uint32_t *at) {
    kb_wide_ray ray;
    ray.origin = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), at, &ray.slop);
    ray.direction = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), at, &ray.cutoff);
    return ray;
}

// trials_simd.c gives the table in rays_simd.c its functions under these names.
kb_list_trials_fn KB_KERNELS(kb_list_thin_trials), KB_KERNELS(kb_list_trials_of_solids);
