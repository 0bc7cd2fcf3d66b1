#pragma once

#include "beams/caster.h"
#include "query/query.h"

// Queries and beams share no scratch memory, so they may run at the same time.
struct kb_index {
    kb_runtime runtime;
    kb_solid_bvh solids;
    kb_triangle_bvh triangles;
    kb_scene scene; // of those two
    kb_build_scratch build_scratch;
    kb_overlap_search overlaps;
    kb_caster caster;
};
