// The model of many cores, on made-up work and a made-up clock.
#include "measuring/sweeps/job_log.h"
#include "testing.h"

static double now;
static kb_job_log job_log;
static kb_scheduler scheduler;

static double read_now(void) {
    return now;
}

static void start(uint32_t cores) {
    job_log = (kb_job_log){.cores = cores, .clock = read_now};
    scheduler = kb_logging_scheduler(&job_log);
    kb_start_job_log(&job_log);
}

static kb_placement place(double fork_join_seconds) {
    kb_placement placement = {0};
    assert_true(kb_place_jobs(&job_log, fork_join_seconds, &placement));
    kb_free_job_log(&job_log);
    return placement;
}

// Each item takes a second, or its entry in `context`.
static void work(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const double *seconds = context;
    for (uint32_t i = begin; i < end; i++)
        now += seconds ? seconds[i] : 1;
}

static void even_work_follows_amdahls_law(void **state) {
    (void)state;
    for (uint32_t cores = 1; cores <= KB_MAX_THREADS; cores *= 4) {
        start(cores);
        now += 3;
        kb_parallel_for(&scheduler, 4096, 1, work, NULL);
        now += 2;
        kb_parallel_for(&scheduler, 7, 7, work, NULL); // one job, so no fork
        kb_placement placement = place(0.5);
        assert_true(placement.seconds == 12.5 + 4096.0 / cores);
        assert_true(placement.work_seconds == 4108);
        assert_true(placement.serial_seconds == (cores > 1 ? 12 : 4108));
        assert_int_equal(placement.loops, 1);
    }
}

static void a_loop_lasts_until_its_last_job_ends(void **state) {
    (void)state;
    start(4);
    kb_parallel_for(&scheduler, 45, 10, work, NULL);
    kb_placement placement = place(0);
    assert_true(placement.seconds == 15 && placement.serial_seconds == 5);
    assert_int_equal(placement.jobs, 5);

    start(2);
    kb_parallel_for(&scheduler, 4, 1, work, (double[]){1, 2, 1, 9});
    assert_true(place(0).seconds == 11);
}

static void work_around_a_loop(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)context;
    (void)worker;
    for (uint32_t i = begin; i < end; i++) {
        now += 1;
        kb_parallel_for(&scheduler, 8, 1, work, NULL);
        now += 1;
    }
}

static void nested_loops_share_the_cores(void **state) {
    (void)state;
    start(16);
    kb_parallel_for(&scheduler, 2, 1, work_around_a_loop, NULL);
    kb_placement placement = place(0.25);
    assert_true(placement.seconds == 3.5 && placement.serial_seconds == 0);
    assert_int_equal(placement.loops, 3);
    assert_int_equal(placement.jobs, 18);

    start(2);
    kb_parallel_for(&scheduler, 2, 1, work_around_a_loop, NULL);
    assert_true(place(0).seconds == 10);
}

static void take_seconds(void *context, uint32_t worker) {
    work(context, 0, 1, worker);
}

static void a_graph_lasts_as_long_as_its_longest_path(void **state) {
    (void)state;
    double seconds[] = {1, 2, 5, 4, 8};
    const uint64_t after[] = {0, 1, 1, 2, 2};
    kb_job jobs[5];
    for (int i = 0; i < 5; i++)
        jobs[i] = (kb_job){take_seconds, &seconds[i], after[i]};
    start(8);
    assert_int_equal(kb_run_graph(&scheduler, jobs, 5), KB_OK);
    kb_placement placement = place(0);
    assert_true(placement.seconds == 11 && placement.serial_seconds == 5);
}

static kb_placement place_again(kb_least_times *least, uint32_t count, double *seconds) {
    start(4);
    kb_parallel_for(&scheduler, count, 1, work, seconds);
    kb_spread_interrupts(&job_log, least);
    return place(0);
}

static void an_interrupt_is_spread_and_a_long_job_is_not(void **state) {
    (void)state;
    kb_least_times least = {0};
    assert_true(place_again(&least, 4, (double[]){1, 9, 1, 5}).seconds == 9);
    // The least times sum to 8, and the faster run took 16.
    kb_placement placement = place_again(&least, 4, (double[]){11, 1, 1, 5});
    assert_true(placement.work_seconds == 16 && placement.seconds == 10);
    placement = place_again(&least, 4, (double[]){1, 1, 1, 5});
    assert_true(placement.work_seconds == 8 && placement.seconds == 5);
    assert_true(place_again(&least, 3, (double[]){7, 7, 7}).seconds == 7);
    KB_FREE_ARRAY(&kb_heap, least.seconds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_work_follows_amdahls_law),
        cmocka_unit_test(a_loop_lasts_until_its_last_job_ends),
        cmocka_unit_test(an_interrupt_is_spread_and_a_long_job_is_not),
        cmocka_unit_test(nested_loops_share_the_cores),
        cmocka_unit_test(a_graph_lasts_as_long_as_its_longest_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
