#include "output/results/files.h"
#include "testing.h"
#include "workloads/workload.h"

#include <stdlib.h>
#include <string.h>

static const kb_machine machine = {.model = "Test CPU"};
static kb_results results;
static const kb_report report = {.machine = &machine, .results = &results, .time_unit = "ms"};

// A million items, in 1, 2 and 6 times `seconds`.
static kb_result *add_with(kb_case_key key, const char *unit, double seconds, double build) {
    kb_result *result = kb_add_result(&results, &key, unit);
    result->items = 1000000;
    result->checksum = 0xABC;
    result->isa_used = key.engine ? KB_ISA_BEST : KB_ISA_AVX512;
    result->threads_used = key.threads ? key.threads : KB_MAX_THREADS;
    const double factors[] = {6, 1, 2};
    for (int i = 0; i < 3; i++) {
        kb_sample sample = {.iterations = 5, .seconds = factors[i] * seconds};
        assert_true(kb_set_counter(result, &sample, KB_BUILD_COUNTER, build));
        assert_true(kb_add_sample(result, &sample));
    }
    return result;
}

static kb_result *add(kb_case_key key, double seconds) {
    return add_with(key, "springs", seconds, 0.25);
}

static int clear(void **state) {
    (void)state;
    kb_free_results(&results);
    return 0;
}

static json_t *field(json_t *document, size_t entry, const char *key) {
    return json_object_get(json_array_get(json_object_get(document, "benchmarks"), entry), key);
}

static void repetitions_are_followed_by_their_aggregates(void **state) {
    (void)state;
    add((kb_case_key){"a.b", 10, .engine = "other"}, 0.5);
    json_t *document = kb_report_json(&report, false);
    assert_string_equal(json_string_value(field(document, 0, "name")),
                        "a.b/size:10/engine:other/threads:all");
    assert_string_equal(json_string_value(field(document, 0, "label")),
                        "checksum:0000000000000abc threads:1024");
    assert_string_equal(json_string_value(field(document, 4, "name")),
                        "a.b/size:10/engine:other/threads:all_median");
    const double times[] = {3000, 500, 1000, 1500, 1000, 1322.8757, 0.8819};
    for (size_t i = 0; i < 7; i++)
        assert_float_equal(json_real_value(field(document, i, "real_time")), times[i], 1e-3);
    assert_float_equal(json_real_value(field(document, 1, "items_per_second")), 2e6, 1e-3);
    assert_true(json_is_real(field(document, 6, "cpu_time"))); // 0 / 0, and not NaN
    json_decref(document);

    document = kb_report_json(&report, true);
    assert_int_equal(json_array_size(json_object_get(document, "benchmarks")), 4);
    json_decref(document);
}

static void assert_table_has(const char *row) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    kb_print_table(&report, stream);
    fclose(stream);
    char *end = text;
    size_t column = 0;
    for (const char *c = text; *c; c++) {
        column = *c == '\n' ? 0 : column + 1;
        assert_in_range(column, 0, 100);
        if (*c != ' ' || end == text || end[-1] != ' ')
            *end++ = *c;
    }
    *end = '\0';
    if (!strstr(text, row))
        fail_msg("no \"%s\" in\n%s", row, text);
    free(text);
}

static void the_table_of_the_real_workloads_fits(void **state) {
    (void)state;
    for (uint32_t i = 0; i < kb_workload_count; i++) {
        const kb_workload *workload = kb_workloads[i];
        const kb_case_key keys[] = {
            {workload->name, 100000, KB_ISA_SCALAR, .threads = 1},
            {workload->name, 100000, KB_ISA_BEST, .threads = 1},
            {workload->name, 100000, KB_ISA_BEST, .threads = KB_ALL_THREADS}};
        const double seconds[] = {0.5, 0.04, 0.02};
        for (int k = 0; k < 3; k++)
            add_with(keys[k], workload->unit, seconds[k], 22.9e-6);
    }
    assert_table_has(
        "overlap.clustered 100,000 bodies/s 12.5 M 75.5% 25.0 M 75.5% 12.5x 2.0x 22.9 us ok\n");
}

static void the_table_shows_gains_and_fits_its_widest_row(void **state) {
    (void)state;
    const char *name = "overlap.clustered";
    kb_result *scalar = add((kb_case_key){name, 100000, KB_ISA_SCALAR, .threads = 1}, 0.05);
    add((kb_case_key){name, 100000, KB_ISA_BEST, .threads = 1}, 0.004);
    add((kb_case_key){name, 100000, KB_ISA_BEST, .threads = KB_ALL_THREADS}, 0.00002);
    assert_table_has("100,000 springs/s 125 M 75.5% 25.0 G 75.5% 12.5x 200.0x 250 ms ok\n");
    kb_mark_wrong(scalar, "no");
    assert_table_has("25.0 G 75.5% 200.0x 250 ms WRONG\n");
    add((kb_case_key){name, 100000, KB_ISA_BEST, .threads = 2}, 0.002);
    assert_table_has("avx512 2 springs/s 250 M 75.5% 2.0x 250 ms ok\n");
}

static void text_in_a_csv_stays_text(void **state) {
    (void)state;
    json_t *rows = json_pack("[{ss si} {sf ss}]", "a", "=1,\"x\"", "b", -2, "c", 0.5, "a", "y\nz");
    char text[128] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_true(kb_print_csv(rows, (const char *const[]){"b", NULL}, stream));
    fclose(stream);
    assert_string_equal(text, "b,a,c\n-2,\"'=1,\"\"x\"\"\",\n,\"y\nz\",0.5\n");
    json_decref(rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(repetitions_are_followed_by_their_aggregates, clear),
        cmocka_unit_test_teardown(the_table_of_the_real_workloads_fits, clear),
        cmocka_unit_test_teardown(the_table_shows_gains_and_fits_its_widest_row, clear),
        cmocka_unit_test(text_in_a_csv_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
