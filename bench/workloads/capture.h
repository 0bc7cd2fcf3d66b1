// A capture in memory: an engine's frames of boxes, rays and queries, and its level's triangles.
// docs/captures.md has the file's format. Four workloads can run on one, a frame to a part:
//
//     overlap.pairs   the pairs among the frame's boxes
//     overlap.query   the frame's boxes that each query touches, with the build of their index
//     beams.level     the closest hit of each ray on the level
//     beams.sight     whether each sight ray hits the level
#pragma once

#include "workloads/workload.h"

#include <kinebench/rays.h>

#define KB_CAPTURE_NAME_SIZE 40

// Every number is finite, and every position is within KB_MAX_COORDINATE. Any count may be 0.
typedef struct kb_capture_frame {
    kb_boxes boxes;      // low <= high; an answer names a box by its index here
    const uint32_t *ids; // the engine's for each box, to follow it between frames; they may repeat
    // Directions have length 1, `parallel` is set, and `layers` and `skip` are NULL.
    kb_rays rays, sight_rays;
    const kb_query *queries; // spheres, and boxes with no rotation
    uint32_t query_count;
} kb_capture_frame;

typedef struct kb_capture {
    char name[KB_CAPTURE_NAME_SIZE]; // for the names of cases
    kb_mesh level;
    const kb_capture_frame *frames;
    uint32_t frame_count;                                          // at least 1
    uint32_t most_boxes, most_rays, most_sight_rays, most_queries; // in one frame
} kb_capture;

// The workloads that run on `setup.capture` in place of the suite's workloads of the same names.
// Their `parts` are set by kb_fit_to_capture.
KB_API const kb_workload kb_captured_pairs, kb_captured_queries;
KB_API const kb_workload kb_captured_rays, kb_captured_sight_rays;

// The size of that workload's case: the most boxes of a frame, or the level's triangles. It is 0
// when the capture has no work for it.
KB_API uint32_t kb_capture_size(const kb_capture *capture, const char *workload);

// The one of those four that has that name, or NULL.
KB_API const kb_workload *kb_captured_workload(const char *name);

// A copy of a workload that runs on a capture, with a part for each frame.
KB_API kb_workload kb_fit_to_capture(const kb_workload *workload, const kb_capture *capture);
