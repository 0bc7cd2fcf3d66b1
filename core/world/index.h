#pragma once

#include "beams/caster.h"
#include "query/query.h"

// The finder and the caster share nothing, so queries and beams may run at the same time.
struct kb_index {
    kb_runtime runtime;
    kb_geometry solids, triangles;
    kb_buffer build_scratch;
    kb_finder finder;
    kb_caster caster;
};
