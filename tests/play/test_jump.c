#include "play/arena.h"

#include <stdlib.h>

static void button(uint32_t jumper, bool pressed) {
    assert_ok(kb_play_queue_jumps(play, &jumper, 1, pressed));
}

static void expect_jump(uint32_t release_step, float peak, uint32_t peak_tick, uint32_t landing) {
    const float ground = -2;
    reset_arena();
    open_arena();
    assert_ok(kb_play_add_jumpers(play, &ground, 1));
    kb_jumper_columns jumpers = kb_play_jumper_columns(play);
    float highest = ground;
    uint32_t tick = 0, highest_tick = 0;
    button(0, true);
    do {
        if (tick++ == release_step)
            button(0, false);
        step(1);
        highest_tick = jumpers.altitude[0] > highest ? tick : highest_tick;
        highest = kb_max(highest, jumpers.altitude[0]);
    } while (jumpers.phase[0] != KB_JUMP_IDLE && tick < 200);
    assert_float_equal(highest - ground, peak, 1e-3);
    assert_int_equal(highest_tick, peak_tick);
    assert_int_equal(tick, landing);
    assert_true(jumpers.altitude[0] == ground && jumpers.velocity[0] == 0);
}

static void taps_and_holds_have_their_heights(void) {
    expect_jump(0, 1.111F, 22, 44);
    expect_jump(12, 1.111F, 22, 44);
    expect_jump(13, 2.619F, 45, 78);
    expect_jump(1000, 2.619F, 45, 78);
}

static void changes_of_phase_are_reported_on_request(void) {
    rules.jump.events = true;
    open_arena();
    assert_ok(kb_play_add_jumpers(play, NULL, 2));
    const uint32_t waits[] = {1, 12, 24, 41};
    const kb_jump_phase phases[] = {KB_JUMP_START, KB_JUMP_HIGH, KB_JUMP_FALLING, KB_JUMP_IDLE};
    button(1, true);
    for (uint32_t i = 0; i < 4; i++) {
        step(waits[i]);
        assert_int_equal(kb_play_last_events(play).count, 1);
        assert_int_equal(event_of(KB_EVENT_JUMPER, 0).jumper, 1);
        assert_int_equal(event_of(KB_EVENT_JUMPER, 0).to, phases[i]);
    }
}

static void input_between_stages_waits_for_the_next_step(void) {
    open_arena();
    assert_ok(kb_play_add_jumpers(play, NULL, 1));
    assert_ok(kb_play_run_stage(play, KB_STAGE_EVENTS));
    const uint64_t everyone = UINT64_MAX;
    assert_ok(kb_play_queue_jump_bits(play, &everyone, NULL, 1));
    step(1);
    assert_int_equal(kb_play_jumper_columns(play).phase[0], KB_JUMP_IDLE);
    step(1);
    assert_int_equal(kb_play_jumper_columns(play).phase[0], KB_JUMP_START);
    assert_ok(kb_play_add_jumpers(play, NULL, 1));
    assert_int_equal(kb_play_jumper_columns(play).phase[1], KB_JUMP_IDLE);
}

// The rules as they are written: with a gravity of its own, and each button acting at once.
typedef struct model {
    kb_jump_phase phase;
    uint32_t counter;
    double altitude, velocity, gravity;
} model;

static void model_button(model *m, bool pressed) {
    const kb_jump_rules *r = &rules.jump;
    if (pressed && m->phase == KB_JUMP_IDLE)
        *m = (model){KB_JUMP_START, r->start_ticks, 0, r->start_velocity, r->start_gravity};
    if (!pressed && m->phase == KB_JUMP_START)
        m->phase = KB_JUMP_SHORT;
}

static void model_tick(model *m) {
    const kb_jump_rules *r = &rules.jump;
    if (m->phase == KB_JUMP_START && m->counter == 0)
        *m = (model){KB_JUMP_HIGH, r->high_ticks, m->altitude, m->velocity + r->high_boost,
                     r->high_gravity};
    if ((m->phase == KB_JUMP_SHORT || m->phase == KB_JUMP_HIGH) && m->counter == 0)
        *m = (model){KB_JUMP_FALLING, 0, m->altitude, m->velocity, r->fall_gravity};
    m->velocity -= m->gravity;
    m->altitude += m->velocity;
    if (m->altitude <= 0)
        *m = (model){KB_JUMP_IDLE, m->counter, 0, 0, m->gravity};
    m->counter -= m->counter > 0;
}

static void expect_crowd_to_follow_model(kb_jump_rules jump, uint32_t count) {
    reset_arena();
    rules.jump = jump;
    open_arena();
    assert_ok(kb_play_add_jumpers(play, NULL, count));
    kb_jumper_columns jumpers = kb_play_jumper_columns(play);
    model *models = allocate_array(count, sizeof *models);
    kb_random random = {count};
    for (int tick = 0; tick < 40; tick++) {
        for (uint32_t i = 0; i < count / 3; i++) {
            uint32_t jumper = kb_random_below(&random, count);
            bool pressed = kb_random_below(&random, 2);
            button(jumper, pressed);
            model_button(&models[jumper], pressed);
        }
        step(1);
        for (uint32_t i = 0; i < count; i++) {
            model_tick(&models[i]);
            if (jumpers.phase[i] != models[i].phase || jumpers.altitude[i] != models[i].altitude)
                fail_msg("jumper %u differs on tick %d", i, tick);
        }
    }
    free(models);
}

// The numbers are sums of powers of two, so float and double agree exactly.
static void a_crowd_follows_the_written_rules(void) {
    expect_crowd_to_follow_model((kb_jump_rules){3, 2, 0.25F, 5, 0.5F, 0.125F, 1, false}, 17001);
    expect_crowd_to_follow_model((kb_jump_rules){0, 2, 0.25F, 0, 0.5F, 0.125F, 0.5F, false}, 99);
    expect_crowd_to_follow_model((kb_jump_rules){9, 1, 0.5F, 4, 1, 0, 0.5F, false}, 99);
}

int main(void) {
    const rule_test tests[] = {
        RULE(taps_and_holds_have_their_heights),
        RULE(changes_of_phase_are_reported_on_request),
        RULE(input_between_stages_waits_for_the_next_step),
        RULE(a_crowd_follows_the_written_rules),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
