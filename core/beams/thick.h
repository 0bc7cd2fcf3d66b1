// Thick beams. All of a beam's rays share one fat probe, so the tree is walked once for them.
//
//     centre | ring rays | visibility rays, from the centre's start to each ring ray's start
//
// All are cast together, and a ring ray whose visibility ray hits something is left out.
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
void kb_make_rings(kb_squad squad, kb_ring *ring);

// Sets the flight's limit: how far the search must go before the hits so far are known to decide
// the segment. If it has gone that far, this makes the centre ray the one that won, and returns
// true. `rays` is that centre ray.
bool kb_elect_ray(kb_flight *flight, kb_ray *rays, const kb_solid *solids);
