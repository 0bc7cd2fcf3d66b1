// The three pair searches, each called by itself against a loop over every two AABBs, and the
// sort of pairs. The public call hides which search has answered.
#include "broadphase/bvh_pairs.h"
#include "broadphase/grid_sap.h"
#include "broadphase/implicit_grid.h"
#include "sort/pair_sort.h"
#include "support/crowd.h"
#include "support/runtimes.h"

#include <stdlib.h>

enum {
    MAX_AABBS = 20000
};

typedef struct aabb_list {
    uint32_t count;
    kb_exact_aabb aabbs[MAX_AABBS]; // a NaN in low x leaves one out
} aabb_list;

static aabb_list scene;

static void add(kb_vec3 low, kb_vec3 size) {
    kb_vec3 high = kb_add(low, size);
    assert_true(scene.count < MAX_AABBS);
    scene.aabbs[scene.count++] = (kb_exact_aabb){{low.x, low.y, low.z}, {high.x, high.y, high.z}};
}

static kb_vec3 cube(float side) {
    return kb_v3(side, side, side);
}

static void scatter(kb_random *random, uint32_t count, kb_vec3 room, float size) {
    for (uint32_t i = 0; i < count; i++)
        add(kb_random_point(random, cube(0), room), cube(size));
}

static bool fill(const void *context, const kb_aabb_columns *items, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        const kb_exact_aabb *aabb = (const kb_exact_aabb *)context + i;
        if (isnan(aabb->low[0]))
            kb_leave_aabb_out(items, i);
        else
            kb_set_aabb(items, i, kb_v3(aabb->low[0], aabb->low[1], aabb->low[2]),
                        kb_v3(aabb->high[0], aabb->high[1], aabb->high[2]));
    }
    return true;
}

static bool overlap(const kb_exact_aabb *a, const kb_exact_aabb *b) {
    for (int axis = 0; axis < 3; axis++)
        if (!((a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis])))
            return false;
    return true;
}

static kb_pairs every_pair(void) {
    kb_pair *pairs = NULL;
    size_t count = 0, room = 0;
    for (uint32_t a = 0; a < scene.count; a++) {
        if (count + scene.count > room) {
            room = 2 * (count + scene.count);
            kb_pair *larger = allocate_array(room, sizeof *larger);
            if (pairs)
                memcpy(larger, pairs, count * sizeof *pairs);
            free(pairs);
            pairs = larger;
        }
        for (uint32_t b = a + 1; b < scene.count; b++)
            if (overlap(&scene.aabbs[a], &scene.aabbs[b]))
                pairs[count++] = (kb_pair){a, b};
    }
    return (kb_pairs){pairs, count};
}

static void expect_pairs(kb_pairs found, kb_pairs expected) {
    assert_int_equal(found.count, expected.count);
    if (expected.count > 0)
        assert_memory_equal(found.pairs, expected.pairs, expected.count * sizeof(kb_pair));
}

static uint32_t implicit_grid_fits; // on how many runtimes, in the last check

// Runs all three searches. Returns whether the grid of the sweep-and-prune fitted.
static bool check_on(const kb_runtime *given, kb_pairs expected) {
    kb_runtime dirty = counting_runtime(given), runtime;
    assert_ok(kb_resolve_runtime(&dirty, &runtime));
    kb_aabb_source source = {scene.count, fill, scene.aabbs};
    kb_grid_sap sap = {0};
    kb_bvh_pair_search fallback = {0};
    kb_pair_list list = {0};
    kb_pairs found;
    bool grid_fits;
    assert_ok(kb_measure_scene(&sap, &runtime, source));
    kb_implicit_grid implicit = {0};
    assert_ok(kb_implicit_grid_find_pairs(&implicit, &runtime, &sap.scene, &found, &grid_fits));
    expect_pairs(found, grid_fits ? expected : (kb_pairs){0});
    implicit_grid_fits += grid_fits;
    kb_free_implicit_grid(&implicit, &runtime);
    assert_ok(kb_grid_sap_find_pairs(&sap, &list, &runtime, &found, &grid_fits));
    expect_pairs(found, grid_fits ? expected : (kb_pairs){0});
    assert_ok(kb_bvh_find_pairs(&fallback, &list, &runtime, source, &found));
    expect_pairs(found, expected);
    kb_free_grid_sap(&sap, &runtime);
    kb_free_bvh_pair_search(&fallback, &runtime);
    kb_free_pair_list(&list, &runtime);
    return grid_fits;
}

typedef enum outcome {
    SWEPT,
    GIVEN_UP,
    EITHER
} outcome;

// Returns how many pairs there are, and empties the scene.
static size_t check(outcome wanted) {
    kb_pairs expected = every_pair();
    implicit_grid_fits = 0;
    for (uint32_t r = 0; r < runtime_count(); r++) {
        outcome got = check_on(runtime_at(r), expected) ? SWEPT : GIVEN_UP;
        assert_true(wanted == EITHER || got == wanted);
    }
    const uint32_t implicit_fits_before = implicit_grid_fits;
    check_on(&(kb_runtime){.scheduler = crowd_scheduler(&(crowd){.workers = 70})}, expected);
    implicit_grid_fits = implicit_fits_before;
    free((void *)expected.pairs);
    scene.count = 0;
    return expected.count;
}

// How the scene fills its grid, which tells one reason to give up from another.
typedef struct load {
    uint32_t fullest_cell;
    uint32_t extra_proxies; // beyond one for each AABB
} load;

static load load_of_scene(void) {
    static float values[KB_AABB_COLUMNS][MAX_AABBS];
    static kb_exact_aabb copies[MAX_AABBS];
    const kb_sap_kernels *kernels = kb_sap_kernels_for(KB_ISA_SCALAR);
    kb_aabb_columns columns = {0};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        columns.column[c] = values[c];
    fill(scene.aabbs, &columns, 0, scene.count);
    kb_scene_bounds bounds = kb_empty_scene_bounds();
    kernels->measure_aabbs(&columns, scene.count, copies, &bounds);
    kb_sap_grid grid = kb_fit_sap_grid(&bounds);

    uint32_t interval[KB_SAP_MAX_CELLS], cross[KB_SAP_MAX_CELLS], cell_and_item[KB_SAP_MAX_CELLS];
    kb_proxy_columns proxies = {interval, cross, cell_and_item, KB_SAP_MAX_CELLS};
    uint32_t in_cell[KB_SAP_MAX_CELLS] = {0};
    load result = {0};
    for (uint32_t i = 0; i < scene.count; i++) {
        uint32_t count = kernels->make_proxies(&grid, &scene.aabbs[i], 1, proxies);
        result.extra_proxies += count - 1;
        for (uint32_t n = 0; n < count; n++)
            result.fullest_cell =
                kb_max_u32(result.fullest_cell, ++in_cell[cell_and_item[n] >> 16]);
    }
    return result;
}

static void the_grid_fits_even_fields_of_any_count(void **state) {
    (void)state;
    const uint32_t counts[] = {0, 1, 2, 17, 127, 128, 129, 1023, 1024, 1025, 4095, 4096, 4097};
    kb_random random = {1};
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        scatter(&random, counts[i], cube(1.5F * cbrtf((float)counts[i])), 1);
        assert_true(check(SWEPT) >= counts[i] / 2 || counts[i] < 100);
    }
}

// A line of AABBs has one cell, and each touches the next.
static void a_cell_holds_its_capacity_and_no_more(void **state) {
    (void)state;
    for (uint32_t count = KB_SAP_CELL_CAPACITY; count <= KB_SAP_CELL_CAPACITY + 1; count++) {
        for (uint32_t i = 0; i < count; i++)
            add(kb_v3((float)i, 0, 0), cube(1));
        assert_int_equal(load_of_scene().fullest_cell, count);
        assert_int_equal(check(count > KB_SAP_CELL_CAPACITY ? GIVEN_UP : SWEPT), count - 1);
    }
}

// Each sheet is in every cell. They overfill one batch if they come together, but not if they are
// spread among the other AABBs.
static void sheets_overflow_a_batch(void **state) {
    (void)state;
    for (int together = 0; together < 2; together++) {
        kb_random random = {2};
        for (uint32_t i = 0; i < 8000; i++) {
            if (together ? i < 200 : i % 40 == 0)
                add(kb_v3(kb_random_between(&random, 0, 100), 0, 0), kb_v3(0, 100, 100));
            else
                scatter(&random, 1, cube(100), 0.05F);
        }
        assert_true(load_of_scene().fullest_cell < KB_SAP_CELL_CAPACITY / 8);
        assert_true(check(together ? GIVEN_UP : SWEPT) > 100);
    }
}

// One far AABB stretches the grid until all the others are in one step.
static void a_coarse_grid_passes_the_work_limit(void **state) {
    (void)state;
    kb_random random = {3};
    scatter(&random, 2000, cube(20), 1);
    add(cube(1e8F), cube(1));
    load filled = load_of_scene();
    assert_true(filled.fullest_cell <= KB_SAP_CELL_CAPACITY && filled.extra_proxies == 0);
    assert_true(check(GIVEN_UP) > 1000);
}

// Each pair raises the work limit, so a heap is swept, and again whenever the list is too small.
static void a_heap_outgrows_the_list(void **state) {
    (void)state;
    for (uint32_t count = 362; count <= 363; count++) { // either side of 65,535 pairs
        for (uint32_t i = 0; i < count; i++)
            add(cube(5), cube(1));
        assert_int_equal(check(SWEPT), count * (count - 1) / 2);
    }
}

// Whole-number corners, so that many AABBs just touch, and many are flat or points.
static void add_lattice(kb_random *random, uint32_t count, uint32_t side, float unit,
                        uint32_t one_present_in) {
    for (uint32_t i = 0; i < count; i++) {
        kb_exact_aabb *aabb = &scene.aabbs[scene.count++];
        for (int axis = 0; axis < 3; axis++) {
            float low = (float)kb_random_below(random, side) - floorf((float)side / 2);
            float high = low + (float)kb_random_below(random, 3);
            aabb->low[axis] = low * unit;
            aabb->high[axis] = high == 0 ? -0.0F : high * unit;
        }
        if (kb_random_below(random, one_present_in) > 0)
            aabb->low[0] = NAN;
    }
}

static void lattices_of_every_scale(void **state) {
    (void)state;
    const float units[] = {FLT_TRUE_MIN, 1e-30F, 1e-20F, 0.1F, 1, 1e15F, KB_FARTHEST / 16};
    kb_random random = {4};
    for (uint32_t i = 0; i < COUNT_OF(units); i++) {
        add_lattice(&random, 1500, 24, units[i], 1);
        assert_true(check(units[i] < 1e-20F ? EITHER : SWEPT) > 1000);
    }
    add_lattice(&random, 5000, 6, 1, 60);
    assert_true(check(SWEPT) > 50);
}

// The counts lie around the ends of bytes, words, vectors and pages.
static void the_implicit_grid_fits_small_fields(void **state) {
    (void)state;
    const uint32_t counts[] = {1,   2,   7,   9,   31,  32,  33,  128,
                               129, 255, 257, 512, 513, 768, 769, 1025};
    kb_random random = {6};
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        scatter(&random, counts[i], cube(1.5F * cbrtf((float)counts[i])), 1);
        for (uint32_t absent = 3; absent < counts[i]; absent += 7)
            scene.aabbs[absent].low[0] = NAN;
        check(SWEPT);
        uint32_t expected = 0;
        for (uint32_t r = 0; r < runtime_count(); r++) {
            kb_runtime runtime;
            assert_ok(kb_resolve_runtime(runtime_at(r), &runtime));
            expected += runtime.isa != KB_ISA_SCALAR || counts[i] <= KB_IMPLICIT_MAX_ITEMS / 2;
        }
        assert_int_equal(implicit_grid_fits, expected);
    }
    for (uint32_t count = KB_IMPLICIT_MAX_ITEMS; count <= KB_IMPLICIT_MAX_ITEMS + 1; count++) {
        scatter(&random, count, cube(18), 1);
        check(SWEPT);
        assert_true(count == KB_IMPLICIT_MAX_ITEMS || implicit_grid_fits == 0);
    }
    add_lattice(&random, 700, 16, 0.1F, 1);
    assert_true(check(SWEPT) > 700);
    assert_int_equal(implicit_grid_fits, runtime_count());
    for (uint32_t i = 0; i < 300; i++)
        add(cube(5), cube(1));
    assert_int_equal(check(SWEPT), 300 * 299 / 2);
    assert_int_equal(implicit_grid_fits, runtime_count());
}

// A long line shows in the scene bounds, and an outlier in the sample. A small cluster at the start
// shows in neither, so that search stops at its limit of tests.
static void the_implicit_grid_gives_up_on_coarse_slabs(void **state) {
    (void)state;
    kb_random random = {7};
    for (int layout = 0; layout < 3; layout++) {
        if (layout == 2)
            scatter(&random, 100, cube(1), 0.01F);
        scatter(&random, 900, layout == 0 ? kb_v3(20000, 0, 0) : cube(200), 1);
        if (layout == 1)
            add(cube(1e6F), cube(1));
        if (layout == 0)
            scatter(&random, 600, kb_v3(20000, 0, 0), 1);
        check(EITHER);
        assert_int_equal(implicit_grid_fits, 0);
    }
}

// Checks the one addition against plain comparisons, for every two intervals of a cell's width.
static void the_packed_comparison_is_exact(void **state) {
    (void)state;
    const uint32_t steps = KB_SAP_LAST_CROSS_STEP + 1;
    for (uint32_t n = 0; n < 2 * steps * steps * steps * steps; n++) {
        uint32_t a_low = n % steps, a_high = n / steps % steps, uv = n >> 24;
        uint32_t b_low = (n >> 12) % steps, b_high = (n >> 18) % steps;
        if (a_low > a_high || b_low > b_high)
            continue;
        uint32_t whole = KB_PACK_CROSS(1 - uv, 0U, steps - 1, 0U); // on the other axis
        uint32_t a = KB_PACK_CROSS(uv, a_low, a_high, 0U) | whole;
        uint32_t b = KB_PACK_CROSS(uv, b_low, b_high, 1U) | whole;
        uint32_t sum = KB_SWAP_LOWS_AND_HIGHS(a) + b;
        bool apart = sum & KB_CROSS_GUARD_BITS,
             unsure = (sum + KB_CROSS_ONES) & KB_CROSS_GUARD_BITS;
        bool both_continued = (KB_SWAP_LOWS_AND_HIGHS(b) + b) & KB_CROSS_GUARD_BITS;
        if (apart != (a_low > b_high || b_low > a_high) ||
            unsure != (a_low >= b_high || b_low >= a_high) || !both_continued)
            fail_msg("%u..%u and %u..%u on axis %u", a_low, a_high, b_low, b_high, uv);
    }
}

static int compare_keys(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// The keys may repeat, and have bits in common above those that are sorted.
static void check_sort(kb_random *random, uint32_t count, uint32_t a_bits, uint32_t b_bits) {
    uint64_t *given = allocate_array(count, sizeof *given);
    kb_pair *expected = allocate_array(count, sizeof *expected);
    uint64_t *keys = allocate_array(count, sizeof *keys);
    uint64_t *spare = allocate_array(count, sizeof *spare);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t a = 5U << a_bits | kb_random_below(random, 1U << a_bits);
        keys[i] = given[i] = a << b_bits | kb_random_below(random, 1U << b_bits);
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = (kb_pair){(uint32_t)(keys[i] >> b_bits), (uint32_t)keys[i] % (1U << b_bits)};
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++) {
        if (!kb_isa_usable(isa))
            continue;
        memcpy(keys, given, count * sizeof *keys);
        const kb_pair *sorted = kb_sort_pairs(isa, keys, spare, count, a_bits + b_bits, b_bits);
        expect_pairs((kb_pairs){sorted, count}, (kb_pairs){expected, count});
    }
    free(given);
    free(expected);
    free(keys);
    free(spare);
}

static void sorts_on_both_sides_of_each_limit(void **state) {
    (void)state;
    const uint32_t counts[] = {1, 127, 128, 129, 513, 3001};
    const uint32_t bits[][2] = {{0, 0},  {0, 9},  {1, 3},   {6, 0},
                                {6, 24}, {7, 24}, {14, 16}, {15, 4}};
    kb_random random = {5};
    for (uint32_t c = 0; c < COUNT_OF(counts); c++)
        for (uint32_t b = 0; b < COUNT_OF(bits); b++)
            check_sort(&random, counts[c], bits[b][0], bits[b][1]);
    check_sort(&random, UINT16_MAX, 10, 12);
    check_sort(&random, UINT16_MAX + 1, 14, 16);
}

typedef struct offer {
    kb_pair_list list;
    uint32_t *a, *b, count, at_a_time;
} offer;

static bool offer_pairs(void *context) {
    offer *o = context;
    for (uint32_t i = 0; i < o->count; i += o->at_a_time)
        if (!kb_add_pairs(&o->list, o->a + i, o->b + i, kb_min_u32(o->count - i, o->at_a_time)))
            break;
    return true;
}

// Every a is below `a_used`, so a small value puts all pairs in one bucket.
static void check_list(uint32_t workers, uint32_t count, uint32_t a_used, uint32_t at_a_time) {
    const uint32_t limit = 3000;
    kb_random random = {count};
    offer o = {.a = allocate_array(count, sizeof *o.a),
               .b = allocate_array(count, sizeof *o.b),
               .count = count,
               .at_a_time = at_a_time};
    uint64_t *keys = allocate_array(count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++) {
        o.a[i] = kb_random_below(&random, a_used);
        o.b[i] = kb_random_below(&random, limit);
        keys[i] = (uint64_t)o.a[i] << 32 | o.b[i];
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    crowd many = {.workers = workers};
    kb_runtime runtime;
    assert_ok(kb_resolve_runtime(&(kb_runtime){.scheduler = crowd_scheduler(&many)}, &runtime));
    kb_pairs found;
    assert_ok(kb_collect_pairs(&o.list, &runtime, limit, limit, offer_pairs, &o, &found));
    assert_int_equal(found.count, count);
    for (uint32_t i = 0; i < count; i++)
        assert_true(((uint64_t)found.pairs[i].a << 32 | found.pairs[i].b) == keys[i]);
    kb_free_pair_list(&o.list, &runtime);
    free(o.a);
    free(o.b);
    free(keys);
}

// The list starts with room for about 7,500 pairs. Long offers spill from one shard to the next.
static void the_list_is_sorted_for_any_number_of_workers(void **state) {
    (void)state;
    const uint32_t workers[] = {1, 2, 16, 50, 256, KB_MAX_THREADS};
    for (uint32_t w = 0; w < COUNT_OF(workers); w++) {
        check_list(workers[w], 700, 3000, 9);
        check_list(workers[w], 7000, 3000, 2500);
        check_list(workers[w], 9000, 3, 100);
        check_list(workers[w], 70000, 3000, 1000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grid_fits_even_fields_of_any_count),
        cmocka_unit_test(a_cell_holds_its_capacity_and_no_more),
        cmocka_unit_test(sheets_overflow_a_batch),
        cmocka_unit_test(a_coarse_grid_passes_the_work_limit),
        cmocka_unit_test(a_heap_outgrows_the_list),
        cmocka_unit_test(lattices_of_every_scale),
        cmocka_unit_test(the_implicit_grid_fits_small_fields),
        cmocka_unit_test(the_implicit_grid_gives_up_on_coarse_slabs),
        cmocka_unit_test(the_packed_comparison_is_exact),
        cmocka_unit_test(sorts_on_both_sides_of_each_limit),
        cmocka_unit_test(the_list_is_sorted_for_any_number_of_workers),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
