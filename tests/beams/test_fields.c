// Beams through random fields, judged one segment at a time. Reflections off spheres amplify any
// rounding, so the oracle never follows a path of its own: it starts each segment where the kernel
// did, and asks whether it leaves at the mirror angle, crosses nothing and ends on its body.
#include "casting.h"

#include <stdlib.h>

typedef struct heading {
    vec direction;
    double doubt; // in radians; 2 or more means that any direction will do
} heading;

static bool is_blocked(const test_body *body, vec from, vec to, double band) {
    if (is_solid(body))
        return isfinite(first_touch(body, from, minus(to, from), 1, -band));
    for (uint32_t i = 0; i < body->mesh.triangle_count; i++) {
        triangle face = mesh_triangle(body, i);
        if (crossing_depth(&face, from, to) > band)
            return true;
    }
    return false;
}

// Counts the faces of the body that the point lies on, and gives the normal of one.
static uint32_t faces_at(const test_body *body, vec point, double band, heading *normal) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < body->mesh.triangle_count; i++) {
        triangle face = mesh_triangle(body, i);
        if (triangle_distance(&face, point) <= band) {
            *normal = (heading){triangle_normal(&face), band / 0.2};
            count++;
        }
    }
    if (!is_solid(body) || fabs(signed_distance(body, point)) > band)
        return count;
    vec offset = minus(point, widen(body->position));
    if (body->shape == KB_SHAPE_SPHERE) {
        *normal = (heading){unit(offset), band / body->size.x};
        return 1;
    }
    for (int axis = 0; axis < 3; axis++) {
        vec out = turned(body->rotation, unit_axis(axis));
        if (fabs(dot(out, offset)) >= component(widen(body->size), axis) - band) {
            *normal = (heading){out, rounding_at(1)};
            count++;
        }
    }
    return count;
}

// A segment starts from a hit that was worked out among the coordinates of the earlier ones.
static double rounding_so_far(path_view path, uint32_t end) {
    double largest = 0;
    for (uint32_t i = 1; i <= end; i++) {
        vec from = widen(path.points[i - 1]), to = widen(path.points[i]);
        largest = fmax(largest, fmax(norm(from), norm(to)) + distance(from, to));
    }
    return rounding_at(largest + 4);
}

// Returns what is wrong with the segment that ends at point `end`, or NULL, and turns the heading.
static const char *judge_segment(const test_scene *scene, const kb_beam *beam, path_view path,
                                 uint32_t end, heading *course) {
    vec from = widen(path.points[end - 1]), to = widen(path.points[end]);
    double length = distance(from, to), band = rounding_so_far(path, end);
    if (distance(along(from, course->direction, length), to) > 2 * band + course->doubt * length)
        return "goes the wrong way";
    if (2 * band < course->doubt * length)
        *course = (heading){unit(minus(to, from)), 2 * band / length};
    for (uint32_t i = 0; i < scene->count; i++) {
        const test_body *body = &scene->bodies[i];
        if (!is_seen(body, beam->layers) ||
            (end == 1 && is_solid(body) && signed_distance(body, from) < band))
            continue;
        if (is_blocked(body, from, to, band))
            return "passes through a body";
    }
    if (end > path.hit_count)
        return NULL;
    assert_true(path.bodies[end] < scene->count);
    const test_body *hit = &scene->bodies[path.bodies[end]];
    if (!is_seen(hit, beam->layers) ||
        (end == 1 && is_solid(hit) && signed_distance(hit, from) < -band))
        return "hits a body that it should ignore";
    heading normal = {0};
    uint32_t faces = faces_at(hit, to, band, &normal);
    if (faces == 0)
        return "ends off its body";
    course->direction = mirrored(course->direction, normal.direction);
    course->doubt += faces == 1 ? 2 * normal.doubt : 2;
    return NULL;
}

static void check_path(const test_scene *scene, const kb_beam *beam, path_view path) {
    assert_memory_equal(&path.points[0], &beam->origin, sizeof(kb_vec3));
    heading course = {unit(widen(beam->direction)), rounding_at(1)};
    double length = 0;
    for (uint32_t end = 1; end < path.point_count; end++) {
        const char *fault = judge_segment(scene, beam, path, end, &course);
        if (fault) {
            print_path(beam, path, end);
            fail_msg("among %u bodies, segment %u %s", scene->count, end, fault);
        }
        length += distance(widen(path.points[end - 1]), widen(path.points[end]));
    }
    double slack = path.point_count * rounding_at(norm(widen(beam->origin)) + beam->range);
    assert_true(length <= beam->range + slack);
    assert_true(path.hit_count > beam->reflections || length >= beam->range - slack);
}

static bool is_free(const test_scene *scene, kb_vec3 point) {
    for (uint32_t i = 0; i < scene->count; i++)
        if (is_solid(&scene->bodies[i]) && signed_distance(&scene->bodies[i], widen(point)) < 0.05)
            return false;
    return true;
}

// Only beams from free points reflect: the rules leave open what a hit deep in a solid leads to.
static kb_beam *make_beams(const test_scene *scene, uint32_t count, float reach) {
    kb_beam *beams = allocate_array(count, sizeof *beams);
    kb_random random = {count};
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 origin = point_near_a_body(scene, &random, reach);
        kb_vec3 direction = kb_random_direction(&random);
        if (i % 3 == 0)
            direction = kb_sub(point_near_a_body(scene, &random, 0.5F), origin);
        if (i % 13 == 5)
            direction = narrow(times(unit_axis((int)(i % 3)), i % 2 ? -1 : 1));
        beams[i] = beam_of(origin, direction, is_free(scene, origin) ? i % 9 : 0);
        beams[i].range = kb_random_between(&random, 1, 60);
        if (i % 5 == 4)
            beams[i].layers = (uint32_t)kb_random_bits(&random);
    }
    return beams;
}

// Frees the scene, and returns how many hits there were.
static uint32_t check_scene(test_scene scene, uint32_t count, float reach) {
    kb_beam *beams = make_beams(&scene, count, reach);
    kb_paths paths = cast_all(&scene, beams, count);
    assert_int_equal(paths.rays, paths.segments);
    uint32_t hits = 0;
    for (uint32_t i = 0; i < count; i++) {
        check_path(&scene, &beams[i], path_at(&paths, i));
        hits += path_at(&paths, i).hit_count;
    }
    free(beams);
    free_scene(&scene);
    return hits;
}

static test_scene make_level(uint32_t bodies) {
    test_scene scene = make_field(FIELD_SPARSE, bodies, 1);
    add_terrain(&scene, kb_v3(0, -2, 0), 9, 1.5F, 0.4F)->layer = 3;
    add_terrain(&scene, kb_v3(1, 2, 0), 5, 2, 0.5F)->rotation = (kb_quat){0.4F, 2, -0.3F, 3};
    add_terrain(&scene, kb_v3(-2, 0, 1), 1, 12, 1)->rotation = (kb_quat){0.3F, 0, 1, 1};
    return scene;
}

static void counts_around_the_lane_widths(void **state) {
    (void)state;
    for (uint32_t count = 0; count < 36; count++) {
        check_scene(make_field(FIELD_EVEN, count, count), 19, 3);
        check_scene(make_field(FIELD_EVEN, 67, count), count, 3);
    }
    assert_true(check_scene(make_field(FIELD_EVEN, 3001, 2), 1003, 3) > 1000);
}

static void uneven_fields(void **state) {
    (void)state;
    for (field_layout layout = FIELD_SPARSE; layout <= FIELD_MIXED_SIZES; layout++)
        if (layout != FIELD_ONE_HUGE_BODY)
            assert_true(check_scene(make_field(layout, 701, 3), 403, 2) > 50);
    assert_true(check_scene(make_field(FIELD_COINCIDENT, 101, 3), 101, 3) > 20);
    assert_true(check_scene(make_field(FIELD_CONCENTRIC, 161, 3), 101, 20) > 20);
}

// The floor's size must not blur the small bodies on it.
static void one_huge_body(void **state) {
    (void)state;
    assert_true(check_scene(make_field(FIELD_ONE_HUGE_BODY, 701, 3), 403, 2) > 50);
}

static void empty_places_are_not_hit(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 301, 4);
    empty_some_places(&scene, 3);
    assert_true(check_scene(scene, 203, 2) > 100);
}

static void meshes_alone_and_among_shapes(void **state) {
    (void)state;
    assert_true(check_scene(make_level(0), 701, 4) > 350);
    assert_true(check_scene(make_level(101), 501, 3) > 250);
}

typedef struct verdict {
    uint32_t body, ray;
    vec point;
} verdict;

// The end of one segment of a thick beam, with every solid grown by `margin`. After a reflection,
// `left` is the body just left and `away` its normal there.
static verdict thick_segment(const test_scene *scene, const kb_beam *beam, vec from, vec direction,
                             uint32_t left, vec away, double margin) {
    verdict best = {.body = KB_NO_BODY};
    double nearest = INFINITY;
    for (uint32_t ray = 0; ray < beam->rays; ray++) {
        vec offset = rim_offset(beam, direction, ray), start = plus(from, offset);
        bool hidden = ray > 0 && left != KB_NO_BODY && dot(offset, away) < margin;
        for (uint32_t i = 0; i < scene->count && ray > 0 && !hidden; i++)
            hidden = i != left && isfinite(first_touch(&scene->bodies[i], from, offset, 1, margin));
        for (uint32_t i = 0; i < scene->count && !hidden; i++) {
            double gone = first_touch(&scene->bodies[i], start, direction, beam->range, margin);
            if (i != left && gone < nearest) {
                nearest = gone;
                best = (verdict){i, ray, along(start, direction, gone)};
            }
        }
    }
    return best;
}

// Returns false where growing or shrinking the solids by a millimetre changes the winner.
static bool check_thick_segment(const test_scene *scene, const kb_beam *beam, path_view path,
                                uint32_t end, vec direction, vec away) {
    vec from = widen(path.points[end - 1]);
    verdict grown = thick_segment(scene, beam, from, direction, path.bodies[end - 1], away, 1e-3);
    verdict shrunk = thick_segment(scene, beam, from, direction, path.bodies[end - 1], away, -1e-3);
    if (grown.body != shrunk.body || grown.ray != shrunk.ray)
        return false;
    double tolerance = 1e-3 + distance(grown.point, shrunk.point);
    if (path.bodies[end] != grown.body ||
        (grown.body != KB_NO_BODY && !is_near(path.points[end], grown.point, tolerance))) {
        print_path(beam, path, end);
        fail_msg("segment %u should end on body %d by ray %u", end, (int)grown.body, grown.ray);
    }
    return true;
}

static void thick_beams_take_their_nearest_ray(void **state) {
    (void)state;
    enum {
        COUNT = 601
    };
    test_scene scene = make_field(FIELD_EVEN, 151, 5);
    kb_beam *beams = make_beams(&scene, COUNT, 2);
    for (uint32_t i = 0; i < COUNT; i++) {
        beams[i] = beam_of(beams[i].origin, beams[i].direction, 1);
        beams[i] = thickened(beams[i], i % 2 ? 0.2F : 0.6F, 2 + i % 7);
    }
    kb_paths paths = cast_all(&scene, beams, COUNT);
    uint32_t decided = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        path_view path = path_at(&paths, i);
        vec direction = unit(widen(beams[i].direction));
        heading normal = {0};
        if (!is_free(&scene, beams[i].origin))
            continue;
        decided += check_thick_segment(&scene, &beams[i], path, 1, direction, direction);
        if (path.hit_count == 0 ||
            faces_at(&scene.bodies[path.bodies[1]], widen(path.points[1]), 1e-4, &normal) != 1)
            continue;
        vec away = times(normal.direction, dot(normal.direction, direction) < 0 ? 1 : -1);
        decided += check_thick_segment(&scene, &beams[i], path, 2, mirrored(direction, away), away);
    }
    assert_true(decided > COUNT);
    free(beams);
    free_scene(&scene);
}

static kb_beam *make_mixed_beams(const test_scene *scene, uint32_t count) {
    kb_beam *beams = make_beams(scene, count, 3);
    for (uint32_t i = 0; i < count; i++) {
        if (i % 4 == 1)
            beams[i] = thickened(beams[i], 0.2F, i % 100 == 1 ? KB_MAX_RAYS : 5);
        if (i % 7 == 2) {
            beams[i].pattern = i % 2 ? KB_PATTERN_FAN : KB_PATTERN_PARALLEL;
            beams[i].count = i % 100 == 2 ? KB_MAX_RAYS : 1 + i % 5;
            beams[i].spread = 30;
            beams[i].width = 2;
        }
    }
    return beams;
}

static void a_beam_does_not_depend_on_its_batch(void **state) {
    (void)state;
    enum {
        COUNT = 1501
    };
    test_scene scene = make_level(20011);
    kb_beam *beams = make_mixed_beams(&scene, COUNT);
    kb_paths all = cast_all(&scene, beams, COUNT), alone;
    kb_index *index = make_index(NULL, &scene);
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_ok(kb_index_cast(index, &beams[i], 1, &alone));
        for (uint32_t member = 0; member < alone.count; member++) {
            path_view a = path_at(&alone, member), b = path_at(&all, all.first_path[i] + member);
            assert_int_equal(a.point_count, b.point_count);
            assert_memory_equal(a.points, b.points, a.point_count * sizeof(kb_vec3));
        }
        if (i % 28 == 0)
            check_path(&scene, &beams[i], path_at(&alone, 0));
    }
    kb_index_destroy(index);
    free(beams);
    free_scene(&scene);
}

static void allocations_may_fail_and_are_not_repeated(void **state) {
    (void)state;
    enum {
        COUNT = 101
    };
    test_scene scene = make_level(201);
    kb_beam *beams = make_mixed_beams(&scene, COUNT);
    refuse_each_allocation(cast_afresh, &(batch){&scene, beams, COUNT});
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_runtime runtime = counting_runtime(runtime_at(r));
        kb_index *index = make_index(&runtime, &scene);
        kb_paths paths;
        assert_ok(kb_index_cast(index, beams, 3, &paths));
        assert_ok(kb_index_cast(index, beams, COUNT, &paths));
        uint64_t checksum = paths_checksum(&paths), before = allocations_made();
        assert_ok(kb_index_cast(index, beams, COUNT, &paths));
        assert_int_equal(paths_checksum(&paths), checksum);
        assert_int_equal(allocations_made(), before);
        kb_index_destroy(index);
    }
    free(beams);
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_around_the_lane_widths),
        cmocka_unit_test(uneven_fields),
        cmocka_unit_test(one_huge_body),
        cmocka_unit_test(empty_places_are_not_hit),
        cmocka_unit_test(meshes_alone_and_among_shapes),
        cmocka_unit_test(thick_beams_take_their_nearest_ray),
        cmocka_unit_test(a_beam_does_not_depend_on_its_batch),
        cmocka_unit_test(allocations_may_fail_and_are_not_repeated),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
