// A user's scene as something to measure. An iteration goes back to the scene as built and takes
// a fixed number of frames; each frame is a part. Loading and building are timed on their own.
#pragma once

#include "common/input.h"
#include "measuring/timing/plan.h"

// Must stay where it is once opened, since `subject` points into it.
typedef struct kb_scene_subject {
    kb_subject subject;
    kb_workload workload;
    uint32_t bodies;
    kb_scene_warnings warnings;
    const char *path;
    kb_file_text file;   // read once, since it may be a pipe
    double read_seconds; // that this took
    kb_error failure;
} kb_scene_subject;

// Reads and checks the scene of --scene, and names it in `context`, which may be NULL. Call
// kb_close_scene_subject afterwards, whatever this returns.
bool kb_open_scene_subject(kb_scene_subject *scene, const kb_options *options, json_t *context,
                           kb_error *error);
void kb_close_scene_subject(kb_scene_subject *scene);
