// The plan, the estimator, the scores and the headline's search, on made-up times.
#include "scoring/estimator.h"
#include "scoring/headline.h"
#include "scoring/output.h"
#include "scoring/scores.h"
#include "testing.h"

#include <kinebench/math.h>
#include <math.h>
#include <string.h>

#define PARTS 10

// The reference does one item a second in every case.
const struct kb_reference kb_reference = {
    KB_SUITE_VERSION, "Abacus",
    (const kb_reference_rate[]){
        {"a.x", 10, 1}, {"a.x", 100, 1}, {"a.y", 10, 1}, {"ab.z", 10, 1}, {"ab.z", 20, 1}, {0}}};

static const kb_workload *const workloads[] = {
    &(const kb_workload){.name = "a.x", .score_size = 10, .parallel_size = 100, .parts = PARTS},
    &(const kb_workload){.name = "a.y", .score_size = 10, .parts = PARTS},
    &(const kb_workload){.name = "c.unscored", .parts = PARTS},
    &(const kb_workload){.name = "ab.z", .score_size = 10, .parallel_size = 20, .parts = PARTS},
};
static const kb_suite suite = {workloads, 4, NULL};
static kb_machine machine;
static kb_scoring scoring;

static int clear(void **state) {
    (void)state;
    kb_free_scoring(&scoring);
    machine = (kb_machine){0};
    return 0;
}

// Returns the settings, as in "k1 k2 1 2 all6".
static const char *plan(uint32_t usable, const uint32_t *threads, uint32_t count) {
    kb_free_scoring(&scoring);
    machine.usable_threads = usable;
    kb_score_request request = {&suite, &machine, .threads = threads, .thread_count = count};
    assert_true(kb_plan_scoring(&scoring, &request, &(kb_error){{0}}));
    static char text[100];
    size_t length = 0;
    for (size_t i = 0; i < scoring.settings.count; i++) {
        const kb_setting *s = &scoring.settings.at[i];
        const char *prefix = s->core_kind ? "k" : s->is_all ? "all" : "";
        length += (size_t)snprintf(text + length, sizeof text - length, " %s%u", prefix,
                                   s->core_kind ? s->core_kind : s->threads);
    }
    return text + 1;
}

// Later parts are longer, and the whole takes 1 / rate. `delay` multiplies a part's time.
static void add_iteration(kb_timed_case *c, double rate, double (*delay)(uint32_t, uint32_t)) {
    c->expected.items = 1;
    for (uint32_t part = 0; part < PARTS; part++) {
        double seconds = (part + 1) / 55.0 / rate * (delay ? delay(c->iterations, part) : 1);
        assert_int_equal(KB_APPEND(&kb_heap, c->times, &seconds, 1), KB_OK);
    }
    c->iterations++;
}

// The rates are those of a.x, a.y and ab.z on one thread, and of a.x and ab.z on two.
static void score(uint32_t iterations, double (*delay)(uint32_t, uint32_t)) {
    plan(2, NULL, 0);
    const double rates[] = {2, 8, 16, 9, 25};
    assert_int_equal(scoring.cases.count, 5);
    for (uint32_t i = 0; i < 5 * iterations; i++)
        add_iteration(&scoring.cases.at[i % 5], rates[i % 5], delay);
    kb_compute_scores(&scoring);
}

static void the_thread_counts_follow_the_machine_or_the_request(void **state) {
    (void)state;
    assert_string_equal(plan(1, NULL, 0), "1 all1");
    assert_string_equal(plan(2, NULL, 0), "1 all2");
    assert_string_equal(plan(6, NULL, 0), "1 2 4 all6");
    assert_string_equal(plan(256, NULL, 0), "1 2 4 8 16 all256");
    assert_string_equal(plan(8, (uint32_t[]){1}, 1), "1");
    assert_string_equal(plan(8, (uint32_t[]){0, 12, 3, 8}, 4), "3 all8 12");
    machine = (kb_machine){.kind_count = 3, .allowed = {{0}, {1, 1, 0, 2}}, .allowed_count = 2};
    assert_string_equal(plan(2, NULL, 0), "k1 k3 1 all2");
    assert_string_equal(kb_name_timed_case(&scoring.cases.at[3]).text,
                        "a.x/size:10/isa:best/threads:1/core:3");
    machine.allowed_count = 1;
    assert_string_equal(plan(1, NULL, 0), "1 all1");
}

static void families_weigh_the_same_and_all_scores_are_against_one_thread(void **state) {
    (void)state;
    score(1, NULL);
    assert_null(scoring.absence);
    assert_string_equal(scoring.families[1], "ab");
    const kb_setting *one = &scoring.settings.at[0];
    assert_float_equal(one->families[0].value, 4000, 0.01);
    assert_float_equal(one->score.value, 8000, 0.01);
    assert_float_equal(one[1].score.value, 15000, 0.01);
    assert_true(one->score.low == 0);
}

// No iteration is undisturbed as a whole, but each part is once.
static double all_but_one_part(uint32_t iteration, uint32_t part) {
    return iteration == part ? 1 : 2;
}

static void a_part_needs_only_one_undisturbed_time(void **state) {
    (void)state;
    score(PARTS, all_but_one_part);
    const kb_setting *one = &scoring.settings.at[0];
    assert_float_equal(one->score.value, 8000, 0.01);
    assert_float_equal(one->typical_score, 8000 / (2 - 6 / 55.0), 0.01);
    assert_true(one->score.low < 7600); // so few quiet moments leave it uncertain
}

static double one_false_reading(uint32_t iteration, uint32_t part) {
    return iteration == 77 && part == 9 ? 0.01 : 1;
}

static void among_many_times_the_shortest_does_not_decide(void **state) {
    (void)state;
    score(200, one_false_reading);
    assert_float_equal(scoring.settings.at[0].score.value, 8000, 0.01);
}

// Every case meets the same luck, which changes from one fifth of the run to the next.
static double luck[KB_BLOCKS];

static double by_luck(uint32_t iteration, uint32_t part) {
    (void)part;
    return luck[iteration / 2];
}

static void the_intervals_of_two_runs_mostly_overlap_and_are_not_idly_wide(void **state) {
    (void)state;
    kb_random random = {7};
    kb_estimate before = {0};
    int overlaps = 0;
    double width = 0;
    for (int run = 0; run <= 400; run++) {
        for (int block = 0; block < KB_BLOCKS; block++)
            luck[block] = 1 + kb_random_between(&random, 0, 0.1F);
        score(2 * KB_BLOCKS, by_luck);
        kb_estimate now = scoring.settings.at[0].score;
        overlaps += now.low < before.high && before.low < now.high;
        width += (now.high - now.low) / now.value / 400;
        before = now;
    }
    assert_in_range(overlaps, 360, 399);
    assert_true(width < 0.1);
}

static void a_wrong_or_unreferenced_case_leaves_no_score(void **state) {
    (void)state;
    score(1, NULL);
    scoring.cases.at[4].size = 21;
    kb_compute_scores(&scoring);
    assert_non_null(strstr(scoring.absence, "reference.json"));
    scoring.headlines[0].trial_count = 1;
    scoring.cases.at[1].fault[0] = 'x';
    kb_compute_scores(&scoring);
    assert_non_null(strstr(scoring.absence, "wrong"));
    assert_int_equal(scoring.headlines[0].trial_count, 0);
}

static void work_that_never_met_a_quiet_moment_is_reported(void **state) {
    (void)state;
    score(2, NULL);
    char text[256];
    assert_false(kb_describe_disturbance(&scoring, text, sizeof text));
    kb_timed_case *c = &scoring.cases.at[4];
    c->setting->least_contention = 1;
    assert_int_equal(KB_RESIZE(&kb_heap, c->parts, PARTS), KB_OK);
    for (uint32_t part = 0; part < PARTS; part++)
        c->parts.at[part].least = part < 6 ? 1.5 : 1.05;
    kb_compute_scores(&scoring);
    assert_true(kb_describe_disturbance(&scoring, text, sizeof text));
    assert_non_null(strstr(text, "30% of the work of \"All threads\""));
    assert_float_equal(c->setting->score.value, 15000, 0.01);
}

static void the_table_ends_with_the_headline_and_the_scores(void **state) {
    (void)state;
    score(2, NULL);
    scoring.headlines[1] = (kb_headline){4,
                                         {{.bodies = 900, .median = 0.01, .p99 = 0.015},
                                          {.bodies = 1100, .p99 = 0.03},
                                          {.bodies = 800}},
                                         3};
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    kb_print_scores(&scoring, stream);
    fclose(stream);
    assert_non_null(strstr(text, "on 4 threads: 900 bodies (median frame 10.0 ms"));
    assert_string_equal(strstr(text, "One thread  "),
                        "One thread    8,000    8,000 to 8,000    8,000  4,000  16,000\n"
                        "All threads  15,000  15,000 to 15,000   15,000  9,000  25,000\n");
}

// On a machine whose frame time grows as a power of the size, and fills the budget at `limit`. It
// is half as slow again for the first `disturbed` of the iterations.
static const kb_trial *search(kb_headline *headline, double limit, double power, int disturbed) {
    *headline = (kb_headline){0};
    kb_trial *trial = NULL;
    uint32_t size = 10000;
    for (int i = 0; i < disturbed + 14; i++) {
        if (!trial || trial->bodies != size)
            trial = &headline->trials[headline->trial_count++];
        trial->bodies = size;
        trial->iterations++;
        trial->p99 = KB_FRAME_BUDGET * pow(size / limit, power) * (i < disturbed ? 1.5 : 1);
        size = kb_next_trial_size(headline);
    }
    return kb_best_trial(headline);
}

static void the_search_closes_in_from_either_side_and_after_a_slow_spell(void **state) {
    (void)state;
    kb_headline headline;
    const double limits[] = {777, 12345, 654321};
    for (int i = 0; i < 6; i++)
        for (int tenths = 8; tenths <= 14; tenths += 2)
            assert_in_range(search(&headline, limits[i % 3], tenths / 10.0, i / 3 * 8)->bodies,
                            (uint32_t)(limits[i % 3] / 1.07), (uint32_t)limits[i % 3]);
    assert_null(search(&headline, 3, 1, 0));
    assert_int_equal(search(&headline, 1e9, 1, 0)->bodies, KB_MAX_ITEMS - KB_MAX_ITEMS % 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_thread_counts_follow_the_machine_or_the_request, clear),
        cmocka_unit_test_teardown(families_weigh_the_same_and_all_scores_are_against_one_thread,
                                  clear),
        cmocka_unit_test_teardown(a_part_needs_only_one_undisturbed_time, clear),
        cmocka_unit_test_teardown(among_many_times_the_shortest_does_not_decide, clear),
        cmocka_unit_test_teardown(the_intervals_of_two_runs_mostly_overlap_and_are_not_idly_wide,
                                  clear),
        cmocka_unit_test_teardown(a_wrong_or_unreferenced_case_leaves_no_score, clear),
        cmocka_unit_test_teardown(work_that_never_met_a_quiet_moment_is_reported, clear),
        cmocka_unit_test_teardown(the_table_ends_with_the_headline_and_the_scores, clear),
        cmocka_unit_test(the_search_closes_in_from_either_side_and_after_a_slow_spell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
