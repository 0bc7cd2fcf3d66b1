#include "testing.h"

#include "measuring/comparing/change.h"
#include "measuring/comparing/result_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define THRESHOLD 0.05
#define TRIALS 400

// A machine whose neighbour costs 40% for stretches of about 50 turns, and which loses one turn in
// 25 to another process.
typedef struct noise {
    unsigned short state[3];
    bool crowded;
} noise;

static double bell(noise *n) {
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += erand48(n->state);
    return sum;
}

static double noisy_turn(noise *n) {
    n->crowded ^= erand48(n->state) < 0.02;
    double stall = erand48(n->state) < 0.04 ? 3 : 1;
    return (n->crowded ? 1.4 : 1) * stall * exp(0.02 * bell(n));
}

#define CASES 25
#define MOST_RUNS 400

// Beside the noise of its turns, each pair of processes has a steady difference of its own.
static double noisy_run(noise *n) {
    double ratios[3];
    for (int i = 0; i < 3; i++) {
        double first = noisy_turn(n);
        ratios[i] = noisy_turn(n) / first;
    }
    return kb_median_time(ratios, 3) * exp(0.015 * bell(n));
}

static kb_verdict verdict_of_case(noise *n, double factor, double threshold, uint32_t most_runs) {
    double ratios[MOST_RUNS];
    kb_verdict verdict = KB_CANNOT_TELL;
    for (uint32_t look = 0, count = 0;
         verdict == KB_CANNOT_TELL && kb_ratios_at_look(look) <= most_runs; look++) {
        while (count < kb_ratios_at_look(look))
            ratios[count++] = factor * noisy_run(n);
        verdict =
            kb_judge_change(kb_change_at_look(ratios, count, look, CASES, threshold), threshold);
    }
    return verdict;
}

static void only_the_whole_interval_decides(void **state) {
    (void)state;
    assert_int_equal(kb_judge_change((kb_change){0.1, true, 0.051, 0.2}, THRESHOLD), KB_SLOWER);
    assert_int_equal(kb_judge_change((kb_change){0.1, true, 0.05, 0.2}, THRESHOLD), KB_CANNOT_TELL);
    assert_int_equal(kb_judge_change((kb_change){-0.1, true, -0.2, -0.06}, THRESHOLD), KB_FASTER);
    assert_int_equal(kb_judge_change((kb_change){0.03, true, 0.02, 0.05}, THRESHOLD), KB_SAME);
    assert_int_equal(kb_judge_change((kb_change){0, true, -0.06, 0.01}, THRESHOLD), KB_CANNOT_TELL);
    assert_int_equal(kb_judge_change((kb_change){.estimate = 9}, THRESHOLD), KB_CANNOT_TELL);
}

// Of six ratios four are kept, whose 3 degrees of freedom give a t of 3.182. The winsorised
// logarithms are -2, -2, -1, 1, 2 and 2 hundredths.
static void paired_bounds_are_those_of_the_trimmed_t(void **state) {
    (void)state;
    double ratios[] = {exp(0.02), 50, exp(-0.01), exp(0.01), 0.5, exp(-0.02)};
    kb_change change = kb_paired_change(ratios, 6, 0.05);
    assert_true(fabs(change.estimate) < 1e-12);
    assert_true(fabs(log1p(change.high) / (0.01 * sqrt(18.0 / 12)) - 3.182) < 0.002);
    assert_false(kb_paired_change(ratios, 1, 0.05).bounded);
}

static void repeated_looks_keep_their_promise_in_noise(void **state) {
    (void)state;
    noise n = {{1, 2, 3}, false};
    int same = 0, caught = 0, alarms = 0;
    for (int i = 0; i < TRIALS; i++) {
        same += verdict_of_case(&n, 1, 0.02, MOST_RUNS) == KB_SAME;
        caught += verdict_of_case(&n, 1.03, 0.02, MOST_RUNS) == KB_SLOWER;
        alarms += verdict_of_case(&n, 1, 0, 40) != KB_CANNOT_TELL;
    }
    assert_int_equal(same, TRIALS);
    assert_in_range(caught, TRIALS * 0.97, TRIALS);
    // With no threshold, 1 comparison in 20 may have an alarm: 0.8 are expected here at most.
    assert_in_range(alarms, 0, 2);
}

// With three values a side and equal spreads there are 4 degrees of freedom, where t is 4.604.
static void unpaired_bounds_are_students(void **state) {
    (void)state;
    double before[] = {exp(0.01), 1, exp(-0.01)}, after[] = {2, 2 * exp(0.01), 2 * exp(-0.01)};
    kb_change change = kb_unpaired_change(before, 3, after, 3, 0.01);
    assert_true(fabs(change.estimate - 1) < 1e-12);
    assert_true(fabs(log((1 + change.high) / 2) / (0.01 * sqrt(2.0 / 3)) - 4.604) < 0.002);
    assert_false(kb_unpaired_change(before, 1, after, 3, 0.01).bounded);
}

static void unpaired_intervals_keep_their_promise_in_noise(void **state) {
    (void)state;
    noise n = {{4, 5, 6}, false};
    int misses = 0, caught = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double before[9], after[9];
        for (int i = 0; i < 9; i++) {
            before[i] = exp(0.01 * bell(&n));
            after[i] = 1.15 * exp(0.02 * bell(&n));
        }
        kb_change change = kb_unpaired_change(before, 9, after, 9, 0.05);
        misses += change.low > 0.15 || change.high < 0.15;
        before[0] *= 5;
        change = kb_unpaired_change(before, 9, after, 9, 0.01);
        caught += kb_judge_change(change, THRESHOLD) == KB_SLOWER;
    }
    assert_in_range(misses, TRIALS * 0.02, TRIALS * 0.08);
    assert_in_range(caught, TRIALS * 0.99, TRIALS);
}

static void a_file_is_read_whole_or_refused(void **state) {
    (void)state;
    const char text[] = "\xEF\xBB\xBF{\"context\": {\"suite_version\": 1}, \"benchmarks\": ["
                        "{\"name\": \"a\", \"items_per_second\": 4},"
                        "{\"name\": \"b\", \"error_occurred\": true, \"error_message\": \"bad\"},"
                        "{\"name\": \"a\", \"items_per_second\": 2.0},"
                        "{\"name\": \"a_cv\", \"run_name\": \"a\", \"run_type\": \"aggregate\"}]}";
    kb_budget budget = {.limit = 1 << 20};
    kb_result_file file;
    kb_error error;
    for (size_t size = 0; size < strlen(text); size++) {
        assert_false(kb_parse_result_file("cut.json", text, size, &budget, &file, &error));
        bool is_empty = size == 0 || size == 3; // or only the byte order mark
        assert_non_null(strstr(error.text, is_empty ? "the file is empty" : "cut.json: line 1"));
    }
    assert_true(kb_parse_result_file("whole.json", text, strlen(text), &budget, &file, &error));
    assert_int_equal(file.row_count, 2);
    const kb_file_row *row = kb_find_file_row(&file, "a");
    assert_true(row->times.count == 2 && row->times.at[0] == 0.25 && row->times.at[1] == 0.5);
    assert_string_equal(kb_find_file_row(&file, "b")->fault, "bad");
    kb_free_result_file(&file);
    assert_int_equal(budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_whole_interval_decides),
        cmocka_unit_test(paired_bounds_are_those_of_the_trimmed_t),
        cmocka_unit_test(repeated_looks_keep_their_promise_in_noise),
        cmocka_unit_test(unpaired_bounds_are_students),
        cmocka_unit_test(unpaired_intervals_keep_their_promise_in_noise),
        cmocka_unit_test(a_file_is_read_whole_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
