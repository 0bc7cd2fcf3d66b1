#include "play/arena.h"

static const kb_vec3 origin = {0, 0, 0}, up = {0, 1, 0}, sideways = {1, 0, 0};
static kb_body_id player, roof;

// A player at the origin, aiming up at a roof whose underside is at `height`.
static void set_scene(kb_hook_def def, float height) {
    open_arena();
    def.body = player = add_ball(origin, def.style == KB_HOOK_AIMED ? 1 : 70);
    roof = add_box(KB_BODY_STATIC, kb_v3(0, height + 1, 0), kb_v3(5, 1, 5));
    assert_ok(kb_play_add_hooks(play, &def, 1));
    aim(player, up);
}

static kb_hook_state hook(void) {
    kb_hook_state state;
    assert_ok(kb_play_get_hooks(play, &player, 1, &state));
    return state;
}

static uint32_t rope_count(void) {
    kb_world_info info;
    assert_ok(kb_world_get_info(world, &info));
    return info.ropes;
}

#define expect_after(steps, expected)                                                              \
    do {                                                                                           \
        step(steps);                                                                               \
        assert_int_equal(hook().phase, KB_HOOK_##expected);                                        \
    } while (0)

static void tap(kb_button button) {
    press(player, button);
    release(player, button);
}

static void instant_attaches_swings_and_is_released(void) {
    set_scene(kb_instant_hook_def(), 4);
    press(player, KB_BUTTON_HOOK);
    expect_after(1, GRAPPLING);
    assert_int_equal(event_of(KB_EVENT_HOOK, 0).to, KB_HOOK_AIMING);
    assert_int_equal(event_of(KB_EVENT_HOOK, 1).from, KB_HOOK_AIMING);
    assert_int_equal(hook().anchor_body.index, roof.index);
    expect_vector(hook().rope_state.anchor, kb_v3(0, 4, 0), 1e-5F);
    expect_after(1, GRAPPLING);
    move_to(player, kb_v3(0, -2, 0));
    expect_after(1, SWINGING);
    assert_float_equal(hook().rope_state.tension, 100, 0.5);
    move_to(player, origin);
    expect_after(1, GRAPPLING);
    set_velocity(player, kb_v3(0.6F, 0, 0));
    release(player, KB_BUTTON_HOOK);
    expect_after(3, RELEASED);
    assert_int_equal(rope_count(), 0);
    press(player, KB_BUTTON_HOOK);
    expect_after(1, GRAPPLING);
    release(player, KB_BUTTON_HOOK);
    expect_after(1, RELEASED);
    set_velocity(player, kb_v3(0.4F, 0, 0));
    expect_after(1, IDLE);
}

static void instant_aims_until_it_hits_or_times_out(void) {
    set_scene(kb_instant_hook_def(), 101);
    press(player, KB_BUTTON_HOOK);
    expect_after(24, AIMING);
    expect_after(1, IDLE);
    press(player, KB_BUTTON_HOOK);
    expect_after(10, AIMING);
    move_to(roof, kb_v3(0, 100, 0));
    expect_after(1, GRAPPLING);
}

static void instant_stops_aiming_when_its_button_is_released(void) {
    set_scene(kb_instant_hook_def(), 4);
    tap(KB_BUTTON_HOOK);
    expect_after(1, IDLE);
    aim(player, sideways);
    press(player, KB_BUTTON_HOOK);
    expect_after(3, AIMING);
    release(player, KB_BUTTON_HOOK);
    aim(player, up);
    expect_after(1, IDLE);
    assert_int_equal(rope_count(), 0);
}

static void instant_retracts_and_a_release_restores_the_length(void) {
    set_scene(kb_instant_hook_def(), 4);
    press(player, KB_BUTTON_HOOK);
    expect_after(1, GRAPPLING);
    press(player, KB_BUTTON_RETRACT);
    expect_after(10, RETRACTING);
    assert_float_equal(hook().rope_state.length, 3, 1e-4);
    release(player, KB_BUTTON_RETRACT);
    expect_after(1, SWINGING);
    assert_float_equal(hook().length, 3, 1e-4);
    press(player, KB_BUTTON_RETRACT);
    expect_after(12, RETRACTING);
    expect_after(1, SWINGING);
    assert_true(hook().rope_state.length == 0.5F);
    press(player, KB_BUTTON_RETRACT);
    release(player, KB_BUTTON_HOOK);
    step(1);
    assert_int_equal(event_of(KB_EVENT_HOOK, 1).from, KB_HOOK_RETRACTING);
    assert_int_equal(event_of(KB_EVENT_HOOK, 1).to, KB_HOOK_RELEASED);
    press(player, KB_BUTTON_HOOK);
    step(1);
    assert_true(hook().rope_state.length == 5);
}

static void the_ray_starts_at_the_predicted_position(void) {
    world_def.gravity = kb_v3(0, 0, 80);
    set_scene(kb_instant_hook_def(), 4);
    set_velocity(player, kb_v3(20, 0, 0));
    press(player, KB_BUTTON_HOOK);
    step(1);
    expect_vector(hook().rope_state.anchor, kb_v3(1, 4, 0.1F), 1e-4F);
}

static void without_an_aim_it_follows_the_velocity_and_stops_at_walls(void) {
    set_scene(kb_instant_hook_def(), 4);
    aim(player, origin);
    press(player, KB_BUTTON_HOOK);
    expect_after(1, AIMING);
    kb_body_id wall = add_box(KB_BODY_STATIC, kb_v3(2.05F, 0, 0), kb_v3(0.05F, 3, 3));
    set_velocity(player, kb_v3(60, 0, 0));
    expect_after(1, GRAPPLING);
    assert_int_equal(hook().anchor_body.index, wall.index);
    expect_vector(hook().rope_state.anchor, kb_v3(2, 0, 0), 1e-4F);
}

static void the_anchor_follows_its_body_until_that_dies(void) {
    set_scene(kb_instant_hook_def(), 4);
    assert_ok(kb_world_set_types(world, &roof, 1, KB_BODY_KINEMATIC));
    press(player, KB_BUTTON_HOOK);
    step(1);
    kb_pose turned = {kb_v3(0, 5, 0), kb_quat_from_axis(kb_v3(0, 0, 1), 90)};
    assert_ok(kb_world_set_poses(world, &roof, 1, &turned));
    move_to(player, kb_v3(5.9F, 5, 0));
    expect_after(1, GRAPPLING);
    expect_vector(hook().rope_state.anchor, kb_v3(1, 5, 0), 1e-4F);
    set_velocity(roof, kb_v3(-10, 0, 0));
    expect_after(2, SWINGING);
    set_velocity(player, sideways);
    assert_ok(kb_world_remove_bodies(world, &roof, 1));
    expect_after(1, RELEASED);
    assert_int_equal(rope_count(), 0);
}

static void the_playable_hook_holds_where_it_hit(void) {
    world_def.gravity = kb_v3(0, -9.81F, 0);
    set_scene(kb_playable_hook_def(), 12);
    press(player, KB_BUTTON_HOOK);
    expect_after(150, SWINGING);
    assert_float_equal(hook().length, 12, 1e-4);
    assert_float_equal(body_of(player).pose.position.y, -70 * 9.81F / 5000, 2e-3);
}

static void aimed_shoots_on_the_release(void) {
    set_scene(kb_aimed_hook_def(), 5);
    press(player, KB_BUTTON_HOOK);
    expect_after(40, AIMING);
    tap(KB_BUTTON_CANCEL);
    expect_after(1, IDLE);
    release(player, KB_BUTTON_HOOK);
    expect_after(1, IDLE);
    aim(player, sideways);
    tap(KB_BUTTON_HOOK);
    expect_after(1, IDLE);
    assert_float_equal(hook().cooldown, 0.18, 1e-6);
    aim(player, up);
    tap(KB_BUTTON_HOOK);
    expect_after(9, AIMING);
    expect_after(1, GRAPPLING);
}

static void aimed_swings_by_its_speed_across_the_anchor(void) {
    set_scene(kb_aimed_hook_def(), 5);
    tap(KB_BUTTON_HOOK);
    expect_after(1, GRAPPLING);
    set_velocity(player, kb_v3(0.9F, 3, 0));
    expect_after(1, GRAPPLING);
    set_velocity(player, kb_v3(1.1F, 0, 0));
    expect_after(1, SWINGING);
    expect_after(5, GRAPPLING); // the tangential damping has slowed it
    set_velocity(player, kb_v3(3, 0, 0));
    expect_after(1, SWINGING);
    assert_ok(kb_world_set_types(world, &roof, 1, KB_BODY_KINEMATIC));
    kb_motion rolling = {kb_v3(1.5F, 0, 0), kb_v3(0, 0, 1.5F)};
    assert_ok(kb_world_set_motions(world, &roof, 1, &rolling));
    expect_after(1, GRAPPLING);
}

static void aimed_cools_down_after_a_release(void) {
    set_scene(kb_aimed_hook_def(), 5);
    tap(KB_BUTTON_HOOK);
    expect_after(3, GRAPPLING);
    press(player, KB_BUTTON_HOOK);
    expect_after(10, RELEASED);
    assert_int_equal(rope_count(), 0);
    expect_after(1, GRAPPLING); // fire is still held
    set_velocity(player, kb_v3(2, 0, 0));
    expect_after(1, SWINGING);
    tap(KB_BUTTON_DETACH);
    aim(player, sideways);
    expect_after(10, RELEASED);
    expect_after(1, IDLE); // held, but a miss
    aim(player, up);
    tap(KB_BUTTON_HOOK);
    step(10);
    assert_true(hook().attached);
    tap(KB_BUTTON_DETACH);
    expect_after(10, RELEASED);
    expect_after(1, IDLE); // not held
}

static void aimed_keeps_a_shot_from_the_cooldown_after_a_detach(void) {
    set_scene(kb_aimed_hook_def(), 5);
    tap(KB_BUTTON_HOOK);
    expect_after(1, GRAPPLING);
    tap(KB_BUTTON_DETACH);
    expect_after(3, RELEASED);
    tap(KB_BUTTON_HOOK);
    expect_after(7, RELEASED);
    expect_after(1, GRAPPLING);
    tap(KB_BUTTON_HOOK); // this tap only lets go
    expect_after(11, IDLE);
}

static void a_clamped_rope_holds_where_another_breaks(void) {
    for (int run = 0; run < 4; run++) {
        reset_arena();
        kb_hook_def def = run / 2 ? kb_aimed_hook_def() : kb_instant_hook_def();
        def.break_length = 6;
        def.clamps = run % 2;
        set_scene(def, 5);
        press(player, KB_BUTTON_HOOK);
        if (def.style == KB_HOOK_AIMED)
            release(player, KB_BUTTON_HOOK);
        step(1);
        set_velocity(player, kb_v3(3, -40, 0));
        for (int i = 0; i < 20; i++) {
            step(1);
            assert_true(!def.clamps || hook().rope_state.distance < 6.001F);
        }
        assert_int_equal(hook().attached, def.clamps);
    }
}

static void a_clamped_hook_misses_what_its_rope_cannot_reach(void) {
    kb_hook_def def = kb_instant_hook_def();
    def.break_length = 6;
    def.clamps = true;
    set_scene(def, 6.1F);
    press(player, KB_BUTTON_HOOK);
    expect_after(3, AIMING);
    expect_vector(body_of(player).pose.position, origin, 0);
    move_to(player, kb_v3(0, 0.2F, 0));
    expect_after(1, GRAPPLING);
}

static void aimed_goes_idle_when_the_rope_breaks_or_the_anchor_dies(void) {
    set_scene(kb_aimed_hook_def(), 19);
    set_velocity(player, kb_v3(0, -200, 0));
    tap(KB_BUTTON_HOOK);
    step(1);
    assert_false(hook().attached);
    expect_after(1, IDLE);
    move_to(player, kb_v3(0, 14, 0));
    set_velocity(player, origin);
    tap(KB_BUTTON_HOOK);
    expect_after(10, GRAPPLING);
    assert_ok(kb_world_kill_bodies(world, &roof, 1));
    expect_after(1, IDLE);
    assert_int_equal(rope_count(), 0);
}

static void aimed_lets_go_on_the_ground_but_not_on_a_wall(void) {
    for (int floor = 0; floor < 2; floor++) {
        reset_arena();
        set_scene(kb_aimed_hook_def(), 5);
        add_box(KB_BODY_STATIC, floor ? kb_v3(0, -5.8F, 0) : kb_v3(0, 0, 5.8F), kb_v3(5, 5, 5));
        set_velocity(player, floor ? kb_v3(5, -5, 0) : kb_v3(5, 0, 5));
        tap(KB_BUTTON_HOOK);
        expect_after(2, SWINGING);
        step(6);
        assert_int_equal(hook().phase, floor ? KB_HOOK_IDLE : KB_HOOK_SWINGING);
    }
}

static void steering_acts_across_the_rope_while_attached(void) {
    kb_hook_def def = kb_aimed_hook_def();
    def.tangential_damping = 0;
    set_scene(def, 5);
    const kb_vec3 input = {6, 8, 0};
    assert_ok(kb_play_set_steering(play, &player, 1, &input));
    step(1);
    tap(KB_BUTTON_HOOK);
    step(1);
    expect_vector(body_of(player).motion.velocity, origin, 1e-5F);
    step(1);
    expect_vector(body_of(player).motion.velocity, kb_v3(0.12F, 0, 0), 1e-4F);
}

static void too_stiff_a_rope_is_refused_and_spares_the_others(void) {
    world_def.substeps = 4;
    set_scene(kb_playable_hook_def(), 5);
    kb_hook_def def = kb_playable_hook_def();
    def.body = add_ball(kb_v3(20, 5, 0), 0.01F);
    assert_int_equal(kb_play_add_hooks(play, &def, 1), KB_UNSTABLE);
    def.body = add_ball(kb_v3(20, 0, 0), 70);
    assert_ok(kb_play_add_hooks(play, &def, 1));
    aim(def.body, up);
    press(def.body, KB_BUTTON_HOOK);
    press(player, KB_BUTTON_HOOK);
    assert_int_equal(kb_play_step(play), KB_UNSTABLE);
    assert_true(hook().attached);
    player = def.body;
    expect_after(1, IDLE);
}

static void a_removed_player_leaves_nothing_behind(void) {
    set_scene(kb_instant_hook_def(), 4);
    for (uint32_t pause = 0; pause < 2; pause++) {
        press(player, KB_BUTTON_HOOK);
        expect_after(1, GRAPPLING);
        assert_ok(kb_world_remove_bodies(world, &player, 1));
        kb_hook_def def = kb_instant_hook_def();
        def.body = player = add_ball(origin, 70);
        step(pause);
        kb_hook_state state;
        assert_int_equal(kb_play_get_hooks(play, &player, 1, &state), KB_INVALID_ARGUMENT);
        assert_ok(kb_play_add_hooks(play, &def, 1));
        aim(player, up);
        assert_int_equal(rope_count(), 0);
    }
}

int main(void) {
    const rule_test tests[] = {
        RULE(instant_attaches_swings_and_is_released),
        RULE(instant_aims_until_it_hits_or_times_out),
        RULE(instant_stops_aiming_when_its_button_is_released),
        RULE(instant_retracts_and_a_release_restores_the_length),
        RULE(the_ray_starts_at_the_predicted_position),
        RULE(without_an_aim_it_follows_the_velocity_and_stops_at_walls),
        RULE(the_anchor_follows_its_body_until_that_dies),
        RULE(the_playable_hook_holds_where_it_hit),
        RULE(aimed_shoots_on_the_release),
        RULE(aimed_swings_by_its_speed_across_the_anchor),
        RULE(aimed_cools_down_after_a_release),
        RULE(aimed_keeps_a_shot_from_the_cooldown_after_a_detach),
        RULE(a_clamped_rope_holds_where_another_breaks),
        RULE(a_clamped_hook_misses_what_its_rope_cannot_reach),
        RULE(aimed_goes_idle_when_the_rope_breaks_or_the_anchor_dies),
        RULE(aimed_lets_go_on_the_ground_but_not_on_a_wall),
        RULE(steering_acts_across_the_rope_while_attached),
        RULE(too_stiff_a_rope_is_refused_and_spares_the_others),
        RULE(a_removed_player_leaves_nothing_behind),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
