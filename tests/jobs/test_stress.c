// Races, by repetition. A lost wake-up shows as a hang, and a missing order under ThreadSanitizer.
#include "pools.h"

static void back_to_back_loops_never_mix(void **state) {
    (void)state;
    uint64_t random = 1;
    for (uint32_t threads = 2; threads <= 8; threads *= 2) {
        kb_pool *pool = make_pool(threads, kb_smaller(threads, 4));
        kb_scheduler scheduler = kb_pool_scheduler(pool);
        for (int round = 0; round < 10000; round++) {
            uint32_t count = next_random(&random) % 200;
            assert_true(loop_is_exact(&scheduler, count, 1 + next_random(&random) % 9));
        }
        kb_pool_destroy(pool);
    }
}

// The pauses straddle the moment at which a spinning worker goes to sleep.
static void no_worker_misses_a_wake_up(void **state) {
    (void)state;
    uint64_t random = 2;
    kb_pool *pool = make_pool(4, 4);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    for (int round = 0; round < 300; round++) {
        nap(next_random(&random) % 300);
        gather(&scheduler, 2 + round % 3);
    }
    await_sleepers(pool, 3);
    assert_true(loop_is_exact(&scheduler, 100, 1));
    kb_pool_destroy(pool);
}

typedef struct straggle {
    meeting meeting;
    uint32_t microseconds;
    uint32_t finished;
} straggle;

static void finish_after_the_caller(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end;
    straggle *s = context;
    attend(&s->meeting);
    if (worker != 0) {
        nap(s->microseconds);
        s->finished++;
    }
}

static void the_caller_never_misses_the_end(void **state) {
    (void)state;
    uint64_t random = 3;
    kb_pool *pool = make_pool(2, 2);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    for (int round = 0; round < 300; round++) {
        straggle s = {.meeting.expected = 2, .microseconds = next_random(&random) % 400};
        kb_parallel_for(&scheduler, 2, 1, finish_after_the_caller, &s);
        assert_int_equal(s.finished, 1);
    }
    kb_pool_destroy(pool);
}

typedef struct tree {
    const kb_scheduler *scheduler;
    uint32_t depth;
    uint32_t *leaves; // for each worker, and not atomic: a shared number would be a race
} tree;

static void branch(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const tree *t = context;
    for (uint32_t i = begin; i < end; i++) {
        if (t->depth == 0)
            t->leaves[worker]++;
        else
            kb_parallel_for(t->scheduler, 5, 1, branch,
                            &(tree){t->scheduler, t->depth - 1, t->leaves});
    }
}

static void nested_loops_keep_worker_numbers_apart(void **state) {
    (void)state;
    kb_pool *pool = make_pool(6, 4);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    for (int round = 0; round < 60; round++) {
        uint32_t leaves[6] = {0};
        kb_parallel_for(&scheduler, 5, 1, branch, &(tree){&scheduler, 4, leaves});
        uint32_t total = 0;
        for (int worker = 0; worker < 6; worker++)
            total += leaves[worker];
        assert_int_equal(total, 5 * 5 * 5 * 5 * 5);
    }
    kb_pool_destroy(pool);
}

static void stops_while_workers_start_spin_or_sleep(void **state) {
    (void)state;
    uint64_t random = 4;
    for (uint32_t round = 0; round < 150; round++) {
        kb_pool *pool = NULL;
        assert_ok(kb_pool_create(&(kb_pool_def){.threads = round % 5}, &pool));
        kb_scheduler scheduler = kb_pool_scheduler(pool);
        if (round % 2)
            assert_true(loop_is_exact(&scheduler, 300, 1));
        if (round % 3)
            nap(next_random(&random) % 400);
        kb_pool_destroy(pool);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(back_to_back_loops_never_mix),
        cmocka_unit_test(no_worker_misses_a_wake_up),
        cmocka_unit_test(the_caller_never_misses_the_end),
        cmocka_unit_test(nested_loops_keep_worker_numbers_apart),
        cmocka_unit_test(stops_while_workers_start_spin_or_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
