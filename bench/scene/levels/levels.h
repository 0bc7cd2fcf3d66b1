// Level files of the demolition game; docs/scenes.md has the format.
#pragma once

#include "common/memory.h"

#include <kinebench/demolition.h>

// `*level` is one block of memory, with its text, placements and rules, that counts against
// `budget`. It is NULL after a failure. `path` names the text in errors.
bool kb_game_level_parse(const char *path, const char *text, size_t size, kb_budget *budget,
                         kb_game_level **level, kb_error *error);
bool kb_game_level_load(const char *path, kb_budget *budget, kb_game_level **level,
                        kb_error *error);

// A bot with the numbers that the level's file gives it. `level` is from one of the calls above.
kb_bot kb_game_level_bot(const kb_game_level *level, uint64_t seed);

// NULL passes. The budget must still exist.
void kb_game_level_free(kb_game_level *level);
