// Decides among the hits that the kernels report. No decision depends on the order of the reports.
#pragma once

#include "beams/rays.h"

// Each offers the `count` trials listed in `met` to their rays.
typedef void kb_offer_fn(kb_ray *rays, kb_flight *flights, const void *items, kb_trials *trials,
                         uint32_t count);
kb_offer_fn kb_offer_solids, kb_offer_triangles;

static inline void kb_forget_hits(kb_ray *ray) {
    ray->nearest.t = ray->nearest.key = ray->cleanest.key = INFINITY;
}

static inline bool kb_has_hit(const kb_ray *ray) {
    return ray->nearest.t < INFINITY;
}

// For a nearest hit on the very edge of a box's face: is the cleanest tied with it, or on a face
// that covers it? Then it is the buried side of a flush neighbour, and would throw the beam back.
bool kb_is_buried(const kb_ray *ray, const kb_solid *solids);

static inline const kb_hit *kb_chosen_hit(const kb_ray *ray, const kb_solid *solids) {
    bool buried = ray->nearest.key > ray->cleanest.key && kb_is_buried(ray, solids);
    return buried ? &ray->cleanest : &ray->nearest;
}
