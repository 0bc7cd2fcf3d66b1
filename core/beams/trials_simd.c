// Turns the walk's visits into trials, with a visit in each lane.
#include "beams/ray_lanes.h"
#include "beams/trials.h"

uint32_t KB_KERNELS(kb_list_thin_trials)(const kb_trial_setting *setting, const uint32_t *visits,
                                         uint32_t count, kb_trials *trials) {
    (void)setting;
    count = kb_min_u32(count, KB_TRIAL_STRIDE);
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints visit = kb_load_ints(visits + i);
        kb_store_ints(trials->ray_at + i, (visit >> KB_WORK_SHIFT) * (uint32_t)KB_RAY_FLOATS);
        kb_store_ints(trials->item_at + i, (visit & KB_WORK_TARGET) * (uint32_t)KB_SOLID_FLOATS);
    }
    return trials->count = count;
}

// Seen along a beam, a box is a hexagon: three strips that cross. A sphere is a disc.
typedef struct outline {
    kb_wide3 centre;
    kb_wide3 across[3];
    kb_floats reach[3];
    kb_floats radius_squared; // infinite for a box
} outline;

KB_INLINE outline outline_of(const kb_wide_solid *solid, kb_wide3 direction, kb_floats margin) {
    const kb_wide3 axes[3] = {solid->axes.x, solid->axes.y, solid->axes.z};
    const kb_floats half[3] = {solid->half.x, solid->half.y, solid->half.z};
    const kb_floats d[3] = {kb_approximate_dot(axes[0], direction),
                            kb_approximate_dot(axes[1], direction),
                            kb_approximate_dot(axes[2], direction)};
    kb_floats radius = half[0] + margin;
    outline o = {.centre = solid->centre,
                 .radius_squared = kb_select(kb_has_tag(solid->tag, KB_SOLID_SPHERE),
                                             radius * radius, kb_splat(INFINITY))};
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        o.across[i] = kb_wide_sub(kb_wide_scale(axes[j], d[k]), kb_wide_scale(axes[k], d[j]));
        o.reach[i] = kb_approximate_multiply_add(
            half[j], kb_lanes_abs(d[k]),
            kb_approximate_multiply_add(half[k], kb_lanes_abs(d[j]), margin));
    }
    return o;
}

KB_INLINE kb_mask passes_by(const outline *o, kb_wide3 origin) {
    kb_wide3 offset = kb_wide_sub(origin, o->centre);
    kb_wide3 w = {kb_approximate_dot(offset, o->across[0]),
                  kb_approximate_dot(offset, o->across[1]),
                  kb_approximate_dot(offset, o->across[2])};
    return kb_or(kb_or(kb_greater(kb_lanes_abs(w.x), o->reach[0]),
                       kb_greater(kb_lanes_abs(w.y), o->reach[1])),
                 kb_or(kb_greater(kb_lanes_abs(w.z), o->reach[2]),
                       kb_greater(kb_approximate_dot(w, w), o->radius_squared)));
}

// As solid_is_near in trials.c.
KB_INLINE kb_mask is_far(const kb_wide_solid *solid, kb_wide3 offset, kb_floats length) {
    kb_wide3 local = {kb_approximate_dot(solid->axes.x, offset),
                      kb_approximate_dot(solid->axes.y, offset),
                      kb_approximate_dot(solid->axes.z, offset)};
    kb_wide3 gap = kb_wide_sub(kb_wide_abs(local), solid->half);
    return kb_greater(kb_lanes_max(kb_lanes_max(gap.x, gap.y), gap.z), length);
}

// Most rays of a thick beam miss a solid whose bounds the beam touches. They are parallel, so one
// outline tells which, for a fraction of the exact test's price.
uint32_t KB_KERNELS(kb_list_trials_of_solids)(const kb_trial_setting *setting,
                                              const uint32_t *visits, uint32_t count,
                                              kb_trials *trials) {
    uint32_t taken = 0, listed = 0;
    for (; taken < count && listed < KB_TRIAL_STRIDE; taken += KB_LANES) {
        kb_ints visit = kb_load_ints(visits + taken);
        kb_ints item_at = (visit & KB_WORK_TARGET) * (uint32_t)KB_SOLID_FLOATS;
        uint32_t flight_at[KB_LANES], solid_at[KB_LANES], centre_at[KB_LANES];
        kb_store_offsets(flight_at, (visit >> KB_WORK_SHIFT) * (uint32_t)KB_FLIGHT_FLOATS);
        kb_store_offsets(solid_at, item_at);
        kb_floats search[4], rays[4];
        kb_load_rows(KB_ROW_OF(setting->flights, kb_flight, centre_at), flight_at, rays);
        kb_ints ray_at = (kb_ints)rays[0], ring = (kb_ints)rays[1],
                unseen = (kb_ints)rays[2]; // its low half
        kb_store_offsets(centre_at, ray_at);
        kb_load_rows(KB_ROW_OF(setting->flights, kb_flight, horizon), flight_at, search);
        kb_wide_solid solid = kb_load_solids(setting->items, solid_at);
        kb_wide_ray ray = kb_load_rays(setting->rays, centre_at);

        kb_wide3 offset = kb_wide_sub(ray.origin, solid.centre);
        kb_floats radius = search[3];
        kb_floats margin =
            (ray.slop + kb_wide_magnitude(solid.centre) * KB_POSITION_SLOP) * KB_PROBE_SLOPS +
            (kb_wide_magnitude(offset) + kb_wide_magnitude(solid.half) + radius) * KB_CULL_MARGIN;
        kb_mask casting = kb_first_lanes(count - taken);
        uint32_t near = kb_mask_bits(kb_and_not(casting, is_far(&solid, offset, radius + margin)));
        outline o = outline_of(&solid, ray.direction, margin);
        // A lane that has no more rays reads on into another flight's, or the batch's slack.
        for (size_t n = 1;; n++, unseen >>= 1, ray_at += (uint32_t)KB_RAY_FLOATS) {
            kb_mask wanted = kb_and(casting, kb_share_no_bits(unseen, kb_splat_int(1)));
            wanted = kb_and_not(wanted, passes_by(&o, ray.origin));
            kb_append_few(trials->ray_at + listed, wanted, ray_at);
            kb_append_few(trials->item_at + listed, wanted, item_at);
            listed += kb_count(wanted);
            casting = kb_and_not(casting, kb_ints_less(ring, kb_splat_int((uint32_t)n)));
            if (!kb_any(casting))
                break;
            ray.origin = kb_wide_load_rows(KB_ROW_OF(setting->rays + n, kb_ray, origin), centre_at,
                                           &ray.slop);
        }
        for (; near; near &= near - 1) {
            uint32_t lane = (uint32_t)__builtin_ctz(near);
            const kb_flight *flight = &setting->flights[kb_work_query(visits[taken + lane])];
            listed = kb_list_rays(trials, listed, kb_first_look_at(flight), flight->ring,
                                  solid_at[lane]);
        }
    }
    kb_close_trials(trials, listed);
    return kb_min_u32(taken, count);
}
