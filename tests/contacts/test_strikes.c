// A turning body hits what it reaches and nothing else, and a struck body stays in front of a heavy
// one.
#include "stage.h"

static kb_body_def small_body(bool is_box, kb_vec3 position, float radius) {
    return is_box ? box(position, kb_v3(radius, radius, radius)) : ball(position, radius);
}

static kb_body_def rotor(kb_vec3 position, kb_vec3 half_extents, float rate, bool kinematic) {
    kb_body_def def = box(position, half_extents);
    def.type = kinematic ? KB_BODY_KINEMATIC : KB_BODY_DYNAMIC;
    def.gravity_scale = 0;
    def.angular_velocity.y = rate;
    return def;
}

static void assert_left_alone(kb_world *world, kb_body_def target, kb_body_def turning,
                              bool target_first) {
    if (!target_first)
        add(world, turning);
    kb_body_id id = add(world, target);
    if (target_first)
        add(world, turning);
    run(world, 100);
    assert_near(kb_length(kb_sub(place_of(world, id), target.position)), 0, 0.005);
    kb_world_destroy(world);
}

static void a_rotor_passes_over_a_resting_body(void **unused) {
    (void)unused;
    kb_random random = {31};
    for (int i = 0; i < 100; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, ground());
        float radius = kb_random_between(&random, 0.05F, 0.4F);
        float height = 2 * radius + kb_random_between(&random, 0.01F, 0.1F) + 0.05F;
        kb_vec3 at =
            kb_random_point(&random, kb_v3(-1.5F, radius, -1.5F), kb_v3(1.5F, radius, 1.5F));
        float rate = kb_random_between(&random, 2, 40);
        assert_left_alone(world, small_body(i & 1, at, radius),
                          rotor(kb_v3(0, height, 0), kb_v3(2, 0.05F, 0.1F), rate, i & 2), i & 4);
    }
}

static void the_tip_of_a_rotor_passes_a_body_by(void **unused) {
    (void)unused;
    kb_random random = {32};
    for (int i = 0; i < 100; i++) {
        float radius = kb_random_between(&random, 0.03F, 0.4F);
        kb_vec3 size = {kb_random_between(&random, 0.3F, 3), 0.05F, 0.1F};
        float distance = hypotf(size.x, size.z) + radius + kb_random_between(&random, 0.01F, 0.1F);
        float rate = kb_random_between(&random, 2, 40);
        assert_left_alone(world_with_gravity(0), small_body(i & 1, kb_v3(0, 0, distance), radius),
                          rotor(kb_v3(0, 0, 0), size, rate, i & 2), i & 4);
    }
}

// The oracle: the least separation of a ball from a box at the origin, over a whole turn.
static float least_separation(const kb_body_def *bat, const kb_body_def *target) {
    float least = INFINITY;
    for (int i = 0; i < 3600; i++) {
        kb_quat back = kb_quat_from_axis(kb_normalize(bat->angular_velocity), -0.1F * (float)i);
        kb_vec3 at = kb_to_local(kb_quat_axes(bat->rotation), kb_rotate(back, target->position));
        kb_vec3 outside = kb_highest(kb_sub(kb_abs(at), bat->half_extents), kb_v3(0, 0, 0));
        least = kb_min(least, kb_length(outside) - target->radius);
    }
    return least;
}

static void a_bat_hits_when_the_oracle_says_so(void **unused) {
    (void)unused;
    kb_random random = {33};
    int hits = 0, misses = 0;
    for (int i = 0; i < 600; i++) {
        kb_vec3 size = kb_random_point(&random, kb_v3(1, 0.03F, 0.03F), kb_v3(2, 0.3F, 0.3F));
        kb_body_def bat = rotor(kb_v3(0, 0, 0), size, 0, true);
        float rate = kb_random_between(&random, 3, 30);
        bat.rotation = kb_random_rotation(&random);
        bat.angular_velocity = kb_scale(kb_random_direction(&random), rate);
        kb_body_def target =
            ball(kb_random_direction(&random), kb_random_between(&random, 0.05F, 0.3F));
        target.position = kb_scale(target.position, kb_random_between(&random, 0.7F, 1.8F));
        float least = least_separation(&bat, &target);
        if (least > -0.02F && least < 0.01F)
            continue;
        kb_world *world = world_with_gravity(0);
        add(world, bat);
        kb_body_id id = add(world, target);
        run(world, (int)(50 * 6.3F / rate) + 1);
        assert_int_equal(kb_length(kb_sub(place_of(world, id), target.position)) > 0, least < 0);
        hits += least < 0;
        misses += least > 0;
        kb_world_destroy(world);
    }
    assert_true(hits > 100 && misses > 100);
}

// A hammer, a light panel and a heavy slab lie along x, in that order. `first` is added first.
static void assert_order_is_kept(const kb_body_def defs[3], int first) {
    kb_world *world = world_with_gravity(0);
    kb_body_id ids[3];
    for (int i = first; i < first + 3; i++)
        ids[i % 3] = add(world, defs[i % 3]);
    run(world, 15);
    double momentum = 0;
    for (int i = 0; i < 3; i++) {
        kb_vec3 offset = kb_sub(place_of(world, ids[i]), place_of(world, ids[2]));
        assert_between(offset.x, -1000, 0);
        momentum += defs[i].mass * (velocity_of(world, ids[i]).x - defs[i].velocity.x);
    }
    assert_near(momentum, 0, 0.002 * defs[0].mass * defs[0].velocity.x);
    kb_world_destroy(world);
}

static void nothing_is_knocked_through_a_heavy_slab(void **unused) {
    (void)unused;
    kb_body_def defs[3] = {ball(kb_v3(-3.3F, 0, 0), 0.1F),
                           box(kb_v3(0, 0, 0), kb_v3(0.05F, 0.5F, 0.5F)),
                           box(kb_v3(0.3F, 0, 0), kb_v3(0.05F, 1, 1))};
    defs[0].velocity.x = 30;
    defs[0].mass = 10;
    defs[2].mass = 10000;
    assert_order_is_kept(defs, 0);
    kb_random random = {34};
    for (int i = 0; i < 240; i++) {
        defs[0] = small_body(i & 1, kb_v3(-kb_random_between(&random, 1, 4), 0, 0), 0.1F);
        defs[0].velocity.x = kb_random_between(&random, 20, 150);
        defs[0].mass = kb_random_between(&random, 2, 50);
        defs[1] =
            i & 2 ? box(kb_v3(0, 0, 0), kb_v3(0.05F, 0.5F, 0.5F)) : ball(kb_v3(0, 0, 0), 0.08F);
        defs[2].position.x = kb_random_between(&random, 0.2F, 1);
        defs[2].half_extents = kb_v3(0.05F, 30, 30);
        defs[0].planar = defs[1].planar = defs[2].planar = i & 4;
        assert_order_is_kept(defs, i % 3);
    }
}

static void a_sleeping_slab_stops_a_struck_body(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def slab = box(kb_v3(0, 1, 0), kb_v3(0.15F, 1, 2));
        slab.mass = 10000;
        add(world, ground());
        kb_body_id wall = add(world, slab);
        run(world, 50);
        assert_int_equal(info_of(world).sleeping, 1);
        kb_body_def target = small_body(i & 1, kb_v3(-0.8F, 1, 0), 0.1F);
        kb_body_def hammer = ball(kb_v3(i & 2 ? -1.1F : -4.2F, 1, 0), 0.1F);
        hammer.velocity.x = i & 4 ? 150 : 80;
        hammer.mass = 10;
        kb_body_id ids[] = {add(world, target), add(world, hammer)};
        run(world, 8);
        assert_between(place_of(world, ids[0]).x, -100, place_of(world, wall).x);
        assert_between(place_of(world, ids[1]).x, -100, place_of(world, wall).x);
        kb_world_destroy(world);
    }
}

// Thin bodies that fly and tumble among each other, over a mesh and around a rotor.
static uint64_t checksum_of_a_storm(kb_runtime runtime) {
    kb_world_def world_def = kb_default_world_def();
    world_def.runtime = runtime;
    kb_world *world = world_from(world_def);
    kb_random random = {35};
    add(world, sheet(20, 1));
    add(world, rotor(kb_v3(0, 1, 0), kb_v3(3, 0.1F, 0.1F), 12, true));
    for (int i = 0; i < 400; i++) {
        kb_vec3 at = kb_random_point(&random, kb_v3(-3, 0.3F, -3), kb_v3(3, 3, 3));
        kb_vec3 size =
            kb_random_point(&random, kb_v3(0.03F, 0.03F, 0.03F), kb_v3(0.5F, 0.1F, 0.3F));
        kb_body_def def = i % 3 ? box(at, size) : ball(at, size.z);
        def.velocity = kb_scale(kb_random_direction(&random), i % 10 ? 2 : 40);
        def.angular_velocity = kb_scale(kb_random_direction(&random), 15);
        def.mass = i % 10 ? 1 : 30;
        add(world, def);
    }
    run(world, 15);
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void strikes_give_the_same_bits_everywhere(void **unused) {
    (void)unused;
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    uint64_t expected = checksum_of_a_storm((kb_runtime){.isa = KB_ISA_SCALAR});
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
        if (kb_isa_usable(isa))
            assert_int_equal(
                checksum_of_a_storm((kb_runtime){.isa = isa, .scheduler = kb_pool_scheduler(pool)}),
                expected);
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotor_passes_over_a_resting_body),
        cmocka_unit_test(the_tip_of_a_rotor_passes_a_body_by),
        cmocka_unit_test(a_bat_hits_when_the_oracle_says_so),
        cmocka_unit_test(nothing_is_knocked_through_a_heavy_slab),
        cmocka_unit_test(a_sleeping_slab_stops_a_struck_body),
        cmocka_unit_test(strikes_give_the_same_bits_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
