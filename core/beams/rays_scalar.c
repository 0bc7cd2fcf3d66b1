#include "beams/trials.h"

static float steep_enough(float slope) {
    return copysignf(kb_max(fabsf(slope), KB_LEAST_SLOPE), slope);
}

static void aim(kb_squad squad, kb_ball scenery, kb_traversal_ray *probes) {
    for (uint32_t i = 0; i < squad.count; i++) {
        kb_flight *flight = &squad.flights[squad.numbers[i]];
        const kb_ray *ray = kb_ray_at(squad.rays, squad.ray_at[i]);
        float past = kb_length(kb_sub(ray->origin, scenery.centre)) + scenery.radius;
        float window = kb_max(flight->window, past * KB_LEAST_WINDOW_SHARE);
        float from = flight->horizon, to = kb_min(from + window, flight->limit);
        flight->horizon = to > past + flight->radius ? INFINITY : to;
        flight->window = window * KB_WINDOW_GROWTH;

        float margin =
            flight->radius + ray->slop * KB_PROBE_SLOPS + (to + flight->radius) * KB_PROBE_MARGIN;
        kb_vec3 d = ray->direction, o = ray->origin;
        kb_vec3 inverse = {1 / steep_enough(d.x), 1 / steep_enough(d.y), 1 / steep_enough(d.z)};
        kb_vec3 bias = {o.x * inverse.x, o.y * inverse.y, o.z * inverse.z};
        probes[squad.numbers[i]] = (kb_traversal_ray){
            .inverse = inverse,
            .low_bias = kb_add_scaled(bias, inverse, margin),
            .high_bias = kb_add_scaled(bias, inverse, -margin),
            .from = from,
            .to = to,
            .skip = ray->skip,
        };
    }
}

static uint32_t list_thin_trials(const kb_trial_setting *setting, const uint32_t *visits,
                                 uint32_t count, kb_trials *trials) {
    (void)setting;
    trials->count = kb_min_u32(count, KB_TRIAL_STRIDE);
    for (uint32_t i = 0; i < trials->count; i++) {
        trials->ray_at[i] = kb_work_query(visits[i]) * KB_RAY_FLOATS;
        trials->item_at[i] = kb_work_target(visits[i]) * KB_SOLID_FLOATS;
    }
    return trials->count;
}

// Works from the ray's closest approach to the centre. The textbook quadratic subtracts two squares
// of the distance, and so loses a small sphere that is far away.
static bool meet_sphere(const kb_ray *ray, const kb_solid *sphere, kb_hit *hit) {
    float radius = sphere->side[0].half;
    kb_vec3 offset = kb_sub(ray->origin, sphere->centre);
    float along = -kb_dot(offset, ray->direction);
    kb_vec3 closest = kb_add_scaled(offset, ray->direction, along);
    float rest = -kb_dot(closest, ray->direction); // what rounding left of `along`
    closest = kb_add_scaled(closest, ray->direction, rest);
    float half_chord_squared = radius * radius - kb_dot(closest, closest);
    if (!(along > 0 && half_chord_squared >= 0))
        return false;
    float half_chord = sqrtf(half_chord_squared);
    hit->t = along + rest - half_chord;
    hit->key = hit->t;
    hit->normal = kb_scale(kb_add_scaled(closest, ray->direction, -half_chord),
                           1 / kb_max(radius, KB_LEAST_SLOPE));
    hit->pad = ray->slop + kb_magnitude(sphere->centre) * KB_POSITION_SLOP +
               (radius + along) * KB_TRAVEL_SLOP;
    return true;
}

// The ray against the two faces on one of a box's axes, mirrored so that it moves toward +.
typedef struct slab {
    float slope, pad;
    float entry;
    float touch, clear; // a pad before the entry, and a pad past it
    float exit;         // a pad late
} slab;

static slab cross_slab(float origin, float direction, float half, float pad) {
    float slope = fabsf(direction), inverse = 1 / kb_max(slope, KB_LEAST_SLOPE);
    float at = signbit(direction) ? -origin : origin;
    float entry = (-half - at) * inverse, slack = pad * inverse;
    float exit = (half - at) * inverse + slack;
    if (slope < KB_PARALLEL) // either face may be the one that the ray lies in
        return (slab){slope, pad, entry - slack, entry - slack, entry - slack, exit};
    return (slab){slope, pad, entry, entry - slack, entry + slack, exit};
}

static bool meet_box(const kb_ray *ray, const kb_solid *box, kb_hit *hit) {
    kb_vec3 offset = kb_sub(ray->origin, box->centre);
    kb_vec3 o = kb_to_local(kb_solid_axes(box), offset);
    kb_vec3 d = kb_to_local(kb_solid_axes(box), ray->direction);
    kb_vec3 half = kb_solid_half(box), pad = kb_box_pads(ray, box, offset, o);
    const slab slabs[3] = {cross_slab(o.x, d.x, half.x, pad.x), cross_slab(o.y, d.y, half.y, pad.y),
                           cross_slab(o.z, d.z, half.z, pad.z)};
    float t = kb_max(kb_max(slabs[0].entry, slabs[1].entry), slabs[2].entry);
    float exit = kb_min(kb_min(slabs[0].exit, slabs[1].exit), slabs[2].exit);
    float touch = kb_max(kb_max(slabs[0].touch, slabs[1].touch), slabs[2].touch);
    if (!(kb_max(touch, 0) <= exit))
        return false;

    // Of the faces that are entered last, the one most opposed to the ray.
    float tied = t - fabsf(t) * KB_LOCAL_SLOP, opposition[3];
    for (int axis = 0; axis < 3; axis++)
        opposition[axis] = slabs[axis].entry >= tied ? slabs[axis].slope : -1;
    int face = opposition[1] > opposition[0];
    face = opposition[2] > opposition[face] ? 2 : face;

    float heading = face == 0 ? d.x : face == 1 ? d.y : d.z;
    hit->normal = kb_scale(box->side[face].axis, signbit(heading) ? 1 : -1);
    hit->t = kb_min(t, exit);
    hit->key = kb_max(hit->t, kb_max(slabs[(face + 1) % 3].clear, slabs[(face + 2) % 3].clear));
    hit->pad = slabs[face].pad;
    return true;
}

static uint32_t try_solids(const kb_ray *rays, const void *items, kb_trials *trials) {
    uint32_t met = 0;
    for (uint32_t i = 0; i < trials->count; i++) {
        const kb_ray *ray = &rays[trials->ray_at[i] / KB_RAY_FLOATS];
        uint32_t body = trials->item_at[i] / KB_SOLID_FLOATS;
        const kb_solid *solid = (const kb_solid *)items + body;
        kb_hit *hit = &trials->hits[i];
        bool meets =
            solid->tag & KB_SOLID_SPHERE ? meet_sphere(ray, solid, hit) : meet_box(ray, solid, hit);
        if (meets && hit->t <= ray->cutoff) {
            hit->key = hit->t > 0 ? hit->key : KB_DELICATE;
            hit->item = hit->body = body;
            trials->met[met++] = i;
        }
    }
    return met;
}

// Looks along the ray, and asks on which side of each edge it passes. Two triangles that share an
// edge compute the same two products for it, so no ray slips between them.
static bool passes_through(kb_vec3 d, kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    kb_vec3 across = fabsf(d.x) > fabsf(d.z) ? kb_v3(-d.y, d.x, 0) : kb_v3(0, -d.z, d.y);
    kb_vec3 up = kb_cross(d, across);
    float ax = kb_dot(a, across), bx = kb_dot(b, across), cx = kb_dot(c, across);
    float ay = kb_dot(a, up), by = kb_dot(b, up), cy = kb_dot(c, up);
    float u = bx * cy - by * cx, v = cx * ay - cy * ax, w = ax * by - ay * bx;
    return kb_min(kb_min(u, v), w) >= 0 || kb_max(kb_max(u, v), w) <= 0;
}

static bool in_view(const kb_triangle_view *view, kb_vec3 p) {
    return view->low.x <= p.x && view->low.y <= p.y && view->low.z <= p.z && p.x <= view->high.x &&
           p.y <= view->high.y && p.z <= view->high.z;
}

static bool meet_triangle(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit) {
    kb_vec3 a = kb_sub(triangle->a, ray->origin), b = kb_sub(triangle->b, ray->origin);
    kb_vec3 c = kb_sub(triangle->c, ray->origin);
    kb_triangle_view view = kb_view_triangle(ray, a, b, c);
    float slope = kb_dot(ray->direction, triangle->normal), distance = kb_dot(a, triangle->normal);
    bool through = fabsf(slope) >= KB_PARALLEL && passes_through(ray->direction, a, b, c);
    float t = through ? distance / slope : NAN;
    bool starts_on_it = fabsf(distance) <= view.pad && in_view(&view, kb_v3(0, 0, 0));
    bool astray = through && !in_view(&view, kb_scale(ray->direction, t));
    bool delicate = starts_on_it || astray;
    *hit = (kb_hit){.normal = kb_scale(triangle->normal, signbit(slope) ? 1 : -1),
                    .t = t,
                    .key = delicate ? KB_DELICATE : t,
                    .pad = view.pad};
    return delicate || (t >= 0 && t <= ray->cutoff);
}

static uint32_t try_triangles(const kb_ray *rays, const void *items, kb_trials *trials) {
    uint32_t met = 0;
    for (uint32_t i = 0; i < trials->count; i++) {
        const kb_ray *ray = &rays[trials->ray_at[i] / KB_RAY_FLOATS];
        uint32_t number = trials->item_at[i] / KB_TRIANGLE_FLOATS;
        const kb_triangle *triangle = (const kb_triangle *)items + number;
        kb_hit *hit = &trials->hits[i];
        if (meet_triangle(ray, triangle, hit)) {
            hit->item = number + KB_TRIANGLE_MARK;
            hit->body = triangle->body;
            trials->met[met++] = i;
        }
    }
    return met;
}

// The next segment starts a pad in front of the face. It gets there by stepping toward the witness,
// which is back along the path and so in the open. What that leaves to go, it goes along the
// normal, but less so the sharper the corner with the last face, whose wall it would enter.
static void reflect_flight(kb_flight *flight, kb_ray *ray) {
    const kb_hit *hit = &ray->nearest;
    kb_vec3 point = kb_add_scaled(ray->origin, ray->direction, hit->t);
    kb_vec3 toward = kb_sub(flight->witness, point);
    float reach = kb_max(hit->pad, kb_magnitude(toward) * (1 / KB_LONGEST_SIDESTEP));
    kb_vec3 halfway = kb_scale(ray->direction, hit->t * -0.5F);
    if (hit->t > hit->pad * KB_LONG_SEGMENT ||
        kb_dot(halfway, hit->normal) > kb_dot(toward, hit->normal)) {
        toward = halfway;
        flight->witness = kb_add(point, toward);
        reach = hit->pad;
    }
    float clearance = kb_dot(toward, hit->normal);
    float share = clearance > 0 ? hit->pad / kb_max(clearance, reach) : 0;
    float openness = 1 + kb_min(kb_dot(hit->normal, flight->mirror), 0);
    float lift = (hit->pad - clearance * share) * openness * KB_LIFT;
    kb_vec3 step = kb_add_scaled(kb_scale(toward, share), hit->normal, lift);

    kb_vec3 turned =
        kb_add_scaled(ray->direction, hit->normal, kb_dot(ray->direction, hit->normal) * -2);
    ray->direction = kb_scale(turned, 1 / kb_length(turned));
    ray->origin = kb_add(point, step);
    ray->slop = kb_max(
        ray->slop, kb_max(kb_magnitude(ray->origin) * KB_POSITION_SLOP, hit->t * KB_TRAVEL_SLOP));
    float left = flight->range - hit->t;
    ray->cutoff = flight->range = left > 0 ? left - kb_dot(step, ray->direction) : 0;
    flight->point = point;
    flight->pad = hit->pad;
    flight->mirror = hit->normal;
    ray->height = 0;
    ray->rise = kb_dot(ray->direction, hit->normal);
}

static void reflect(kb_squad squad) {
    for (uint32_t i = 0; i < squad.count; i++)
        reflect_flight(&squad.flights[squad.numbers[i]], kb_ray_at(squad.rays, squad.ray_at[i]));
}

const kb_beam_kernels KB_KERNELS(kb_beam_kernels) = {
    .aim = aim,
    .list_thin_trials = list_thin_trials,
    .list_trials_of_solids = kb_list_trials_of_solids,
    .try_solids = try_solids,
    .try_triangles = try_triangles,
    .reflect = reflect,
};
