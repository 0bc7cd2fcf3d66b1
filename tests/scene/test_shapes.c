// Shapes, joints, sensors and sweeps, from a scene's keys to its state file.
#include "scenes.h"

#include <math.h>

// A cube of side 2 whose centre is at x = 3.
#define CUBE                                                                                       \
    "'shape': 'hull', 'points': [[2, -1, -1], [2, -1, 1], [2, 1, -1], [2, 1, 1], [4, -1, -1], "    \
    "[4, -1, 1], [4, 1, -1], [4, 1, 1], [3, 0, 0], [4, 1, 1]]"
#define BALL "'shape': 'sphere', 'radius': 0.5"
#define FLOOR "'shape': 'box', 'half_extents': [9, 1, 9], 'position': [0, -1, 0], 'type': 'static'"

static void assert_about(json_t *state, const char *path, double expected, double tolerance) {
    double value = number_at(state, path);
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%s is %g, not %g", path, value, expected);
}

static kb_scene *load(const char *members, kb_budget *budget) {
    kb_error error;
    kb_scene *scene = try_scene(members, budget, &error);
    if (!scene)
        fail_msg("%s", error.text);
    return scene;
}

static void each_shape_is_where_its_keys_put_it(void **state) {
    (void)state;
    json_t *result =
        simulate("'bodies': [{'shape': 'capsule', 'radius': 0.5, 'half_height': 2, 'rotation': [0, "
                 "0, 1, 1]},"
                 " {" CUBE ", 'position': [0, 10, 0], 'rotation': [0, 1, 0, 0]},"
                 " {'shape': 'compound', 'position': [0, 20, 0], 'parts': [{" CUBE "},"
                 "  {'shape': 'box', 'half_extents': [0.5, 2, 1], 'position': [7, 0, 0], "
                 "   'rotation': [0, 0, 1, 1]}]}],"
                 "'beams': [{'origin': [20, 0, 0], 'direction': [-1, 0, 0]},"
                 " {'origin': [20, 10, 0], 'direction': [-1, 0, 0]},"
                 " {'origin': [20, 20, 0], 'direction': [-1, 0, 0]}]",
                 0);
    assert_about(result, "beams.0.paths.0.points.1.0", 2.5, 1e-4);
    assert_about(result, "beams.1.paths.0.points.1.0", -2, 1e-4);
    assert_about(result, "beams.2.paths.0.points.1.0", 9, 1e-4);
    assert_about(result, "bodies.1.position.0", 0, 1e-5);
    assert_about(result, "bodies.1.centre_of_mass.0", -3, 1e-5);
    assert_about(result, "bodies.2.centre_of_mass.0", 5, 1e-5);
    json_decref(result);
}

static void equal_hulls_and_compounds_are_made_once(void **state) {
    (void)state;
#define PARTS(x) "'shape': 'compound', 'parts': [{" CUBE "}, {" BALL ", 'position': [" x ", 0, 0]}]"
#define ROCK "'shape': 'hull', 'file': 'rock.obj'"
    kb_budget budget = {.limit = PLENTY};
    kb_scene *scene = load(
        "'bodies': [{" CUBE "}, {" CUBE ", 'mass': 2}, {" PARTS("1") "}, {" PARTS("1") "}, {" PARTS(
            "2") "}, {" ROCK "}],"
                 "'generators': [{'kind': 'field', 'count': 50, 'body': {" CUBE "}},"
                 " {'kind': 'wall', 'columns': 2, 'rows': 1, 'half_extents': [1, 1, 1], 'body': "
                 "{" ROCK "}}],"
                 "'queries': [{'kind': 'sweep', " CUBE
                 ", 'position': [0, 0, 0], 'direction': [1, 0, 0]}]",
        &budget);
    assert_int_equal(kb_scene_count(scene).geometries, 4);
    const kb_geometry *const *geometry = kb_world_body_columns(kb_view_scene(scene).world).geometry;
    assert_ptr_equal(geometry[0], geometry[1]);
    assert_ptr_equal(geometry[0], geometry[55]);
    assert_ptr_equal(geometry[2], geometry[3]);
    assert_ptr_not_equal(geometry[2], geometry[4]);
    assert_ptr_equal(geometry[5], geometry[57]);
    kb_scene_destroy(scene);
    assert_int_equal(budget.used, 0);
}

static void ropes_and_beams_default_to_the_centre_of_mass(void **state) {
    (void)state;
    json_t *result = simulate(
        "'bodies': [{" CUBE "}, {" CUBE ", 'position': [0, 7, 0]}],"
        "'generators': [{'kind': 'curtain', 'count': 1, 'position': [0, 0, 50], 'swing': 0, "
        "  'rope': {'length': 5, 'stiffness': 1}, 'body': {" CUBE "}}],"
        "'ropes': [{'body': 0, 'anchor_body': 1, 'length': 1, 'stiffness': 1},"
        " {'body': 0, 'body_anchor': [0, 0, 0], 'anchor': [0, 4, 0], 'length': 1, 'stiffness': 1}],"
        "'beams': [{'body': 0, 'direction': [0, 0, 1]}]",
        0);
    assert_about(result, "ropes.0.distance", 7, 1e-5);
    assert_about(result, "ropes.1.distance", 4, 1e-5);
    assert_about(result, "ropes.2.distance", 5, 1e-5);
    assert_about(result, "bodies.2.centre_of_mass.0", 0, 1e-5);
    assert_about(result, "beams.0.paths.0.points.0.0", 3, 1e-5);
    json_decref(result);
}

static void a_hull_aims_from_its_centre_of_mass(void **state) {
    (void)state;
    json_t *result =
        simulate("'gravity': [0, 0, 0], 'bodies': [{" CUBE "}, {" BALL
                 ", 'position': [3, 0, 9], 'type': 'static'}],"
                 "'players': [{'body': 0}], 'lasers': [{'body': 0}], 'grapplers': [{'body': 0, "
                 "'style': 'playable'}],"
                 "'events': [{'step': 0, 'action': 'aim', 'target': 0, 'at': [3, 0, 9]},"
                 " {'step': 0, 'action': 'press', 'target': 0, 'button': 'fire'},"
                 " {'step': 0, 'action': 'press', 'target': 0, 'button': 'hook'}]",
                 2);
    assert_json(result, "lasers.0.paths.0.hits.0", "1");
    assert_json(result, "grapplers.0.anchor_body", "1");
    json_decref(result);
}

static void the_keys_of_motion_reach_the_world(void **state) {
    (void)state;
    json_t *result = simulate(
        "'gravity': [0, 0, 0], 'bodies': ["
        " {" BALL ", 'velocity': [0, 0, 1], 'angular_velocity': [1, 0, 0], 'linear_damping': 1},"
        " {" BALL ", 'position': [5, 0, 0], 'velocity': [0, 0, 1], 'angular_velocity': [1, 0, 0], "
        "  'angular_damping': 1},"
        " {" BALL ", 'position': [9, 0, 0], 'angular_velocity': [1, 2, 3], "
        "  'lock_rotation': [true, false, true]},"
        " {'shape': 'mesh', 'file': 'corridor.obj', 'position': [0, 50, 0], 'type': 'kinematic', "
        "  'velocity': [2, 0, 0]}]",
        50);
    assert_about(result, "bodies.0.velocity.2", exp(-1), 0.01);
    assert_about(result, "bodies.0.angular_velocity.0", 1, 1e-4);
    assert_about(result, "bodies.1.velocity.2", 1, 1e-4);
    assert_about(result, "bodies.1.angular_velocity.0", exp(-1), 0.01);
    assert_json(result, "bodies.2.angular_velocity", "[0, 2, 0]");
    assert_about(result, "bodies.3.position.0", 2, 1e-4);
    json_decref(result);
}

static double speed_after(const char *settings, const char *ball, const char *axis) {
    char members[512];
    snprintf(members, sizeof members,
             "%s'bodies': [{" BALL ", 'position': [0, 0.51, 0], %s}, {" FLOOR "}]", settings, ball);
    json_t *result = simulate(members, 40);
    double speed = number_at(result, axis);
    json_decref(result);
    return speed;
}

static void the_keys_of_contacts_reach_the_world(void **state) {
    (void)state;
    const char *slow = "'velocity': [0, -0.5, 0], 'restitution': 1, 'gravity_scale': 0";
    const char *up = "bodies.0.velocity.1", *along = "bodies.0.velocity.0";
    assert_true(speed_after("", slow, up) < 0.05);
    assert_true(speed_after("'bounce_threshold': 0.3, ", slow, up) > 0.45);
    assert_true(speed_after("'bounce_threshold': 0, ", slow, up) > 0.45);
    assert_true(speed_after("", "'collides_with': [0]", up) > -0.1);
    assert_true(speed_after("", "'collides_with': [1, 31]", up) < -7);
    assert_true(speed_after("", "'collides_with': []", up) < -7);
    assert_true(speed_after("", "'velocity': [1, 0, 0]", along) > 0.7);
    assert_true(speed_after("", "'velocity': [1, 0, 0], 'rolling_resistance': 0.3", along) < 0.4);
}

static void sensors_list_what_comes_stays_and_goes(void **state) {
    (void)state;
    // The runner moves 1 m in a step, and touches the gate at x = 2 and at x = 3.
    const char *members =
        "'gravity': [0, 0, 0], 'bodies': ["
        " {'name': 'far', " BALL ", 'position': [0, 9, 0], 'sensor': true},"
        " {'name': 'runner', " BALL ", 'velocity': [50, 0, 0]},"
        " {'name': 'gate', 'shape': 'box', 'half_extents': [0.5, 3, 1], 'position': [2.5, 0, 0], "
        "  'type': 'static', 'sensor': true},"
        " {" BALL ", 'position': [2.5, 2, 0]}]";
    const char *const gate[] = {
        "{'name': 'gate', 'bodies': [3], 'began': [3], 'ended': []}",
        "{'name': 'gate', 'bodies': ['runner', 3], 'began': ['runner'], 'ended': []}",
        "{'name': 'gate', 'bodies': ['runner', 3], 'began': [], 'ended': []}",
        "{'name': 'gate', 'bodies': [3], 'began': [], 'ended': ['runner']}"};
    for (uint32_t steps = 1; steps <= 4; steps++) {
        json_t *result = simulate(members, steps);
        assert_json(result, "sensors.0", "{'name': 'far', 'bodies': [], 'began': [], 'ended': []}");
        assert_json(result, "sensors.1", gate[steps - 1]);
        json_decref(result);
    }
}

static void joints_show_their_position_and_force(void **state) {
    (void)state;
    json_t *result = simulate(
        "'gravity': [0, -10, 0], 'contacts': false, 'bodies': [{" BALL "}, {" BALL ", 'mass': 2}, "
        " {" BALL ", 'mass': 3}, {" CUBE "}, {" BALL ", 'linear_damping': 9}, {" BALL "}],"
        "'joints': ["
        " {'name': 'wheel', 'kind': 'hinge', 'body': 0, 'anchor': [0, 0, 0], 'axis': [0, 0, 9], "
        "  'motor_speed': 1, 'motor_torque': 100},"
        " {'kind': 'slider', 'body': 1, 'axis': [0, 1, 0], 'limits': [-0.25, 1]},"
        " {'kind': 'fixed', 'body': 2},"
        " {'kind': 'distance', 'body': 3, 'anchor': [3, 4, 0], 'limits': [-1, 0.5]},"
        " {'kind': 'ball', 'body': 4, 'anchor': [1, 0, 0], 'cone': 20},"
        " {'kind': 'slider', 'body': 5, 'other': 2, 'axis': [1, 0, 0], 'motor_speed': -0.01, "
        "  'motor_force': 50}]",
        100);
    assert_json(result, "joints.0.name", "'wheel'");
    assert_json(result, "joints.0.kind", "'hinge'");
    assert_about(result, "joints.0.angle", 114.6, 1);
    assert_about(result, "joints.1.travel", -0.25, 0.005);
    assert_about(result, "joints.1.force", 20, 0.2);
    assert_about(result, "joints.2.force_vector.1", 40, 0.4);
    assert_about(result, "joints.3.travel", 0.5, 0.005);
    assert_about(result, "bodies.3.centre_of_mass.0", 3, 0.005);
    assert_about(result, "joints.4.swing", 20, 0.5);
    assert_about(result, "joints.4.gap", 0, 0.005);
    assert_about(result, "joints.5.travel", -0.02, 0.002);
    json_decref(result);
}

static void a_joint_holds_a_block_once_it_is_hit(void **state) {
    (void)state;
    const char *members =
        "'bodies': [{" BALL ", 'hp': 100}],"
        "'joints': [{'kind': 'distance', 'body': 0, 'anchor': [0, 1, 0], 'limits': [0, 1]}],"
        "'events': [{'step': 20, 'action': 'blast', 'position': [0, 1, 0], 'radius': 2, "
        "  'impulse': 0.1}]";
    for (uint32_t hit = 0; hit <= 1; hit++) {
        json_t *result = simulate(members, hit ? 100 : 20);
        assert_about(result, "bodies.0.position.1", -(double)hit, 0.01);
        json_decref(result);
    }
}

static void sweeps_keep_their_place_among_the_queries(void **state) {
    (void)state;
#define SWEEP "'kind': 'sweep', 'position': [0, 0, 0], 'direction': [2, 0, 0], "
    json_t *result = simulate(
        "'bodies': [{'name': 'near', " BALL ", 'position': [10, 0, 0], 'layer': 1},"
        " {" BALL ", 'position': [20, 0, 0]}],"
        "'queries': [{" SWEEP CUBE "}, {'kind': 'pairs'},"
        " {'kind': 'capsule', 'radius': 0.1, 'half_height': 5, 'position': [15, 0, 0], "
        "  'rotation': [0, 0, 1, 1]},"
        " {" SWEEP BALL ", 'skip': 'near'}, {" SWEEP BALL ", 'layers': [0], 'range': 7},"
        " {'kind': 'hull', 'file': 'rock.obj', 'position': [20, 0.6, 0]},"
        " {" SWEEP "'shape': 'capsule', 'radius': 1, 'half_height': 2, 'rotation': [0, 0, 1, 1]},"
        " {'kind': 'sweep', " BALL
        ", 'position': [0, 0.98, 0], 'direction': [1, 0, 0], 'slop': 0.05}]",
        0);
    assert_json(result, "queries.0.hit", "'near'");
    assert_about(result, "queries.0.distance", 5.5, 1e-3);
    assert_about(result, "queries.0.point.0", 9.5, 1e-3);
    assert_about(result, "queries.0.normal.0", -1, 1e-3);
    assert_json(result, "queries.1.pairs", "[]");
    assert_json(result, "queries.2.bodies", "['near', 1]");
    assert_json(result, "queries.3.hit", "1");
    assert_json(result, "queries.4",
                "{'name': 4, 'hit': null, 'distance': 7, 'point': null, 'normal': null, "
                "'triangle': null}");
    assert_json(result, "queries.5.bodies", "[1]");
    assert_about(result, "queries.6.distance", 6.5, 1e-3);
    assert_json(result, "queries.7.hit", "null");
    json_decref(result);
}

static void the_checksum_covers_sweeps(void **state) {
    (void)state;
    json_t *near = simulate("'queries': [{" SWEEP BALL ", 'range': 1}]", 0);
    json_t *far = simulate("'queries': [{" SWEEP BALL ", 'range': 2}]", 0);
    assert_false(json_equal(value_at(near, "checksum"), value_at(far, "checksum")));
    json_decref(near);
    json_decref(far);
}

static void keys_that_the_first_release_ignored_give_warnings(void **state) {
    (void)state;
    kb_budget budget = {.limit = PLENTY};
    kb_scene *scene =
        load("'bodies': [{" BALL ", 'half_extents': 'any'}, {" BALL ", 'half_extents': [1, 1, 1]},"
             " {'shape': 'box', 'half_extents': [1, 1, 1], 'file': 'absent.obj'},"
             " {'shape': 'mesh', 'file': 'corridor.obj', 'radius': 1, 'velocity': [1, 0, 0]}],"
             "'beams': [{'origin': [0, 0, 0], 'direction': [1, 0, 0], 'spread': 9}],"
             "'queries': [{'kind': 'pairs', 'position': [0, 0, 0]}]",
             &budget);
    const char *const expected[] = {
        ("test.json: bodies[0].half_extents: applies only where \"shape\" is \"box\", so it is "
         "ignored (2 places in all)"),
        "bodies[2].file: ",
        "bodies[3].radius: ",
        "bodies[3].velocity: ",
        "beams[0].spread: ",
        "queries[0].position: "};
    const kb_scene_warnings *warnings = kb_warnings_of_scene(scene);
    assert_int_equal(warnings->count, 6);
    for (uint32_t i = 0; i < 6; i++)
        assert_holds(warnings->lines[i].text, expected[i]);
    kb_scene_destroy(scene);
}

static json_t *play_example(const char *path, uint32_t steps) {
    kb_budget budget = {.limit = PLENTY};
    kb_scene *scene = NULL;
    kb_error error;
    bool fine = kb_scene_load(path, &(kb_runtime){0}, &budget, &scene, &error);
    for (uint32_t step = 0; fine && step < steps; step++)
        fine = kb_scene_step(scene, &error);
    if (!fine || !kb_scene_observe(scene, &error))
        fail_msg("%s", error.text);
    json_t *result = state_of(scene);
    kb_scene_destroy(scene);
    return result;
}

static void the_ragdolls_stay_whole_and_fall_asleep(void **state) {
    (void)state;
    json_t *result = play_example(KB_SCENES "ragdolls.json", 400);
    json_t *bodies = value_at(result, "bodies"), *joints = value_at(result, "joints");
    for (size_t i = 3; i < json_array_size(bodies); i++) {
        assert_json(json_array_get(bodies, i), "sleeping", "true");
        assert_true(number_at(json_array_get(bodies, i), "position.1") > 0.03);
    }
    assert_int_equal(json_array_size(joints), 33);
    for (size_t i = 0; i < json_array_size(joints); i++)
        assert_about(json_array_get(joints, i), "gap", 0, 0.01);
    assert_true(json_array_size(value_at(result, "sensors.0.bodies")) > 0);
    json_decref(result);
}

static void the_hulls_stay_in_their_bowl(void **state) {
    (void)state;
    json_t *result = play_example(KB_SCENES "hulls.json", 200);
    json_t *bodies = value_at(result, "bodies");
    for (size_t i = 3; i < json_array_size(bodies); i++) {
        json_t *centre = value_at(json_array_get(bodies, i), "centre_of_mass");
        double radius = hypot(number_at(centre, "0"), number_at(centre, "2"));
        // The side of the bowl rises by more than 0.9 for each metre past its floor.
        assert_true(number_at(centre, "1") > 0.05 + 0.9 * fmax(0, radius - 2));
    }
    assert_false(json_is_null(value_at(result, "queries.0.hit")));
    json_decref(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_is_where_its_keys_put_it),
        cmocka_unit_test(equal_hulls_and_compounds_are_made_once),
        cmocka_unit_test(ropes_and_beams_default_to_the_centre_of_mass),
        cmocka_unit_test(a_hull_aims_from_its_centre_of_mass),
        cmocka_unit_test(the_keys_of_motion_reach_the_world),
        cmocka_unit_test(the_keys_of_contacts_reach_the_world),
        cmocka_unit_test(sensors_list_what_comes_stays_and_goes),
        cmocka_unit_test(joints_show_their_position_and_force),
        cmocka_unit_test(a_joint_holds_a_block_once_it_is_hit),
        cmocka_unit_test(sweeps_keep_their_place_among_the_queries),
        cmocka_unit_test(the_checksum_covers_sweeps),
        cmocka_unit_test(keys_that_the_first_release_ignored_give_warnings),
        cmocka_unit_test(the_ragdolls_stay_whole_and_fall_asleep),
        cmocka_unit_test(the_hulls_stay_in_their_bowl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
