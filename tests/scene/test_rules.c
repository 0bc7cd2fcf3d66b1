// The game rules, as scene files set them and state files show them.
#include "scenes.h"

#include <math.h>

#define WEIGHTLESS "'gravity': [0, 0, 0], "
#define CUBE(place, keys)                                                                          \
    "{'shape': 'box', 'half_extents': [0.5, 0.5, 0.5], 'position': [" place "]" keys "}"
#define BALL(name, place, keys)                                                                    \
    "{'name': '" name "', 'shape': 'sphere', 'radius': 0.5, 'position': [" place "]" keys "}"
#define EVENT(step, action, keys) "{'step': " #step ", 'action': '" action "', " keys "}"
#define BUTTON(step, action, target, button)                                                       \
    EVENT(step, action, "'target': '" target "', 'button': '" button "'")
#define LEVEL(keys) "'level': {'file': '../levels/e1.json'" keys "}"

static void expect(const char *members, uint32_t steps, const char *path, const char *value) {
    json_t *state = simulate(members, steps);
    assert_json(state, path, value);
    json_decref(state);
}

static void expect_near(const char *members, uint32_t steps, const char *path, double value,
                        double tolerance) {
    json_t *state = simulate(members, steps);
    double found = number_at(state, path);
    if (fabs(found - value) > tolerance)
        fail_msg("%s is %g after %u steps, not %g", path, found, steps, value);
    json_decref(state);
}

static void contact_keys_reach_the_world(void **state) {
    (void)state;
#define ON_FLOOR(keys)                                                                             \
    "'bodies': [" CUBE("0, 0.5, 0", keys) ", {'shape': 'box', 'type': 'static', 'half_extents': "  \
                                          "[30, 1, 30], 'position': [0, -1, 0]}]"
    expect_near(ON_FLOOR(", 'velocity': [3, 0, 0], 'friction': 0"), 50, "bodies.0.velocity.0", 3,
                0.01);
    expect_near(ON_FLOOR(", 'velocity': [0, -4, 0], 'restitution': 0.5"), 1, "bodies.0.velocity.1",
                2, 0.3);
    expect(ON_FLOOR(", 'velocity': [0, 0, 3], 'planar': true"), 5, "bodies.0.position.2", "0");
    expect(ON_FLOOR(""), 100, "bodies.0.sleeping", "true");
    expect(ON_FLOOR("") ", 'sleeping': false", 100, "bodies.0.sleeping", "false");
    expect_near(ON_FLOOR("") ", 'contacts': false", 50, "bodies.0.velocity.1", -9.81, 0.01);
}

static void a_blast_acts_just_before_its_step(void **state) {
    (void)state;
    const char *scene =
        WEIGHTLESS "'bodies': [" CUBE("0, 1, 0", ", 'mass': 10, 'hp': 90") ", " CUBE(
            "-4.2, 0, 0",
            ", 'hp': 90") ", " CUBE("9, 0, 0", ", 'hp': 90") "],"
                                                             "'events': [" EVENT(
                                                                 2, "blast",
                                                                 "'position': [0, 0, 0], 'radius': "
                                                                 "4, 'impulse': 40") "]";
    expect(scene, 2, "bodies.0.hp", "90");
    expect(scene, 2, "bodies.0.type", "'kinematic'");
    expect(scene, 3, "bodies.0.hp", "70");
    expect_near(scene, 3, "bodies.0.position.1", 1.06, 1e-5);
    expect(scene, 3, "bodies.1.type", "'dynamic'");
    expect(scene, 3, "bodies.1.velocity.0", "0");
    expect(scene, 3, "bodies.2.type", "'kinematic'");
}

static void a_beam_hurts_once_a_step_and_not_when_read(void **state) {
    (void)state;
    const char *scene = "'generators': [{'kind': 'wall', 'columns': 1, 'rows': 3, "
                        "'half_extents': [1, 1, 1], 'body': {'hp': 20}}], "
                        "'beams': [{'origin': [-5, 1, 0], 'direction': [1, 0, 0], 'damage': 7}]";
    expect(scene, 0, "bodies.0.hp", "20");
    expect(scene, 2, "bodies.0.hp", "6");
    expect(scene, 2, "bodies.0.type", "'kinematic'");
    expect(scene, 3, "bodies.0.alive", "false");
    expect(scene, 3, "beams.0.paths.0.hits", "[]");
    expect(scene, 3, "bodies.1.type", "'dynamic'");
    expect(scene, 3, "bodies.2.type", "'kinematic'");
    char cascading[512];
    snprintf(cascading, sizeof cascading, "%s, 'cascade': true", scene);
    expect(cascading, 3, "bodies.2.type", "'dynamic'");
}

static void events_of_one_step_keep_the_files_order(void **state) {
    (void)state;
    const char *scene =
        "'jumpers': [{'name': 'a', 'ground': 2}, {'name': 'b'}], 'events': [" BUTTON(
            5, "press", "a",
            "jump") ", " BUTTON(0, "release", "b",
                                "jump") ", " BUTTON(5, "release", "a",
                                                    "jump") ", " BUTTON(0, "press", "b",
                                                                        "jump") "]";
    expect(scene, 0, "jumpers.1.state", "'idle'");
    expect(scene, 6, "jumpers.0.state", "'short'");
    expect(scene, 6, "jumpers.1.state", "'start'");
    expect_near(scene, 27, "jumpers.0.altitude", 3.111, 1e-4);
    expect_near(scene, 45, "jumpers.1.altitude", 2.619, 1e-3);
    expect(scene, 49, "jumpers.0", "{'name': 'a', 'state': 'idle', 'altitude': 2, 'velocity': 0}");
    expect_near("'jump': {'start_velocity': 1, 'start_gravity': 0.25}, 'jumpers': [{'name': 'a'}], "
                "'events': [" BUTTON(0, "press", "a", "jump") "]",
                2, "jumpers.0.altitude", 1.25, 0);
}

static void hype_lifts_a_shield_and_strengthens_the_hammer(void **state) {
    (void)state;
    // clang-format off
    const char *scene =
        WEIGHTLESS "'hammer': {'impulse': 100}, 'hype': 1, 'destruction': {'debris': 5}, "
        "'bodies': [" CUBE("0, 0, 0", ", 'hp': 70, 'mass': 1000, 'core': true, 'shield': 2")
        "], 'events': [" EVENT(0, "tap", "'position': [0, 0, 0]")
        ", " EVENT(1, "hype", "'level': 2")
        ", " EVENT(1, "tap", "'position': [0, 0, 0]") "]";
    // clang-format on
    expect(scene, 1, "bodies.0.hp", "70");
    expect(scene, 1, "bodies.0.shielded", "true");
    expect_near(scene, 2, "bodies.0.hp", -10, 1e-4);
    expect(scene, 2, "cores_destroyed", "1");
    expect(scene, 2, "debris", "[]");
    expect(scene, 3, "debris.4.name", "5");
    expect(scene, 3, "time_scale", "0.3");
}

static void both_hooks_follow_their_events(void **state) {
    (void)state;
#define HOOKED(style, events)                                                                      \
    WEIGHTLESS                                                                                     \
    "'bodies': [" BALL("me", "0, 0, 0", ", 'mass': 70") ", " CUBE(                                 \
        "0, 8.5, 0",                                                                               \
        ", 'type': 'static', 'name': 'roof'") "], "                                                \
                                              "'grapplers': [{'body': 'me', "                      \
                                              "'style': '" style "'}], 'events': [" EVENT(         \
                                                  0, "aim",                                        \
                                                  "'target': 'me', 'at': [0, 8, "                  \
                                                  "0]") ", " BUTTON(0, "press", "me",              \
                                                                    "hook") ","                    \
                                                                            " " events "]"
    const char *playable = HOOKED(
        "playable", BUTTON(4, "press", "me", "retract") ", " BUTTON(9, "release", "me", "hook"));
    expect(playable, 0, "grapplers.0.state", "'idle'");
    expect(playable, 3, "grapplers.0.anchor_body", "'roof'");
    expect(playable, 3, "grapplers.0.anchor", "[0, 8, 0]");
    expect_near(playable, 9, "grapplers.0.length", 7, 1e-4);
    expect(playable, 10, "grapplers.0.attached", "false");
    const char *aimed = HOOKED("aimed", BUTTON(2, "release", "me", "hook") ", " EVENT(
                                            3, "steer", "'target': 'me', 'direction': [1, 0, 0]"));
    expect(aimed, 2, "grapplers.0.state", "'aiming'");
    expect(aimed, 3, "grapplers.0.state", "'grappling'");
    expect_near(aimed, 5, "bodies.0.velocity.0", 0.4, 0.01);
}

static void a_laser_hurts_the_other_team(void **state) {
    (void)state;
#define DUEL(team)                                                                                 \
    WEIGHTLESS "'bodies': [" BALL("me", "0, 0, 0", "") ", " BALL(                                  \
        "you", "0, 0, 6",                                                                          \
        "") "], "                                                                                  \
            "'players': [{'body': 'me'}, {'body': 'you', 'health': 50, 'team': " #team "}], "      \
            "'lasers': [{'body': 'me', 'damage': 15, 'ammunition': 3, 'reflections': 0}], "        \
            "'events': [" BUTTON(0, "press", "me", "fire") "]"
    expect(DUEL(1), 0, "lasers.0",
           "{'name': 0, 'body': 'me', 'on': false, 'ammunition': 3, 'paths': []}");
    expect(DUEL(1), 1, "lasers.0.paths.0.hits", "['you']");
    expect(DUEL(1), 30, "players.1",
           "{'name': 1, 'body': 'you', 'alive': true, 'health': 5, 'team': 1}");
    expect(DUEL(0), 30, "players.1.health", "50");
}

static void a_level_is_played_by_taps_or_by_the_bot(void **state) {
    (void)state;
    json_t *idle = simulate(LEVEL(""), 5);
    json_t *tapped =
        simulate(LEVEL("") ", 'events': [" EVENT(1, "tap", "'position': [0, 1, 0]") "]", 5);
    assert_json(idle, "game.state", "'playing'");
    assert_true(number_at(idle, "game.blocks_left") + 1 ==
                (double)json_array_size(value_at(idle, "bodies")));
    assert_true(number_at(tapped, "game.taps_left") == number_at(idle, "game.taps_left") - 1);
    json_decref(idle);
    json_decref(tapped);
    expect(LEVEL(", 'bot': true"), 1000, "game.state", "'stage clear'");
}

// This level sets every number. Its tempo is 60, and its bot waits 2 s and has two hands.
#define TUNED_LEVEL(keys)                                                                          \
    "'level': {'file': '../../tests/promises/frozen/level-settings.json'" keys "}"

static void a_scenes_numbers_replace_its_levels_key_by_key(void **state) {
    (void)state;
    expect(TUNED_LEVEL(""), 0, "game.tempo", "60");
    expect(TUNED_LEVEL(""), 0, "bodies.0.hp", "250");
    expect(TUNED_LEVEL("") ", 'game': {'tempo': 90}", 0, "game.tempo", "90");
    expect(TUNED_LEVEL("") ", 'game': {'tempo': 90}", 0, "game.viewers", "10");
    expect(LEVEL("") ", 'game': {'tempo': 90}", 0, "game.viewers", "1200");
    expect(TUNED_LEVEL(", 'bot': true"), 95, "game.taps_left", "9");
    expect(TUNED_LEVEL(", 'bot': true"), 105, "game.taps_left", "8");
    expect(TUNED_LEVEL(", 'bot': {'aim_error': 0.1}"), 95, "game.taps_left", "9");
    expect(TUNED_LEVEL(", 'bot': {'pause': 0.1}"), 10, "game.state", "'stage clear'");
    expect(TUNED_LEVEL(", 'bot': false"), 105, "game.taps_left", "9");
}

static void multipliers_and_blast_damage_need_no_level(void **state) {
    (void)state;
    const char *scene = WEIGHTLESS
        "'game': {'multipliers': [0, 0.5, 0, 0, 0, 0]}, 'hype': 1, "
        "'hammer': {'damage_per_impulse': 2}, 'destruction': {'core_damage_per_impulse': 0.125, "
        "'debris_offset': 2}, "
        "'bodies': [" CUBE("0, 0, 0", ", 'hp': 700, 'core': true") ", " CUBE(
            "0, 0, 5", ", 'hp': 200") "], "
                                      "'events': [" EVENT(0, "tap", "'position': [0, 0, 0]") "]";
    expect(scene, 1, "bodies.0.hp", "-100");
    expect(scene, 2, "bodies.1.hp", "12.5");
    expect_near(scene, 2, "debris.0.position.0", 2.2, 1e-4);
}

#define TAGGED(tag)                                                                                \
    WEIGHTLESS "'bodies': [" BALL("a", "0, 0, 0", "") ", " BALL(                                   \
        "b", "0, 0, 4",                                                                            \
        "") "], "                                                                                  \
            "'players': [{'body': 'a'}, {'body': 'b'}], 'lasers': [{'body': 'a', 'rays': 1, "      \
            "'reflections': 1, 'reflects_off_players': true, 'friendly_fire': true, "              \
            "'damage_tag': " #tag "}], 'events': [" BUTTON(0, "press", "a", "fire") "]"

static void laser_hits_show_their_damage_tag(void **state) {
    (void)state;
    json_t *first = simulate(TAGGED(7), 1), *second = simulate(TAGGED(8), 1);
    assert_json(first, "laser_hits.0.damage_tag", "7");
    assert_json(first, "laser_hits.0.body", "'b'");
    assert_json(first, "laser_hits.1.body", "'a'");
    assert_json(first, "players.0.health", "90");
    assert_false(json_equal(value_at(first, "checksum"), value_at(second, "checksum")));
    json_decref(first);
    json_decref(second);
    expect(TAGGED(7), 2, "laser_hits", "[]");
}

static void a_restart_plays_the_events_and_the_bot_again(void **state) {
    (void)state;
    kb_budget budget = {.limit = PLENTY};
    kb_error error;
    kb_scene *scene =
        try_scene(LEVEL(", 'bot': true") ", 'jumpers': [{'name': 'a'}], 'events': [" BUTTON(
                      50, "press", "a", "jump") "]",
                  &budget, &error);
    assert_true(scene && kb_scene_keep_start(scene, &error));
    uint64_t checksums[2];
    for (int round = 0; round < 2; round++) {
        for (int step = 0; step < 70; step++)
            assert_true(kb_scene_step(scene, &error));
        checksums[round] = kb_scene_checksum(scene);
        assert_true(kb_scene_restart(scene, &error));
    }
    assert_int_equal(checksums[0], checksums[1]);
    kb_scene_destroy(scene);
    assert_int_equal(budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contact_keys_reach_the_world),
        cmocka_unit_test(a_blast_acts_just_before_its_step),
        cmocka_unit_test(a_beam_hurts_once_a_step_and_not_when_read),
        cmocka_unit_test(events_of_one_step_keep_the_files_order),
        cmocka_unit_test(hype_lifts_a_shield_and_strengthens_the_hammer),
        cmocka_unit_test(both_hooks_follow_their_events),
        cmocka_unit_test(a_laser_hurts_the_other_team),
        cmocka_unit_test(a_level_is_played_by_taps_or_by_the_bot),
        cmocka_unit_test(a_scenes_numbers_replace_its_levels_key_by_key),
        cmocka_unit_test(multipliers_and_blast_damage_need_no_level),
        cmocka_unit_test(laser_hits_show_their_damage_tag),
        cmocka_unit_test(a_restart_plays_the_events_and_the_bot_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
