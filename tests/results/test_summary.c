#include "output/results/files.h"
#include "testing.h"

#include <math.h>
#include <string.h>

static const kb_machine machine;
static kb_results results;

static int clear(void **state) {
    (void)state;
    kb_free_results(&results);
    return 0;
}

// Eight cases, in which `luck` is the rate, round by round.
static void add_run(const double *luck, uint32_t rounds) {
    for (uint32_t i = 0; i < 8; i++) {
        kb_case_key key = {i == 2 ? "a.y" : "a.x", 10 + 100 * (i / 4) + i % 2, .threads = 1};
        kb_result *result = kb_add_result(&results, &key, "things");
        result->items = 1;
        for (uint32_t round = 0; round < rounds; round++)
            assert_true(kb_add_sample(result, &(kb_sample){.seconds = 1 / luck[round]}));
    }
}

static void a_percentile_needs_a_hundred_frames(void **state) {
    (void)state;
    kb_result *result = kb_add_result(&results, &(kb_case_key){.workload = "a.x"}, "things");
    result->has_percentile = true;
    for (int i = 0; i < 300; i++) {
        assert_int_equal(kb_summarise_frames(result).p99 > 0, i >= 100);
        assert_true(kb_add_frame(result, 1 + i * 7 % 300));
    }
    assert_true(kb_summarise_frames(result).median == 150.5);
    assert_true(kb_summarise_frames(result).p99 == 297);
    result->has_percentile = false;
    assert_true(kb_summarise_frames(result).p99 == 0);
    kb_mark_wrong(result, "no");
    assert_int_equal(kb_summarise_frames(result).count, 0);
}

static void a_wide_spread_is_named(void **state) {
    (void)state;
    add_run((double[]){0.95, 1, 1.05}, 3);
    kb_warn_of_spread(&results);
    assert_int_equal(results.warnings.count, 0);
    results.list.at[2]->samples.at[0].seconds *= 2;
    kb_warn_of_spread(&results);
    assert_non_null(
        strstr(results.warnings.items[0].text, "1 of 8 cases, and 38% in a.y/size:10/"));
}

static void a_counter_that_missed_a_repetition_is_left_out(void **state) {
    (void)state;
    add_run((double[]){1, 1}, 2);
    kb_result *result = results.list.at[0];
    kb_set_counter(result, &result->samples.at[0], "cycles_per_item", 1234.5);
    kb_set_counter(result, &result->samples.at[1], "cycles_per_item", NAN);
    kb_report report = {.machine = &machine, .results = &results, .shows_counters = true};
    json_t *document = kb_report_json(&report, false);
    for (size_t i = 0; i < 6; i++) {
        json_t *entry = json_array_get(json_object_get(document, "benchmarks"), i);
        assert_int_equal(json_object_get(entry, "cycles_per_item") != NULL, i == 0);
    }
    json_decref(document);
    result->samples.at[1].counters[0] = 1234.5;
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    kb_print_table(&report, stream);
    fclose(stream);
    assert_non_null(strstr(text, " 1,234       -       -       -\n"));
}

static void a_single_repetition_is_named(void **state) {
    (void)state;
    add_run((double[]){1, 1}, 2);
    kb_warn_of_single_samples(&results);
    assert_int_equal(results.warnings.count, 0);
    results.list.at[2]->samples.count = results.list.at[5]->samples.count = 1;
    kb_warn_of_single_samples(&results);
    assert_non_null(strstr(results.warnings.items[0].text, "2 of 8 cases"));
    assert_non_null(strstr(results.warnings.items[0].text, "first is a.y/"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_percentile_needs_a_hundred_frames, clear),
        cmocka_unit_test_teardown(a_wide_spread_is_named, clear),
        cmocka_unit_test_teardown(a_counter_that_missed_a_repetition_is_left_out, clear),
        cmocka_unit_test_teardown(a_single_repetition_is_named, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
