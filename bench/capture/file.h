// Reading a capture. docs/captures.md has the format, and <kinebench/capture.h> writes it.
#pragma once

#include "common/array.h"
#include "scene/warnings.h"
#include "workloads/capture.h"

#define KB_MAX_CAPTURE_FRAMES 1000000

// `capture` points into the arrays, where the frames follow each other.
typedef struct kb_capture_file {
    kb_capture capture;
    kb_scene_warnings warnings; // of what was left out
    KB_ARRAY(kb_capture_frame) frames;
    KB_ARRAY(kb_vec3) vertices;
    KB_ARRAY(float) boxes, rays, sight_rays; // SoA columns, one after another
    kb_u32_array indices, ids;
    KB_ARRAY(kb_query) queries;
} kb_capture_file;

// `path` names the bytes in errors and in results. After a failure there is nothing to free.
bool kb_parse_capture(const char *path, const void *bytes, size_t size, const kb_runtime *memory,
                      kb_capture_file *file, kb_error *error);

// From a file or a pipe, into memory from kb_heap.
bool kb_load_capture(const char *path, kb_capture_file *file, kb_error *error);

// Safe on a file of all zeros.
void kb_free_capture(const kb_runtime *memory, kb_capture_file *file);
