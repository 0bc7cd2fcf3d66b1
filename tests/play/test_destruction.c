#include "play/arena.h"

static const kb_vec3 origin = {0, 0, 0}, cube = {0.5F, 0.5F, 0.5F};

static void blast_at(kb_vec3 position, float radius, float impulse) {
    kb_blast blast = kb_default_blast();
    blast.position = position;
    blast.radius = radius;
    blast.impulse = impulse;
    assert_ok(kb_play_queue_blasts(play, &blast, 1));
}

static void hurt(kb_body_id body, float amount) {
    assert_ok(kb_play_queue_damage(play, &body, 1, &amount));
}

static bool is_active(kb_body_id block) {
    return body_of(block).type == KB_BODY_DYNAMIC;
}

static kb_play_info info(void) {
    kb_play_info state;
    assert_ok(kb_play_get_info(play, &state));
    return state;
}

static void a_blast_finds_shapes_and_pushes_by_centres(void) {
    open_arena();
    kb_body_id close = add_block(kb_v3(0, 1, 0), 900), poking = add_block(kb_v3(4.3F, 0, 0), 900);
    kb_body_id corner = add_block(kb_v3(-3.5F, -3.5F, 0), 900); // only the two AABBs overlap
    kb_body_id ball = add_ball(kb_v3(0, 0, -3), 10);
    kb_body_id plain = add_box(KB_BODY_KINEMATIC, kb_v3(0, -2, 0), cube);
    blast_at(origin, 4, 400);
    assert_false(is_active(close));
    step(1);
    expect_vector(body_of(close).motion.velocity, kb_v3(0, 7.5F, 0), 1e-4F);
    expect_vector(body_of(poking).motion.velocity, origin, 0);
    expect_vector(body_of(ball).motion.velocity, kb_v3(0, 0, -10), 1e-4F);
    assert_true(hp_of(close) == 700 && hp_of(poking) == 700 && hp_of(corner) == 900);
    assert_true(is_active(close) && is_active(poking) && !is_active(corner) && !is_active(plain));
    assert_int_equal(count_events(KB_EVENT_ACTIVATED), 2);
    assert_int_equal(event_of(KB_EVENT_DAMAGE, 1).body.index, poking.index);
    assert_true(event_of(KB_EVENT_BLAST, 0).radius == 4);
    step(1);
    assert_int_equal(kb_play_last_events(play).count, 0);
}

static void the_hammer_throws_a_body_at_its_centre_upward(void) {
    open_arena();
    kb_body_id block = add_block(origin, 1000);
    assert_ok(kb_play_queue_hammer(play, origin, 1.5F));
    step(1);
    expect_vector(body_of(block).motion.velocity, kb_v3(0, 30, 0), 1e-4F);
    assert_true(hp_of(block) == 400);
    assert_int_equal(event_of(KB_EVENT_BLAST, 0).cause, KB_CAUSE_HAMMER);
}

static void impacts_over_the_threshold_hurt_active_blocks(void) {
    open_arena();
    const float speeds[] = {7.9F, 12};
    kb_body_id movers[2], waiting[2];
    for (int i = 0; i < 2; i++) {
        movers[i] = add_block(kb_v3(0, 0, 5.0F * (float)i), 600);
        waiting[i] = add_block(kb_v3(2, 0, 5.0F * (float)i), 600);
        assert_ok(kb_world_set_types(world, &movers[i], 1, KB_BODY_DYNAMIC));
        set_velocity(movers[i], kb_v3(speeds[i], 0, 0));
    }
    kb_body_id ball = add_ball(kb_v3(0, 0, 10), 1), struck = add_block(kb_v3(2, 0, 10), 600);
    assert_ok(kb_world_set_types(world, &struck, 1, KB_BODY_DYNAMIC));
    set_velocity(ball, kb_v3(10, 0, 0));
    step(15);
    assert_true(hp_of(movers[0]) == 600 && hp_of(waiting[1]) == 600 && !is_active(waiting[1]));
    assert_float_equal(hp_of(movers[1]), 420, 0.01);
    assert_float_equal(hp_of(struck), 450, 0.01);
}

static void a_death_activates_what_its_probe_touches(void) {
    for (int cascade = 0; cascade < 2; cascade++) {
        reset_arena();
        rules.destruction.cascade = cascade;
        open_arena();
        kb_body_id base = add_block(origin, 50), above = add_block(kb_v3(0, 1.24F, 0), 50);
        kb_body_id top = add_block(kb_v3(0, 2.24F, 0), 50), high = add_block(kb_v3(0, 3.5F, 0), 50);
        kb_body_id beside = add_block(kb_v3(1, 1, 0), 50), below = add_block(kb_v3(0, -1, 0), 50);
        hurt(base, 50);
        step(1);
        assert_false(body_of(base).alive);
        assert_true(is_active(above) && !is_active(beside) && !is_active(below));
        assert_int_equal(is_active(top), cascade);
        assert_false(is_active(high));
        assert_int_equal(count_events(KB_EVENT_ACTIVATED), 1 + cascade);
    }
}

static void a_blast_cascades_and_activates_each_block_once(void) {
    rules.destruction.cascade = true;
    open_arena();
    add_block(kb_v3(-0.5F, 0, 0), 600);
    add_block(kb_v3(0.5F, 0, 0), 600);
    kb_body_id lintel = add_block(kb_v3(0, 1, 0), 600);
    blast_at(kb_v3(0, -0.5F, 0), 0.2F, 0);
    step(1);
    assert_true(is_active(lintel) && hp_of(lintel) == 600);
    assert_int_equal(count_events(KB_EVENT_ACTIVATED), 3);
}

static void deaths_come_once_and_by_id(void) {
    open_arena();
    kb_body_id blocks[70];
    for (int i = 0; i < 70; i++)
        blocks[i] = add_block(kb_v3(2.0F * (float)i, 0, 0), 5);
    for (int i = 139; i >= 0; i--)
        hurt(blocks[i / 2], 9);
    step(1);
    assert_int_equal(count_events(KB_EVENT_DEATH), 70);
    for (uint32_t i = 0; i < 70; i++)
        assert_int_equal(event_of(KB_EVENT_DEATH, i).body.index, i);
    hurt(blocks[0], 9);
    step(1);
    assert_int_equal(info().blocks_destroyed, 70);
    assert_true(hp_of(blocks[0]) == -13);
}

static kb_body_id add_core(uint32_t shield) {
    kb_block_def def = {add_box(KB_BODY_KINEMATIC, origin, cube), 100, true, shield};
    assert_ok(kb_play_add_blocks(play, &def, 1));
    return def.body;
}

static void a_shield_holds_until_hype_reaches_it(void) {
    open_arena();
    kb_body_id core = add_core(2);
    assert_ok(kb_play_set_hype(play, 1));
    blast_at(kb_v3(2, 0, 0), 1.8F, 100);
    step(1);
    assert_true(hp_of(core) == 100 && is_active(core));
    assert_int_equal(count_events(KB_EVENT_SHIELDED), 1);
    assert_ok(kb_play_set_hype(play, 2));
    hurt(core, 30);
    step(1);
    assert_true(hp_of(core) == 70);
}

static void a_core_explodes_on_the_next_step(void) {
    open_arena();
    kb_body_id core = add_core(0), far = add_block(kb_v3(0, 0, 7.5F), 600);
    hurt(core, 100);
    step(1);
    assert_int_equal(count_events(KB_EVENT_CORE_DEATH), 1);
    assert_true(!is_active(far) && info().pending_cores == 1 && info().cores_destroyed == 1);
    step(1);
    expect_vector(body_of(far).motion.velocity, kb_v3(0, 0, 37.5F), 1e-3F);
    assert_true(hp_of(far) == 600);
    assert_int_equal(count_events(KB_EVENT_DEBRIS), 12);
    for (uint32_t i = 0; i < 12; i++) {
        float angle = (float)i * KB_PI / 6;
        expect_vector(body_of(event_of(KB_EVENT_DEBRIS, i).body).motion.velocity,
                      kb_v3(10 * cosf(angle), 10 * sinf(angle), 0), 1e-3F);
    }
    // 1.5 s at a scale of 0.3 is 22.5 steps.
    step(21);
    assert_true(info().time_scale == 0.3F);
    step(1);
    assert_true(info().time_scale == 1);
    step(127);
    assert_int_not_equal(kb_world_body_at(world, 13).generation, 0);
    step(1);
    assert_int_equal(kb_world_body_at(world, 13).generation, 0);
}

static void each_hit_of_a_stored_beam_hurts_without_activating(void) {
    open_arena();
    kb_body_id front = add_block(kb_v3(0, 0, 3), 100), back = add_block(kb_v3(0, 0, -3), 100);
    kb_emitter_def def = kb_default_emitter_def();
    def.beam.reflections = 2;
    kb_beam_id beam;
    const float damage = 4;
    assert_ok(kb_world_add_beams(world, &def, 1, &beam));
    assert_ok(kb_play_set_beam_damage(play, &beam, 1, &damage));
    step(2);
    assert_true(hp_of(front) == 84 && hp_of(back) == 92 && !is_active(front));
    assert_ok(kb_world_remove_beams(world, &beam, 1));
    assert_int_equal(kb_play_set_beam_damage(play, &beam, 1, &damage), KB_STALE_ID);
    assert_ok(kb_world_add_beams(world, &def, 1, NULL));
    step(1);
    assert_true(hp_of(front) == 84);
}

static void the_numbers_are_settable(void) {
    rules.destruction.hammer = (kb_blast){origin, 5, 40, 2, false, KB_ALL_LAYERS};
    rules.destruction.probe_lift = 3;
    rules.destruction.debris_count = 3;
    rules.destruction.slow_motion = 0.5F;
    open_arena();
    kb_body_id core = add_core(0), high = add_block(kb_v3(0, 3.5F, 0), 9);
    kb_body_id side = add_block(kb_v3(24, 0, 0), 100);
    assert_ok(kb_play_queue_hammer(play, kb_v3(20, 0, 0), 1));
    hurt(core, 100);
    step(1);
    assert_true(hp_of(side) == 20 && is_active(high) && info().time_scale == 0.5F);
    expect_vector(body_of(side).motion.velocity, kb_v3(1, 0, 0), 1e-5F);
    step(1);
    assert_int_equal(count_events(KB_EVENT_DEBRIS), 3);
}

static uint32_t sleeping_bodies(void) {
    kb_contact_info contacts;
    assert_ok(kb_world_get_contact_info(world, &contacts));
    return contacts.sleeping;
}

// Damage, a laser and the edge of a blast reach the block, and a hook misses it. None pushes a
// body.
static void rules_that_do_not_push_leave_a_block_asleep(void) {
    world_def.gravity = kb_v3(0, -10, 0);
    open_arena();
    add_box(KB_BODY_STATIC, kb_v3(0, -1.5F, 0), kb_v3(20, 1, 20));
    kb_block_def block = {.body = add_box(KB_BODY_DYNAMIC, kb_v3(0, 0, 5), cube), .hp = 1e6F};
    assert_ok(kb_play_add_blocks(play, &block, 1));
    kb_player_def player = kb_default_player_def();
    kb_laser_def laser = kb_default_laser_def();
    kb_hook_def hook = kb_aimed_hook_def();
    hook.body = laser.body = player.body = add_ball(origin, 70);
    hook.reach = 1;
    laser.beam.reflections = 0;
    assert_ok(kb_play_add_players(play, &player, 1));
    assert_ok(kb_play_add_lasers(play, &laser, 1));
    assert_ok(kb_play_add_hooks(play, &hook, 1));
    aim(player.body, kb_v3(0, 0, 1));
    step(100);
    assert_int_equal(sleeping_bodies(), 2);

    press(player.body, KB_BUTTON_FIRE);
    press(player.body, KB_BUTTON_HOOK);
    release(player.body, KB_BUTTON_HOOK);
    for (int i = 0; i < 10; i++) {
        hurt(block.body, 1);
        blast_at(kb_v3(0, 0, 7), 1.8F, 2); // it touches the block, but not its centre
        step(1);
        assert_int_equal(sleeping_bodies(), 2);
    }
    assert_true(hp_of(block.body) == 1e6F - 10 - 10 - 2 * laser.damage);
    blast_at(kb_v3(0, 0, 7), 3, 400);
    step(1);
    assert_int_equal(sleeping_bodies(), 1);
}

int main(void) {
    const rule_test tests[] = {
        RULE(a_blast_finds_shapes_and_pushes_by_centres),
        RULE(the_hammer_throws_a_body_at_its_centre_upward),
        RULE(impacts_over_the_threshold_hurt_active_blocks),
        RULE(a_death_activates_what_its_probe_touches),
        RULE(a_blast_cascades_and_activates_each_block_once),
        RULE(deaths_come_once_and_by_id),
        RULE(a_shield_holds_until_hype_reaches_it),
        RULE(a_core_explodes_on_the_next_step),
        RULE(each_hit_of_a_stored_beam_hurts_without_activating),
        RULE(rules_that_do_not_push_leave_a_block_asleep),
        RULE(the_numbers_are_settable),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
