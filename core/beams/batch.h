// Flies a batch of beams to their ends, in rounds. In each round every beam still in flight
// searches one stretch of its segment, all in one walk, and those that are done with a hit reflect
// together.
#pragma once

#include "beams/thick.h"

enum {
    KB_BATCH_FLIGHTS = 128,
    KB_BATCH_RAYS = 1152
};

// What all the batches of a cast share.
typedef struct kb_cast_setting {
    kb_isa isa;
    kb_scenery scenery;
    kb_ball ball;
    float window; // of a segment's first stretch
    kb_path *paths;
    kb_vec3 *points;
    uint32_t *bodies;
} kb_cast_setting;

typedef struct kb_flight_list {
    uint32_t count;
    uint32_t numbers[KB_BATCH_FLIGHTS + KB_MAX_LANES];
    uint32_t ray_at[KB_BATCH_FLIGHTS + KB_MAX_LANES];
} kb_flight_list;

// One worker's memory.
typedef struct kb_batch {
    kb_trials trials;
    kb_traversal_ray probes[KB_BATCH_FLIGHTS];
    kb_flight flights[KB_BATCH_FLIGHTS];
    kb_ray rays[KB_BATCH_RAYS + KB_MAX_RAYS]; // a wide kernel may read past the last flight's
    kb_traversal walk;
    kb_flight_list flying, landed, spent;
    kb_ring ring;
    const kb_cast_setting *setting;
    uint32_t ray_count;
    uint64_t segments, rays_cast;
} kb_batch;

void kb_open_batch(kb_batch *batch, const kb_cast_setting *setting);

// Adds one member of a beam's pattern, after flying the batch if it is full.
void kb_launch(kb_batch *batch, const kb_beam *beam, kb_vec3 origin, kb_vec3 direction,
               uint32_t path);

// Finishes the path of every beam in the batch, which leaves it empty.
void kb_fly(kb_batch *batch);
