#include "play/arena.h"

#include <stdlib.h>

kb_world_def world_def;
kb_play_def rules;
kb_world *world;
kb_play *play;

static kb_runtime runtime_in_use;
static uint64_t trail; // of the checksums after each step

void reset_arena(void) {
    kb_play_destroy(play);
    kb_world_destroy(world);
    play = NULL;
    world = NULL;
    world_def = kb_default_world_def();
    world_def.runtime = runtime_in_use;
    world_def.gravity = kb_v3(0, 0, 0);
    rules = kb_default_play_def();
}

void open_arena(void) {
    assert_ok(kb_world_create(&world_def, &world));
    assert_ok(kb_play_create(world, &rules, &play));
}

static uint64_t run_on(const kb_runtime *runtime, const void *input) {
    runtime_in_use = *runtime;
    trail = 0;
    reset_arena();
    ((const rule_test *)input)->run();
    reset_arena();
    return trail;
}

static void run_everywhere(void **state) {
    expect_same_bits_everywhere(run_on, *state);
}

int run_rule_tests(const rule_test *tests, uint32_t count) {
    struct CMUnitTest *units = allocate_array(count, sizeof *units);
    for (uint32_t i = 0; i < count; i++)
        units[i] = (struct CMUnitTest){
            .name = tests[i].name, .test_func = run_everywhere, .initial_state = (void *)&tests[i]};
    start_runtimes(NULL);
    int failures = _cmocka_run_group_tests("rules", units, count, NULL, NULL);
    reset_arena();
    stop_runtimes(NULL);
    free(units);
    return failures;
}

static kb_body_id add(const kb_body_def *def) {
    kb_body_id id;
    assert_ok(kb_world_add_bodies(world, def, 1, &id));
    return id;
}

kb_body_id add_ball(kb_vec3 position, float mass) {
    kb_body_def def = kb_default_body_def();
    def.position = position;
    def.mass = mass;
    return add(&def);
}

kb_body_id add_box(kb_body_type type, kb_vec3 position, kb_vec3 half_extents) {
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.type = type;
    def.position = position;
    def.half_extents = half_extents;
    def.mass = 40;
    return add(&def);
}

kb_body_id add_block(kb_vec3 position, float hp) {
    kb_block_def def = {.body = add_box(KB_BODY_KINEMATIC, position, kb_v3(0.5F, 0.5F, 0.5F)),
                        .hp = hp};
    assert_ok(kb_play_add_blocks(play, &def, 1));
    return def.body;
}

void set_velocity(kb_body_id body, kb_vec3 velocity) {
    assert_ok(kb_world_set_motions(world, &body, 1, &(kb_motion){.velocity = velocity}));
}

void move_to(kb_body_id body, kb_vec3 position) {
    assert_ok(kb_world_set_poses(world, &body, 1, &(kb_pose){position, kb_no_rotation()}));
}

void aim(kb_body_id body, kb_vec3 direction) {
    assert_ok(kb_play_set_aims(play, &body, 1, &direction));
}

void press(kb_body_id body, kb_button button) {
    assert_ok(kb_play_queue_input(play, &(kb_input){body, button, true}, 1));
}

void release(kb_body_id body, kb_button button) {
    assert_ok(kb_play_queue_input(play, &(kb_input){body, button, false}, 1));
}

void step(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        assert_ok(kb_play_step(play));
        uint64_t checksum = kb_play_checksum(play);
        trail = kb_checksum(trail, &checksum, sizeof checksum);
    }
}

kb_body_state body_of(kb_body_id body) {
    kb_body_state state;
    assert_ok(kb_world_get_bodies(world, &body, 1, &state));
    return state;
}

float hp_of(kb_body_id block) {
    kb_block_state state;
    assert_ok(kb_play_get_blocks(play, &block, 1, &state));
    assert_true(state.block);
    return state.hp;
}

uint32_t count_events(kb_event_kind kind) {
    kb_play_events events = kb_play_last_events(play);
    uint32_t count = 0;
    for (uint32_t i = 0; i < events.count; i++)
        count += events.events[i].kind == kind;
    return count;
}

kb_play_event event_of(kb_event_kind kind, uint32_t index) {
    kb_play_events events = kb_play_last_events(play);
    for (uint32_t i = 0; i < events.count; i++)
        if (events.events[i].kind == kind && index-- == 0)
            return events.events[i];
    fail_msg("too few events of kind %d", kind);
    return (kb_play_event){0};
}

void expect_vector(kb_vec3 value, kb_vec3 expected, float tolerance) {
    if (!(kb_magnitude(kb_sub(value, expected)) <= tolerance))
        fail_msg("(%g, %g, %g) is not (%g, %g, %g)", value.x, value.y, value.z, expected.x,
                 expected.y, expected.z);
}
