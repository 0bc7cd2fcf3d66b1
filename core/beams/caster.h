// The driver of a beam cast. It checks the beams, lays out their paths, expands their patterns and
// splits them into jobs. batch.h traces the paths of one job.
#pragma once

#include "base/array.h"
#include "beams/batch.h"

// What a block of beams needs of the output arrays, and later what all earlier blocks need.
typedef struct kb_beam_block {
    uint32_t paths, points;
    kb_status status; // of its first bad beam
} kb_beam_block;

// The memory of casts. All zeros is ready for use.
typedef struct kb_caster {
    KB_ARRAY(kb_beam_batch) batches; // one for each worker
    KB_ARRAY(kb_beam_block) blocks;
    // The arrays of `result`, which holds their counts.
    kb_u32_array first_path, bodies, triangles;
    KB_ARRAY(kb_path) paths;
    KB_ARRAY(kb_vec3) points, normals;
    const kb_beam *beams;
    uint32_t beam_count, most_segments;
    kb_paths result;
} kb_caster;

kb_status kb_check_beam(const kb_beam *beam);

// Checks the beams, and makes room for their paths. They must not move until they are cast.
kb_status kb_plan_cast(kb_caster *caster, const kb_runtime *runtime, const kb_beam *beams,
                       uint32_t count);

// Casts the planned beams whose rewind lies in [least, most], into `result`.
void kb_cast(kb_caster *caster, const kb_runtime *runtime, const kb_scene *scene,
             uint32_t least_rewind, uint32_t most_rewind);

void kb_free_caster(kb_caster *caster, const kb_runtime *runtime);
