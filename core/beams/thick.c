#include "beams/thick.h"

#include "beams/hits.h"
#include <string.h>

kb_beam_frame kb_frame_of(kb_vec3 direction) {
    float level = direction.x * direction.x + direction.z * direction.z;
    kb_vec3 right = {direction.z, 0, -direction.x};
    if (level > KB_LEAST_SLOPE)
        right = kb_scale(right, 1 / sqrtf(level));
    else
        right = kb_magnitude(right) > 0 ? kb_normalize(right) : kb_v3(1, 0, 0);
    return (kb_beam_frame){right, kb_cross(direction, right)};
}

static void space_ring(kb_ring *ring, uint32_t count) {
    ring->count = count;
    for (uint32_t i = 0; i < count; i++) {
        ring->cosine[i] = kb_cos_degrees(360.0F * (float)i / (float)count);
        ring->sine[i] = kb_sin_degrees(360.0F * (float)i / (float)count);
    }
}

void kb_start_looking(kb_flight *flight, kb_ray *rays, kb_ring *ring) {
    uint32_t count = flight->ring;
    if (ring->count != count)
        space_ring(ring, count);
    kb_beam_frame frame = kb_frame_of(rays->direction);
    float right_rise = kb_dot(frame.right, flight->mirror),
          up_rise = kb_dot(frame.up, flight->mirror);
    float radius = flight->radius, lowest = -0.5F * flight->pad;
    float range = radius + 2 * rays->slop; // a little long, so that no ring ray starts on a surface
    uint32_t skip = rays->skip;
    const float heights[2] = {rays->height, INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        float cosine = ring->cosine[i], sine = ring->sine[i];
        float rise = right_rise * cosine + up_rise * sine;
        bool dips =
            rise * radius < lowest; // under the face just left, which it must then be able to hit
        kb_ray *ray = &rays[1 + i];
        memcpy(ray, rays, offsetof(kb_ray, height));
        ray->direction = kb_add_scaled(kb_scale(frame.right, cosine), frame.up, sine);
        ray->cutoff = range;
        ray->skip = skip | -(uint32_t)dips;
        ray->height = heights[dips];
        ray->rise = rise;
        kb_forget_hits(ray);
    }
    flight->skip = skip;
    rays->skip = KB_NO_BODY; // for the probe
    flight->looking = true;
    flight->first_cast_at = flight->centre_at + KB_RAY_FLOATS;
    flight->cast_count = flight->ring;
    flight->limit = 0;
}

void kb_finish_looking(kb_flight *flight, kb_ray *rays) {
    rays->skip = flight->skip;
    const kb_vec3 origin = rays->origin;
    const float radius = flight->radius, height = rays->height, rise = rays->rise;
    const float slop = rays->slop + radius * KB_TRAVEL_SLOP;
    kb_ray *ray = rays + 1;
    for (const kb_ray *look = rays + 1, *last = rays + flight->ring; look <= last; look++) {
        bool seen = !kb_has_hit(look);
        kb_vec3 start = kb_add_scaled(origin, look->direction, radius);
        ray->height = height + look->rise * radius;
        ray->rise = rise;
        memcpy(ray, rays, offsetof(kb_ray, height));
        ray->origin = start;
        ray->slop = slop;
        ray->has_witness = ray->in_ring = true;
        kb_forget_hits(ray);
        ray += seen;
    }
    flight->looking = false;
    flight->first_cast_at = flight->centre_at;
    flight->cast_count = (uint16_t)(ray - rays);
    flight->limit = flight->range;
}

// No distance here is negative, so their bits are in the same order as they are. Comparing those
// makes the compiler choose without a branch, and which ray is nearest is a coin toss.
bool kb_elect_ray(kb_flight *flight, kb_ray *rays, const kb_solid *solids) {
    const uint32_t count = flight->cast_count, none = kb_float_bits(INFINITY);
    uint32_t distances[KB_MAX_RAYS];
    uint64_t nearest = UINT64_MAX; // a distance, then its ray
    for (uint32_t i = 0; i < count; i++) {
        distances[i] =
            rays[i].lost ? none : kb_float_bits(fabsf(kb_chosen_hit(&rays[i], solids)->t));
        uint64_t entry = (uint64_t)distances[i] << 32 | i;
        nearest = entry < nearest ? entry : nearest;
    }
    if (nearest >> 32 == none) {
        flight->limit = flight->range;
        return flight->horizon >= flight->limit;
    }
    const kb_hit *best = kb_chosen_hit(&rays[(uint32_t)nearest], solids);
    uint32_t tied = kb_float_bits(best->t + 2 * best->pad), limit = tied, winner = 0;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t in_play = -(uint32_t)(kb_float_bits(fabsf(rays[i].nearest.t)) <= tied);
        limit = kb_max_u32(limit, kb_float_bits(fabsf(rays[i].cleanest.key)) & in_play);
        winner = distances[i] <= tied ? i : winner;
    }
    flight->limit = kb_min(kb_bits_float(limit), flight->range);
    if (flight->horizon < flight->limit)
        return false;
    const kb_vec3 witnesses[2] = {flight->witness, rays[winner].origin};
    flight->witness = witnesses[winner > 0];
    rays[0] = rays[winner];
    rays[0].in_ring = false;
    return true;
}
