// Records a scene as it runs, and writes a page that plays it back. docs/scenes.md describes it.
//
//     begin; then for each step: kb_scene_step, record; then write; then destroy
#pragma once

#include "scene/scene.h"

typedef struct kb_replay kb_replay;

// Records the present state as the first frame. `steps` is how many will follow, and `title` names
// the page. The scene and the title must outlive the replay.
bool kb_replay_begin(kb_scene *scene, const char *title, uint32_t steps, kb_replay **replay,
                     kb_error *error);

// Call after every step. It calls kb_scene_observe itself for the steps that it keeps.
bool kb_replay_record(kb_replay *replay, kb_error *error);

// Call once, after the last step. Writes the page, and says on stderr if the recording was thinned.
bool kb_replay_write(kb_replay *replay, const char *path, kb_error *error);

// Accepts NULL.
void kb_replay_destroy(kb_replay *replay);
