// A game with a world and a play of its own, and ways to play it.
#pragma once

#include "support/runtimes.h"

#include <kinebench/demolition.h>
#include <kinebench/play.h>

typedef struct table {
    kb_world *world;
    kb_play *play;
    kb_game *game;
} table;

// At the title. `runtime` may be NULL.
table lay_table(const kb_game_level *levels, uint32_t count, uint64_t seed,
                const kb_runtime *runtime);
void clear_table(table *self);

kb_game_view view_of(const table *self);
void run_steps(table *self, uint32_t steps);

// Until the game is in `state`, or `steps` have passed.
void let_bot_play(table *self, kb_bot *bot, kb_game_state state, uint32_t steps);
