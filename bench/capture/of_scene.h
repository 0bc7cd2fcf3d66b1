// A scene as a capture. Its static bodies are the level. Each frame is one step, and has the AABBs
// of the bodies, a ray for each segment of each beam, and the overlap queries.
#pragma once

#include "capture/file.h"
#include "scene/scene.h"

#include <kinebench/capture.h>

// Writes the level, from the scene as it stands.
bool kb_capture_scene_level(const kb_scene *scene, kb_capture_writer *writer, kb_error *error);

// Observes the scene as it stands, and writes that as a frame. Past the limits of a capture, this
// fails. Any other failure to write is left in the stream.
bool kb_capture_scene_frame(kb_scene *scene, kb_capture_writer *writer, kb_error *error);

// Loads the scene, and records its first steps in memory, as `simulate --capture` would in a file.
// Free the result as that of kb_load_capture. It has the scene's warnings too.
bool kb_record_scene(const char *path, uint32_t steps, kb_capture_file *file, kb_error *error);
