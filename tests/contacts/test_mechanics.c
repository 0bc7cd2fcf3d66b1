// Scenes whose answer is known from school mechanics.
#include "stage.h"

static void friction_stops_a_box_where_it_should(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def floor = ground(), def = cube(0, 0.5F, 0);
    floor.friction = 0.8F;
    def.friction = 0.2F; // they mix to 0.4
    def.velocity = kb_v3(4.8F, 0, 3.6F);
    add(world, floor);
    kb_body_id id = add(world, def);
    run(world, 120);
    double distance = 36 / (2 * 0.4 * GRAVITY);
    assert_near(place_of(world, id).x, 0.8 * distance, 0.04);
    assert_near(place_of(world, id).z, 0.6 * distance, 0.04);
    kb_world_destroy(world);
}

static void a_bounce_reaches_restitution_squared(void **unused) {
    (void)unused;
    for (int i = 0; i < 12; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        float drop = 2 + 0.13F * (float)i;
        kb_body_def def =
            i % 2 ? cube(0.3F, 0.5F + drop, 0.1F) : ball(kb_v3(0, 0.5F + drop, 0), 0.5F);
        def.restitution = 0.8F;
        add(world, i % 4 < 2 ? ground() : sheet(1, 20));
        kb_body_id id = add(world, def);
        while (velocity_of(world, id).y <= 0.5F && !state_of(world, id).sleeping)
            run(world, 1);
        assert_near(kb_length(state_of(world, id).motion.angular_velocity), 0, 0.2);
        while (velocity_of(world, id).y > 0)
            run(world, 1);
        assert_near(place_of(world, id).y - 0.5, 0.64 * drop, 0.03 * drop);
        kb_world_destroy(world);
    }
}

static kb_vec3 slide_down(kb_body_def def, float degrees, kb_body_state *state) {
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def slope = ground();
    slope.rotation = def.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), degrees);
    slope.position = kb_rotate(slope.rotation, slope.position);
    def.position = kb_rotate(slope.rotation, def.position);
    add(world, slope);
    kb_body_id id = add(world, def);
    run(world, 100);
    *state = state_of(world, id);
    kb_world_destroy(world);
    return kb_sub(state->pose.position, def.position);
}

static void a_box_slides_only_past_its_friction_angle(void **unused) {
    (void)unused;
    kb_body_state state; // atan(0.6) is 30.96 degrees
    assert_near(kb_length(slide_down(cube(0, 0.5F, 0), 30, &state)), 0, 0.005);
    assert_true(state.sleeping);
    double rate = GRAVITY * (kb_sin_degrees(32) - 0.6 * kb_cos_degrees(32));
    assert_near(kb_length(slide_down(cube(0, 0.5F, 0), 32, &state)), 2 * rate, 0.2 * rate);
}

static void a_ball_rolls_at_five_sevenths(void **unused) {
    (void)unused;
    kb_body_state state;
    slide_down(ball(kb_v3(0, 0.5F, 0), 0.5F), 20, &state);
    double speed = 2 * GRAVITY * kb_sin_degrees(20) * 5 / 7;
    assert_near(kb_length(state.motion.velocity), speed, 0.02);
    assert_near(state.motion.angular_velocity.z, speed / 0.5, 0.04);
}

static void collisions_keep_momentum(void **unused) {
    (void)unused;
    kb_random random = {7};
    for (int i = 0; i < 200; i++) {
        kb_world *world = world_with_gravity(0);
        kb_vec3 aside = kb_scale(kb_random_direction(&random), 0.4F);
        kb_body_def a = i & 1 ? cube(-3, 0, 0) : ball(kb_v3(-3, 0, 0), 0.5F);
        kb_body_def b = i & 2 ? box(aside, kb_v3(0.4F, 0.7F, 0.5F)) : ball(aside, 0.6F);
        a.rotation = kb_random_rotation(&random);
        b.rotation = kb_random_rotation(&random);
        a.velocity.x = kb_random_between(&random, 4, 40);
        a.restitution = kb_random_between(&random, 0, 1);
        b.mass = 3;
        kb_body_id first = add(world, a), second = add(world, b);
        assert_true(run(world, 50) > 0);
        kb_vec3 va = velocity_of(world, first), vb = velocity_of(world, second);
        assert_near(kb_length(kb_sub(kb_add_scaled(va, vb, 3), a.velocity)), 0,
                    1e-4 * a.velocity.x);
        assert_between(kb_dot(va, va) + 3 * kb_dot(vb, vb), 0,
                       1.01 * kb_dot(a.velocity, a.velocity));
        assert_true(vb.x > 0);
        kb_world_destroy(world);
    }
}

static void equal_elastic_balls_swap_velocities(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_body_def def = ball(kb_v3(-2, 0, 0), 0.5F);
    def.velocity.x = 7;
    def.restitution = 1;
    kb_body_id a = add(world, def), b = add(world, ball(kb_v3(0, 0, 0), 0.5F));
    assert_int_equal(run(world, 20), 1);
    assert_near(velocity_of(world, a).x, 0, 1e-3);
    assert_near(velocity_of(world, b).x, 7, 1e-3);
    kb_world_destroy(world);
}

static void a_stack_of_ten_stands(void **unused) {
    (void)unused;
    for (int sleeping = 0; sleeping < 2; sleeping++) {
        kb_world_def def = kb_default_world_def();
        def.sleeping = sleeping;
        kb_world *world = world_from(def);
        kb_body_id ids[10];
        add(world, ground());
        for (int i = 0; i < 10; i++)
            ids[i] = add(world, cube(0, 0.5F + (float)i, 0));
        run(world, 500);
        for (int i = 0; i < 10; i++) {
            kb_vec3 at = place_of(world, ids[i]);
            assert_between(at.y - (i ? place_of(world, ids[i - 1]).y : -0.5), 0.99, 1.0001);
            assert_near(hypotf(at.x, at.z), 0, 0.02);
            assert_near(kb_length(velocity_of(world, ids[i])), 0, 0.01);
            assert_int_equal(state_of(world, ids[i]).sleeping, sleeping);
        }
        kb_world_destroy(world);
    }
}

static void a_wall_stands(void **unused) {
    (void)unused;
    kb_world_def def = kb_default_world_def();
    def.sleeping = false;
    kb_world *world = world_from(def);
    add_wall(world, 10, 10, 0);
    add(world, ground());
    run(world, 500);
    for (uint32_t i = 0; i < 100; i++) {
        uint32_t row = i / 10;
        kb_vec3 home = {1.05F * (float)(i % 10) + (row % 2 ? 0.3F : 0), 0.5F + (float)row, 0};
        assert_near(kb_length(kb_sub(place_of(world, kb_world_body_at(world, i)), home)), 0, 0.03);
    }
    kb_world_destroy(world);
}

static void a_tilted_tile_comes_to_rest(void **unused) {
    (void)unused;
    for (int mesh = 0; mesh < 2; mesh++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = box(kb_v3(0.2F, 0.5F, 0.1F), kb_v3(0.6F, 0.08F, 0.4F));
        def.rotation = kb_quat_from_axis(kb_v3(1, 0, 2), 14);
        add(world, mesh ? sheet(10, 0.5F) : ground());
        kb_body_id id = add(world, def);
        run(world, 150);
        assert_near(place_of(world, id).y, 0.08, 0.002);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static void a_box_bears_one_a_hundred_times_heavier(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def heavy = cube(0, 1.5F, 0);
    heavy.mass = 100;
    add(world, ground());
    kb_body_id under = add(world, cube(0, 0.5F, 0)), over = add(world, heavy);
    run(world, 500);
    assert_near(kb_length(kb_sub(place_of(world, under), kb_v3(0, 0.5F, 0))), 0, 0.03);
    assert_near(kb_length(kb_sub(place_of(world, over), heavy.position)), 0, 0.05);
    assert_near(kb_length(velocity_of(world, over)), 0, 0.02);
    kb_world_destroy(world);
}

static void overlapped_bodies_part_gently(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(0);
        float x = i & 4 ? 0.3F : 0;
        kb_body_id a = add(world, i & 1 ? cube(0, 0, 0) : ball(kb_v3(0, 0, 0), 0.5F));
        kb_body_id b = add(world, i & 2 ? cube(x, 0, 0) : ball(kb_v3(x, 0, 0), 0.5F));
        for (int step = 0; step < 100; step++) {
            run(world, 1);
            assert_between(kb_length(velocity_of(world, a)), 0, 1);
        }
        assert_between(kb_length(kb_sub(place_of(world, a), place_of(world, b))), 0.99, 2);
        kb_world_destroy(world);
    }
}

// Of 1 kg cubes at even places and balls at odd ones, all 1 m across.
static double energy_of(const kb_world *world, uint32_t count) {
    double energy = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_body_state s = state_of(world, kb_world_body_at(world, i));
        double inertia = i % 2 ? 0.1 : 1.0 / 6;
        energy += GRAVITY * s.pose.position.y + kb_dot(s.motion.velocity, s.motion.velocity) / 2 +
                  inertia * kb_dot(s.motion.angular_velocity, s.motion.angular_velocity) / 2;
    }
    return energy;
}

static void a_pile_never_gains_energy(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_random random = {3};
    for (int i = 0; i < 135; i++) {
        int layer = i / 9;
        kb_body_def def =
            cube(1.8F * (float)(i % 3 - 1), 1 + 1.8F * (float)layer, 1.8F * (float)(i / 3 % 3 - 1));
        def.shape = i % 2 ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        def.rotation = kb_random_rotation(&random);
        add(world, def);
    }
    add(world, ground());
    for (int side = -1; side < 2; side += 2) {
        add(world, fixed(box(kb_v3(4 * (float)side, 15, 0), kb_v3(1, 15, 5))));
        add(world, fixed(box(kb_v3(0, 15, 4 * (float)side), kb_v3(5, 15, 1))));
    }
    // Contacts are springs, whose energy is not counted: they may give back a little.
    double first = energy_of(world, 135), least = first;
    for (int step = 0; step < 600; step++) {
        run(world, 1);
        double energy = energy_of(world, 135);
        assert_between(energy, 0, least + 0.002 * first);
        least = fmin(least, energy);
    }
    assert_between(least, 0, 0.3 * first);
    kb_world_destroy(world);
}

static void pushes_off_centre_turn_a_body(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_body_def def = box(kb_v3(5, 0, 0), kb_v3(1, 0.5F, 0.25F));
    def.mass = 6; // so 2.125 kg m^2 about its y axis, which this turns to z
    def.rotation = kb_quat_from_axis(kb_v3(1, 0, 0), 90);
    kb_body_id id = add(world, def);
    kb_vec3 push = {0, 3, 0}, point = {6, 0, 0}, torque = {0, 0, -53};
    assert_ok(kb_world_apply_impulses_at(world, &id, 1, &push, &point));
    assert_near(velocity_of(world, id).y, 0.5, 1e-6);
    assert_near(state_of(world, id).motion.angular_velocity.z, 3 / 2.125, 1e-5);
    assert_ok(kb_world_apply_torques(world, &id, 1, &torque));
    assert_ok(kb_world_apply_forces_at(world, &id, 1, &push, &point));
    run(world, 3);
    assert_near(state_of(world, id).motion.angular_velocity.z, 2 / 2.125, 1e-5);
    assert_near(velocity_of(world, id).y, 0.51, 1e-5);
    point.x = NAN;
    assert_int_equal(kb_world_apply_impulses_at(world, &id, 1, &push, &point), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_apply_torques(world, &id, 1, NULL), KB_INVALID_ARGUMENT);
    def.restitution = 1.5F;
    assert_int_equal(kb_world_add_bodies(world, &def, 1, NULL), KB_INVALID_ARGUMENT);
    kb_world_destroy(world);
}

static void planar_bodies_stay_in_their_plane(void **unused) {
    (void)unused;
    kb_world_def def = kb_default_world_def();
    def.gravity.z = 2;
    kb_world *world = world_from(def);
    kb_body_def block = cube(0.3F, 3, 0.25F);
    block.planar = true;
    block.velocity.z = 5;
    block.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), 20);
    kb_body_id id = add(world, block);
    add(world, fixed(ball(kb_v3(0, 0, -0.3F), 1)));
    add(world, ground());
    run(world, 300);
    kb_body_state state = state_of(world, id);
    assert_true(state.pose.position.z == 0.25F && state.pose.rotation.x == 0 &&
                state.pose.rotation.y == 0);
    assert_between(state.pose.position.y, 0.49, 1.5);
    assert_true(state.sleeping);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(friction_stops_a_box_where_it_should),
        cmocka_unit_test(a_bounce_reaches_restitution_squared),
        cmocka_unit_test(a_box_slides_only_past_its_friction_angle),
        cmocka_unit_test(a_ball_rolls_at_five_sevenths),
        cmocka_unit_test(collisions_keep_momentum),
        cmocka_unit_test(equal_elastic_balls_swap_velocities),
        cmocka_unit_test(a_stack_of_ten_stands),
        cmocka_unit_test(a_wall_stands),
        cmocka_unit_test(a_tilted_tile_comes_to_rest),
        cmocka_unit_test(a_box_bears_one_a_hundred_times_heavier),
        cmocka_unit_test(overlapped_bodies_part_gently),
        cmocka_unit_test(a_pile_never_gains_energy),
        cmocka_unit_test(pushes_off_centre_turn_a_body),
        cmocka_unit_test(planar_bodies_stay_in_their_plane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
