#include "play/arena.h"

static kb_body_id shooter;

static kb_body_id add_player(kb_vec3 position, uint32_t team) {
    kb_player_def def = kb_default_player_def();
    def.body = add_ball(position, 70);
    def.team = team;
    assert_ok(kb_play_add_players(play, &def, 1));
    return def.body;
}

// At the origin, and facing +z.
static void arm_shooter(kb_laser_def def) {
    open_arena();
    def.body = shooter = add_player(kb_v3(0, 0, 0), 1);
    assert_ok(kb_play_add_lasers(play, &def, 1));
    press(shooter, KB_BUTTON_FIRE);
}

static kb_laser_def without_reflections(void) {
    kb_laser_def def = kb_default_laser_def();
    def.beam.reflections = 0;
    return def;
}

static kb_laser_state laser(void) {
    kb_laser_state state;
    assert_ok(kb_play_get_lasers(play, &shooter, 1, &state));
    return state;
}

static float health_of(kb_body_id player) {
    kb_player_state state;
    assert_ok(kb_play_get_players(play, &player, 1, &state));
    return state.health;
}

static void it_hurts_on_ticks_while_rounds_last(void) {
    kb_laser_def def = without_reflections();
    def.ammunition = 3;
    arm_shooter(def);
    kb_body_id block = add_block(kb_v3(0, 0, 9), 600);
    for (uint32_t i = 0; i < 20; i++) {
        step(1);
        assert_int_equal(laser().on, i <= 10);
        assert_int_equal(laser().fired, i <= 10 && i % 5 == 0);
        assert_int_equal(count_events(KB_EVENT_SHOT), laser().fired);
    }
    assert_true(hp_of(block) == 570 && body_of(block).type == KB_BODY_KINEMATIC);
    const uint32_t rounds = 5;
    assert_ok(kb_play_set_ammunition(play, &shooter, 1, &rounds));
    step(1);
    release(shooter, KB_BUTTON_FIRE);
    step(10);
    assert_true(hp_of(block) == 560 && !laser().on && laser().ammunition == 4);
}

static void an_uneven_rate_is_kept_and_tapping_cannot_beat_it(void) {
    kb_laser_def def = kb_default_laser_def();
    def.fire_rate = 15;
    arm_shooter(def);
    step(200);
    assert_int_equal(laser().ammunition, 40);
    for (int i = 0; i < 50; i++) {
        press(shooter, KB_BUTTON_FIRE);
        release(shooter, KB_BUTTON_FIRE);
        step(1);
    }
    assert_int_equal(laser().ammunition, 25);
}

static void a_teammate_reflects_it_and_an_enemy_stops_it(void) {
    arm_shooter(kb_default_laser_def());
    // The beam meets the teammate 45 degrees off its centre, and turns toward -x.
    kb_body_id friend = add_player(kb_v3(0.5F * sqrtf(0.5F), 0, 5), 1);
    kb_body_id enemy = add_player(kb_v3(-3, 0, 4.6F), 2);
    assert_ok(kb_world_remove_bodies(world, &shooter, 1));
    kb_laser_def thin = kb_default_laser_def();
    thin.beam.rays = 1;
    thin.body = shooter = add_player(kb_v3(0, 0, 0), 1);
    assert_ok(kb_play_add_lasers(play, &thin, 1));
    step(1);
    assert_false(laser().on); // the press was the removed body's
    press(shooter, KB_BUTTON_FIRE);
    step(1);
    kb_paths paths = kb_play_laser_paths(play);
    assert_int_equal(paths.paths[0].point_count, 3);
    assert_int_equal(paths.bodies[1], friend.index);
    assert_int_equal(event_of(KB_EVENT_DAMAGE, 0).other.index, shooter.index);
    assert_true(health_of(friend) == 100 && health_of(enemy) == 90);
    step(45);
    assert_false(body_of(enemy).alive);
    assert_int_equal(event_of(KB_EVENT_DEATH, 0).body.index, enemy.index);
}

// The beam turns toward -x at the first player, and then toward -z at the second.
static void settings_choose_who_reflects_it_and_who_is_hurt(void) {
    const struct {
        bool reflects, friendly_fire;
        uint32_t first_team, hits;
        float healths[3];
    } rows[] = {{false, false, 2, 1, {90, 100, 100}},
                {true, false, 2, 3, {90, 90, 90}},
                {true, false, 1, 3, {100, 90, 90}},
                {false, true, 1, 1, {90, 100, 100}},
                {true, true, 1, 3, {90, 90, 90}}};
    const float off = 0.5F * sqrtf(0.5F);
    for (uint32_t row = 0; row < COUNT_OF(rows); row++) {
        reset_arena();
        kb_laser_def def = kb_default_laser_def();
        def.beam.rays = 1;
        def.beam.reflections = 2;
        def.reflects_off_players = rows[row].reflects;
        def.friendly_fire = rows[row].friendly_fire;
        arm_shooter(def);
        kb_body_id players[3];
        players[0] = add_player(kb_v3(off, 0, 5 + off), rows[row].first_team);
        players[1] = add_player(kb_v3(-3 - off, 0, 5 + off), 2);
        players[2] = add_player(kb_v3(-3, 0, 1), 3);
        step(1);
        assert_int_equal(kb_play_laser_paths(play).paths[0].hit_count, rows[row].hits);
        for (int i = 0; i < 3; i++)
            assert_true(health_of(players[i]) == rows[row].healths[i]);
    }
}

static void its_hits_carry_its_damage_tag_in_a_copy_too(void) {
    kb_laser_def def = without_reflections();
    def.damage_tag = 77;
    arm_shooter(def);
    kb_block_def core = {add_box(KB_BODY_KINEMATIC, kb_v3(0, 0, 5), kb_v3(1, 1, 1)), 100, true, 1};
    assert_ok(kb_play_add_blocks(play, &core, 1));
    step(1);
    assert_int_equal(event_of(KB_EVENT_SHIELDED, 0).damage_tag, 77);
    assert_ok(kb_play_set_hype(play, 1));
    step(4);

    kb_world *first_world = world;
    kb_play *first_play = play;
    open_arena();
    assert_ok(kb_play_copy(play, first_play));
    kb_play_destroy(first_play);
    kb_world_destroy(first_world);
    assert_ok(kb_play_queue_damage(play, &core.body, 1, &def.damage));
    step(1);
    assert_int_equal(event_of(KB_EVENT_DAMAGE, 0).damage_tag, 0);
    assert_int_equal(event_of(KB_EVENT_DAMAGE, 1).damage_tag, 77);
}

static void a_thick_beam_catches_what_its_centre_misses(void) {
    arm_shooter(without_reflections());
    kb_body_id clear = add_player(kb_v3(-0.75F, 0, 3), 2),
               grazed = add_player(kb_v3(0.65F, 0, 6), 2);
    step(1);
    assert_true(health_of(clear) == 100 && health_of(grazed) == 90);
}

static void each_member_of_a_pattern_hurts_for_one_round(void) {
    for (int fan = 0; fan < 2; fan++) {
        reset_arena();
        kb_laser_def def = without_reflections();
        def.beam.pattern = fan ? KB_PATTERN_FAN : KB_PATTERN_PARALLEL;
        def.beam.count = 3;
        def.beam.spread = 180;
        def.beam.width = 20;
        arm_shooter(def);
        kb_body_id blocks[3];
        for (int i = 0; i < 3; i++)
            blocks[i] = add_block(kb_v3(5.0F * (float)(i - 1), 0, 5), 50);
        step(1);
        assert_true(hp_of(blocks[0]) == 40 && hp_of(blocks[1]) == 40 && hp_of(blocks[2]) == 40);
        assert_true(laser().path_count == 3 && laser().ammunition == 99);
    }
}

static void rewind_hits_where_the_target_was(void) {
    world_def.history = 8;
    arm_shooter(without_reflections());
    release(shooter, KB_BUTTON_FIRE);
    step(5);
    kb_body_id runner = add_player(kb_v3(-1, 0, 5), 2);
    set_velocity(runner, kb_v3(50, 0, 0));
    step(3);
    press(shooter, KB_BUTTON_FIRE);
    const uint32_t lag = 3;
    assert_ok(kb_play_set_rewinds(play, &shooter, 1, &lag));
    step(1);
    assert_true(body_of(runner).pose.position.x > 2.9F && health_of(runner) == 90);
}

static void it_is_drawn_from_the_muzzle_and_stops_short(void) {
    kb_laser_def def = without_reflections();
    def.muzzle = kb_v3(0, 0, 1);
    arm_shooter(def);
    kb_pose turned = {kb_v3(0, 0, 0), kb_quat_from_axis(kb_v3(0, 1, 0), 90)};
    assert_ok(kb_world_set_poses(world, &shooter, 1, &turned));
    step(1);
    kb_drawn_path drawn;
    assert_ok(kb_play_draw_laser(play, shooter, 0, &drawn));
    assert_int_equal(drawn.count, 2);
    expect_vector(drawn.points[0], kb_v3(1, 0, 0), 1e-5F);
    expect_vector(drawn.points[1], kb_v3(49.5F, 0, 0), 1e-3F);
    assert_float_equal(drawn.length, 48.5, 1e-3);
    assert_int_equal(kb_play_draw_laser(play, shooter, 1, &drawn), KB_INVALID_ARGUMENT);
    aim(shooter, kb_v3(0, -3, 0));
    step(1);
    expect_vector(kb_play_laser_paths(play).points[1], kb_v3(0, -50, 0), 1e-3F);
    assert_ok(kb_world_kill_bodies(world, &shooter, 1));
    step(1);
    assert_ok(kb_play_draw_laser(play, shooter, 0, &drawn));
    assert_int_equal(drawn.count, 0);
}

int main(void) {
    const rule_test tests[] = {
        RULE(it_hurts_on_ticks_while_rounds_last),
        RULE(an_uneven_rate_is_kept_and_tapping_cannot_beat_it),
        RULE(a_teammate_reflects_it_and_an_enemy_stops_it),
        RULE(settings_choose_who_reflects_it_and_who_is_hurt),
        RULE(its_hits_carry_its_damage_tag_in_a_copy_too),
        RULE(a_thick_beam_catches_what_its_centre_misses),
        RULE(each_member_of_a_pattern_hurts_for_one_round),
        RULE(rewind_hits_where_the_target_was),
        RULE(it_is_drawn_from_the_muzzle_and_stops_short),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
