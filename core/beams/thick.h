// Thick beams. All of a beam's rays share one fat probe, so the tree is walked once for them.
//
// A segment has two phases. While the flight is `looking`, its ring holds visibility rays, from the
// centre's start to each ring ray's start. Those that arrive are then replaced by the ring rays.
#pragma once

#include "beams/rays.h"

// Unit vectors across a beam.
typedef struct kb_beam_frame {
    kb_vec3 right, up;
} kb_beam_frame;

kb_beam_frame kb_frame_of(kb_vec3 direction);

// The angles of a ring, kept while beams have the same count. All zeros is ready for use.
typedef struct kb_ring {
    uint32_t count;
    float cosine[KB_MAX_RAYS], sine[KB_MAX_RAYS];
} kb_ring;

// Starts the segments of a squad's thick beams, whose centre rays are ready.
void kb_start_looking(kb_squad squad, kb_ring *ring);
// `rays` is the flight's centre ray, which its ring follows.
void kb_finish_looking(kb_flight *flight, kb_ray *rays);

// Sets the flight's limit: how far the search must go before the hits so far are known to decide
// the segment. If it has gone that far, this makes the centre ray the one that won, and returns
// true.
bool kb_elect_ray(kb_flight *flight, kb_ray *rays, const kb_solid *solids);
