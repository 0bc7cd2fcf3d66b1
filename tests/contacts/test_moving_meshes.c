// Kinematic meshes: lifts, conveyors, turntables, paddles and drums, and searches of them.
#include "stage.h"
#include "support/exact.h"
#include "support/runtimes.h"

enum {
    SHAPES = 5,
    DRUM_SIDES = 24
};

static kb_body_def moving(kb_body_def def, kb_vec3 velocity, kb_vec3 angular_velocity) {
    def.type = KB_BODY_KINEMATIC;
    def.velocity = velocity;
    def.angular_velocity = angular_velocity;
    return def;
}

static const kb_vec3 still = {0, 0, 0};

// Each is 0.5 m high. The first two can roll.
static kb_body_def load(uint32_t kind, kb_vec3 at) {
    const kb_convex feet[] = {part_of(box(kb_v3(-0.3F, 0, 0), kb_v3(0.1F, 0.25F, 0.3F))),
                              part_of(box(kb_v3(0.3F, 0, 0), kb_v3(0.1F, 0.25F, 0.3F)))};
    switch (kind % SHAPES) {
    case 0:
        return ball(at, 0.25F);
    case 1: {
        kb_body_def def = capsule(at, 0.25F, 0.2F);
        def.rotation = kb_quat_from_axis(kb_v3(1, 0, 0), 90);
        return def;
    }
    case 2:
        return box(at, kb_v3(0.3F, 0.25F, 0.3F));
    case 3:
        return prism(at, 6, 0.35F, 0.25F);
    default:
        return compound(at, feet, 2);
    }
}

// A closed drum of radius 2 about the z axis, from z = -1 to 1.
static kb_body_def drum(void) {
    static kb_vec3 vertices[2 * DRUM_SIDES + 2];
    static uint32_t indices[12 * DRUM_SIDES];
    const uint32_t hub = 2 * DRUM_SIDES;
    for (uint32_t i = 0; i < hub + 2; i++) {
        float degrees = 360 * (float)(i >> 1) / DRUM_SIDES, radius = i < hub ? 2 : 0;
        vertices[i] = kb_v3(radius * kb_cos_degrees(degrees), radius * kb_sin_degrees(degrees),
                            i & 1 ? 1 : -1);
    }
    for (uint32_t i = 0; i < hub; i++) {
        const uint32_t corners[] = {i, (i + 1) % hub, (i + 2) % hub, i, (i + 2) % hub, hub + i % 2};
        for (uint32_t j = 0; j < 6; j++)
            indices[6 * i + j] = corners[j];
    }
    kb_body_def def = sheet(1, 1);
    def.mesh = (kb_mesh){vertices, hub + 2, indices, 2 * hub};
    return def;
}

static void a_lift_wakes_and_carries_its_load_and_lets_it_sleep_again(void **unused) {
    (void)unused;
    for (uint32_t kind = 0; kind < SHAPES; kind++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_id lift = add(world, sheet(6, 1));
        kb_body_id id = add_and_release(world, load(kind, kb_v3(0.1F, 0.25F, 0.2F)));
        assert_int_equal(kb_world_set_types(world, &lift, 1, KB_BODY_DYNAMIC), KB_INVALID_ARGUMENT);
        assert_ok(kb_world_set_types(world, &lift, 1, KB_BODY_KINEMATIC));
        assert_int_equal(run(world, 50), 1);
        assert_true(state_of(world, id).sleeping);
        assert_ok(kb_world_set_motions(world, &lift, 1, &(kb_motion){.velocity.y = 1}));
        assert_int_equal(run(world, 100), 0);
        assert_near(place_of(world, lift).y, 2, 1e-4);
        assert_near(place_of(world, id).y, 2.25, 0.005);
        assert_near(velocity_of(world, id).y, 1, 0.005);
        assert_ok(kb_world_set_types(world, &lift, 1, KB_BODY_STATIC));
        run(world, 100);
        assert_true(state_of(world, id).sleeping);
        assert_near(place_of(world, id).y, 2.25, 0.005);
        kb_world_destroy(world);
    }
}

// The load slips until friction has given it the belt's speed, over v² / (2·μ·g) of its seams.
static void a_conveyor_drags_its_load_by_friction(void **unused) {
    (void)unused;
    for (uint32_t kind = 2; kind < SHAPES; kind++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, moving(sheet(20, 0.5F), kb_v3(4, 0, 0), still));
        kb_body_id id = add_and_release(world, load(kind, kb_v3(0.1F, 0.25F, 0.2F)));
        run(world, 20);
        assert_near(velocity_of(world, id).x, 0.6 * GRAVITY * 0.4, 0.05);
        run(world, 80);
        assert_near(place_of(world, id).x, 0.1 + 8 - 16 / (2 * 0.6 * GRAVITY), 0.05);
        assert_near(place_of(world, id).z, 0.2, 0.02);
        kb_world_destroy(world);
    }
}

static void a_turntable_takes_its_load_round(void **unused) {
    (void)unused;
    const kb_vec3 hub = {30, 5, -20};
    for (uint32_t kind = 2; kind < SHAPES; kind++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def table = moving(sheet(10, 1), still, kb_v3(0, 1, 0));
        table.position = hub;
        add(world, table);
        kb_body_def def = load(kind, kb_add(hub, kb_v3(3, 0.25F, 0)));
        def.velocity.z = -3;
        def.angular_velocity.y = 1;
        kb_body_id id = add_and_release(world, def);
        assert_int_equal(run(world, 200), 1);
        vec expected = plus(widen(hub), (vec){3 * cos(4), 0.25, -3 * sin(4)});
        assert_between(distance(widen(place_of(world, id)), expected), 0, 0.03);
        assert_near(state_of(world, id).motion.angular_velocity.y, 1, 0.01);
        kb_world_destroy(world);
    }
}

// The sheet stands upright, and strikes a sleeper on ice, or swings into it about a far edge.
static void a_fast_mesh_passes_through_nothing(void **unused) {
    (void)unused;
    const float speeds[] = {2, 20, 100, 350};
    for (uint32_t i = 0; i < 2 * 4 * SHAPES; i++) {
        const float speed = speeds[i % 4];
        const bool swings = i >= 4 * SHAPES;
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def floor = ground(), paddle = moving(sheet(10, 2), still, still);
        floor.friction = 0;
        paddle.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), 90);
        add(world, floor);
        kb_body_id mesh = add(world, paddle);
        kb_body_id id = add_and_release(world, load(i, kb_v3(1.3F, 0.25F, 6.1F)));
        run(world, 40);
        assert_true(state_of(world, id).sleeping);
        kb_motion motion = {{swings ? 0 : speed, 0, 0}, {0, swings ? kb_min(speed / 6, 25) : 0, 0}};
        assert_ok(kb_world_set_motions(world, &mesh, 1, &motion));
        for (int step = 0; step < (speed < 10 ? 40 : 6); step++) {
            run(world, 1);
            kb_pose pose = state_of(world, mesh).pose;
            vec local = unturned(pose.rotation, widen(kb_sub(place_of(world, id), pose.position)));
            if (fabs(local.z) > 10) // it has been flung off the end
                break;
            assert_between(-local.y, speed < 50 ? 0.2 : 0, INFINITY);
        }
        assert_true(kb_length(velocity_of(world, id)) > 0.9F * kb_min(speed, 150));
        kb_world_destroy(world);
    }
}

static kb_world *filled_drum(const kb_runtime *runtime, float spin, kb_body_id *ids) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    kb_world *world = world_from(def);
    add(world, moving(drum(), kb_v3(1, 0, 0), kb_v3(0, 0, spin)));
    for (uint32_t i = 0; i < 9; i++) {
        uint32_t row = i / 3;
        ids[i] = add_and_release(world, load(i, kb_v3((float)(i % 3) - 1, (float)row - 1, 0)));
    }
    return world;
}

// A slow drum tumbles its load, and a fast one pins it to the wall.
static void a_drum_keeps_its_load(void **unused) {
    (void)unused;
    for (int fast = 0; fast < 2; fast++) {
        kb_body_id ids[9];
        kb_world *world = filled_drum(&(kb_runtime){0}, fast ? 8 : 1.5F, ids);
        for (int step = 1; step <= 200; step++) {
            run(world, 1);
            for (int i = 0; i < 9; i++) {
                kb_vec3 at = kb_sub(place_of(world, ids[i]), kb_v3(0.02F * (float)step, 0, 0));
                kb_vec3 velocity = kb_sub(velocity_of(world, ids[i]), kb_v3(1, 0, 0));
                assert_between(hypotf(at.x, at.y), 0, 1.8);
                assert_between(at.z, -0.8, 0.8);
                if (fast && step == 200)
                    assert_near(at.x * velocity.y - at.y * velocity.x, 8 * 1.7 * 1.7, 4);
            }
        }
        kb_world_destroy(world);
    }
}

// With `searches`, it goes on as a copy, in frames that find pairs and cast a beam into the past.
static uint64_t tumbled_load(const kb_runtime *runtime, const void *searches) {
    kb_body_id ids[9];
    kb_world *world = filled_drum(runtime, 3, ids), *copy = filled_drum(runtime, 0, ids);
    run(world, 30);
    assert_ok(kb_world_copy(copy, world));
    kb_emitter_def emitter = kb_default_emitter_def();
    emitter.beam.origin.x = 1;
    emitter.beam.rewind = 1;
    assert_ok(kb_world_add_beams(copy, &emitter, 1, NULL));
    const kb_frame_def frame = {.step = true, .beams = true, .pair_layers = KB_ALL_LAYERS};
    for (int step = 0; searches && step < 30; step++) {
        kb_frame_result result;
        assert_ok(kb_world_run_frame(copy, &frame, &result));
        assert_true(result.pairs.count >= 9 && result.paths.paths[0].hit_count == 1);
    }
    run(world, searches ? 0 : 30);
    uint64_t checksum = kb_world_checksum(searches ? copy : world);
    kb_world_destroy(world);
    kb_world_destroy(copy);
    return checksum;
}

static void every_isa_thread_count_and_copy_gives_the_same_bits(void **unused) {
    (void)unused;
    expect_checksum_everywhere(tumbled_load, "searches", tumbled_load(runtime_at(0), NULL));
}

enum {
    PROBES = 40,
    HISTORY = 3
};

// Static balls, and a drum. Some of the balls are in the corners of its AABB.
static kb_world *world_around(kb_body_def mesh, bool contacts) {
    kb_random random = {4};
    kb_world_def def = kb_default_world_def();
    def.history = HISTORY;
    def.contacts = contacts;
    kb_world *world = world_from(def);
    add(world, mesh);
    add(world, sheet(2, 1));
    for (int i = 0; i < 100; i++)
        add(world, fixed(ball(kb_random_point(&random, kb_v3(-4, -4, -4), kb_v3(6, 4, 4)), 0.1F)));
    return world;
}

static uint64_t cast_beams(kb_world *world, uint32_t rewind, uint32_t *on_mesh) {
    kb_random random = {5};
    uint64_t checksum = 0;
    for (int i = 0; i < PROBES; i++) {
        kb_beam beam = kb_default_beam();
        beam.origin = kb_scale(kb_random_direction(&random), 5);
        beam.direction = kb_sub(kb_random_direction(&random), beam.origin);
        beam.reflections = 2;
        beam.rewind = rewind;
        kb_paths paths;
        assert_ok(kb_world_cast(world, &beam, 1, &paths));
        checksum = kb_checksum(checksum, paths.points + paths.paths[0].first,
                               paths.paths[0].point_count * sizeof(kb_vec3));
        *on_mesh += paths.bodies[paths.paths[0].first + 1] == 0;
    }
    return checksum;
}

static uint64_t search_present(kb_world *world) {
    kb_random random = {6};
    kb_pairs pairs;
    kb_body_state state = state_of(world, kb_world_body_at(world, 0));
    uint64_t checksum =
        kb_checksum(kb_checksum(0, &state.low, sizeof(kb_vec3)), &state.high, sizeof(kb_vec3));
    assert_ok(kb_world_find_pairs(world, KB_ALL_LAYERS, &pairs));
    checksum = kb_checksum(checksum, pairs.pairs, pairs.count * sizeof(kb_pair));
    for (int i = 0; i < PROBES; i++) {
        kb_query query = kb_sphere_query(kb_scale(kb_random_direction(&random), 2), 0.4F);
        kb_ray_def ray = {query.position, kb_random_direction(&random), 9, KB_ALL_LAYERS,
                          KB_NO_BODY};
        kb_sweep sweep = kb_default_sweep();
        sweep.convex.position = query.position;
        kb_overlaps overlaps;
        kb_ray_hit hit;
        kb_sweep_hit swept;
        assert_ok(kb_world_query(world, &query, 1, &overlaps));
        checksum = kb_checksum(checksum, overlaps.bodies, overlaps.first[1] * sizeof(uint32_t));
        assert_ok(kb_world_closest_hit(world, &ray, &hit));
        assert_ok(kb_world_sweep(world, &sweep, 1, &swept));
        checksum = kb_checksum(kb_checksum(checksum, &hit, sizeof hit), &swept, sizeof swept);
    }
    return checksum;
}

// Normalising the rotation again may change its last bit. Such a step is not compared.
static void searches_see_it_as_a_static_mesh_at_that_pose(void **unused) {
    (void)unused;
    uint32_t on_mesh = 0, compared = 0;
    for (int contacts = 0; contacts < 2; contacts++) {
        kb_world *world = world_around(moving(drum(), kb_v3(5, 0, 0), kb_v3(3, 4, 5)), contacts);
        uint64_t beams[12];
        for (uint32_t step = 0; step < COUNT_OF(beams); step++) {
            run(world, 1);
            beams[step] = cast_beams(world, 0, &on_mesh);
            for (uint32_t ago = 1; ago <= HISTORY && ago <= step; ago++)
                assert_int_equal(cast_beams(world, ago, &on_mesh), beams[step - ago]);
            kb_body_def mesh = drum();
            mesh.position = place_of(world, kb_world_body_at(world, 0));
            mesh.rotation = state_of(world, kb_world_body_at(world, 0)).pose.rotation;
            kb_quat q = mesh.rotation, unit = kb_quat_normalize(q);
            if (q.x != unit.x || q.y != unit.y || q.z != unit.z || q.w != unit.w)
                continue;
            kb_world *placed = world_around(mesh, contacts);
            assert_int_equal(cast_beams(placed, 0, &on_mesh), beams[step]);
            assert_int_equal(search_present(world), search_present(placed));
            kb_world_destroy(placed);
            compared++;
        }
        kb_world_destroy(world);
    }
    assert_true(on_mesh > 1000 && compared >= 6);
}

static void only_the_triangles_near_a_body_are_paired(void **unused) {
    (void)unused;
    kb_world_def def = kb_default_world_def();
    def.runtime = counting_runtime(&def.runtime);
    kb_world *world = world_from(def);
    add(world, moving(sheet(40, 1), still, kb_v3(0, 0.3F, 0)));
    add(world, load(2, kb_v3(15, 0.25F, 0)));
    run(world, 300); // the count of pairs goes through all its values in a quarter turn
    uint64_t allocations = allocations_made();
    for (int step = 0; step < 100; step++) {
        run(world, 1);
        assert_between(info_of(world).pairs, 1, 24);
    }
    assert_int_equal(allocations_made(), allocations);
    kb_world_destroy(world);
}

static void ropes_and_joints_follow_it_until_it_escapes(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_body_id mesh = add(world, sheet(2, 1)), roped = add(world, ball(kb_v3(-3, 0, 0), 0.2F));
    kb_joint_def joint = kb_default_joint_def();
    joint.kind = KB_JOINT_FIXED;
    joint.body = add(world, ball(kb_v3(0, 2, 0), 0.2F));
    joint.other = mesh;
    assert_ok(kb_world_add_joints(world, &joint, 1, NULL));
    kb_rope_def rope = kb_default_rope_def();
    rope.body = roped;
    rope.anchor_body = mesh;
    rope.anchor = kb_v3(-1, 0, 0);
    rope.length = rope.max_length = 2;
    assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
    assert_ok(kb_world_set_types(world, &mesh, 1, KB_BODY_KINEMATIC));
    assert_ok(kb_world_set_motions(world, &mesh, 1, &(kb_motion){.velocity.x = 1}));
    run(world, 50);
    assert_near(place_of(world, joint.body).x, 1, 0.01);
    assert_between(place_of(world, roped).x, -2.01, -1.5);

    kb_pose pose = {{KB_MAX_COORDINATE - 10, 0, 0}, kb_no_rotation()};
    assert_ok(kb_world_set_poses(world, &mesh, 1, &pose));
    assert_ok(kb_world_set_motions(world, &mesh, 1, &(kb_motion){{3e38F, 0, 0}, {3e38F, 1, 1}}));
    run(world, 5);
    assert_false(state_of(world, mesh).alive);
    assert_true(isfinite(place_of(world, roped).x + place_of(world, joint.body).x));
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lift_wakes_and_carries_its_load_and_lets_it_sleep_again),
        cmocka_unit_test(a_conveyor_drags_its_load_by_friction),
        cmocka_unit_test(a_turntable_takes_its_load_round),
        cmocka_unit_test(a_fast_mesh_passes_through_nothing),
        cmocka_unit_test(a_drum_keeps_its_load),
        cmocka_unit_test(every_isa_thread_count_and_copy_gives_the_same_bits),
        cmocka_unit_test(searches_see_it_as_a_static_mesh_at_that_pose),
        cmocka_unit_test(ropes_and_joints_follow_it_until_it_escapes),
        cmocka_unit_test(only_the_triangles_near_a_body_are_paired),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
