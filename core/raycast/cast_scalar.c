// Checks and loads a batch of rays, one at a time. cast_simd.c gives the same bits.
#include "raycast/cast.h"

static bool load_ray(const kb_ray_def *def, kb_ray *ray) {
    if (kb_check_ray(def) != KB_OK)
        return false;
    kb_set_ray(ray, def->origin, kb_normalize(def->direction), def->range, def->layers, def->skip);
    return true;
}

static bool load_rays(const kb_rays *from, uint32_t first, uint32_t count, kb_ray *rays) {
    for (uint32_t i = 0; i < count; i++) {
        const kb_ray_def def = kb_ray_def_at(from, first + i);
        if (!load_ray(&def, &rays[i]))
            return false;
    }
    return true;
}

const kb_cast_kernels KB_KERNELS(kb_cast_kernels) = {load_rays, load_ray};
