// The scratch folder stands for the root, with its own proc and sys.
#include "common/machine/warnings.h"
#include "scratch.h"
#include "testing.h"

#include <string.h>

// CPU 1 is outside the affinity mask.
static const kb_machine machine = {.allowed = {{.number = 0}, {.number = 10}}, .allowed_count = 2};
static kb_warnings warnings;

static void assert_warning(const char *kind, const char *words) {
    assert_int_equal(warnings.count, kind != NULL);
    if (kind) {
        assert_string_equal(warnings.items[0].kind, kind);
        assert_non_null(strstr(warnings.items[0].text, words));
    }
    warnings.count = 0;
}

// Ticks of each allowed CPU, and of this process on both.
static void write_times(int busy, int idle, int stolen, int own) {
    char text[256];
    snprintf(text, sizeof text,
             "cpu  9 9 9 9 9 9 9 9\ncpu0 %d 0 0 %d 0 0 0 %d 0 0\ncpu1 %d 0 0 0 0 0 0 0 0 0\n"
             "cpu10 0 0 %d 0 %d 0 0 %d 0 0\n",
             busy, idle, stolen, 9 * busy, busy, idle, stolen);
    write_file("proc/stat", text);
    snprintf(text, sizeof text, "7 (a) b) R 1 7 7 0 -1 4 5 0 0 0 %d %d 0 0\n", own - own / 4,
             own / 4);
    write_file("proc/self/stat", text);
}

static void run_for(int busy, int idle, int stolen, int own) {
    write_times(500, 500, 500, 40);
    kb_usage start = kb_read_usage(".", &machine);
    write_times(500 + busy, 500 + idle, 500 + stolen, 40 + own);
    kb_warn_of_usage(&warnings, ".", &machine, &start);
}

static void only_what_others_took_during_the_run_is_load(void **state) {
    (void)state;
    run_for(800, 200, 2, 1580);
    assert_warning(NULL, NULL);
    run_for(800, 200, 0, 1000);
    assert_warning("load", "0.6 of the 2 CPUs");
    run_for(8, 2, 0, 10);
    assert_warning(NULL, NULL);
    run_for(600, 200, 200, 1200);
    assert_warning("steal", "25%");
}

static void a_throttled_cgroup_is_seen_in_both_versions_and_in_an_ancestor(void **state) {
    (void)state;
    const char *const layouts[][2] = {
        {"0::/a/b\n", "sys/fs/cgroup/a/cpu.stat"},
        {"3:cpuset:/x\n2:cpu,cpuacct:/a\n", "sys/fs/cgroup/cpu/a/cpu.stat"},
        {"0::/unseen\n", "sys/fs/cgroup/cpu.stat"}};
    for (int i = 0; i < 3; i++) {
        write_file("proc/self/cgroup", layouts[i][0]);
        write_file(layouts[i][1], "nr_periods 90\nnr_throttled 12\n");
        kb_usage start = kb_read_usage(".", &machine);
        kb_warn_of_usage(&warnings, ".", &machine, &start);
        assert_warning(NULL, NULL);
        write_file(layouts[i][1], "nr_periods 99\nnr_throttled 13\n");
        kb_warn_of_usage(&warnings, ".", &machine, &start);
        kb_warn_of_usage(&warnings, ".", &machine, &start);
        assert_warning("throttle", "quota");
    }
}

#define CPU(number, file) "sys/devices/system/cpu/cpu" #number "/cpufreq/" file

static void a_governor_counts_when_it_holds_an_allowed_cpu_back(void **state) {
    (void)state;
    write_file(CPU(0, "scaling_governor"), "schedutil\n");
    write_file(CPU(1, "scaling_governor"), "powersave\n");
    kb_warn_of_governor(&warnings, ".", &machine);
    assert_warning(NULL, NULL);
    write_file(CPU(10, "scaling_governor"), "powersave\n");
    kb_warn_of_governor(&warnings, ".", &machine);
    assert_warning("governor", "CPU 10 ");
    write_file(CPU(10, "energy_performance_preference"), "balance_performance\n");
    kb_warn_of_governor(&warnings, ".", &machine);
    assert_warning(NULL, NULL);
    write_file(CPU(10, "energy_performance_preference"), "balance_power\n");
    kb_warn_of_governor(&warnings, ".", &machine);
    assert_warning("governor", "powersave");
}

static void a_system_without_these_files_gives_no_warning(void **state) {
    (void)state;
    kb_usage start = kb_read_usage(".", &machine);
    kb_warn_of_usage(&warnings, ".", &machine, &start);
    kb_warn_of_governor(&warnings, ".", &machine);
    assert_warning(NULL, NULL);
}

static void slow_builds_are_known_by_their_flags(void **state) {
    (void)state;
    const char *const builds[][2] = {{"-O3 -DNDEBUG", NULL},
                                     {"-O0 -O2 -Wl,-O1", NULL},
                                     {"-g", "debug"},
                                     {"-O3 -O0", "debug"},
                                     {"-O3 -fsanitize=thread", "sanitizer"}};
    for (int i = 0; i < 5; i++) {
        kb_warn_of_build(&warnings, &(kb_build){.flags = builds[i][0]});
        assert_warning(builds[i][1] ? "build" : NULL, builds[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(only_what_others_took_during_the_run_is_load),
        scratch_test(a_throttled_cgroup_is_seen_in_both_versions_and_in_an_ancestor),
        scratch_test(a_governor_counts_when_it_holds_an_allowed_cpu_back),
        scratch_test(a_system_without_these_files_gives_no_warning),
        cmocka_unit_test(slow_builds_are_known_by_their_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
