#include "beams/thick.h"

#include "beams/hits.h"
#include <string.h>

static inline kb_beam_frame frame_of(kb_vec3 direction) {
    float level = direction.x * direction.x + direction.z * direction.z;
    kb_vec3 right = {direction.z, 0, -direction.x};
    if (level > KB_LEAST_SLOPE)
        right = kb_scale(right, 1 / sqrtf(level));
    else
        right = kb_magnitude(right) > 0 ? kb_normalize(right) : kb_v3(1, 0, 0);
    return (kb_beam_frame){right, kb_cross(direction, right)};
}

kb_beam_frame kb_frame_of(kb_vec3 direction) {
    return frame_of(direction);
}

static void space_ring(kb_ring *ring, uint32_t count) {
    ring->count = count;
    for (uint32_t i = 0; i < count; i++) {
        ring->cosine[i] = kb_cos_degrees(360.0F * (float)i / (float)count);
        ring->sine[i] = kb_sin_degrees(360.0F * (float)i / (float)count);
    }
}

// A row of a ray. Every CPU that has vectors has these, and a ring is a quarter of the work by
// rows.
typedef float row __attribute__((vector_size(16)));

static row row_of(kb_vec3 v, float fourth) {
    return (row){v.x, v.y, v.z, fourth};
}

static row get_row(const kb_ray *ray, size_t offset) {
    row value;
    memcpy(&value, (const char *)ray + offset, sizeof value);
    return value;
}

static void put_row(kb_ray *ray, size_t offset, row value) {
    memcpy((char *)ray + offset, &value, sizeof value);
}

#define GET(ray, field) get_row(ray, offsetof(kb_ray, field))
#define PUT(ray, field, value) put_row(ray, offsetof(kb_ray, field), value)

static void forget_hits(kb_ray *ray) {
    const row none = {INFINITY, INFINITY, 0, 0};
    PUT(ray, nearest.t, none);
    PUT(ray, cleanest.t, none);
}

static inline void make_looks(kb_flight *flight, kb_ray *rays, const kb_ring *ring,
                              const kb_beam_frame *frame) {
    // The fourth lane works out how fast each ray rises over the face just left.
    const row right = row_of(frame->right, kb_dot(frame->right, flight->mirror));
    const row up = row_of(frame->up, kb_dot(frame->up, flight->mirror));
    const row origin = GET(rays, origin), filter = GET(rays, skip);
    const float radius = flight->radius, lowest = -0.5F * flight->pad;
    const float range =
        radius + 2 * rays->slop; // a little long, so no ring ray starts on a surface
    const float heights[2] = {rays->height, INFINITY};
    const uint32_t skip = rays->skip;
    uint32_t dipping = 0;
    for (size_t i = ring->count; i-- > 0;) {
        row direction = right * ring->cosine[i] + up * ring->sine[i];
        // Under the face just left, which it must then be able to hit.
        uint32_t dips = direction[3] * radius < lowest;
        kb_ray *ray = &rays[1 + i];
        PUT(ray, origin, origin);
        PUT(ray, direction, direction);
        PUT(ray, skip, filter);
        ray->cutoff = range;
        ray->skip = skip | -dips;
        ray->height = heights[dips];
        ray->rise = direction[3];
        forget_hits(ray);
        dipping = 2 * dipping + dips;
    }
    flight->skip = skip;
    flight->blind = ~dipping;
    rays->skip = KB_NO_BODY; // for the probe
    flight->looking = true;
    flight->first_cast_at = flight->centre_at + KB_RAY_FLOATS;
    flight->cast_count = flight->ring;
    flight->limit = 0;
}

// The frames come first, in a loop short enough for their roots and divisions to overlap.
void kb_start_looking(kb_squad squad, kb_ring *ring) {
    kb_beam_frame frames[KB_MAX_PROBES];
    for (size_t i = 0; i < squad.count; i++)
        frames[i] = frame_of(kb_ray_at(squad.rays, squad.ray_at[i])->direction);
    for (size_t i = 0; i < squad.count; i++) {
        kb_flight *flight = &squad.flights[squad.numbers[i]];
        if (flight->ring == 0)
            continue;
        if (ring->count != flight->ring)
            space_ring(ring, flight->ring);
        make_looks(flight, kb_ray_at(squad.rays, squad.ray_at[i]), ring, &frames[i]);
    }
}

void kb_finish_looking(kb_flight *flight, kb_ray *rays) {
    const float radius = flight->radius, rise = rays->rise;
    const row origin = row_of(rays->origin, rays->height), direction = GET(rays, direction);
    const float slop = rays->slop + radius * KB_TRAVEL_SLOP;
    const row filter = GET(rays, skip);
    const uint32_t skip = rays->skip = flight->skip;
    kb_ray *ray = rays + 1;
    for (const kb_ray *look = rays + 1, *last = rays + flight->ring; look <= last; look++) {
        bool seen = !kb_has_hit(look);
        row outward = GET(look, direction);
        outward[3] = look->rise;
        row start = origin + outward * radius;
        PUT(ray, origin, start);
        PUT(ray, direction, direction);
        PUT(ray, skip, filter);
        ray->slop = slop;
        ray->skip = skip;
        ray->has_witness = ray->in_ring = true;
        ray->height = start[3];
        ray->rise = rise;
        forget_hits(ray);
        ray += seen;
    }
    flight->blind = 0;
    flight->looking = false;
    flight->first_cast_at = flight->centre_at;
    flight->cast_count = (uint32_t)(ray - rays);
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
