#include "scene/decimal.h"
#include "testing.h"

#include <float.h>
#include <kinebench/math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void writes_familiar_forms(void **state) {
    (void)state;
    const struct {
        float value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0F, "-0"},
                 {1, "1"},
                 {0.1F, "0.1"},
                 {-9.81F, "-9.81"},
                 {0.01F, "0.01"},
                 {1e6F, "1000000"},
                 {1.5e-7F, "1.5e-7"},
                 {1e20F, "1e20"},
                 {1.0F / 3, "0.33333334"},
                 {FLT_MAX, "3.4028235e38"},
                 {FLT_TRUE_MIN, "1e-45"},
                 {INFINITY, "null"},
                 {NAN, "null"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[KB_DECIMAL_SIZE];
        assert_int_equal(kb_format_float(cases[i].value, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static int count_digits(const char *text) {
    int digits = 0, significant = 0;
    for (const char *c = text + strspn(text, "-0."); *c && *c != 'e'; c++) {
        digits += *c != '.';
        if (*c >= '1')
            significant = digits;
    }
    return significant;
}

static void check_float(float value) {
    char text[KB_DECIMAL_SIZE];
    kb_format_float(value, text);
    assert_true(strtof(text, NULL) == value);
    assert_true((float)strtod(text, NULL) == value);
    // From 2^24 on, a shorter form can lie exactly between two floats.
    int digits = count_digits(text);
    if (digits > 1 && fabsf(value) < 0x1p24F) {
        char shorter[64];
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, (double)value);
        assert_true(strtof(shorter, NULL) != value);
    }
}

static void round_trips_in_the_fewest_digits(void **state) {
    (void)state;
    kb_random random = {1};
    for (int i = 0; i < 200000; i++) {
        uint32_t bits = (uint32_t)kb_random_bits(&random);
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        if (isfinite(value))
            check_float(value);
    }
    for (int exponent = -149; exponent < 128; exponent++)
        check_float(ldexpf(1, exponent));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_familiar_forms),
        cmocka_unit_test(round_trips_in_the_fewest_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
