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

// Every field differs from beam to beam, and reaches its limit in some.
static kb_emitter_def varied_def(uint32_t i, kb_body_id carrier) {
    float x = (float)i;
    kb_emitter_def def = {.beam = {.origin = {x, -0.0F, 1e-40F * x},
                                   .direction = {-0.0F, 3 + x, -x}, // not of length 1
                                   .range = 0.5F * x,
                                   .reflections = i % (KB_MAX_REFLECTIONS + 1),
                                   .radius = 0.25F * x,
                                   .rays = 1 + i % KB_MAX_RAYS,
                                   .pattern = (kb_pattern)(i % 3),
                                   .count = i % 3 ? KB_MAX_RAYS - i % KB_MAX_RAYS : ~i,
                                   .spread = -x,
                                   .width = 7 - x,
                                   .layers = i * 0x9E3779B9U,
                                   .skip = KB_NO_BODY - i,
                                   .rewind = i % (KB_MAX_REWIND + 1)}};
    if (i % 2)
        def.body = carrier;
    return def;
}

static void beams_come_back_bit_for_bit(void **state) {
    (void)state;
    enum {
        COUNT = 300
    };
    kb_world *world = weightless_world(), *copy = weightless_world();
    add_ball(world, KB_BODY_STATIC, 1, zero, zero);
    kb_body_id carrier = add_ball(world, KB_BODY_STATIC, 1, kb_v3(1, 2, 3), zero);
    static kb_emitter_def defs[COUNT], got[COUNT];
    kb_beam_id ids[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) { // one at a time, so that the columns grow
        defs[i] = varied_def(i, carrier);
        assert_ok(kb_world_add_beams(world, &defs[i], 1, &ids[i]));
    }
    for (uint32_t i = 0; i < COUNT; i += 7) {
        defs[i] = varied_def(COUNT + 2 * i + 1, carrier);
        assert_ok(kb_world_set_beams(world, &ids[i], 1, &defs[i]));
    }
    for (uint32_t i = 0; i < COUNT; i += 11) { // a new beam takes the index of a removed one
        assert_ok(kb_world_remove_beams(world, &ids[i], 1));
        defs[i] = varied_def(COUNT + 2 * i, carrier);
        assert_ok(kb_world_add_beams(world, &defs[i], 1, &ids[i]));
        assert_int_equal(ids[i].index, i);
    }
    kb_paths paths;
    assert_ok(kb_world_cast_stored(world, &paths));
    assert_ok(kb_world_copy(copy, world));
    kb_world *worlds[] = {world, copy};
    for (int w = 0; w < 2; w++) {
        assert_ok(kb_world_get_beams(worlds[w], ids, COUNT, got));
        assert_memory_equal(got, defs, sizeof defs);
        kb_world_destroy(worlds[w]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_carried_beam_turns_with_its_body_and_skips_it),
        cmocka_unit_test(beams_come_back_bit_for_bit),
        cmocka_unit_test(beams_keep_their_indices_when_others_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
