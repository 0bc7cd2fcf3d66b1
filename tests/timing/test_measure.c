#include "measuring/timing/measure.h"
#include "measuring/timing/schedule.h"
#include "testing.h"

#include <string.h>

// A world is one block of `size` KiB. Its runs are logged by size, as letters: 1 is 'a'.
static char order[64];
static int creations, runs, digests;

static kb_status create(const kb_workload_setup *setup, void **state) {
    const kb_allocator *allocator = &setup->runtime.allocator;
    kb_workload_setup *world = allocator->allocate(allocator->self, setup->size * 1024);
    if (!world)
        return KB_OUT_OF_MEMORY;
    *world = *setup;
    *state = world;
    creations++;
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    char letter = (char)('a' + ((kb_workload_setup *)state)->size - 1);
    size_t length = strlen(order);
    if (length == 0 || order[length - 1] != letter)
        order[length] = letter;
    runs++;
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)state;
    result->items++;
    result->checksum += part;
    digests++;
    return KB_OK;
}

static void destroy(void *state) {
    kb_workload_setup setup = *(kb_workload_setup *)state;
    setup.runtime.allocator.release(setup.runtime.allocator.self, state, setup.size * 1024);
}

static const kb_workload workload = {
    .name = "w", .parts = 3, .create = create, .run = run, .digest = digest, .destroy = destroy};
static const kb_record records[] = {{"w", 1, 3, 3}, {"w", 2, 3, 3}, {"w", 8, 3, 3}, {0}};

// Measures sizes 1, 2 and 8, and returns the samples that each got; 0 after a failure.
static uint32_t measure(size_t memory_kib, double time_limit) {
    memset(order, 0, sizeof order);
    creations = runs = digests = 0;
    kb_error error;
    kb_suite suite = {.records = records};
    kb_plan plan = kb_empty_plan(&suite, &(kb_options){0});
    for (const kb_record *record = records; record->workload; record++)
        assert_true(kb_add_case(&plan, &(kb_subject){.workload = &workload}, record->size,
                                KB_ISA_BEST, 1, &error));
    static const kb_machine machine = {.usable_threads = 1};
    kb_fixture fixture;
    assert_true(kb_open_fixture(&fixture, &plan, &machine, &(kb_pin){0}, &error));
    fixture.budget.limit = memory_kib * 1024;
    kb_method method = {.repetitions = 3, .iterations = 4, .time_limit = time_limit};
    uint32_t samples =
        kb_measure(&fixture, &method, &error) ? plan.cases.at[0].result->samples.count : 0;
    for (uint32_t i = 0; samples && i < plan.cases.count; i++)
        assert_int_equal(plan.cases.at[i].result->samples.count, samples);
    kb_close_fixture(&fixture);
    assert_int_equal(fixture.budget.used, 0);
    kb_free_plan(&plan);
    return samples;
}

static void repetitions_are_interleaved_and_every_part_is_checked(void **state) {
    (void)state;
    assert_int_equal(measure(1000, 0), 3);
    assert_string_equal(order, "abhabhabh");
    assert_int_equal(creations, 3);
    assert_int_equal(runs, 3 * 3 * (1 + 3 * 4)); // cases, parts, a warm-up and the samples
    assert_int_equal(digests, runs);
}

static void worlds_that_do_not_fit_together_take_turns(void **state) {
    (void)state;
    assert_int_equal(measure(8, 0), 3);
    assert_string_equal(order, "abhabhabh");
    assert_int_equal(creations, 9);
    assert_int_equal(measure(7, 0), 0);
}

static void every_case_is_measured_once_however_short_the_time(void **state) {
    (void)state;
    assert_int_equal(measure(1000, 1e-12), 1);
}

static void a_first_iteration_counts_only_if_its_own_work_is_long(void **state) {
    (void)state;
    kb_method method = {.sample_seconds = 0.08, .time_limit = 165};
    assert_true(kb_first_iteration_counts(&method, 0.4, 0.01));
    assert_false(kb_first_iteration_counts(&method, 0.4, 0.3));
    assert_false(kb_first_iteration_counts(&method, 0.2, 0));
    method.time_limit = 0;
    assert_false(kb_first_iteration_counts(&method, 0.4, 0.01));
}

static void slow_cases_share_what_quick_ones_leave(void **state) {
    (void)state;
    kb_allotment allotments[] = {{3, 1, 9, 0}, {0.125, 1, 9, 0}, {1.5, 1, 9, 0}, {50, 1, 9, 0}};
    kb_allot_time(allotments, 4, 9, 0);
    assert_int_equal(allotments[0].planned, 2);
    assert_int_equal(allotments[1].planned, 9);
    assert_int_equal(allotments[2].planned, 4);
    assert_int_equal(allotments[3].planned, 1);
}

static void a_quick_case_is_repeated_after_a_slow_sample_and_past_the_limit(void **state) {
    (void)state;
    kb_allotment allotments[] = {{0, 2, 9, 0}, {4, 1, 9, 0}, {0.1, 3, 9, 0}, {0.1, 2, 2, 0}};
    kb_note_cost(&allotments[0], 0.1);
    kb_note_cost(&allotments[0], 50);
    kb_allot_time(allotments, 4, 0, 0.5);
    const uint32_t planned[] = {3, 1, 3, 2};
    for (int i = 0; i < 4; i++)
        assert_int_equal(allotments[i].planned, planned[i]);
    kb_allot_time(allotments, 4, 2, 0.5);
    assert_int_equal(allotments[0].planned, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repetitions_are_interleaved_and_every_part_is_checked),
        cmocka_unit_test(worlds_that_do_not_fit_together_take_turns),
        cmocka_unit_test(every_case_is_measured_once_however_short_the_time),
        cmocka_unit_test(a_first_iteration_counts_only_if_its_own_work_is_long),
        cmocka_unit_test(slow_cases_share_what_quick_ones_leave),
        cmocka_unit_test(a_quick_case_is_repeated_after_a_slow_sample_and_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
