#include "scenes.h"

#include <string.h>

static void an_empty_scene_has_every_list(void **state) {
    (void)state;
    json_t *result = simulate("", 3);
    assert_json(result, "steps", "3");
    assert_json(result, "substeps", "4");
    assert_int_equal(json_string_length(value_at(result, "checksum")), 16);
    const char *const lists[] = {"bodies",    "ropes",  "beams",  "queries", "jumpers", "players",
                                 "grapplers", "lasers", "debris", "sensors", "joints"};
    for (int i = 0; i < 11; i++)
        assert_json(result, lists[i], "[]");
    json_decref(result);
}

static void shows_a_scene_as_written(void **state) {
    (void)state;
    json_t *result = simulate(
        "'bodies': [{'name': 'a\\\"\\n\xC3\xA9', 'shape': 'sphere', 'radius': 1e0, 'mass': 2, "
        "  'position': [0.1, 0, 1e-7], 'velocity': [0, 0, 3], 'rotation': [0, 0, 0, 1e200]},"
        " {'shape': 'box', 'half_extents': [1, 1, 1], 'position': [8, 0, 0], 'layer': 3.0, "
        "  'type': 'kinematic', 'velocity': [0, 0, 2], 'angular_velocity': [0, 1, 0]}],"
        "'ropes': [{'name': 'r', 'body': 1, 'anchor': [8, 4, 0], 'length': 3, 'stiffness': 20}],"
        "'beams': [{'origin': [3, 0, 0], 'direction': [1e-200, 0, 0], 'range': 6, 'reflections': "
        "1},"
        " {'name': 'carried', 'body': 1, 'direction': [0, 1, 0], 'range': 5, "
        "  'pattern': 'parallel', 'count': 3, 'width': 4}]",
        0);
    assert_json(
        result, "bodies.0",
        "{'name': 'a\\\"\\n\xC3\xA9', 'type': 'dynamic', 'alive': true, 'position': [0.1, 0, 1e-7],"
        "'rotation': [0, 0, 0, 1], 'velocity': [0, 0, 3], 'angular_velocity': [0, 0, 0], "
        "'sleeping': false}");
    assert_json(result, "bodies.1.name", "1");
    assert_json(result, "bodies.1.type", "'kinematic'");
    assert_json(result, "bodies.1.angular_velocity", "[0, 1, 0]");
    assert_json(result, "ropes.0",
                "{'name': 'r', 'attached': true, 'distance': 4, 'tension': 20, 'centrifugal': 1}");
    assert_json(result, "beams.0",
                "{'name': 0, 'paths': [{'points': [[3, 0, 0], [7, 0, 0], [5, 0, 0]], 'hits': [1], "
                "'normals': [[-1, 0, 0]], 'triangles': [null]}]}");
    assert_json(result, "beams.1.paths.2",
                "{'points': [[9, 0, 0], [9, 5, 0]], 'hits': [], 'normals': [], 'triangles': []}");
    json_decref(result);
}

static void keeps_the_order_of_mixed_queries(void **state) {
    (void)state;
    json_t *result = simulate(
        "'bodies': [{'name': 'z', 'shape': 'sphere', 'radius': 1, 'layer': 31},"
        " {'name': 'a', 'shape': 'sphere', 'radius': 1, 'position': [2, 0, 0]},"
        " {'shape': 'sphere', 'radius': 1, 'position': [4, 0, 0]}],"
        "'queries': [{'kind': 'pairs'}, {'kind': 'sphere', 'position': [1, 0, 0], 'radius': 1},"
        " {'name': 'low', 'kind': 'pairs', 'layers': [0]},"
        " {'kind': 'box', 'position': [0, 0, 0], 'half_extents': [9, 1, 1], 'layers': [31]}]",
        0);
    assert_json(result, "queries",
                "[{'name': 0, 'pairs': [['z', 'a'], ['a', 2]]}, {'name': 1, 'bodies': ['z', 'a']},"
                " {'name': 'low', 'pairs': [['a', 2]]}, {'name': 3, 'bodies': ['z']}]");
    json_decref(result);
}

static void counts_the_bodies_that_escape(void **state) {
    (void)state;
    json_t *result = simulate("'bodies': [{'shape': 'sphere', 'radius': 1, 'position': "
                              "[999990, 0, 0], 'velocity': [300, 0, 0]}],"
                              "'beams': [{'body': 0, 'direction': [1, 0, 0]}]",
                              5);
    assert_json(result, "escaped", "1");
    assert_json(result, "bodies.0.alive", "false");
    assert_json(result, "beams.0.paths",
                "[{'points': [], 'hits': [], 'normals': [], 'triangles': []}]");
    json_decref(result);
}

static void the_checksum_covers_every_list(void **state) {
    (void)state;
    const char *format =
        "'bodies': [{'shape': 'sphere', 'radius': 1, 'velocity': [%d, 0, 0]},"
        " {'shape': 'sphere', 'radius': 1, 'layer': 1}],"
        "'ropes': [{'body': 0, 'anchor': [%d, 3, 0], 'length': 3, 'stiffness': 1, 'segments': 2}],"
        "'beams': [{'origin': [%d, 9, 0], 'direction': [0, 1, 0]}],"
        "'queries': [{'kind': 'sphere', 'position': [%d, 0, 1.9], 'radius': 1},"
        " {'kind': 'pairs', 'layers': [0, %d]}]";
    json_t *results[6];
    for (int i = 0; i < 6; i++) {
        char members[1024];
        snprintf(members, sizeof members, format, i == 1, i == 2, i == 3, i == 4, i == 5);
        results[i] = simulate(members, 0);
        for (int j = 0; j < i; j++)
            assert_false(
                json_equal(value_at(results[i], "checksum"), value_at(results[j], "checksum")));
    }
    for (int i = 0; i < 6; i++)
        json_decref(results[i]);
}

static kb_scene *load_example(const char *path, kb_isa isa, kb_budget *budget) {
    kb_scene *scene = NULL;
    kb_error error;
    if (!kb_scene_load(path, &(kb_runtime){.isa = isa}, budget, &scene, &error))
        fail_msg("%s", error.text);
    return scene;
}

static uint64_t run_frames(kb_scene *scene, int frames) {
    kb_error error;
    for (int frame = 0; frame < frames; frame++)
        assert_true(kb_scene_step(scene, &error) && kb_scene_observe(scene, &error));
    return kb_scene_checksum(scene);
}

static void examples_give_the_same_bits_again_and_on_scalar(void **state) {
    (void)state;
    const char *const paths[] = {KB_SCENES "rope-curtain.json",    KB_SCENES "crowded-field.json",
                                 KB_SCENES "hall-of-mirrors.json", KB_SCENES "corridor.json",
                                 KB_SCENES "ragdolls.json",        KB_SCENES "hulls.json"};
    for (int i = 0; i < 6; i++) {
        kb_budget budget = {.limit = PLENTY};
        kb_error error;
        kb_scene *best = load_example(paths[i], KB_ISA_BEST, &budget);
        kb_scene *scalar = load_example(paths[i], KB_ISA_SCALAR, &budget);
        assert_true(kb_scene_keep_start(best, &error));
        uint64_t checksum = run_frames(scalar, 3);
        assert_int_equal(run_frames(best, 3), checksum);
        assert_int_not_equal(run_frames(best, 1), checksum);
        assert_true(kb_scene_restart(best, &error));
        assert_int_equal(run_frames(best, 3), checksum);
        assert_int_equal(kb_scene_count(best).steps, 3);
        kb_scene_destroy(best);
        kb_scene_destroy(scalar);
    }
}

static void a_rewound_beam_hits_where_the_runner_was(void **state) {
    (void)state;
    kb_budget budget = {.limit = PLENTY};
    kb_scene *scene = load_example(KB_SCENES "corridor.json", KB_ISA_BEST, &budget);
    run_frames(scene, 22);
    json_t *result = state_of(scene);
    assert_json(result, "beams.0.paths.0.hits", "['corridor']");
    assert_json(result, "beams.1.paths.0.hits", "['runner']");
    assert_json(result, "queries.0.bodies", "['corridor']");
    json_decref(result);
    kb_scene_destroy(scene);
}

static void reads_a_file_as_windows_saves_it(void **state) {
    (void)state;
    const char *text = "\xEF\xBB\xBF{\r\n\"version\": 1.0,\r\n\"substeps\": 6e0\r\n}\r\n";
    kb_budget budget = {.limit = PLENTY};
    kb_scene *scene = NULL;
    kb_error error;
    assert_true(
        kb_scene_parse("s.json", text, strlen(text), &(kb_runtime){0}, &budget, &scene, &error));
    assert_int_equal(kb_scene_count(scene).substeps, 6);
    kb_scene_destroy(scene);
}

static void keys_that_do_not_apply_have_no_effect(void **state) {
    (void)state;
    json_t *result = simulate(
        "'bodies': [{'shape': 'box', 'half_extents': [1, 1, 1], 'radius': 0, 'type': 'static', "
        "  'velocity': [3, 0, 0], 'angular_velocity': [0, 2, 0]}],"
        "'ropes': [{'body': 0, 'anchor': [0, 9, 0], 'length': 1, 'stiffness': 1, "
        "  'at_max': 'break'}],"
        "'beams': [{'origin': [4, 0, 0], 'direction': [-1, 0, 0], 'count': 3, 'spread': 40}],"
        "'queries': [{'kind': 'sphere', 'position': [2, 0, 0], 'radius': 1, "
        "  'rotation': [0, 1, 0, 1]}]",
        5);
    assert_json(result, "bodies.0.position", "[0, 0, 0]");
    assert_json(result, "bodies.0.velocity", "[0, 0, 0]");
    assert_json(result, "ropes.0.attached", "true");
    assert_json(result, "beams.0.paths",
                "[{'points': [[4, 0, 0], [1, 0, 0]], 'hits': [0], "
                "'normals': [[1, 0, 0]], 'triangles': [null]}]");
    assert_json(result, "queries.0.bodies", "[0]");
    json_decref(result);
}

static void a_negative_width_reverses_the_beams(void **state) {
    (void)state;
    json_t *result = simulate("'beams': [{'origin': [0, 0, 0], 'direction': [0, 0, 1], "
                              "  'pattern': 'parallel', 'count': 3, 'width': -8}]",
                              0);
    assert_json(result, "beams.0.paths.0.points.0", "[2, 0, 0]");
    json_decref(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_scene_has_every_list),
        cmocka_unit_test(shows_a_scene_as_written),
        cmocka_unit_test(keys_that_do_not_apply_have_no_effect),
        cmocka_unit_test(a_negative_width_reverses_the_beams),
        cmocka_unit_test(keeps_the_order_of_mixed_queries),
        cmocka_unit_test(counts_the_bodies_that_escape),
        cmocka_unit_test(the_checksum_covers_every_list),
        cmocka_unit_test(examples_give_the_same_bits_again_and_on_scalar),
        cmocka_unit_test(a_rewound_beam_hits_where_the_runner_was),
        cmocka_unit_test(reads_a_file_as_windows_saves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
