// In a build with tests, a failed assertion prints its condition and aborts.
#include "base/array.h"
#include "testing.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Calls `violate` in a child process, which must abort and name the file and the condition.
static void expect_abort(void (*violate)(void), const char *file, const char *condition) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        violate();
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char message[1024] = {0};
    assert_true(read(ends[0], message, sizeof message - 1) > 0);
    close(ends[0]);
    assert_non_null(strstr(message, file));
    assert_non_null(strstr(message, condition));
}

static void assert_what_is_false(void) {
    volatile int lanes = 3;
    KB_ASSERT(lanes == 4);
}

static void assert_a_wrong_alignment(void) {
    _Alignas(KB_CACHE_LINE) char line[KB_CACHE_LINE] = {0};
    KB_ASSERT_ALIGNED(line + 4, KB_CACHE_LINE);
}

static void push_to_a_full_array(void) {
    uint32_t items[2];
    kb_u32_array array = {.raw = {items, .count = 1, .capacity = 1}};
    KB_PUSH(array) = 7;
}

static void a_failed_assertion_aborts(void **state) {
    (void)state;
    expect_abort(assert_what_is_false, "test_assert.c", "assertion failed: lanes == 4");
    expect_abort(assert_a_wrong_alignment, "test_assert.c", "line + 4");
    expect_abort(push_to_a_full_array, "array.h", "capacity");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_assertion_aborts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
