// What the workloads ask of a field or a level, and the inputs that need neither. Each generator
// fills the caller's array.
#pragma once

#include "workloads/field.h"
#include "workloads/level.h"
#include "workloads/workload.h"

#include <kinebench/ropes.h>

#define KB_WORKLOAD_QUERIES 16384
#define KB_WORKLOAD_BEAMS 16384
#define KB_WORKLOAD_FANS 1024
#define KB_WORKLOAD_STEPS 50 // of a springs iteration
#define KB_WORKLOAD_SUBSTEPS 4
#define KB_WORKLOAD_ROPE_SEGMENTS 32

// Those batches are too short for hundreds of threads. At this one size they are 16 times as long.
#define KB_LONG_BATCH_SIZE 160000

static inline uint32_t kb_batch_length(uint32_t usual, const kb_workload_setup *setup) {
    return setup->size == KB_LONG_BATCH_SIZE && !setup->mesh ? 16 * usual : usual;
}

// Spheres of radius 1.8 at uniform points of the field's cube.
KB_API void kb_generate_queries(kb_query *queries, uint32_t count, const kb_field *field,
                                uint64_t seed);

// Thin beams with uniform directions from uniform free points: range 50, 4 reflections.
KB_API kb_status kb_generate_beams(kb_beam *beams, uint32_t count, const kb_field *field,
                                   uint64_t seed);
KB_API void kb_generate_level_beams(kb_beam *beams, uint32_t count, const kb_level *level,
                                    uint64_t seed);

// KB_WORKLOAD_BEAMS such beams for any mesh. They start as its KB_RAYS_FROM_SURFACES do, and their
// range is the diagonal of its AABB.
KB_API kb_status kb_generate_mesh_beams(kb_beam *beams, const kb_mesh *mesh, uint64_t seed);

// As kb_generate_beams, but each is a fan of 5 thick beams (5 rays, radius 0.2) over 30 degrees.
KB_API kb_status kb_generate_fans(kb_beam *fans, uint32_t count, const kb_field *field,
                                  uint64_t seed);

// A body on a rope from a fixed anchor.
typedef struct kb_tether {
    kb_vec3 position, velocity;
    float mass;
    kb_vec3 anchor;
    float length, stiffness, damping, tangential_damping;
    uint32_t segments;
    float rope_mass;
} kb_tether;

// Ropes of one segment. Under the default gravity about half are taut throughout the first second.
KB_API void kb_generate_tethers(kb_tether *tethers, uint32_t count, uint64_t seed);

// Ropes of 32 segments, and a shorter last one when `segments` leaves a remainder.
KB_API uint32_t kb_chain_count(uint32_t segments);
KB_API void kb_generate_chains(kb_tether *chains, uint32_t segments, uint64_t seed);

// Adds a body and a rope for each. Both kinds are stable at 4 substeps of the default step.
KB_API kb_status kb_add_tethers(kb_world *world, const kb_tether *tethers, uint32_t count);

// A static square box whose top is the plane y = 0.
KB_API kb_body_def kb_floor(float half_side);

// The rounds of each job: mostly short, one in eight long, 60 on average.
KB_API void kb_generate_job_lengths(uint16_t *rounds, uint32_t count, uint64_t seed);

// Each round needs the one before, so no compiler or CPU can shorten a job: a round is about five
// cycles, and an average job about 100 ns.
static inline uint32_t kb_run_job(uint32_t job, uint32_t rounds) {
    uint64_t value = job + 1;
    for (uint32_t round = 0; round < rounds; round++)
        value = (value ^ (value >> 29)) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(value >> 32) | 1;
}
