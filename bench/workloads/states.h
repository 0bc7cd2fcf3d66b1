// The states of the workloads that have variants. A variant runs on the workload's own state: it
// reads the input there, and leaves its answer where the workload's digest looks.
#pragma once

#include "workloads/inputs.h"

#include <kinebench/index.h>

// Of overlap.pairs and overlap.clustered.
typedef struct kb_pair_search {
    kb_field field;
    kb_broadphase *broadphase;
    kb_pairs found;
} kb_pair_search;

// Of the beams workloads.
typedef struct kb_casting {
    kb_field field;
    kb_level level;
    kb_index *index;
    kb_world *start, *world;
    kb_vec3 low, high; // of the room
    kb_paths paths;
    uint32_t count;
    kb_beam beams[KB_WORKLOAD_BEAMS];
} kb_casting;
