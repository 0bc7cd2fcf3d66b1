// Level files, and the thirty that ship.
#include "scene/levels/levels.h"
#include "table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MINUTE 3000 // steps

static kb_budget budget = {.limit = SIZE_MAX};
static kb_game_level *files[KB_MAX_STAGES], levels[KB_MAX_STAGES];

static int load_levels(void **state) {
    for (uint32_t i = 0; i < KB_MAX_STAGES; i++) {
        char path[sizeof KB_LEVELS + 16];
        (void)snprintf(path, sizeof path, KB_LEVELS "%c%u.json", tolower(kb_rank_of(i)), i % 5 + 1);
        kb_error error;
        if (!kb_game_level_load(path, &budget, &files[i], &error))
            fail_msg("%s", error.text);
        levels[i] = *files[i];
    }
    return start_runtimes(state);
}

static int free_levels(void **state) {
    for (uint32_t i = 0; i < KB_MAX_STAGES; i++)
        kb_game_level_free(files[i]);
    assert_int_equal(budget.used, 0);
    return stop_runtimes(state);
}

// Single quotes stand for double ones.
static bool parse(const char *head, const char *run, kb_game_level **level, kb_error *error) {
    char text[1000];
    (void)snprintf(text, sizeof text, "{'id': 'X', %s, 'blocks': [%s]}", head, run);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return kb_game_level_parse("x.json", text, strlen(text), &budget, level, error);
}

#define HEAD "'version': 1, 'taps': 3, 'cores': 1"
#define CORE "{'prefab': 'core', 'position': [0, 1, 0]"

static void runs_expand_into_blocks(void **state) {
    (void)state;
    kb_game_level *level = NULL;
    kb_error error;
    assert_true(parse(HEAD,
                      CORE ", 'mirror': true}, {'prefab': 'brick', 'position': [4, 0.5, 1],"
                           "'rotation': 10, 'count': 2, 'rows': 2, 'taper': 1, 'mirror': true}",
                      &level, &error));
    const float expected[][3] = {{0, 1, 0},       {4, 0.5F, 10}, {-4, 0.5F, -10}, {6, 0.5F, 10},
                                 {-6, 0.5F, -10}, {5, 1.5F, 10}, {-5, 1.5F, -10}};
    assert_int_equal(level->block_count, COUNT_OF(expected));
    for (uint32_t i = 0; i < level->block_count; i++) {
        const kb_placement *block = &level->blocks[i];
        assert_ptr_equal(block->prefab, kb_find_prefab(i ? "brick" : "core"));
        assert_true(block->position.x == expected[i][0] && block->position.y == expected[i][1] &&
                    block->rotation == expected[i][2]);
    }
    assert_string_equal(level->name, "X");
    assert_null(level->rules);
    kb_game_level_free(level);
}

// Every key has a value of its own, so a key that is read into the wrong field shows.
static void each_number_reaches_its_field(void **state) {
    (void)state;
    kb_game_level *level = NULL;
    kb_error error;
    assert_true(
        parse(HEAD ", 'game': {'hype_totals': [1, 2, 3, 4, 5e9], "
                   "'multipliers': [6, 7, 8, 9, 10, 11], 'block_reward': 12, 'core_reward': 13, "
                   "'note_reward': 14, 'base_viewers': 15, 'viewers_per_hype': 16, "
                   "'viewer_easing': 17, 'tempo': 18, 'tempo_per_hype': 19, 'note_speed': 20, "
                   "'windows': [21, 22, 23], 'bonuses': [24, 25, 26], 'donations_per_viewer': 27, "
                   "'viewer_noise': 28, 'reward_spread': 29, 'reward_per_hype': 30, "
                   "'combo_step': 31}, 'bot': {'pause': 1, 'hands': 2, 'aim_error': 3, "
                   "'timing_error': 4, 'spare_taps': 5, 'candidates': 6, 'neighbour_radius': 7}",
              "{'prefab': 'core', 'position': [2, 1, 0], 'hp': 8, 'mass': 9, 'mirror': true}",
              &level, &error));
    static const kb_game_rules rules = {{1, 2, 3, 4, 5000000000},
                                        {6, 7, 8, 9, 10, 11},
                                        12,
                                        13,
                                        14,
                                        15,
                                        16,
                                        17,
                                        18,
                                        19,
                                        20,
                                        {21, 22, 23},
                                        {24, 25, 26},
                                        27,
                                        28,
                                        29,
                                        30,
                                        31};
    assert_memory_equal(level->rules, &rules,
                        offsetof(kb_game_rules, combo_step) + sizeof rules.combo_step);
    kb_bot bot = kb_game_level_bot(level, 99);
    assert_true(bot.pause == 1 && bot.hands == 2 && bot.aim_error == 3 && bot.timing_error == 4);
    assert_true(bot.spare_taps == 5 && bot.candidates == 6 && bot.neighbour_radius == 7);
    assert_int_equal(bot.random.state, kb_make_bot(99).random.state);
    for (uint32_t i = 0; i < 2; i++)
        assert_true(level->blocks[i].hp == 8 && level->blocks[i].mass == 9);
    kb_game_level_free(level);
}

static void faults_are_named(void **state) {
    (void)state;
    const char *const rows[][3] = {
        {"'version': 2, 'wind': 3", CORE "}", "x.json: version: must be 1, not 2"},
        {"'version': 1, 'cores': 1", CORE "}", "x.json: taps: this key is required"},
        {HEAD ", 'shield': 6", CORE "}", "x.json: shield: 6 is past the limit of 5"},
        {HEAD ", 'sheild': 1", CORE "}", "did you mean \"shield\"?"},
        {"'version': 1, 'taps': 1, 'cores': 2", CORE "}", "cores: asks for 2, and the level has"},
        {"'version': 1, 'taps': 1, 'cores': 0", CORE "}", "cores: must be positive when"},
        {HEAD, "", "blocks: must not be empty"},
        {HEAD, CORE, "x.json: line 1, column"},
        {HEAD, "{'prefab': 'brik'}", "blocks[0].prefab: unknown prefab \"brik\"; did you mean"},
        {HEAD, CORE ", 'hp': 0}", "x.json: blocks[0].hp: must be positive, not 0"},
        {HEAD, CORE ", 'mass': -1}", "x.json: blocks[0].mass: must be positive, not -1"},
        {HEAD ", 'game': {'tempo': 0}", CORE "}", "x.json: game.tempo: must be positive, not 0"},
        {HEAD ", 'game': {'tempi': 9}", CORE "}",
         "game.tempi: unknown key; did you mean \"tempo\""},
        {HEAD ", 'game': {'windows': [1, 2]}", CORE "}", "must be a list of 3 numbers, not of 2"},
        {HEAD ", 'game': {'windows': [1, 3, 2]}", CORE "}", "to nice, but 2 follows 3"},
        {HEAD ", 'game': {'bonuses': [1, -3, 2]}", CORE "}", "game.bonuses[1]: must be 0 or more"},
        {HEAD ", 'game': {'multipliers': 2}", CORE "}", "a list of 6 numbers, not a number"},
        {HEAD ", 'game': {'hype_totals': [1, 2, 2, 3, 4]}", CORE "}", "must rise, but 2 follows 2"},
        {HEAD ", 'game': {'hype_totals': [0, 1, 2, 3, 4]}", CORE "}", "[0]: must be positive"},
        {HEAD ", 'game': {'reward_spread': 101}", CORE "}", "101 is past the limit of 100"},
        {HEAD ", 'bot': {'hands': 256}", CORE "}", "bot.hands: 256 is past the limit of 255"},
        {HEAD, CORE ", 'rows': 2, 'taper': 1}", "blocks[0].taper: leaves no block"},
        {HEAD, CORE ", 'rows': 90000, 'count': 90000}", "past the limit of 1,000,000 blocks"},
        {HEAD, CORE ", 'count': 3, 'spacing': 90000}", "blocks[0]: puts a block past the limit"},
    };
    for (uint32_t i = 0; i < COUNT_OF(rows); i++) {
        kb_game_level *level = NULL;
        kb_error error;
        assert_false(parse(rows[i][0], rows[i][1], &level, &error));
        if (!strstr(error.text, rows[i][2]))
            fail_msg("%s", error.text);
    }
}

static void ranks_get_harder(void **state) {
    (void)state;
    for (uint32_t i = 0; i < KB_MAX_STAGES; i++) {
        const char id[] = {"EDCBAS"[i / 5], '-', (char)('1' + i % 5), 0};
        assert_string_equal(levels[i].id, id);
        assert_true(i == 0 || levels[i].donations > levels[i - 1].donations);
        assert_true(i < 5 || levels[i].shield > levels[i - 5].shield);
        assert_true(i < 5 || levels[i].taps < levels[i - 5].taps);
    }
}

// Waiting blocks would stand whatever their shape, so this activates them all.
static void every_level_bears_its_own_weight(void **state) {
    (void)state;
    for (uint32_t i = 0; i < KB_MAX_STAGES; i++) {
        table t = lay_table(&levels[i], 1, 1, NULL);
        assert_ok(kb_game_start(t.game, 0));
        const kb_body_id *ids = view_of(&t).blocks;
        assert_ok(kb_world_set_types(t.world, ids, levels[i].block_count, KB_BODY_DYNAMIC));
        run_steps(&t, 100);
        for (uint32_t block = 0; block < levels[i].block_count; block++) {
            kb_body_state body;
            assert_ok(kb_world_get_bodies(t.world, &ids[block], 1, &body));
            if (kb_length(kb_sub(body.pose.position, levels[i].blocks[block].position)) > 0.2F)
                fail_msg("%s: block %u moves", levels[i].id, block);
        }
        clear_table(&t);
    }
}

static void doing_nothing_clears_no_level(void **state) {
    (void)state;
    for (uint32_t i = 0; i < KB_MAX_STAGES; i++) {
        table t = lay_table(&levels[i], 1, 1, NULL);
        assert_ok(kb_game_start(t.game, 0));
        run_steps(&t, MINUTE / 6);
        kb_game_view view = view_of(&t);
        assert_int_equal(view.state, KB_GAME_PLAYING);
        assert_int_equal(view.blocks_left, levels[i].block_count);
        assert_int_equal(view.total, 0);
        clear_table(&t);
    }
}

// From the title to the ending, never losing a stage, and with taps to spare in each.
static void the_bot_clears_every_level(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 2; seed++) {
        table t = lay_table(levels, KB_MAX_STAGES, seed, NULL);
        kb_bot bot = kb_make_bot(100 + seed);
        for (uint32_t i = 0; i < KB_MAX_STAGES; i++) {
            bot.menus = true;
            let_bot_play(&t, &bot, KB_GAME_PLAYING, MINUTE);
            bot.menus = false;
            let_bot_play(&t, &bot, KB_GAME_STAGE_CLEAR, 2 * MINUTE);
            kb_game_view view = view_of(&t);
            if (view.cleared != i + 1 || view.taps_left < 2)
                fail_msg("%s: %s, %u taps left", view.level->id, kb_game_state_name(view.state),
                         view.taps_left);
        }
        bot.menus = true;
        let_bot_play(&t, &bot, KB_GAME_ENDING, MINUTE);
        assert_int_equal(view_of(&t).state, KB_GAME_ENDING);
        clear_table(&t);
    }
}

// The second half is played by a copy, which must keep up with the original.
static uint64_t play_a_while(const kb_runtime *runtime, const void *level) {
    table t[] = {lay_table(level, 1, 3, runtime), lay_table(level, 1, 4, runtime)};
    kb_bot bots[] = {kb_make_bot(5), kb_make_bot(6)};
    assert_ok(kb_game_start(t[0].game, 0));
    let_bot_play(&t[0], &bots[0], KB_GAME_OVER, 70);
    assert_ok(kb_play_copy(t[1].play, t[0].play));
    assert_ok(kb_game_copy(t[1].game, t[0].game));
    bots[1] = bots[0];
    uint64_t sums[2];
    for (int i = 0; i < 2; i++) {
        let_bot_play(&t[i], &bots[i], KB_GAME_OVER, 70);
        assert_true(view_of(&t[i]).total > 0);
        sums[i] = kb_game_checksum(t[i].game) ^ kb_play_checksum(t[i].play);
        clear_table(&t[i]);
    }
    assert_int_equal(sums[0], sums[1]);
    return sums[0];
}

static void a_game_has_the_same_bits_everywhere(void **state) {
    (void)state;
    expect_same_bits_everywhere(play_a_while, &levels[9]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_expand_into_blocks),
        cmocka_unit_test(each_number_reaches_its_field),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(ranks_get_harder),
        cmocka_unit_test(every_level_bears_its_own_weight),
        cmocka_unit_test(doing_nothing_clears_no_level),
        cmocka_unit_test(the_bot_clears_every_level),
        cmocka_unit_test(a_game_has_the_same_bits_everywhere),
    };
    return cmocka_run_group_tests(tests, load_levels, free_levels);
}
