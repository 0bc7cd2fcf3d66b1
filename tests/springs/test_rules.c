// The rope rules that have a known answer.
#include "world/worlds.h"

static void a_chain_hangs_as_one_spring_of_its_stiffness(void **state) {
    (void)state;
    kb_world *world = world_of(kb_default_world_def());
    kb_body_id bob = add_ball(world, KB_BODY_DYNAMIC, 2, kb_v3(0, -3, 0), zero);
    kb_rope_def def = rope_on(bob, 3, 150);
    def.damping = 8;
    def.segments = 6;
    def.mass = 1;
    kb_rope_id rope = add_rope(world, def);
    take_steps(world, 500);
    // On average a segment carries the body and half the rope.
    assert_close(body_state(world, bob).pose.position.y, -3 - 2.5 * 9.81 / 150, 2e-3);
    assert_close(rope_state(world, rope).tension, 2 * 9.81, 0.2);
    kb_vec3 points[7];
    assert_int_equal(kb_world_get_rope_points(world, rope, points, 6), KB_INVALID_ARGUMENT);
    assert_ok(kb_world_get_rope_points(world, rope, points, 7));
    assert_at(points[1], 0, -0.5 - 3 * 9.81 / 900, 0, 1e-3);

    float shorter = 2;
    assert_ok(kb_world_set_rope_lengths(world, &rope, 1, &shorter));
    take_steps(world, 500);
    assert_close(rope_state(world, rope).distance, 2 + 2.5 * 9.81 / 150, 2e-3);
    kb_world_destroy(world);
}

static void a_body_on_its_anchor_feels_nothing(void **state) {
    (void)state;
    for (uint32_t segments = 1; segments <= 2; segments++) {
        kb_world *world = weightless_world();
        kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero);
        kb_rope_def def = rope_on(body, 3, 80);
        def.pushes = true;
        def.tangential_damping = def.centrifugal_gain = 1;
        def.segments = segments;
        kb_rope_id rope = add_rope(world, def);
        take_steps(world, 10);
        assert_at(body_state(world, body).pose.position, 0, 0, 0, 0);
        kb_rope_state now = rope_state(world, rope);
        assert_at(kb_v3(now.distance, now.tension, now.centrifugal), 0, 0, 0, 0);
        kb_world_destroy(world);
    }
}

static void a_rope_of_no_length_is_an_oscillator(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(2, 0, 0), zero);
    add_rope(world, rope_on(body, 0, 9));
    take_steps(world, 50);
    assert_close(body_state(world, body).pose.position.x, 2 * cos(3), 0.01);
    kb_world_destroy(world);
}

static void read_outs_follow_the_present_state(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_rope_def def =
        rope_on(add_ball(world, KB_BODY_DYNAMIC, 5, kb_v3(4, 0, 0), kb_v3(2, 6, 0)), 3, 50);
    def.damping = 4;
    kb_rope_state taut = rope_state(world, add_rope(world, def));
    assert_at(kb_v3(taut.distance, taut.tension, taut.centrifugal), 4, 58, 45, 1e-4);
    def.length = 6;
    assert_close(rope_state(world, add_rope(world, def)).tension, 0, 0);
    def.pushes = true;
    def.max_force = 30;
    assert_close(rope_state(world, add_rope(world, def)).tension, -30, 0);
    kb_world_destroy(world);
}

static void a_swing_gains_no_energy(void **state) {
    (void)state;
    kb_world *world = world_of(kb_default_world_def());
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 60, kb_v3(4, 0, 0), zero);
    kb_rope_def def = rope_on(body, 4, 120);
    def.damping = 2;
    add_rope(world, def);
    for (int step = 0; step < 1000; step++) {
        take_steps(world, 1);
        kb_body_state now = body_state(world, body);
        double stretch = fmax(kb_length(now.pose.position) - 4, 0);
        double kinetic = 30 * kb_dot(now.motion.velocity, now.motion.velocity);
        assert_true(kinetic + 60 * 9.81 * now.pose.position.y + 60 * stretch * stretch < 15);
    }
    kb_world_destroy(world);
}

static void max_length_clamps_or_breaks(void **state) {
    (void)state;
    for (uint32_t segments = 1; segments <= 3; segments += 2) {
        kb_world *world = weightless_world();
        kb_body_id out = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(1.9F, 0, 0), kb_v3(10, 0, 0));
        kb_body_id in = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(0, 3, 0), kb_v3(0, -1, 0));
        kb_body_id lost = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(0, 0, 1.9F), kb_v3(0, 0, 10));
        kb_rope_def def = rope_on(out, 1, 0);
        def.segments = segments;
        def.max_length = 2;
        kb_rope_id held = add_rope(world, def);
        def.body = in;
        add_rope(world, def);
        def.body = lost;
        def.at_max = KB_AT_MAX_BREAK;
        kb_rope_id broken = add_rope(world, def);
        take_steps(world, 2);
        assert_at(body_state(world, out).pose.position, 2, 0, 0, 1e-6);
        assert_at(body_state(world, out).motion.velocity, 0, 0, 0, 1e-6);
        assert_at(body_state(world, in).motion.velocity, 0, -1, 0, 0);
        assert_at(body_state(world, lost).motion.velocity, 0, 0, 10, 0);
        assert_true(rope_state(world, held).attached);
        assert_false(rope_state(world, broken).attached);
        kb_world_destroy(world);
    }
}

static void an_anchor_follows_its_body_through_every_type(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id post = add_ball(world, KB_BODY_STATIC, 3, zero, zero);
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(0, 5, 0), zero);
    kb_rope_def def = rope_on(body, 1, 10);
    def.anchor_body = post;
    def.anchor = kb_v3(1, 0, 0);
    kb_rope_id rope = add_rope(world, def);
    kb_pose pose = {{0, 1, 0}, kb_quat_from_axis(kb_v3(0, 0, 1), 90)};
    assert_ok(kb_world_set_poses(world, &post, 1, &pose));
    assert_at(rope_state(world, rope).anchor, 0, 2, 0, 1e-6);
    take_steps(world, 1);
    kb_vec3 before = body_state(world, body).motion.velocity;
    assert_at(before, 0, -0.4, 0, 1e-3);

    assert_ok(kb_world_set_types(world, &post, 1, KB_BODY_DYNAMIC));
    take_steps(world, 5);
    kb_vec3 recoil = body_state(world, post).motion.velocity;
    assert_true(recoil.y > 0.5F);
    assert_at(kb_add_scaled(body_state(world, body).motion.velocity, recoil, 3), 0, before.y, 0,
              1e-5);

    assert_ok(kb_world_set_types(world, &post, 1, KB_BODY_STATIC));
    before = body_state(world, body).motion.velocity;
    take_steps(world, 1);
    assert_true(body_state(world, body).motion.velocity.y < before.y - 0.2F);

    assert_ok(kb_world_remove_bodies(world, &post, 1));
    assert_false(rope_state(world, rope).attached);
    before = body_state(world, body).motion.velocity;
    take_steps(world, 1);
    assert_close(body_state(world, body).motion.velocity.y, before.y, 0);
    kb_world_destroy(world);
}

static void damped_motion_ends_at_zero_rather_than_in_denormals(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(1, 0, 0), zero);
    kb_rope_def def = rope_on(body, 0, 100);
    def.damping = 10;
    def.pushes = true;
    add_rope(world, def);
    take_steps(world, 500);
    assert_true(body_state(world, body).pose.position.x == 0);
    assert_true(body_state(world, body).motion.velocity.x == 0);
    kb_world_destroy(world);
}

static void bad_ropes_are_refused_and_change_nothing(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_rope_def good = rope_on(add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero), 1, 1);
    kb_rope_def defs[] = {good, good, good, good, good, good, good, good, good};
    defs[0].length = -1;
    defs[1].stiffness = NAN;
    defs[2].damping = INFINITY;
    defs[3].segments = 0;
    defs[4].max_force = NAN;
    defs[5].anchor_body = good.body;
    defs[6].body.generation += 2;
    defs[7].anchor.x = 2e6F;
    defs[8].segments = KB_MAX_ITEMS;
    for (int i = 0; i < 9; i++) {
        kb_status expected = i < 6 ? KB_INVALID_ARGUMENT : KB_OVER_LIMIT;
        kb_rope_def batch[] = {good, defs[i]};
        assert_int_equal(kb_world_add_ropes(world, batch, 2, NULL),
                         i == 6 ? KB_STALE_ID : expected);
    }
    assert_int_equal(world_info(world).ropes, 0);
    kb_rope_id id = add_rope(world, good), twice[] = {id, id};
    assert_ok(kb_world_remove_ropes(world, twice, 2));
    assert_int_equal(add_rope(world, good).index, id.index);
    assert_int_equal(kb_world_remove_ropes(world, &id, 1), KB_STALE_ID);
    assert_int_equal(world_info(world).rope_segments, 1);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_hangs_as_one_spring_of_its_stiffness),
        cmocka_unit_test(a_body_on_its_anchor_feels_nothing),
        cmocka_unit_test(a_rope_of_no_length_is_an_oscillator),
        cmocka_unit_test(read_outs_follow_the_present_state),
        cmocka_unit_test(a_swing_gains_no_energy),
        cmocka_unit_test(max_length_clamps_or_breaks),
        cmocka_unit_test(an_anchor_follows_its_body_through_every_type),
        cmocka_unit_test(damped_motion_ends_at_zero_rather_than_in_denormals),
        cmocka_unit_test(bad_ropes_are_refused_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
