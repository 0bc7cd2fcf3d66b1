#include "beams/trials.h"

// Might a visibility ray of this length, from this ray's origin, reach the item?
typedef bool near_fn(const void *item, const kb_ray *ray, float length);

static bool solid_is_near(const void *item, const kb_ray *ray, float length) {
    const kb_solid *solid = item;
    kb_vec3 offset = kb_sub(ray->origin, solid->centre), half = kb_solid_half(solid);
    kb_vec3 gap = kb_sub(kb_abs(kb_to_local(kb_solid_axes(solid), offset)), half);
    float margin = (ray->slop + kb_magnitude(solid->centre) * KB_POSITION_SLOP) * KB_PROBE_SLOPS +
                   (kb_magnitude(offset) + kb_magnitude(half) + length) * KB_CULL_MARGIN;
    return !(kb_max(kb_max(gap.x, gap.y), gap.z) > length + margin);
}

static bool triangle_is_near(const void *item, const kb_ray *ray, float length) {
    const kb_triangle *triangle = item;
    kb_vec3 below =
        kb_sub(kb_lowest(kb_lowest(triangle->a, triangle->b), triangle->c), ray->origin);
    kb_vec3 above =
        kb_sub(ray->origin, kb_highest(kb_highest(triangle->a, triangle->b), triangle->c));
    kb_vec3 gap = kb_highest(below, above);
    float margin = ray->slop * KB_PROBE_SLOPS +
                   (kb_magnitude(kb_lowest(below, above)) + length) * KB_CULL_MARGIN;
    return kb_max(kb_max(gap.x, gap.y), gap.z) <= length + margin;
}

static inline uint32_t list(const kb_trial_setting *setting, const uint32_t *visits, uint32_t count,
                            kb_trials *trials, near_fn *is_near) {
    uint32_t taken = 0, listed = 0;
    for (; taken < count && listed < KB_TRIAL_STRIDE; taken++) {
        const kb_flight *flight = &setting->flights[kb_work_query(visits[taken])];
        uint32_t item_at = kb_work_target(visits[taken]) * KB_SOLID_FLOATS;
        bool looks = flight->ring > 0 &&
                     is_near((const float *)setting->items + item_at,
                             &setting->rays[flight->centre_at / KB_RAY_FLOATS], flight->radius);
        listed =
            kb_list_rays(trials, listed, flight->centre_at, 1 + (flight->ring << looks), item_at);
    }
    kb_close_trials(trials, listed);
    return taken;
}

uint32_t kb_list_trials_of_solids(const kb_trial_setting *setting, const uint32_t *visits,
                                  uint32_t count, kb_trials *trials) {
    return list(setting, visits, count, trials, solid_is_near);
}

uint32_t kb_list_trials_of_triangles(const kb_trial_setting *setting, const uint32_t *visits,
                                     uint32_t count, kb_trials *trials) {
    return list(setting, visits, count, trials, triangle_is_near);
}
