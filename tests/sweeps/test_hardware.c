// The checks of the latency loops and of the features' forms, and the energy of a sustained run.
#include "testing.h"

#include "common/clock.h"
#include "measuring/sweeps/features/features.h"
#include "measuring/sweeps/latencies/latencies.h"
#include "measuring/timing/sustain.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATTS 40

static bool passes(const kb_workload *workload, kb_isa isa, uint32_t size, int runs) {
    void *state = NULL;
    kb_workload_setup setup = {.runtime = {.isa = isa}, .size = size, .seed = 3};
    assert_int_equal(workload->create(&setup, &state), KB_OK);
    assert_int_equal(workload->prepare(state, 0), KB_OK);
    for (int i = 0; i < runs; i++)
        assert_int_equal(workload->run(state, 0), KB_OK);
    kb_workload_result result = {0};
    assert_int_equal(workload->digest(state, 0, &result), KB_OK);
    workload->destroy(state);
    return !result.fault;
}

static void every_form_is_within_the_tolerance_and_other_work_is_not(void **unused) {
    (void)unused;
    const kb_workload *const forms[] = {&kb_unfused_tethers, &kb_fused_tethers,
                                        &kb_shuffled_tethers, &kb_gathered_tethers};
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
            assert_true(!kb_isa_usable(isa) ||
                        (passes(forms[i], isa, 1, 1) && passes(forms[i], isa, 333, 1)));
        assert_false(passes(forms[i], KB_ISA_BEST, 50, 2));
    }
}

// A cycle that missed a line would be shorter, and end at another place.
static void the_loads_go_round_every_line_at_any_size(void **unused) {
    (void)unused;
    const uint32_t sizes[] = {1, 3, 48, 1000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        assert_true(passes(&kb_memory_latency, KB_ISA_BEST, sizes[i], 1));
    assert_false(passes(&kb_memory_latency, KB_ISA_BEST, 3, 0));
}

static const char *const folders[] = {"sys", "sys/class", "sys/class/powercap",
                                      "sys/class/powercap/intel-rapl:0"};
#define ZONE "sys/class/powercap/intel-rapl:0/"

static void write_entry(const char *path, const char *word, double number) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s%.0f\n", word, number);
    fclose(file);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    (void)setup;
    *state = malloc(1);
    return *state ? KB_OK : KB_OUT_OF_MEMORY;
}

static kb_status rest(void *state, uint32_t part) {
    (void)state;
    (void)part;
    usleep(1000);
    return KB_OK;
}

static kb_status draw_power(void *state, uint32_t part, kb_workload_result *result) {
    (void)state;
    (void)part;
    write_entry(ZONE "energy_uj", "", kb_wall_seconds() * WATTS * 1e6);
    result->items++;
    return KB_OK;
}

static void a_frame_is_charged_the_power_for_its_own_time(void **unused) {
    (void)unused;
    if (!kb_can_pin())
        skip();
    char root[] = "/tmp/kinebench-XXXXXX";
    assert_true(mkdtemp(root) && !chdir(root));
    for (int i = 0; i < 4; i++)
        mkdir(folders[i], 0700);
    write_entry(ZONE "name", "package-", 0);
    write_entry(ZONE "energy_uj", "", 0);

    static const kb_workload workload = {.name = "w",
                                         .parts = 2,
                                         .create = create,
                                         .prepare = rest,
                                         .run = rest,
                                         .digest = draw_power,
                                         .destroy = free};
    static const kb_machine machine;
    static kb_fixture fixture;
    kb_suite suite = {.records = &(const kb_record){0}};
    kb_plan plan = kb_empty_plan(&suite, &(kb_options){0});
    kb_energy_meter meter = kb_start_energy_meter(".");
    kb_error error;
    assert_true(
        kb_add_case(&plan, &(kb_subject){.workload = &workload}, 1, KB_ISA_BEST, 1, &error) &&
        kb_open_fixture(&fixture, &plan, &machine, &(kb_pin){0}, &error) &&
        kb_sustain(&fixture, plan.cases.at, 0.4, &meter, &error));
    const kb_result *result = plan.results.list.at[0];
    double watts = kb_counter_median(result, KB_WATTS_COUNTER);
    assert_true(watts > WATTS / 2.0 && watts < WATTS * 2);
    double frame = result->samples.at[0].seconds / 2;
    assert_true(fabs(kb_counter_median(result, KB_JOULES_COUNTER) - watts * frame) < 1e-9);
    kb_close_fixture(&fixture);
    kb_free_plan(&plan);

    remove(ZONE "name");
    remove(ZONE "energy_uj");
    for (int i = 3; i >= 0; i--)
        remove(folders[i]);
    remove(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_within_the_tolerance_and_other_work_is_not),
        cmocka_unit_test(the_loads_go_round_every_line_at_any_size),
        cmocka_unit_test(a_frame_is_charged_the_power_for_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
