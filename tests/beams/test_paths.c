// Thick beams, patterns, range, and the paths that come back.
#include "casting.h"
#include "support/crowd.h"

static const kb_vec3 zero = {0, 0, 0}, one = {1, 1, 1}, forward = {0, 0, 1};
static const kb_vec3 directions[] = {{0, 0, 1},  {0, 1, 0},   {0, -3, 0},    {-1, 0, 0},
                                     {1, 2, -3}, {-2, -1, 1}, {0.001F, 1, 0}};

static void the_frame_of_level_and_vertical_beams(void **state) {
    (void)state;
    const vec rights[] = {{1, 0, 0}, {1, 0, 0}, {1, 0, 0}, {0, 0, 1}};
    const vec ups[] = {{0, 1, 0}, {0, 0, -1}, {0, 0, 1}, {0, 1, 0}};
    for (uint32_t i = 0; i < 2 * COUNT_OF(rights); i++) {
        test_scene scene = {0};
        vec direction = unit(widen(directions[i / 2]));
        vec target = along(i % 2 ? ups[i / 2] : rights[i / 2], direction, 5);
        add_sphere(&scene, narrow(along(target, direction, 0.25)), 0.25F);
        // With four rays the rim has one at right and none at up; with five, one at each.
        kb_beam beam = beam_of(zero, directions[i / 2], 0);
        assert_true(is_near(cast_one(&scene, thickened(beam, 1, 5)).points[1], target, 1e-4));
        assert_int_equal(cast_one(&scene, thickened(beam, 1, 4)).hit_count, i % 2 == 0);
        free_scene(&scene);
    }
}

static void each_rim_ray_lies_where_it_should(void **state) {
    (void)state;
    const uint32_t ray_counts[] = {2, 3, 6, 18, KB_MAX_RAYS};
    for (uint32_t i = 0; i < COUNT_OF(directions) * COUNT_OF(ray_counts); i++) {
        kb_beam beam = beam_of(one, directions[i % COUNT_OF(directions)], 0);
        beam = thickened(beam, 2, ray_counts[i / COUNT_OF(directions)]);
        vec direction = unit(widen(beam.direction));
        for (uint32_t ray = beam.rays - 1; ray < beam.rays; ray -= 1 + beam.rays / 5) {
            test_scene scene = {0};
            vec target = along(plus(widen(one), rim_offset(&beam, direction, ray)), direction, 5);
            add_sphere(&scene, narrow(along(target, direction, 0.05)), 0.05F);
            assert_true(is_near(cast_one(&scene, beam).points[1], target, 1e-4));
            free_scene(&scene);
        }
    }
}

// Each new block is later in the scene but on an earlier ray, and slightly further off.
static void the_centre_wins_a_tie_and_then_the_earlier_ray(void **state) {
    (void)state;
    const kb_vec3 starts[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
    kb_beam beam = thickened(beam_of(zero, forward, 0), 1, 5);
    for (int hair = 0; hair < 2; hair++) {
        test_scene scene = {0};
        for (uint32_t i = 0; i < 5; i++) {
            float depth = hair && i == 4 ? nextafterf(6, 7) : 6;
            add_box(&scene, kb_add_scaled(starts[4 - i], forward, depth), kb_v3(0.2F, 0.2F, 1));
            assert_hits(cast_one(&scene, beam), i);
        }
        scene.bodies[1].position.z -= 0.001F;
        assert_point(cast_one(&scene, beam).points[1], -1, 0, 4.999);
        free_scene(&scene);
    }
}

static void a_square_on_wall_is_hit_by_the_centre(void **state) {
    (void)state;
    kb_random random = {1};
    for (int i = 0; i < 100; i++) {
        test_scene scene = {0};
        kb_vec3 at = i % 2 ? kb_v3(7000, 100, -7000) : zero;
        kb_quat rotation = kb_random_rotation(&random);
        vec direction = turned(rotation, unit_axis(2));
        add_box(&scene, narrow(along(widen(at), direction, 6)), kb_v3(3, 3, 1))->rotation =
            rotation;
        path_view path = cast_one(&scene, thickened(beam_of(at, narrow(direction), 0), 0.5F, 9));
        assert_true(is_near(path.points[1], along(widen(at), direction, 5), 0.01));
        free_scene(&scene);
    }
}

// A thin screen stands between the centre and the ray at +x, which alone could hit body 0.
static void a_rim_start_out_of_sight_is_left_out(void **state) {
    (void)state;
    for (int mesh = 0; mesh < 2; mesh++) {
        test_scene scene = {0};
        kb_beam beam = thickened(beam_of(zero, forward, 0), 1, 5);
        add_sphere(&scene, kb_v3(1, 0, 3), 0.2F);
        assert_hits(cast_one(&scene, beam), 0);
        assert_int_equal(cast_all(&scene, &beam, 1).rays, 5);
        test_body *screen = mesh ? add_terrain(&scene, kb_v3(0.5F, 0, 0), 1, 1, 0)
                                 : add_box(&scene, kb_v3(0.5F, 0, 0), kb_v3(0.5F, 0.01F, 0.5F));
        screen->rotation = kb_quat_from_axis(forward, 90);
        screen->layer = 1;
        assert_misses(cast_one(&scene, beam));
        assert_point(cast_one(&scene, beam).points[1], 0, 0, 50);
        assert_int_equal(cast_all(&scene, &beam, 1).rays, 4);
        beam.skip = 1;
        assert_hits(cast_one(&scene, beam), 0);
        beam.skip = KB_NO_BODY;
        beam.layers = 1;
        assert_hits(cast_one(&scene, beam), 0);
        free_scene(&scene);
    }
}

static void a_thick_beam_sees_out_of_the_solid_it_starts_in(void **state) {
    (void)state;
    test_scene scene = {0};
    add_sphere(&scene, zero, 0.5F);
    add_sphere(&scene, kb_v3(0.2F, 0, 5), 0.05F);
    assert_hits(cast_one(&scene, thickened(beam_of(zero, forward, 0), 0.2F, 5)), 1);
    free_scene(&scene);
}

// After the bounce the lowest rim ray starts under the thin floor, and would hit its underside.
static void rim_starts_are_checked_after_a_reflection(void **state) {
    (void)state;
    for (int mesh = 0; mesh < 2; mesh++) {
        test_scene scene = {0};
        if (mesh)
            add_terrain(&scene, zero, 2, 20, 0);
        else
            add_box(&scene, kb_v3(0, -0.01F, 0), kb_v3(20, 0.01F, 20));
        kb_beam beam = thickened(beam_of(kb_v3(0, 3, 0), kb_v3(0, -3, 4), 4), 1, 5);
        path_view path = cast_one(&scene, beam);
        assert_hits(path, 0);
        assert_point(path.points[1], 0, 0, 4 - 1 / 0.6);
        vec out = unit(minus(widen(path.points[2]), widen(path.points[1])));
        assert_point(narrow(out), 0, 0.6, 0.8);
        free_scene(&scene);
    }
}

static void fans_and_parallel_sets(void **state) {
    (void)state;
    const uint32_t counts[] = {1, 2, 5, KB_MAX_RAYS};
    const test_scene nothing = {0};
    for (uint32_t i = 0; i < COUNT_OF(directions) * COUNT_OF(counts); i++) {
        uint32_t count = counts[i / COUNT_OF(directions)];
        kb_beam set = beam_of(one, directions[i % COUNT_OF(directions)], 0);
        set.count = count;
        set.spread = i % 2 ? 40 : 360;
        set.width = 6;
        kb_beam beams[] = {set, set, set};
        beams[0].pattern = KB_PATTERN_FAN;
        beams[2].pattern = KB_PATTERN_PARALLEL;
        kb_paths paths = cast_all(&nothing, beams, 3);

        vec d = unit(widen(set.direction));
        kb_beam rim = thickened(set, 1, 2);
        for (uint32_t member = 0; member < count; member++) {
            double fraction = (member + 1.0) / (count + 1) - 0.5;
            double angle = atan2(d.x, d.z) + fraction * set.spread * RADIANS_PER_DEGREE;
            vec fanned = {hypot(d.x, d.z) * sin(angle), d.y, hypot(d.x, d.z) * cos(angle)};
            path_view path = path_at(&paths, member);
            assert_point(path.points[0], 1, 1, 1);
            assert_true(is_near(path.points[1], along(widen(one), fanned, 50), 1e-4));

            vec start = along(widen(one), rim_offset(&rim, d, 1), fraction * set.width);
            path = path_at(&paths, count + 1 + member);
            assert_true(is_near(path.points[0], start, 1e-5));
            assert_true(is_near(path.points[1], along(start, d, 50), 1e-4));
        }
    }
}

// Such a fan has more paths than a job should, and so is a job by itself.
static void the_widest_fans_on_many_workers(void **state) {
    (void)state;
    test_scene scene = {0};
    add_box(&scene, kb_v3(0, 0, 5), one);
    kb_beam fan = beam_of(zero, forward, 3);
    fan.pattern = KB_PATTERN_FAN;
    fan.count = KB_MAX_RAYS;
    fan.spread = 40;
    const batch work = {&scene, (kb_beam[]){fan, fan, fan}, 3};
    const uint64_t expected = cast_afresh(runtime_at(0), &work);
    for (crowd many = {.workers = 2}; many.workers <= KB_MAX_THREADS; many.workers *= 8)
        assert_int_equal(cast_afresh(&(kb_runtime){.scheduler = crowd_scheduler(&many)}, &work),
                         expected);
    free_scene(&scene);
}

// Mirrors at z = 0 and z = 4, so every other hit is the point (0, 0, 0).
static void range_and_reflections_end_a_path(void **state) {
    (void)state;
    test_scene scene = {0};
    add_box(&scene, kb_v3(0, 0, -1), one);
    add_box(&scene, kb_v3(0, 0, 5), one);
    const float lengths[] = {1, 1e-30F, 1e30F};
    for (uint32_t i = 0; i < COUNT_OF(lengths); i++) {
        kb_beam beam = beam_of(forward, kb_scale(forward, lengths[i]), KB_MAX_REFLECTIONS);
        beam.range = 12.5F;
        path_view path = cast_one(&scene, beam);
        assert_hits(path, 1, 0, 1);
        assert_int_equal(path.point_count, 5);
        assert_point(path.points[2], 0, 0, 0);
        assert_point(path.points[4], 0, 0, 2.5);
        assert_float_equal(kb_path_length(path.points, path.point_count), 12.5F, 1e-4F);

        beam.range = 1000;
        path = cast_one(&scene, beam);
        assert_int_equal(path.hit_count, KB_MAX_REFLECTIONS + 1);
        assert_float_equal(kb_path_length(path.points, path.point_count), 259, 1e-3F);
    }
    free_scene(&scene);
}

static void the_drawn_path_starts_at_the_muzzle_and_stops_short(void **state) {
    (void)state;
    const kb_vec3 points[] = {{0, 0, -4}, {0, 0, 0}, {0, 0, 0}, {3, 0, 0}};
    kb_vec3 drawn[4];
    assert_float_equal(kb_path_length(points, 4), 7, 0);
    assert_float_equal(kb_path_length(points, 1), 0, 0);
    assert_float_equal(kb_path_length(NULL, 0), 0, 0);

    assert_int_equal(kb_path_for_drawing(points, 4, one, 0, drawn), 4);
    assert_point(drawn[0], 1, 1, 1);
    assert_memory_equal(drawn + 1, points + 1, 3 * sizeof *points);
    assert_int_equal(kb_path_for_drawing(points, 4, one, 0.5F, drawn), 4);
    assert_point(drawn[3], 2.5, 0, 0);
    assert_int_equal(kb_path_for_drawing(points, 4, points[0], 4, drawn), 2);
    assert_point(drawn[1], 0, 0, -1);
    uint32_t count = kb_path_for_drawing(points, 4, points[0], 9, drawn);
    assert_true(kb_path_length(drawn, count) == 0);
    assert_int_equal(kb_path_for_drawing(points, 0, one, 1, drawn), 0);
}

static void bad_beams_get_a_status(void **state) {
    (void)state;
    enum {
        INVALID = 12,
        ALL = 17
    };
    kb_beam good = kb_default_beam(), bad[ALL];
    for (uint32_t i = 0; i < ALL; i++)
        bad[i] = good;
    bad[0].origin.y = NAN;
    bad[1].direction = zero;
    bad[2].direction.x = NAN;
    bad[3].direction.z = INFINITY;
    bad[4].range = NAN;
    bad[5].range = -1;
    bad[6].radius = -1;
    bad[7].rays = 0;
    bad[8].pattern = (kb_pattern)3;
    bad[9].pattern = bad[10].pattern = bad[12].pattern = KB_PATTERN_FAN;
    bad[9].count = 0;
    bad[10].spread = NAN;
    bad[11].pattern = KB_PATTERN_PARALLEL;
    bad[11].width = NAN;
    bad[12].count = KB_MAX_RAYS + 1;
    bad[13].rays = KB_MAX_RAYS + 1;
    bad[14].reflections = KB_MAX_REFLECTIONS + 1;
    bad[15].rewind = KB_MAX_REWIND + 1;
    bad[16].origin.x = -2 * KB_MAX_COORDINATE;

    kb_index *index;
    kb_paths paths;
    assert_ok(kb_index_create(NULL, &index));
    for (uint32_t i = 0; i < ALL; i++) {
        kb_status status = kb_index_cast(index, (kb_beam[]){good, bad[i], good}, 3, &paths);
        if (status != (i < INVALID ? KB_INVALID_ARGUMENT : KB_OVER_LIMIT))
            fail_msg("bad beam %u gets: %s", i, kb_status_text(status));
    }
    assert_int_equal(kb_index_cast(NULL, &good, 1, &paths), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_cast(index, NULL, 1, &paths), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_cast(index, &good, 1, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_cast(index, &good, KB_MAX_ITEMS + 1, &paths), KB_OVER_LIMIT);
    assert_ok(kb_index_cast(index, &good, 1, &paths));
    assert_point(path_at(&paths, 0).points[1], 0, 0, 50);
    kb_index_destroy(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_frame_of_level_and_vertical_beams),
        cmocka_unit_test(each_rim_ray_lies_where_it_should),
        cmocka_unit_test(the_centre_wins_a_tie_and_then_the_earlier_ray),
        cmocka_unit_test(a_square_on_wall_is_hit_by_the_centre),
        cmocka_unit_test(a_rim_start_out_of_sight_is_left_out),
        cmocka_unit_test(a_thick_beam_sees_out_of_the_solid_it_starts_in),
        cmocka_unit_test(rim_starts_are_checked_after_a_reflection),
        cmocka_unit_test(fans_and_parallel_sets),
        cmocka_unit_test(the_widest_fans_on_many_workers),
        cmocka_unit_test(range_and_reflections_end_a_path),
        cmocka_unit_test(the_drawn_path_starts_at_the_muzzle_and_stops_short),
        cmocka_unit_test(bad_beams_get_a_status),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
