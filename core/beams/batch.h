// Traces the paths of a batch of beams, in rounds. In each round every active path searches one t
// interval of its current segment, all in one traversal. Then the paths that have found their hit
// reflect together, and start their next segments. Where kb_order_pays, a round of thin beams
// casts whole segments instead.
//
// This is wavefront path tracing, with specular reflection only: each stage runs over a list of
// paths before the next stage starts. See Laine, Karras and Aila, "Megakernels Considered Harmful:
// Wavefront Path Tracing on GPUs", HPG 2013.
#pragma once

#include "base/grain.h"
#include "beams/thick.h"

// Where the paths of a cast are written. The arrays are those of kb_paths.
typedef struct kb_path_output {
    kb_path *paths;
    kb_vec3 *points;
    uint32_t *bodies;
    kb_vec3 *normals;
    uint32_t *triangles;
} kb_path_output;

// What a path needs besides the kb_ray_query of its current segment, which has the same index.
typedef struct kb_path_state {
    kb_path *path;
    uint32_t next_point; // into the output's points
    uint32_t reflections_left;
} kb_path_state;

// One worker's memory.
typedef struct kb_beam_batch {
    kb_ray_batch raycast;
    kb_path_state states[KB_BATCH_QUERIES];
    kb_active_list active;      // the paths that have a segment to search
    kb_active_list hit, missed; // the paths whose segments ended in this round
    kb_rim_angles rim_angles;
    kb_path_output output;
    uint32_t ray_count;           // in use in `raycast`
    uint64_t segments, rays_cast; // totals, as in kb_paths
    char padding[KB_APART_BYTES]; // from the next worker's
} kb_beam_batch;

void kb_open_beam_batch(kb_beam_batch *batch, const kb_raycast_scene *scene, kb_path_output output);

// Adds the path of one member of a beam's pattern. If the batch is full, this traces it first.
void kb_add_path(kb_beam_batch *batch, const kb_beam *beam, const kb_vec3 *origin,
                 const kb_vec3 *direction, uint32_t path);

// Traces every path of the batch to its end, which leaves the batch empty.
void kb_trace_paths(kb_beam_batch *batch);
