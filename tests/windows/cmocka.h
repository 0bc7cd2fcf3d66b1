// The few names of cmocka that run.sh's suites use, as Debian has no cmocka for Windows. The first
// failure ends the program.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    void (*run)(void **state);
};

static inline void check(int holds, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed\n", file, line);
    exit(EXIT_FAILURE);
}

static inline int is_within(uint64_t value, uint64_t least, uint64_t most) {
    return value >= least && value <= most;
}

static inline int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++)
        tests[i].run(NULL);
    printf("%zu tests passed\n", count);
    return EXIT_SUCCESS;
}

#define assert_true(value) check(!!(value), __FILE__, __LINE__)
#define assert_false(value) assert_true(!(value))
#define assert_null(value) assert_false(value)
#define assert_non_null(value) assert_true(value)
#define assert_int_equal(a, b) assert_true((uint64_t)(a) == (uint64_t)(b))
#define assert_string_equal(a, b) assert_false(strcmp(a, b))
#define assert_in_range(value, least, most) assert_true(is_within(value, least, most))
#define skip() return
#define cmocka_unit_test(test) ((struct CMUnitTest){test})
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests))
