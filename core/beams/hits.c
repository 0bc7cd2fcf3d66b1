#include "beams/hits.h"

// In pads. After a reflection, a ray this deep in a solid got there by rounding, and must turn
// back. Deeper, it has been inside from the start, and goes on ignoring the solid.
static const float rounding_depth = 16;

// On a tie: the face most opposed to the ray, then the body that comes first.
static bool wins_tie(const kb_ray *ray, const kb_hit *hit, const kb_hit *held) {
    float facing = kb_dot(ray->direction, hit->normal);
    float held_facing = kb_dot(ray->direction, held->normal);
    if (facing != held_facing)
        return facing < held_facing;
    return hit->body != held->body ? hit->body < held->body : hit->item < held->item;
}

// Hits come in no order, so whether one is better is a coin toss, and is settled without a branch.
static inline void keep_better(const kb_ray *ray, kb_hit *held, float held_rank, const kb_hit *hit,
                               float rank) {
    bool better = rank < held_rank;
    if (__builtin_expect(rank == held_rank, 0))
        better = wins_tie(ray, hit, held);
    const kb_hit *const choices[2] = {held, hit};
    *held = *choices[better];
}

static inline void hide_ring_ray(kb_ray *rays, kb_flight *flight, kb_ray *look) {
    kb_ray *hidden = look - flight->ring;
    uint64_t bit = UINT64_C(1) << (hidden - kb_ray_at(rays, flight->centre_at));
    flight->cast_count -= !(flight->unseen & bit);
    flight->unseen |= bit;
    hidden->lost = true;
}

static inline void offer(kb_ray *rays, kb_flight *flights, kb_ray *ray, const kb_hit *hit) {
    if (ray->looking) {
        hide_ring_ray(rays, &flights[ray->flight], ray);
        return;
    }
    keep_better(ray, &ray->nearest, ray->nearest.t, hit, hit->t);
    keep_better(ray, &ray->cleanest, ray->cleanest.key, hit, hit->key);
    ray->cutoff = kb_min(ray->cutoff, hit->key);
}

static bool sees(const kb_ray *ray, const kb_hit *hit, uint32_t layer) {
    bool skipped = hit->item == ray->skip || hit->body == ray->skip;
    return (ray->layers >> layer & 1) && !skipped;
}

static float height_over_mirror(const kb_flight *flight, kb_vec3 point) {
    return kb_dot(kb_sub(point, flight->point), flight->mirror);
}

static float top_over_plane(const kb_solid *solid, kb_vec3 point, kb_vec3 normal) {
    float reach =
        solid->tag & KB_SOLID_SPHERE
            ? solid->side[0].half
            : kb_dot(kb_abs(kb_to_local(kb_solid_axes(solid), normal)), kb_solid_half(solid));
    return kb_dot(kb_sub(solid->centre, point), normal) + reach;
}

// What lies wholly behind the face just left cannot be hit, but by a pad: it is a flush neighbour.
static bool solid_is_behind(const kb_ray *ray, const kb_flight *flight, const kb_solid *solid,
                            const kb_hit *hit) {
    float tolerance = 2 * (flight->pad + hit->pad);
    if (ray->height + hit->t * ray->rise > 2 * tolerance)
        return false;
    return top_over_plane(solid, flight->point, flight->mirror) <= tolerance;
}

bool kb_is_buried(const kb_ray *ray, const kb_solid *solids) {
    const kb_hit *edge = &ray->nearest, *face = &ray->cleanest;
    kb_vec3 point = kb_add_scaled(ray->origin, ray->direction, face->t);
    if (kb_dot(edge->normal, face->normal) >= 0.999F)
        return false;
    return face->t - edge->t <= face->pad ||
           top_over_plane(&solids[edge->body], point, face->normal) <= 2 * (edge->pad + face->pad);
}

// The kernel has checked that the ray heads for the centre's side.
static bool starts_on_sphere(const kb_ray *ray, const kb_solid *sphere, kb_hit *hit) {
    kb_vec3 offset = kb_sub(ray->origin, sphere->centre);
    hit->normal = kb_normalize(offset);
    float depth = sphere->side[0].half - kb_length(offset);
    return depth <= hit->pad * (ray->has_witness ? rounding_depth : 1);
}

// A ray in or on a box belongs to the nearest face, and hits it if it is heading in. The order of
// entry cannot tell: a ray that skims a face entered its slab long ago.
static bool starts_on_box(const kb_ray *ray, const kb_solid *box, kb_hit *hit) {
    kb_vec3 offset = kb_sub(ray->origin, box->centre);
    kb_vec3 pads = kb_box_pads(ray, box, offset, kb_to_local(kb_solid_axes(box), offset));
    const float pad[3] = {pads.x, pads.y, pads.z};
    float entry_depth = INFINITY, exit_depth = INFINITY, opposition = 0;
    for (int axis = 0; axis < 3; axis++) {
        float heading = kb_dot(box->side[axis].axis, ray->direction);
        if (fabsf(heading) < KB_PARALLEL)
            continue;
        kb_vec3 normal = kb_scale(box->side[axis].axis, heading < 0 ? 1 : -1);
        float out = kb_dot(normal, offset), depth = box->side[axis].half - out;
        exit_depth = kb_min(exit_depth, box->side[axis].half + out);
        if (depth < entry_depth || (depth == entry_depth && fabsf(heading) > opposition)) {
            entry_depth = depth;
            opposition = fabsf(heading);
            hit->normal = normal;
            hit->pad = pad[axis];
        }
    }
    if (ray->has_witness)
        return entry_depth <= exit_depth && entry_depth <= hit->pad * rounding_depth;
    return entry_depth < exit_depth && entry_depth <= hit->pad;
}

void kb_offer_solids(kb_ray *rays, kb_flight *flights, const void *items, kb_trials *trials,
                     uint32_t count) {
    for (uint32_t m = 0; m < count; m++) {
        kb_ray *ray = kb_ray_at(rays, trials->ray_at[trials->met[m]]);
        kb_hit *hit = &trials->hits[trials->met[m]];
        const kb_solid *solid = (const kb_solid *)items + hit->item;
        if (!sees(ray, hit, solid->tag & KB_SOLID_LAYER))
            continue;
        if (hit->key == KB_DELICATE) {
            hit->t = hit->key = 0;
            if (!(solid->tag & KB_SOLID_SPHERE ? starts_on_sphere : starts_on_box)(ray, solid, hit))
                continue;
        }
        if (!solid_is_behind(ray, &flights[ray->flight], solid, hit))
            offer(rays, flights, ray, hit);
    }
}

static bool triangle_is_behind(const kb_ray *ray, const kb_flight *flight,
                               const kb_triangle *triangle) {
    float highest = kb_max(
        height_over_mirror(flight, triangle->a),
        kb_max(height_over_mirror(flight, triangle->b), height_over_mirror(flight, triangle->c)));
    return ray->height < INFINITY && highest <= height_over_mirror(flight, ray->origin);
}

// A grazing ray's distance to a plane is mostly rounding. This keeps the hit within the triangle's
// bounds, where the walk expects it.
static bool keep_in_view(const kb_ray *ray, const kb_triangle *triangle, kb_hit *hit) {
    kb_triangle_view view =
        kb_view_triangle(ray, kb_sub(triangle->a, ray->origin), kb_sub(triangle->b, ray->origin),
                         kb_sub(triangle->c, ray->origin));
    const float low[3] = {view.low.x, view.low.y, view.low.z};
    const float high[3] = {view.high.x, view.high.y, view.high.z};
    const float direction[3] = {ray->direction.x, ray->direction.y, ray->direction.z};
    float entry = -INFINITY, exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float slope = fabsf(direction[axis]) > KB_LEAST_SLOPE ? direction[axis] : KB_LEAST_SLOPE;
        entry = kb_max(entry, kb_min(low[axis] / slope, high[axis] / slope));
        exit = kb_min(exit, kb_max(low[axis] / slope, high[axis] / slope));
    }
    hit->t = hit->key = kb_clamp(hit->t, entry, exit);
    return entry <= exit && hit->t >= 0 && hit->t <= ray->cutoff;
}

// A triangle has no inside to tell which side of it a ray is on, when rounding may have put the ray
// on the wrong one. The witness tells.
static bool settle_triangle(kb_ray *ray, const kb_flight *flight, const kb_triangle *triangle,
                            kb_hit *hit) {
    kb_vec3 offset = kb_sub(ray->origin, triangle->a);
    float height = kb_dot(offset, triangle->normal);
    float skin = ray->slop + kb_dot(kb_abs(offset), kb_abs(triangle->normal)) * KB_TRAVEL_SLOP;
    bool clear_and_leaving =
        fabsf(height) > skin && height * kb_dot(ray->direction, triangle->normal) > 0 &&
        height * kb_dot(kb_sub(flight->witness, triangle->a), triangle->normal) > 0;
    if (clear_and_leaving && !ray->in_ring)
        return false; // the usual case: a neighbour of the triangle just left
    if (kb_triangle_distance_squared(triangle, ray->origin) <= (double)hit->pad * hit->pad) {
        ray->lost |= ray->in_ring;
        if (!ray->has_witness && fabsf(height) <= skin)
            return false; // it was put on the surface, and leaves whichever way it points
        float side = kb_dot(kb_sub(flight->witness, triangle->a), triangle->normal);
        if (ray->has_witness && fabsf(side) > skin) {
            kb_vec3 normal = kb_scale(triangle->normal, side > 0 ? 1 : -1);
            if (kb_dot(ray->direction, normal) >= 0)
                return false;
            if (kb_dot(offset, normal) <= skin && !triangle_is_behind(ray, flight, triangle)) {
                hit->t = hit->key = 0;
                hit->normal = normal;
                return true;
            }
        }
    }
    return !isnan(hit->t) && keep_in_view(ray, triangle, hit);
}

void kb_offer_triangles(kb_ray *rays, kb_flight *flights, const void *items, kb_trials *trials,
                        uint32_t count) {
    for (uint32_t m = 0; m < count; m++) {
        kb_ray *ray = kb_ray_at(rays, trials->ray_at[trials->met[m]]);
        kb_hit *hit = &trials->hits[trials->met[m]];
        const kb_triangle *triangle = (const kb_triangle *)items + (hit->item - KB_TRIANGLE_MARK);
        if (sees(ray, hit, triangle->layer) &&
            (hit->key != KB_DELICATE || settle_triangle(ray, &flights[ray->flight], triangle, hit)))
            offer(rays, flights, ray, hit);
    }
}
