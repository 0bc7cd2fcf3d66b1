// Searches through a world: rewind, carried beams, and an index that follows the bodies.
#include "casting.h"

#include <kinebench/emitters.h>

static const kb_vec3 zero = {0, 0, 0}, forward = {0, 0, 1};

static kb_world *make_world(const kb_runtime *runtime, uint32_t history) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.contacts = false;
    def.dt = 0.25F;
    def.history = history;
    kb_world *world = NULL;
    assert_ok_on_retry(kb_world_create(&def, &world));
    return world;
}

static kb_body_id add_to_world(kb_world *world, const test_body *body, kb_vec3 velocity) {
    kb_body_def def = kb_default_body_def();
    def.shape = body->shape;
    def.type = body->shape == KB_SHAPE_MESH ? KB_BODY_STATIC : KB_BODY_KINEMATIC;
    if (body->shape == KB_SHAPE_SPHERE)
        def.radius = body->size.x;
    if (body->shape == KB_SHAPE_BOX)
        def.half_extents = body->size;
    def.mesh = body->mesh;
    def.position = body->position;
    def.rotation = body->rotation;
    def.layer = body->layer;
    def.velocity = body->shape == KB_SHAPE_MESH ? zero : velocity;
    kb_body_id id;
    assert_ok_on_retry(kb_world_add_bodies(world, &def, 1, &id));
    return id;
}

static kb_body_id add_cube(kb_world *world, kb_vec3 position, kb_vec3 velocity) {
    test_body cube = {KB_SHAPE_BOX, position, kb_no_rotation(), .size = {1, 1, 1}};
    return add_to_world(world, &cube, velocity);
}

static path_view cast_in(kb_world *world, kb_beam beam) {
    kb_paths paths;
    assert_ok(kb_world_cast(world, &beam, 1, &paths));
    return path_at(&paths, 0);
}

// The cube's near face starts at z = 4 and moves off by 1 m a step.
static uint64_t rewind_trial(const kb_runtime *runtime, const void *input) {
    const uint32_t history = *(const uint32_t *)input,
                   rewinds[] = {3, 0, 1, KB_MAX_REWIND, 5, 2, 0};
    kb_world *world = make_world(runtime, history);
    add_cube(world, kb_v3(0, 0, 5), kb_v3(0, 0, 4));
    kb_beam beams[COUNT_OF(rewinds)];
    for (uint32_t i = 0; i < COUNT_OF(rewinds); i++) {
        beams[i] = beam_of(zero, forward, 1);
        beams[i].rewind = rewinds[i];
    }
    uint64_t checksum = 0;
    for (uint32_t step = 0; step < 14; step++) {
        kb_paths paths;
        assert_ok_on_retry(kb_world_cast(world, beams, COUNT_OF(beams), &paths));
        for (uint32_t i = 0; i < COUNT_OF(rewinds); i++) {
            assert_hits(path_at(&paths, i), 0);
            assert_point(path_at(&paths, i).points[1], 0, 0,
                         4 + step - fmin(rewinds[i], fmin(step, history)));
        }
        checksum = checksum * 31 + paths_checksum(&paths);
        assert_ok_on_retry(kb_world_step(world));
    }
    kb_world_destroy(world);
    return checksum;
}

static void rewind_sees_past_poses_or_the_oldest(void **state) {
    (void)state;
    const uint32_t histories[] = {1, 4, KB_MAX_REWIND};
    for (uint32_t i = 0; i < COUNT_OF(histories); i++)
        expect_same_bits_everywhere(rewind_trial, &histories[i]);
    refuse_each_allocation(rewind_trial, &histories[1]);
}

static void rewind_sees_past_rotations_but_no_dead_body(void **state) {
    (void)state;
    kb_world *world = make_world(runtime_at(0), 4);
    kb_body_id cube = add_cube(world, kb_v3(0, 0, 5), zero);
    assert_ok(kb_world_step(world));
    kb_pose pose = {{0, 0, 5}, kb_quat_from_axis(kb_v3(0, 1, 0), 45)};
    assert_ok(kb_world_set_poses(world, &cube, 1, &pose));
    assert_ok(kb_world_step(world));
    kb_beam beam = beam_of(zero, forward, 0);
    assert_point(cast_in(world, beam).points[1], 0, 0, 5 - sqrt(2));
    beam.rewind = 2;
    assert_point(cast_in(world, beam).points[1], 0, 0, 4);
    assert_ok(kb_world_kill_bodies(world, &cube, 1));
    assert_misses(cast_in(world, beam));
    kb_world_destroy(world);
}

// The carrier faces +x and moves along +z; its beam starts behind it and passes through it.
static uint64_t carried_trial(const kb_runtime *runtime, const void *input) {
    (void)input;
    kb_world *world = make_world(runtime, 1);
    kb_emitter_def defs[2] = {kb_default_emitter_def(), kb_default_emitter_def()};
    defs[0].beam = beam_of(kb_v3(0, 0.5F, -3), forward, 1);
    defs[0].body = add_cube(world, kb_v3(2, 0, 0), kb_v3(0, 0, 2));
    defs[1].beam = beam_of(kb_v3(10, 0, -9), forward, 0);
    add_cube(world, kb_v3(10, 0, 0), zero);
    kb_pose pose = {{2, 0, 0}, kb_quat_from_axis(kb_v3(0, 1, 0), 90)};
    assert_ok(kb_world_set_poses(world, &defs[0].body, 1, &pose));
    kb_beam_id ids[2];
    assert_ok_on_retry(kb_world_add_beams(world, defs, 2, ids));
    assert_ok_on_retry(kb_world_step(world));

    kb_paths paths;
    assert_ok_on_retry(kb_world_cast_stored(world, &paths));
    path_view path = path_at(&paths, paths.first_path[0]);
    assert_hits(path, 1, 0);
    assert_point(path.points[0], -1, 0.5, 0.5);
    assert_point(path.points[1], 9, 0.5, 0.5);
    assert_point(path.points[2], 3, 0.5, 0.5);
    uint64_t checksum = paths_checksum(&paths);

    assert_ok(kb_world_kill_bodies(world, &defs[0].body, 1));
    assert_ok_on_retry(kb_world_cast_stored(world, &paths));
    assert_int_equal(path_at(&paths, paths.first_path[0]).point_count, 0);
    assert_point(path_at(&paths, paths.first_path[1]).points[1], 10, 0, -1);

    assert_ok(kb_world_remove_beams(world, &ids[0], 1));
    defs[1].beam.origin.y = 0.25F;
    assert_ok(kb_world_set_beams(world, &ids[1], 1, &defs[1]));
    assert_int_equal(kb_world_set_beams(world, &ids[0], 1, &defs[1]), KB_STALE_ID);
    assert_ok_on_retry(kb_world_cast_stored(world, &paths));
    assert_point(path_at(&paths, paths.first_path[1]).points[1], 10, 0.25, -1);
    kb_world_destroy(world);
    return checksum;
}

static void a_carried_beam_follows_and_skips_its_carrier(void **state) {
    (void)state;
    refuse_each_allocation(carried_trial, NULL);
}

// Compares each search of the world with the same on a new index.
static void compare_searches(kb_world *world, const test_scene *scene, uint32_t layers) {
    enum {
        COUNT = 53
    };
    kb_body_columns columns = kb_world_body_columns(world);
    kb_index *index = make_index(NULL, scene);
    assert_ok(kb_index_set_shapes(index, &columns.shapes));
    kb_beam beams[COUNT];
    kb_query queries[COUNT];
    kb_random random = {layers};
    for (uint32_t i = 0; i < COUNT; i++) {
        kb_vec3 at = point_near_a_body(scene, &random, 2);
        beams[i] = beam_of(at, kb_random_direction(&random), 3);
        queries[i] = kb_sphere_query(at, 2);
        beams[i].layers = queries[i].layers = layers;
    }
    kb_paths paths[2];
    assert_ok(kb_world_cast(world, beams, COUNT, &paths[0]));
    assert_ok(kb_index_cast(index, beams, COUNT, &paths[1]));
    assert_int_equal(paths_checksum(&paths[0]), paths_checksum(&paths[1]));
    kb_overlaps found[2];
    assert_ok(kb_world_query(world, queries, COUNT, &found[0]));
    assert_ok(kb_index_query(index, queries, COUNT, &found[1]));
    assert_memory_equal(found[0].first, found[1].first, sizeof(uint32_t[COUNT + 1]));
    assert_memory_equal(found[0].bodies, found[1].bodies, found[1].first[COUNT] * sizeof(uint32_t));
    kb_index_destroy(index);
}

static void searches_follow_every_change(void **state) {
    (void)state;
    const uint32_t masks[] = {1U << 17, KB_ALL_LAYERS, 1U << 31 | 2};
    for (uint32_t r = 0; r < runtime_count(); r++) {
        test_scene scene = make_field(FIELD_EVEN, 203, 1);
        add_terrain(&scene, zero, 4, 3, 0.5F)->layer = 1;
        kb_world *world = make_world(runtime_at(r), 1);
        kb_random random = {2};
        for (uint32_t i = 0; i < scene.count; i++)
            add_to_world(world, &scene.bodies[i], kb_random_direction(&random));
        for (uint32_t round = 0; round < 15; round++) {
            compare_searches(world, &scene, masks[round % 3]);
            kb_body_id id = kb_world_body_at(world, round);
            kb_pose pose = {point_near_a_body(&scene, &random, 1), kb_no_rotation()};
            if (round % 5 == 0)
                assert_ok(kb_world_step(world));
            else if (round % 5 == 1)
                assert_ok(kb_world_set_poses(world, &id, 1, &pose));
            else if (round % 5 == 2)
                assert_ok(kb_world_kill_bodies(world, &id, 1));
            else if (round % 5 == 3)
                assert_ok(kb_world_remove_bodies(world, &id, 1));
            else
                add_cube(world, pose.position, zero);
            compare_searches(world, &scene, masks[round % 3]);
        }
        kb_world_destroy(world);
        free_scene(&scene);
    }
}

static void a_mesh_pairs_by_its_bounds_until_it_dies(void **state) {
    (void)state;
    test_scene scene = {0};
    kb_world *world = make_world(runtime_at(0), 1);
    add_cube(world, kb_v3(3, 1, 0), zero);
    kb_body_id floor = add_to_world(world, add_terrain(&scene, zero, 2, 4, 0), zero);
    add_cube(world, kb_v3(-3, 1.5F, 0), zero);
    kb_beam down = beam_of(kb_v3(0, 5, 0), kb_v3(0, -1, 0), 0);
    kb_pairs found;
    assert_ok(kb_world_find_pairs(world, KB_ALL_LAYERS, &found));
    assert_int_equal(found.count, 1);
    assert_true(found.pairs[0].a == 0 && found.pairs[0].b == 1);
    assert_hits(cast_in(world, down), 1);

    assert_ok(kb_world_set_poses(world, &floor, 1, &(kb_pose){{0, 1, 0}, kb_no_rotation()}));
    assert_ok(kb_world_find_pairs(world, KB_ALL_LAYERS, &found));
    assert_int_equal(found.count, 2);
    assert_point(cast_in(world, down).points[1], 0, 1, 0);

    assert_ok(kb_world_kill_bodies(world, &floor, 1));
    assert_ok(kb_world_find_pairs(world, KB_ALL_LAYERS, &found));
    assert_int_equal(found.count, 0);
    assert_misses(cast_in(world, down));
    kb_world_destroy(world);
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewind_sees_past_poses_or_the_oldest),
        cmocka_unit_test(rewind_sees_past_rotations_but_no_dead_body),
        cmocka_unit_test(a_carried_beam_follows_and_skips_its_carrier),
        cmocka_unit_test(searches_follow_every_change),
        cmocka_unit_test(a_mesh_pairs_by_its_bounds_until_it_dies),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
