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

// Copies the fields before the hits.
static void copy_ray(kb_ray *to, const kb_ray *from) {
    memcpy(to, from, offsetof(kb_ray, lost) + sizeof(bool));
    kb_forget_hits(to);
}

void kb_start_looking(kb_flight *flight, kb_ray *rays, kb_ring *ring) {
    if (ring->count != flight->ring)
        space_ring(ring, flight->ring);
    kb_ray *centre = &rays[0];
    kb_beam_frame frame = kb_frame_of(centre->direction);
    for (uint32_t i = 0; i < flight->ring; i++) {
        kb_ray *ray = &rays[1 + i];
        kb_vec3 outward =
            kb_add_scaled(kb_scale(frame.right, ring->cosine[i]), frame.up, ring->sine[i]);
        copy_ray(ray, centre);
        ray->direction = outward;
        // A little long, so that no ring ray starts on a surface.
        ray->cutoff = flight->radius + 2 * centre->slop;
        // One that dips under the face just left must be able to hit it.
        bool dips = kb_dot(outward, flight->mirror) * flight->radius < -0.5F * flight->pad;
        ray->leaves_mirror = centre->leaves_mirror & !dips;
        ray->skip = centre->skip | (dips ? KB_NO_BODY : 0);
    }
    flight->skip = centre->skip;
    centre->skip = KB_NO_BODY; // for the probe
    flight->looking = true;
    flight->first_cast = flight->centre + 1;
    flight->cast_count = flight->ring;
    flight->limit = 0;
}

void kb_finish_looking(kb_flight *flight, kb_ray *rays) {
    kb_ray *centre = &rays[0];
    centre->skip = flight->skip;
    uint16_t count = 1;
    for (uint32_t i = 1; i <= flight->ring; i++) {
        bool seen = !kb_has_hit(&rays[i]);
        kb_vec3 start = kb_add_scaled(centre->origin, rays[i].direction, flight->radius);
        copy_ray(&rays[count], centre);
        rays[count].origin = start;
        rays[count].slop += flight->radius * KB_TRAVEL_SLOP;
        rays[count].has_witness = rays[count].in_ring = true;
        count += seen;
    }
    flight->looking = false;
    flight->first_cast = flight->centre;
    flight->cast_count = count;
    flight->limit = flight->range;
}

// Hits up to this far count as tied with the nearest of all the rays.
static float tie_limit(const kb_flight *flight, const kb_ray *rays, const kb_solid *solids) {
    float nearest = INFINITY, pad = 0;
    for (uint32_t i = 0; i < flight->cast_count; i++) {
        const kb_hit *hit = kb_chosen_hit(&rays[i], solids);
        float t = rays[i].lost ? INFINITY : hit->t;
        pad = t < nearest ? hit->pad : pad;
        nearest = kb_min(t, nearest);
    }
    return nearest + 2 * pad;
}

float kb_thick_limit(const kb_flight *flight, const kb_ray *rays, const kb_solid *solids) {
    float tied = tie_limit(flight, rays, solids), limit = tied;
    for (uint32_t i = 0; i < flight->cast_count; i++)
        limit = kb_max(limit, rays[i].nearest.t <= tied ? rays[i].cleanest.key : 0);
    return kb_min(limit, flight->range);
}

void kb_elect_ray(kb_flight *flight, kb_ray *rays, const kb_solid *solids) {
    float tied = tie_limit(flight, rays, solids);
    uint32_t winner = 0;
    while (rays[winner].lost || kb_chosen_hit(&rays[winner], solids)->t > tied)
        winner++;
    if (winner == 0)
        return;
    flight->witness = rays[winner].origin;
    rays[0] = rays[winner];
    rays[0].in_ring = false;
}
