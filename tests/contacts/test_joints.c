// Joints against mechanics: periods, static loads, limits and motors.
#include "linkage.h"

#define DT 0.02
#define DEGREE (3.14159265358979323846 / 180)

static const kb_vec3 origin = {0, 0, 0};

#define assert_vector_near(v, x0, y0, z0, tolerance)                                               \
    assert_near(kb_length(kb_sub(v, kb_v3(x0, y0, z0))), 0, tolerance)

// The time of five swings of a ball of 0.3 m on an arm of 2 m, from 40 degrees.
static double time_of_swings(kb_joint_kind kind, kb_vec3 pivot, bool contacts, bool planar) {
    kb_world_def def = kb_default_world_def();
    def.contacts = contacts;
    kb_world *world = world_from(def);
    kb_body_def bob =
        ball(kb_add(pivot, kb_v3(2 * kb_sin_degrees(40), -2 * kb_cos_degrees(40), 0)), 0.3F);
    bob.planar = planar;
    kb_body_id id = add(world, bob);
    kb_joint_def joint = joint_at(kind, id, THE_WORLD, pivot);
    joint.other_anchor = pivot;
    joint.anchor = kind == KB_JOINT_DISTANCE ? bob.position : pivot;
    kb_joint_id joint_id = join(world, joint);
    double first = 0, last = 0, before = 0;
    for (int step = 0, turns = 0; turns < 6; step++) {
        run(world, 1);
        assert_between(joint_state(world, joint_id).gap, 0, 0.001);
        double speed = velocity_of(world, id).x;
        if (before < 0 && speed >= 0) {
            last = DT * (step + before / (before - speed));
            first = turns++ ? first : last;
        }
        before = speed;
        assert_true(step < 1000);
    }
    kb_world_destroy(world);
    return last - first;
}

// The exact period is that of a small swing over the arithmetic-geometric mean of 1 and the cosine
// of half the amplitude. A distance joint does not turn its ball.
static void a_pendulum_keeps_its_exact_period(void **state) {
    (void)state;
    double a = 1, b = cos(20 * DEGREE);
    for (int i = 0; i < 5; i++) {
        double mean = (a + b) / 2;
        b = sqrt(a * b);
        a = mean;
    }
    double simple = 5 * 360 * DEGREE * sqrt(2 / GRAVITY) / a;
    double physical = simple * sqrt(1 + 0.4 * 0.09 / 4);
    assert_near(time_of_swings(KB_JOINT_HINGE, origin, true, false), physical, 0.005);
    assert_near(time_of_swings(KB_JOINT_BALL, origin, true, false), physical, 0.005);
    assert_near(time_of_swings(KB_JOINT_DISTANCE, origin, true, false), simple, 0.005);
    assert_near(time_of_swings(KB_JOINT_HINGE, origin, false, false), physical, 0.005);
    assert_near(time_of_swings(KB_JOINT_HINGE, origin, true, true), physical, 0.005);
    assert_near(time_of_swings(KB_JOINT_HINGE, kb_v3(30000, 0, -9000), true, false), physical,
                0.01);
}

// A bar of 4 kg reaches 1 m along x from its joint, and 0.5 m along z.
static void a_joint_reads_out_its_static_load(void **state) {
    (void)state;
    const float weight = 4 * (float)GRAVITY;
    for (int kind = 0; kind < 5; kind++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_id bar = add(world, weighing(box(kb_v3(1, 0, 0.5F), kb_v3(1, 0.05F, 0.1F)), 4));
        kb_joint_def hinge = joint_at(KB_JOINT_HINGE, bar, THE_WORLD, origin);
        kb_joint_def ball_joint = limited(joint_at(KB_JOINT_BALL, bar, THE_WORLD, origin), 0, 9);
        ball_joint.cone = 0;
        const kb_joint_def defs[] = {joint_at(KB_JOINT_FIXED, bar, THE_WORLD, origin),
                                     joint_at(KB_JOINT_SLIDER, bar, THE_WORLD, origin),
                                     limited(hinge, 0, 90), motorised(hinge, 0, 1.1F * weight),
                                     ball_joint};
        kb_joint_id joint = join(world, defs[kind]);
        run(world, 200);
        kb_joint_state load = joint_state(world, joint);
        assert_vector_near(load.force, 0, weight, 0, 0.01);
        assert_vector_near(load.torque, -weight / 2, 0, weight, 0.02);
        assert_vector_near(place_of(world, bar), 1, 0, 0.5F, 0.002);
        assert_true(state_of(world, bar).sleeping);
        kb_world_destroy(world);
    }
}

static void a_motor_gives_its_torque_until_it_has_its_speed(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(0);
    const double inertia = 1.0 / 6 + 4; // of a cube of 1 kg, 2 m from the axis
    kb_body_id arm = add(world, cube(2, 0, 0)), ram = add(world, weighing(cube(0, 9, 0), 5));
    kb_joint_id hinge =
        join(world, motorised(joint_at(KB_JOINT_HINGE, arm, THE_WORLD, origin), 3, 5));
    kb_joint_id slider =
        join(world, motorised(joint_at(KB_JOINT_SLIDER, ram, THE_WORLD, origin), -3, 10));
    run(world, 50);
    assert_near(state_of(world, arm).motion.angular_velocity.z, 5 / inertia, 0.002);
    assert_near(joint_state(world, hinge).position * DEGREE, 2.5 / inertia, 0.005);
    assert_near(joint_state(world, hinge).torque.z, 5, 0.001);
    assert_near(velocity_of(world, ram).z, -2, 0.001);
    assert_near(joint_state(world, slider).position, -1, 0.006);
    assert_vector_near(joint_state(world, slider).force, 0, 0, -10, 0.001);
    run(world, 100);
    double before = joint_state(world, hinge).position;
    run(world, 500);
    assert_near((joint_state(world, hinge).position - before) * DEGREE, 30, 0.01);
    assert_near(velocity_of(world, ram).z, -3, 0.001);
    kb_world_destroy(world);
}

static void a_hinge_stops_at_limits_of_several_turns(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_joint_def def = joint_at(KB_JOINT_HINGE, add(world, cube(0, 0, 0)), THE_WORLD, origin);
    def.axis = kb_v3(1, -2, -3);
    kb_joint_id hinge = join(world, limited(motorised(def, 20, 10), -200, 1000));
    run(world, 100);
    assert_near(joint_state(world, hinge).position, 1000, 0.1);
    kb_vec3 x = kb_rotate(state_of(world, def.body).pose.rotation, kb_v3(1, 0, 0));
    kb_vec3 expected = kb_rotate(kb_quat_from_axis(def.axis, 1000), kb_v3(1, 0, 0));
    assert_near(kb_length(kb_sub(x, expected)), 0, 0.002);
    assert_ok(kb_world_set_joint_motors(world, &hinge, 1, &(kb_joint_motor){-20, 10}));
    run(world, 100);
    assert_near(joint_state(world, hinge).position, -200, 0.1);
    kb_world_destroy(world);
}

static void a_distance_joint_is_a_rod_a_rope_or_a_winch(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_id bodies[3];
    kb_joint_id joints[3];
    for (int i = 0; i < 3; i++) {
        bodies[i] = add(world, cube(3 * (float)i, -2.5F, 0));
        kb_joint_def def =
            joint_at(KB_JOINT_DISTANCE, bodies[i], THE_WORLD, kb_v3(3 * (float)i, -2, 0));
        def.other_anchor = kb_v3(3 * (float)i, 0, 0);
        const kb_joint_def defs[] = {def, limited(def, -INFINITY, 1), motorised(def, -0.5F, 100)};
        joints[i] = join(world, defs[i]);
    }
    run(world, 100);
    assert_ok(kb_world_set_joint_motors(world, &joints[2], 1, &(kb_joint_motor){0, 0}));
    run(world, 100);
    const float growths[] = {0, 1, -1};
    for (int i = 0; i < 3; i++) {
        assert_near(joint_state(world, joints[i]).position, growths[i], 0.001);
        assert_near(place_of(world, bodies[i]).y, -2.5 - growths[i], 0.001);
        assert_vector_near(joint_state(world, joints[i]).force, 0, GRAVITY, 0, 0.01);
    }
    kb_world_destroy(world);
}

// The angles come from a twist about the axis and then a swing, which the test puts together.
static void a_ball_reads_out_its_swing_and_twist(void **state) {
    (void)state;
    kb_random random = {3};
    kb_world *world = world_with_gravity(0);
    for (int trial = 0; trial < 300; trial++) {
        kb_body_def body = cube(0, 0, 0);
        body.rotation = kb_random_rotation(&random);
        kb_joint_def def = joint_at(KB_JOINT_BALL, add(world, body), THE_WORLD, origin);
        def.axis = kb_random_direction(&random);
        kb_joint_id joint = join(world, def);
        float swing = kb_random_between(&random, 0, 170),
              twist = kb_random_between(&random, -179, 179);
        kb_quat turn = kb_quat_multiply(
            kb_quat_from_axis(kb_cross(def.axis, kb_random_direction(&random)), swing),
            kb_quat_from_axis(def.axis, twist));
        kb_pose pose = {origin, kb_quat_multiply(turn, body.rotation)};
        assert_ok(kb_world_set_poses(world, &def.body, 1, &pose));
        assert_near(joint_state(world, joint).swing, swing, 0.001);
        assert_near(joint_state(world, joint).position, twist, 0.001);
    }
    kb_world_destroy(world);
}

// One body is locked about its hinge. The other can turn only about the axis of its ball.
static void a_locked_rotation_holds_against_a_joint(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = box(kb_v3(1, 0, 0), kb_v3(0.1F, 0.3F, 0.5F));
    def.rotation = kb_quat_from_axis(kb_v3(1, 2, 3), 50);
    def.lock_rotation[2] = true;
    kb_body_id held = add(world, def);
    join(world, joint_at(KB_JOINT_HINGE, held, THE_WORLD, origin));
    def.position.z = 5;
    def.lock_rotation[0] = def.lock_rotation[1] = true;
    def.lock_rotation[2] = false;
    kb_body_id swinging = add(world, def);
    kb_joint_id joint =
        join(world, limited(joint_at(KB_JOINT_BALL, swinging, THE_WORLD, kb_v3(0, 0, 5)), -90, 0));
    run(world, 100);
    assert_vector_near(place_of(world, held), 1, 0, 0, 0.001);
    assert_vector_near(place_of(world, swinging), 0, -1, 5, 0.002);
    assert_near(joint_state(world, joint).swing, 0, 0.001);
    kb_world_destroy(world);
}

// A compound's centre of mass is not its origin, and its principal axes are not its own.
static void a_compound_hangs_with_its_centre_of_mass_under_its_joint(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    const kb_convex parts[] = {part_of(cube(1, 0, 0)), part_of(cube(2, 0, 0)),
                               part_of(cube(2, 1, 1))};
    kb_body_def def = compound(kb_v3(4, 4, 4), parts, 3);
    def.linear_damping = def.angular_damping = 3;
    kb_body_id body = add_and_release(world, def);
    kb_joint_id joint = join(world, joint_at(KB_JOINT_BALL, body, THE_WORLD, def.position));
    run(world, 700);
    assert_vector_near(place_of(world, body), 4, 4, 4, 0.001);
    assert_vector_near(state_of(world, body).centre_of_mass, 4, 4 - sqrtf(27) / 3, 4, 0.005);
    assert_vector_near(joint_state(world, joint).force, 0, GRAVITY, 0, 0.1);
    kb_world_destroy(world);
}

static void a_rope_and_a_joint_share_a_load(void **state) {
    (void)state;
    for (uint32_t segments = 1; segments <= 3; segments += 2) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_rope_def rope = kb_default_rope_def();
        rope.body = add(world, weighing(cube(0, 0, 0), 10));
        rope.anchor = kb_v3(0, 3, 0);
        rope.length = 2;
        rope.stiffness = 40;
        rope.mass = 0.02F;
        rope.segments = segments;
        assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
        kb_joint_id joint = join(world, joint_at(KB_JOINT_FIXED, rope.body, THE_WORLD, origin));
        run(world, 200);
        assert_vector_near(joint_state(world, joint).force, 0, 10 * GRAVITY - 40, 0, 0.3);
        kb_world_destroy(world);
    }
}

static void a_kinematic_body_carries_what_is_jointed_to_it(void **state) {
    (void)state;
    for (int side = 0; side < 2; side++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = cube(0, 0, 0);
        def.type = KB_BODY_KINEMATIC;
        def.velocity = kb_v3(0, 1, 0);
        def.angular_velocity = kb_v3(0, KB_PI / 4, 0);
        kb_body_id ids[] = {add(world, def), add(world, cube(2, 0, 0))};
        kb_joint_id joint =
            join(world, joint_at(KB_JOINT_FIXED, ids[side], ids[1 - side], kb_v3(1, 0, 0)));
        run(world, 100);
        assert_vector_near(place_of(world, ids[1]), 0, 2, -2, 0.001);
        kb_vec3 on_load = kb_scale(joint_state(world, joint).force, side ? 1 : -1);
        assert_vector_near(on_load, 0, GRAVITY, 2 * KB_PI * KB_PI / 16, 0.02);
        kb_world_destroy(world);
    }
}

// A plate is fixed to the world, and then to a second plate, so that the two weigh twice the ball.
static void a_bounce_goes_through_a_joint(void **state) {
    (void)state;
    for (int is_free = 0; is_free < 2; is_free++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = ball(kb_v3(2, 0, 0), 0.2F);
        def.velocity.x = -6;
        def.restitution = 1;
        kb_body_id thrown = add(world, def), plate = add(world, cube(0, 0, 0));
        kb_body_id other = is_free ? add(world, cube(-2, 0, 0)) : THE_WORLD;
        join(world, joint_at(KB_JOINT_FIXED, plate, other, origin));
        run(world, 30);
        assert_vector_near(velocity_of(world, thrown), is_free ? 2 : 6, 0, 0, 0.05);
        assert_vector_near(velocity_of(world, plate), is_free ? -4 : 0, 0, 0, 0.05);
        kb_world_destroy(world);
    }
}

// It is slow and its island has a contact, but it is no limb of a ragdoll.
static void a_pendulum_on_a_crate_keeps_its_swing(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_body_id crate = add(world, weighing(box(kb_v3(0, 1, 0), kb_v3(1, 1, 1)), 1000));
    kb_body_id bob = add(world, ball(kb_v3(0.1F, 1, 1.2F), 0.05F));
    join(world, joint_at(KB_JOINT_BALL, bob, crate, kb_v3(0, 2, 1.2F)));
    run(world, 402); // four periods
    assert_near(place_of(world, bob).x, 0.1, 0.005);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pendulum_keeps_its_exact_period),
        cmocka_unit_test(a_joint_reads_out_its_static_load),
        cmocka_unit_test(a_motor_gives_its_torque_until_it_has_its_speed),
        cmocka_unit_test(a_hinge_stops_at_limits_of_several_turns),
        cmocka_unit_test(a_distance_joint_is_a_rod_a_rope_or_a_winch),
        cmocka_unit_test(a_ball_reads_out_its_swing_and_twist),
        cmocka_unit_test(a_locked_rotation_holds_against_a_joint),
        cmocka_unit_test(a_compound_hangs_with_its_centre_of_mass_under_its_joint),
        cmocka_unit_test(a_rope_and_a_joint_share_a_load),
        cmocka_unit_test(a_kinematic_body_carries_what_is_jointed_to_it),
        cmocka_unit_test(a_bounce_goes_through_a_joint),
        cmocka_unit_test(a_pendulum_on_a_crate_keeps_its_swing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
