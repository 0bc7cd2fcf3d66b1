// The driver of a cast: it lays out the paths, and cuts the beams into jobs.
#pragma once

#include "bvh/scenery.h"

// The memory of casts. All zeros is ready for use.
typedef struct kb_caster {
    kb_buffer batches, first_path, paths, points, bodies;
    const kb_beam *beams;
    uint32_t beam_count;
    kb_paths result;
} kb_caster;

kb_status kb_check_beam(const kb_beam *beam);

// Checks the beams, and makes room for their paths. They must stay in place until they are cast.
kb_status kb_plan_cast(kb_caster *caster, const kb_runtime *runtime, const kb_beam *beams,
                       uint32_t count);

// Casts the planned beams whose rewind lies in [least, most], into `result`.
void kb_cast(kb_caster *caster, const kb_runtime *runtime, kb_scenery scenery,
             uint32_t least_rewind, uint32_t most_rewind);

void kb_free_caster(kb_caster *caster, const kb_runtime *runtime);
