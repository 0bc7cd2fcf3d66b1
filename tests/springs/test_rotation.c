// Bodies that turn freely, against Euler's equations and their conserved quantities.
#include "base/base.h"
#include "world/worlds.h"

#include <float.h>
#include <kinebench/contacts.h>

typedef struct top {
    kb_world *world;
    kb_body_id body;
    kb_vec3 moments;
} top;

static top make_top(kb_vec3 half, kb_quat rotation, kb_vec3 angular, uint32_t substeps) {
    kb_world_def world = kb_default_world_def();
    world.gravity = zero;
    world.substeps = substeps;
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.half_extents = half;
    def.rotation = rotation;
    def.angular_velocity = angular;
    kb_vec3 s = {half.x * half.x, half.y * half.y, half.z * half.z};
    top made = {.world = world_of(world), .moments = {s.y + s.z, s.z + s.x, s.x + s.y}};
    made.body = add_body(made.world, def);
    return made;
}

static kb_vec3 local_angular_velocity(const top *t) {
    kb_body_state state = body_state(t->world, t->body);
    return kb_to_local(kb_quat_axes(state.pose.rotation), state.motion.angular_velocity);
}

static kb_vec3 local_momentum(const top *t) {
    kb_vec3 w = local_angular_velocity(t);
    return kb_v3(t->moments.x * w.x, t->moments.y * w.y, t->moments.z * w.z);
}

static kb_vec3 momentum(const top *t) {
    return kb_rotate(body_state(t->world, t->body).pose.rotation, local_momentum(t));
}

static double energy(const top *t) {
    return kb_dot(local_momentum(t), local_angular_velocity(t));
}

static kb_quat any_rotation(kb_random *random) {
    kb_vec3 v = kb_random_direction(random);
    return (kb_quat){v.x, v.y, v.z, kb_random_direction(random).x};
}

// From cubes to 100:1 rods and plates.
static top any_top(kb_random *random, float angular_speed, uint32_t substeps) {
    static const float sides[] = {1, 1, 0.9F, 0.5F, 0.1F, 0.013F, 0.01F};
    kb_vec3 half;
    half.x = sides[kb_random_below(random, 7)];
    half.y = sides[kb_random_below(random, 7)];
    half.z = sides[kb_random_below(random, 7)];
    kb_quat rotation = any_rotation(random);
    return make_top(half, rotation, kb_scale(kb_random_direction(random), angular_speed), substeps);
}

// A torque, however weak, makes the body turn in every substep, as a contact or a rope does.
static void step_top(const top *t, bool with_torque) {
    assert_ok(kb_world_apply_torques(t->world, &t->body, with_torque, &(kb_vec3){1e-30F, 0, 0}));
    take_steps(t->world, 1);
}

static void energy_and_the_size_of_the_momentum_are_kept_at_any_angular_speed(void **state) {
    (void)state;
    static const float speeds[] = {0.01F, 1, 10, 60, 400, 3000, 5e4F};
    kb_random random = {1};
    for (uint32_t i = 0; i < 7 * 7 * 8; i++) {
        top t = any_top(&random, speeds[i % 7], 1U << (i / 7 % 7));
        double first_energy = energy(&t), first_size = kb_length(momentum(&t));
        for (int step = 0; step < 50; step++) {
            step_top(&t, i / 49 % 2);
            // Each substep may round the rotation by a unit in the last place.
            double tolerance = 4e-5 + FLT_EPSILON * (double)(step << (i / 7 % 7));
            assert_close(energy(&t) / first_energy, 1, tolerance);
            assert_close(kb_length(momentum(&t)) / first_size, 1, tolerance);
        }
        kb_world_destroy(t.world);
    }
}

static void the_momentum_keeps_its_direction(void **state) {
    (void)state;
    kb_random random = {2};
    for (uint32_t i = 0; i < 80; i++) {
        bool with_torque = i % 2;
        top t = any_top(&random, with_torque ? 10 : 3.0F * (float)i + 1, 4);
        kb_vec3 first = momentum(&t);
        for (int step = 0; step < 500; step++) {
            step_top(&t, with_torque);
            assert_close(kb_length(kb_sub(momentum(&t), first)) / kb_length(first), 0,
                         with_torque ? 0.05 : 5e-4);
        }
        kb_world_destroy(t.world);
    }
}

// In its own axes, ω circles the axis of symmetry at the rate ωz·(Iz - Ix)/Ix.
static void a_symmetric_top_precesses_at_the_right_rate(void **state) {
    (void)state;
    const kb_vec3 shapes[] = {{1, 1, 0.01F}, {1, 1, 0.5F}, {0.01F, 0.01F, 1}};
    for (int i = 0; i < 6; i++) {
        top t = make_top(shapes[i / 2], kb_no_rotation(), kb_v3(1, 0, 5), 4);
        for (int step = 0; step < 100; step++)
            step_top(&t, i % 2);
        float angle = 2 * 5 * (t.moments.z - t.moments.x) / t.moments.x;
        kb_vec3 expected = {cosf(angle), sinf(angle), 5};
        assert_close(kb_length(kb_sub(local_angular_velocity(&t), expected)), 0, 0.01);
        kb_world_destroy(t.world);
    }
}

static void only_a_rotation_about_the_middle_axis_flips(void **state) {
    (void)state;
    const kb_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int axis = 0; axis < 3; axis++) {
        kb_vec3 angular = kb_add_scaled(kb_v3(0.01F, 0.01F, 0.01F), axes[axis], 10);
        top t = make_top(kb_v3(0.1F, 0.3F, 0.5F), kb_no_rotation(), angular, 4);
        float least = 10;
        for (int step = 0; step < 200; step++) {
            step_top(&t, false);
            least = kb_min(least, kb_dot(local_angular_velocity(&t), axes[axis]));
        }
        assert_close(least, axis == 1 ? -10 : 10, 0.05);
        kb_world_destroy(t.world);
    }
}

static void a_rotation_about_a_principal_axis_stays_exactly_as_it_is(void **state) {
    (void)state;
    const kb_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int i = 0; i < 9; i++) {
        kb_vec3 angular = kb_scale(axes[i % 3], i < 3 ? 0.7F : i < 6 ? 31.3F : 7777);
        top t = make_top(kb_v3(0.1F, 0.3F, 0.5F), kb_no_rotation(), angular, 4);
        take_steps(t.world, 200);
        assert_true(
            kb_is_zero(kb_sub(body_state(t.world, t.body).motion.angular_velocity, angular)));
        kb_world_destroy(t.world);
    }
}

static void the_angular_speed_is_capped(void **state) {
    (void)state;
    const float settings[] = {7, 0, INFINITY}, caps[] = {7, 1e5F, 1e9F};
    for (int i = 0; i < 6; i++) {
        kb_world_def def = kb_default_world_def();
        def.max_angular_speed = settings[i / 2];
        kb_world *world = world_of(def);
        kb_body_def ball = kb_default_body_def();
        ball.type = i % 2 ? KB_BODY_KINEMATIC : KB_BODY_DYNAMIC;
        ball.angular_velocity = kb_v3(0, 3e37F, -4e37F);
        kb_body_id body = add_body(world, ball);
        take_steps(world, 1);
        kb_vec3 angular = body_state(world, body).motion.angular_velocity;
        assert_at(kb_scale(angular, 1 / caps[i / 2]), 0, 0.6F, -0.8F, 1e-6);
        kb_world_destroy(world);
    }
    kb_world_def def = kb_default_world_def();
    def.max_angular_speed = -1;
    kb_world *world;
    assert_int_equal(kb_world_create(&def, &world), KB_INVALID_ARGUMENT);
}

// Half of the time, a value near an end of a float's range, up to `most`.
static float amount(kb_random *random, float usual, float most) {
    static const float extremes[] = {FLT_MAX, 1e23F,  1e12F,  1e5F,
                                     1e-6F,   1e-12F, 1e-23F, FLT_TRUE_MIN};
    return kb_random_below(random, 2) ? usual : kb_min(extremes[kb_random_below(random, 8)], most);
}

static kb_body_def extreme_body(kb_random *random) {
    kb_body_def def = kb_default_body_def();
    def.shape = kb_random_below(random, 2) ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    def.type =
        kb_random_below(random, 3) ? KB_BODY_DYNAMIC : (kb_body_type)kb_random_below(random, 3);
    def.planar = kb_random_below(random, 8) == 0;
    def.radius = amount(random, 0.5F, 1e5F);
    def.half_extents.x = amount(random, 0.7F, 1e5F);
    def.half_extents.y = amount(random, 0.5F, 1e5F);
    def.half_extents.z = amount(random, 0.3F, 1e5F);
    def.mass = amount(random, 1, FLT_MAX);
    def.restitution = (float)kb_random_below(random, 3) / 2;
    def.position = kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1));
    def.rotation = any_rotation(random);
    def.angular_velocity = kb_random_direction(random);
    def.angular_velocity = kb_scale(def.angular_velocity, amount(random, 1e23F, FLT_MAX));
    return def;
}

static uint64_t play_extreme_scene(uint32_t seed, kb_isa isa) {
    kb_random random = {seed};
    kb_world_def def = kb_default_world_def();
    def.runtime.isa = isa;
    def.contacts = seed % 4 != 0;
    def.dt = seed % 5 ? 0.08F : amount(&random, 0.02F, FLT_MAX);
    def.max_angular_speed = seed % 3 ? 0 : INFINITY;
    kb_world *world;
    assert_ok(kb_world_create(&def, &world));
    kb_body_id ids[5];
    for (int i = 0; i < 5; i++)
        ids[i] = add_body(world, extreme_body(&random));
    for (int step = 0; step < 10; step++) {
        kb_vec3 torque = kb_random_direction(&random);
        torque = kb_scale(torque, amount(&random, 1, FLT_MAX));
        assert_ok(kb_world_apply_torques(world, &ids[step % 5], step % 3 == 0, &torque));
        take_steps(world, 1);
        for (int i = 0; i < 5; i++) {
            kb_body_state body = body_state(world, ids[i]);
            kb_quat q = body.pose.rotation;
            assert_true(kb_is_finite(body.pose.position) && kb_is_finite(body.motion.velocity));
            assert_close(kb_length(body.motion.angular_velocity), 0, seed % 3 ? 1.001e5 : 1.001e9);
            assert_close(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w, 1, 1e-5);
        }
    }
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void extreme_bodies_stay_finite_with_the_same_bits_on_every_isa(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 400; seed++) {
        uint64_t expected = play_extreme_scene(seed, KB_ISA_SCALAR);
        for (kb_isa isa = KB_ISA_SCALAR + 1; isa < KB_ISA_COUNT; isa++)
            if (kb_isa_usable(isa) && play_extreme_scene(seed, isa) != expected)
                fail_msg("seed %u differs on ISA %d", seed, isa);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_and_the_size_of_the_momentum_are_kept_at_any_angular_speed),
        cmocka_unit_test(the_momentum_keeps_its_direction),
        cmocka_unit_test(a_symmetric_top_precesses_at_the_right_rate),
        cmocka_unit_test(only_a_rotation_about_the_middle_axis_flips),
        cmocka_unit_test(a_rotation_about_a_principal_axis_stays_exactly_as_it_is),
        cmocka_unit_test(the_angular_speed_is_capped),
        cmocka_unit_test(extreme_bodies_stay_finite_with_the_same_bits_on_every_isa),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
