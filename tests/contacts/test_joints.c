// Joints against mechanics: periods, static loads, motors, and what must be conserved.
#include "linkage.h"

#include "geometry/doubles.h"

#define DT 0.02
#define DEGREE (3.14159265358979323846 / 180)
#define MAX_LINKS 100U

static const kb_vec3 origin = {0, 0, 0};

#define assert_vector_near(v, x0, y0, z0, tolerance)                                               \
    assert_near(kb_length(kb_sub(v, kb_v3(x0, y0, z0))), 0, tolerance)

static kb_body_def weighing(kb_body_def def, float mass) {
    def.mass = mass;
    return def;
}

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

// Boxes, whose totals are worked out here in doubles.
typedef struct machine {
    kb_world *world;
    uint32_t count;
    kb_body_id bodies[MAX_LINKS];
    kb_vec3 sizes[MAX_LINKS];
    kb_joint_id joints[MAX_LINKS];
} machine;

typedef struct totals {
    kb_dvec3 momentum, angular_momentum;
    double kinetic, potential;
} totals;

static kb_body_id add_part(machine *m, kb_body_def def) {
    def.ignored_layers = KB_ALL_LAYERS;
    m->sizes[m->count] = def.half_extents;
    m->bodies[m->count] = add(m->world, def);
    return m->bodies[m->count++];
}

static totals totals_of(const machine *m) {
    totals sum = {0};
    for (uint32_t i = 0; i < m->count; i++) {
        kb_body_state body = state_of(m->world, m->bodies[i]);
        kb_axes axes = kb_quat_axes(body.pose.rotation);
        kb_vec3 s = m->sizes[i], w = kb_to_local(axes, body.motion.angular_velocity);
        kb_vec3 spin = kb_scale(kb_v3(w.x * (s.y * s.y + s.z * s.z), w.y * (s.x * s.x + s.z * s.z),
                                      w.z * (s.x * s.x + s.y * s.y)),
                                body.mass / 3);
        kb_dvec3 velocity = kb_widen(body.motion.velocity),
                 momentum = kb_dscale(velocity, body.mass);
        sum.momentum = kb_dadd(sum.momentum, momentum);
        sum.angular_momentum =
            kb_dadd(sum.angular_momentum, kb_dadd(kb_dcross(kb_widen(body.pose.position), momentum),
                                                  kb_widen(kb_to_world(axes, spin))));
        sum.kinetic += (kb_ddot(momentum, velocity) + kb_dot(spin, w)) / 2;
        sum.potential += body.mass * GRAVITY * body.pose.position.y;
    }
    return sum;
}

static kb_joint_def random_joint(kb_random *random, kb_body_id body, kb_body_id other,
                                 kb_vec3 place, kb_vec3 other_place) {
    kb_joint_kind kind = (kb_joint_kind)kb_random_below(random, 5);
    kb_joint_def def = joint_at(kind, body, other, kb_scale(kb_add(place, other_place), 0.5F));
    def.other_anchor = kb_add_scaled(other_place, kb_random_direction(random), 0.2F);
    def.axis = kb_random_direction(random);
    def.cone = kb_random_between(random, 10, 120);
    float range = kind == KB_JOINT_BALL || kind == KB_JOINT_HINGE ? 100 : 0.2F;
    def.low = kb_random_between(random, -range, 0);
    def.high = kb_random_between(random, 0, range);
    return def;
}

static void assert_joint_holds(const kb_world *world, kb_joint_id id, const kb_joint_def *def) {
    kb_joint_state joint = joint_state(world, id);
    assert_between(joint.gap, 0, 0.015);
    if (def->kind == KB_JOINT_BALL || def->kind == KB_JOINT_HINGE) {
        assert_near(kb_length(kb_sub(joint.anchor, joint.other_anchor)), joint.gap, 1e-5);
        assert_between(joint.position, def->low - 2, def->high + 2);
        assert_between(joint.swing, 0, def->cone + 2);
    }
}

static void random_linkages_hold_and_keep_their_momenta(void **state) {
    (void)state;
    kb_random random = {11};
    for (int trial = 0; trial < 40; trial++) {
        machine m = {.world = world_with_gravity(0)};
        kb_joint_def defs[6];
        kb_vec3 place = origin;
        for (uint32_t i = 0; i < 6; i++) {
            uint32_t parent = i ? kb_random_below(&random, i) : 0;
            kb_vec3 from = i ? place_of(m.world, m.bodies[parent]) : origin;
            place = kb_add_scaled(from, kb_random_direction(&random), 0.8F);
            kb_body_def def = box(
                place, kb_random_point(&random, kb_v3(0.1F, 0.1F, 0.1F), kb_v3(0.5F, 0.5F, 0.5F)));
            def.mass = kb_random_between(&random, 1, 5);
            def.rotation = kb_random_rotation(&random);
            def.velocity = kb_random_direction(&random);
            def.angular_velocity = kb_scale(kb_random_direction(&random), 3);
            defs[i] = random_joint(&random, add_part(&m, def), m.bodies[parent], place, from);
            if (i > 0)
                m.joints[i] = join(m.world, defs[i]);
        }
        totals start = totals_of(&m), now = start;
        for (int step = 0; step < 100; step++) {
            run(m.world, 1);
            now = totals_of(&m);
            assert_between(now.kinetic, 0, start.kinetic);
            for (uint32_t i = 1; i < m.count; i++)
                assert_joint_holds(m.world, m.joints[i], &defs[i]);
        }
        assert_near(kb_dlength(kb_dsub(now.momentum, start.momentum)), 0, 0.001);
        assert_near(kb_dlength(kb_dsub(now.angular_momentum, start.angular_momentum)), 0,
                    0.03 * kb_dlength(start.angular_momentum) + 0.02);
        kb_world_destroy(m.world);
    }
}

typedef struct chain {
    kb_joint_kind kind;
    uint32_t links;
    float thickness; // links are 0.4 m long, and of 1 kg
    float load;      // the mass of the last
    float most_gap;
} chain;

// Each starts level. The spring of a joint holds a little energy, which may come back.
static void falling_chains_hold_and_gain_no_energy(void **state) {
    (void)state;
    const chain chains[] = {
        {KB_JOINT_BALL, 3, 0.002F, 1, 0.015F},   {KB_JOINT_BALL, 10, 0.05F, 1, 0.025F},
        {KB_JOINT_HINGE, 100, 0.05F, 1, 0.025F}, {KB_JOINT_BALL, 2, 0.05F, 100, 0.02F},
        {KB_JOINT_BALL, 10, 0.05F, 100, 0.02F},  {KB_JOINT_FIXED, 2, 0.05F, 100, 0.02F},
        {KB_JOINT_FIXED, 20, 0.05F, 1, 0.02F}};
    for (const chain *c = chains; c < chains + sizeof chains / sizeof *chains; c++) {
        machine m = {.world = world_with_gravity(GRAVITY)};
        for (uint32_t i = 0; i < c->links; i++) {
            bool is_load = i + 1 == c->links && c->load > 1;
            float half = is_load ? 0.2F : c->thickness, x = 0.4F * (float)i;
            kb_body_def def = weighing(box(kb_v3(x + 0.2F, 0, 0), kb_v3(0.2F, half, half)),
                                       is_load ? c->load : 1);
            def.velocity.z = c->kind == KB_JOINT_BALL ? x / 4 : 0;
            kb_body_id other = i ? m.bodies[i - 1] : THE_WORLD;
            m.joints[i] =
                join(m.world, joint_at(c->kind, add_part(&m, def), other, kb_v3(x, 0, 0)));
        }
        double start = totals_of(&m).kinetic, fastest = 0;
        for (int step = 0; step < 200; step++) {
            run(m.world, 1);
            totals now = totals_of(&m);
            fastest = fmax(fastest, now.kinetic);
            assert_between(now.kinetic + now.potential, -INFINITY, start + 0.02 * fastest);
            assert_between(widest_gap(m.world, m.joints, m.count), 0, c->most_gap);
        }
        kb_world_destroy(m.world);
    }
}

static void a_ragdoll_comes_to_rest_and_sleeps(void **state) {
    (void)state;
    kb_random random = {5};
    for (int trial = 0; trial < 2 * FLOOR_MAKES; trial++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_id bodies[RAGDOLL_BODIES];
        kb_joint_id joints[RAGDOLL_BODIES - 1];
        add_floor(world, trial % FLOOR_MAKES);
        add_ragdoll(world, (kb_pose){{0, 2, 0}, kb_random_rotation(&random)}, bodies, joints);
        for (int step = 0; !state_of(world, bodies[0]).sleeping; step++) {
            run(world, 1);
            // It lands at 6 m/s, which is 3 cm in a substep.
            assert_between(widest_gap(world, joints, RAGDOLL_BODIES - 1), 0, 0.06);
            assert_between(step, 0, 1000);
        }
        assert_int_equal(info_of(world).sleeping, RAGDOLL_BODIES);
        assert_between(widest_gap(world, joints, RAGDOLL_BODIES - 1), 0, 0.006);
        for (uint32_t i = 0; i < RAGDOLL_BODIES; i++)
            assert_between(state_of(world, bodies[i]).low.y, -0.003, 0.5);
        kb_world_destroy(world);
    }
}

static void a_ragdoll_passes_no_wall_at_any_speed(void **state) {
    (void)state;
    kb_random random = {8};
    for (int trial = 0; trial < 8; trial++) {
        kb_world *world = world_with_gravity(0);
        kb_body_id bodies[RAGDOLL_BODIES];
        kb_joint_id joints[RAGDOLL_BODIES - 1];
        add(world,
            trial % 2 ? sheet(4, 100) : fixed(box(kb_v3(0, -0.05F, 0), kb_v3(200, 0.05F, 200))));
        add_ragdoll(world, (kb_pose){{0, 2, 0}, kb_random_rotation(&random)}, bodies, joints);
        // Only its trunk is thrown, so nothing foresees that the limbs will be dragged along.
        kb_motion thrown = {.velocity = {0, -40 * (float)(trial + 1), 0}};
        assert_ok(kb_world_set_motions(world, bodies, 1, &thrown));
        for (int step = 0; step < 30; step++) {
            run(world, 1);
            for (uint32_t i = 0; i < RAGDOLL_BODIES; i++)
                assert_true(place_of(world, bodies[i]).y > -0.05F * (float)(1 - trial % 2));
        }
        assert_between(widest_gap(world, joints, RAGDOLL_BODIES - 1), 0, 0.05);
        kb_world_destroy(world);
    }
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pendulum_keeps_its_exact_period),
        cmocka_unit_test(a_joint_reads_out_its_static_load),
        cmocka_unit_test(a_motor_gives_its_torque_until_it_has_its_speed),
        cmocka_unit_test(a_hinge_stops_at_limits_of_several_turns),
        cmocka_unit_test(a_distance_joint_is_a_rod_a_rope_or_a_winch),
        cmocka_unit_test(a_ball_reads_out_its_swing_and_twist),
        cmocka_unit_test(random_linkages_hold_and_keep_their_momenta),
        cmocka_unit_test(falling_chains_hold_and_gain_no_energy),
        cmocka_unit_test(a_ragdoll_comes_to_rest_and_sleeps),
        cmocka_unit_test(a_ragdoll_passes_no_wall_at_any_speed),
        cmocka_unit_test(a_locked_rotation_holds_against_a_joint),
        cmocka_unit_test(a_compound_hangs_with_its_centre_of_mass_under_its_joint),
        cmocka_unit_test(a_rope_and_a_joint_share_a_load),
        cmocka_unit_test(a_kinematic_body_carries_what_is_jointed_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
