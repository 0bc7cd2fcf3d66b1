// A user's scene as something to measure. An iteration goes back to the scene as built and takes
// a fixed number of frames; each frame is a part. Loading and building are timed on their own.
#pragma once

#include "common/input.h"
#include "measuring/timing/plan.h"
#include "scene/scene.h"

#define KB_DEFAULT_SCENE_STEPS 50
#define KB_MAX_SCENE_STEPS 1000000

// Must stay where it is once opened, since `subject` points into it.
typedef struct kb_scene_subject {
    kb_subject subject;
    kb_workload workload;
    kb_scene_counts counts;
    kb_scene_warnings warnings;
    const char *path;
    kb_file_text file;   // read once, since it may be a pipe
    double read_seconds; // that this took
    kb_error failure;
} kb_scene_subject;

// Reads and checks the scene. Call kb_close_scene_subject afterwards, whatever this returns.
bool kb_open_scene_subject(kb_scene_subject *scene, const char *path, uint32_t steps,
                           kb_error *error);
void kb_close_scene_subject(kb_scene_subject *scene);
