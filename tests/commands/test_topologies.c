// Kinds of core and the CPU's name, on made-up machines in hwloc's XML.
#include "common/machine/machine.h"
#include "scratch.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

#define INFO(name, value) "<info name=\"" name "\" value=\"" value "\"/>"
#define CLOCK(mhz) INFO("FrequencyMaxMHz", #mhz)
#define CAPACITY(rating) INFO("LinuxCapacity", #rating)
#define LARGE INFO("CoreType", "IntelCore")
#define SMALL INFO("CoreType", "IntelAtom")

typedef struct core {
    uint32_t l2_kib;
    const char *facts; // of its own hwloc kind; NULL leaves it in none
} core;

static kb_machine machine;

static void open_object(FILE *file, const char *type, uint32_t index, uint32_t cpus) {
    fprintf(file,
            "<object type=\"%s\" os_index=\"%u\" cpuset=\"0x%x\" complete_cpuset=\"0x%x\" "
            "nodeset=\"0x1\" complete_nodeset=\"0x1\"",
            type, index, cpus, cpus);
}

static void inspect(const char *package_facts, const core *cores, uint32_t count) {
    FILE *file = fopen("machine.xml", "w");
    assert_non_null(file);
    uint32_t all = (1U << count) - 1;
    fputs("<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n", file);
    open_object(file, "Machine", 0, all);
    fputs(">", file);
    open_object(file, "NUMANode", 0, all);
    fputs("/>", file);
    open_object(file, "Package", 0, all);
    fprintf(file, ">%s", package_facts);
    for (uint32_t i = 0; i < count; i++) {
        open_object(file, "L2Cache", i, 1U << i);
        fprintf(file, " cache_size=\"%u\" depth=\"2\" cache_type=\"0\">", cores[i].l2_kib * 1024);
        open_object(file, "PU", i, 1U << i);
        fputs("/></object>\n", file);
    }
    fputs("</object></object>\n", file);
    for (uint32_t i = 0; i < count; i++)
        if (cores[i].facts)
            fprintf(file, "<cpukind cpuset=\"0x%x\">%s</cpukind>\n", 1U << i, cores[i].facts);
    fputs("</topology>\n", file);
    fclose(file);
    setenv("HWLOC_XMLFILE", "machine.xml", 1);
    kb_error error;
    assert_true(kb_inspect_machine(&machine, &error));
    assert_int_equal(machine.allowed_count, count);
}

// A digit for each CPU.
static void assert_kinds(const char *expected) {
    char found[32] = "";
    for (uint32_t i = 0; i < machine.allowed_count; i++)
        found[i] = (char)('0' + machine.allowed[i].kind);
    assert_string_equal(found, expected);
}

static void cores_that_differ_only_in_top_clock_are_one_kind(void **state) {
    (void)state;
    const core cores[] = {{1024, CLOCK(5187)}, {1024, CLOCK(5339)}, {1024, CLOCK(7775)},
                          {1024, CLOCK(5491)}, {1024, CLOCK(5643)}, {1024, CLOCK(5795)},
                          {1024, CLOCK(5947)}, {1024, CLOCK(6099)}, {1024, CLOCK(6251)}};
    inspect(INFO("CPUModel", "AMD EPYC") INFO("CPUVendor", "AuthenticAMD")
                INFO("CPUFamilyNumber", "25") INFO("CPUModelNumber", "24"),
            cores, 9);
    assert_int_equal(machine.kind_count, 1);
    assert_int_equal(machine.kinds[0].cores, 9);
    assert_int_equal(machine.kinds[0].max_mhz, 7775);
    assert_int_equal(machine.numa_nodes, 1);
    assert_string_equal(machine.model, "AMD EPYC (AuthenticAMD family 25 model 24)");
    assert_string_equal(kb_missed_cache_name(&machine), "L2");
}

static void favoured_cores_join_their_type_and_another_cache_is_another_kind(void **state) {
    (void)state;
    const core cores[] = {{2048, LARGE CLOCK(4800)},
                          {2048, LARGE CLOCK(5100)},
                          {2048, SMALL CLOCK(2500)},
                          {4096, SMALL CLOCK(3800)},
                          {4096, SMALL CLOCK(3800)}};
    inspect(INFO("CPUVendor", "GenuineIntel"), cores, 5);
    assert_kinds("00211");
    assert_string_equal(machine.kinds[0].name, "IntelCore");
    assert_string_equal(kb_missed_cache_name(&machine), "LLC");
}

static void arm_s_cores_differ_by_their_capacity(void **state) {
    (void)state;
    const core cores[] = {{512, CAPACITY(414) CLOCK(1800)},
                          {512, CAPACITY(1002) CLOCK(2256)},
                          {512, CAPACITY(1024) CLOCK(2304)}};
    inspect(INFO("CPUImplementer", "0x41") INFO("CPUPart", "0xd0b"), cores, 3);
    assert_kinds("100");
    assert_non_null(strstr(machine.model, "(implementer 0x41 part 0xd0b)"));
    assert_string_equal(kb_missed_cache_name(&machine), "L1d");
}

static void unranked_kinds_are_in_the_same_order_whichever_comes_first(void **state) {
    (void)state;
    const core large = {1024, INFO("CoreType", "A")}, small = {256, INFO("CoreType", "B")};
    inspect("", (core[]){large, small, {128, NULL}}, 3);
    assert_kinds("012");
    inspect("", (core[]){{128, NULL}, small, large}, 3);
    assert_kinds("210");
    assert_string_equal(kb_missed_cache_name(&machine), "cache");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(cores_that_differ_only_in_top_clock_are_one_kind),
        scratch_test(favoured_cores_join_their_type_and_another_cache_is_another_kind),
        scratch_test(arm_s_cores_differ_by_their_capacity),
        scratch_test(unranked_kinds_are_in_the_same_order_whichever_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
