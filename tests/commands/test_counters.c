// Counting units, events and energy, on made-up sysfs trees. A unit of type 1 is the kernel's own
// software unit, so its events really open and count.
#include "common/machine/core_clock.h"
#include "common/machine/energy.h"
#include "common/machine/raw_events.h"
#include "common/machine/top_down.h"
#include "scratch.h"
#include "testing.h"

#include <math.h>
#include <string.h>

#define UNITS "sys/bus/event_source/devices/"
#define ZONES "sys/class/powercap/intel-rapl:"
#define TASK_CLOCK "config=1\n"

static kb_counting_unit units[KB_MAX_COUNTING_UNITS];
static kb_counters counters;
static kb_error error;

static void write_entry(const char *unit, const char *name, const char *text) {
    char path[200];
    snprintf(path, sizeof path, UNITS "%s/%s", unit, name);
    write_file(path, text);
}

static void add_unit(const char *unit, const char *type, const char *cpus) {
    write_entry(unit, "type", type);
    if (cpus)
        write_entry(unit, "cpus", cpus);
}

static void need_linux(void) {
    if (!kb_can_pin())
        skip();
}

static void need_software_events(void) {
    kb_open_counters(&counters, ".", 1U << KB_EVENT_TASK_CLOCK);
    if (!counters.events)
        skip();
    kb_close_counters(&counters);
}

static kb_counts count_some_work(void) {
    kb_switch_counters(&counters, true);
    kb_measure_core_clock(100);
    kb_switch_counters(&counters, false);
    return kb_read_counters(&counters);
}

static void core_units_are_found_by_their_online_cpus(void **state) {
    (void)state;
    need_linux();
    assert_int_equal(kb_find_counting_units(".", units), 0);
    add_unit("software", "1\n", NULL);
    add_unit("arm_dsu_0", "12\n", NULL);
    write_entry("arm_dsu_0", "cpumask", "0\n");
    add_unit("armv9_cortex_x4", "10\n", "7\n");
    add_unit("armv9_cortex_a720", "9\n", "\n");
    add_unit("armv9_cortex_a520", "8\n", "0-3\n");
    assert_int_equal(kb_find_counting_units(".", units), 2);
    assert_string_equal(units[0].name, "armv9_cortex_a520");
    assert_int_equal(units[1].type, 10);
    add_unit("cpu", "4\n", NULL);
    add_unit("cpu_lowpower", "11\n", "20-21\n");
    assert_int_equal(kb_find_counting_units(".", units), 4);
    assert_int_equal(kb_generic_event(KB_EVENT_INSTRUCTIONS, 11).config[0], 0xb00000001);
}

static void fields_go_where_the_unit_says(void **state) {
    (void)state;
    need_linux();
    add_unit("cpu", "4\n", NULL);
    write_entry("cpu", "format/event", "config:0-7,32-35\n");
    write_entry("cpu", "format/umask", "config:8-15\n");
    write_entry("cpu", "format/edge", "config:18\n");
    write_entry("cpu", "format/ldlat", "config1:0-15\n");
    write_entry("cpu", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n");
    kb_event_code code;
    assert_true(kb_encode_event(".", "cpu", "event=0x1a0,umask=0x1e,edge", &code));
    assert_int_equal(code.type, 4);
    assert_int_equal(code.config[0], 0x100041ea0);
    assert_true(kb_encode_event(".", "cpu", "mem-loads,ldlat=4", &code));
    assert_int_equal(code.config[0], 0x1cd);
    assert_int_equal(code.config[1], 4);
    const char *const bad[] = {"umask=256", "umask=", "umask=1x", "evnt=1", "", "edge,", "../type"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(kb_encode_event(".", "cpu", bad[i], &code));
    assert_false(kb_encode_event(".", "absent", "config=1", &code));
}

static void a_unit_that_refuses_leaves_the_others_counting(void **state) {
    (void)state;
    need_software_events();
    add_unit("cpu_atom", "99999\n", "8-15\n");
    add_unit("cpu_core", "1\n", "0-7\n");
    assert_true(kb_open_raw_event(&counters, ".", 0, "r1,name=my time", &error));
    assert_string_equal(counters.at[KB_FIRST_RAW_EVENT].name, "event_my_time");
    kb_counts counts = count_some_work();
    assert_true(kb_count_between(&(kb_counts){0}, &counts, KB_FIRST_RAW_EVENT) > 0);
    const char *const refusals[][2] = {{"cpu_atom/r1/", "cannot open"},
                                       {"cpu_core/r1", "UNIT/TERMS/"},
                                       {"stalls", "no such unit, event or field"},
                                       {"r2,name=my-time", "earlier one"}};
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        assert_false(kb_open_raw_event(&counters, ".", 1, refusals[i][0], &error));
        assert_non_null(strstr(error.text, refusals[i][1]));
    }
    kb_close_counters(&counters);
}

static void intel_s_top_down_events_follow_their_leader(void **state) {
    (void)state;
    need_software_events();
    add_unit("cpu", "1\n", NULL);
    write_entry("cpu", "events/slots", TASK_CLOCK);
    write_entry("cpu", "events/topdown-retiring", TASK_CLOCK);
    write_entry("cpu", "events/topdown-bad-spec", TASK_CLOCK);
    write_entry("cpu", "events/topdown-fe-bound", TASK_CLOCK);
    kb_open_top_down(&counters, ".", &(kb_machine){0});
    assert_int_equal(counters.events, 0);
    write_entry("cpu", "events/topdown-be-bound", TASK_CLOCK);
    kb_open_top_down(&counters, ".", &(kb_machine){0});
    kb_measure_core_clock(10);
    kb_counts before = kb_read_counters(&counters), after = count_some_work();
    assert_int_equal(before.events[KB_FIRST_SLOT_USE].count, 0);
    double shares[KB_SLOT_USE_COUNT];
    kb_top_down_shares(&counters, &before, &after, shares);
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        assert_true(fabs(shares[use] - 0.25) < 0.2);
    kb_close_counters(&counters);
}

static void only_zen_4_and_5_get_amd_s_top_down_events(void **state) {
    (void)state;
    need_linux();
    add_unit("cpu", "99999\n", NULL);
    write_entry("cpu", "format/event", "config:0-7,32-35\n");
    write_entry("cpu", "format/umask", "config:8-15\n");
    static kb_machine machine = {.vendor = "AuthenticAMD", .family = 25, .model_number = 0x21};
    counters = (kb_counters){0};
    kb_open_top_down(&counters, ".", &machine);
    assert_false(counters.speculation_includes_retiring);
    machine.model_number = 0x61;
    kb_open_top_down(&counters, ".", &machine);
    assert_true(counters.speculation_includes_retiring);

    kb_counts after = {0};
    const uint64_t counts[KB_SLOT_USE_COUNT] = {400, 500, 200, 300};
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT; use++)
        after.events[KB_FIRST_SLOT_USE + use] = (kb_event_reading){counts[use], 10, 10};
    double shares[KB_SLOT_USE_COUNT];
    kb_top_down_shares(&counters, &(kb_counts){0}, &after, shares);
    assert_memory_equal(shares, ((double[]){0.4, 0.1, 0.2, 0.3}), sizeof shares);
    after.events[KB_FIRST_SLOT_USE + KB_SLOTS_BACK_END].running = 1;
    kb_top_down_shares(&counters, &(kb_counts){0}, &after, shares);
    assert_true(isnan(shares[KB_SLOTS_RETIRING]));
}

static void energy_is_summed_over_the_packages_and_wraps_round(void **state) {
    (void)state;
    need_linux();
    kb_energy_meter meter = kb_start_energy_meter(".");
    assert_non_null(strstr(meter.absence, "no RAPL"));
    assert_true(isnan(kb_take_joules(&meter)));
    write_file(ZONES "0/name", "package-0\n");
    write_file(ZONES "0/energy_uj", "1000000\n");
    write_file(ZONES "1/name", "psys\n");
    write_file(ZONES "1/energy_uj", "0\n");
    write_file(ZONES "2/name", "package-1\n");
    write_file(ZONES "2/energy_uj", "9000000\n");
    write_file(ZONES "2/max_energy_range_uj", "10000000\n");
    meter = kb_start_energy_meter(".");
    assert_null(meter.absence);
    write_file(ZONES "0/energy_uj", "5000000\n");
    write_file(ZONES "1/energy_uj", "70000000\n");
    write_file(ZONES "2/energy_uj", "2000000\n");
    assert_true(fabs(kb_take_joules(&meter) - 7) < 1e-9);
    assert_true(kb_take_joules(&meter) == 0);
    write_file(ZONES "2/energy_uj", "\n");
    assert_true(isnan(kb_take_joules(&meter)));
    assert_non_null(strstr(meter.absence, "failed"));
}

static void the_huge_page_mode_is_the_one_in_brackets(void **state) {
    (void)state;
    need_linux();
    assert_null(kb_huge_page_mode("."));
    write_file("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n");
    assert_string_equal(kb_huge_page_mode("."), "madvise");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(core_units_are_found_by_their_online_cpus),
        scratch_test(fields_go_where_the_unit_says),
        scratch_test(a_unit_that_refuses_leaves_the_others_counting),
        scratch_test(intel_s_top_down_events_follow_their_leader),
        scratch_test(only_zen_4_and_5_get_amd_s_top_down_events),
        scratch_test(energy_is_summed_over_the_packages_and_wraps_round),
        scratch_test(the_huge_page_mode_is_the_one_in_brackets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
