#include "scenes.h"

#include <stdlib.h>
#include <string.h>

#define BALL(keys) "'bodies': [{'name': 'ball', 'shape': 'sphere', 'radius': 1" keys "}]"
#define ROPE(keys) BALL("") ", 'ropes': [{'anchor': [0, 3, 0], 'length': 3" keys "}]"
#define TIED(keys) ROPE(", 'body': 'ball', 'stiffness': 10" keys)
#define BEAM(keys) "'beams': [{'origin': [0, 0, 0], 'direction': [1, 0, 0]" keys "}]"
#define GENERATOR(keys) "'generators': [{" keys "}]"
#define EVENT(keys) "'events': [{'step': 0, " keys "}]"
#define GRAPPLER(keys) BALL("") ", 'grapplers': [{'body': 0, " keys "}]"
#define BODY(keys) "'bodies': [{" keys "}]"
#define HULL(points) BODY("'shape': 'hull', 'points': [" points "]")
#define TETRAHEDRON "[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]"
#define PARTS(parts) BODY("'shape': 'compound', 'parts': [" parts "]")
#define MESH(keys) BODY("'shape': 'mesh', 'file': 'corridor.obj', " keys)
#define QUERY(keys) "'queries': [{'position': [0, 0, 0], " keys "}]"
#define SWEEP(keys) QUERY("'kind': 'sweep', 'shape': 'sphere', 'radius': 1" keys)
#define JOINT(keys)                                                                                \
    BALL("}, {'shape': 'sphere', 'radius': 1, 'type': 'static'}, {'shape': 'sphere', 'radius': "   \
         "1, 'type': 'static'")                                                                    \
    ", 'joints': [{" keys "}]"
#define HINGE(keys) JOINT("'kind': 'hinge', 'body': 0, 'anchor': [0, 0, 0]" keys)
#define CHECK(cases) check_refusals(cases, sizeof(cases) / sizeof *(cases))

typedef struct refusal {
    const char *members, *says;
} refusal;

// The budget is small, so a limit that was met only after allocating would give another error.
static void check_refusals(const refusal *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        kb_budget budget = {.limit = 1 << 24};
        kb_error error;
        if (try_scene(cases[i].members, &budget, &error))
            fail_msg("accepted: %s", cases[i].members);
        assert_holds(error.text, "test.json: ");
        assert_holds(error.text, cases[i].says);
        assert_null(strchr(error.text, '\n'));
        assert_int_equal(budget.used, 0);
    }
}

static void refuses_bad_keys(void **state) {
    (void)state;
    const refusal cases[] = {
        {"'gravty': [0, 0, 0]", "gravty: unknown key; did you mean \"gravity\"?"},
        {"'dt': NaN", "JSON has no NaN or Infinity"},
        {"'bodys': []", "bodys: unknown key; did you mean \"bodies\"?"},
        {"'body': []", "body: unknown key; did you mean \"bodies\"?"},
        {"'query': []", "query: unknown key; did you mean \"queries\"?"},
        {"'MaxAngularSped': 1", "did you mean \"max_angular_speed\"?"},
        {BALL(", 'start_position': 1"), "did you mean \"position\"?"},
        {BALL(", 'angularVel': 1"), "did you mean \"angular_velocity\"?"},
        {"'bodies': [{'shpae': 'box'}]", "bodies[0].shpae: unknown key; did you mean \"shape\"?"},
        {BALL(", 'mas\\n': 1"), "bodies[0].mas?: unknown key; did you mean \"mass\"?"},
        {BALL(",\n'radius': 2"), "line 2, column 8: duplicate object key"},
        {"'bodies': [{'radius': 1}]", "bodies[0].shape: this key is required"},
        {"'bodies': [{'shape': 'box', 'radius': 1}]",
         "bodies[0].half_extents: this key is required"},
        {BEAM(", 'pattern': 'parallel', 'count': 2"), "beams[0].width: this key is required"},
        {"'beams': [{'direction': [1, 0, 0]}]", "beams[0].origin: this key is required"},
        {GENERATOR("'kind': 'field', 'count': 1, 'body': {'layr': 1}"),
         "generators[0].body.layr: unknown"},
    };
    CHECK(cases);
}

static void refuses_bad_rules(void **state) {
    (void)state;
    const refusal cases[] = {
        {BALL(", 'friction': -1"), "bodies[0].friction: must be 0 or more"},
        {BALL(", 'restitution': 1.5"), "bodies[0].restitution: 1.5 is past the limit of 1"},
        {BALL(", 'planar': 1"), "bodies[0].planar: must be true or false"},
        {BALL(", 'hp': 0"), "bodies[0].hp: must be positive"},
        {BALL(", 'core': true"), "bodies[0].core: a core is a block"},
        {BALL(", 'hp': 1, 'shield': 1"), "bodies[0].shield: applies only where"},
        {BEAM(", 'damage': -1"), "beams[0].damage: must be 0 or more"},
        {"'hammer': {'impulse': 3e38}", "hammer.impulse: 3e+38 is past the limit"},
        {"'substeps': 4, " BALL(", 'hp': 1") ", 'ropes': [{'body': 0, 'anchor': [0, 3, 0], "
                                             "'length': 3, 'stiffness': 90000}]",
         "ropes[0] stable: it needs 17 substeps"},
        {"'hype': 6", "hype: 6 is past the limit of 5"},
        {"'jump': {'high_tick': 1}", "jump.high_tick: unknown key; did you mean \"high_ticks\"?"},
        {"'jumpers': [{'name': 'j'}, {'name': 'j'}]", "jumpers[1].name: duplicate name"},
        {BALL(", 'hp': 1") ", 'players': [{'body': 0}]", "a block cannot be a player"},
        {BALL("") ", 'players': [{'body': 0}, {'body': 0}]", "players[1].body: that body is a"},
        {BALL("") ", 'lasers': [{'body': 0}]", "lasers[0].body: only a player"},
        {GRAPPLER("'style': 'aimed', 'retract_speed': 1"), "retract_speed: applies only where"},
        {GRAPPLER("'style': 'playable', 'length': 1"), "grapplers[0].length: applies only where"},
        {GRAPPLER("'style': 'playable'") ", 'substeps': 2", "grapplers[0] stable: it needs 12"},
        {"'events': [{'step': -1, 'action': 'beat'}]", "events[0].step: must be 0 or more"},
        {EVENT("'action': 'blast', 'position': [0, 0, 0], 'radius': 1"), "impulse: this key is"},
        {EVENT("'action': 'beat'"), "events[0].action: a beat needs"},
        {"'jumpers': [{'name': 'jo'}], " EVENT(
             "'action': 'press', 'target': 'j', 'button': 'jump'"),
         "events[0].target: no jumper is named \"j\"; did you mean \"jo\"?"},
        {GRAPPLER("'style': 'aimed'") ", " EVENT(
             "'action': 'press', 'target': 0, 'button': 'fire'"),
         "events[0].target: this event needs a body that has a laser"},
        {GRAPPLER("'style': 'aimed'") ", " EVENT("'action': 'aim', 'target': 0"), "an aim needs"},
        {"'level': {'file': 'absent.json'}", "level.file: "},
        {"'game': {'tempo': 90}", "game.tempo: applies only in a scene with a \"level\""},
        {"'game': 3", "game: must be an object, not a number"},
        {"'level': {'file': '../levels/e1.json'}, 'game': {'tempo': -1}",
         "test.json: game.tempo: must be positive, not -1"},
        {"'level': {'file': '../levels/e1.json', 'bot': 1}",
         "level.bot: must be true, false or an object"},
        {"'level': {'file': '../levels/e1.json', 'bot': {'pause': -1}}",
         "level.bot.pause: must be 0 or more"},
        {"'bodies': [{'shape': 'sphere', 'radius': 1}], 'grapplers': [{'body': 0, 'style': "
         "'instant', 'clamps': true}]",
         "grapplers[0].clamps: needs a \"break_length\""},
        {"'level': {'file': 'a.json'}, 'hype': 1", "hype: does not go with \"level\""},
    };
    CHECK(cases);
}

static void refuses_bad_values(void **state) {
    (void)state;
    const refusal cases[] = {
        {"'bodies': {}", "bodies: must be a list, not an object"},
        {"'bodies': [3]", "bodies[0]: must be an object, not a number"},
        {"'dt': '0.1'", "dt: must be a number, not a string"},
        {"'dt': 0", "dt: must be positive"},
        {"'dt': 1e999", "line 1, column"},
        {"'substeps': 2.5", "substeps: must be a whole number"},
        {"'gravity': [0, 1]", "gravity: must be a list of 3 numbers"},
        {"'gravity': [0, null, 0]", "gravity[1]: must be a number, not null"},
        {BALL(", 'mass': 1e39"), "mass: 1e+39 is too large"},
        {BALL(", 'mass': 1e-50"), "mass: 1e-50 is too small"},
        {BALL(", 'type': 'Static'"),
         "must be \"dynamic\", \"kinematic\" or \"static\", not \"Static\""},
        {BALL(", 'rotation': [0, 0, 0, 0]"), "rotation: must not be all zeros"},
        {"'bodies': [{'shape': ''}]",
         "must be \"sphere\", \"box\", \"mesh\", \"capsule\", \"hull\" or \"compound\""},
        {"'bodies': [{'shape': 'box', 'half_extents': [1, 0, 1]}]",
         "half_extents[1]: must be positive"},
        {TIED(", 'pushes': 1"), "pushes: must be true or false"},
        {TIED(", 'damping': -1"), "damping: must be 0 or more"},
        {BEAM(", 'reflections': -1"), "reflections: must be 0 or more"},
        {BEAM(", 'layers': [0, 32]"), "layers[1]: 32 is past the limit of 31"},
    };
    CHECK(cases);
}

static void refuses_bad_references(void **state) {
    (void)state;
    const refusal cases[] = {
        {ROPE(", 'body': 'bal\\n'"), "body: no body is named \"bal?\"; did you mean \"ball\"?"},
        {ROPE(", 'body': 1"), "ropes[0].body: no body has the index 1"},
        {BEAM(", 'body': 'x'"), "beams[0].body: no body is named \"x\""},
        {TIED(", 'anchor_body': 0"), "cannot tie a body to itself"},
        {BALL("}, {'name': 'ball', 'shape': 'sphere', 'radius': 2"),
         "bodies[1].name: duplicate name \"ball\": bodies[0]"},
        {"'bodies': [{'shape': 'mesh', 'file': 'none.obj'}]", "none.obj: cannot read"},
        {"'bodies': [{'shape': 'mesh', 'file': '.'}]", "not a regular file"},
        {"'bodies': [{'shape': 'mesh', 'file': 'corridor.obj', 'type': 'dynamic'}]",
         "always static"},
    };
    CHECK(cases);
}

static void refuses_bad_shapes(void **state) {
    (void)state;
    const refusal cases[] = {
        {BODY("'shape': 'capsule', 'radius': 1"), "bodies[0].half_height: this key is required"},
        {BODY("'shape': 'capsule', 'radius': 1, 'half_height': -1"), "half_height: must be 0 or"},
        {BODY("'shape': 'capsule', 'radius': 6e5, 'half_height': 6e5"),
         "half_height: the shape reaches past"},
        {BODY("'shape': 'mesh'"), "bodies[0].file: this key is required"},
        {BODY("'shape': 'hull'"), "bodies[0].points: this key is required without \"file\""},
        {BODY("'shape': 'hull', 'points': [], 'file': 'rock.obj'"),
         "file: a hull takes \"points\" or"},
        {BODY("'shape': 'hull', 'file': 'none.obj'"), "none.obj: cannot read"},
        {BODY("'shape': 'hull', 'file': 'swing.json'"), "swing.json: not glTF 2"},
        {BODY("'shape': 'hull', 'file': '../README.md'"),
         "README.md: a hull needs at least 4 points"},
        {HULL(""), "bodies[0].points: a hull needs at least 4 points, and this has 0"},
        {HULL("[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]"), "points: the points are flat"},
        {HULL("[1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]"), "points: the points are flat"},
        {HULL("0, 0, 0"), "points[0]: must be a list of 3 numbers, not a number"},
        {HULL(TETRAHEDRON ", [0, 2e6, 0]"), "points[4][1]: 2000000 is past the limit"},
        {BODY("'shape': 'hull', 'points': [" TETRAHEDRON "], 'position': [1e6, 0, 0]"),
         "position: puts the centre of mass past"},
        {PARTS(""), "bodies[0].parts: must not be empty"},
        {PARTS("{'shape': 'compound'}"),
         "parts[0].shape: must be \"sphere\", \"box\", \"capsule\" or \"hull\""},
        {PARTS("{'shape': 'sphere', 'radius': 1, 'mass': 1}"), "parts[0].mass: unknown key"},
        {GENERATOR("'kind': 'field', 'count': 1, 'body': {'shape': 'compound', 'parts': [{'shape': "
                   "'hull', 'points': [[0, 0, null]]}]}"),
         "generators[0].body.parts[0].points[0][2]: must be a number"},
        {GENERATOR("'kind': 'field', 'count': 1, 'body': {'shape': 'mesh'}"),
         "body.shape: must be"},
        {MESH("'type': 'kinematic', 'hp': 1"), "hp: a kinematic block becomes dynamic"},
        {BALL(", 'lock_rotation': true"), "lock_rotation: must be a list of 3 booleans, not true"},
        {BALL(", 'lock_rotation': [1, 0, 0]"), "lock_rotation[0]: must be true or false"},
        {BALL(", 'collides_with': [32]"), "collides_with[0]: 32 is past the limit of 31"},
        {BALL(", 'linear_damping': -1"), "linear_damping: must be 0 or more"},
        {"'bounce_threshold': -1", "bounce_threshold: must be 0 or more"},
        {SWEEP(""), "queries[0].direction: this key is required"},
        {SWEEP(", 'direction': [0, 0, 0]"), "direction: must not be all zeros"},
        {SWEEP(", 'direction': [1, 0, 0], 'skip': 'me'"), "skip: no body is named"},
        {QUERY("'kind': 'sweep', 'direction': [1, 0, 0]"), "shape: this key is required"},
    };
    CHECK(cases);
}

// The first release accepted none of these, so none needs to be let through with a warning.
static void refuses_keys_of_other_shapes(void **state) {
    (void)state;
    const refusal cases[] = {
        {BALL(", 'half_height': 1"),
         "bodies[0].half_height: applies only where \"shape\" is \"capsule\""},
        {BALL(", 'points': []"), "bodies[0].points: applies only"},
        {BALL(", 'parts': []"), "bodies[0].parts: applies only"},
        {BODY("'shape': 'capsule', 'half_extents': [1, 1, 1]"), "half_extents: applies only"},
        {BODY("'shape': 'compound', 'file': 'rock.obj'"), "file: applies only"},
        {BODY("'shape': 'hull', 'radius': 1"), "radius: applies only"},
        {MESH("'linear_damping': 1"), "linear_damping: does not apply to a mesh"},
        {PARTS("{'shape': 'box', 'radius': 1}"), "parts[0].radius: applies only"},
        {SWEEP(", 'half_extents': [1, 1, 1]"), "queries[0].half_extents: applies only"},
        {QUERY("'kind': 'hull', 'radius': 1"), "queries[0].radius: applies only"},
        {QUERY("'kind': 'sphere', 'radius': 1, 'range': 1"),
         "range: applies only where \"kind\" is \"sweep\""},
        {GENERATOR("'kind': 'field', 'count': 1, 'body': {'radius': 1}"),
         "body.radius: applies only"},
        {GENERATOR(
             "'kind': 'room', 'half_extents': [1, 1, 1], 'body': {'shape': 'sphere', 'radius': 1}"),
         "body.shape: does not apply to a room"},
    };
    CHECK(cases);
}

static void refuses_bad_joints(void **state) {
    (void)state;
    const refusal cases[] = {
        {JOINT("'kind': 'fixed'"), "joints[0].body: this key is required"},
        {JOINT("'kind': 'fixed', 'body': 'bal'"), "joints[0].body: no body is named \"bal\"; did"},
        {JOINT("'kind': 'fixed', 'body': 0, 'other': 3"), "other: no body has the index 3"},
        {JOINT("'kind': 'fixed', 'body': 0, 'other': 0"), "other: a joint cannot join a body to"},
        {JOINT("'kind': 'fixed', 'body': 1, 'other': 2"), "other: a joint needs a dynamic body"},
        {JOINT("'kind': 'fixed', 'body': 1"),
         "body: a joint needs a dynamic body, but this one is static"},
        {JOINT("'kind': 'fixed', 'body': 0, 'limits': [0, 1]"), "limits: applies only where"},
        {JOINT("'kind': 'ball', 'body': 0"), "anchor: this key is required"},
        {JOINT("'kind': 'ball', 'body': 0, 'cone': 181"), "cone: 181 is past the limit of 180"},
        {JOINT("'kind': 'ball', 'body': 0, 'anchor': [0, 0, 0], 'limits': [190, 200]"),
         "limits: must allow a twist"},
        {JOINT("'kind': 'distance', 'body': 0"), "anchor: this key is required without"},
        {JOINT("'kind': 'distance', 'body': 0, 'axis': [1, 0, 0]"), "axis: applies only where"},
        {JOINT("'kind': 'distance', 'body': 0, 'anchor': [0, 1, 0], 'limits': [-3, -2]"),
         "limits: -2 m from the starting 1 m is a negative length"},
        {JOINT("'kind': 'slider', 'body': 0, 'motor_torque': 1"), "motor_torque: applies only"},
        {HINGE(""), "joints[0].axis: this key is required"},
        {HINGE(", 'axis': [0, 0, 0]"), "joints[0].axis: must not be all zeros"},
        {HINGE(", 'axis': [0, 1, 0], 'limits': [30, -30]"),
         "joints[0].limits: must be [low, high], but 30 is above -30"},
        {HINGE(", 'cone': 10"), "cone: applies only where \"kind\" is \"ball\""},
        {HINGE(", 'motor_force': 1"), "motor_force: applies only"},
        {HINGE(", 'axis': [0, 1, 0], 'motor_speed': 1"),
         "motor_torque: this key is required with \"motor_speed\""},
    };
    CHECK(cases);
}

static void refuses_large_hulls_and_compounds(void **state) {
    (void)state;
    enum {
        COUNT = 257
    };
    for (int hull = 0; hull <= 1; hull++) {
        char *members = NULL;
        size_t size = 0;
        FILE *text = open_memstream(&members, &size);
        fputs(hull ? "'bodies': [{'shape': 'hull', 'points': ["
                   : "'bodies': [{'shape': 'compound', 'parts': [",
              text);
        for (int i = 0; i < COUNT; i++) {
            // A spiral that covers a sphere evenly, so that every point is a vertex.
            float y = (float)(2 * i + 1) / COUNT - 1, ring = sqrtf(1 - y * y),
                  turn = 137.5F * (float)i;
            fputs(i > 0 ? ", " : "", text);
            if (hull)
                fprintf(text, "[%g, %g, %g]", (double)(ring * kb_cos_degrees(turn)), (double)y,
                        (double)(ring * kb_sin_degrees(turn)));
            else
                fputs("{'shape': 'sphere', 'radius': 1}", text);
        }
        fputs("]}]", text);
        fclose(text);
        check_refusals(
            &(refusal){
                members,
                hull ? "points: the hull of these 257 points is past the limit of 256 vertices"
                     : "parts: 257 are past the limit of 256"},
            1);
        free(members);
    }
}

static void refuses_what_is_past_a_limit(void **state) {
    (void)state;
    const refusal cases[] = {
        {"'substeps': 1025", "substeps: 1025 is past the limit of 1,024"},
        {BALL(", 'position': [0, 0, -1000001]"),
         "position[2]: -1000001 is past the limit of -1,000,000"},
        {BEAM(", 'reflections': 65"), "past the limit of 64"},
        {BEAM(", 'rays': 4294967297"), "past the limit of 64"},
        {BEAM(", 'rewind': 257"), "past the limit of 256"},
        {TIED(", 'segments': 16777217"), "past the limit of 16,777,216"},
        {GENERATOR("'kind': 'wall', 'rows': 65536, 'columns': 65536, 'half_extents': [1, 1, 1]"),
         "4,294,967,296 bodies in the scene, past the limit of 16,777,216"},
        {GENERATOR("'kind': 'spray', 'count': 9e6}, {'kind': 'spray', 'count': 9e6"),
         "generators[1]: makes 18,000,000 beams"},
        {GENERATOR("'kind': 'curtain', 'count': 1e6, 'rope': {'length': 1, 'stiffness': 1, "
                   "'segments': 17}"),
         "generators[0].rope.segments: makes 17,000,000 rope segments"},
        {GENERATOR("'kind': 'curtain', 'count': 9, 'spacing': 1e6, 'rope': {'length': 1, "
                   "'stiffness': 1}"),
         "past the coordinate limit"},
        {"'bodies': [{'shape': 'mesh', 'file': 'corridor.obj', 'position': [999995, 0, 0]}]",
         "puts vertex 2 past the coordinate limit"},
        {GENERATOR("'kind': 'field', 'count': 1e7"), "the scene needs about"},
    };
    CHECK(cases);
}

// On 1 kg, k = 45,000 gives a frequency of 300 rad/s, and 300 * 0.0205 s / 0.5 is 12.3.
static void says_how_many_substeps_would_do(void **state) {
    (void)state;
#define STIFF "'dt': 0.0205, " ROPE(", 'body': 'ball', 'stiffness': 45000")
    const refusal cases[] = {
        {"'substeps': 12, " STIFF, "ropes[0] stable: it needs 13 substeps, not 12"},
        {GENERATOR("'kind': 'curtain', 'count': 2, 'rope': {'length': 1, 'stiffness': 1e12}"),
         "generators[0].rope: needs 565"},
    };
    CHECK(cases);
    const char *const enough[] = {"'substeps': 13, " STIFF, STIFF};
    for (int i = 0; i < 2; i++) {
        json_t *result = simulate(enough[i], 1);
        assert_json(result, "substeps", "13");
        json_decref(result);
    }
}

static void refuses_other_documents(void **state) {
    (void)state;
    const refusal cases[] = {
        {"", "s.json: the file is empty"},
        {"\xEF\xBB\xBF \r\n", "s.json: the file is empty"},
        {"// a swing\n{}", "line 1, column 1: JSON has no comments"},
        {"{\"version\": 1 /* or 2 */}", "column 15: JSON has no comments"},
        {"{}\n# the end", "line 2, column 1: JSON has no comments"},
        {"```json\n{}\n```", "line 1, column 1: a Markdown code fence"},
        {"{\"version\": 1,\n}", "line 2, column 1: JSON allows no comma after the last item"},
        {"{\"gravity\": [0, 0, 0, ]}", "no comma after the last item"},
        {"{\"version\": }", "unexpected token near '}'"},
        {"[]", "top level: must be an object, not a list"},
        {"{}", "version: this key is required"},
        {"{\"version\": 2, \"portals\": []}", "version: must be 1, not 2"},
        {"{\r\"version\": 1,\r\n\n}", "line 4, column 1"},
        {"\xFF\xFE{", "not UTF-8"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kb_budget budget = {.limit = PLENTY};
        kb_scene *scene = NULL;
        kb_error error;
        assert_false(kb_scene_parse("s.json", cases[i].members, strlen(cases[i].members),
                                    &(kb_runtime){0}, &budget, &scene, &error));
        assert_holds(error.text, cases[i].says);
    }
}

static void survives_any_budget(void **state) {
    (void)state;
    const char *members =
        "'bodies': [{'name': 'm', 'shape': 'mesh', 'file': 'corridor.obj'}, {'shape': 'compound', "
        "'sensor': true, 'parts': [{'shape': 'hull', 'file': 'rock.obj'}, {'shape': 'hull', "
        "'points': [" TETRAHEDRON "]}]}], 'joints': [{'kind': 'fixed', 'body': 1}], 'generators': ["
        "{'kind': 'curtain', 'name': 'c', 'count': 40, 'rope': {'length': 1, 'stiffness': 9, "
        "'segments': 3}}, {'kind': 'spray', 'count': 9}], 'queries': [{'kind': 'pairs'}, "
        "{'kind': 'pairs'}, {'kind': 'sphere', 'position': [0, 0, 0], 'radius': 2}, "
        "{'kind': 'sweep', 'shape': 'sphere', 'radius': 1, 'position': [0, 0, 0], 'direction': [1, "
        "0, 0]}], "
        "'players': [{'body': 1}], 'lasers': [{'body': 1}], 'jumpers': [{}], "
        "'grapplers': [{'body': 1, 'style': 'aimed'}], 'level': {'file': '../levels/e1.json'}, "
        "'events': [{'step': 0, 'action': 'beat'}]";
    bool done = false;
    for (size_t limit = 0; !done; limit += 64 + limit / 64) {
        kb_budget budget = {.limit = limit};
        kb_error error;
        kb_scene *scene = try_scene(members, &budget, &error);
        done = scene && kb_scene_keep_start(scene, &error) && kb_scene_observe(scene, &error);
        if (!done)
            assert_holds(error.text, "memory");
        kb_scene_destroy(scene);
        assert_int_equal(budget.used, 0);
    }
}

static void refuses_a_pair_list_that_does_not_fit(void **state) {
    (void)state;
    kb_budget budget = {.limit = 8 << 20};
    kb_error error;
    kb_scene *scene = try_scene(
        GENERATOR("'kind': 'curtain', 'count': 3000, 'spacing': 1e-6, 'swing': 0, 'rope': "
                  "{'length': 1, 'stiffness': 1}") ", 'queries': [{'kind': 'pairs'}]",
        &budget, &error);
    assert_non_null(scene);
    assert_false(kb_scene_observe(scene, &error));
    assert_holds(error.text, "queries[0]: the pair list: out of memory");
    kb_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_bad_keys),
        cmocka_unit_test(refuses_bad_rules),
        cmocka_unit_test(refuses_bad_values),
        cmocka_unit_test(refuses_bad_references),
        cmocka_unit_test(refuses_bad_shapes),
        cmocka_unit_test(refuses_keys_of_other_shapes),
        cmocka_unit_test(refuses_bad_joints),
        cmocka_unit_test(refuses_large_hulls_and_compounds),
        cmocka_unit_test(refuses_what_is_past_a_limit),
        cmocka_unit_test(says_how_many_substeps_would_do),
        cmocka_unit_test(refuses_other_documents),
        cmocka_unit_test(survives_any_budget),
        cmocka_unit_test(refuses_a_pair_list_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
