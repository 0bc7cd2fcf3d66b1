// Counters, the working set, frames and phases, on one made-up workload.
#include "measuring/timing/measure.h"
#include "testing.h"

#include <kinebench/frame.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 2
#define PARTS 5
#define PAGES 40 // that each thread touches in a part
#define HELD_BYTES 65536
#define SCRATCH_BYTES 4096

static kb_machine machine;
static kb_plan plan;
static kb_fixture fixture;
static kb_error error;
static bool touches_pages;

static void touch_new_pages(size_t count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count && pages != MAP_FAILED; i++)
        pages[i * page] = 1;
    munmap(pages, count * page);
}

// Waits for the other range, so that the two cannot run on one thread.
static void touch_side_by_side(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    atomic_uint *arrived = context;
    *arrived += end - begin;
    while (*arrived < THREADS)
        sched_yield();
    touch_new_pages(PAGES * (end - begin));
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    const kb_allocator *allocator = &setup->runtime.allocator;
    kb_workload_setup *world = allocator->allocate(allocator->self, HELD_BYTES);
    if (!world)
        return KB_OUT_OF_MEMORY;
    *world = *setup;
    *state = world;
    return KB_OK;
}

static kb_status prepare(void *state, uint32_t part) {
    (void)state;
    if (touches_pages && part == 1)
        touch_new_pages(10 * PAGES);
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    const kb_workload_setup *world = state;
    const kb_allocator *allocator = &world->runtime.allocator;
    world->observer.begin(world->observer.self, KB_PHASE_BEAMS, 0);
    allocator->release(allocator->self, allocator->allocate(allocator->self, SCRATCH_BYTES),
                       SCRATCH_BYTES);
    world->observer.end(world->observer.self, KB_PHASE_BEAMS, 0);
    atomic_uint arrived = 0;
    if (touches_pages)
        kb_parallel_for(&world->runtime.scheduler, THREADS, 1, touch_side_by_side, &arrived);
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)state;
    (void)part;
    result->items++;
    return KB_OK;
}

static void destroy(void *state) {
    kb_allocator allocator = ((kb_workload_setup *)state)->runtime.allocator;
    allocator.release(allocator.self, state, HELD_BYTES);
}

static const kb_workload workload = {.name = "w",
                                     .frames = true,
                                     .parts = PARTS,
                                     .create = create,
                                     .prepare = prepare,
                                     .run = run,
                                     .digest = digest,
                                     .destroy = destroy};

static kb_result *add_case(uint32_t threads) {
    static const kb_record records[] = {{"w", 1000, PARTS, 0}, {0}};
    static const kb_suite suite = {.records = records};
    if (!plan.cases.at)
        plan = kb_empty_plan(&suite, &(kb_options){0});
    assert_true(kb_add_case(&plan, &(kb_subject){.workload = &workload}, 1000, KB_ISA_BEST, threads,
                            &error));
    return plan.results.list.at[plan.cases.count - 1];
}

// Counters are read during a sample when an iteration takes over `sample_seconds`, and else apart.
static void measure(double sample_seconds) {
    assert_true(kb_open_fixture(&fixture, &plan, &machine, &(kb_pin){0}, &error));
    kb_method method = {.repetitions = 3, .iterations = 2, .sample_seconds = sample_seconds};
    assert_true(kb_measure(&fixture, &method, &error));
}

static int clear(void **state) {
    (void)state;
    if (fixture.plan)
        kb_close_fixture(&fixture);
    kb_free_plan(&plan);
    fixture.plan = NULL;
    touches_pages = false;
    return 0;
}

static void events_are_summed_over_the_workers_and_only_while_timing(void **state) {
    for (int apart = 0; apart < 2; apart++) {
        const kb_result *result = add_case(THREADS);
        plan.events = 1U << KB_EVENT_TASK_CLOCK | 1U << KB_EVENT_PAGE_FAULTS;
        touches_pages = true;
        measure(apart ? 1000 : 0);
        if (*plan.results.counters_absent) {
            assert_int_equal(kb_find_counter(result, "page_faults_per_item"), -1);
            skip();
        }
        // Counting the untimed pages would double it. A sanitizer adds faults of its own.
        double faults = kb_counter_median(result, "page_faults_per_item");
        assert_true(faults >= THREADS * PAGES);
        kb_warnings warnings = {0};
        kb_warn_of_build(&warnings, &kb_this_build);
        assert_true(faults < 1.2 * THREADS * PAGES || warnings.count > 0);
        assert_true(kb_counter_median(result, "task_clock_per_item") > 0);
        assert_int_equal(result->frames.count, 3 * 2 * PARTS);
        clear(state);
    }
}

static void hardware_counters_are_there_or_absent_with_a_reason(void **state) {
    (void)state;
    const kb_result *result = add_case(1);
    measure(0);
    assert_int_equal(kb_find_counter(result, "cycles_per_item") < 0,
                     *plan.results.counters_absent != '\0');
    kb_counts before = {{{100, 10, 10}}};
    assert_true(kb_count_between(&before, &(kb_counts){{{160, 50, 40}}}, KB_EVENT_CYCLES) == 80);
    assert_true(isnan(kb_count_between(&before, &(kb_counts){{{160, 50, 20}}}, KB_EVENT_CYCLES)));
    assert_true(isnan(kb_count_between(&before, &(kb_counts){{{100, 50, 50}}}, KB_EVENT_CYCLES)));
}

static void each_case_has_its_own_working_set_frames_and_phases(void **state) {
    (void)state;
    add_case(1);
    const kb_result *result = add_case(THREADS);
    measure(0);
    uint64_t bytes = (uint64_t)kb_counter_median(result, KB_WORKING_SET_COUNTER);
    assert_in_range(bytes, HELD_BYTES + SCRATCH_BYTES, HELD_BYTES + SCRATCH_BYTES + 512);
    assert_int_equal(result->frames.count, 3 * 2 * PARTS);
    double beams = kb_counter_median(result, KB_PHASE_PREFIX "beams");
    assert_true(beams > 0 && beams <= kb_summarise(result, KB_SECONDS).median / PARTS);
    assert_int_equal(kb_find_counter(result, KB_PHASE_PREFIX "pairs"), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(events_are_summed_over_the_workers_and_only_while_timing, clear),
        cmocka_unit_test_teardown(hardware_counters_are_there_or_absent_with_a_reason, clear),
        cmocka_unit_test_teardown(each_case_has_its_own_working_set_frames_and_phases, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
