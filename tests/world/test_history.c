// Past poses, the stamps that searches rely on, and frame times.
#include "world/state.h"
#include "world/worlds.h"

static kb_world *world_with_history(uint32_t history) {
    kb_world_def def = kb_default_world_def();
    def.history = history;
    return world_of(def);
}

static void the_ring_keeps_the_last_poses(void **state) {
    (void)state;
    kb_world *world = world_with_history(3);
    add_ball(world, KB_BODY_KINEMATIC, 1, zero, kb_v3(50, 0, 0));
    for (uint32_t step = 0; step < 8; step++) {
        for (uint32_t ago = 0; ago < 6; ago++)
            assert_close(kb_world_past(world, ago).shapes.position[0][0],
                         step - kb_min_u32(ago, kb_min_u32(step, 3)), 1e-5);
        take_steps(world, 1);
    }
    for (uint32_t i = 1; i < 100; i++)
        add_ball(world, KB_BODY_STATIC, 1, kb_v3(0, (float)i, 0), zero);
    assert_close(kb_world_past(world, 3).shapes.position[0][0], 5, 1e-5);
    assert_close(kb_world_past(world, 3).shapes.position[1][99], 99, 0);
    kb_world_destroy(world);
}

// A body that has stopped, or was moved by hand, leaves a snapshot's set when that snapshot is
// reused.
static void snapshots_list_only_what_has_moved(void **state) {
    (void)state;
    kb_world *world = world_with_history(2);
    kb_body_id last = {0};
    for (uint32_t i = 0; i < 300; i++)
        last = add_ball(world, KB_BODY_STATIC, 1, kb_v3(0, (float)i, 0), zero);
    kb_body_id mover = add_ball(world, KB_BODY_KINEMATIC, 1, zero, kb_v3(50, 0, 0));
    take_steps(world, 1);
    assert_ok(kb_world_set_poses(world, &last, 1, &(kb_pose){{7, 0, 0}, kb_no_rotation()}));
    take_steps(world, 1);
    assert_int_equal(kb_world_past(world, 1).moved->count, 1);
    assert_int_equal(kb_world_past(world, 2).moved->count, 2);
    assert_close(kb_world_past(world, 1).shapes.position[0][last.index], 7, 0);
    assert_close(kb_world_past(world, 2).shapes.position[0][last.index], 0, 0);
    assert_ok(kb_world_set_motions(world, &mover, 1, &(kb_motion){.velocity = {0, 0, 0}}));
    take_steps(world, 2);
    assert_int_equal(kb_world_past(world, 2).moved->count, 0);
    assert_close(kb_world_past(world, 2).shapes.position[0][last.index], 7, 0);
    assert_close(kb_world_past(world, 2).shapes.position[0][mover.index], 2, 1e-5);
    kb_world_destroy(world);
}

static uint64_t stamp(const kb_world *world, uint32_t ago, uint32_t layer) {
    return kb_world_past(world, ago).stamps[layer];
}

static void only_layers_that_change_are_stamped(void **state) {
    (void)state;
    kb_world *world = world_with_history(2);
    kb_body_id ball = add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero);
    kb_body_def def = kb_default_body_def();
    def.type = KB_BODY_KINEMATIC;
    def.layer = 31;
    def.position.x = 9;
    kb_body_id block = add_body(world, def);
    uint64_t resting = stamp(world, 0, 31);
    take_steps(world, 3);
    assert_int_equal(stamp(world, 0, 31), resting);
    assert_int_not_equal(stamp(world, 0, 0), stamp(world, 1, 0));

    add_body(world, def);
    assert_int_not_equal(stamp(world, 2, 31), resting);
    assert_int_equal(stamp(world, 2, 31), stamp(world, 0, 31));
    uint64_t before = stamp(world, 1, 0);
    assert_ok(kb_world_kill_bodies(world, &ball, 1));
    assert_int_not_equal(stamp(world, 1, 0), before);
    assert_int_not_equal(stamp(world, 1, 0), stamp(world, 2, 0));

    assert_ok(kb_world_set_motions(world, &block, 1, &(kb_motion){.angular_velocity = {0, 1, 0}}));
    take_steps(world, 1);
    assert_int_not_equal(stamp(world, 0, 31), stamp(world, 1, 31));
    assert_int_equal(stamp(world, 0, 0), stamp(world, 1, 0));
    kb_world_destroy(world);
}

static void meshes_keep_their_bounds_as_others_go(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id first = add_body(world, triangle_body());
    kb_body_id second = add_body(world, triangle_body());
    uint64_t before = world->idle_index.meshes.version;
    assert_ok(kb_world_remove_bodies(world, &first, 1));
    assert_int_not_equal(world->idle_index.meshes.version, before);
    kb_pose pose = {{10, 0, 0}, kb_quat_from_axis(kb_v3(0, 0, 1), 90)};
    assert_ok(kb_world_set_poses(world, &second, 1, &pose));
    assert_at(body_state(world, second).high, 10, 2, 1, 1e-5);
    assert_int_equal(world->idle_index.meshes.instances.count, 1);
    assert_int_equal(world->idle_index.meshes.instances.at[0].mesh->baked.body, second.index);
    assert_int_equal(kb_world_set_types(world, &second, 1, KB_BODY_DYNAMIC), KB_INVALID_ARGUMENT);
    kb_world_destroy(world);
}

static void poses_interpolate_over_the_last_step(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_KINEMATIC, 1, zero, zero);
    assert_ok(kb_world_set_motions(world, &body, 1, &(kb_motion){{50, 0, 0}, {0, 0, 5}}));
    take_steps(world, 2);
    kb_pose pose;
    assert_ok(kb_world_interpolate(world, &body, 1, 0.25F, &pose));
    assert_at(pose.position, 1.25, 0, 0, 1e-6);
    assert_close(pose.rotation.z, sin(0.0625), 1e-5);
    assert_int_equal(kb_world_interpolate(world, &body, 1, NAN, &pose), KB_INVALID_ARGUMENT);
    kb_world_destroy(world);
    world = world_with_history(0);
    assert_int_equal(kb_world_interpolate(world, NULL, 0, 0, NULL), KB_INVALID_ARGUMENT);
    kb_world_destroy(world);
}

static void the_accumulator_turns_frames_into_steps(void **state) {
    (void)state;
    kb_accumulator clock = kb_make_accumulator(0.25F);
    assert_int_equal(kb_accumulate(&clock, 0.125), 0);
    assert_int_equal(kb_accumulate(&clock, 0.4375), 2);
    assert_int_equal(kb_accumulate(&clock, NAN) + kb_accumulate(&clock, -3), 0);
    assert_close(kb_accumulator_blend(&clock), 0.25, 0);
    assert_int_equal(kb_accumulate(&clock, 1000), 8);
    assert_int_equal(kb_accumulate(&clock, 0), 0);
    clock.time_scale = 0.5F;
    assert_int_equal(kb_accumulate(&clock, 2), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ring_keeps_the_last_poses),
        cmocka_unit_test(snapshots_list_only_what_has_moved),
        cmocka_unit_test(only_layers_that_change_are_stamped),
        cmocka_unit_test(meshes_keep_their_bounds_as_others_go),
        cmocka_unit_test(poses_interpolate_over_the_last_step),
        cmocka_unit_test(the_accumulator_turns_frames_into_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
