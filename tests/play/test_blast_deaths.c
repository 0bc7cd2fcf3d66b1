// A block that a blast breaks dies where it stood.
#include "play/arena.h"

#define BLOCKS 27

static const kb_vec3 origin = {0, 0, 0}, cube = {0.5F, 0.5F, 0.5F};

static kb_body_id add_core(kb_vec3 position, uint32_t shield) {
    kb_block_def def = {add_box(KB_BODY_KINEMATIC, position, cube), 100, true, shield};
    assert_ok(kb_play_add_blocks(play, &def, 1));
    return def.body;
}

static void a_core_explodes_where_it_stood(void) {
    open_arena();
    const kb_vec3 position = {0.3F, 0, 0};
    kb_body_id core = add_core(position, 0);
    assert_ok(kb_play_queue_hammer(play, origin, 10));
    step(1);
    assert_false(body_of(core).alive);
    expect_vector(event_of(KB_EVENT_CORE_DEATH, 0).position, position, 0);
    assert_int_equal(count_events(KB_EVENT_BLAST), 1);
    step(1);
    expect_vector(event_of(KB_EVENT_BLAST, 0).position, position, 0);
    expect_vector(event_of(KB_EVENT_DEBRIS, 0).position, kb_v3(0.9F, 0, 0), 1e-6F);
}

static void a_pillars_load_falls_in_the_same_step(void) {
    for (int asleep = 0; asleep < 2; asleep++) {
        reset_arena();
        world_def.gravity = kb_v3(0, -10, 0);
        open_arena();
        kb_body_id pillar = add_block(origin, 100), load = add_block(kb_v3(0, 1, 0), 100);
        if (asleep)
            assert_ok(kb_world_set_types(world, &load, 1, KB_BODY_DYNAMIC));
        step(60);
        kb_blast blast = {kb_v3(-0.2F, -0.2F, 0), 0.4F, 8000, 0.5F, false, KB_ALL_LAYERS};
        assert_ok(kb_play_queue_blasts(play, &blast, 1));
        step(1);
        expect_vector(body_of(pillar).pose.position, origin, 0);
        expect_vector(body_of(load).motion.velocity, kb_v3(0, -0.2F, 0), 1e-4F);
    }
}

static void a_broken_block_strikes_nothing(void) {
    open_arena();
    add_block(origin, 100);
    kb_body_id ball = add_ball(kb_v3(1.2F, 0, 0), 1);
    kb_blast blast = {kb_v3(-0.6F, 0, 0), 0.5F, 4000, 0.5F, false, KB_ALL_LAYERS};
    assert_ok(kb_play_queue_blasts(play, &blast, 1));
    step(2);
    expect_vector(body_of(ball).motion.velocity, origin, 0);
}

static void a_chain_of_cores_explodes_one_a_step_each_in_place(void) {
    rules.destruction.core_blast.damage = 1;
    rules.destruction.debris_count = 0;
    open_arena();
    for (int i = 0; i < 5; i++)
        add_core(kb_v3(7.0F * (float)i, 0, 0), 0);
    kb_body_id shielded = add_core(kb_v3(35, 0, 0), 1);
    assert_ok(kb_play_queue_hammer(play, origin, 1));
    step(1);
    for (int i = 0; i < 5; i++) {
        step(1);
        assert_int_equal(count_events(KB_EVENT_BLAST), 1);
        expect_vector(event_of(KB_EVENT_BLAST, 0).position, kb_v3(7.0F * (float)i, 0, 0), 0);
    }
    expect_vector(body_of(shielded).motion.velocity, kb_v3(37.5F, 0, 0), 1e-3F);
}

static void a_player_who_is_out_of_health_still_fires_in_that_step(void) {
    open_arena();
    kb_player_def player = kb_default_player_def();
    kb_laser_def laser = kb_default_laser_def();
    laser.body = player.body = add_ball(origin, 70);
    assert_ok(kb_play_add_players(play, &player, 1));
    assert_ok(kb_play_add_lasers(play, &laser, 1));
    kb_body_id both[] = {player.body, add_block(kb_v3(9, 0, 0), 100)};
    assert_ok(kb_play_queue_damage(play, both, 2, (float[]){100, 100}));
    press(player.body, KB_BUTTON_FIRE);
    step(1);
    assert_int_equal(count_events(KB_EVENT_SHOT), 1);
    assert_int_equal(count_events(KB_EVENT_DEATH), 2);
    assert_false(body_of(player.body).alive);
}

// What the rules give for one unturned cube of 40 kg, with contacts off.
typedef struct expected_block {
    kb_body_id id;
    kb_vec3 position, velocity;
    float hp;
    bool core, shielded, alive;
} expected_block;

static void expect_blast(expected_block *blocks, const kb_blast *blast) {
    for (expected_block *block = blocks; block < blocks + BLOCKS; block++) {
        kb_vec3 offset = kb_sub(block->position, blast->position);
        kb_vec3 outside = kb_sub(kb_highest(offset, kb_scale(offset, -1)), cube);
        if (!block->alive || kb_length(kb_highest(outside, origin)) > blast->radius)
            continue;
        if (!block->shielded)
            block->hp -= blast->damage * blast->impulse;
        float fraction = blast->falloff ? kb_max(1 - kb_length(offset) / blast->radius, 0) : 1;
        block->velocity =
            kb_add_scaled(block->velocity, kb_normalize(offset), blast->impulse * fraction / 40);
    }
}

static void add_random_blocks(expected_block *blocks, kb_random *random) {
    for (uint32_t i = 0; i < BLOCKS; i++) {
        kb_vec3 position = kb_random_point(random, kb_v3(-6, -6, -6), kb_v3(6, 6, 6));
        kb_block_def def = {add_box(KB_BODY_KINEMATIC, position, cube),
                            (float)(1 + kb_random_below(random, 900)), i % 3 == 0, i % 9 == 0};
        assert_ok(kb_play_add_blocks(play, &def, 1));
        blocks[i] =
            (expected_block){def.body, position, origin, def.hp, def.core, def.shield, true};
    }
}

static void queue_random_harm(expected_block *blocks, kb_random *random) {
    kb_blast blast = rules.destruction.hammer;
    blast.position = kb_random_point(random, kb_v3(-6, -6, -6), kb_v3(6, 6, 6));
    uint32_t kind = kb_random_below(random, 3);
    if (kind == 0) {
        expected_block *block = &blocks[kb_random_below(random, BLOCKS)];
        const float amount = 300;
        assert_ok(kb_play_queue_damage(play, &block->id, 1, &amount));
        block->hp -= block->alive && !block->shielded ? amount : 0;
        return;
    }
    if (kind == 1) {
        assert_ok(kb_play_queue_hammer(play, blast.position, 1));
    } else {
        blast.radius = kb_random_between(random, 1, 6);
        blast.impulse = (float)kb_random_below(random, 1000);
        blast.falloff = kb_random_below(random, 2);
        assert_ok(kb_play_queue_blasts(play, &blast, 1));
    }
    expect_blast(blocks, &blast);
}

// Returns how many cores died, whose positions it writes.
static uint32_t check_step(expected_block *blocks, kb_vec3 *dead_cores) {
    uint32_t deaths = 0, cores = 0;
    for (expected_block *block = blocks; block < blocks + BLOCKS; block++) {
        kb_body_state body = body_of(block->id);
        assert_true(hp_of(block->id) == block->hp);
        assert_int_equal(body.alive, block->hp > 0);
        expect_vector(body.motion.velocity, body.alive ? block->velocity : origin, 1e-3F);
        if (block->alive && !body.alive) {
            expect_vector(event_of(KB_EVENT_DEATH, deaths++).position, block->position, 0);
            if (block->core)
                dead_cores[cores++] = block->position;
        }
        block->alive = body.alive;
        block->position = body.pose.position;
    }
    assert_int_equal(count_events(KB_EVENT_DEATH), deaths);
    return cores;
}

// Several blasts, hammers and direct hits share each step, with the blasts of the cores that died
// in the step before.
static void random_blasts_follow_the_rules(void) {
    uint32_t explosions = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        reset_arena();
        world_def.contacts = world_def.sleeping = false;
        rules.destruction.debris_count = 0;
        rules.destruction.core_blast.damage = seed % 2 ? 0.25F : 0;
        open_arena();
        kb_random random = {seed};
        expected_block blocks[BLOCKS];
        add_random_blocks(blocks, &random);
        kb_vec3 dead_cores[BLOCKS];
        for (uint32_t i = 0, cores = 0; i < 8; i++) {
            kb_blast blast = rules.destruction.core_blast;
            for (uint32_t core = 0; core < cores; core++, explosions++) {
                blast.position = dead_cores[core];
                expect_blast(blocks, &blast);
            }
            for (uint32_t left = kb_random_below(&random, 6); left > 0; left--)
                queue_random_harm(blocks, &random);
            step(1);
            cores = check_step(blocks, dead_cores);
        }
    }
    assert_true(explosions > 40);
}

int main(void) {
    const rule_test tests[] = {
        RULE(a_core_explodes_where_it_stood),
        RULE(a_pillars_load_falls_in_the_same_step),
        RULE(a_broken_block_strikes_nothing),
        RULE(a_chain_of_cores_explodes_one_a_step_each_in_place),
        RULE(a_player_who_is_out_of_health_still_fires_in_that_step),
        RULE(random_blasts_follow_the_rules),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
