#include "world/worlds.h"

static void a_fall_is_semi_implicit_euler(void **state) {
    (void)state;
    kb_world *world = world_of(kb_default_world_def());
    kb_body_id falling = add_ball(world, KB_BODY_DYNAMIC, 3, zero, zero);
    kb_body_id driven = add_ball(world, KB_BODY_KINEMATIC, 1, kb_v3(5, 0, 0), kb_v3(2, 0, 0));
    kb_body_id fixed = add_ball(world, KB_BODY_STATIC, 1, kb_v3(0, 9, 0), kb_v3(2, 0, 0));
    take_steps(world, 25);
    assert_at(body_state(world, falling).pose.position, 0, -9.81 * 0.005 * 0.005 * 5050, 0, 1e-5);
    assert_at(body_state(world, driven).pose.position, 6, 0, 0, 1e-4);
    assert_at(body_state(world, fixed).pose.position, 0, 9, 0, 0);
    assert_int_equal(world_info(world).steps, 25);
    kb_world_destroy(world);
}

static void forces_last_one_step_and_impulses_act_at_once(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 2, zero, zero);
    kb_body_id ids[] = {body, body, add_ball(world, KB_BODY_KINEMATIC, 2, kb_v3(0, 5, 0), zero)};
    kb_vec3 pushes[] = {{100, 0, 0}, {0, 0, 50}, {9, 9, 9}};
    for (int round = 1; round <= 2; round++) {
        assert_ok(kb_world_apply_forces(world, ids, 3, pushes));
        take_steps(world, 3);
        assert_at(body_state(world, body).motion.velocity, round, 0, 0.5 * round, 1e-6);
    }
    assert_ok(kb_world_apply_impulses(world, ids, 3, pushes));
    assert_at(body_state(world, body).motion.velocity, 52, 0, 26, 1e-5);
    assert_at(body_state(world, ids[2]).motion.velocity, 0, 0, 0, 0);
    kb_world_destroy(world);
}

static void speed_is_capped_and_escapes_are_counted(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id fast = add_ball(world, KB_BODY_DYNAMIC, 1, zero, kb_v3(3e30F, 4e30F, 0));
    kb_body_id far = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(999990, 0, 0), kb_v3(300, 0, 0));
    take_steps(world, 1);
    assert_true(body_state(world, far).alive);
    take_steps(world, 3);
    assert_at(body_state(world, fast).motion.velocity, 240, 320, 0, 1e-3);
    assert_false(body_state(world, far).alive);
    assert_at(body_state(world, far).pose.position, KB_MAX_COORDINATE, 0, 0, 0);
    assert_int_equal(world_info(world).escaped, 1);
    kb_world_destroy(world);
}

static void a_spinning_box_turns_and_its_bounds_follow(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.type = KB_BODY_KINEMATIC;
    def.half_extents = kb_v3(3, 1, 2);
    def.angular_velocity = kb_v3(0, 0, 4.5F * KB_PI);
    kb_body_id box = add_body(world, def);
    take_steps(world, 50);
    assert_at(kb_rotate(body_state(world, box).pose.rotation, kb_v3(1, 0, 0)), 0, 1, 0, 1e-4);
    assert_at(body_state(world, box).high, 1, 3, 2, 1e-3);
    kb_world_destroy(world);
}

static void the_dead_stay_put_and_the_removed_go_stale(void **state) {
    (void)state;
    kb_world *world = world_of(kb_default_world_def());
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(1, 2, 3), kb_v3(1, 0, 0));
    assert_ok(kb_world_kill_bodies(world, &body, 1));
    assert_ok(kb_world_set_motions(world, &body, 1, &(kb_motion){{1, 1, 1}, {1, 1, 1}}));
    assert_ok(kb_world_set_poses(world, &body, 1, &(kb_pose){zero, kb_no_rotation()}));
    assert_false(rope_state(world, add_rope(world, rope_on(body, 0, 5))).attached);
    take_steps(world, 2);
    assert_at(body_state(world, body).pose.position, 1, 2, 3, 0);
    assert_int_equal(kb_world_body_columns(world).shapes.shape[0], KB_SHAPE_NONE);

    assert_ok(kb_world_remove_bodies(world, (kb_body_id[]){body, body}, 2));
    assert_int_equal(kb_world_body_at(world, 0).generation, 0);
    assert_int_equal(add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero).index, 0);
    assert_int_equal(add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero).index, 1);
    assert_int_equal(kb_world_kill_bodies(world, &body, 1), KB_STALE_ID);
    assert_int_equal(kb_world_kill_bodies(world, &(kb_body_id){0, 0}, 1), KB_STALE_ID);
    assert_int_equal((uintptr_t)kb_world_body_columns(world).velocity[2] % 64, 0);
    kb_world_destroy(world);
}

static void bad_bodies_are_refused_and_change_nothing(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_def good = kb_default_body_def(), mesh = triangle_body();
    kb_body_def defs[] = {good, good, good, good, good, good, mesh, mesh, good, mesh};
    defs[0].mass = 0;
    defs[1].radius = NAN;
    defs[2].rotation = (kb_quat){0};
    defs[3].layer = 32;
    defs[4].shape = KB_SHAPE_NONE;
    defs[5].velocity.y = INFINITY;
    defs[6].type = KB_BODY_DYNAMIC;
    defs[7].mesh.vertex_count = 2;
    defs[8].position.z = -1000001;
    defs[9].position.x = 999999;
    for (int i = 0; i < 10; i++)
        assert_int_equal(kb_world_add_bodies(world, (kb_body_def[]){good, defs[i]}, 2, NULL),
                         i < 8 ? KB_INVALID_ARGUMENT : KB_OVER_LIMIT);
    assert_int_equal(kb_world_add_bodies(world, NULL, 1, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_add_bodies(world, &good, KB_MAX_ITEMS + 1, NULL), KB_OVER_LIMIT);
    assert_int_equal(kb_world_step(NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(world_info(world).bodies, 0);
    kb_world_destroy(world);
}

static void minus_zero_hashes_as_zero(void **state) {
    (void)state;
    kb_world *worlds[] = {weightless_world(), weightless_world()};
    kb_body_def def = kb_default_body_def();
    kb_body_id body = add_body(worlds[0], def);
    def.position.x = def.rotation.y = def.angular_velocity.z = -0.0F;
    add_body(worlds[1], def);
    assert_int_equal(kb_world_checksum(worlds[0]), kb_world_checksum(worlds[1]));
    assert_ok(kb_world_apply_impulses(worlds[0], &body, 1, &(kb_vec3){0, 1e-20F, 0}));
    assert_int_not_equal(kb_world_checksum(worlds[0]), kb_world_checksum(worlds[1]));
    kb_world_destroy(worlds[0]);
    kb_world_destroy(worlds[1]);
}

static void max_speed_may_be_infinite(void **state) {
    (void)state;
    kb_world_def def = kb_default_world_def();
    def.max_speed = INFINITY;
    kb_world *world = world_of(def);
    kb_body_id fast = add_ball(world, KB_BODY_DYNAMIC, 1, zero, kb_v3(1e6F, 0, 0));
    kb_body_id wild = add_ball(world, KB_BODY_DYNAMIC, 1, zero, kb_v3(3e38F, 0, 0));
    take_steps(world, 1);
    assert_close(body_state(world, fast).pose.position.x, 20000, 0.01);
    assert_false(body_state(world, wild).alive);
    assert_close(body_state(world, wild).pose.position.x, KB_MAX_COORDINATE, 0);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fall_is_semi_implicit_euler),
        cmocka_unit_test(forces_last_one_step_and_impulses_act_at_once),
        cmocka_unit_test(speed_is_capped_and_escapes_are_counted),
        cmocka_unit_test(a_spinning_box_turns_and_its_bounds_follow),
        cmocka_unit_test(the_dead_stay_put_and_the_removed_go_stale),
        cmocka_unit_test(bad_bodies_are_refused_and_change_nothing),
        cmocka_unit_test(minus_zero_hashes_as_zero),
        cmocka_unit_test(max_speed_may_be_infinite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
