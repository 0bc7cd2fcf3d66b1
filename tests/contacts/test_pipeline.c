// Ropes and contacts in one substep pipeline: a body moves alike in place and in an island's copy.
#include "stage.h"

#define BODIES 40

// A tiny ball that touches the body and is too light to matter, which puts the body in an island.
static void add_speck_beside(kb_world *world, const kb_body_def *body) {
    kb_body_def speck = ball(kb_add(body->position, kb_v3(0, 0, body->radius + 0.015F)), 0.01F);
    speck.mass = 1e-7F;
    speck.friction = 0;
    speck.velocity = body->velocity;
    add(world, speck);
}

// One step of a ball with every kind of force on it, chosen by the seed.
static kb_body_state step_roped_ball(uint64_t seed, bool in_island) {
    kb_random random = {seed};
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = ball(kb_v3(3, 0, 0), 0.5F), carrier = ball(kb_v3(-3, 2, 0), 0.1F);
    def.velocity = kb_random_direction(&random);
    def.angular_velocity = kb_random_direction(&random);
    def.planar = seed % 5 == 0;
    def.velocity.z = def.planar ? 0 : def.velocity.z;
    carrier.type = (kb_body_type)(seed % 3);
    carrier.velocity = kb_random_direction(&random);
    carrier.angular_velocity = kb_random_direction(&random);
    kb_rope_def ropes[2] = {kb_default_rope_def(), kb_default_rope_def()};
    ropes[0].body = ropes[1].body = add(world, def);
    ropes[1].anchor_body = add(world, carrier);
    for (int i = 0; i < 2; i++) {
        ropes[i].anchor = kb_scale(kb_random_direction(&random), 0.1F);
        ropes[i].length = 2;
        ropes[i].stiffness = kb_random_between(&random, 5, 20);
        ropes[i].damping = kb_random_between(&random, 0, 1);
        ropes[i].centrifugal_gain = (float)(seed % 2);
    }
    ropes[1].segments = 1 + seed % 4;
    assert_ok(kb_world_add_ropes(world, ropes, 2, NULL));
    const kb_vec3 force = {0, 9, 2}, point = {3.2F, 0, 0};
    assert_ok(kb_world_apply_forces_at(world, &ropes[0].body, 1, &force, &point));
    if (in_island)
        add_speck_beside(world, &def);
    run(world, 1);
    assert_int_equal(info_of(world).islands, in_island);
    kb_body_state state = state_of(world, ropes[0].body);
    kb_world_destroy(world);
    return state;
}

static void an_island_integrates_a_body_as_the_store_does(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < 60; seed++) {
        kb_body_state free = step_roped_ball(seed, false), gathered = step_roped_ball(seed, true);
        assert_near(kb_length(kb_sub(free.pose.position, gathered.pose.position)), 0, 2e-6);
        assert_near(kb_length(kb_sub(free.motion.velocity, gathered.motion.velocity)), 0, 2e-5);
        assert_near(
            kb_length(kb_sub(free.motion.angular_velocity, gathered.motion.angular_velocity)), 0,
            2e-5);
        assert_near(free.pose.rotation.z, gathered.pose.rotation.z, 1e-6);
    }
}

// Nets of ropes that drag over a floor: small islands, or one that is shared among the workers.
static uint64_t drag_nets(kb_runtime runtime, int width) {
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime;
    kb_world *world = world_from(def);
    kb_random random = {3};
    add(world, ground());
    kb_body_def tractor = cube(-3, 1, 0);
    tractor.type = KB_BODY_KINEMATIC;
    tractor.velocity.x = -4;
    kb_body_id puller = add(world, tractor);
    for (int i = 0; i < BODIES * BODIES; i++) {
        int column = i % BODIES, row = i / BODIES;
        kb_body_def knot = ball(kb_v3((float)column, i % 9 ? 0.2F : 0.5F, (float)row), 0.2F);
        knot.velocity = kb_random_direction(&random);
        kb_rope_def rope = kb_default_rope_def();
        rope.body = add(world, knot);
        rope.length = 0.9F;
        rope.stiffness = 20;
        rope.segments = 1 + (uint32_t)i % 3;
        rope.max_length = column && i % 7 == 0 ? 1.1F : INFINITY;
        rope.at_max = i % 14 ? KB_AT_MAX_CLAMP : KB_AT_MAX_BREAK;
        rope.anchor_body = column ? kb_world_body_at(world, rope.body.index - 1) : puller;
        assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
        rope.anchor_body = kb_world_body_at(world, rope.body.index - BODIES);
        assert_ok(kb_world_add_ropes(world, &rope, row % width != 0, NULL));
    }
    run(world, 12);
    assert_between(info_of(world).islands, 1, width == BODIES ? 3 : 100);
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void roped_islands_give_the_same_bits_everywhere(void **unused) {
    (void)unused;
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    for (int width = 2; width <= BODIES; width += BODIES - 2) {
        uint64_t expected = drag_nets((kb_runtime){.isa = KB_ISA_SCALAR}, width);
        for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
            if (kb_isa_usable(isa))
                assert_int_equal(
                    drag_nets((kb_runtime){.isa = isa, .scheduler = kb_pool_scheduler(pool)},
                              width),
                    expected);
    }
    kb_pool_destroy(pool);
}

// More triangles than a body keeps supporting planes for.
static void bodies_slide_along_a_finely_divided_floor_and_wall(void **unused) {
    (void)unused;
    for (int shape = KB_SHAPE_SPHERE; shape <= KB_SHAPE_BOX; shape++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, sheet(40, 0.1F));
        kb_body_def wall = sheet(40, 0.1F), def = cube(-1, 0.5F, 0.51F);
        wall.rotation = kb_quat_from_axis(kb_v3(1, 0, 0), 90);
        add(world, wall);
        def.shape = (kb_shape)shape;
        def.friction = 0;
        def.velocity.x = 2;
        kb_body_id id = add(world, def);
        run(world, 50);
        assert_true(info_of(world).pairs > 400);
        assert_near(kb_length(kb_sub(velocity_of(world, id), def.velocity)), 0, 0.02);
        assert_near(place_of(world, id).x, 1, 0.01);
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_island_integrates_a_body_as_the_store_does),
        cmocka_unit_test(roped_islands_give_the_same_bits_everywhere),
        cmocka_unit_test(bodies_slide_along_a_finely_divided_floor_and_wall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
