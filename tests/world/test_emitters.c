#include "world/worlds.h"

static void a_carried_beam_turns_with_its_body_and_skips_it(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_def body = kb_default_body_def();
    body.position = kb_v3(6, 1, 0);
    kb_body_id target = add_body(world, body);
    body.position = kb_v3(0, 1, 0);
    body.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), 90);
    kb_emitter_def def = kb_default_emitter_def();
    def.body = add_body(world, body);
    def.beam.origin = kb_v3(0, 0, -2);
    assert_ok(kb_world_add_beams(world, &def, 1, NULL));
    kb_paths paths;
    assert_ok(kb_world_cast_stored(world, &paths));
    uint32_t first = paths.paths[0].first;
    assert_at(paths.points[first], -2, 1, 0, 1e-5);
    assert_at(paths.points[first + 1], 5.5, 1, 0, 1e-4);
    assert_int_equal(paths.bodies[first + 1], target.index);
    kb_world_destroy(world);
}

static void beams_keep_their_indices_when_others_stop(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_emitter_def plain = kb_default_emitter_def(), defs[] = {plain, plain, plain};
    defs[1].body = add_ball(world, KB_BODY_STATIC, 1, zero, zero);
    defs[1].beam.pattern = KB_PATTERN_FAN;
    defs[1].beam.count = 3;
    kb_beam_id ids[3];
    assert_ok(kb_world_add_beams(world, defs, 3, ids));
    assert_ok(kb_world_remove_beams(world, &ids[0], 1));
    assert_ok(kb_world_kill_bodies(world, &defs[1].body, 1));
    plain.beam.range = 7;
    assert_ok(kb_world_set_beams(world, &ids[2], 1, &plain));
    assert_int_equal(kb_world_set_beams(world, &ids[0], 1, &plain), KB_STALE_ID);
    plain.beam.direction = zero;
    assert_int_equal(kb_world_set_beams(world, &ids[2], 1, &plain), KB_INVALID_ARGUMENT);

    kb_paths paths;
    assert_ok(kb_world_cast_stored(world, &paths));
    assert_memory_equal(paths.first_path, ((uint32_t[]){0, 0, 3, 4}), 4 * sizeof(uint32_t));
    assert_int_equal(paths.paths[2].point_count, 0);
    assert_at(paths.points[paths.paths[3].first + 1], 0, 0, 7, 1e-5);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_carried_beam_turns_with_its_body_and_skips_it),
        cmocka_unit_test(beams_keep_their_indices_when_others_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
