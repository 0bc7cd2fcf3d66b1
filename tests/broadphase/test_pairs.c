// The public pair search, against a loop over every two bodies.
#include "support/oracle.h"

#include <kinebench/broadphase.h>
#include <stdlib.h>

typedef struct bounds {
    double low[3], high[3];
    double rounding;
    bool present;
} bounds;

// Shapes on some layers, or else AABBs.
typedef struct search {
    const kb_shapes *shapes;
    uint32_t layers;
    const kb_boxes *boxes;
} search;

static kb_pairs find(kb_broadphase *broadphase, const search *input) {
    kb_pairs found;
    if (input->shapes)
        assert_ok_on_retry(
            kb_broadphase_find_pairs(broadphase, input->shapes, input->layers, &found));
    else
        assert_ok_on_retry(kb_broadphase_find_box_pairs(broadphase, input->boxes, &found));
    return found;
}

static uint64_t pairs_checksum(kb_pairs found) {
    return found.count ? kb_checksum(0, found.pairs, found.count * sizeof(kb_pair)) : 0;
}

static uint64_t find_afresh(const kb_runtime *runtime, const void *input) {
    kb_broadphase *broadphase = NULL;
    assert_ok_on_retry(kb_broadphase_create(runtime, &broadphase));
    uint64_t checksum = pairs_checksum(find(broadphase, input));
    kb_broadphase_destroy(broadphase);
    return checksum;
}

static bounds bounds_of(const test_body *body, uint32_t layers) {
    bounds aabb = {.present = is_solid(body) && is_seen(body, layers)};
    for (int axis = 0; aabb.present && axis < 3; axis++) {
        double centre = component(widen(body->position), axis), reach = body->size.x;
        if (body->shape == KB_SHAPE_BOX) {
            reach = 0;
            for (int corner = 0; corner < 8; corner++)
                reach = fmax(reach, component(box_corner(body, corner), axis) - centre);
        }
        aabb.low[axis] = centre - reach;
        aabb.high[axis] = centre + reach;
        aabb.rounding = fmax(aabb.rounding, rounding_at(fabs(centre) + reach) / 2);
    }
    return aabb;
}

static bool overlap(const bounds *a, const bounds *b, double margin) {
    for (int axis = 0; axis < 3; axis++)
        if (a->low[axis] > b->high[axis] + margin || b->low[axis] > a->high[axis] + margin)
            return false;
    return a->present && b->present;
}

// Reads the list in step with the loop, so a pair that is repeated or out of order fails.
static size_t check_search(const search *input, const bounds *all, uint32_t count) {
    kb_broadphase *broadphase;
    assert_ok(kb_broadphase_create(runtime_at(0), &broadphase));
    kb_pairs found = find(broadphase, input);
    size_t next = 0;
    for (uint32_t a = 0; a < count; a++)
        for (uint32_t b = a + 1; b < count; b++) {
            bool listed =
                next < found.count && found.pairs[next].a == a && found.pairs[next].b == b;
            double band = all[a].rounding + all[b].rounding;
            if (overlap(&all[a], &all[b], listed ? band : -band) != listed)
                fail_msg("of %u bodies, pair %u, %u is %s", count, a, b,
                         listed ? "false" : "missing");
            next += listed;
        }
    assert_int_equal(next, found.count);
    expect_checksum_everywhere(find_afresh, input, pairs_checksum(found));
    kb_broadphase_destroy(broadphase);
    return next;
}

static size_t check_scene(const test_scene *scene, uint32_t layers) {
    bounds *all = allocate_array(scene->count, sizeof *all);
    for (uint32_t i = 0; i < scene->count; i++)
        all[i] = bounds_of(&scene->bodies[i], layers);
    kb_shapes shapes = make_shapes(scene);
    size_t count = check_search(&(search){&shapes, layers, NULL}, all, scene->count);
    free_shapes(&shapes);
    free(all);
    return count;
}

// AABBs that the caller gives are compared exactly.
static size_t check_boxes(bounds *all, uint32_t count) {
    kb_boxes boxes = {.count = count};
    for (uint32_t i = 0; i < count; i++)
        all[i].present = true;
    for (int axis = 0; axis < 3; axis++) {
        float *low = make_column(count), *high = make_column(count);
        for (uint32_t i = 0; i < count; i++) {
            all[i].low[axis] = low[i] = (float)all[i].low[axis];
            all[i].high[axis] = high[i] = (float)all[i].high[axis];
            all[i].present &= low[i] <= high[i];
            all[i].rounding = 0;
        }
        boxes.low[axis] = low;
        boxes.high[axis] = high;
    }
    size_t found = check_search(&(search){.boxes = &boxes}, all, count);
    for (int axis = 0; axis < 3; axis++) {
        free_column(boxes.low[axis]);
        free_column(boxes.high[axis]);
    }
    return found;
}

static size_t check_field(field_layout layout, uint32_t count) {
    test_scene scene = make_field(layout, count, count);
    size_t found = check_scene(&scene, KB_ALL_LAYERS);
    bounds *all = allocate_array(count, sizeof *all);
    for (uint32_t i = 0; i < count; i++)
        all[i] = bounds_of(&scene.bodies[i], KB_ALL_LAYERS);
    check_boxes(all, count);
    free(all);
    free_scene(&scene);
    return found;
}

static void counts_around_the_lane_widths(void **state) {
    (void)state;
    for (uint32_t count = 0; count < 70; count++)
        check_field(FIELD_EVEN, count);
    assert_true(check_field(FIELD_EVEN, 257) > 100);
    assert_true(check_field(FIELD_EVEN, 3001) > 3000);
}

static void uneven_fields(void **state) {
    (void)state;
    for (field_layout layout = FIELD_SPARSE; layout <= FIELD_MIXED_SIZES; layout++) {
        check_field(layout, 2);
        check_field(layout, 37);
        assert_true(check_field(layout, 2003) > 100);
    }
}

static void bodies_on_one_spot_all_pair(void **state) {
    (void)state;
    assert_int_equal(check_field(FIELD_COINCIDENT, 701), 701 * 700 / 2);
    assert_int_equal(check_field(FIELD_CONCENTRIC, 333), 333 * 332 / 2);
}

// In a lattice of n a side, each body touches those up to one step away on every axis.
static void touching_counts(void **state) {
    (void)state;
    const float starts[] = {-3, 9000, -999000};
    for (uint32_t s = 0; s < COUNT_OF(starts); s++) {
        test_scene scene = {0};
        for (int i = 0; i < 7 * 7 * 7; i++) {
            int x = i % 7, y = i / 7 % 7, z = i / 49;
            kb_vec3 at = kb_v3(starts[s] + (float)x, starts[s] + (float)y, (float)z);
            if (i % 3)
                add_box(&scene, at, kb_v3(0.5F, 0.5F, 0.5F));
            else
                add_sphere(&scene, at, 0.5F);
        }
        assert_int_equal(check_scene(&scene, KB_ALL_LAYERS), (19 * 19 * 19 - 7 * 7 * 7) / 2);
        free_scene(&scene);
    }
}

static void one_float_step_apart_is_apart(void **state) {
    (void)state;
    for (int axis = 0; axis < 3; axis++) {
        bounds line[101];
        for (int i = 0; i < 101; i++) {
            line[i] = (bounds){.high = {1, 1, 1}};
            line[i].low[axis] = i - 50;
            line[i].high[axis] = i % 2 ? (float)(i - 49) : nextafterf((float)(i - 49), -INFINITY);
        }
        assert_int_equal(check_boxes(line, 101), 50);
    }
}

static void layers_and_empty_slots(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 1001, 5);
    empty_some_places(&scene, 5);
    add_terrain(&scene, kb_v3(0, 0, 0), 2, 5, 1);
    assert_true(check_scene(&scene, KB_ALL_LAYERS) > 0);
    assert_true(check_scene(&scene, 1U << 31) > 0);
    assert_true(check_scene(&scene, 1U << 17 | 1U) > 0);
    assert_int_equal(check_scene(&scene, 1U << 5), 0);
    assert_int_equal(check_scene(&scene, 0), 0);
    free_scene(&scene);

    scene = make_field(FIELD_EVEN, 41, 5);
    empty_some_places(&scene, 1);
    assert_int_equal(check_scene(&scene, KB_ALL_LAYERS), 0);
    free_scene(&scene);
}

static void no_layer_column_means_layer_zero(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 203, 6);
    kb_shapes shapes = make_shapes(&scene), bare = shapes;
    bare.layer = NULL;
    uint64_t all = find_afresh(NULL, &(search){&shapes, KB_ALL_LAYERS, NULL});
    expect_checksum_everywhere(find_afresh, &(search){&bare, 1, NULL}, all);
    expect_checksum_everywhere(find_afresh, &(search){&bare, ~1U, NULL}, 0);
    free_shapes(&shapes);
    free_scene(&scene);
}

// Whole-number corners make many AABBs touch, and many flat or mere points.
static void flat_inverted_and_nan_boxes(void **state) {
    (void)state;
    enum {
        COUNT = 1203
    };
    bounds *all = allocate_array(COUNT, sizeof *all);
    kb_random random = {7};
    for (uint32_t i = 0; i < COUNT; i++) {
        for (int axis = 0; axis < 3; axis++) {
            all[i].low[axis] = -((double)kb_random_below(&random, 17) - 8);
            all[i].high[axis] = all[i].low[axis] + kb_random_below(&random, 3);
        }
        uint32_t axis = kb_random_below(&random, 3);
        if (i % 11 == 0)
            all[i].low[axis] = NAN;
        else if (i % 11 == 1)
            all[i].high[axis] = NAN;
        else if (i % 11 == 2)
            all[i].high[axis] = all[i].low[axis] - 0.25;
        else if (i % 11 == 3)
            all[i] = (bounds){.low = {INFINITY, INFINITY, INFINITY},
                              .high = {-INFINITY, -INFINITY, -INFINITY}};
    }
    assert_true(check_boxes(all, COUNT) > 1000);
    for (uint32_t i = 0; i < 19; i++)
        all[i] = (bounds){.low = {2, 2, 2}, .high = {2, 2, 2}};
    assert_int_equal(check_boxes(all, 19), 19 * 18 / 2);
    free(all);
}

static void large_fields_give_the_same_bits(void **state) {
    (void)state;
    const field_layout layouts[] = {FIELD_EVEN, FIELD_ONE_HUGE_BODY, FIELD_FAR_CLUSTERS};
    for (uint32_t i = 0; i < COUNT_OF(layouts); i++) {
        test_scene scene = make_field(layouts[i], 20011, 8);
        kb_shapes shapes = make_shapes(&scene);
        if (layouts[i] == FIELD_EVEN)
            check_scene(&scene, KB_ALL_LAYERS);
        else
            expect_same_bits_everywhere(find_afresh, &(search){&shapes, KB_ALL_LAYERS, NULL});
        free_shapes(&shapes);
        free_scene(&scene);
    }
}

static void reuse_keeps_memory_but_no_answers(void **state) {
    (void)state;
    const uint32_t counts[] = {5, 900, 0, 33, 2501, 1, 1300, 150, 17};
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_runtime runtime = counting_runtime(runtime_at(r));
        kb_broadphase *broadphase;
        assert_ok(kb_broadphase_create(&runtime, &broadphase));
        for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
            test_scene scene = make_field((field_layout)i, counts[i], i);
            kb_shapes shapes = make_shapes(&scene);
            search input = {&shapes, KB_ALL_LAYERS, NULL};
            uint64_t expected = find_afresh(runtime_at(0), &input);
            assert_int_equal(pairs_checksum(find(broadphase, &input)), expected);
            uint64_t before = allocations_made();
            assert_int_equal(pairs_checksum(find(broadphase, &input)), expected);
            assert_int_equal(allocations_made(), before);
            free_shapes(&shapes);
            free_scene(&scene);
        }
        kb_broadphase_destroy(broadphase);
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const field_layout layouts[] = {FIELD_MIXED_SIZES, FIELD_COINCIDENT};
    for (uint32_t i = 0; i < COUNT_OF(layouts); i++) {
        test_scene scene = make_field(layouts[i], i ? 150 : 700, 9);
        kb_shapes shapes = make_shapes(&scene);
        refuse_each_allocation(find_afresh, &(search){&shapes, KB_ALL_LAYERS, NULL});
        free_shapes(&shapes);
        free_scene(&scene);
    }
}

static void bad_arguments_get_a_status(void **state) {
    (void)state;
    test_scene scene = make_field(FIELD_EVEN, 9, 10);
    kb_shapes shapes = make_shapes(&scene), broken = shapes;
    kb_broadphase *broadphase;
    kb_pairs found;
    assert_int_equal(kb_broadphase_create(NULL, NULL), KB_INVALID_ARGUMENT);
    assert_ok(kb_broadphase_create(NULL, &broadphase));
    assert_int_equal(kb_broadphase_find_pairs(NULL, &shapes, 1, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_broadphase_find_pairs(broadphase, NULL, 1, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_broadphase_find_pairs(broadphase, &shapes, 1, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_broadphase_find_box_pairs(broadphase, NULL, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_broadphase_find_box_pairs(broadphase, &(kb_boxes){.count = 3}, &found),
                     KB_INVALID_ARGUMENT);
    broken.position[1] = NULL;
    assert_int_equal(kb_broadphase_find_pairs(broadphase, &broken, 1, &found), KB_INVALID_ARGUMENT);
    broken = shapes;
    broken.count = KB_MAX_ITEMS + 1;
    assert_int_equal(kb_broadphase_find_pairs(broadphase, &broken, 1, &found), KB_OVER_LIMIT);
    assert_ok(kb_broadphase_find_pairs(broadphase, &(kb_shapes){0}, 1, &found));
    assert_int_equal(found.count, 0);
    kb_broadphase_destroy(broadphase);
    kb_broadphase_destroy(NULL);
    free_shapes(&shapes);
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_around_the_lane_widths),
        cmocka_unit_test(uneven_fields),
        cmocka_unit_test(bodies_on_one_spot_all_pair),
        cmocka_unit_test(touching_counts),
        cmocka_unit_test(one_float_step_apart_is_apart),
        cmocka_unit_test(layers_and_empty_slots),
        cmocka_unit_test(no_layer_column_means_layer_zero),
        cmocka_unit_test(flat_inverted_and_nan_boxes),
        cmocka_unit_test(large_fields_give_the_same_bits),
        cmocka_unit_test(reuse_keeps_memory_but_no_answers),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(bad_arguments_get_a_status),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
