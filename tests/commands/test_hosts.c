// The readers that need only libc, on made-up machines. tests/windows/run.sh builds this file too.
#include "common/host/survey.h"
#include "common/output.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

static kb_machine machine;
static kb_surveyed_cpu cpus[KB_MAX_SURVEYED_CPUS];

static void forget_machine(void) {
    machine = (kb_machine){.model = "arm64"};
    memset(cpus, 0, sizeof cpus);
}

static void allow_all(uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        cpus[i].allowed = true;
    kb_set_cpus(&machine, cpus, count);
}

static void assert_kind(uint32_t kind, const char *name, uint32_t cores, uint32_t threads) {
    assert_string_equal(machine.kinds[kind].name, name);
    assert_int_equal(machine.kinds[kind].cores, cores);
    assert_int_equal(machine.kinds[kind].cpus, threads);
}

static void assert_cache(uint32_t index, uint64_t kib, uint32_t count, uint32_t sharing) {
    assert_int_equal(machine.caches[index].bytes, kib * 1024);
    assert_int_equal(machine.caches[index].count, count);
    assert_int_equal(machine.caches[index].sharing, sharing);
}

static const char *sysctl_listing; // as `sysctl -a` prints it

static int fake_sysctl(const char *name, void *value, size_t size) {
    char key[80];
    snprintf(key, sizeof key, "\n%s: ", name);
    const char *text = strstr(sysctl_listing, key);
    if (!text)
        return -1;
    text += strlen(key);
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text)
        snprintf(value, size, "%.*s", (int)strcspn(text, "\n"), text);
    else
        memcpy(value, &number, number > UINT32_MAX ? 8 : 4);
    return 0;
}

static void survey_mac(const char *listing) {
    forget_machine();
    sysctl_listing = listing;
    allow_all(kb_survey_macos(fake_sysctl, &machine, cpus));
}

static void a_mac_s_performance_cores_come_before_its_efficiency_cores(void **state) {
    (void)state;
    survey_mac("\nmachdep.cpu.brand_string: Apple M1 Pro\nhw.memsize: 17179869184"
               "\nhw.nperflevels: 2\nhw.logicalcpu: 10\nsysctl.proc_translated: 0"
               "\nhw.perflevel0.name: Performance\nhw.perflevel0.physicalcpu: 8"
               "\nhw.perflevel0.logicalcpu: 8\nhw.perflevel0.l2cachesize: 12582912"
               "\nhw.perflevel0.cpusperl2: 4"
               "\nhw.perflevel1.name: Efficiency\nhw.perflevel1.physicalcpu: 2"
               "\nhw.perflevel1.logicalcpu: 2\nhw.perflevel1.l2cachesize: 4194304"
               "\nhw.perflevel1.cpusperl2: 2");
    assert_string_equal(machine.model, "Apple M1 Pro");
    assert_string_equal(machine.system, "");
    assert_int_equal(machine.memory_bytes, UINT64_C(16) << 30);
    assert_int_equal(machine.kind_count, 2);
    assert_kind(0, "Performance", 8, 8);
    assert_kind(1, "Efficiency", 2, 2);
    assert_cache(0, 4096, 1, 2);
    assert_cache(1, 12288, 2, 4);
}

static void a_mac_without_levels_has_one_kind(void **state) {
    (void)state;
    survey_mac("\nhw.physicalcpu: 4\nhw.logicalcpu: 8\nhw.l1dcachesize: 32768"
               "\nhw.l3cachesize: 8388608\nsysctl.proc_translated: 1");
    assert_int_equal(machine.kind_count, 1);
    assert_kind(0, "", 4, 8);
    assert_cache(0, 32, 4, 2);
    assert_cache(1, 8192, 1, 8);
    assert_string_equal(machine.system, " (Rosetta)");
    survey_mac("");
    assert_int_equal(machine.cpus, 0);
}

#ifdef _WIN32
#include <windows.h>

typedef SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX record;

static record core(WORD group, uint64_t mask, BYTE efficiency_class) {
    return (record){RelationProcessorCore, sizeof(record),
                    .Processor = {.EfficiencyClass = efficiency_class,
                                  .GroupCount = 1,
                                  .GroupMask = {{.Mask = mask, .Group = group}}}};
}

static record package(WORD group) {
    record all = core(group, UINT64_MAX, 0);
    all.Relationship = RelationProcessorPackage;
    return all;
}

static record l2(WORD group, uint64_t mask, DWORD kib) {
    return (record){RelationCache, sizeof(record),
                    .Cache = {.Level = 2,
                              .CacheSize = kib * 1024,
                              .Type = CacheUnified,
                              .GroupMask = {.Mask = mask, .Group = group}}};
}

static void windows_has_kinds_of_core_in_several_groups(void **state) {
    (void)state;
    const record records[] = {package(0),    l2(0, 3, 2048), core(0, 3, 1),
                              core(0, 4, 0), core(0, 8, 0),  l2(0, 12, 4096),
                              package(1),    core(1, 3, 1),  l2(1, 3, 2048)};
    forget_machine();
    allow_all(kb_survey_windows(records, sizeof records, &machine, cpus));
    assert_int_equal(machine.sockets, 2);
    assert_int_equal(machine.kind_count, 2);
    assert_kind(0, "Performance", 2, 4);
    assert_kind(1, "Efficiency", 2, 2);
    assert_cache(0, 2048, 2, 2);
    uint32_t order[KB_MAX_THREADS];
    assert_int_equal(kb_order_cpus(&machine, order), 6);
    assert_true(!memcmp(order, (uint32_t[]){0, 64, 2, 3, 1, 65}, 6 * sizeof *order));
}

static void windows_describes_this_machine(void **state) {
    (void)state;
    kb_error error;
    assert_true(kb_inspect_host(&machine, &error));
    assert_true(!strncmp(machine.system, "Windows ", 8) && *machine.host_name && *machine.vendor);
    assert_int_equal(machine.allowed_count, kb_allowed_cpus(NULL, 0));
    assert_true(machine.cores > 0 && machine.memory_bytes > 0);
}

static void an_output_replaces_a_file_on_windows(void **state) {
    (void)state;
    assert_true(CreateDirectoryA("folder", NULL));
    kb_error error;
    for (int round = 0; round < 2; round++) {
        kb_output output;
        assert_true(kb_output_open(&output, "folder\\result", &error));
        assert_true(!strncmp(output.temporary, "folder\\", 7));
        fprintf(output.stream, "%d\n", round);
        assert_true(kb_output_commit(&output, &error));
    }
    assert_true(kb_same_output("folder\\result", "./folder/result"));
    assert_false(kb_same_output("folder\\result", "result"));
    assert_false(kb_is_stdout("folder\\result"));
    assert_false(kb_output_check("missing\\result", &error));
    FILE *file = fopen("folder/result", "rb");
    char text[8] = "";
    assert_true(file && fread(text, 1, sizeof text, file) && !fclose(file));
    assert_string_equal(text, "1\n");
    assert_true(DeleteFileA("folder/result") && RemoveDirectoryA("folder")); // so nothing is left
}
#else
#include "common/machine/machine.h"
#include "scratch.h"

static void write_cpu(uint32_t cpu, const char *name, const char *text) {
    char path[128];
    snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%u/%s", cpu, name);
    write_file(path, text);
}

static void linux_has_kinds_of_core_and_threads_that_are_not_neighbours(void **state) {
    (void)state;
    write_file("sys/devices/system/cpu/online", "0-2,4-5\n");
    write_file("sys/devices/cpu_core/cpus", "1,4\n");
    write_file("sys/devices/cpu_atom/cpus", "0,2,5\n");
    for (uint32_t cpu = 1; cpu <= 4; cpu += 3) {
        write_cpu(cpu, "topology/thread_siblings_list", "1,4\n");
        write_cpu(cpu, "cache/index0/type", "Unified\n");
        write_cpu(cpu, "cache/index0/level", "2\n");
        write_cpu(cpu, "cache/index0/size", "2048K\n");
        write_cpu(cpu, "cache/index0/shared_cpu_list", "1,4\n");
    }
    forget_machine();
    allow_all(kb_survey_linux(".", &machine, cpus));
    assert_int_equal(machine.kind_count, 2);
    assert_kind(0, "IntelCore", 1, 2);
    assert_kind(1, "IntelAtom", 3, 3);
    assert_cache(0, 2048, 1, 2);
    uint32_t order[KB_MAX_THREADS];
    assert_int_equal(kb_order_cpus(&machine, order), 5);
    assert_memory_equal(order, ((uint32_t[]){1, 0, 2, 5, 4}), 5 * sizeof *order);
}

static void linux_names_an_arm_cpu_and_ranks_its_cores(void **state) {
    (void)state;
    write_file("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
                               "CPU variant\t: 0x2\nCPU part\t: 0xd05\n");
    write_file("sys/devices/system/cpu/online", "0-1\n");
    write_cpu(0, "cpu_capacity", "414\n");
    write_cpu(1, "cpu_capacity", "1024\n");
    forget_machine();
    allow_all(kb_survey_linux(".", &machine, cpus));
    assert_string_equal(machine.model, "arm64 (implementer 0x41 part 0xd05)");
    assert_int_equal(machine.family, 8);
    assert_int_equal(machine.kind_count, 2);
    assert_int_equal(kb_find_cpu_of_kind(&machine, 0)->number, 1);
}

static void this_machine_is_as_hwloc_describes_it(void **state) {
    (void)state;
    static kb_machine expected;
    kb_error error;
    assert_true(kb_inspect_machine(&expected, &error));
    assert_true(kb_inspect_host(&machine, &error));
    assert_string_equal(machine.model, expected.model);
    assert_int_equal(machine.allowed_count, expected.allowed_count);
    // hwloc leaves out the CPUs that a cgroup forbids.
    if (machine.cpus != expected.cpus)
        return;
    assert_int_equal(machine.cores, expected.cores);
    assert_int_equal(machine.kind_count, expected.kind_count);
    assert_int_equal(machine.cache_count, expected.cache_count);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mac_s_performance_cores_come_before_its_efficiency_cores),
        cmocka_unit_test(a_mac_without_levels_has_one_kind),
#ifdef _WIN32
        cmocka_unit_test(windows_has_kinds_of_core_in_several_groups),
        cmocka_unit_test(windows_describes_this_machine),
        cmocka_unit_test(an_output_replaces_a_file_on_windows),
#else
        scratch_test(linux_has_kinds_of_core_and_threads_that_are_not_neighbours),
        scratch_test(linux_names_an_arm_cpu_and_ranks_its_cores),
        cmocka_unit_test(this_machine_is_as_hwloc_describes_it),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
