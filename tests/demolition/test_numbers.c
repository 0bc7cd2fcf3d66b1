// A level's own rules and blocks, and the bot's numbers.
#include "table.h"

static kb_placement blocks[9];
static kb_game_rules own;

// A core at the origin, and eight bricks that stand apart. The donations are out of reach.
static kb_game_level make_level(void) {
    for (uint32_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = (kb_placement){.prefab = kb_find_prefab(i ? "brick" : "core"),
                                   .position = {20.0F * (float)i, 0.5F, 0}};
    own = kb_default_game_def().rules;
    return (kb_game_level){.taps = 8,
                           .cores = 1,
                           .donations = UINT64_MAX,
                           .blocks = blocks,
                           .block_count = COUNT_OF(blocks),
                           .rules = &own};
}

static table start(const kb_game_level *level) {
    table t = lay_table(level, 1, 1, NULL);
    assert_ok(kb_game_start(t.game, 0));
    return t;
}

static void tap_block(table *t, uint32_t block) {
    assert_ok(kb_game_send(t->game, (kb_game_input){KB_GAME_TAP, .point = blocks[block].position}));
    run_steps(t, 1);
}

static void a_block_has_its_own_hp_and_mass(void **state) {
    (void)state;
    kb_game_level level = make_level();
    blocks[1].hp = 1000;
    blocks[1].mass = 80;
    table t = start(&level);
    for (uint32_t i = 1; i <= 2; i++) {
        tap_block(&t, i);
        kb_block_state block;
        kb_body_state body;
        assert_ok(kb_play_get_blocks(t.play, &view_of(&t).blocks[i], 1, &block));
        assert_ok(kb_world_get_bodies(t.world, &view_of(&t).blocks[i], 1, &body));
        assert_true(block.hp == (i == 1 ? 600 : 200));
        assert_float_equal(body.motion.velocity.y, i == 1 ? 9.8 : 19.8, 0.01);
    }
    clear_table(&t);
}

static void a_levels_rules_hold_for_that_level_alone_and_in_a_copy(void **state) {
    (void)state;
    kb_game_level levels[2];
    levels[0] = levels[1] = make_level();
    levels[1].rules = NULL;
    own.tempo = 75;
    own.base_viewers = 3;
    own.multipliers[0] = 4;
    table t = lay_table(levels, 2, 1, NULL), copy = lay_table(&levels[1], 1, 1, NULL);
    for (uint32_t stage = 0; stage < 2; stage++) {
        assert_ok(kb_game_start(t.game, stage));
        assert_ok(kb_play_copy(copy.play, t.play));
        assert_ok(kb_game_copy(copy.game, t.game));
        assert_true(view_of(&copy).viewers == (stage ? 1200 : 3));
        tap_block(&copy, 1);
        kb_game_view view = view_of(&copy);
        assert_true(view.tempo == (stage ? 130 : 75) && view.multiplier == (stage ? 1 : 4));
        assert_int_equal(view.blocks_left, stage ? 9 : 8);
    }
    clear_table(&t);
    clear_table(&copy);
}

static void rewards_and_viewers_follow_the_numbers(void **state) {
    (void)state;
    kb_game_level level = make_level();
    own.multipliers[0] = own.multipliers[1] = 2;
    own.hype_totals[0] = own.block_reward = 1000;
    own.reward_spread = own.viewer_noise = 0;
    own.reward_per_hype = 300;
    own.donations_per_viewer = 100;
    own.viewer_easing = 1000;
    table t = start(&level);
    tap_block(&t, 1);
    assert_true(view_of(&t).total == 1000 && view_of(&t).hype == 1);
    tap_block(&t, 2);
    run_steps(&t, 1);
    assert_int_equal(view_of(&t).total, 5000);
    assert_true(view_of(&t).viewers == 1200 + 800 + 50);
    clear_table(&t);
}

static void combo_step_sets_how_fast_a_notes_reward_grows(void **state) {
    (void)state;
    for (uint32_t combo_step = 0; combo_step < 4; combo_step++) {
        kb_game_level level = make_level();
        own.combo_step = combo_step;
        own.note_reward = 1;
        own.windows[KB_BUZZ] = own.windows[KB_HOT] = own.windows[KB_NICE] = 1000;
        table t = start(&level);
        for (uint32_t combo = 1; combo < 8; combo++) {
            while (view_of(&t).note_count == 0)
                run_steps(&t, 1);
            kb_game_view before = view_of(&t);
            assert_ok(kb_game_send(t.game, (kb_game_input){.button = KB_GAME_BEAT}));
            run_steps(&t, 1);
            uint32_t streak = 1 + (combo_step ? combo / combo_step : 0);
            assert_int_equal(view_of(&t).total - before.total,
                             2 * before.notes[0].multiplier * streak);
        }
        clear_table(&t);
    }
}

// The shield never drops, so the bot spends on bricks all the taps that it does not keep.
static void the_bot_keeps_the_taps_that_a_core_needs(void **state) {
    (void)state;
    const struct {
        float core_hp, multiplier;
        uint32_t spare_taps, candidates, kept;
    } rows[] = {{600, 2.5F, 2, 16, 3},
                {3500, 2.5F, 2, 16, 6},
                {600, 0.5F, 1, 256, 4},
                {600, 0, 0, 16, 8},
                {600, 2.5F, 2, 0, 8}};
    for (uint32_t row = 0; row < COUNT_OF(rows); row++) {
        kb_game_level level = make_level();
        level.shield = KB_MAX_HYPE;
        blocks[0].hp = rows[row].core_hp;
        own.multipliers[KB_MAX_HYPE] = rows[row].multiplier;
        own.block_reward = own.note_reward = 0;
        table t = start(&level);
        kb_bot bot = kb_make_bot(row);
        bot.pause = 0.1F;
        bot.spare_taps = rows[row].spare_taps;
        bot.candidates = rows[row].candidates;
        let_bot_play(&t, &bot, KB_GAME_OVER, 200);
        assert_int_equal(view_of(&t).taps_left, rows[row].kept);
        clear_table(&t);
    }
}

static void bad_numbers_are_refused(void **state) {
    (void)state;
    kb_game_level level = make_level();
    table t = start(&level);
    kb_bot bots[] = {kb_make_bot(1), kb_make_bot(1)};
    bots[0].candidates = KB_MAX_BOT_CANDIDATES + 1;
    bots[1].neighbour_radius = NAN;
    for (uint32_t i = 0; i < COUNT_OF(bots); i++)
        assert_int_equal(kb_bot_play(&bots[i], t.game), KB_INVALID_ARGUMENT);
    for (int fault = 0; fault < 5; fault++) {
        level = make_level();
        blocks[3].hp = fault == 0 ? -1 : 0;
        blocks[3].mass = fault == 1 ? NAN : 0;
        own.tempo = fault == 2 ? 0 : 1;
        own.reward_spread = fault == 3 ? 101 : 100;
        own.viewer_noise = KB_MAX_GAME_NUMBER + (fault == 4);
        kb_game_def def = kb_default_game_def();
        def.world = t.world;
        def.play = t.play;
        def.levels = &level;
        def.level_count = 1;
        kb_game *game;
        assert_int_equal(kb_game_create(&def, &game), KB_INVALID_ARGUMENT);
    }
    clear_table(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_has_its_own_hp_and_mass),
        cmocka_unit_test(a_levels_rules_hold_for_that_level_alone_and_in_a_copy),
        cmocka_unit_test(rewards_and_viewers_follow_the_numbers),
        cmocka_unit_test(combo_step_sets_how_fast_a_notes_reward_grows),
        cmocka_unit_test(the_bot_keeps_the_taps_that_a_core_needs),
        cmocka_unit_test(bad_numbers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
