// Bodies that hang on ropes sleep with their chains, and wake for every cause.
#include "springs/totals.h"
#include "world/state.h"

enum {
    SETTLING_STEPS = 500
};

static kb_rope_def damped_rope(kb_body_id body, kb_vec3 anchor, uint32_t segments) {
    kb_rope_def def = rope_on(body, 2, 200);
    def.anchor = anchor;
    def.damping = 10;
    def.tangential_damping = 3;
    def.segments = segments;
    return def;
}

static kb_body_id add_lantern(kb_world *world, kb_vec3 position) {
    return add_body(world, box_at(position, kb_v3(0.2F, 0.2F, 0.2F), 1));
}

static bool sleeps(const kb_world *world, kb_body_id body) {
    return body_state(world, body).sleeping;
}

static kb_world *default_world(void) {
    return fixture_of(kb_default_world_def()).world;
}

static void every_kind_of_hanging_body_sleeps(void **state) {
    (void)state;
    kb_world *world = default_world();
    kb_body_id lanterns[7];
    for (uint32_t i = 0; i < 7; i++) {
        kb_vec3 hook = {i == 6 ? 3000 : 5 * (float)i, i == 6 ? 200 : 0, 0};
        lanterns[i] = add_lantern(world, kb_add(hook, kb_v3(0, -2, 0.3F)));
        kb_rope_def def = damped_rope(lanterns[i], hook, i == 1 || i == 6 ? 5 : 1);
        if (i == 2)
            add_rope(world, damped_rope(lanterns[i], kb_add(hook, kb_v3(1, 0, 0)), 1));
        if (i == 3)
            def.max_length = 2.02F;
        if (i == 4)
            def.body_anchor.y = 0.2F;
        add_rope(world, def);
    }
    kb_body_id lower = add_lantern(world, kb_v3(25, -4, 0));
    kb_rope_def def = damped_rope(lower, zero, 3);
    def.anchor_body = lanterns[5];
    def.max_length = 2.03F;
    add_rope(world, def);
    def =
        damped_rope(add_ball(world, KB_BODY_STATIC, 1, kb_v3(0, 0, 9), zero), kb_v3(1.5F, 0, 9), 6);
    add_rope(world, def); // between two fixed points
    take_steps(world, 3 * SETTLING_STEPS);
    for (uint32_t i = 0; i < 7; i++)
        if (!sleeps(world, lanterns[i]))
            fail_msg("lantern %u is awake", i);
    assert_true(sleeps(world, lower));
    assert_at(body_state(world, lanterns[0]).pose.position, 0, -2 - 9.81 / 200, 0, 1e-3);
    assert_int_equal(world->chains.awake.count + world->bodies.awake.count, 0);
    assert_int_equal(world->solver.free.chains.count + world->solver.free.blocks.count, 0);
    uint64_t checksum = kb_world_checksum(world);
    take_steps(world, 70);
    assert_int_equal(kb_world_checksum(world), checksum);
    kb_world_destroy(world);
}

static void what_still_moves_stays_awake(void **state) {
    (void)state;
    kb_world *world = default_world();
    // A slow swing, which is never faster than 2 cm/s.
    kb_body_id swinging = add_lantern(world, kb_v3(0.03F, -30, 0));
    kb_rope_def def = damped_rope(swinging, zero, 1);
    def.length = 30;
    def.tangential_damping = 0;
    add_rope(world, def);
    // It creeps at 5 mm/s.
    kb_body_id creeping = add_lantern(world, kb_v3(10.5F, -2, 0));
    def = damped_rope(creeping, kb_v3(10, 0, 0), 1);
    def.tangential_damping = 400;
    add_rope(world, def);
    // A heavy body hardly feels the light rope that swings beside it.
    kb_body_id heavy = add_body(world, box_at(kb_v3(20, 0, 0), kb_v3(1, 1, 1), 1e6F));
    kb_body_def floor = box_at(kb_v3(20, -2, 0), kb_v3(2, 1, 2), 1);
    floor.type = KB_BODY_STATIC;
    add_body(world, floor);
    def = rope_on(heavy, 4, 50);
    def.anchor = kb_v3(23, 0, 0);
    def.segments = 4;
    add_rope(world, def);
    // Its anchor creeps, on a slack rope.
    kb_body_def floating = box_at(kb_v3(30, 0, 0), kb_v3(1, 1, 1), 1);
    floating.gravity_scale = 0;
    kb_body_id towed = add_body(world, floating);
    def = rope_on(towed, 5, 50);
    def.anchor_body = add_ball(world, KB_BODY_KINEMATIC, 1, kb_v3(33, 0, 0), kb_v3(1e-3F, 0, 0));
    add_rope(world, def);
    // Nothing fixed holds these two.
    floating.position.x = 40;
    def = rope_on(add_body(world, floating), 5, 50);
    floating.position.x = 44;
    def.anchor_body = add_body(world, floating);
    add_rope(world, def);
    const kb_body_id bodies[] = {swinging, creeping, heavy, towed, def.body, def.anchor_body};
    for (int step = 0; step < 1000; step++) {
        take_steps(world, 1);
        for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
            if (sleeps(world, bodies[i]))
                fail_msg("body %zu sleeps at step %d", i, step);
    }
    kb_world_destroy(world);
}

// Two lanterns hang one under the other from a post, beside a third that has its own hook.
typedef struct lanterns {
    kb_world *world;
    kb_body_id post, upper, lower, apart;
    kb_rope_id upper_rope;
} lanterns;

static lanterns sleeping_lanterns(kb_body_type post_type, bool reversed) {
    lanterns l = {.world = default_world()};
    l.post = add_ball(l.world, post_type, 1, zero, zero);
    l.upper = add_lantern(l.world, kb_v3(0, -2.1F, 0));
    l.lower = add_lantern(l.world, kb_v3(0, -4.2F, 0));
    l.apart = add_lantern(l.world, kb_v3(9, -2, 0));
    kb_rope_def def = damped_rope(reversed ? l.post : l.upper, zero, 3);
    def.anchor_body = reversed ? l.upper : l.post;
    l.upper_rope = add_rope(l.world, def);
    def = damped_rope(l.lower, zero, 3);
    def.anchor_body = l.upper;
    add_rope(l.world, def);
    add_rope(l.world, damped_rope(l.apart, kb_v3(9, 0, 0), 3));
    take_steps(l.world, SETTLING_STEPS);
    assert_true(sleeps(l.world, l.upper) && sleeps(l.world, l.lower));
    return l;
}

enum {
    PUSH,
    HIT,
    MOVE_BODY,
    SHORTEN,
    REMOVE_ROPE,
    ADD_ROPE,
    MOVE_POST,
    START_POST,
    KILL_POST,
    DROP_POST,
    KILL_BODY,
    CAUSES
};

static void disturb(const lanterns *l, int cause) {
    const kb_pose beside = {{1, -0.5F, 0}, {0, 0, 0, 1}};
    const kb_motion sideways = {{1, 0, 0}, {0, 0, 0}};
    const float shorter = 1.5F;
    switch (cause) {
    case PUSH:
        assert_ok(kb_world_apply_impulses(l->world, &l->upper, 1, &(kb_vec3){9, 0, 0}));
        break;
    case HIT:
        add_ball(l->world, KB_BODY_DYNAMIC, 5, kb_v3(-0.5F, -2.2F, 0), kb_v3(8, 0, 0));
        break;
    case MOVE_BODY:
        assert_ok(kb_world_set_poses(l->world, &l->upper, 1, &beside));
        break;
    case SHORTEN:
        assert_ok(kb_world_set_rope_lengths(l->world, &l->upper_rope, 1, &shorter));
        break;
    case REMOVE_ROPE:
        assert_ok(kb_world_remove_ropes(l->world, &l->upper_rope, 1));
        break;
    case ADD_ROPE:
        add_rope(l->world, damped_rope(l->upper, kb_v3(3, 0, 0), 2));
        break;
    case MOVE_POST:
        assert_ok(kb_world_set_poses(l->world, &l->post, 1, &beside));
        break;
    case START_POST:
        assert_ok(kb_world_set_types(l->world, &l->post, 1, KB_BODY_KINEMATIC));
        assert_ok(kb_world_set_motions(l->world, &l->post, 1, &sideways));
        break;
    case DROP_POST:
        assert_ok(kb_world_set_types(l->world, &l->post, 1, KB_BODY_DYNAMIC));
        break;
    default:
        assert_ok(kb_world_kill_bodies(l->world, cause == KILL_POST ? &l->post : &l->upper, 1));
    }
}

static void each_cause_wakes_the_whole_row_and_nothing_else(void **state) {
    (void)state;
    for (int variant = 0; variant < 4 * CAUSES; variant++) {
        lanterns l =
            sleeping_lanterns(variant & 1 ? KB_BODY_KINEMATIC : KB_BODY_STATIC, variant & 2);
        kb_vec3 before = body_state(l.world, l.lower).pose.position;
        disturb(&l, variant / 4);
        take_steps(l.world, 40);
        if (kb_length(kb_sub(body_state(l.world, l.lower).pose.position, before)) < 0.1F)
            fail_msg("cause %d has not moved the lower lantern", variant / 4);
        assert_true(sleeps(l.world, l.apart));
        kb_world_destroy(l.world);
    }
}

enum {
    RANDOM_BODIES = 48,
    MOST_ROPES = 200
};

typedef struct random_scene {
    kb_world *world;
    kb_random random;
    kb_rope_id ropes[MOST_ROPES];
    uint32_t rope_count;
} random_scene;

static kb_vec3 hook_of(uint32_t body) {
    return kb_v3(1.5F * (float)body, 0, 0);
}

static void add_random_rope(random_scene *s, uint32_t body, bool to_neighbour) {
    kb_random *random = &s->random;
    kb_rope_def def = damped_rope(kb_world_body_at(s->world, body), hook_of(body),
                                  1 + kb_random_below(random, 3));
    def.body_anchor.y = kb_random_below(random, 3) ? 0 : 0.2F;
    def.max_length = kb_random_below(random, 3) ? INFINITY : 2.02F;
    def.at_max = kb_random_below(random, 6) ? KB_AT_MAX_CLAMP : KB_AT_MAX_BREAK;
    if (to_neighbour) {
        def.anchor_body = kb_world_body_at(s->world, body ^ 1);
        def.anchor = kb_v3(0, kb_random_below(random, 2) ? 0 : 0.1F, 0);
    }
    s->ropes[s->rope_count++] = add_rope(s->world, def);
}

static void edit_at_random(random_scene *s) {
    uint32_t body = kb_random_below(&s->random, RANDOM_BODIES);
    kb_body_id id = kb_world_body_at(s->world, body);
    kb_rope_id *rope = &s->ropes[kb_random_below(&s->random, s->rope_count)];
    kb_vec3 push = kb_random_direction(&s->random);
    switch (kb_random_below(&s->random, 6)) {
    case 0:
        assert_ok(kb_world_apply_impulses(s->world, &id, 1, &push));
        break;
    case 1:
        assert_ok(
            kb_world_set_types(s->world, &id, 1, (kb_body_type)kb_random_below(&s->random, 3)));
        break;
    case 2:
        add_random_rope(s, body, kb_random_below(&s->random, 2));
        break;
    case 3:
        assert_ok(kb_world_set_rope_lengths(s->world, rope, 1, &(float){1.9F}));
        break;
    default:
        assert_ok(kb_world_remove_ropes(s->world, rope, 1));
        *rope = s->ropes[--s->rope_count];
    }
}

// A chain is awake exactly when its dynamic ends are. Returns how many chains sleep.
static uint32_t check_awake_chains(const kb_world *world) {
    uint32_t sleeping = 0;
    for (uint32_t i = 0; i < world->chains.list.count; i++) {
        const kb_chain *chain = &world->chains.list.at[i];
        if (chain->rope == KB_NO_INDEX)
            continue;
        bool awake = kb_bitset_has(&world->chains.awake, i);
        const uint32_t ends[] = {chain->body, chain->anchor_body};
        for (int end = 0; end < 2 && ends[end] != KB_NO_INDEX; end++) {
            uint32_t flags = world->bodies.flags[ends[end]];
            if (flags & (KB_FLAG_DYNAMIC | KB_FLAG_AWAKE))
                assert_int_equal(awake, (flags & KB_FLAG_AWAKE) != 0);
        }
        sleeping += !awake;
    }
    return sleeping;
}

// With `copying`, the world is replaced by a copy of itself every few steps.
static uint64_t play_at_random(kb_runtime runtime, uint64_t seed, bool copying) {
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime;
    random_scene s = {.world = fixture_of(def).world, .random = {seed}};
    kb_world *spare = fixture_of(def).world;
    for (uint32_t i = 0; i < RANDOM_BODIES; i++)
        add_lantern(s.world, kb_add(hook_of(i), kb_v3(0, -1.8F, 0)));
    kb_body_def floor = box_at(kb_v3(10, -3.1F, 0), kb_v3(15, 1, 5), 1); // under a third of them
    floor.type = KB_BODY_STATIC;
    add_body(s.world, floor);
    for (uint32_t i = 0; i < RANDOM_BODIES * 3 / 2; i++)
        add_random_rope(&s, i < RANDOM_BODIES ? i : i % RANDOM_BODIES * 2, i >= RANDOM_BODIES);
    uint32_t most_sleeping = 0;
    for (int step = 0; step < 700; step++) {
        if (step > 200 && step % 10 == 0)
            edit_at_random(&s);
        if (copying && step % 3 == 0) {
            assert_ok(kb_world_copy(spare, s.world));
            kb_world *original = s.world;
            s.world = spare;
            spare = original;
        }
        take_steps(s.world, 1);
        most_sleeping = kb_max_u32(most_sleeping, check_awake_chains(s.world));
    }
    assert_true(most_sleeping > 10);
    uint64_t checksum = kb_world_checksum(s.world);
    kb_world_destroy(s.world);
    kb_world_destroy(spare);
    return checksum;
}

static void copies_isas_and_threads_give_the_same_bits(void **state) {
    (void)state;
    kb_pool *pool;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint64_t expected = play_at_random((kb_runtime){.isa = KB_ISA_SCALAR}, seed, false);
        kb_runtime threads = {.scheduler = kb_pool_scheduler(pool)};
        assert_int_equal(play_at_random(threads, seed, true), expected);
        for (kb_isa isa = KB_ISA_SCALAR + 1; isa < KB_ISA_COUNT; isa++)
            if (kb_isa_usable(isa))
                assert_int_equal(play_at_random((kb_runtime){.isa = isa}, seed, false), expected);
    }
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_hanging_body_sleeps),
        cmocka_unit_test(what_still_moves_stays_awake),
        cmocka_unit_test(each_cause_wakes_the_whole_row_and_nothing_else),
        cmocka_unit_test(copies_isas_and_threads_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
