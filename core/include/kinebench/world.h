// A world owns stores of bodies, ropes and beams, and steps them. Units are metres, kilograms,
// seconds and degrees, but angular velocity is in radians a second; y is up.
//
// Calls take batches. One that fails changes nothing, unless its comment says otherwise.
#pragma once

#include <kinebench/beams.h>
#include <kinebench/broadphase.h>
#include <kinebench/queries.h>

#define KB_MAX_SUBSTEPS 1024

typedef struct kb_world kb_world;

typedef struct kb_world_def {
    kb_runtime runtime;
    kb_vec3 gravity;   // [0, -9.81, 0]
    float dt;          // [0.02] above 0
    uint32_t substeps; // [0]: 4, or as many more as ropes and stacks need; or a fixed count
    float max_speed;   // [400] above 0; INFINITY leaves only a cap that prevents overflow
    uint32_t history;  // [1] past poses kept, for interpolation and rewind; to KB_MAX_REWIND
    bool contacts;     // [true]; without them, bodies pass through each other
    bool sleeping;     // [true] bodies that rest on something stop being solved
    // [100,000] radians a second; 0 means that default. INFINITY leaves a cap of 10⁹.
    float max_angular_speed;
    // [1] metres a second: slower hits do not bounce, so that bodies come to rest. 0 means that
    // default, and FLT_MIN lets every hit bounce.
    float bounce_threshold;
} kb_world_def;

KB_API kb_world_def kb_default_world_def(void);
KB_API kb_status kb_world_create(const kb_world_def *def, kb_world **world);
KB_API void kb_world_destroy(kb_world *world);

// Gives `to` the whole state of `from`, ids and settings included, but keeps its runtime. Both then
// step to the same bits, which serves rollback and restarts. After a failure `to` is empty.
// Worlds with the same allocator share their meshes, and may still be used on different threads.
KB_API kb_status kb_world_copy(kb_world *to, const kb_world *from);

// Advances by dt. It allocates only when the world, or its number of contacts or of sensors'
// overlaps, has grown. It can then fail, either before anything has moved or after the whole step:
// see kb_world_info.steps.
KB_API kb_status kb_world_step(kb_world *world);

typedef struct kb_world_info {
    kb_world_def def;                             // with the ISA in use in place of KB_ISA_BEST
    uint64_t steps;                               // taken so far
    uint32_t substeps;                            // of the next step; an island may take more
    uint32_t bodies, ropes, rope_segments, beams; // not removed, though perhaps dead or detached
    uint32_t escaped; // bodies that have died by flying past KB_MAX_COORDINATE
    uint32_t joints;  // not removed
} kb_world_info;

KB_API kb_status kb_world_get_info(const kb_world *world, kb_world_info *info);

// A checksum of the state of every body, rope and contact that a step can change.
KB_API uint64_t kb_world_checksum(const kb_world *world);

// Searches see the living bodies as they are now, and name each by the `index` of its id.
// Static and sleeping bodies stay indexed, so a search costs little for them. The index of the
// awake ones is rebuilt when one on the layers asked for has changed. Pairs are of tight AABBs, a
// mesh's included; those of idle bodies are kept between searches that ask for the same layers.
KB_API kb_status kb_world_find_pairs(kb_world *world, uint32_t layers, kb_pairs *pairs);
KB_API kb_status kb_world_query(kb_world *world, const kb_query *queries, uint32_t count,
                                kb_overlaps *overlaps);
KB_API kb_status kb_world_cast(kb_world *world, const kb_beam *beams, uint32_t count,
                               kb_paths *paths);

// Turns variable frame times into fixed steps.
typedef struct kb_accumulator {
    float dt;           // the world's
    float time_scale;   // below 1 for slow motion; the step itself never changes
    uint32_t max_steps; // for one frame; more time is dropped, so one slow frame cannot cause more
    double owed;        // seconds not yet stepped
} kb_accumulator;

// Time scale 1, and at most 8 steps a frame.
KB_API kb_accumulator kb_make_accumulator(float dt);
// Adds a frame's real time, and returns how many steps to take now.
KB_API uint32_t kb_accumulate(kb_accumulator *accumulator, double seconds);
// How far the frame is between the last two steps, from 0 to 1: see kb_world_interpolate.
KB_API float kb_accumulator_blend(const kb_accumulator *accumulator);
