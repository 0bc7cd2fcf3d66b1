// Whole scorings of two made-up workloads: their checks, their memory and their threads.
#include "common/clock.h"
#include "scoring/estimator.h"
#include "scoring/headline.h"
#include "testing.h"

#include <string.h>

#define PARTS 5
#define WORLD_BYTES 4096

const struct kb_reference kb_reference = {
    KB_SUITE_VERSION, "Abacus",
    (const kb_reference_rate[]){
        {"a.plain", 10, 1}, {"a.plain", 20, 1}, {"b.framed", 10, 1}, {"b.framed", 20, 1}, {0}}};

static kb_machine machine;
static kb_scoring scoring;
static kb_error error;
static int worlds, most_worlds, digests, wrong_digest;
static bool scalar_differs, has_slow_frame;
static uint32_t bound_to[2], bindings;

static kb_status create(const kb_workload_setup *setup, void **state) {
    const kb_allocator *allocator = &setup->runtime.allocator;
    kb_workload_setup *world = allocator->allocate(allocator->self, WORLD_BYTES);
    if (!world)
        return KB_OUT_OF_MEMORY;
    *world = *setup;
    *state = world;
    most_worlds = ++worlds > most_worlds ? worlds : most_worlds;
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    const kb_workload_setup *world = state;
    if (has_slow_frame && part == 0 && world->size >= 100)
        for (double end = kb_wall_seconds() + 1.1 * KB_FRAME_BUDGET; kb_wall_seconds() < end;)
            continue;
    uint32_t cpu = 0;
    if (kb_allowed_cpus(&cpu, 1) == 1 && bindings < 2 && (!bindings || cpu != bound_to[0]))
        bound_to[bindings++] = cpu;
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    const kb_workload_setup *world = state;
    result->items++;
    result->checksum += part + (++digests == wrong_digest) +
                        (scalar_differs && world->runtime.isa == KB_ISA_SCALAR);
    return KB_OK;
}

static void destroy(void *state) {
    kb_allocator allocator = ((kb_workload_setup *)state)->runtime.allocator;
    allocator.release(allocator.self, state, WORLD_BYTES);
    worlds--;
}

#define WORKLOAD(...)                                                                              \
    &(const kb_workload) {                                                                         \
        .score_size = 10, .parallel_size = 20, .parts = PARTS, .create = create, .run = run,       \
        .digest = digest, .destroy = destroy, __VA_ARGS__                                          \
    }

static const kb_workload *const workloads[] = {WORKLOAD(.name = "a.plain", .bytes_per_size = 400),
                                               WORKLOAD(.name = "b.framed", .frames = true)};
static const kb_record records[] = {{"a.plain", 10, PARTS, 10},
                                    {"a.plain", 20, PARTS, 10},
                                    {"b.framed", 10, PARTS, 10},
                                    {"b.framed", 20, PARTS, 10},
                                    {0}};

static int clear(void **state) {
    (void)state;
    assert_int_equal(worlds, 0);
    kb_free_scoring(&scoring);
    machine = (kb_machine){0};
    most_worlds = digests = wrong_digest = 0;
    scalar_differs = has_slow_frame = false;
    return 0;
}

static bool measure(uint32_t workload_count, kb_score_request request) {
    kb_free_scoring(&scoring);
    machine.usable_threads = 2;
    most_worlds = digests = 0;
    request.suite = &(kb_suite){workloads, workload_count, records};
    request.machine = &machine;
    request.memory = request.memory ? request.memory : SIZE_MAX;
    return kb_plan_scoring(&scoring, &request, &error) &&
           kb_measure_scores(&scoring, &request, &error);
}

static void every_time_is_checked_and_each_case_has_two_however_short_the_run(void **state) {
    (void)state;
    for (int milliseconds = 0; milliseconds <= 100; milliseconds += 100) {
        assert_true(measure(1, (kb_score_request){.seconds = milliseconds * 1e-3}));
        assert_null(scoring.absence);
        size_t times = 0;
        for (size_t i = 0; i < scoring.cases.count; i++) {
            const kb_timed_case *c = &scoring.cases.at[i];
            assert_in_range(c->iterations, 2, milliseconds ? KB_MAX_ITERATIONS : 2);
            assert_int_equal(c->times.count, c->iterations * PARTS);
            times += c->times.count;
        }
        assert_int_equal(digests, times);
    }
}

static void one_wrong_part_anywhere_leaves_no_score(void **state) {
    (void)state;
    for (wrong_digest = 1; wrong_digest <= 2 * 3 * PARTS; wrong_digest += 7) {
        assert_true(measure(1, (kb_score_request){.iterations = 3}));
        assert_string_equal(scoring.absence, "A result was wrong.");
        assert_true(kb_has_figures(&scoring.cases.at[0]) != kb_has_figures(&scoring.cases.at[1]));
    }
}

static void worlds_that_do_not_fit_together_take_turns(void **state) {
    (void)state;
    assert_true(measure(1, (kb_score_request){.iterations = 2}));
    assert_int_equal(most_worlds, 2);
    assert_true(measure(1, (kb_score_request){.iterations = 2, .memory = 8000}));
    assert_int_equal(most_worlds, 1);
    assert_null(scoring.absence);
    assert_false(measure(1, (kb_score_request){.iterations = 2, .memory = 7999}));
    assert_non_null(strstr(error.text, "a.plain at size 20: needs about"));
    assert_int_equal(most_worlds, 0);
}

static void each_kind_of_core_runs_there_and_lets_go(void **state) {
    (void)state;
    uint32_t cpus[2];
    uint32_t count = kb_allowed_cpus(cpus, 2);
    if (count < 2)
        skip();
    machine = (kb_machine){
        .kind_count = 2, .allowed = {{cpus[0], 0, 0, 1}, {cpus[1], 1, 0, 0}}, .allowed_count = 2};
    bindings = 0;
    assert_true(measure(1, (kb_score_request){.iterations = 2}));
    assert_int_equal(bindings, 2);
    assert_true(bound_to[0] == cpus[1] && bound_to[1] == cpus[0]);
    assert_true(scoring.settings.at[1].core_kind == 2 && scoring.settings.at[1].score.value > 0);
    assert_int_equal(kb_allowed_cpus(NULL, 0), count);
}

static void the_headline_is_a_size_that_ran_and_matched_the_scalar_code(void **state) {
    (void)state;
    kb_score_request request = {.headline_only = true, .iterations = 3};
    assert_true(measure(2, request));
    assert_string_equal(scoring.absence, KB_INCOMPLETE_RUN);
    for (uint32_t i = 0; i < 2; i++) {
        assert_int_equal(scoring.headlines[i].threads, i + 1);
        assert_true(kb_best_trial(&scoring.headlines[i])->bodies > 10);
    }
    scalar_differs = kb_best_isa() != KB_ISA_SCALAR;
    assert_true(measure(2, request));
    assert_int_equal(scoring.headlines[0].trial_count == 0, scalar_differs);
    assert_int_equal(strstr(scoring.cases.at[0].fault, "the scalar one") != NULL, scalar_differs);
}

// These frames take no time, so the first size says nothing of how many bodies would fit.
static void the_headline_is_not_left_at_its_first_size_when_time_is_up(void **state) {
    (void)state;
    assert_true(measure(2, (kb_score_request){.headline_only = true, .seconds = 0}));
    for (uint32_t i = 0; i < 2; i++)
        assert_true(kb_best_trial(&scoring.headlines[i])->bodies > 10);
}

static void a_size_that_just_fails_is_followed_by_a_smaller_one(void **state) {
    (void)state;
    kb_workload frame = *workloads[1];
    frame.score_size = 100;
    has_slow_frame = true;
    machine.usable_threads = 1;
    kb_score_request request = {.suite = &(kb_suite){&(const kb_workload *){&frame}, 1, records},
                                .machine = &machine,
                                .headline_only = true,
                                .memory = SIZE_MAX,
                                .iterations = 1};
    assert_true(kb_plan_scoring(&scoring, &request, &error));
    assert_true(kb_measure_scores(&scoring, &request, &error));
    assert_non_null(kb_best_trial(&scoring.headlines[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_time_is_checked_and_each_case_has_two_however_short_the_run,
                                  clear),
        cmocka_unit_test_teardown(one_wrong_part_anywhere_leaves_no_score, clear),
        cmocka_unit_test_teardown(worlds_that_do_not_fit_together_take_turns, clear),
        cmocka_unit_test_teardown(each_kind_of_core_runs_there_and_lets_go, clear),
        cmocka_unit_test_teardown(the_headline_is_a_size_that_ran_and_matched_the_scalar_code,
                                  clear),
        cmocka_unit_test_teardown(the_headline_is_not_left_at_its_first_size_when_time_is_up,
                                  clear),
        cmocka_unit_test_teardown(a_size_that_just_fails_is_followed_by_a_smaller_one, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
