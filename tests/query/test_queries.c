// Sphere and box queries against the distance from each query to each body.
#include "support/oracle.h"

#include <stdlib.h>

typedef struct batch {
    const test_scene *scene;
    const kb_query *queries;
    uint32_t count;
} batch;

static uint64_t overlaps_checksum(kb_overlaps found) {
    if (found.count == 0)
        return 0;
    uint64_t checksum = kb_checksum(0, found.first, ((size_t)found.count + 1) * sizeof(uint32_t));
    size_t total = found.first[found.count];
    return total ? kb_checksum(checksum, found.bodies, total * sizeof(uint32_t)) : checksum;
}

static kb_overlaps ask(kb_index *index, const batch *input) {
    kb_overlaps found;
    assert_ok_on_retry(kb_index_query(index, input->queries, input->count, &found));
    assert_int_equal(found.count, input->count);
    return found;
}

static uint64_t ask_afresh(const kb_runtime *runtime, const void *input) {
    kb_index *index = make_index(runtime, ((const batch *)input)->scene);
    uint64_t checksum = overlaps_checksum(ask(index, input));
    kb_index_destroy(index);
    return checksum;
}

static void check_query(const test_scene *scene, const kb_query *query, kb_overlaps found,
                        uint32_t place) {
    uint32_t next = found.first[place], end = found.first[place + 1];
    for (uint32_t i = 0; i < scene->count; i++) {
        const test_body *body = &scene->bodies[i];
        bool listed = next < end && found.bodies[next] == i;
        next += listed;
        if (!is_seen(body, query->layers)) {
            assert_false(listed);
            continue;
        }
        double gap = query_gap(query, body);
        double band = rounding_at(kb_magnitude(query->position) + kb_magnitude(body->size) + 10);
        if (listed ? gap > band : gap < -band)
            fail_msg("query %u (shape %d) %s body %u (shape %d), at a gap of %g", place,
                     query->shape, listed ? "lists" : "misses", i, body->shape, gap);
    }
    assert_int_equal(next, end);
}

// Returns how many bodies were listed in all.
static uint32_t check_batch(const test_scene *scene, const kb_query *queries, uint32_t count) {
    batch input = {scene, queries, count};
    kb_index *index = make_index(runtime_at(0), scene);
    kb_overlaps found = ask(index, &input);
    for (uint32_t i = 0; i < count; i++)
        check_query(scene, &queries[i], found, i);
    expect_checksum_everywhere(ask_afresh, &input, overlaps_checksum(found));
    uint32_t total = count ? found.first[count] : 0;
    kb_index_destroy(index);
    return total;
}

// Points, spheres, and boxes that are turned, straight or needle-thin; some see only a few layers.
static kb_query *make_queries(const test_scene *scene, uint32_t count, float reach) {
    kb_query *queries = allocate_array(count, sizeof *queries);
    kb_random random = {count};
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 at = point_near_a_body(scene, &random, reach);
        kb_vec3 size = kb_random_point(&random, kb_v3(0.05F, 0.05F, 0.05F), kb_v3(2, 1.5F, 1));
        kb_quat q = kb_random_rotation(&random);
        const kb_query kinds[] = {
            kb_sphere_query(at, 0),
            kb_sphere_query(at, size.x),
            kb_sphere_query(at, 1.8F),
            kb_box_query(at, size, q),
            kb_box_query(at, size, (kb_quat){4 * q.x, 4 * q.y, 4 * q.z, 4 * q.w}),
            kb_box_query(at, size, kb_no_rotation()),
            kb_box_query(at, kb_v3(0.01F, 3, 0.01F), q),
        };
        queries[i] = kinds[kb_random_below(&random, COUNT_OF(kinds))];
        if (i % 4 == 3)
            queries[i].layers = (uint32_t)kb_random_bits(&random);
    }
    return queries;
}

// Frees the scene.
static uint32_t check_scene(test_scene scene, uint32_t query_count, float reach) {
    kb_query *queries = make_queries(&scene, query_count, reach);
    uint32_t total = check_batch(&scene, queries, query_count);
    free(queries);
    free_scene(&scene);
    return total;
}

static test_scene make_level(uint32_t bodies) {
    test_scene scene = {0};
    add_terrain(&scene, kb_v3(0, -1, 0), 7, 1.5F, 0.4F)->layer = 3;
    test_scene field = make_field(FIELD_EVEN, bodies, 1);
    for (uint32_t i = 0; i < bodies; i++)
        *add_sphere(&scene, kb_v3(0, 0, 0), 1) = field.bodies[i];
    free_scene(&field);
    add_terrain(&scene, kb_v3(1, 2, 0), 5, 0.6F, 0.15F)->rotation = (kb_quat){1, 2, -1, 3};
    add_terrain(&scene, kb_v3(-2, 0, 1), 1, 12, 1)->rotation = (kb_quat){0.3F, 0, 1, 1};
    return scene;
}

static void counts_around_the_lane_widths(void **state) {
    (void)state;
    for (uint32_t count = 0; count < 36; count++) {
        check_scene(make_field(FIELD_EVEN, count, count), 19, 2);
        check_scene(make_field(FIELD_EVEN, 67, count), count, 2);
    }
    assert_true(check_scene(make_field(FIELD_EVEN, 3001, 2), 1003, 2) > 1000);
}

static void uneven_fields(void **state) {
    (void)state;
    for (field_layout layout = FIELD_SPARSE; layout <= FIELD_MIXED_SIZES; layout++)
        assert_true(check_scene(make_field(layout, 1001, 3), 203, 1.5F) > 50);
    assert_true(check_scene(make_field(FIELD_COINCIDENT, 301, 3), 37, 1.5F) > 1000);
    assert_true(check_scene(make_field(FIELD_CONCENTRIC, 301, 3), 203, 20) > 1000);
}

static void empty_places_are_not_found(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 301, 4);
    empty_some_places(&scene, 3);
    assert_true(check_scene(scene, 203, 2) > 100);
    scene = make_field(FIELD_EVEN, 21, 4);
    empty_some_places(&scene, 1);
    assert_int_equal(check_scene(scene, 21, 2), 0);
}

static void meshes_alone_and_among_shapes(void **state) {
    (void)state;
    assert_true(check_scene(make_level(0), 1501, 4) > 500);
    assert_true(check_scene(make_level(101), 501, 2) > 500);
    test_scene far = {0};
    add_terrain(&far, kb_v3(-7000, 500, 7000), 6, 1, 0.3F)->rotation = (kb_quat){1, 2, 3, 4};
    assert_true(check_scene(far, 501, 3) > 50);
}

// Parallel edges have a cross product of nearly nothing, which must not pass for a gap.
static void boxes_turned_alike(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 101, 5);
    kb_query *queries = make_queries(&scene, 301, 1);
    kb_quat shared = kb_quat_from_axis(kb_normalize(kb_v3(1, 2, 3)), 50);
    for (uint32_t i = 0; i < scene.count; i++)
        scene.bodies[i].rotation = shared;
    for (uint32_t i = 0; i < 301; i++)
        queries[i].rotation = shared;
    assert_true(check_batch(&scene, queries, 301) > 300);
    free(queries);
    free_scene(&scene);
}

// Each body has its top at y = 1, over the origin.
static void touching_counts(void **state) {
    (void)state;
    test_scene scene = {0};
    add_sphere(&scene, kb_v3(0, -1, 0), 2);
    add_box(&scene, kb_v3(0, 0, 0), kb_v3(1, 1, 1));
    add_box(&scene, kb_v3(1, 0, -1), kb_v3(1, 1, 1));
    add_terrain(&scene, kb_v3(0, 1, 0), 2, 1, 0);
    add_terrain(&scene, kb_v3(1, 1, 0), 1, 8, 0);
    const kb_query touching[] = {
        kb_sphere_query(kb_v3(0, 1, 0), 0),
        kb_sphere_query(kb_v3(0, 1.5F, 0), 0.5F),
        kb_box_query(kb_v3(0, 3, 0), kb_v3(1, 2, 1), kb_no_rotation()),
        kb_box_query(kb_v3(-1, 2, 1), kb_v3(1, 1, 1), kb_no_rotation()),
    };
    for (uint32_t i = 0; i < COUNT_OF(touching); i++) {
        kb_query query = touching[i];
        assert_int_equal(check_batch(&scene, &query, 1), scene.count);
        query.position.y += 0.0001F;
        assert_int_equal(check_batch(&scene, &query, 1), 0);
    }
    free_scene(&scene);
}

static void one_query_may_find_everything(void **state) {
    (void)state;
    test_scene scene = make_level(3001);
    const kb_query queries[] = {
        kb_sphere_query(kb_v3(0, 0, 0), 500),
        kb_sphere_query(kb_v3(900, 0, 0), 1),
        kb_box_query(kb_v3(0, 0, 0), kb_v3(90, 90, 90), (kb_quat){1, 1, 0, 2}),
    };
    assert_int_equal(check_batch(&scene, queries, COUNT_OF(queries)), 2 * scene.count);
    free_scene(&scene);
}

// Query i finds the first i spheres of a shuffled line, so a batch has lists of every length up to
// its count. The counts lie around the longest list that is sorted in a lane, which is 64.
static void lists_of_every_length_are_sorted(void **state) {
    (void)state;
    test_scene scene = {0};
    for (uint32_t i = 0; i < 71; i++)
        add_sphere(&scene, kb_v3((float)(i * 29 % 71 + 1), 0, 0), 0.25F);
    kb_query queries[70];
    for (uint32_t i = 0; i < COUNT_OF(queries); i++)
        queries[i] = kb_sphere_query(kb_v3(0, 0, 0), (float)i);
    for (uint32_t count = 62; count <= COUNT_OF(queries); count++)
        assert_int_equal(check_batch(&scene, queries, count), count * (count - 1) / 2);
    queries[1].radius = 65;
    assert_int_equal(check_batch(&scene, queries, 9), 36 + 64);
    free_scene(&scene);
}

// The corner of a box is as far from a query as the box's AABB is, so only the epsilon keeps the
// traversal from culling it. The offsets are Pythagorean, and so exact.
static void spheres_that_just_reach_a_corner(void **state) {
    (void)state;
    const float places[] = {0, 100, 8000};
    for (uint32_t i = 0; i < COUNT_OF(places); i++) {
        const kb_vec3 corner = {places[i], -places[i], places[i]};
        test_scene scene = {0};
        add_box(&scene, kb_sub(corner, kb_v3(1, 1, 1)), kb_v3(1, 1, 1));
        const kb_query queries[] = {
            kb_sphere_query(corner, 0),
            kb_sphere_query(corner, 1e-30F),
            kb_sphere_query(kb_add(corner, kb_v3(1, 2, 2)), 3),
            kb_sphere_query(kb_add(corner, kb_v3(200, 300, 600)), 700),
            kb_sphere_query(kb_v3(0, 0, 0), 1e30F),
            kb_sphere_query(kb_add(corner, kb_v3(1, 2, 2)), 2.99F),
        };
        assert_int_equal(check_batch(&scene, queries, COUNT_OF(queries)), COUNT_OF(queries) - 1);
        free_scene(&scene);
    }
}

static void a_large_batch_gives_the_same_bits(void **state) {
    (void)state;
    test_scene scene = make_level(20011);
    kb_query *queries = make_queries(&scene, 5003, 2);
    expect_same_bits_everywhere(ask_afresh, &(batch){&scene, queries, 5003});
    assert_true(check_batch(&scene, queries, 61) > 61);
    free(queries);
    free_scene(&scene);
}

static void reuse_keeps_memory_but_no_answers(void **state) {
    (void)state;
    const uint32_t counts[] = {5, 900, 0, 33, 2501, 1};
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_runtime runtime = counting_runtime(runtime_at(r));
        kb_index *index;
        assert_ok(kb_index_create(&runtime, &index));
        for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
            test_scene scene = i % 2 ? make_level(counts[i]) : make_field(FIELD_EVEN, counts[i], i);
            kb_query *queries = make_queries(&scene, counts[i] + 3, 2);
            batch input = {&scene, queries, counts[i] + 3};
            uint64_t expected = ask_afresh(runtime_at(0), &input);
            fill_index(index, &scene);
            assert_int_equal(overlaps_checksum(ask(index, &input)), expected);

            uint64_t before = allocations_made();
            kb_shapes shapes = make_shapes(&scene);
            assert_ok(kb_index_set_shapes(index, &shapes));
            assert_int_equal(overlaps_checksum(ask(index, &input)), expected);
            assert_int_equal(allocations_made(), before);
            free_shapes(&shapes);
            free(queries);
            free_scene(&scene);
        }
        kb_index_destroy(index);
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    test_scene scene = make_level(301);
    kb_query *queries = make_queries(&scene, 301, 2);
    refuse_each_allocation(ask_afresh, &(batch){&scene, queries, 301});
    free(queries);
    free_scene(&scene);
}

static void bad_queries_get_a_status(void **state) {
    (void)state;
    kb_index *index;
    kb_overlaps found;
    kb_vec3 one = kb_v3(1, 1, 1);
    assert_ok(kb_index_create(NULL, &index));
    const kb_query invalid[] = {
        kb_sphere_query(kb_v3(0, NAN, 0), 1),
        kb_sphere_query(one, NAN),
        kb_sphere_query(one, -1),
        kb_box_query(one, kb_v3(1, -1, 1), kb_no_rotation()),
        kb_box_query(one, kb_v3(NAN, 1, 1), kb_no_rotation()),
        kb_box_query(one, one, (kb_quat){0, NAN, 0, 1}),
        {.shape = KB_SHAPE_NONE},
        {.shape = KB_SHAPE_MESH},
    };
    for (uint32_t i = 0; i < COUNT_OF(invalid); i++)
        if (kb_index_query(index, &invalid[i], 1, &found) != KB_INVALID_ARGUMENT)
            fail_msg("invalid query %u is not refused as such", i);
    kb_query query = kb_sphere_query(one, 1);
    assert_int_equal(kb_index_query(NULL, &query, 1, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_query(index, NULL, 1, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_query(index, &query, 1, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_query(index, &query, KB_MAX_ITEMS + 1, &found), KB_OVER_LIMIT);
    assert_ok(kb_index_query(index, &query, 1, &found));
    assert_int_equal(found.first[1], 0);
    query.position.z = -2 * KB_MAX_COORDINATE;
    assert_int_equal(kb_index_query(index, &query, 1, &found), KB_OVER_LIMIT);
    kb_index_destroy(index);
}

static void a_bad_mesh_empties_only_its_half(void **state) {
    (void)state;
    const kb_vec3 vertices[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {NAN, 0, 0}};
    const uint32_t indices[] = {0, 1, 2, 3};
    kb_placed_mesh good = {{vertices, 3, indices, 1}, .rotation = kb_no_rotation(), .body = 7};
    kb_placed_mesh bad[] = {good, good, good, good, good, good};
    bad[0].mesh.vertex_count = 2;
    bad[1].mesh = (kb_mesh){vertices, 4, indices + 1, 1};
    bad[2].mesh.indices = NULL;
    bad[3].layer = 32;
    bad[4].position.x = NAN;
    bad[5].body = KB_MAX_ITEMS;

    test_scene scene = {0};
    add_sphere(&scene, kb_v3(0, 0, 0), 1);
    kb_index *index = make_index(NULL, &scene);
    kb_query query = kb_sphere_query(kb_v3(0, 0, 0), 5);
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        assert_ok(kb_index_set_meshes(index, &good, 1));
        assert_int_equal(ask(index, &(batch){&scene, &query, 1}).first[1], 2);
        assert_int_not_equal(kb_index_set_meshes(index, &bad[i], 1), KB_OK);
        assert_int_equal(ask(index, &(batch){&scene, &query, 1}).first[1], 1);
    }
    assert_int_equal(kb_index_set_shapes(index, &(kb_shapes){.count = 1}), KB_INVALID_ARGUMENT);
    assert_int_equal(ask(index, &(batch){&scene, &query, 1}).first[1], 0);
    kb_index_destroy(index);
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_around_the_lane_widths),
        cmocka_unit_test(uneven_fields),
        cmocka_unit_test(empty_places_are_not_found),
        cmocka_unit_test(meshes_alone_and_among_shapes),
        cmocka_unit_test(boxes_turned_alike),
        cmocka_unit_test(touching_counts),
        cmocka_unit_test(one_query_may_find_everything),
        cmocka_unit_test(lists_of_every_length_are_sorted),
        cmocka_unit_test(spheres_that_just_reach_a_corner),
        cmocka_unit_test(a_large_batch_gives_the_same_bits),
        cmocka_unit_test(reuse_keeps_memory_but_no_answers),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(bad_queries_get_a_status),
        cmocka_unit_test(a_bad_mesh_empties_only_its_half),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
