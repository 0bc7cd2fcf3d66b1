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

// A row of a ray. Every CPU with vectors has these, and rows halve the work of making a ring.
typedef float row __attribute__((vector_size(16)));

static row row_of(kb_vec3 v, float fourth) {
    return (row){v.x, v.y, v.z, fourth};
}

static row get_row(const void *first_field) {
    row value;
    memcpy(&value, first_field, sizeof value);
    return value;
}

static void put_row(kb_ray *ray, size_t offset, row value) {
    memcpy((char *)ray + offset, &value, sizeof value);
}

static inline void make_ring(kb_flight *flight, kb_ray *rays, const kb_ring *ring,
                             const kb_beam_frame *frame) {
    // The fourth lane follows the height over the face just left.
    const row right = row_of(frame->right, kb_dot(frame->right, flight->mirror));
    const row up = row_of(frame->up, kb_dot(frame->up, flight->mirror));
    const row centre = row_of(rays->origin, rays->height);
    const row origin = get_row(rays),
              direction = get_row((char *)rays + offsetof(kb_ray, direction));
    const row filter = get_row((char *)rays + offsetof(kb_ray, skip));
    const float radius = flight->radius, lowest = -0.5F * flight->pad, rise = rays->rise;
    const float range = radius + 2 * rays->slop; // a little long, so no ray starts on a surface
    const float slop = rays->slop + radius * KB_TRAVEL_SLOP, heights[2] = {rays->height, INFINITY};
    const uint32_t skip = rays->skip;
    for (size_t i = 0, count = flight->ring; i < count; i++) {
        row outward = right * ring->cosine[i] + up * ring->sine[i], reach = outward * radius;
        row start = centre + reach;
        // Under the face just left, which it must then be able to hit.
        uint32_t dips = reach[3] < lowest;

        kb_ray *ray = &rays[1 + i], *look = ray + count;
        put_row(ray, offsetof(kb_ray, origin), start);
        put_row(ray, offsetof(kb_ray, direction), direction);
        put_row(ray, offsetof(kb_ray, skip), filter);
        ray->slop = slop;
        ray->has_witness = ray->in_ring = true;
        ray->height = start[3];
        ray->rise = rise;
        kb_forget_hits(ray);

        put_row(look, offsetof(kb_ray, origin), origin);
        put_row(look, offsetof(kb_ray, direction), outward);
        put_row(look, offsetof(kb_ray, skip), filter);
        look->cutoff = range;
        look->skip = skip | -dips;
        look->looking = true;
        look->height = heights[dips];
        look->rise = outward[3];
    }
    flight->unseen = 0;
    flight->cast_count = (uint16_t)(1 + flight->ring);
}

// The frames come first, in a loop short enough for their roots and divisions to overlap.
void kb_make_rings(kb_squad squad, kb_ring *ring) {
    kb_beam_frame frames[KB_MAX_TRAVERSAL_QUERIES];
    for (size_t i = 0; i < squad.count; i++)
        frames[i] = frame_of(kb_ray_at(squad.rays, squad.ray_at[i])->direction);
    for (size_t i = 0; i < squad.count; i++) {
        kb_flight *flight = &squad.flights[squad.numbers[i]];
        if (flight->ring == 0)
            continue;
        if (ring->count != flight->ring)
            space_ring(ring, flight->ring);
        make_ring(flight, kb_ray_at(squad.rays, squad.ray_at[i]), ring, &frames[i]);
    }
}

// No distance here is negative, so their bits are in the same order as they are. Comparing those
// makes the compiler choose without a branch, and which ray is nearest is a coin toss.
bool kb_elect_ray(kb_flight *flight, kb_ray *rays, const kb_solid *solids) {
    const uint32_t count = 1 + flight->ring, none = kb_float_bits(INFINITY);
    uint32_t distances[KB_MAX_RAYS];
    uint64_t nearest = UINT64_MAX; // a distance, then its ray
    for (uint32_t i = 0; i < count; i++) {
        uint32_t distance = kb_float_bits(fabsf(kb_chosen_hit(&rays[i], solids)->t));
        distances[i] = kb_max_u32(distance, none & -(uint32_t)rays[i].lost);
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
