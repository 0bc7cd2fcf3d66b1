// rays_scalar.c, with a flight or a trial in each lane. That file explains the formulas.
#include "beams/ray_lanes.h"

typedef struct wide_hit {
    kb_mask met;
    kb_wide3 normal;
    kb_floats t, key, pad;
} wide_hit;

KB_INLINE kb_floats inverse_slope(kb_floats direction) {
    return 1.0F / kb_lanes_max(kb_lanes_abs(direction), kb_splat(KB_LEAST_SLOPE));
}

static void aim(kb_squad squad, kb_ball scenery, kb_traversal_ray *probes) {
    for (uint32_t i = 0; i < squad.count; i += KB_LANES) {
        uint32_t flight_at[KB_LANES], probe_at[KB_LANES];
        kb_store_offsets(flight_at, kb_load_ints(squad.numbers + i) * (uint32_t)KB_FLIGHT_FLOATS);
        kb_store_offsets(probe_at, kb_load_ints(squad.numbers + i) * (uint32_t)KB_PROBE_FLOATS);
        kb_wide_ray ray = kb_load_rays(squad.rays, squad.ray_at + i);
        kb_floats search[4], filter[4];
        kb_load_rows(KB_ROW_OF(squad.rays, kb_ray, skip), squad.ray_at + i, filter);
        kb_load_rows(KB_ROW_OF(squad.flights, kb_flight, horizon), flight_at, search);
        kb_floats from = search[0], limit = search[2], radius = search[3];

        kb_floats past =
            kb_wide_length(kb_wide_sub(ray.origin, kb_wide_splat(scenery.centre))) + scenery.radius;
        kb_floats window = kb_lanes_max(search[1], past * KB_LEAST_WINDOW_SHARE);
        kb_floats to = kb_lanes_min(from + window, limit);
        search[0] = kb_select(kb_greater(to, past + radius), kb_splat(INFINITY), to);
        search[1] = window * KB_WINDOW_GROWTH;
        kb_store_rows(KB_ROW_OF(squad.flights, kb_flight, horizon), flight_at, search);

        kb_floats margin = radius + ray.slop * KB_PROBE_SLOPS + (to + radius) * KB_PROBE_MARGIN;
        kb_wide3 d = ray.direction, o = ray.origin;
        kb_wide3 size = {inverse_slope(d.x), inverse_slope(d.y), inverse_slope(d.z)};
        kb_wide3 inverse = {kb_flip(size.x, d.x), kb_flip(size.y, d.y), kb_flip(size.z, d.z)};
        kb_wide3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
        kb_wide_store_rows(KB_ROW_OF(probes, kb_traversal_ray, inverse), probe_at, inverse, from);
        kb_wide_store_rows(KB_ROW_OF(probes, kb_traversal_ray, low_bias), probe_at,
                           kb_wide_add_scaled(bias, inverse, margin), to);
        kb_wide_store_rows(KB_ROW_OF(probes, kb_traversal_ray, high_bias), probe_at,
                           kb_wide_add_scaled(bias, inverse, -margin), filter[0]);
    }
}

KB_INLINE wide_hit meet_spheres(const kb_wide_ray *ray, const kb_wide_solid *sphere,
                                kb_wide3 offset, kb_floats slop) {
    const kb_floats zero = kb_splat(0);
    kb_floats radius = sphere->half.x;
    kb_floats along = -kb_wide_dot(offset, ray->direction);
    kb_wide3 closest = kb_wide_add_scaled(offset, ray->direction, along);
    kb_floats rest = -kb_wide_dot(closest, ray->direction);
    closest = kb_wide_add_scaled(closest, ray->direction, rest);
    kb_floats half_chord_squared = radius * radius - kb_wide_dot(closest, closest);
    kb_floats half_chord = kb_sqrt(kb_lanes_abs(half_chord_squared));
    kb_floats t = along + rest - half_chord;
    return (wide_hit){
        .met = kb_and(kb_greater(along, zero), kb_greater_equal(half_chord_squared, zero)),
        .normal = kb_wide_scale(kb_wide_add_scaled(closest, ray->direction, -half_chord),
                                inverse_slope(radius)),
        .t = t,
        .key = t,
        .pad = slop + (radius + along) * KB_TRAVEL_SLOP,
    };
}

typedef struct slab {
    kb_floats slope, entry, touch, clear, exit;
} slab;

KB_INLINE slab cross_slab(kb_floats origin, kb_floats direction, kb_floats half, kb_floats pad) {
    kb_floats slope = kb_lanes_abs(direction), inverse = inverse_slope(direction);
    kb_floats at = kb_flip(origin, direction);
    kb_floats entry = (-half - at) * inverse, slack = pad * inverse;
    kb_mask parallel = kb_less(slope, kb_splat(KB_PARALLEL));
    return (slab){slope, kb_select(parallel, entry - slack, entry), entry - slack,
                  kb_select(parallel, entry - slack, entry + slack), (half - at) * inverse + slack};
}

KB_INLINE kb_floats opposition(slab s, kb_floats tied) {
    return kb_select(kb_greater_equal(s.entry, tied), s.slope, kb_splat(-1));
}

KB_INLINE kb_wide3 against(kb_wide3 normal, kb_floats heading) {
    return (kb_wide3){kb_flip(normal.x, -heading), kb_flip(normal.y, -heading),
                      kb_flip(normal.z, -heading)};
}

KB_INLINE wide_hit meet_boxes(const kb_wide_ray *ray, const kb_wide_solid *box, kb_wide3 offset,
                              kb_floats slop) {
    kb_wide3 o = kb_wide_to_local(box->axes, offset);
    kb_wide3 d = kb_wide_to_local(box->axes, ray->direction);
    kb_floats mixed = (kb_wide_magnitude(offset) + kb_wide_magnitude(box->half)) * KB_LOCAL_SLOP;
    slop = kb_select(kb_has_tag(box->tag, KB_SOLID_TURNED), slop + mixed, slop);
    kb_wide3 pad =
        kb_wide_add_scaled((kb_wide3){slop, slop, slop}, kb_wide_add(kb_wide_abs(o), box->half),
                           kb_splat(KB_LOCAL_SLOP));
    slab x = cross_slab(o.x, d.x, box->half.x, pad.x);
    slab y = cross_slab(o.y, d.y, box->half.y, pad.y);
    slab z = cross_slab(o.z, d.z, box->half.z, pad.z);
    kb_floats t = kb_lanes_max(kb_lanes_max(x.entry, y.entry), z.entry);
    kb_floats exit = kb_lanes_min(kb_lanes_min(x.exit, y.exit), z.exit);

    kb_floats touch = kb_lanes_max(kb_lanes_max(x.touch, y.touch), z.touch);

    kb_floats tied = t - kb_lanes_abs(t) * KB_LOCAL_SLOP;
    kb_mask on_y = kb_greater(opposition(y, tied), opposition(x, tied));
    kb_mask on_z =
        kb_greater(opposition(z, tied), kb_lanes_max(opposition(x, tied), opposition(y, tied)));
    kb_wide3 axis =
        kb_wide_select(on_z, box->axes.z, kb_wide_select(on_y, box->axes.y, box->axes.x));
    kb_floats clear = kb_select(on_z, kb_lanes_max(x.clear, y.clear),
                                kb_lanes_max(kb_select(on_y, x.clear, y.clear), z.clear));
    return (wide_hit){
        .met = kb_less_equal(kb_lanes_max(touch, kb_splat(0)), exit),
        .normal = against(axis, kb_select(on_z, d.z, kb_select(on_y, d.y, d.x))),
        .t = kb_lanes_min(t, exit),
        .key = kb_lanes_max(kb_lanes_min(t, exit), clear),
        .pad = kb_select(on_z, pad.z, kb_select(on_y, pad.y, pad.x)),
    };
}

KB_INLINE uint32_t *record(kb_trials *trials, uint32_t *end, uint32_t i, uint32_t count,
                           wide_hit hit, kb_ints item, kb_ints body) {
    static const uint32_t at[KB_MAX_LANES] = {0,  8,  16, 24, 32, 40,  48,  56,
                                              64, 72, 80, 88, 96, 104, 112, 120};
    _Static_assert(KB_HIT_FLOATS == 8, "the offsets above");
    const kb_floats rest[4] = {hit.t, hit.key, hit.pad, (kb_floats)item};
    kb_wide_store_rows(KB_ROW_OF(trials->hits + i, kb_hit, normal), at, hit.normal,
                       (kb_floats)body);
    kb_store_rows(KB_ROW_OF(trials->hits + i, kb_hit, t), at, rest);
    return kb_append(end, kb_and(hit.met, kb_first_lanes(count - i)), kb_lane_numbers() + i);
}

// Every lane is tried as both shapes: that costs less than sorting the trials by shape.
static uint32_t try_solids(const kb_ray *rays, const void *items, kb_trials *trials) {
    uint32_t *end = trials->met, count = trials->count;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_wide_ray ray = kb_load_rays(rays, trials->ray_at + i);
        kb_wide_solid solid = kb_load_solids(items, trials->item_at + i);
        kb_wide3 offset = kb_wide_sub(ray.origin, solid.centre);
        kb_floats slop = ray.slop + kb_wide_magnitude(solid.centre) * KB_POSITION_SLOP;
        wide_hit sphere = meet_spheres(&ray, &solid, offset, slop);
        wide_hit box = meet_boxes(&ray, &solid, offset, slop);

        kb_mask round = kb_has_tag(solid.tag, KB_SOLID_SPHERE);
        wide_hit hit = {kb_or(kb_and(round, sphere.met), kb_and_not(box.met, round)),
                        kb_wide_select(round, sphere.normal, box.normal),
                        kb_select(round, sphere.t, box.t), kb_select(round, sphere.key, box.key),
                        kb_select(round, sphere.pad, box.pad)};
        hit.key = kb_select(kb_greater(hit.t, kb_splat(0)), hit.key, kb_splat(KB_DELICATE));
        kb_ints body = kb_load_ints(trials->item_at + i) / (uint32_t)KB_SOLID_FLOATS;
        hit.met = kb_and(hit.met, kb_less_equal(hit.t, ray.cutoff));
        end = record(trials, end, i, count, hit, body, body);
    }
    return (uint32_t)(end - trials->met);
}

KB_INLINE kb_mask passes_through(kb_wide3 d, kb_wide3 a, kb_wide3 b, kb_wide3 c) {
    const kb_floats zero = kb_splat(0);
    kb_wide3 across = kb_wide_select(kb_greater(kb_lanes_abs(d.x), kb_lanes_abs(d.z)),
                                     (kb_wide3){-d.y, d.x, zero}, (kb_wide3){zero, -d.z, d.y});
    kb_wide3 up = kb_wide_cross(d, across);
    kb_floats ax = kb_wide_dot(a, across), bx = kb_wide_dot(b, across), cx = kb_wide_dot(c, across);
    kb_floats ay = kb_wide_dot(a, up), by = kb_wide_dot(b, up), cy = kb_wide_dot(c, up);
    kb_floats u = bx * cy - by * cx, v = cx * ay - cy * ax, w = ax * by - ay * bx;
    return kb_or(kb_greater_equal(kb_lanes_min(kb_lanes_min(u, v), w), zero),
                 kb_less_equal(kb_lanes_max(kb_lanes_max(u, v), w), zero));
}

KB_INLINE kb_mask in_order(kb_wide3 a, kb_wide3 b) {
    return kb_and(kb_and(kb_less_equal(a.x, b.x), kb_less_equal(a.y, b.y)),
                  kb_less_equal(a.z, b.z));
}

KB_INLINE wide_hit meet_triangles(const kb_wide_ray *ray, kb_wide3 a, kb_wide3 b, kb_wide3 c,
                                  kb_wide3 normal) {
    kb_wide3 low = kb_wide_lowest(kb_wide_lowest(a, b), c);
    kb_wide3 high = kb_wide_highest(kb_wide_highest(a, b), c);
    kb_floats pad = 2.0F * ray->slop +
                    kb_lanes_max(kb_wide_magnitude(low), kb_wide_magnitude(high)) * KB_LOCAL_SLOP;
    low = kb_wide_sub(low, (kb_wide3){pad, pad, pad});
    high = kb_wide_add(high, (kb_wide3){pad, pad, pad});

    kb_floats slope = kb_wide_dot(ray->direction, normal), distance = kb_wide_dot(a, normal);
    kb_mask through = kb_and(kb_greater_equal(kb_lanes_abs(slope), kb_splat(KB_PARALLEL)),
                             passes_through(ray->direction, a, b, c));
    kb_floats t = kb_select(through, distance / slope, kb_splat(NAN));
    kb_wide3 start = kb_wide_splat(kb_v3(0, 0, 0)), point = kb_wide_scale(ray->direction, t);
    kb_mask starts_on_it = kb_and(kb_less_equal(kb_lanes_abs(distance), pad),
                                  kb_and(in_order(low, start), in_order(start, high)));
    kb_mask astray = kb_and_not(through, kb_and(in_order(low, point), in_order(point, high)));
    kb_mask delicate = kb_or(starts_on_it, astray);
    kb_mask in_range = kb_and(kb_greater_equal(t, kb_splat(0)), kb_less_equal(t, ray->cutoff));
    return (wide_hit){kb_or(delicate, in_range), against(normal, slope), t,
                      kb_select(delicate, kb_splat(KB_DELICATE), t), pad};
}

static uint32_t try_triangles(const kb_ray *rays, const void *items, kb_trials *trials) {
    uint32_t *end = trials->met, count = trials->count;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_wide_ray ray = kb_load_rays(rays, trials->ray_at + i);
        const uint32_t *at = trials->item_at + i;
        kb_floats body, unused;
        kb_wide3 a = kb_wide_load_rows(KB_ROW_OF(items, kb_triangle, a), at, &unused);
        kb_wide3 b = kb_wide_load_rows(KB_ROW_OF(items, kb_triangle, b), at, &body);
        kb_wide3 c = kb_wide_load_rows(KB_ROW_OF(items, kb_triangle, c), at, &unused);
        kb_wide3 normal = kb_wide_load_rows(KB_ROW_OF(items, kb_triangle, normal), at, &unused);
        wide_hit hit = meet_triangles(&ray, kb_wide_sub(a, ray.origin), kb_wide_sub(b, ray.origin),
                                      kb_wide_sub(c, ray.origin), normal);
        kb_ints number = kb_load_ints(at) / (uint32_t)KB_TRIANGLE_FLOATS;
        end = record(trials, end, i, count, hit, number + KB_TRIANGLE_MARK, (kb_ints)body);
    }
    return (uint32_t)(end - trials->met);
}

static void reflect(kb_squad squad) {
    const kb_floats zero = kb_splat(0);
    for (uint32_t i = 0; i < squad.count; i += KB_LANES) {
        const uint32_t *ray_at = squad.ray_at + i;
        uint32_t at[KB_LANES];
        kb_store_offsets(at, kb_load_ints(squad.numbers + i) * (uint32_t)KB_FLIGHT_FLOATS);
        kb_wide_ray ray = kb_load_rays(squad.rays, ray_at);
        kb_floats range, unused, hit[4];
        kb_wide3 normal =
            kb_wide_load_rows(KB_ROW_OF(squad.rays, kb_ray, nearest.normal), ray_at, &unused);
        kb_load_rows(KB_ROW_OF(squad.rays, kb_ray, nearest.t), ray_at, hit);
        kb_floats t = hit[0], pad = hit[2];
        kb_wide3 witness =
            kb_wide_load_rows(KB_ROW_OF(squad.flights, kb_flight, witness), at, &range);
        kb_wide3 mirror =
            kb_wide_load_rows(KB_ROW_OF(squad.flights, kb_flight, mirror), at, &unused);

        kb_wide3 point = kb_wide_add_scaled(ray.origin, ray.direction, t);
        kb_wide3 toward = kb_wide_sub(witness, point);
        kb_floats reach = kb_lanes_max(pad, kb_wide_magnitude(toward) * (1 / KB_LONGEST_SIDESTEP));
        kb_wide3 halfway = kb_wide_scale(ray.direction, t * -0.5F);
        kb_mask renewed =
            kb_or(kb_greater(t, pad * KB_LONG_SEGMENT),
                  kb_greater(kb_wide_dot(halfway, normal), kb_wide_dot(toward, normal)));
        toward = kb_wide_select(renewed, halfway, toward);
        witness = kb_wide_select(renewed, kb_wide_add(point, toward), witness);
        reach = kb_select(renewed, pad, reach);
        kb_floats clearance = kb_wide_dot(toward, normal);
        kb_floats share =
            kb_select(kb_greater(clearance, zero), pad / kb_lanes_max(clearance, reach), zero);
        kb_floats openness = 1.0F + kb_lanes_min(kb_wide_dot(normal, mirror), zero);
        kb_floats lift = (pad - clearance * share) * openness * KB_LIFT;
        kb_wide3 step = kb_wide_add_scaled(kb_wide_scale(toward, share), normal, lift);

        kb_wide3 turned =
            kb_wide_add_scaled(ray.direction, normal, kb_wide_dot(ray.direction, normal) * -2.0F);
        kb_wide3 direction = kb_wide_scale(turned, 1.0F / kb_wide_length(turned));
        kb_wide3 origin = kb_wide_add(point, step);
        kb_floats slop =
            kb_lanes_max(ray.slop, kb_lanes_max(kb_wide_magnitude(origin) * KB_POSITION_SLOP,
                                                t * KB_TRAVEL_SLOP));
        kb_floats left = range - t;
        range = kb_select(kb_greater(left, zero), left - kb_wide_dot(step, direction), zero);

        kb_wide_store_rows(KB_ROW_OF(squad.rays, kb_ray, origin), ray_at, origin, slop);
        kb_wide_store_rows(KB_ROW_OF(squad.rays, kb_ray, direction), ray_at, direction, range);
        const kb_floats climb[4] = {zero, kb_wide_dot(direction, normal), zero, zero};
        kb_store_rows(KB_ROW_OF(squad.rays, kb_ray, height), ray_at, climb);
        kb_wide_store_rows(KB_ROW_OF(squad.flights, kb_flight, witness), at, witness, range);
        kb_wide_store_rows(KB_ROW_OF(squad.flights, kb_flight, point), at, point, pad);
        kb_wide_store_rows(KB_ROW_OF(squad.flights, kb_flight, mirror), at, normal, pad);
    }
}

const kb_beam_kernels KB_KERNELS(kb_beam_kernels) = {
    .aim = aim,
    .list_thin_trials = KB_KERNELS(kb_list_thin_trials),
    .list_trials_of_solids = KB_KERNELS(kb_list_trials_of_solids),
    .try_solids = try_solids,
    .try_triangles = try_triangles,
    .reflect = reflect,
};
