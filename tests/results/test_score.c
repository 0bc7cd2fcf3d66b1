#include "output/results/files.h"
#include "testing.h"

#include <kinebench/math.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The reference machine does one item a second in every case.
static const kb_scored_work work[] = {
    {"a.x", {{10, 100}, 2}}, {"a.y", {{10}, 1}}, {"ab.z", {{10}, 1}}};
static const kb_machine machine = {.kind_count = 2, .kinds = {{.name = "Big"}}};
static kb_results results;
static json_t *reference;
static kb_conclusion conclusion;
static kb_scores *const scores = &conclusion.scores;

static int clear(void **state) {
    (void)state;
    kb_free_results(&results);
    json_decref(reference);
    reference = NULL;
    conclusion = (kb_conclusion){0};
    return 0;
}

// `luck` multiplies the rate, round by round.
static void add_setting(uint32_t threads, uint32_t kind, const double rates[4], const double *luck,
                        uint32_t rounds) {
    if (!reference)
        reference = json_pack("{si ss s{}}", "suite_version", KB_SUITE_VERSION, "machine",
                              "Old CPU", "rates");
    for (const kb_scored_work *w = work; w < work + 3; w++) {
        for (uint32_t i = 0; i < w->sizes.count; i++, rates++) {
            kb_case_key key = {w->workload, w->sizes.values[i], .threads = threads,
                               .core_kind = kind};
            kb_result *result = kb_add_result(&results, &key, "things");
            result->items = 1;
            for (uint32_t round = 0; round < rounds; round++)
                assert_true(
                    kb_add_sample(result, &(kb_sample){.seconds = 1 / (*rates * luck[round])}));
            if (!kind)
                json_object_set_new(json_object_get(reference, "rates"), result->name,
                                    json_integer(1));
        }
    }
}

static void add_run(const double *luck, uint32_t rounds) {
    add_setting(1, 0, (double[]){2, 4, 1, 32}, luck, rounds);
    add_setting(KB_ALL_THREADS, 0, (double[]){999, 1, 9, 3}, luck, rounds);
}

static const char *score(void) {
    kb_compute_scores(scores, &results, work, 3, reference);
    return scores->absence;
}

static void scores_are_geometric_means_over_the_right_sizes(void **state) {
    (void)state;
    add_run((double[]){1}, 1);
    assert_string_equal(score(), "");
    assert_float_equal(scores->one_thread.whole.value, 4000, 0.01);
    assert_float_equal(scores->all_threads.whole.value, 3000, 0.01);
    assert_int_equal(scores->family_count, 2);
    assert_string_equal(scores->families[1], "ab");
    assert_float_equal(scores->one_thread.families[0].value, 2000, 0.01);
    assert_float_equal(scores->one_thread.families[1].value, 32000, 0.01);
    assert_true(scores->one_thread.whole.low == 0 && scores->core_kinds[0].whole.value == 0);
}

// Every case of a round has the same luck, which an interval from independent cases would miss.
static void the_interval_holds_the_true_score_in_most_runs(void **state) {
    kb_random random = {7};
    int held = 0;
    for (int run = 0; run < 400; run++) {
        double luck[9];
        for (int round = 0; round < 9; round++)
            luck[round] = exp(0.05 * kb_random_bell(&random));
        add_run(luck, 9);
        score();
        held += scores->one_thread.whole.low < 4000 && 4000 < scores->one_thread.whole.high;
        clear(state);
    }
    assert_in_range(held, 365, 394);
}

static void a_partial_wrong_or_unreferenced_run_has_no_score(void **state) {
    (void)state;
    add_setting(1, 0, (double[]){1, 1, 1, 1}, (double[]){1}, 1);
    assert_non_null(strstr(score(), "leaves out"));
    assert_true(scores->one_thread.whole.value == 0);
    add_setting(KB_ALL_THREADS, 0, (double[]){1, 1, 1, 1}, (double[]){1}, 1);
    json_object_set_new(reference, "suite_version", json_integer(KB_SUITE_VERSION + 1));
    assert_non_null(strstr(score(), "reference.json"));
    json_object_set_new(reference, "suite_version", json_integer(KB_SUITE_VERSION));
    assert_string_equal(score(), "");
    json_object_del(json_object_get(reference, "rates"), results.list.at[1]->name);
    assert_non_null(strstr(score(), "reference.json"));
    kb_mark_wrong(results.list.at[4], "no"); // a case that no score uses
    assert_non_null(strstr(score(), "wrong"));
}

static void the_table_ends_with_the_scores_and_the_file_has_them(void **state) {
    (void)state;
    const double luck[] = {1, 1.01, 1 / 1.01};
    add_run(luck, 3);
    add_setting(1, 2, (double[]){0.5, 0.5, 0.5, 0.5}, luck, 3);
    score();
    conclusion.headlines[conclusion.headline_count++] = (kb_headline){
        4,
        {{900, true, {200, 0.01, 0.015}}, {1100, false, {100, 0.02, 0.03}}, {800, true, {0}}},
        3};
    kb_report report = {.machine = &machine, .results = &results, .conclusion = &conclusion};
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    kb_print_table(&report, stream);
    fclose(stream);
    assert_non_null(strstr(text, "on 4 threads: 900 bodies (median frame 10.0 ms"));
    assert_string_equal(strstr(text, "Kind 2 core"),
                        "Kind 2 core    500      485 to 516    500     500\n"
                        "One thread   4,000  3,878 to 4,126  2,000  32,000\n"
                        "All threads  3,000  2,908 to 3,094  3,000   3,000\n");
    json_t *document = kb_report_json(&report, false);
    double family = 0;
    int kind = 0;
    int bodies = 0;
    assert_int_equal(json_unpack(document, "{s{s{s{s{sF}}} s[{si}!]} s[{si}]}", "scores",
                                 "one_thread", "families", "ab", "value", &family, "core_kinds",
                                 "kind", &kind, "headline", "bodies", &bodies),
                     0);
    assert_float_equal(family, 32000, 0.01);
    assert_int_equal(kind, 2);
    assert_int_equal(bodies, 900);
    json_decref(document);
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

static void the_compiled_reference_is_readable(void **state) {
    (void)state;
    reference = json_loads(kb_reference_text, 0, NULL);
    assert_true(json_is_object(json_object_get(reference, "rates")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(scores_are_geometric_means_over_the_right_sizes, clear),
        cmocka_unit_test_teardown(the_interval_holds_the_true_score_in_most_runs, clear),
        cmocka_unit_test_teardown(a_partial_wrong_or_unreferenced_run_has_no_score, clear),
        cmocka_unit_test_teardown(the_table_ends_with_the_scores_and_the_file_has_them, clear),
        cmocka_unit_test_teardown(a_percentile_needs_a_hundred_frames, clear),
        cmocka_unit_test_teardown(a_wide_spread_is_named, clear),
        cmocka_unit_test_teardown(a_counter_that_missed_a_repetition_is_left_out, clear),
        cmocka_unit_test_teardown(the_compiled_reference_is_readable, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
