// Decides among the hits that the kernels report. No decision depends on the order of the reports.
#pragma once

#include "beams/rays.h"

// Each offers the `count` trials listed in `met` to their rays.
typedef void kb_offer_fn(kb_ray *rays, const kb_flight *flights, const void *items,
                         const kb_trials *trials, uint32_t count);
kb_offer_fn kb_offer_solids, kb_offer_triangles;

static inline void kb_forget_hits(kb_ray *ray) {
    ray->nearest.t = ray->cleanest.t = ray->cleanest.key = INFINITY;
    ray->nearest.body = ray->cleanest.body = KB_NO_BODY;
}

static inline bool kb_has_hit(const kb_ray *ray) {
    return ray->nearest.body != KB_NO_BODY;
}

// The nearest hit, unless that is on the very edge of a face and another face is hit squarely
// within a pad of it. Such an edge is the buried side of a flush neighbour, and would throw the
// beam back.
static inline const kb_hit *kb_chosen_hit(const kb_ray *ray) {
    bool buried = kb_has_hit(ray) && ray->nearest.key > ray->cleanest.key &&
                  kb_dot(ray->nearest.normal, ray->cleanest.normal) < 0.999F;
    return buried ? &ray->cleanest : &ray->nearest;
}
