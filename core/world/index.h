#pragma once

#include "beams/caster.h"
#include "query/query.h"

// Queries and beams share no scratch memory, so they may run at the same time.
struct kb_index {
    kb_runtime runtime;
    kb_solid_bvh solids;
    // As in kb_scene. The index holds a reference for each entry.
    KB_ARRAY(const kb_geometry *) geometry;
    kb_triangle_bvh triangles;
    kb_scene scene; // of those three
    kb_build_scratch build_scratch;
    kb_overlap_search overlaps;
    kb_caster caster;
};
