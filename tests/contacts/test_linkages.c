// Many jointed bodies: what must hold, what must be conserved, and what must come to rest.
#include "linkage.h"

#include "geometry/doubles.h"

#define MAX_LINKS 100U

static const kb_vec3 origin = {0, 0, 0};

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
    def.ignored_layers = 1U << def.layer;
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

// The spring of a joint holds a little energy, which may come back. It destroys the world.
static void assert_no_energy_is_gained(const machine *m, int steps, float most_gap) {
    totals start = totals_of(m);
    double fastest = 0;
    for (int step = 0; step < steps; step++) {
        run(m->world, 1);
        totals now = totals_of(m);
        fastest = fmax(fastest, now.kinetic);
        assert_between(now.kinetic + now.potential, -INFINITY,
                       start.kinetic + start.potential + 0.02 * fastest);
        assert_between(widest_gap(m->world, m->joints, m->count), 0, most_gap);
    }
    kb_world_destroy(m->world);
}

typedef struct chain {
    kb_joint_kind kind;
    uint32_t links;
    float thickness; // links are 0.4 m long, and of 1 kg
    float load;      // the mass of the last
    float most_gap;
} chain;

// Each starts level.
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
        assert_no_energy_is_gained(&m, 200, c->most_gap);
    }
}

// Six rods in a crooked line, each about 70 times as long as it is thick, land on the ground. Their
// hinges turn each other's weight into a twist about the length, where they have almost no inertia.
static void thin_rods_land_without_flying_apart(void **state) {
    (void)state;
    kb_random random = {2};
    for (int trial = 0; trial < 16; trial++) {
        kb_world_def def = kb_default_world_def();
        def.substeps = trial % 4 < 2 ? 4 : 0;
        machine m = {.world = world_from(def)};
        kb_body_def floor = ground();
        floor.layer = 1;
        add(m.world, floor);
        kb_quat heading = kb_random_rotation(&random);
        kb_vec3 end = {0, 5, 0};
        for (uint32_t i = 0; i < 6; i++) {
            kb_body_def rod = box(end, kb_v3(0.4F, 0.006F, 0.006F));
            rod.rotation =
                kb_quat_multiply(kb_quat_from_axis(kb_random_direction(&random), 30), heading);
            kb_vec3 along = kb_rotate(rod.rotation, kb_v3(0.4F, 0, 0));
            rod.position = kb_add(end, along);
            kb_joint_def joint = joint_at(trial % 2 ? KB_JOINT_HINGE : KB_JOINT_BALL,
                                          add_part(&m, rod), m.bodies[i ? i - 1 : 0], end);
            joint.axis = kb_cross(along, kb_random_direction(&random));
            if (i > 0)
                m.joints[i] = join(m.world, joint);
            end = kb_add(rod.position, along);
        }
        m.joints[0] = m.joints[1]; // the first rod has none
        assert_no_energy_is_gained(&m, 100, trial % 2 ? 0.5F : 0.1F);
    }
}

// Near a swing of 180 degrees, a small move changes the twist by a whole turn.
static void balls_that_swing_right_round_gain_no_energy(void **state) {
    (void)state;
    kb_random random = {4};
    for (int trial = 0; trial < 10; trial++) {
        machine m = {.world = world_with_gravity(GRAVITY)};
        kb_vec3 end = origin;
        for (uint32_t i = 0; i < 5; i++) {
            kb_vec3 along = kb_scale(kb_random_direction(&random), 0.4F);
            kb_body_id body = add_part(&m, box(kb_add(end, along), kb_v3(0.1F, 0.15F, 0.2F)));
            kb_joint_def joint =
                joint_at(KB_JOINT_BALL, body, i ? m.bodies[i - 1] : THE_WORLD, end);
            joint.axis = kb_random_direction(&random);
            m.joints[i] = join(m.world, limited(joint, -30, 30));
            end = kb_add_scaled(end, along, 2);
        }
        assert_no_energy_is_gained(&m, 150, 0.2F);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_linkages_hold_and_keep_their_momenta),
        cmocka_unit_test(falling_chains_hold_and_gain_no_energy),
        cmocka_unit_test(thin_rods_land_without_flying_apart),
        cmocka_unit_test(balls_that_swing_right_round_gain_no_energy),
        cmocka_unit_test(a_ragdoll_comes_to_rest_and_sleeps),
        cmocka_unit_test(a_ragdoll_passes_no_wall_at_any_speed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
