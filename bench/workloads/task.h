// A task is one part of a workload, as other code needs it to do the same work: the input, and our
// answer to check against. The variants and users' kernels get every input this way.
#pragma once

#include <kinebench/broadphase.h>
#include <kinebench/rays.h>

typedef enum kb_task_kind {
    KB_TASK_NONE = 0,
    KB_TASK_PAIRS,
    KB_TASK_QUERIES,
    KB_TASK_CLOSEST_HITS,
    KB_TASK_ANY_HITS,
    KB_TASK_BEAMS,   // thin, and with no pattern
    KB_TASK_TETHERS, // has no kb_task: inputs.h generates them
    KB_TASK_KINDS,
} kb_task_kind;

// All of it points into the workload's state. What a kind does not use is zero.
typedef struct kb_task {
    // The input, once the part is prepared. Bodies are a field, or else boxes with their ids.
    const struct kb_field *field;
    kb_boxes boxes;
    const uint32_t *ids;
    kb_shapes shapes; // those boxes again, for queries
    kb_mesh mesh;
    kb_rays rays;
    const kb_query *queries;
    uint32_t query_count;
    const kb_beam *beams; // KB_WORKLOAD_BEAMS of them

    // Our answer, once the part has run.
    kb_pairs pairs;
    kb_overlaps overlaps;
    const float *distance; // as in kb_ray_hits
    const bool *blocked;
    kb_paths paths;
} kb_task;
