// Trigonometry, rotations, random numbers and the floating-point mode.
#include "base/base.h"
#include "simd/x86_extensions.h"
#include "world/worlds.h"

#include <fenv.h>
#include <float.h>

static void sines_are_right_to_a_float_and_exact_at_right_angles(void **state) {
    (void)state;
    for (int i = -3000; i <= 3000; i++) {
        float degrees = (float)i * 0.37F;
        assert_close(kb_sin_degrees(degrees), sin(degrees * acos(-1) / 180), 6e-8);
        assert_close(kb_cos_degrees(degrees), cos(degrees * acos(-1) / 180), 6e-8);
    }
    static const float sines[] = {0, 1, 0, -1};
    for (int i = -8; i <= 8; i++) {
        assert_close(kb_sin_degrees(90.0F * (float)i), sines[(i + 8) % 4], 0);
        assert_close(kb_cos_degrees(90.0F * (float)i), sines[(i + 9) % 4], 0);
    }
}

static void anything_finite_can_be_normalised(void **state) {
    (void)state;
    assert_at(kb_normalize(kb_v3(FLT_TRUE_MIN, 0, 0)), 1, 0, 0, 0);
    assert_at(kb_normalize(kb_v3(0, 3e37F, -4e37F)), 0, 0.6, -0.8, 1e-7);
    assert_at(kb_normalize(zero), 0, 0, 0, 0);
    assert_close(kb_quat_normalize((kb_quat){FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX}).x, 0.5, 0);
    assert_close(kb_quat_normalize((kb_quat){0}).w, 1, 0);
}

static void rotations_compose_and_invert(void **state) {
    (void)state;
    assert_at(kb_rotate(kb_quat_from_axis(kb_v3(0, 2, 0), 90), kb_v3(0, 0, 1)), 1, 0, 0, 1e-6);
    kb_random random = {5};
    for (int i = 0; i < 200; i++) {
        kb_quat a = kb_random_rotation(&random);
        kb_quat b = kb_random_rotation(&random);
        kb_vec3 v = kb_random_direction(&random), turned = kb_rotate(a, kb_rotate(b, v));
        assert_at(kb_sub(kb_rotate(kb_quat_multiply(a, b), v), turned), 0, 0, 0, 2e-6);
        assert_at(kb_sub(kb_to_local(kb_quat_axes(a), kb_rotate(a, v)), v), 0, 0, 0, 2e-6);
    }
}

static void random_numbers_are_splitmix64_with_the_stated_shapes(void **state) {
    (void)state;
    kb_random random = {0};
    assert_int_equal(kb_random_bits(&random), 0xE220A8397B1DCDAFU);
    enum {
        DRAWS = 20000
    };
    double sum = 0, squares = 0, counts[3] = {0};
    kb_vec3 drift = zero;
    for (int i = 0; i < DRAWS; i++) {
        double bell = kb_random_bell(&random);
        sum += bell;
        squares += bell * bell;
        counts[kb_random_below(&random, 3)]++;
        assert_close(kb_random_between(&random, 2, 4), 3, 1);
        drift = kb_add(drift, kb_random_direction(&random));
    }
    assert_close(sum / DRAWS, 0, 0.03);
    assert_close(squares / DRAWS, 1, 0.04);
    assert_close(counts[2] / DRAWS, 1.0 / 3, 0.015);
    assert_close(kb_length(drift) / DRAWS, 0, 0.02);
}

static uint64_t swing(void) {
    kb_world *world = world_of(kb_default_world_def());
    kb_rope_def def = rope_on(add_ball(world, KB_BODY_DYNAMIC, 3, kb_v3(2, 1, 0), zero), 1, 70);
    def.segments = 3;
    add_rope(world, def);
    take_steps(world, 20);
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void the_callers_rounding_is_neither_used_nor_lost(void **state) {
    (void)state;
    uint64_t expected = swing();
    assert_int_equal(fesetround(FE_UPWARD), 0);
    uint64_t checksum = swing();
    volatile float one = 1, sum = one + 1e-20F;
    fesetround(FE_TONEAREST);
    assert_int_equal(checksum, expected);
    assert_true(sum > 1);
}

static void half_filled_runtimes_are_refused(void **state) {
    (void)state;
    kb_runtime runtime;
    assert_ok(kb_resolve_runtime(NULL, &runtime));
    assert_int_equal(runtime.isa, kb_best_isa());
    runtime.allocator.release = NULL;
    assert_int_equal(kb_resolve_runtime(&runtime, &runtime), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_resolve_runtime(&(kb_runtime){.isa = KB_ISA_COUNT}, &runtime),
                     KB_INVALID_ARGUMENT);
}

static void a_turn_about_no_axis_is_no_rotation(void **state) {
    (void)state;
    kb_quat q = kb_quat_from_axis(zero, 180);
    assert_true(q.x == 0 && q.y == 0 && q.z == 0 && q.w == 1);
}

#define ASSERT_AS_BUILTIN(name) assert_int_equal(kb_x86_has(name), !!__builtin_cpu_supports(name))

static void x86_extensions_are_those_that_the_compiler_s_runtime_finds(void **state) {
    (void)state;
#ifdef __x86_64__
    ASSERT_AS_BUILTIN("sse4.2");
    ASSERT_AS_BUILTIN("popcnt");
    ASSERT_AS_BUILTIN("fma");
    ASSERT_AS_BUILTIN("avx2");
    ASSERT_AS_BUILTIN("bmi");
    ASSERT_AS_BUILTIN("bmi2");
    ASSERT_AS_BUILTIN("avx512f");
    ASSERT_AS_BUILTIN("avx512dq");
    ASSERT_AS_BUILTIN("avx512bw");
    ASSERT_AS_BUILTIN("avx512vl");
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sines_are_right_to_a_float_and_exact_at_right_angles),
        cmocka_unit_test(anything_finite_can_be_normalised),
        cmocka_unit_test(rotations_compose_and_invert),
        cmocka_unit_test(random_numbers_are_splitmix64_with_the_stated_shapes),
        cmocka_unit_test(the_callers_rounding_is_neither_used_nor_lost),
        cmocka_unit_test(half_filled_runtimes_are_refused),
        cmocka_unit_test(a_turn_about_no_axis_is_no_rotation),
        cmocka_unit_test(x86_extensions_are_those_that_the_compiler_s_runtime_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
