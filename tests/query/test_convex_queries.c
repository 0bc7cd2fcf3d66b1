// Overlap queries of every convex shape, against bodies of every shape.
#include "yard.h"

#include <stdlib.h>

enum {
    QUERIES = 600
};

typedef struct trial {
    yard *yard;
    kb_convex convexes[QUERIES];
    kb_query queries[QUERIES];
} trial;

static trial *make_trial(kb_vec3 centre, uint64_t seed) {
    trial *made = allocate_array(1, sizeof *made);
    made->yard = make_yard(centre, 2, seed);
    kb_random random = {seed + 100};
    for (uint32_t i = 0; i < QUERIES; i++) {
        made->convexes[i] = random_convex(made->yard, i, &random);
        if (i % 2 == 0 && i % 3 == 0) // the queries that touch many bodies, and many parts of one
            made->convexes[i].radius *= 4;
        made->queries[i] = kb_convex_query(made->convexes[i]);
        made->queries[i].layers = i % 11 ? KB_ALL_LAYERS : 1;
    }
    return made;
}

static void free_trial(trial *made) {
    free_yard(made->yard);
    free(made);
}

static uint64_t checksum_of(const kb_overlaps *found) {
    return kb_checksum(kb_checksum(0, found->first, (found->count + 1) * sizeof(uint32_t)),
                       found->bodies, found->first[found->count] * sizeof(uint32_t));
}

static uint64_t query_world(const kb_runtime *runtime, const void *input) {
    const trial *given = input;
    kb_world *world = yard_world(given->yard, runtime);
    kb_overlaps found;
    assert_ok_on_retry(kb_world_query(world, given->queries, QUERIES, &found));
    const uint64_t checksum = checksum_of(&found);
    kb_world_destroy(world);
    return checksum;
}

static uint64_t query_index(const kb_runtime *runtime, const void *input) {
    const trial *given = input;
    kb_index *index = yard_index(given->yard, runtime);
    kb_overlaps found;
    assert_ok(kb_index_query(index, given->queries, QUERIES, &found));
    const uint64_t checksum = checksum_of(&found);
    kb_index_destroy(index);
    return checksum;
}

static void expect_oracles_bodies(const trial *given, uint32_t query, const uint32_t *next,
                                  const uint32_t *end, double tolerance) {
    const exact_shape inner = exact_convex(&given->convexes[query], tolerance);
    const exact_shape outer = exact_convex(&given->convexes[query], -tolerance);
    const yard_piece *piece = given->yard->pieces, *last = piece + given->yard->piece_count;
    for (uint32_t body = 0; body < given->yard->body_count; body++) {
        const bool found = next < end && *next == body;
        bool touches = false;
        for (; piece < last && piece->body == body; piece++)
            touches = touches || (given->queries[query].layers >> piece->layer & 1 &&
                                  least_gap(found ? &outer : &inner, (vec){0}, &piece->shape) <= 0);
        if (touches != found)
            fail_msg("query %u %s body %u", query, found ? "should not find" : "should find", body);
        next += found;
    }
    assert_ptr_equal(next, end); // so they ascend, and none is repeated
}

static void queries_find_what_the_oracle_does(void **state) {
    (void)state;
    for (uint32_t far = 0; far < 2; far++) {
        trial *given = make_trial(kb_v3(far ? 3000 : 0, 0, 0), 1 + far);
        kb_world *world = yard_world(given->yard, &(kb_runtime){0});
        kb_overlaps found;
        assert_ok(kb_world_query(world, given->queries, QUERIES, &found));
        assert_true(found.first[QUERIES] > QUERIES / 3);
        for (uint32_t i = 0; i < QUERIES; i++)
            expect_oracles_bodies(given, i, found.bodies + found.first[i],
                                  found.bodies + found.first[i + 1], far ? 2e-3 : 1e-5);
        kb_world_destroy(world);
        free_trial(given);
    }
}

static void worlds_and_indexes_give_the_same_lists_everywhere(void **state) {
    (void)state;
    trial *given = make_trial(kb_v3(0, 0, 0), 3);
    const uint64_t expected = query_world(runtime_at(0), given);
    expect_checksum_everywhere(query_world, given, expected);
    expect_checksum_everywhere(query_index, given, expected);
    free_trial(given);
}

// One query of a world that has just changed scans the awake bodies, and builds no BVH of them all.
static void a_single_query_finds_what_a_batch_does(void **state) {
    (void)state;
    trial *given = make_trial(kb_v3(0, 0, 0), 4);
    kb_index *index = yard_index(given->yard, &(kb_runtime){0});
    kb_world *fresh = yard_world(given->yard, &(kb_runtime){0});
    kb_world *world = yard_world(given->yard, &(kb_runtime){0});
    for (uint32_t i = 0; i < QUERIES; i++) {
        if (i % 8 == 0)
            assert_ok(kb_world_copy(world, fresh));
        kb_overlaps found, expected;
        assert_ok(kb_world_query(world, &given->queries[i], 1, &found));
        assert_ok(kb_index_query(index, &given->queries[i], 1, &expected));
        assert_int_equal(checksum_of(&found), checksum_of(&expected));
    }
    kb_world_destroy(world);
    kb_world_destroy(fresh);
    kb_index_destroy(index);
    free_trial(given);
}

static uint32_t bodies_found(kb_world *world, kb_convex convex) {
    const kb_query query = kb_convex_query(convex);
    kb_overlaps found;
    assert_ok(kb_world_query(world, &query, 1, &found));
    return found.first[1];
}

static void touching_counts_and_a_float_step_more_does_not(void **state) {
    (void)state;
    const kb_world_def def = kb_default_world_def();
    kb_world *world = NULL;
    assert_ok(kb_world_create(&def, &world));
    kb_body_def body = kb_default_body_def();
    body.shape = KB_SHAPE_CAPSULE;
    assert_ok(kb_world_add_bodies(world, &body, 1, NULL));
    const kb_shape shapes[] = {KB_SHAPE_SPHERE, KB_SHAPE_BOX, KB_SHAPE_CAPSULE};
    for (uint32_t i = 0; i < COUNT_OF(shapes); i++) {
        kb_convex convex = kb_default_convex();
        convex.shape = shapes[i];
        convex.position = kb_v3(1, 0.25F, 0);
        assert_int_equal(bodies_found(world, convex), 1);
        convex.position.x = 1 + 0x1p-23F;
        assert_int_equal(bodies_found(world, convex), 0);
        convex.position = kb_v3(0.9F, 0, 0.9F); // only their boxes touch
        assert_int_equal(bodies_found(world, convex), 0);
    }
    const kb_convex point = {KB_SHAPE_CAPSULE, .position = {0, 1, 0}, .rotation = {0, 0, 0, 1}};
    assert_int_equal(bodies_found(world, point), 1);
    kb_world_destroy(world);
}

static void bad_shapes_are_refused(void **state) {
    (void)state;
    yard *made = make_yard(kb_v3(0, 0, 0), 0, 5);
    kb_world *world = yard_world(made, &(kb_runtime){0});
    kb_query bad[8];
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        bad[i] = kb_convex_query(kb_default_convex());
        bad[i].shape = i < 5 ? KB_SHAPE_CAPSULE : KB_SHAPE_HULL;
    }
    bad[0].radius = -1;
    bad[1].half_height = -0.1F;
    bad[2].half_height = NAN;
    bad[3].rotation.w = 0;
    bad[4].position.z = INFINITY;
    bad[6].hull = bad[7].hull = made->compound;
    bad[7].shape = KB_SHAPE_COMPOUND;
    kb_overlaps found;
    for (uint32_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(kb_world_query(world, &bad[i], 1, &found), KB_INVALID_ARGUMENT);
    kb_world_destroy(world);
    free_yard(made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_find_what_the_oracle_does),
        cmocka_unit_test(worlds_and_indexes_give_the_same_lists_everywhere),
        cmocka_unit_test(a_single_query_finds_what_a_batch_does),
        cmocka_unit_test(touching_counts_and_a_float_step_more_does_not),
        cmocka_unit_test(bad_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
