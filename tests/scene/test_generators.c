#include "scenes.h"

#include <math.h>

static void a_wall_follows_the_listed_bodies(void **state) {
    (void)state;
    json_t *result = simulate(
        "'generators': [{'kind': 'wall', 'name': 'w', 'columns': 3, 'rows': 2, 'gap': 0.5, "
        " 'half_extents': [1, 0.5, 1], 'shift': 0.25, 'position': [10, 1, 2], 'body': {'type': "
        "'kinematic'}}],"
        "'bodies': [{'shape': 'sphere', 'radius': 1}],"
        "'ropes': [{'body': 0, 'anchor_body': 'w.1', 'anchor': [0, -1.5, -2], 'length': 1, "
        "'stiffness': 1}]",
        0);
    assert_int_equal(json_array_size(value_at(result, "bodies")), 7);
    assert_json(result, "bodies.1.position", "[7.5, 1.5, 2]");
    assert_json(result, "bodies.6.position", "[12.75, 2.5, 2]");
    assert_json(result, "bodies.6.name", "'w.5'");
    assert_json(result, "bodies.6.type", "'kinematic'");
    assert_json(result, "ropes.0.distance", "10");
    json_decref(result);
}

static void a_curtain_starts_with_its_ropes_at_rest(void **state) {
    (void)state;
    json_t *result = simulate("'generators': [{'kind': 'field', 'count': 2}, {'kind': 'curtain', "
                              "'count': 500, 'name': 'c', 'rope': {'length': 3, 'stiffness': 5}}],"
                              "'beams': [{'body': 'c.499', 'direction': [1, 0, 0]}]",
                              0);
    for (size_t i = 0; i < 500; i++)
        assert_true(fabs(number_at(json_array_get(value_at(result, "ropes"), i), "distance") - 3) <
                    1e-5);
    assert_json(result, "beams.0.paths.0.points.0.0", "124.75");
    json_decref(result);
}

static void a_room_keeps_a_spray_in(void **state) {
    (void)state;
    json_t *result = simulate("'generators': [{'kind': 'room', 'half_extents': [6, 2, 4], "
                              "'mirrors': 5, 'position': [0, 7, 0]},"
                              " {'kind': 'spray', 'count': 50, 'position': [0, 7, 0], 'radius': 1,"
                              "  'beam': {'range': 900, 'reflections': 9}}]",
                              1);
    assert_json(result, "bodies.10.type", "'static'");
    for (size_t i = 0; i < 50; i++) {
        json_t *path = value_at(json_array_get(value_at(result, "beams"), i), "paths.0");
        assert_int_equal(json_array_size(value_at(path, "hits")), 10);
        assert_int_equal(json_array_size(value_at(path, "normals")), 10);
        assert_json(path, "triangles.9", "null");
        assert_true(fabs(number_at(path, "points.10.0")) < 6.001);
        assert_true(fabs(number_at(path, "points.10.1") - 7) < 2.001);
        assert_true(fabs(number_at(path, "points.10.2")) < 4.001);
    }
    json_decref(result);
}

static void a_field_depends_on_its_seed_alone(void **state) {
    (void)state;
    json_t *result = simulate("'generators': [{'kind': 'field', 'count': 0},"
                              " {'kind': 'field', 'count': 8, 'seed': 4, 'position': [50, 0, 0]},"
                              " {'kind': 'field', 'count': 8, 'seed': 4},"
                              " {'kind': 'field', 'count': 8, 'seed': 5}]",
                              0);
    json_t *velocity = value_at(result, "bodies.7.velocity");
    assert_true(json_equal(velocity, value_at(result, "bodies.15.velocity")));
    assert_false(json_equal(velocity, value_at(result, "bodies.23.velocity")));
    assert_true(fabs(number_at(result, "bodies.7.position.0") - 50) <= 2);
    json_decref(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wall_follows_the_listed_bodies),
        cmocka_unit_test(a_curtain_starts_with_its_ropes_at_rest),
        cmocka_unit_test(a_room_keeps_a_spray_in),
        cmocka_unit_test(a_field_depends_on_its_seed_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
