#include "common/options/options.h"
#include "common/text.h"
#include "testing.h"

#include <string.h>

static const kb_syntax any = {.name = "any", .accepted = UINT64_MAX};
static const kb_syntax strict = {.name = "strict",
                                 .operands = "SCENE",
                                 .min_operands = 1,
                                 .max_operands = 1,
                                 .accepted = KB_OPTION_STEPS | KB_OPTION_THREADS,
                                 .required = KB_OPTION_STEPS,
                                 .single = KB_OPTION_THREADS};
static kb_options options;
static kb_error error;

static bool parse(const kb_syntax *syntax, const char *line) {
    static char words[256];
    snprintf(words, sizeof words, "%s", line);
    char *arguments[16];
    int count = 0;
    for (char *rest = words; rest;)
        arguments[count++] = strsep(&rest, " ");
    return kb_parse_options(syntax, count, arguments, &options, &error);
}

static void lists_keep_their_order_and_drop_repeats(void **state) {
    (void)state;
    assert_true(parse(&any, "--size 30,10,30 --size=20 --threads all,2 --isa best,all"));
    assert_int_equal(options.sizes.count, 3);
    assert_memory_equal(options.sizes.values, ((uint32_t[]){30, 10, 20}), 3 * sizeof(uint32_t));
    assert_int_equal(options.threads.values[0], KB_ALL_THREADS);
    assert_int_equal(options.isas.values[0], KB_ISA_BEST);
    assert_int_equal(options.isas.values[1], KB_ISA_SCALAR);
    assert_true(parse(&any, "--seed 18446744073709551615"));
    assert_true(options.seed == UINT64_MAX);
    assert_true(parse(&strict, "--steps 0 -- --odd-name"));
    assert_string_equal(options.operands[0], "--odd-name");
    assert_true(parse(&strict, "--nonsense --help"));
    assert_int_equal(options.given, KB_OPTION_HELP);
}

static void mistakes_are_named(void **state) {
    (void)state;
    const struct {
        const kb_syntax *syntax;
        const char *line, *cause;
    } mistakes[] = {
        {&any, "--size 0", "--size: must be at least 1"},
        {&any, "--size -4", "not a whole number"},
        {&any, "--size 1,,2", "not a whole number"},
        {&any, "--size 10,000", "commas separate sizes"},
        {&any, "--size", "needs a value"},
        {&any, "--json --quick", "--json: needs a value"},
        {&any, "--quick=1", "takes no value"},
        {&any, "--seed 18446744073709551616", "past the limit"},
        {&any, "--repeat 2 --repeat 3", "given twice"},
        {&any, "--isa mmx", "unknown instruction set"},
        {&any, "--pin 8191", "CPU 8191 is not one"},
        {&any, "--pin 3-1", "at least 3"},
        {&any, "stray", "unexpected argument"},
        {&strict, "a.json", "needs --steps N"},
        {&strict, "--steps 1", "needs SCENE"},
        {&strict, "a.json --steps 1 --threads 1,2", "one value"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        if (parse(mistakes[i].syntax, mistakes[i].line) || !strstr(error.text, mistakes[i].cause))
            fail_msg("%s: %s", mistakes[i].line, error.text);
}

static void a_command_may_have_its_own_help(void **state) {
    (void)state;
    kb_syntax profile = strict;
    profile.name = "profile";
    assert_false(parse(&profile, "--threads"));
    assert_non_null(strstr(error.text, "or all [1]"));
    assert_false(parse(&strict, "--threads"));
    assert_non_null(strstr(error.text, "or all [all]"));
}

static void the_nearest_word_is_suggested(void **state) {
    (void)state;
    const char *const known[] = {"mass", "position", "radius", "rays"};
    assert_string_equal(kb_nearest_word("raduis", known, 4), "radius");
    assert_string_equal(kb_nearest_word("MASS", known, 4), "mass");
    assert_string_equal(kb_nearest_word("pos", known, 4), "position");
    assert_null(kb_nearest_word("mass", known, 0));
    assert_null(kb_nearest_word("remarks", known, 4));
    const char *const names[] = {NULL, "", "floor", "a", "--pin"};
    assert_null(kb_nearest_word("bob", names, 5));
    assert_null(kb_nearest_word("b", names, 5));
    assert_null(kb_nearest_word("--fit", names, 5));
    assert_string_equal(kb_nearest_word("flor", names, 5), "floor");
}

static void numbers_round_into_the_next_unit(void **state) {
    (void)state;
    assert_string_equal(kb_count_text(1234567).text, "1,234,567");
    assert_string_equal(kb_rate_text(999700).text, "1.00 M");
    assert_string_equal(kb_seconds_text(0.01234).text, "12.3 ms");
    assert_string_equal(kb_bytes_text(1310720).text, "1.25 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_keep_their_order_and_drop_repeats),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_command_may_have_its_own_help),
        cmocka_unit_test(the_nearest_word_is_suggested),
        cmocka_unit_test(numbers_round_into_the_next_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
