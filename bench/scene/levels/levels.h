// Level files of the demolition game; docs/scenes.md has the format.
#pragma once

#include "common/memory.h"

#include <kinebench/demolition.h>

// `*level` is one block of memory, with its text and placements, that counts against `budget`. It
// is NULL after a failure. `path` names the text in errors.
bool kb_game_level_parse(const char *path, const char *text, size_t size, kb_budget *budget,
                         kb_game_level **level, kb_error *error);
bool kb_game_level_load(const char *path, kb_budget *budget, kb_game_level **level,
                        kb_error *error);

// NULL passes. The budget must still exist.
void kb_game_level_free(kb_game_level *level);
