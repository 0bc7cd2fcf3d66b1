// What a thin beam hits and how it reflects, one rule at a time.
#include "casting.h"

static const kb_vec3 zero = {0, 0, 0}, one = {1, 1, 1}, forward = {0, 0, 1};
static const kb_vec3 positions[] = {{0, 0, 0}, {8192, -1024, -5632}};

static void touching_is_a_hit(void **state) {
    (void)state;
    test_scene scene = {0};
    add_sphere(&scene, kb_v3(1, 0, 5), 1);
    add_box(&scene, kb_v3(0, 10, 5), one);
    assert_hits(cast_one(&scene, beam_of(zero, forward, 3)), 0);
    assert_point(cast_one(&scene, beam_of(zero, forward, 3)).points[2], 0, 0, 50);
    assert_misses(cast_one(&scene, beam_of(kb_v3(-0.001F, 0, 0), forward, 0)));

    kb_beam beam = beam_of(kb_v3(0, 10, 0), forward, 0);
    beam.range = 4;
    assert_hits(cast_one(&scene, beam), 1);
    beam.range = 3.999F;
    assert_misses(cast_one(&scene, beam));
    assert_hits(cast_one(&scene, beam_of(kb_v3(-3, 10, 0), kb_v3(1, 0, 1), 0)), 1);
    free_scene(&scene);
}

static void rays_along_faces_and_edges_hit(void **state) {
    (void)state;
    const vec centre = {-4, 1.5, 7}, half = {0.75, 1.5, 0.25};
    test_scene scene = {0};
    add_box(&scene, narrow(centre), narrow(half));
    for (int i = 0; i < 40; i++)
        add_sphere(&scene, kb_v3(100 + (float)i, 100, 100), 1);
    for (int kind = 0; kind < 3 * 2 * 9 * 4; kind++) {
        int axis = kind % 3, u = (axis + 1) % 3, v = (axis + 2) % 3;
        int across = kind / 6 % 3 - 1, up = kind / 18 % 3 - 1, zeros = kind / 54;
        float parts[3];
        parts[axis] = kind / 3 % 2 ? -1 : 1;
        parts[u] = zeros & 1 ? -0.0F : 0.0F;
        parts[v] = zeros & 2 ? -0.0F : 0.0F;
        kb_vec3 direction = kb_v3(parts[0], parts[1], parts[2]);
        vec offset = along(times(unit_axis(u), across * component(half, u)), unit_axis(v),
                           up * component(half, v));
        vec entry = along(plus(centre, offset), widen(direction), -component(half, axis));
        vec origin = along(entry, widen(direction), -5);

        path_view path = cast_one(&scene, beam_of(narrow(origin), direction, 2));
        assert_hits(path, 0);
        assert_true(is_near(path.points[1], entry, 0));
        assert_true(is_near(path.points[2], along(entry, widen(direction), -45), 1e-4));
        if (across || up)
            assert_misses(
                cast_one(&scene, beam_of(narrow(along(origin, offset, 0.001)), direction, 0)));
    }
    free_scene(&scene);
}

static void a_tie_goes_to_the_most_opposed_face(void **state) {
    (void)state;
    test_scene scene = {0};
    add_box(&scene, kb_v3(3, 0, 5), one);
    double rest = (50 - sqrt(20)) / sqrt(5);
    path_view path = cast_one(&scene, beam_of(zero, kb_v3(1, 0, 2), 3));
    assert_hits(path, 0);
    assert_point(path.points[2], 2 + rest, 0, 4 - 2 * rest);
    path = cast_one(&scene, beam_of(kb_v3(-2, 0, 2), kb_v3(2, 0, 1), 3));
    assert_point(path.points[2], 2 - 2 * rest, 0, 4 + rest);
    free_scene(&scene);

    add_box(&scene, kb_v3(3, 0, 0), kb_v3(1, 4, 4));
    add_box(&scene, kb_v3(0, 0, 5), kb_v3(2, 4, 1));
    assert_hits(cast_one(&scene, beam_of(zero, kb_v3(1, 0, 2), 5)), 1, 0);
    assert_hits(cast_one(&scene, beam_of(kb_v3(-2, 0, 2), kb_v3(2, 0, 1), 5)), 0, 1);
    assert_hits(cast_one(&scene, beam_of(kb_v3(0, 0, 2), kb_v3(1, 0, 1), 5)), 0, 1);
    free_scene(&scene);
}

// A sphere, a box and a mesh all have their top at the origin.
static void then_to_the_first_body(void **state) {
    (void)state;
    for (uint32_t first = 0; first < 3; first++) {
        test_scene scene = {0};
        add_sphere(&scene, kb_v3(9, 9, 9), 1);
        for (uint32_t i = 0; i < 43; i++) {
            float size = (float)(1 + i % 4);
            if ((first + i) % 3 == 0)
                add_sphere(&scene, kb_v3(0, -size, 0), size);
            else if ((first + i) % 3 == 1)
                add_box(&scene, kb_v3(0, -size, 0), kb_scale(one, size));
            else
                add_terrain(&scene, kb_v3(0.5F, 0, 0), 1, 4, 0);
        }
        assert_hits(cast_one(&scene, beam_of(kb_v3(0, 4, 0), kb_v3(0, -1, 0), 3)), 1);
        free_scene(&scene);
    }
}

static void only_the_first_segment_ignores_the_solid_it_starts_in(void **state) {
    (void)state;
    for (int sphere = 0; sphere < 2; sphere++) {
        test_scene scene = {0};
        add_box(&scene, zero, one)->shape = sphere ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        add_box(&scene, kb_v3(0, 0, 6), one);
        const float starts[] = {0, -0.99F, 0.99F, 1};
        for (uint32_t i = 0; i < COUNT_OF(starts); i++) {
            path_view path = cast_one(&scene, beam_of(kb_v3(0, 0, starts[i]), forward, 2));
            assert_hits(path, 1, 0, 1);
            assert_point(path.points[2], 0, 0, 1);
        }
        path_view inward = cast_one(&scene, beam_of(kb_v3(0, 0, -1), forward, 2));
        assert_hits(inward, 0);
        assert_point(inward.points[1], 0, 0, -1);
        assert_point(inward.points[2], 0, 0, -51);

        add_sphere(&scene, zero, 0.25F);
        assert_hits(cast_one(&scene, beam_of(kb_v3(0, 0, -0.5F), forward, 0)), 2);
        assert_hits(cast_one(&scene, beam_of(zero, forward, 0)), 1);
        free_scene(&scene);
    }
}

static void triangles_are_hit_from_both_sides_but_not_edge_on(void **state) {
    (void)state;
    const kb_vec3 vertices[] = {{-1, -1, 0}, {3, -1, 0}, {-1, 3, 0},
                                {-1, 0, 1},  {1, 0, 1},  {0, 0, 1}};
    const uint32_t indices[] = {3, 4, 5, 5, 5, 5, 0, 1, 2};
    test_scene scene = {0};
    add_mesh(&scene, zero, (kb_mesh){vertices, 6, indices, 3});
    for (int side = -1; side <= 1; side += 2) {
        float sign = (float)side;
        path_view path = cast_one(&scene, beam_of(kb_v3(0, 0, 4 * sign), kb_v3(0, 0, -sign), 3));
        assert_hits(path, 0);
        assert_point(path.points[2], 0, 0, 46 * side);
        assert_hits(cast_one(&scene, beam_of(kb_v3(1, 1, sign), kb_v3(0, 0, -sign), 3)), 0);
        assert_hits(cast_one(&scene, beam_of(kb_v3(3, -1, sign), kb_v3(0, 0, -sign), 3)), 0);
        assert_misses(cast_one(&scene, beam_of(kb_v3(1.001F, 1, sign), kb_v3(0, 0, -sign), 3)));
        assert_misses(cast_one(&scene, beam_of(kb_v3(-5, 0, 0), kb_v3(1, 0, sign * 0), 3)));
        assert_misses(cast_one(&scene, beam_of(kb_v3(-5, -4, 0), kb_v3(3, 2, sign * 0), 3)));
    }
    free_scene(&scene);
}

static void a_tiny_sphere_far_away(void **state) {
    (void)state;
    enum {
        COUNT = 101
    };
    kb_random random = {1};
    for (int round = 0; round < 12; round++) {
        test_scene scene = {0};
        kb_vec3 centre = kb_scale(round ? kb_random_direction(&random) : forward, 2000);
        const test_body *sphere = add_sphere(&scene, centre, round % 2 ? 0.005F : 0.01F);
        kb_beam beams[COUNT];
        for (uint32_t i = 0; i < COUNT; i++) {
            kb_vec3 aim = kb_add_scaled(centre, kb_random_direction(&random), 0.0002F * (float)i);
            beams[i] = beam_of(zero, aim, 2);
            beams[i].range = 3000;
        }
        kb_paths paths = cast_all(&scene, beams, COUNT);
        for (uint32_t i = 0; i < COUNT; i++) {
            path_view path = path_at(&paths, i);
            double gap =
                norm(cross(widen(centre), unit(widen(beams[i].direction)))) - sphere->size.x;
            if (fabs(gap) > 0.0005)
                assert_int_equal(path.hit_count, gap < 0);
            if (path.hit_count)
                assert_true(fabs(signed_distance(sphere, widen(path.points[1]))) < 0.001);
        }
        free_scene(&scene);
    }
}

// A beam meets a lone convex body, or a flat sheet, once at most.
static void the_face_just_left_is_not_hit_again(void **state) {
    (void)state;
    enum {
        COUNT = 1001
    };
    static kb_beam beams[COUNT];
    kb_random random = {2};
    for (uint32_t kind = 0; kind < 6; kind++) {
        test_scene scene = {0};
        kb_vec3 at = positions[kind % 2];
        test_body *body = kind < 2   ? add_sphere(&scene, at, 3)
                          : kind < 4 ? add_box(&scene, at, kb_v3(3, 3, 3))
                                     : add_terrain(&scene, at, 1, 6, 0);
        body->rotation = kb_random_rotation(&random);
        for (uint32_t i = 0; i < COUNT; i++) {
            vec direction = widen(kb_random_direction(&random));
            direction.y = -pow(2, kb_random_between(&random, kind < 4 ? -14 : -8, 1));
            vec start = along((vec){0, kind < 4 ? 3 : 0, 0}, unit(direction), -8);
            beams[i] = beam_of(narrow(plus(widen(at), turned(body->rotation, start))),
                               narrow(turned(body->rotation, direction)), 4);
        }
        kb_paths paths = cast_all(&scene, beams, COUNT);
        for (uint32_t i = 0; i < COUNT; i++)
            if (path_at(&paths, i).hit_count > 1) {
                print_path(&beams[i], path_at(&paths, i), 2);
                fail_msg("a lone body of kind %u is hit twice", kind);
            }
        assert_true(paths.segments > COUNT * 3 / 2);
        free_scene(&scene);
    }
}

static void a_corner_costs_one_reflection_a_face(void **state) {
    (void)state;
    for (uint32_t p = 0; p < COUNT_OF(positions); p++) {
        test_scene scene = {0};
        add_box(&scene, kb_add(positions[p], kb_v3(1, -4, -4)), kb_v3(1, 4, 4));
        add_box(&scene, kb_add(positions[p], kb_v3(-4, 1, -4)), kb_v3(4, 1, 4));
        add_box(&scene, kb_add(positions[p], kb_v3(-4, -4, 1)), kb_v3(4, 4, 1));
        kb_vec3 aim = kb_v3(1, 4, 2), origin = kb_sub(positions[p], aim);
        path_view path = cast_one(&scene, beam_of(origin, aim, 9));
        assert_hits(path, 1, 2, 0);
        vec end = along(widen(positions[p]), unit(widen(aim)), sqrt(21) - 50);
        assert_true(is_near(path.points[4], end, 2 * rounding_at(norm(end) + 50)));
        assert_hits(cast_one(&scene, beam_of(origin, aim, 1)), 1, 2);
        assert_hits(cast_one(&scene, beam_of(origin, kb_v3(1, 4, 0), 9)), 1, 0);
        free_scene(&scene);
    }
}

// The floor's top is level with `at`, and its seams lie on whole numbers.
static uint32_t count_seam_faults(const test_scene *floor, kb_vec3 at, float slope) {
    enum {
        COUNT = 601
    };
    static kb_beam beams[COUNT];
    kb_random random = {3};
    double band = rounding_at(kb_magnitude(at) + 50);
    for (uint32_t i = 0; i < COUNT; i++) {
        kb_vec3 back = kb_random_direction(&random);
        back = kb_scale(kb_normalize(kb_v3(back.x, 0, i % 5 ? back.z : 0)), 4 / (1 + slope));
        back.y = 4 * slope / (1 + slope);
        vec target = {0, 0, i % 2 ? 0 : kb_random_between(&random, -1, 1)};
        if (i % 3 == 0)
            target.x = band * pow(kb_random_between(&random, -1, 1), 5);
        kb_vec3 origin = kb_add(at, back);
        beams[i] = beam_of(origin, narrow(minus(plus(widen(at), target), widen(origin))), 4);
    }
    kb_paths paths = cast_all(floor, beams, COUNT);
    uint32_t faults = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        path_view path = path_at(&paths, i);
        vec end = along(widen(beams[i].origin), unit(widen(beams[i].direction)), 50);
        end.y = 2 * (double)at.y - end.y;
        bool right = path.hit_count == 1 && distance(widen(path.points[2]), end) <= 2 * band;
        if (!right && faults++ == 0)
            print_path(&beams[i], path, 3);
    }
    if (faults)
        print_error("%u of %u beams of slope %g go wrong at a seam\n", faults, COUNT, slope);
    return faults;
}

static void a_seam_costs_one_reflection(void **state) {
    (void)state;
    const float slopes[] = {1000, 3, 1, 0.3F, 0.03F, 0.003F};
    uint32_t faults = 0;
    for (uint32_t kind = 0; kind < 4; kind++) {
        test_scene floor = {0};
        kb_vec3 at = positions[kind % 2];
        for (int i = 0; i < 36 && kind < 2; i++) {
            int column = i * 5 % 6, row = i / 6;
            kb_vec3 half = kb_v3(0.5F, 0.25F * (float)(1 + i % 5), 0.5F);
            add_box(&floor, kb_add(at, kb_v3((float)column - 2.5F, -half.y, (float)row - 2.5F)),
                    half);
        }
        if (kind >= 2)
            add_terrain(&floor, at, 6, 1, 0);
        for (uint32_t i = 0; i < COUNT_OF(slopes); i++)
            faults += count_seam_faults(&floor, at, slopes[i]);
        free_scene(&floor);
    }
    assert_int_equal(faults, 0);
}

static void layers_and_the_skipped_body(void **state) {
    (void)state;
    test_scene scene = {0};
    add_box(&scene, kb_v3(0, 3, 0), one)->layer = 31;
    add_sphere(&scene, kb_v3(0, 6, 0), 1)->layer = 4;
    add_terrain(&scene, kb_v3(0, 8, 0), 2, 1, 0)->layer = 9;
    add_box(&scene, kb_v3(0, 11, 0), one);
    kb_beam beam = beam_of(zero, kb_v3(0, 1, 0), 1);
    const uint32_t masks[] = {1U << 31, 1U << 4 | 1, 1U << 9 | 1, 1};
    for (uint32_t i = 0; i < COUNT_OF(masks); i++) {
        beam.layers = masks[i];
        assert_hits(cast_one(&scene, beam), i);
    }
    beam.layers = 0;
    assert_misses(cast_one(&scene, beam));
    beam.layers = KB_ALL_LAYERS;
    for (beam.skip = 0; beam.skip < 3; beam.skip++) {
        assert_hits(cast_one(&scene, beam), beam.skip + 1, beam.skip);
        beam.layers &= ~(1U << scene.bodies[beam.skip].layer);
    }
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(touching_is_a_hit),
        cmocka_unit_test(rays_along_faces_and_edges_hit),
        cmocka_unit_test(a_tie_goes_to_the_most_opposed_face),
        cmocka_unit_test(then_to_the_first_body),
        cmocka_unit_test(only_the_first_segment_ignores_the_solid_it_starts_in),
        cmocka_unit_test(triangles_are_hit_from_both_sides_but_not_edge_on),
        cmocka_unit_test(a_tiny_sphere_far_away),
        cmocka_unit_test(the_face_just_left_is_not_hit_again),
        cmocka_unit_test(a_corner_costs_one_reflection_a_face),
        cmocka_unit_test(a_seam_costs_one_reflection),
        cmocka_unit_test(layers_and_the_skipped_body),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
