// What holds for a play as a whole: stages, copies, memory and bad arguments.
#include "play/arena.h"
#include "workloads/players.h"

#include <fenv.h>
#include <stdlib.h>

// Some of every rule, with input queued. Its core dies in the first step.
static void fill_arena(void) {
    world_def.gravity = kb_v3(0, -9.81F, 0);
    rules.destruction.cascade = true;
    open_arena();
    add_box(KB_BODY_STATIC, kb_v3(0, -1.5F, 0), kb_v3(50, 1, 50));
    add_box(KB_BODY_STATIC, kb_v3(0, 9, 0), kb_v3(50, 1, 50));
    for (int i = 0; i < 3; i++)
        add_block(kb_v3(2, (float)i, 0), 600);
    kb_block_def core = {add_box(KB_BODY_KINEMATIC, kb_v3(0, 0, 0), kb_v3(0.5F, 0.5F, 0.5F)), 9,
                         true, 0};
    assert_ok(kb_play_add_blocks(play, &core, 1));
    kb_player_def player = {add_ball(kb_v3(-5, 3, 0), 70), 100, 0};
    kb_hook_def hook = kb_playable_hook_def();
    kb_laser_def laser = kb_default_laser_def();
    hook.body = laser.body = player.body;
    assert_ok(kb_play_add_players(play, &player, 1));
    assert_ok(kb_play_add_hooks(play, &hook, 1));
    assert_ok(kb_play_add_lasers(play, &laser, 1));
    assert_ok(kb_play_add_jumpers(play, NULL, 1));
    assert_ok(kb_play_queue_jumps(play, &(uint32_t){0}, 1, true));
    assert_ok(kb_play_queue_hammer(play, kb_v3(0, 0, 0), 1));
    aim(player.body, kb_v3(1, 1, 0));
    press(player.body, KB_BUTTON_HOOK);
    press(player.body, KB_BUTTON_FIRE);
}

static void a_copy_run_by_stages_keeps_step_with_its_source(void) {
    fill_arena();
    kb_world_def other_def = kb_default_world_def();
    other_def.dt = 1;
    kb_play_def other_rules = kb_default_play_def();
    kb_world *other_world;
    kb_play *other;
    assert_ok(kb_world_create(&other_def, &other_world));
    assert_ok(kb_play_create(other_world, &other_rules, &other));
    for (uint32_t i = 0; i < 30; i++) {
        if (i < 3)
            assert_ok(kb_play_copy(other, play));
        assert_int_equal(kb_play_run_stage(other, KB_STAGE_HOOKS), KB_INVALID_ARGUMENT);
        for (kb_play_stage stage = 0; stage < KB_STAGE_COUNT; stage++)
            assert_ok(kb_play_run_stage(other, stage));
        step(1);
        assert_int_equal(kb_play_checksum(other), kb_play_checksum(play));
        assert_int_equal(kb_play_last_events(other).count, kb_play_last_events(play).count);
    }
    kb_play_destroy(other);
    kb_world_destroy(other_world);
}

static void the_callers_rounding_changes_no_bit(void) {
    uint64_t checksums[2];
    for (int i = 0; i < 2; i++) {
        reset_arena();
        fill_arena();
        fesetround(i ? FE_UPWARD : FE_TONEAREST);
        step(10);
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        assert_int_equal(mode, i ? FE_UPWARD : FE_TONEAREST);
        checksums[i] = kb_play_checksum(play);
    }
    assert_int_equal(checksums[0], checksums[1]);
}

static void a_steady_step_allocates_nothing(void) {
    world_def.runtime = counting_runtime(&world_def.runtime);
    rules.destruction.debris_lifetime = 0.1F;
    fill_arena();
    step(250);
    uint64_t before = allocations_made();
    step(20);
    assert_int_equal(allocations_made(), before);
}

static void bad_arguments_get_a_status_and_change_nothing(void) {
    fill_arena();
    uint64_t checksum = kb_play_checksum(play);
    kb_body_id stale = {0, 9}, ground = kb_world_body_at(world, 0),
               block = kb_world_body_at(world, 2);
    kb_hook_def hook = kb_aimed_hook_def();
    kb_laser_def laser = kb_default_laser_def();
    hook.body = laser.body = ground;
    hook.stiffness = -1;
    const kb_status invalid[] = {
        kb_play_step(NULL),
        kb_play_copy(play, NULL),
        kb_play_add_blocks(play, NULL, 1),
        kb_play_add_blocks(play, &(kb_block_def){.body = ground, .hp = NAN}, 1),
        kb_play_add_blocks(play, (kb_block_def[]){{ground, 1, 0, 0}, {ground, 1, 0, 0}}, 2),
        kb_play_add_players(play, &(kb_player_def){block, 1, 0}, 1),
        kb_play_add_hooks(play, &hook, 1),
        kb_play_add_lasers(play, &laser, 1),
        kb_play_set_aims(play, &ground, 1, &(kb_vec3){0, INFINITY, 0}),
        kb_play_set_steering(play, &ground, 1, &(kb_vec3){0, 1, 0}),
        kb_play_queue_input(play, &(kb_input){ground, KB_BUTTON_COUNT, true}, 1),
        kb_play_queue_blasts(play, &(kb_blast){.radius = 0}, 1),
        kb_play_queue_hammer(play, kb_v3(NAN, 0, 0), 1),
        kb_play_queue_damage(play, &block, 1, &(float){-1}),
        kb_play_queue_jump_bits(play, NULL, NULL, 2),
    };
    for (uint32_t i = 0; i < COUNT_OF(invalid); i++)
        if (invalid[i] != KB_INVALID_ARGUMENT)
            fail_msg("call %u gave %s", i, kb_status_text(invalid[i]));
    assert_int_equal(kb_play_queue_input(play, &(kb_input){.body = stale}, 1), KB_STALE_ID);
    assert_int_equal(kb_play_queue_jumps(play, &(uint32_t){1}, 1, true), KB_STALE_ID);
    assert_int_equal(kb_play_add_jumpers(play, &(float){2e6F}, 1), KB_OVER_LIMIT);
    assert_int_equal(kb_play_checksum(play), checksum);
    kb_play *refused;
    rules.destruction.debris.mass = 0;
    assert_int_equal(kb_play_create(world, &rules, &refused), KB_INVALID_ARGUMENT);
    assert_null(refused);
}

// It counts allocations, and refuses them all once `left` runs out.
typedef struct budget {
    long left, live;
} budget;

static void *allocate_within(void *self, size_t size) {
    budget *blocks = self;
    if (blocks->left-- <= 0)
        return NULL;
    blocks->live++;
    return aligned_alloc(64, size);
}

static void give_back(void *self, void *memory, size_t size) {
    (void)size;
    ((budget *)self)->live--;
    free(memory);
}

static void a_step_that_runs_out_of_memory_says_so_and_leaks_nothing(void **state) {
    (void)state;
    static budget blocks;
    bool refused = true;
    for (long allowed = 0; refused; allowed++) {
        blocks = (budget){1000000, 0};
        reset_arena();
        world_def.runtime = (kb_runtime){.allocator = {allocate_within, give_back, &blocks}};
        fill_arena();
        blocks.left = allowed;
        refused = false;
        for (int i = 0; i < 3; i++)
            refused |= kb_play_step(play) == KB_OUT_OF_MEMORY;
        assert_int_equal(refused, blocks.left < 0);
        blocks.left = 1000000;
        step(2);
        reset_arena();
        assert_int_equal(blocks.live, 0);
    }
}

// Enough players for the swing tests of their hooks to be split among threads.
static void the_hooks_calls_alone_give_the_same_world(void **state) {
    (void)state;
    kb_pool *pool;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    kb_workload_result results[2];
    for (int i = 0; i < 2; i++) {
        kb_workload_setup setup = {.size = 4500, .seed = 5};
        if (i)
            setup.runtime.scheduler = kb_pool_scheduler(pool);
        void *workload;
        assert_ok(kb_play_grapple_alone.create(&setup, &workload));
        assert_ok(kb_workload_iterate(&kb_play_grapple_alone, workload, &results[i]));
        kb_play_grapple_alone.destroy(workload);
        assert_null(results[i].fault);
    }
    assert_int_equal(results[0].checksum, results[1].checksum);
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(a_step_that_runs_out_of_memory_says_so_and_leaks_nothing),
        cmocka_unit_test(the_hooks_calls_alone_give_the_same_world),
    };
    const rule_test tests[] = {
        RULE(a_copy_run_by_stages_keeps_step_with_its_source),
        RULE(the_callers_rounding_changes_no_bit),
        RULE(a_steady_step_allocates_nothing),
        RULE(bad_arguments_get_a_status_and_change_nothing),
    };
    int failures = cmocka_run_group_tests(once, NULL, NULL);
    return failures + run_rule_tests(tests, COUNT_OF(tests));
}
