// Scenes for tests are written with ' for ", and without their outer braces and version.
#pragma once

#include "scene/scene.h"
#include "testing.h"

#include <jansson.h>

#define SCENE_PATH KB_SCENES "test.json" // so that a scene can name corridor.obj
#define PLENTY ((size_t)1 << 30)

// NULL, with `error` filled in, when the scene is refused.
kb_scene *try_scene(const char *members, kb_budget *budget, kb_error *error);

// The state file, read back.
json_t *state_of(const kb_scene *scene);
json_t *simulate(const char *members, uint32_t steps);

// `path` is like "bodies.0.position".
json_t *value_at(json_t *state, const char *path);
double number_at(json_t *state, const char *path);
void assert_json(json_t *state, const char *path, const char *expected);

void assert_holds(const char *text, const char *part);
