// Plans sweeps for a machine that is described here, and gives their cases rates that are chosen.
#include "testing.h"

#include "measuring/sweeps/ceilings/ceilings.h"
#include "measuring/sweeps/sweep.h"

#include <math.h>

#define KIB ((uint64_t)1024)

// Two sockets of 48 cores, with two threads each.
static const kb_machine server = {
    .cores = 96,
    .cpus = 192,
    .usable_threads = 192,
    .caches = {{"Instruction", 1, 96, 2, 64 * KIB},
               {"Data", 1, 96, 2, 32 * KIB},
               {"Unified", 2, 96, 2, 512 * KIB},
               {"Unified", 3, 2, 96, 2048 * KIB}},
    .cache_count = 4,
};

typedef struct fixture {
    kb_suite suite;
    kb_options options;
    kb_error error;
    kb_sweep_run sweep;
} fixture;

static void plan(fixture *f, const kb_axis *axis) {
    static const kb_record none = {0};
    f->suite = (kb_suite){
        .workloads = kb_workloads, .workload_count = kb_workload_count, .records = &none};
    f->sweep = (kb_sweep_run){.axis = axis,
                              .options = &f->options,
                              .machine = &server,
                              .plan = kb_empty_plan(&f->suite, &f->options),
                              .error = &f->error};
    assert_true(kb_plan_sweep(&f->sweep));
}

// One rate for each case; 0 makes it wrong.
static void conclude(fixture *f, const double *rates, uint32_t count) {
    assert_int_equal(f->sweep.plan.cases.count, count);
    for (uint32_t i = 0; i < count; i++) {
        kb_result *result = f->sweep.plan.results.list.at[i];
        result->items = 1;
        result->isa_used = result->key.isa == KB_ISA_BEST ? kb_best_isa() : result->key.isa;
        if (rates[i] == 0)
            kb_mark_wrong(result, "on purpose");
        else
            kb_add_sample(result, &(kb_sample){.iterations = 1, .seconds = 1 / rates[i]});
    }
    json_t *findings = kb_conclude_sweep(&f->sweep);
    assert_non_null(findings);
    json_decref(findings);
}

static double figure(const fixture *f, uint32_t row, const char *key) {
    assert_in_range(row, 0, f->sweep.points.count - 1);
    const json_t *value = json_object_get(f->sweep.points.at[row].row, key);
    return value ? json_number_value(value) : NAN;
}

#define assert_figure(f, row, key, expected)                                                       \
    assert_true(fabs(figure(f, row, key) - (expected)) < 1e-9)

static void the_serial_fraction_follows_both_laws(void **unused) {
    (void)unused;
    fixture f = {.options = {.filter = "tether", .sizes = {{500}, 1}, .threads = {{4}, 1}}};
    plan(&f, &kb_threads_axis);
    // With a fifth serial, four threads take 0.2 + 0.8 / 4 of the time, or do 0.2 + 0.8 * 4 the
    // work.
    conclude(&f, (double[]){10, 25, 34}, 3);
    assert_figure(&f, 1, "efficiency", 0.625);
    assert_figure(&f, 1, "serial_fraction", 0.2);
    assert_figure(&f, 3, "size", 2000);
    assert_figure(&f, 3, "efficiency", 0.85);
    assert_figure(&f, 3, "serial_fraction", 0.2);
    assert_true(isnan(figure(&f, 0, "serial_fraction")));
    kb_free_sweep(&f.sweep);
}

static void thread_counts_include_the_cores_and_all(void **unused) {
    (void)unused;
    fixture f = {.options = {.filter = "beams.reflect"}};
    plan(&f, &kb_threads_axis);
    const uint32_t expected[] = {1, 2, 3, 4, 8, 16, 32, 64, 96, 128, 192};
    assert_int_equal(f.sweep.points.count, 11); // and no weak scaling of a fixed batch
    for (uint32_t i = 0; i < 11; i++)
        assert_figure(&f, i, "threads", expected[i]);
    kb_free_sweep(&f.sweep);
}

static void sizes_reach_from_l1_to_memory(void **unused) {
    (void)unused;
    fixture f = {.options = {.filter = "tether"}};
    plan(&f, &kb_size_axis);
    conclude(&f, (double[]){4, 8, 7, 6, 5, 2}, 6);
    const char *const levels[] = {"L1", "L1", "L2", "L2", "L3", "memory"};
    for (uint32_t i = 0; i < 6; i++)
        assert_string_equal(json_string_value(json_object_get(f.sweep.points.at[i].row, "fits_in")),
                            levels[i]);
    assert_figure(&f, 5, "share_of_best", 0.25);
    kb_free_sweep(&f.sweep);

    assert_int_equal(kb_find_levels(&server, 4).bytes[1], 2048 * KIB);
    assert_int_equal(kb_find_levels(&server, 192).bytes[0], KIB * 32 * 96);
    assert_int_equal(kb_find_levels(&server, 192).bytes[2], 4096 * KIB);
}

static void nothing_rests_on_a_wrong_result(void **unused) {
    (void)unused;
    fixture f = {.options = {.filter = "overlap.pairs", .sizes = {{30000}, 1}}};
    plan(&f, &kb_variant_axis);
    conclude(&f, (double[]){2, 0, 30, 40}, 4); // all-pairs is past its largest size
    assert_figure(&f, 0, "share_of_tuned", 0.05);
    assert_true(isnan(figure(&f, 1, "items_per_second")) && isnan(figure(&f, 1, "speedup")));
    assert_true(isnan(figure(&f, 2, "step_gain")));
    assert_figure(&f, 3, "speedup", 20);
    kb_free_sweep(&f.sweep);
}

static void a_share_is_of_the_ceiling_at_its_level(void **unused) {
    (void)unused;
    fixture f = {.options = {.filter = "tether", .sizes = {{1000}, 1}, .isas = {{KB_ISA_BEST}, 1}}};
    plan(&f, &kb_ceiling_axis);
    conclude(&f, (double[]){940, 40, 1600, 800, 400, 200, 10}, 7);
    assert_figure(&f, 6, "arithmetic_share", 0.5);
    assert_figure(&f, 6, "root_divide_share", 0.25);
    assert_figure(&f, 6, "bandwidth_share", 0.2); // 64,000 bytes are in L2
    kb_free_sweep(&f.sweep);
}

static kb_workload_result run_ceiling(const kb_workload *workload, kb_runtime runtime) {
    void *state = NULL;
    kb_workload_result result;
    assert_int_equal(workload->create(&(kb_workload_setup){.runtime = runtime, .size = 2}, &state),
                     KB_OK);
    assert_int_equal(kb_workload_iterate(workload, state, &result), KB_OK);
    workload->destroy(state);
    return result;
}

static void the_ceilings_do_the_work_that_they_count(void **unused) {
    (void)unused;
    float sums[768], roots[768];
    for (int i = 0; i < 768; i++) {
        float start = sums[i] = roots[i] = 2 + (float)i / 100;
        for (int round = 0; round < 2048; round++)
            sums[i] = sums[i] * 0.9999F + 0.001F;
        for (int round = 0; round < 128; round++)
            roots[i] = start / sqrtf(roots[i]);
    }
    uint32_t words = 0;
    for (uint64_t i = 0; i < 512; i++)
        words += (uint32_t)(i * 0x9E3779B97F4A7C15U >> 32);
    const kb_workload *workloads[] = {&kb_multiply_add_ceiling, &kb_root_divide_ceiling,
                                      &kb_read_ceiling};
    const uint64_t items[] = {768 * 2048 * 2, 768 * 128, 2048 * 256};
    const uint64_t checksums[] = {kb_checksum(0, sums, sizeof sums),
                                  kb_checksum(0, roots, sizeof roots), words * 256};

    kb_pool *pool = NULL;
    assert_int_equal(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool), KB_OK);
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++) {
        for (int i = 0; i < 3 && kb_isa_usable(isa); i++) {
            kb_runtime runtime = {.isa = isa, .scheduler = kb_pool_scheduler(pool)};
            kb_workload_result result = run_ceiling(workloads[i], runtime);
            assert_int_equal(result.items, items[i]);
            assert_int_equal(result.checksum, checksums[i]);
        }
    }
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_serial_fraction_follows_both_laws),
        cmocka_unit_test(thread_counts_include_the_cores_and_all),
        cmocka_unit_test(sizes_reach_from_l1_to_memory),
        cmocka_unit_test(nothing_rests_on_a_wrong_result),
        cmocka_unit_test(a_share_is_of_the_ceiling_at_its_level),
        cmocka_unit_test(the_ceilings_do_the_work_that_they_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
