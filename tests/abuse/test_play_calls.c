// Bad arguments to each public call of the game rules and the demolition game.
#include "refusals.h"

#define P live.play
#define G live.game

#define BAD_LISTS(call, items)                                                                     \
    INVALID(call(NULL, items, 1));                                                                 \
    INVALID(call(P, NULL, 1))

#define BAD_ROLES(call, def)                                                                       \
    BAD_LISTS(call, &(def));                                                                       \
    BAD_BODY_IN((def).body, call(P, &(def), 1));                                                   \
    WITH((def).body, live.bodies[HERO], INVALID(call(P, &(def), 1)))

#define BLAST_FIELDS(blast) F((blast).radius), F((blast).impulse), F((blast).damage)

static void calls_without_a_status(void **state) {
    (void)state;
    kb_play_destroy(NULL);
    kb_game_destroy(NULL);
    assert_null(kb_play_world(NULL));
    assert_int_equal(kb_play_checksum(NULL) | kb_game_checksum(NULL), 0);
    assert_int_equal(kb_play_last_events(NULL).count | kb_game_last_events(NULL).count, 0);
    assert_int_equal(kb_play_hook_calls(NULL).shot_count | kb_play_laser_paths(NULL).count, 0);
    assert_int_equal(kb_play_jumper_columns(NULL).count, 0);
    assert_null(kb_play_stage_name((kb_play_stage)-1));
    assert_null(kb_hook_phase_name((kb_hook_phase)-1));
    assert_null(kb_jump_phase_name((kb_jump_phase)-1));
    assert_null(kb_game_state_name((kb_game_state)-1));
    assert_null(kb_judgement_name((kb_judgement)-1));
    assert_null(kb_phrase_name((kb_phrase)-1));
    assert_null(kb_prefab_at(UINT32_MAX));
    assert_null(kb_find_prefab(NULL));
    assert_int_equal(kb_rank_of(KB_MAX_STAGES), 0);
}

static void new_plays(void **state) {
    (void)state;
    kb_world *world;
    kb_world_def world_def = kb_default_world_def();
    assert_ok(kb_world_create(&world_def, &world));
    kb_play *made;
    kb_play_def def = kb_default_play_def();
    kb_destruction_rules *rules = &def.destruction;
    INVALID(kb_play_create(NULL, &def, &made));
    INVALID(kb_play_create(world, NULL, &made));
    INVALID(kb_play_create(world, &def, NULL));
    EACH_BAD_FLOAT(kb_play_create(world, &def, &made), BLAST_FIELDS(rules->hammer),
                   BLAST_FIELDS(rules->core_blast), F(rules->impact_speed), F(rules->impact_damage),
                   F(rules->probe_share), F(rules->probe_height), F(rules->probe_lift),
                   F(rules->debris_offset), F(rules->debris_speed),
                   UNLIMITED(rules->debris_lifetime), F(rules->slow_motion),
                   F(rules->slow_motion_time), F(def.jump.start_velocity),
                   F(def.jump.start_gravity), F(def.jump.high_boost), F(def.jump.high_gravity),
                   F(def.jump.fall_gravity));
    BAD_BODIES(rules->debris, kb_play_create(world, &def, &made));
    WITH(rules->debris_count, KB_MAX_DEBRIS + 1, BAD(kb_play_create(world, &def, &made)));
    WITH(def.jump.start_ticks, KB_MAX_JUMP_TICKS + 1, BAD(kb_play_create(world, &def, &made)));
    WITH(def.jump.high_ticks, KB_MAX_JUMP_TICKS + 1, BAD(kb_play_create(world, &def, &made)));
    kb_world_destroy(world);
}

static void plays(void **state) {
    (void)state;
    INVALID(kb_play_copy(NULL, P));
    INVALID(kb_play_copy(P, NULL));
    INVALID(kb_play_step(NULL));
    INVALID(kb_play_run_stage(NULL, KB_STAGE_EVENTS));
    INVALID(kb_play_run_stage(P, KB_STAGE_BEAMS));
    INVALID(kb_play_run_stage(P, (kb_play_stage)99));
    INVALID(kb_play_get_info(NULL, &(kb_play_info){0}));
    INVALID(kb_play_get_info(P, NULL));
    kb_input inputs[] = {{live.bodies[HERO], KB_BUTTON_FIRE, true},
                         {live.bodies[HERO], KB_BUTTON_HOOK, true}};
    BAD_LISTS(kb_play_queue_input, inputs);
    BAD_BODY_IN(inputs[1].body, kb_play_queue_input(P, inputs, 2));
    WITH(inputs[1].button, KB_BUTTON_COUNT, INVALID(kb_play_queue_input(P, inputs, 2)));
    const kb_body_id twice[] = {live.bodies[HERO], live.bodies[HERO]};
    kb_vec3 ways[] = {{0, 1, 0}, {0, 1, 0}};
    BAD_ARRAYS(kb_play_set_aims, P, bad_bodies, ways);
    BAD_ARRAYS(kb_play_set_steering, P, bad_bodies, ways);
    EACH_BAD_FLOAT(kb_play_set_aims(P, twice, 2, ways), F(ways));
    EACH_BAD_FLOAT(kb_play_set_steering(P, twice, 2, ways), F(ways));
    INVALID(kb_play_set_steering(P, live.bodies, 2, ways));
}

static void destruction(void **state) {
    (void)state;
    kb_block_def def = kb_default_block_def();
    def.body = live.bodies[BOB];
    BAD_ROLES(kb_play_add_blocks, def);
    EACH_BAD_FLOAT(kb_play_add_blocks(P, &def, 1), F(def.hp));
    kb_blast blasts[] = {kb_default_blast(), kb_default_blast()};
    float amounts[] = {5, 5};
    BAD_LISTS(kb_play_queue_blasts, blasts);
    EACH_BAD_FLOAT(kb_play_queue_blasts(P, blasts, 2), F(blasts[1].position),
                   BLAST_FIELDS(blasts[1]));
    INVALID(kb_play_queue_hammer(NULL, blasts->position, 1));
    EACH_BAD_FLOAT(kb_play_queue_hammer(P, blasts->position, amounts[0]), F(blasts->position),
                   F(amounts[0]));
    kb_block_state states[2];
    const kb_beam_id twice[] = {live.beam, live.beam};
    BAD_ARRAYS(kb_play_get_blocks, P, bad_bodies, states);
    BAD_ARRAYS(kb_play_queue_damage, P, bad_bodies, amounts);
    BAD_ARRAYS(kb_play_set_beam_damage, P, bad_beams, amounts);
    EACH_BAD_FLOAT(kb_play_queue_damage(P, live.bodies, 2, amounts), F(amounts));
    EACH_BAD_FLOAT(kb_play_set_beam_damage(P, twice, 2, amounts), F(amounts));
    INVALID(kb_play_set_hype(NULL, 1));
}

static void hooks(void **state) {
    (void)state;
    kb_hook_def defs[] = {kb_instant_hook_def(), kb_aimed_hook_def()};
    for (kb_hook_def *def = defs; def < defs + 2; def++) {
        def->body = live.bodies[BOB];
        BAD_ROLES(kb_play_add_hooks, *def);
        WITH(def->style, (kb_hook_style)99, INVALID(kb_play_add_hooks(P, def, 1)));
        EACH_BAD_FLOAT(
            kb_play_add_hooks(P, def, 1), F(def->reach), F(def->prediction), F(def->length),
            F(def->stiffness), F(def->damping), F(def->tangential_damping),
            UNLIMITED(def->max_force), UNLIMITED(def->break_length), F(def->centrifugal_gain),
            F(def->aim_timeout), F(def->retract_speed), F(def->retract_length), F(def->rest_speed),
            F(def->steering), F(def->cooldown), F(def->swing_speed), F(def->ground_slope));
    }
    kb_hook_state states[2];
    BAD_ARRAYS(kb_play_get_hooks, P, bad_bodies, states);
    INVALID(kb_play_get_hooks(P, live.bodies, 2, states));
}

static void jumpers(void **state) {
    (void)state;
    float grounds[] = {0, 0};
    INVALID(kb_play_add_jumpers(NULL, grounds, 2));
    OVER(kb_play_add_jumpers(P, NULL, KB_MAX_ITEMS));
    OVER(kb_play_add_jumpers(P, NULL, UINT32_MAX));
    EACH_BAD_FLOAT(kb_play_add_jumpers(P, grounds, 2), F(grounds));
    const uint32_t numbers[] = {0, 3};
    INVALID(kb_play_queue_jumps(NULL, numbers, 1, true));
    INVALID(kb_play_queue_jumps(P, NULL, 1, true));
    STALE(kb_play_queue_jumps(P, numbers, 2, true));
    const uint64_t bits[] = {1, 1};
    INVALID(kb_play_queue_jump_bits(NULL, bits, bits, 1));
    INVALID(kb_play_queue_jump_bits(P, bits, bits, 0));
    INVALID(kb_play_queue_jump_bits(P, bits, bits, 2));
}

static void players_and_lasers(void **state) {
    (void)state;
    kb_player_def player = kb_default_player_def();
    player.body = live.bodies[BOB];
    BAD_ROLES(kb_play_add_players, player);
    EACH_BAD_FLOAT(kb_play_add_players(P, &player, 1), F(player.health));
    kb_laser_def def = kb_default_laser_def();
    def.body = live.bodies[RIVAL];
    def.beam = full_beam();
    BAD_ROLES(kb_play_add_lasers, def);
    BAD_BEAMS(def.beam, kb_play_add_lasers(P, &def, 1));
    EACH_BAD_FLOAT(kb_play_add_lasers(P, &def, 1), F(def.damage), F(def.fire_rate), F(def.muzzle),
                   F(def.draw_offset));
    kb_player_state players[2];
    kb_laser_state lasers[2];
    const uint32_t numbers[] = {2, 2};
    BAD_ARRAYS(kb_play_get_players, P, bad_bodies, players);
    BAD_ARRAYS(kb_play_get_lasers, P, bad_bodies, lasers);
    BAD_ARRAYS(kb_play_set_ammunition, P, bad_bodies, numbers);
    BAD_ARRAYS(kb_play_set_rewinds, P, bad_bodies, numbers);
    INVALID(kb_play_get_lasers(P, live.bodies, 2, lasers));
    INVALID(kb_play_set_ammunition(P, live.bodies, 2, numbers));
    INVALID(kb_play_set_rewinds(P, live.bodies, 2, numbers));
    OVER(kb_play_set_rewinds(P, live.bodies, 1, &(uint32_t){KB_MAX_REWIND + 1}));
    kb_drawn_path drawn;
    INVALID(kb_play_draw_laser(NULL, live.bodies[HERO], 0, &drawn));
    INVALID(kb_play_draw_laser(P, live.bodies[HERO], 0, NULL));
    INVALID(kb_play_draw_laser(P, live.bodies[HERO], UINT32_MAX, &drawn));
    for (int kind = 0; kind < BAD_IDS; kind++)
        STALE(kb_play_draw_laser(P, bad_bodies[kind][1], 0, &drawn));
}

static void new_games(void **state) {
    (void)state;
    kb_game *made;
    kb_game_def def = rig_game_def(&live);
    kb_game_rules *rules = &def.rules;
    kb_prefab prefab = *kb_find_prefab("core");
    kb_placement block = {.prefab = &prefab};
    kb_game_level level = {"E-1", "Shed", 1, 1, 0, &block, 1, 0, NULL};
    def.levels = &level;
    INVALID(kb_game_create(NULL, &made));
    INVALID(kb_game_create(&def, NULL));
    EACH_BAD_FLOAT(kb_game_create(&def, &made), F(rules->multipliers), F(rules->base_viewers),
                   F(rules->viewers_per_hype), F(rules->viewer_easing), F(rules->tempo),
                   F(rules->tempo_per_hype), F(rules->note_speed), F(rules->windows),
                   F(rules->bonuses), F(block.position), F(block.rotation), F(prefab.half_extents));
    WITH(def.world, NULL, INVALID(kb_game_create(&def, &made)));
    WITH(def.play, NULL, INVALID(kb_game_create(&def, &made)));
    WITH(def.levels, NULL, INVALID(kb_game_create(&def, &made)));
    WITH(level.blocks, NULL, INVALID(kb_game_create(&def, &made)));
    WITH(block.prefab, NULL, INVALID(kb_game_create(&def, &made)));
    WITH(def.level_count, KB_MAX_STAGES + 1, BAD(kb_game_create(&def, &made)));
    WITH(def.cleared, 2, BAD(kb_game_create(&def, &made)));
    WITH(level.shield, KB_MAX_HYPE + 1, BAD(kb_game_create(&def, &made)));
    WITH(level.block_count, UINT32_MAX, BAD(kb_game_create(&def, &made)));
}

static void games(void **state) {
    (void)state;
    kb_game_input input = {.button = KB_GAME_TAP};
    kb_bot bot = kb_make_bot(1);
    INVALID(kb_game_copy(NULL, G));
    INVALID(kb_game_copy(G, NULL));
    INVALID(kb_game_start(NULL, 0));
    BAD(kb_game_start(G, 1));
    INVALID(kb_game_step(NULL));
    INVALID(kb_game_begin_step(NULL));
    INVALID(kb_game_end_step(NULL));
    INVALID(kb_game_get_view(NULL, &(kb_game_view){0}));
    INVALID(kb_game_get_view(G, NULL));
    INVALID(kb_game_send(NULL, input));
    EACH_BAD_FLOAT(kb_game_send(G, input), F(input.point));
    WITH(input.button, (kb_game_button)99, INVALID(kb_game_send(G, input)));
    INVALID(kb_bot_play(NULL, G));
    INVALID(kb_bot_play(&bot, NULL));
    EACH_BAD_FLOAT(kb_bot_play(&bot, G), F(bot.pause), F(bot.aim_error), F(bot.timing_error));
    WITH(bot.hands, KB_MAX_GAME_INPUTS, BAD(kb_bot_play(&bot, G)));

    input.button = KB_GAME_CHOOSE; // which means nothing in a level
    input.stage = UINT32_MAX;
    for (uint32_t i = 0; i < KB_MAX_GAME_INPUTS; i++)
        assert_ok(kb_game_send(G, input));
    assert_int_equal(kb_game_send(G, input), KB_OVER_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REFUSAL_TEST(calls_without_a_status),
        REFUSAL_TEST(new_plays),
        REFUSAL_TEST(plays),
        REFUSAL_TEST(destruction),
        REFUSAL_TEST(hooks),
        REFUSAL_TEST(jumpers),
        REFUSAL_TEST(players_and_lasers),
        REFUSAL_TEST(new_games),
        REFUSAL_TEST(games),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
