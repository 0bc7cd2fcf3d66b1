// Ropes that are tied off a body's centre, and max_length between bodies that can both move.
#include "springs/totals.h"

static const kb_vec3 half_metre = {0.5F, 0.5F, 0.5F};

static kb_world_def settings(bool gravity, bool contacts, uint32_t substeps) {
    kb_world_def def = kb_default_world_def();
    def.gravity.y = gravity ? def.gravity.y : 0;
    def.contacts = contacts;
    def.sleeping = false;
    def.substeps = substeps;
    return def;
}

static kb_rope_def limit_on(kb_body_id body, kb_body_id anchor_body, float length) {
    kb_rope_def def = rope_on(body, length, 0);
    def.anchor_body = anchor_body;
    def.max_length = length;
    return def;
}

// Whichever end the crate is, and with the fewest substeps that its mass allows.
static void a_crate_hangs_under_its_corner(void **state) {
    (void)state;
    for (uint32_t variant = 0; variant < 8; variant++) {
        fixture f = fixture_of(settings(true, true, variant & 1 ? 1 : 0));
        kb_body_id crate = put_box(&f, box_at(zero, half_metre, 20));
        kb_body_id hook = add_ball(f.world, variant & 2 ? KB_BODY_KINEMATIC : KB_BODY_STATIC, 1,
                                   kb_v3(0.5F, 2.5F, 0.5F), zero);
        kb_rope_def def = rope_on(variant & 4 ? crate : hook, 2, 5000);
        def.anchor_body = variant & 4 ? hook : crate;
        *(variant & 4 ? &def.body_anchor : &def.anchor) = half_metre;
        def.damping = 100;
        def.tangential_damping = 20;
        kb_rope_id rope = put_rope(&f, def);
        take_steps(f.world, 1500);
        double length = 2 + 20 * 9.81 / 5000;
        assert_at(body_state(f.world, crate).pose.position, 0.5, 2.5 - length - sqrt(0.75), 0.5,
                  0.01);
        assert_close(rope_state(f.world, rope).distance, length, 1e-3);
        assert_close(rope_state(f.world, rope).tension, 20 * 9.81, 1);
        kb_vec3 points[2];
        assert_ok(kb_world_get_rope_points(f.world, rope, points, 2));
        assert_at(points[variant / 4], 0.5, 2.5 - length, 0.5, 0.01);
        kb_world_destroy(f.world);
    }
}

static void a_pull_turns_a_body_by_its_moment(void **state) {
    (void)state;
    fixture f = fixture_of(settings(false, false, 1));
    kb_body_id crate = put_box(&f, box_at(zero, half_metre, 6)); // its inertia is 1
    kb_rope_def def = rope_on(crate, 1, 10);
    def.body_anchor = kb_v3(0.5F, 0, 0);
    def.anchor = kb_v3(0.5F, 3, 0);
    put_rope(&f, def);
    take_steps(f.world, 1);
    assert_at(body_state(f.world, crate).motion.velocity, 0, 20 * 0.02 / 6, 0, 1e-6);
    assert_at(body_state(f.world, crate).motion.angular_velocity, 0, 0, 10 * 0.02, 1e-6);
    def.body_anchor.x = NAN;
    assert_int_equal(kb_world_add_ropes(f.world, &def, 1, NULL), KB_INVALID_ARGUMENT);
    kb_world_destroy(f.world);
}

// At a cube's corner the inverse effective mass is up to 1 + 4.5 times that at its centre.
static void automatic_substeps_count_the_arm(void **state) {
    (void)state;
    fixture f = fixture_of(settings(false, false, 0));
    kb_rope_def def = rope_on(put_box(&f, box_at(zero, half_metre, 1)), 1, 30000);
    def.body_anchor = half_metre;
    uint32_t needed = 0;
    assert_ok(kb_world_substeps_for_ropes(f.world, &def, 1, &needed, NULL));
    assert_int_equal(needed, 10);
    kb_rope_id rope = add_rope(f.world, def);
    assert_int_equal(world_info(f.world).substeps, 23);
    assert_ok(kb_world_remove_ropes(f.world, &rope, 1));
    assert_int_equal(world_info(f.world).substeps, 4);
    def.body_anchor.x = 1e5F;
    add_rope(f.world, def);
    assert_int_equal(world_info(f.world).substeps, KB_MAX_SUBSTEPS);
    kb_world_destroy(f.world);
}

enum {
    LIMITED = 1, // the ropes have a max_length, and no stiffness
    FIXED_SUBSTEPS = 2,
    HANGING = 4,
    LONG_ARMS = 8,
    RODS = 16, // and plates; these two do not go together
    KINDS = 24
};

static kb_vec3 random_corner(kb_random *random, kb_vec3 e) {
    e.x *= kb_random_below(random, 2) ? 1 : -1;
    e.y *= kb_random_below(random, 2) ? 1 : -1;
    e.z *= kb_random_below(random, 2) ? 1 : -1;
    return e;
}

static kb_body_def random_box(kb_random *random, uint32_t kind, uint32_t seed, uint32_t i,
                              bool cubes) {
    kb_vec3 e = kb_random_point(random, kb_v3(0.2F, 0.2F, 0.2F), kb_v3(0.6F, 0.6F, 0.6F));
    if (kind & RODS)
        e = kb_v3(1, seed % 3 ? 0.05F : 0.01F, seed % 2 ? 0.01F : 0.7F);
    kb_body_def def =
        box_at(kb_v3(3 * (float)i, 0, 0), cubes ? half_metre : e, kb_random_between(random, 1, 20));
    def.velocity = kb_scale(kb_random_direction(random), 2);
    def.angular_velocity = kb_scale(kb_random_direction(random), 5);
    def.planar = !cubes && seed % 4 == 0;
    if (def.planar)
        def.velocity.z = def.angular_velocity.x = def.angular_velocity.y = 0;
    return def;
}

// A row of tumbling boxes, tied corner to corner by undamped ropes that are up to as stiff as the
// substeps allow.
static fixture random_row(uint32_t kind, uint32_t seed, bool cubes) {
    kb_random random = {977 * seed + kind};
    uint32_t substeps = kind & FIXED_SUBSTEPS ? 1 + kb_random_below(&random, 4) : 0;
    fixture f = fixture_of(settings(kind & HANGING, false, substeps));
    uint32_t count = 2 + kb_random_below(&random, 3);
    for (uint32_t i = 0; i < count; i++)
        put_box(&f, random_box(&random, kind, seed, i, cubes));
    float h = substeps ? 0.02F / (float)substeps : 0.01F;
    for (uint32_t i = kind & HANGING ? 0 : 1; i < count; i++) {
        const kb_body_def *body = &f.bodies[i], *other = i ? body - 1 : body;
        float stiffest = kb_min(body->mass, other->mass) / (17 * h * h);
        kb_rope_def def =
            rope_on(f.body_ids[i], 0, stiffest * kb_random_between(&random, 0.02F, 1));
        def.body_anchor =
            kb_scale(random_corner(&random, body->half_extents), kind & LONG_ARMS ? 5 : 1);
        def.anchor = i ? random_corner(&random, other->half_extents) : kb_v3(-3, 0, 0);
        def.anchor_body = i ? f.body_ids[i - 1] : (kb_body_id){0, 0};
        def.length = 0.05F + kb_length(kb_sub(kb_add(body->position, def.body_anchor),
                                              kb_add(other->position, def.anchor)));
        if (kind & LIMITED) {
            def.max_length = def.length;
            def.stiffness = 0;
        }
        put_rope(&f, def);
    }
    return f;
}

static void no_passive_rope_adds_energy(void **state) {
    (void)state;
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        for (uint32_t seed = 0; seed < 6; seed++) {
            fixture f = random_row(kind, seed, false);
            double start = totals_of(&f).energy, available = start;
            for (uint32_t i = 0; (kind & HANGING) && i < f.body_count; i++)
                available += f.bodies[i].mass * 9.81 * 3 * (i + 1);
            // Velocities lag positions by half a substep, which shows as a few percent.
            assert_close(fmax(peak_energy(&f, 400) - start, 0) / available, 0, 0.05);
            kb_world_destroy(f.world);
        }
    }
}

// Cubes have no gyroscopic torque, whose own error would be counted.
static void roped_bodies_keep_their_momentum(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 24; seed++) {
        fixture f = random_row((seed % 2 ? LIMITED : 0) | (seed % 3 ? 0 : LONG_ARMS), seed, true);
        totals before = totals_of(&f);
        take_steps(f.world, 300);
        totals after = totals_of(&f);
        assert_at(kb_sub(after.momentum, before.momentum), 0, 0, 0, 2e-3);
        assert_at(kb_sub(after.angular_momentum, before.angular_momentum), 0, 0, 0,
                  0.005 * kb_length(before.angular_momentum));
        kb_world_destroy(f.world);
    }
}

static void max_length_is_shared_by_mass(void **state) {
    (void)state;
    for (uint32_t variant = 0; variant < 4; variant++) {
        fixture f = fixture_of(settings(false, true, 0));
        kb_body_id crate = put_box(&f, box_at(zero, half_metre, 200));
        kb_body_id ball = add_ball(f.world, KB_BODY_DYNAMIC, 0.5F, kb_v3(3, 0, 0), kb_v3(20, 0, 0));
        kb_rope_def def = variant & 1 ? limit_on(ball, crate, 2) : limit_on(crate, ball, 2);
        def.segments = variant & 2 ? 4 : 1;
        add_rope(f.world, def); // it starts a metre too long
        take_steps(f.world, 50);
        double speed = 10 / 200.5, crate_x = 0.5 / 200.5 + speed;
        assert_at(body_state(f.world, crate).motion.velocity, speed, 0, 0, 1e-4);
        assert_at(body_state(f.world, ball).motion.velocity, speed, 0, 0, 1e-4);
        assert_at(body_state(f.world, crate).pose.position, crate_x, 0, 0, 1e-4);
        assert_at(body_state(f.world, ball).pose.position, crate_x + 2, 0, 0, 1e-4);
        kb_world_destroy(f.world);
    }
}

static void a_swing_at_max_length_keeps_its_speed(void **state) {
    (void)state;
    for (int far = 0; far < 2; far++) {
        float x = far ? 5000 : 0;
        fixture f = fixture_of(settings(false, false, 0));
        kb_body_id a =
            add_ball(f.world, KB_BODY_DYNAMIC, 1, kb_v3(x - 1.5F, 0, 0), kb_v3(0, -3, 0));
        kb_body_id b = add_ball(f.world, KB_BODY_DYNAMIC, 3, kb_v3(x + 0.5F, 0, 0), kb_v3(0, 1, 0));
        add_rope(f.world, limit_on(a, b, 2));
        take_steps(f.world, 500);
        assert_close(kb_length(body_state(f.world, a).motion.velocity), 3, 0.02);
        kb_world_destroy(f.world);
    }
}

// A body with a sideways weight pulls a crate over the floor, but only if it beats friction.
static void friction_holds_against_max_length(void **state) {
    (void)state;
    for (int strong = 0; strong < 2; strong++) {
        fixture f = fixture_of(settings(true, true, 0));
        put_floor(&f);
        kb_body_id crate = put_box(&f, box_at(kb_v3(0, 0.25F, 0), kb_v3(0.5F, 0.25F, 0.5F), 20));
        kb_body_def def = box_at(kb_v3(2.5F, 0.25F, 0), kb_v3(0.1F, 0.1F, 0.1F), 10);
        def.gravity_scale = 0;
        kb_body_id puller = put_box(&f, def);
        kb_rope_def rope = limit_on(puller, crate, 2);
        rope.anchor.x = 0.5F;
        kb_rope_id id = put_rope(&f, rope);
        kb_vec3 force = {strong ? 0.6F * 20 * 9.81F + 30 : 80, 0, 0};
        for (int step = 0; step < 150; step++) {
            assert_ok(kb_world_apply_forces(f.world, &puller, 1, &force));
            take_steps(f.world, 1);
        }
        assert_close(body_state(f.world, crate).pose.position.x, strong ? 4.5 : 0,
                     strong ? 0.2 : 0.003);
        assert_close(rope_state(f.world, id).distance, 2, 1e-3);
        kb_world_destroy(f.world);
    }
}

static void a_spinning_crate_on_the_floor_gains_nothing_from_its_rope(void **state) {
    (void)state;
    for (uint32_t variant = 0; variant < 4; variant++) {
        fixture f = fixture_of(settings(true, true, variant & 1 ? 4 : 0));
        put_floor(&f);
        kb_body_def def = box_at(kb_v3(0, 0.5F, 0), half_metre, 20);
        def.friction = 0;
        def.angular_velocity.y = 6;
        kb_rope_def rope = rope_on(put_box(&f, def), 1.6F, variant & 2 ? 0 : 20000);
        rope.body_anchor = kb_v3(0.5F, 0, 0.5F);
        rope.anchor = kb_v3(2, 0.5F, 0.5F);
        rope.max_length = variant & 2 ? rope.length : INFINITY;
        put_rope(&f, rope);
        double start = totals_of(&f).energy; // of which 60 J are kinetic
        assert_true(peak_energy(&f, 50) < start + 3);
        assert_true(peak_energy(&f, 450) < start);
        assert_true(kb_length(body_state(f.world, f.body_ids[1]).pose.position) > 0.51F);
        kb_world_destroy(f.world);
    }
}

// The top rope could be a tether. It is added first in one variant, and last in the other.
static void a_row_of_limited_ropes_carries_a_heavy_load(void **state) {
    (void)state;
    for (uint32_t variant = 0; variant < 4; variant++) {
        fixture f = fixture_of(settings(true, false, 0));
        kb_vec3 direction = variant & 2 ? kb_v3(0.5F, 0, 0) : kb_v3(0, -0.5F, 0);
        for (uint32_t i = 0; i < 10; i++)
            put_box(&f, box_at(kb_scale(direction, (float)i + 1), half_metre, i == 9 ? 100 : 1));
        for (uint32_t n = 0; n < 10; n++) {
            uint32_t i = variant & 1 ? 9 - n : n;
            put_rope(&f, limit_on(f.body_ids[i], i ? f.body_ids[i - 1] : (kb_body_id){0, 0}, 0.5F));
        }
        double start = totals_of(&f).energy;
        for (int step = 0; step < 400; step++) {
            assert_true(peak_energy(&f, 1) < start + 25); // of the 5,000 J that the load can fall
            assert_true(kb_length(body_state(f.world, f.body_ids[9]).pose.position) < 5.1F);
        }
        if (!(variant & 2))
            assert_at(body_state(f.world, f.body_ids[9]).pose.position, 0, -5, 0, 0.01);
        kb_world_destroy(f.world);
    }
}

static void extreme_arms_and_masses_stay_finite(void **state) {
    (void)state;
    static const float scales[] = {1e-30F, 1e-6F, 1, 1e5F};
    for (uint32_t variant = 0; variant < 256; variant++) {
        fixture f = fixture_of(settings(true, variant & 1, 2));
        float size = scales[variant >> 2 & 3], mass = powf(scales[variant >> 4 & 3], 1.25F);
        kb_body_def def = box_at(zero, kb_v3(size, size / 2, size / 3), mass);
        def.angular_velocity = kb_v3(1, 2, 3);
        kb_body_id a = put_box(&f, def), b = put_box(&f, box_at(kb_v3(0, 1, 0), half_metre, 1));
        kb_rope_def rope = rope_on(a, 0, kb_min(mass, 1) * 1000);
        rope.anchor_body = b;
        rope.body_anchor = rope.anchor = kb_scale(kb_v3(1, 2, 3), scales[variant >> 6]);
        rope.max_length = variant & 2 ? 0 : INFINITY;
        put_rope(&f, rope);
        take_steps(f.world, 30);
        for (uint32_t i = 0; i < 2; i++) {
            kb_body_state now = body_state(f.world, f.body_ids[i]);
            assert_true(isfinite(kb_length(now.pose.position) + kb_length(now.motion.velocity) +
                                 kb_length(now.motion.angular_velocity) + now.pose.rotation.w));
        }
        kb_world_destroy(f.world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crate_hangs_under_its_corner),
        cmocka_unit_test(a_pull_turns_a_body_by_its_moment),
        cmocka_unit_test(automatic_substeps_count_the_arm),
        cmocka_unit_test(no_passive_rope_adds_energy),
        cmocka_unit_test(roped_bodies_keep_their_momentum),
        cmocka_unit_test(max_length_is_shared_by_mass),
        cmocka_unit_test(a_swing_at_max_length_keeps_its_speed),
        cmocka_unit_test(friction_holds_against_max_length),
        cmocka_unit_test(a_spinning_crate_on_the_floor_gains_nothing_from_its_rope),
        cmocka_unit_test(a_row_of_limited_ropes_carries_a_heavy_load),
        cmocka_unit_test(extreme_arms_and_masses_stay_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
