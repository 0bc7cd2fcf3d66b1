// States, clearing and the hammer, on a level of one core and one far brick.
#include "table.h"

static const kb_vec3 core_position = {0, 0.5F, 0}, brick_position = {30, 0.5F, 0}, sky = {0, 50, 0};
static kb_placement blocks[2];

static kb_game_level make_level(uint32_t taps, uint64_t donations, uint32_t shield) {
    blocks[0] = (kb_placement){kb_find_prefab("core"), .position = core_position};
    blocks[1] = (kb_placement){kb_find_prefab("brick"), .position = brick_position};
    return (kb_game_level){"T", "Test", taps, 1, donations, blocks, 2, shield, NULL};
}

static table start_level(const kb_game_level *level) {
    table made = lay_table(level, 1, 1, NULL);
    assert_ok(kb_game_start(made.game, 0));
    return made;
}

static void send_tap(table *self, kb_vec3 point) {
    assert_ok(kb_game_send(self->game, (kb_game_input){KB_GAME_TAP, point, 0}));
}

// Two blows in one step break a block at any hype.
static void smash(table *self, kb_vec3 point) {
    send_tap(self, point);
    send_tap(self, point);
}

// Takes a step, which must end in `to` and publish just that change, if it is one.
static void expect_step(table *self, kb_game_state to) {
    kb_game_state from = view_of(self).state;
    run_steps(self, 1);
    assert_int_equal(view_of(self).state, to);
    kb_game_events log = kb_game_last_events(self->game);
    uint32_t changes = 0;
    for (uint32_t i = 0; i < log.count; i++) {
        if (log.events[i].kind != KB_GAME_STATE_CHANGED)
            continue;
        assert_int_equal(log.events[i].state.from, from);
        assert_int_equal(log.events[i].state.to, to);
        changes++;
    }
    assert_int_equal(changes, from != to);
}

static void expect_press(table *self, kb_game_button button, uint32_t stage, kb_game_state to) {
    assert_ok(kb_game_send(self->game, (kb_game_input){.button = button, .stage = stage}));
    expect_step(self, to);
}

static void lose(table *self) {
    for (uint32_t taps = view_of(self).taps_left; taps > 0; taps--)
        send_tap(self, sky);
    for (int i = 0; i < 45; i++)
        expect_step(self, KB_GAME_PLAYING);
    run_steps(self, 10);
    assert_int_equal(view_of(self).state, KB_GAME_OVER);
}

static void every_change_of_state_is_published(void **state) {
    (void)state;
    const kb_game_level levels[] = {make_level(2, 0, 0), make_level(3, 0, 0)};
    table t = lay_table(levels, 2, 1, NULL);
    expect_press(&t, KB_GAME_TAP, 0, KB_GAME_TITLE);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_STAGE_SELECT);
    expect_press(&t, KB_GAME_BACK, 0, KB_GAME_TITLE);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_STAGE_SELECT);
    expect_press(&t, KB_GAME_CHOOSE, 1, KB_GAME_STAGE_SELECT); // locked
    expect_press(&t, KB_GAME_CHOOSE, 0, KB_GAME_TUTORIAL);
    expect_press(&t, KB_GAME_BACK, 0, KB_GAME_STAGE_SELECT);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_TUTORIAL);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_PLAYING);
    expect_press(&t, KB_GAME_PAUSE, 0, KB_GAME_PAUSED);
    expect_press(&t, KB_GAME_PAUSE, 0, KB_GAME_PLAYING);
    expect_press(&t, KB_GAME_PAUSE, 0, KB_GAME_PAUSED);
    expect_press(&t, KB_GAME_BACK, 0, KB_GAME_STAGE_SELECT);
    expect_press(&t, KB_GAME_CHOOSE, 0, KB_GAME_PLAYING);
    lose(&t);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_PLAYING);
    assert_int_equal(view_of(&t).taps_left, 2);
    smash(&t, core_position);
    expect_step(&t, KB_GAME_STAGE_CLEAR);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_PLAYING);
    assert_int_equal(view_of(&t).stage, 1);
    assert_int_equal(view_of(&t).total, 0);

    // The last stage's core did not explode under this stage's core.
    kb_body_state core;
    assert_ok(kb_world_get_bodies(t.world, view_of(&t).blocks, 1, &core));
    assert_int_equal(core.type, KB_BODY_KINEMATIC);

    lose(&t);
    expect_press(&t, KB_GAME_BACK, 0, KB_GAME_STAGE_SELECT);
    expect_press(&t, KB_GAME_CHOOSE, 1, KB_GAME_PLAYING);
    smash(&t, core_position);
    expect_step(&t, KB_GAME_STAGE_CLEAR);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_ENDING);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_TITLE);
    assert_int_equal(view_of(&t).cleared, 2);
    clear_table(&t);
}

static void a_pause_stops_everything(void **state) {
    (void)state;
    kb_game_level level = make_level(5, 0, 0);
    table t = start_level(&level);
    send_tap(&t, kb_v3(30, 0, 0));
    run_steps(&t, 5);
    expect_press(&t, KB_GAME_PAUSE, 0, KB_GAME_PAUSED);
    uint64_t game = kb_game_checksum(t.game), play = kb_play_checksum(t.play);
    send_tap(&t, core_position);
    expect_press(&t, KB_GAME_BEAT, 0, KB_GAME_PAUSED);
    run_steps(&t, 20);
    assert_int_equal(kb_game_checksum(t.game), game);
    assert_int_equal(kb_play_checksum(t.play), play);
    expect_press(&t, KB_GAME_CONFIRM, 0, KB_GAME_PLAYING);
    clear_table(&t);
}

static void clearing_needs_both_cores_and_donations(void **state) {
    (void)state;
    kb_game_level level = make_level(9, 400000, 0);
    kb_bot drummer = kb_make_bot(1);
    drummer.hands = 0;
    for (int cores_first = 0; cores_first < 2; cores_first++) {
        table t = start_level(&level);
        if (cores_first) {
            smash(&t, core_position);
            expect_step(&t, KB_GAME_PLAYING);
            assert_int_equal(view_of(&t).cores_destroyed, 1);
        }
        let_bot_play(&t, &drummer, KB_GAME_STAGE_CLEAR, 2500);
        assert_true(view_of(&t).total >= 400000);
        if (!cores_first) {
            expect_step(&t, KB_GAME_PLAYING);
            smash(&t, core_position);
        }
        expect_step(&t, KB_GAME_STAGE_CLEAR);
        clear_table(&t);
    }
}

static float hammer_impulse(table *self) {
    send_tap(self, sky);
    run_steps(self, 1);
    kb_play_events log = kb_play_last_events(self->play);
    assert_int_equal(log.count, 1);
    assert_int_equal(log.events[0].cause, KB_CAUSE_HAMMER);
    return log.events[0].amount;
}

static void hype_strengthens_the_hammer_and_drops_shields(void **state) {
    (void)state;
    kb_game_level level = make_level(20, 0, 2);
    table t = start_level(&level);
    kb_bot drummer = kb_make_bot(1);
    drummer.hands = 0;
    for (uint32_t hype = 0; hype <= KB_MAX_HYPE; hype++) {
        for (int i = 0; i < 5000 && view_of(&t).hype < hype; i++)
            let_bot_play(&t, &drummer, KB_GAME_OVER, 1);
        assert_float_equal(hammer_impulse(&t), 800 + 240 * hype, 0.01);
        kb_block_state core;
        assert_ok(kb_play_get_blocks(t.play, view_of(&t).blocks, 1, &core));
        assert_int_equal(core.shielded, hype < 2);
    }
    clear_table(&t);
}

static bool press_was_bad(table *self) {
    run_steps(self, 60);
    kb_game_view view = view_of(self);
    bool bad = false;
    for (uint32_t i = 0; i < view.comment_count; i++)
        bad = bad || view.comments[i].pool == KB_COMMENTS_BAD_PRESS;
    return bad;
}

static void only_a_wasted_tap_gets_bad_press(void **state) {
    (void)state;
    kb_game_level level = make_level(9, 0, 5);
    table t = start_level(&level);
    smash(&t, brick_position);
    assert_false(press_was_bad(&t));
    assert_int_equal(view_of(&t).blocks_left, 1);
    assert_in_range(view_of(&t).total, 12000, 18000);
    smash(&t, core_position); // shielded
    assert_true(press_was_bad(&t));
    clear_table(&t);
}

static void the_game_is_over_only_at_rest(void **state) {
    (void)state;
    kb_game_level level = make_level(1, 0, 5);
    table t = start_level(&level);
    send_tap(&t, core_position); // throws it up for four seconds
    run_steps(&t, 150);
    send_tap(&t, brick_position); // one too many
    expect_step(&t, KB_GAME_PLAYING);
    run_steps(&t, 250);
    assert_int_equal(view_of(&t).state, KB_GAME_OVER);
    assert_int_equal(view_of(&t).taps_left, 0);
    assert_int_equal(view_of(&t).cleared, 0);
    clear_table(&t);
}

static void bad_arguments_get_a_status(void **state) {
    (void)state;
    kb_game_level level = make_level(1, 0, 0);
    table t = start_level(&level);
    for (int fault = 0; fault < 7; fault++) {
        kb_game_level bad = level;
        kb_game_def def = kb_default_game_def();
        def.world = fault == 0 ? NULL : t.world;
        def.play = t.play;
        def.levels = &bad;
        def.level_count = fault != 1;
        def.rules.tempo = fault == 2 ? NAN : 100;
        def.rules.hype_totals[2] = fault == 3 ? 5 : 600000;
        bad.taps = fault != 4;
        bad.cores = fault == 5 ? 2 : 1;
        bad.shield = fault == 6 ? 6 : 5;
        kb_game *game = NULL;
        assert_int_equal(kb_game_create(&def, &game), KB_INVALID_ARGUMENT);
    }
    assert_int_equal(kb_game_start(t.game, 1), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_game_end_step(t.game), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_game_step(NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_game_send(t.game, (kb_game_input){.point.x = NAN}), KB_INVALID_ARGUMENT);
    for (int i = 0; i <= KB_MAX_GAME_INPUTS; i++)
        assert_int_equal(kb_game_send(t.game, (kb_game_input){.button = KB_GAME_BEAT}),
                         i < KB_MAX_GAME_INPUTS ? KB_OK : KB_OVER_LIMIT);
    assert_null(kb_find_prefab("cheese"));
    clear_table(&t);
}

static uint64_t start_and_copy(const kb_runtime *runtime, const void *level) {
    table from = lay_table(level, 1, 1, runtime), to = lay_table(level, 1, 2, runtime);
    assert_ok_on_retry(kb_game_start(from.game, 0));
    assert_ok_on_retry(kb_play_copy(to.play, from.play));
    assert_ok_on_retry(kb_game_copy(to.game, from.game));
    uint64_t checksum = kb_game_checksum(to.game);
    assert_int_equal(view_of(&to).blocks_left, 2);
    clear_table(&from);
    clear_table(&to);
    return checksum;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    kb_game_level level = make_level(1, 0, 0);
    refuse_each_allocation(start_and_copy, &level);
}

static void a_body_in_a_removed_blocks_place_is_no_block(void **state) {
    (void)state;
    kb_game_level level = make_level(5, 1000000000, 0);
    table t = start_level(&level);
    kb_body_id core = view_of(&t).blocks[0], ball;
    kb_body_def def = kb_default_body_def();
    def.position = sky;
    for (int round = 0; round < 2; round++) {
        assert_ok(kb_world_remove_bodies(t.world, round ? &ball : &core, 1));
        run_steps(&t, 1);
        assert_ok(kb_world_add_bodies(t.world, &def, 1, &ball));
        assert_int_equal(ball.index, core.index);
        run_steps(&t, 1);
        assert_int_equal(view_of(&t).blocks_left, 1);
        assert_int_equal(view_of(&t).cores_destroyed, 1);
    }
    lose(&t); // the field is at rest, though the ball still falls
    clear_table(&t);
}

static void a_step_is_complete_though_a_rope_holds_a_block_back(void **state) {
    (void)state;
    kb_game_level level = make_level(5, 0, 0);
    level.id = level.name = NULL;
    table t = start_level(&level);
    kb_rope_def rope = kb_default_rope_def();
    rope.body = view_of(&t).blocks[1];
    rope.stiffness = 1e15F;
    assert_ok(kb_world_add_ropes(t.world, &rope, 1, NULL));
    send_tap(&t, brick_position);
    smash(&t, core_position);
    assert_int_equal(kb_game_step(t.game), KB_UNSTABLE);
    assert_int_equal(view_of(&t).steps, 1);
    assert_int_equal(view_of(&t).state, KB_GAME_STAGE_CLEAR);
    clear_table(&t);
}

static void a_flat_prefab_is_refused_when_the_game_is_made(void **state) {
    (void)state;
    kb_game_level level = make_level(1, 0, 0);
    table t = lay_table(&level, 1, 1, NULL);
    const kb_prefab sheet = {.half_extents = {1, 0, 1}};
    blocks[1].prefab = &sheet;
    kb_game_def def = kb_default_game_def();
    def.world = t.world;
    def.play = t.play;
    def.levels = &level;
    def.level_count = 1;
    kb_game *game;
    assert_int_equal(kb_game_create(&def, &game), KB_INVALID_ARGUMENT);
    clear_table(&t);
}

static const char *first_comment(const char *id, uint32_t stage) {
    kb_game_level levels[KB_STAGES_PER_RANK];
    for (uint32_t i = 0; i <= stage; i++)
        levels[i] = make_level(5, 0, 0);
    levels[stage].id = id;
    table t = lay_table(levels, stage + 1, 1, NULL);
    assert_ok(kb_game_start(t.game, stage));
    for (int i = 0; i < 500 && view_of(&t).comment_count == 0; i++)
        run_steps(&t, 1);
    const char *text = view_of(&t).comments[0].text;
    assert_non_null(text);
    clear_table(&t);
    return text;
}

static void a_lone_level_gets_the_comments_of_its_place(void **state) {
    (void)state;
    assert_string_equal(first_comment("C-3", 0), first_comment(NULL, 2));
    assert_string_not_equal(first_comment("C-3", 0), first_comment(NULL, 0));
    const char *const unnumbered[] = {"", "C-", "C-0", "C-6", "C-31"};
    for (size_t i = 0; i < sizeof unnumbered / sizeof *unnumbered; i++)
        assert_string_equal(first_comment(unnumbered[i], 1), first_comment("E-2", 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_change_of_state_is_published),
        cmocka_unit_test(a_pause_stops_everything),
        cmocka_unit_test(clearing_needs_both_cores_and_donations),
        cmocka_unit_test(hype_strengthens_the_hammer_and_drops_shields),
        cmocka_unit_test(only_a_wasted_tap_gets_bad_press),
        cmocka_unit_test(a_lone_level_gets_the_comments_of_its_place),
        cmocka_unit_test(the_game_is_over_only_at_rest),
        cmocka_unit_test(bad_arguments_get_a_status),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_body_in_a_removed_blocks_place_is_no_block),
        cmocka_unit_test(a_step_is_complete_though_a_rope_holds_a_block_back),
        cmocka_unit_test(a_flat_prefab_is_refused_when_the_game_is_made),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
