#define _POSIX_C_SOURCE 200809L
#include "pools.h"

#include <signal.h>

static void refuses_bad_definitions(void **state) {
    (void)state;
    kb_pool *pool = NULL;
    uint32_t beyond = KB_MAX_CPUS;
    assert_int_equal(kb_pool_create(NULL, &pool), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_pool_create(&(kb_pool_def){0}, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_pool_create(&(kb_pool_def){.cpu_count = 1}, &pool), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_pool_create(&(kb_pool_def){.cpus = &beyond, .cpu_count = 1}, &pool),
                     KB_INVALID_ARGUMENT);
    assert_int_equal(kb_pool_create(&(kb_pool_def){.threads = KB_MAX_THREADS + 1}, &pool),
                     KB_OVER_LIMIT);
    assert_null(pool);
    assert_null(kb_pool_scheduler(NULL).parallel_for);
    kb_pool_destroy(NULL);
}

static void defaults_to_the_usable_cpus(void **state) {
    (void)state;
    assert_in_range(kb_usable_cpu_count(), 1, kb_allowed_cpus(NULL, 0));
    kb_pool_def def = kb_default_pool_def();
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&def, &pool));
    assert_int_equal(kb_pool_scheduler(pool).workers, kb_usable_cpu_count());
    kb_pool_destroy(pool);
}

static void memory_is_aligned_and_the_clock_counts_nanoseconds(void **state) {
    (void)state;
    for (size_t alignment = 1; alignment <= 4096; alignment *= 2) {
        void *memory = kb_allocate_aligned(alignment, 3 * alignment);
        assert_true(memory && (uintptr_t)memory % alignment == 0);
        kb_free_aligned(memory);
    }
    kb_free_aligned(NULL);
    uint64_t start = kb_clock_nanoseconds();
    nap(20000);
    assert_in_range(kb_clock_nanoseconds() - start, 10000000, UINT64_C(300000000000));
}

static void lists_cpus_within_the_capacity(void **state) {
    (void)state;
    uint32_t cpus[2] = {UINT32_MAX, UINT32_MAX};
    assert_int_equal(kb_allowed_cpus(cpus, 1), kb_allowed_cpus(NULL, 0));
    assert_true(cpus[0] < KB_MAX_CPUS);
    assert_int_equal(cpus[1], UINT32_MAX);
}

typedef struct survey {
    meeting meeting;
    uint32_t cpu[2], cpu_count[2];
    bool takes_interrupts[2];
} survey;

static void survey_worker(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end;
    survey *s = context;
#ifndef _WIN32
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    s->takes_interrupts[worker] = !sigismember(&blocked, SIGINT);
#endif
    s->cpu_count[worker] = kb_allowed_cpus(&s->cpu[worker], 1);
    attend(&s->meeting);
}

static survey take_survey(kb_pool *pool) {
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    survey s = {.meeting.expected = 2};
    kb_parallel_for(&scheduler, 2, 1, survey_worker, &s);
    return s;
}

static void pins_each_worker_and_frees_the_creator_again(void **state) {
    (void)state;
    if (kb_usable_cpu_count() < 2)
        skip();
    uint32_t cpus[2];
    uint32_t allowed = kb_allowed_cpus(cpus, 2);
    uint32_t reversed[] = {cpus[1], cpus[0]};
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){2, reversed, 2}, &pool));
    survey s = take_survey(pool);
    assert_int_equal(kb_usable_cpu_count(), 1);
    kb_pool_destroy(pool);
    for (int worker = 0; worker < 2; worker++) {
        assert_int_equal(s.cpu_count[worker], 1);
        assert_int_equal(s.cpu[worker], reversed[worker]);
    }
    assert_int_equal(kb_allowed_cpus(NULL, 0), allowed);
}

static void overlapping_pinned_pools_may_end_in_either_order(void **state) {
    (void)state;
    uint32_t cpu;
    uint32_t allowed = kb_allowed_cpus(&cpu, 1);
    for (int first = 0; first < 2; first++) {
        kb_pool *pools[2];
        for (int i = 0; i < 2; i++)
            assert_ok(kb_pool_create(&(kb_pool_def){2, &cpu, 1}, &pools[i]));
        kb_pool_destroy(pools[first]);
        kb_pool_destroy(pools[1 - first]);
        assert_int_equal(kb_allowed_cpus(NULL, 0), allowed);
    }
}

static void a_missing_cpu_leaves_the_creator_as_it_was(void **state) {
    (void)state;
    uint32_t cpus[] = {0, KB_MAX_CPUS - 1};
    uint32_t allowed = kb_allowed_cpus(cpus, 1);
    kb_pool *pool = NULL;
    assert_int_equal(kb_pool_create(&(kb_pool_def){2, cpus, 2}, &pool), KB_SYSTEM_ERROR);
    assert_int_equal(kb_pool_create(&(kb_pool_def){1, cpus + 1, 1}, &pool), KB_SYSTEM_ERROR);
    assert_null(pool);
    assert_int_equal(kb_allowed_cpus(NULL, 0), allowed);
}

static void leaves_ctrl_c_to_the_program(void **state) {
    (void)state;
#ifdef _WIN32
    skip(); // Windows starts a thread for it
#endif
    kb_pool *pool = make_pool(2, 2);
    survey s = take_survey(pool);
    assert_true(s.takes_interrupts[0]);
    assert_false(s.takes_interrupts[1]);
    kb_pool_destroy(pool);
}

static void block_until_a_spare_came(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end;
    _Atomic bool *came = context;
    if (worker != 0)
        *came = true;
    else if (!*came)
        nap(2000);
}

static void spares_join_a_loop_that_blocks(void **state) {
    (void)state;
    kb_pool *pool = make_pool(3, 1);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    await_sleepers(pool, 2);
    _Atomic bool came = false;
    for (int round = 0; round < 1000 && !came; round++)
        kb_parallel_for(&scheduler, 100, 1, block_until_a_spare_came, (void *)&came);
    assert_true(came);
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_bad_definitions),
        cmocka_unit_test(defaults_to_the_usable_cpus),
        cmocka_unit_test(memory_is_aligned_and_the_clock_counts_nanoseconds),
        cmocka_unit_test(lists_cpus_within_the_capacity),
        cmocka_unit_test(pins_each_worker_and_frees_the_creator_again),
        cmocka_unit_test(overlapping_pinned_pools_may_end_in_either_order),
        cmocka_unit_test(a_missing_cpu_leaves_the_creator_as_it_was),
        cmocka_unit_test(leaves_ctrl_c_to_the_program),
        cmocka_unit_test(spares_join_a_loop_that_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
