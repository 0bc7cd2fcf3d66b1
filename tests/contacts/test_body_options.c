// Damping, locked rotation, rolling resistance, the bounce threshold and contact filters, each
// against its formula.
#include "stage.h"
#include "support/exact.h"
#include "support/runtimes.h"

#include <float.h>

#define DT 0.02

static kb_vec3 spin_of(const kb_world *world, kb_body_id id) {
    return state_of(world, id).motion.angular_velocity;
}

static kb_world *world_with_substeps(uint32_t substeps) {
    kb_world_def def = kb_default_world_def();
    def.substeps = substeps;
    return world_from(def);
}

static void tie(kb_world *world, kb_body_id body, kb_vec3 anchor, kb_vec3 arm, uint32_t segments) {
    kb_rope_def rope = kb_default_rope_def();
    rope.body = body;
    rope.anchor = anchor;
    rope.body_anchor = arm;
    rope.length = 2;
    rope.stiffness = 100;
    rope.damping = rope.tangential_damping = 0;
    rope.segments = segments;
    rope.mass = 0.2F;
    assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
}

// One body flies, and one slides on ice in an island.
static void damping_is_exponential_at_any_substep_count(void **unused) {
    (void)unused;
    const uint32_t counts[] = {1, 4, 64};
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        kb_world *world = world_with_substeps(counts[i]);
        add(world, ground());
        kb_body_def defs[] = {ball(kb_v3(0, 100, 0), 0.5F), ball(kb_v3(0, 0.5F, 0), 0.5F)};
        kb_body_id ids[2];
        for (int j = 0; j < 2; j++) {
            defs[j].velocity.x = 10;
            defs[j].angular_velocity.y = 8;
            defs[j].linear_damping = 2;
            defs[j].angular_damping = 3;
            defs[j].friction = 0;
            ids[j] = add(world, defs[j]);
        }
        run(world, 50);
        assert_int_equal(info_of(world).islands, 1);
        for (int j = 0; j < 2; j++) {
            assert_near(velocity_of(world, ids[j]).x, 10 * exp(-2), 1e-3);
            assert_near(spin_of(world, ids[j]).y, 8 * exp(-3), 1e-3);
        }
        assert_near(velocity_of(world, ids[0]).y, -GRAVITY / 2 * (1 - exp(-2)), 1e-3);
        kb_world_destroy(world);
    }
}

static void damping_of_any_size_has_the_exact_terminal_speeds(void **unused) {
    (void)unused;
    const float rates[] = {20, 500, 1e5F, 3e38F};
    for (uint32_t i = 0; i < COUNT_OF(rates); i++) {
        kb_world *world = world_with_substeps(1);
        kb_body_def def = ball(kb_v3(0, 0, 0), 0.5F);
        def.linear_damping = def.angular_damping = rates[i];
        def.velocity = def.angular_velocity = kb_v3(30, 0, 0);
        kb_body_id id = add(world, def);
        def.type = KB_BODY_KINEMATIC;
        def.position.z = 5;
        kb_body_id kinematic = add(world, def);
        for (int step = 0; step < 100; step++) {
            assert_ok(kb_world_apply_torques(world, &id, 1, &(kb_vec3){0, 0, 1}));
            run(world, 1);
        }
        assert_near(velocity_of(world, id).y, -GRAVITY / rates[i], 1e-6);
        assert_near(spin_of(world, id).z, 10 / rates[i], 1e-6);
        assert_true(velocity_of(world, id).x == 0 && spin_of(world, id).x == 0);
        assert_true(velocity_of(world, kinematic).x == 30 && spin_of(world, kinematic).x == 30);
        kb_world_destroy(world);
    }
}

// Its amplitude decays at half the rate, and it comes to hang where it would without damping.
static void damping_stills_a_swing(void **unused) {
    (void)unused;
    for (uint32_t segments = 1; segments <= 3; segments += 2) {
        kb_world *world = world_with_substeps(0);
        kb_body_def def = ball(kb_v3(0, -2.0981F, 0), 0.1F);
        def.velocity.x = 0.3F;
        def.linear_damping = 1;
        kb_body_id id = add(world, def);
        tie(world, id, kb_v3(0, 0, 0), kb_v3(0, 0, 0), segments);
        run(world, 149); // one period
        assert_near(velocity_of(world, id).x, 0.3 * exp(-1.49), segments == 1 ? 0.001 : 0.01);
        run(world, 700);
        assert_near(place_of(world, id).y, segments == 1 ? -2.0981 : -2.108, 0.002);
        assert_true(segments > 1 || state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static kb_body_def with_locks(kb_body_def def, uint32_t locks) {
    for (int axis = 0; axis < 3; axis++)
        def.lock_rotation[axis] = locks >> axis & 1;
    return def;
}

static void assert_locked(kb_vec3 spin, uint32_t locks) {
    for (int axis = 0; axis < 3; axis++)
        assert_true(!(locks >> axis & 1) || component(widen(spin), axis) == 0);
}

// The lock gives no torque about a free axis, so there the angular momentum is the impulse's.
static void a_lock_leaves_the_momentum_about_the_free_axes(void **unused) {
    (void)unused;
    kb_random random = {1};
    for (uint32_t i = 0; i < 400; i++) {
        kb_world *world = world_with_gravity(0);
        kb_vec3 half = kb_random_point(&random, kb_v3(0.1F, 0.1F, 0.1F), kb_v3(2, 2, 2));
        kb_body_def def = with_locks(box(kb_v3(0, 0, 0), half), i % 8);
        def.rotation = kb_random_rotation(&random);
        kb_body_id id = add(world, def);
        kb_vec3 impulse = kb_random_direction(&random), point = kb_random_direction(&random);
        assert_ok(kb_world_apply_impulses_at(world, &id, 1, &impulse, &point));
        kb_vec3 spin = spin_of(world, id);
        assert_locked(spin, i % 8);
        vec h = widen(half), w = unturned(def.rotation, widen(spin));
        vec momentum = turned(def.rotation, (vec){w.x * (h.y * h.y + h.z * h.z) / 3,
                                                  w.y * (h.x * h.x + h.z * h.z) / 3,
                                                  w.z * (h.x * h.x + h.y * h.y) / 3});
        for (int axis = 0; axis < 3; axis++)
            if (!def.lock_rotation[axis])
                assert_near(component(momentum, axis),
                            component(cross(widen(point), widen(impulse)), axis), 1e-4);
        kb_world_destroy(world);
    }
}

static kb_body_def any_shape(uint32_t kind, kb_vec3 at) {
    if (kind % 5 < 4)
        return kind % 5 == 0   ? ball(at, 0.4F)
               : kind % 5 == 1 ? box(at, kb_v3(0.2F, 0.5F, 0.3F))
               : kind % 5 == 2 ? capsule(at, 0.2F, 0.4F)
                               : prism(at, 5, 0.3F, 0.4F);
    const kb_convex parts[] = {part_of(box(kb_v3(0, 0, 0), kb_v3(0.4F, 0.1F, 0.2F))),
                               part_of(ball(kb_v3(0.3F, 0.3F, 0.1F), 0.2F))};
    return compound(at, parts, 2);
}

// With one free axis or none, the direction in the body that lies along that axis stays there.
static void locks_hold_on_floors_ropes_and_joints(void **unused) {
    (void)unused;
    kb_random random = {2};
    for (uint32_t i = 0; i < 5 * 7 * 4; i++) {
        uint32_t locks = 1 + i % 7, holder = i % 4;
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = with_locks(any_shape(i, kb_v3(0, 1, 0)), locks);
        def.rotation = kb_random_rotation(&random);
        def.velocity = kb_random_direction(&random);
        def.angular_velocity = kb_scale(kb_random_direction(&random), 3);
        kb_body_id id = add_and_release(world, def);
        kb_joint_def joint = kb_default_joint_def();
        joint.body = id;
        joint.anchor = kb_v3(0.3F, 1.5F, 0.2F);
        if (holder == 1)
            add(world, ground());
        if (holder == 2)
            tie(world, id, kb_v3(0.5F, 3, 0), kb_v3(0.2F, 0.1F, 0.1F), 1);
        if (holder == 3)
            assert_ok(kb_world_add_joints(world, &joint, 1, NULL));
        for (int step = 0; step < 60; step++) {
            run(world, 1);
            assert_locked(spin_of(world, id), locks);
            assert_between(kb_length(spin_of(world, id)), 0, 25);
        }
        kb_body_state state = state_of(world, id);
        for (int axis = 0; axis < 3; axis++) {
            vec now = turned(state.pose.rotation, unturned(def.rotation, unit_axis(axis)));
            if ((locks | 1U << axis) == 7)
                assert_between(distance(now, unit_axis(axis)), 0, 1e-4);
        }
        assert_true(holder == 0 || state.low.y > (holder == 1 ? -0.01F : -1));
        kb_world_destroy(world);
    }
}

static kb_body_def rolling(kb_body_def def, float speed, float resistance) {
    def.velocity.x = speed;
    def.angular_velocity.z = -speed / def.radius;
    def.rolling_resistance = resistance;
    return def;
}

// A ball slows by 5/7 of resistance · g, whatever its size and mass.
static void rolling_resistance_stops_a_ball_where_it_should(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_substeps(i & 1 ? 16 : 0);
        kb_body_def floor = i & 2 ? sheet(8, 2) : ground();
        floor.rolling_resistance = i & 4 ? 0.1F : 0.02F;
        add(world, floor);
        float radius = i & 4 ? 0.1F : 0.5F;
        kb_body_def def = rolling(ball(kb_v3(0, radius, 0.3F), radius), 2, i & 4 ? 0 : 0.1F);
        def.mass = i & 4 ? 50 : 1;
        kb_body_id id = add(world, def);
        const double slowing = 5.0 / 7 * 0.1 * GRAVITY;
        run(world, 50);
        assert_near(velocity_of(world, id).x, 2 - slowing, 0.01);
        run(world, 130);
        assert_true(state_of(world, id).sleeping);
        assert_near(place_of(world, id).x, 2 * 2 / (2 * slowing), 0.03);
        kb_world_destroy(world);
    }
}

static void rolling_resistance_holds_a_ball_on_a_slope_under_its_own(void **unused) {
    (void)unused;
    for (int steep = 0; steep < 2; steep++) {
        const float slope = steep ? 0.15F : 0.08F;
        kb_world_def def = kb_default_world_def();
        def.gravity = kb_v3(10 * slope, -10, 0);
        def.sleeping = false;
        kb_world *world = world_from(def);
        add(world, ground());
        kb_body_id id = add(world, rolling(ball(kb_v3(0, 0.5F, 0), 0.5F), 0, 0.1F));
        run(world, 50);
        float before = place_of(world, id).x;
        run(world, 150);
        if (steep)
            assert_near(velocity_of(world, id).x, 5.0 / 7 * 10 * (slope - 0.1) * 200 * DT, 0.02);
        else
            assert_near(place_of(world, id).x, before, 1e-5);
        kb_world_destroy(world);
    }
}

static void rolling_resistance_puts_capsules_and_spinning_balls_to_sleep(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_body_def def = rolling(capsule(kb_v3(0, 0.25F, 0), 0.25F, 0.5F), 1, 0.05F);
    def.rotation = kb_quat_from_axis(kb_v3(1, 0, 0), 90);
    kb_body_id log = add(world, def);
    def = rolling(ball(kb_v3(0, 0.5F, 5), 0.5F), 0, 0.05F);
    def.angular_velocity.y = 5;
    kb_body_id top = add(world, def);
    def = rolling(ball(kb_v3(0, 0.5F, 10), 0.5F), 1, 0);
    kb_body_id plain = add(world, def);
    run(world, 50);
    assert_near(spin_of(world, top).y, 5 - 0.05 * GRAVITY / (0.4 * 0.5), 0.03);
    // Its inertia about its axis is 0.475 · m · r².
    assert_near(velocity_of(world, log).x, 1 - 0.05 * GRAVITY / 1.475, 0.01);
    run(world, 150);
    assert_true(state_of(world, log).sleeping && state_of(world, top).sleeping);
    assert_near(velocity_of(world, plain).x, 1, 0.01);
    kb_world_destroy(world);
}

static void only_hits_over_the_threshold_bounce(void **unused) {
    (void)unused;
    const float thresholds[] = {0, 0.2F, 5, FLT_MIN, INFINITY}, speeds[] = {0.1F, 0.5F, 3, 8};
    for (uint32_t i = 0; i < 20; i++) {
        kb_world_def def = kb_default_world_def();
        def.gravity.y = 0;
        def.bounce_threshold = thresholds[i % 5];
        kb_world *world = world_from(def);
        add(world, ground());
        kb_body_def body = ball(kb_v3(0, 0.55F, 0), 0.5F);
        body.velocity.y = -speeds[i % 4];
        body.restitution = 0.5F;
        kb_body_id id = add(world, body);
        run(world, 40);
        bool bounces = speeds[i % 4] > (i % 5 ? thresholds[i % 5] : 1);
        assert_near(velocity_of(world, id).y, bounces ? speeds[i % 4] / 2 : 0, 0.003);
        kb_world_destroy(world);
    }
}

// The shelf is static, kinematic, a mesh, or a dynamic body that sleeps. The ball is fast enough
// for continuous collision in half of the cases.
static void bodies_collide_only_if_neither_ignores_the_other(void **unused) {
    (void)unused;
    for (uint32_t i = 0; i < 32; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def floor = ground();
        floor.layer = 2;
        add(world, floor);
        kb_body_def shelf = i % 4 == 2 ? sheet(2, 1) : cube(0, 0.5F, 0);
        shelf.position.y = i % 4 == 2 ? 1 : 0.5F;
        shelf.type = i % 4 == 1 ? KB_BODY_KINEMATIC : i % 4 == 3 ? KB_BODY_DYNAMIC : KB_BODY_STATIC;
        shelf.velocity.x = i % 4 == 1 ? 0.01F : 0;
        shelf.layer = 31;
        shelf.ignored_layers = i & 4 ? 1U << 5 : 1U << 6;
        kb_body_id shelf_id = add(world, shelf);
        run(world, 40);
        kb_body_def def = ball(kb_v3(0.1F, 2, 0.2F), 0.2F);
        def.velocity.y = i & 16 ? -200 : 0;
        def.mass = 0.01F;
        def.layer = 5;
        def.ignored_layers = i & 8 ? 1U << 31 : 1U << 5;
        kb_body_id id = add(world, def);
        bool passes = i & 12;
        for (int step = 0; step < 50; step++) {
            run(world, 1);
            assert_true(!passes || i % 4 != 3 || state_of(world, shelf_id).sleeping);
        }
        assert_near(place_of(world, id).y, passes ? 0.2 : 1.2, 0.01);
        kb_world_destroy(world);
    }
}

static void a_change_of_filter_wakes_what_it_affects(void **unused) {
    (void)unused;
    const uint32_t none = 0, balls = 1U << 5, shelves = 1U << 7;
    for (int by_ball = 0; by_ball < 2; by_ball++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, ground());
        kb_body_def shelf = fixed(box(kb_v3(0, 0, 0), kb_v3(2, 0.3F, 2)));
        kb_body_def def = ball(kb_v3(0, 0.8F, 0), 0.5F);
        shelf.layer = 7;
        def.layer = 5;
        kb_body_id ids[] = {add(world, shelf), add(world, def)};
        kb_body_id bystander = add(world, cube(9, 0.5F, 0));
        run(world, 40);
        assert_ok(kb_world_set_ignored_layers(world, &ids[by_ball], 1, &none));
        assert_true(state_of(world, ids[1]).sleeping);
        assert_ok(
            kb_world_set_ignored_layers(world, &ids[by_ball], 1, by_ball ? &shelves : &balls));
        run(world, 1);
        assert_int_equal(kb_world_ended_contacts(world).count, 1);
        assert_true(state_of(world, bystander).sleeping);
        run(world, 60);
        assert_true(state_of(world, ids[1]).sleeping);
        assert_near(place_of(world, ids[1]).y, 0.5, 0.01);
        assert_ok(kb_world_set_ignored_layers(world, &ids[by_ball], 1, &none));
        run(world, 60);
        assert_near(place_of(world, ids[1]).y, 0.8, 0.01);
        kb_world_destroy(world);
    }
}

// Half way through, the world goes on as a copy.
static uint64_t mixed_heap(const kb_runtime *runtime, const void *copies) {
    kb_random random = {3};
    kb_world_def world_def = kb_default_world_def();
    world_def.runtime = *runtime;
    world_def.bounce_threshold = 0.3F;
    kb_world *world = world_from(world_def), *copy = world_from(world_def);
    add(world, ground());
    for (uint32_t i = 0; i < 150; i++) {
        kb_vec3 at = kb_random_point(&random, kb_v3(-3, 1, -3), kb_v3(3, i % 3 ? 4 : 30, 3));
        kb_body_def def = any_shape(i, at);
        uint64_t bits = kb_random_bits(&random);
        def = with_locks(def, bits & 8 ? bits & 7 : 0);
        def.linear_damping = bits & 16 ? 0.5F : 0;
        def.angular_damping = bits & 32 ? 2 : 0;
        def.rolling_resistance = bits & 192 ? 0 : 0.1F;
        def.restitution = bits & 256 ? 0.3F : 0;
        def.layer = i % 4;
        def.ignored_layers = bits >> 9 & 12;
        def.angular_velocity = kb_random_direction(&random);
        kb_body_id id = add_and_release(world, def);
        if (i % 16 == 0)
            tie(world, id, kb_add(at, kb_v3(2, 0, 0)), kb_v3(i & 16 ? 0.1F : 0, 0, 0), 1);
    }
    run(world, 30);
    assert_ok(kb_world_copy(copy, world));
    run(copies ? copy : world, 30);
    uint64_t checksum = kb_world_checksum(copies ? copy : world);
    kb_world_destroy(world);
    kb_world_destroy(copy);
    return checksum;
}

static void every_isa_thread_count_and_copy_gives_the_same_bits(void **unused) {
    (void)unused;
    expect_checksum_everywhere(mixed_heap, "copies", mixed_heap(runtime_at(0), NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damping_is_exponential_at_any_substep_count),
        cmocka_unit_test(damping_of_any_size_has_the_exact_terminal_speeds),
        cmocka_unit_test(damping_stills_a_swing),
        cmocka_unit_test(a_lock_leaves_the_momentum_about_the_free_axes),
        cmocka_unit_test(locks_hold_on_floors_ropes_and_joints),
        cmocka_unit_test(rolling_resistance_stops_a_ball_where_it_should),
        cmocka_unit_test(rolling_resistance_holds_a_ball_on_a_slope_under_its_own),
        cmocka_unit_test(rolling_resistance_puts_capsules_and_spinning_balls_to_sleep),
        cmocka_unit_test(only_hits_over_the_threshold_bounce),
        cmocka_unit_test(bodies_collide_only_if_neither_ignores_the_other),
        cmocka_unit_test(a_change_of_filter_wakes_what_it_affects),
        cmocka_unit_test(every_isa_thread_count_and_copy_gives_the_same_bits),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
