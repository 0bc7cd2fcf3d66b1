#include "table.h"

table lay_table(const kb_game_level *levels, uint32_t count, uint64_t seed,
                const kb_runtime *runtime) {
    table made;
    kb_world_def world = kb_default_world_def();
    if (runtime)
        world.runtime = *runtime;
    assert_ok_on_retry(kb_world_create(&world, &made.world));
    kb_play_def play = kb_default_play_def();
    play.destruction.cascade = true;
    assert_ok_on_retry(kb_play_create(made.world, &play, &made.play));
    kb_game_def game = kb_default_game_def();
    game.world = made.world;
    game.play = made.play;
    game.levels = levels;
    game.level_count = count;
    game.seed = seed;
    assert_ok_on_retry(kb_game_create(&game, &made.game));
    return made;
}

void clear_table(table *self) {
    kb_game_destroy(self->game);
    kb_play_destroy(self->play);
    kb_world_destroy(self->world);
}

kb_game_view view_of(const table *self) {
    kb_game_view view;
    assert_ok(kb_game_get_view(self->game, &view));
    return view;
}

void run_steps(table *self, uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++)
        assert_ok(kb_game_step(self->game));
}

void let_bot_play(table *self, kb_bot *bot, kb_game_state state, uint32_t steps) {
    for (uint32_t i = 0; i < steps && view_of(self).state != state; i++) {
        assert_ok(kb_bot_play(bot, self->game));
        assert_ok(kb_game_step(self->game));
    }
}
