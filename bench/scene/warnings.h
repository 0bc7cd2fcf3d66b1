// What is odd about a scene or a capture, and does not stop it from running.
#pragma once

#include "common/error.h"

#include <stdint.h>

#define KB_MAX_SCENE_WARNINGS 16

typedef struct kb_scene_warnings {
    uint32_t count;
    kb_error lines[KB_MAX_SCENE_WARNINGS];
} kb_scene_warnings;

// To stderr. A command prints them when it has succeeded, so that a failure stays one line.
void kb_print_scene_warnings(const kb_scene_warnings *warnings);
