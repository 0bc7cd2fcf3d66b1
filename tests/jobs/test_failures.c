// Fails each call that acquires something, in turn. The build sends the library's calls here.
#include "pools.h"

#include <errno.h>
#include <stdlib.h>

static int calls_until_failure = -1;
static void *block;
static int live_threads;
static bool workers_fail_to_register;

static bool fails_now(void) {
    return calls_until_failure >= 0 && calls_until_failure-- == 0;
}

void *watched_aligned_alloc(size_t alignment, size_t size) {
    return block = fails_now() ? NULL : aligned_alloc(alignment, size);
}

void watched_free(void *memory) {
    if (memory == block)
        block = NULL;
    free(memory);
}

int watched_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
                           void *argument) {
    if (fails_now())
        return EAGAIN;
    live_threads++;
    return pthread_create(thread, attributes, fn, argument);
}

int watched_pthread_join(pthread_t thread, void **result) {
    live_threads--;
    return pthread_join(thread, result);
}

int watched_pthread_key_create(pthread_key_t *key, void (*destroy)(void *)) {
    return fails_now() ? EAGAIN : pthread_key_create(key, destroy);
}

int watched_pthread_setspecific(pthread_key_t key, const void *value) {
    return workers_fail_to_register ? ENOMEM : pthread_setspecific(key, value);
}

int watched_sem_init(sem_t *semaphore, int shared, unsigned value) {
    return fails_now() ? -1 : sem_init(semaphore, shared, value);
}

static void each_failure_gives_a_status_and_leaks_nothing(void **state) {
    (void)state;
    const int calls = 1 + 1 + 4 + 3; // the block, the key, the semaphores and the threads
    for (int failing = 0; failing <= calls; failing++) {
        calls_until_failure = failing;
        kb_pool *pool = NULL;
        kb_status status = kb_pool_create(&(kb_pool_def){.threads = 4}, &pool);
        calls_until_failure = -1;
        if (failing == calls) {
            assert_ok(status);
            kb_pool_destroy(pool);
        } else {
            assert_int_equal(status, failing == 0 ? KB_OUT_OF_MEMORY : KB_SYSTEM_ERROR);
            assert_null(pool);
        }
        assert_null(block);
        assert_int_equal(live_threads, 0);
    }
}

static void the_caller_does_not_wait_for_workers_that_never_come(void **state) {
    (void)state;
    workers_fail_to_register = true;
    kb_pool *pool = make_pool(4, 4);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    assert_true(loop_is_exact(&scheduler, 1000, 1));
    kb_pool_destroy(pool);
    workers_fail_to_register = false;
}

// With no live workers, the bits that mark sleepers change only when the caller wakes one.
static uint64_t sleepers_after_loop(uint32_t count) {
    workers_fail_to_register = true;
    kb_pool *pool = make_pool(8, 8);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    pool->asleep[0] = 0xfe;
    assert_true(loop_is_exact(&scheduler, count, 1));
    uint64_t sleepers = pool->asleep[0];
    kb_pool_destroy(pool);
    workers_fail_to_register = false;
    return sleepers;
}

static void the_caller_wakes_only_those_who_can_help_and_at_most_two(void **state) {
    (void)state;
    assert_int_equal(sleepers_after_loop(1), 0xfe);
    assert_int_equal(sleepers_after_loop(2), 0xfc);
    assert_int_equal(sleepers_after_loop(1000), 0xf8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_gives_a_status_and_leaks_nothing),
        cmocka_unit_test(the_caller_does_not_wait_for_workers_that_never_come),
        cmocka_unit_test(the_caller_wakes_only_those_who_can_help_and_at_most_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
