// The iterations report made-up times, so nothing here depends on the clock.
#include "measuring/timing/shim.h"
#include "testing.h"

typedef struct script {
    uint64_t calls, stop_at;
} script;

static bool take_a_millisecond(void *context, uint64_t index, double *seconds) {
    (void)index;
    script *s = context;
    *seconds = 0.001;
    return ++s->calls != s->stop_at;
}

static void a_fixed_count_is_run_exactly(void **state) {
    (void)state;
    script s = {0};
    kb_timing timing;
    assert_true(kb_time_iterations(&(kb_timing_request){take_a_millisecond, &s, 7, 0}, &timing));
    assert_int_equal(s.calls, 7);
    assert_int_equal(timing.iterations, 7);
    assert_float_equal(timing.seconds, 0.001, 1e-9);
}

static void the_library_fills_the_minimum_time(void **state) {
    (void)state;
    script s = {0};
    kb_timing timing;
    assert_true(kb_time_iterations(&(kb_timing_request){take_a_millisecond, &s, 0, 0.2}, &timing));
    assert_in_range(timing.iterations, 200, 400);
    assert_float_equal(timing.seconds, 0.001, 1e-9);
}

static void a_stop_is_a_failure_and_the_next_run_is_clean(void **state) {
    (void)state;
    for (uint64_t stop_at = 1; stop_at < 20; stop_at++) {
        script s = {.stop_at = stop_at};
        kb_timing timing;
        assert_false(
            kb_time_iterations(&(kb_timing_request){take_a_millisecond, &s, 0, 1}, &timing));
        assert_int_equal(s.calls, stop_at);
    }
    a_fixed_count_is_run_exactly(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fixed_count_is_run_exactly),
        cmocka_unit_test(the_library_fills_the_minimum_time),
        cmocka_unit_test(a_stop_is_a_failure_and_the_next_run_is_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
