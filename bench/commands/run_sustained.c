#include "commands/run_sustained.h"

#include "common/grid.h"
#include "common/text.h"
#include "measuring/timing/settings.h"
#include "measuring/timing/sustain.h"
#include "output/report/report.h"

#include <string.h>

#define WORKLOAD "world.frame"
#define TAKEN_OPTIONS                                                                              \
    (KB_OPTION_SUSTAIN | KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_PIN |      \
     KB_OPTION_SEED | KB_OPTION_JSON | KB_OPTION_CSV | KB_OPTION_HTML)

static double counter_of(const kb_result *result, uint32_t interval, const char *name) {
    return kb_sample_value(result, interval, kb_find_counter(result, name));
}

static bool fill_interval(const void *context, uint32_t index, kb_row *row) {
    const kb_result *result = context;
    double rate = kb_sample_value(result, index, KB_ITEMS_PER_SECOND);
    kb_set_cell(row, 0, "%.1f s", counter_of(result, index, KB_ELAPSED_COUNTER));
    kb_set_cell(row, 1, "%s", kb_rate_text(rate).text);
    kb_set_cell(row, 2, "%s", kb_seconds_text(result->key.size / rate).text);
    kb_set_cell(row, 3, "%.1f%%", 100 * rate / kb_sample_value(result, 0, KB_ITEMS_PER_SECOND));
    kb_set_cell(row, 4, "%.2f GHz", counter_of(result, index, KB_CLOCK_COUNTER) * 1e-9);
    if (counter_of(result, index, KB_WATTS_COUNTER) > 0) {
        kb_set_cell(row, 5, "%.1f W", counter_of(result, index, KB_WATTS_COUNTER));
        kb_set_cell(row, 6, "%#.3g", counter_of(result, index, KB_JOULES_COUNTER));
    }
    return true;
}

static void print_intervals(const kb_report *report, FILE *stream) {
    static const kb_column columns[] = {
        {{NULL, "until"}, false},       {{"bodies", "a second"}, false}, {{"mean", "frame"}, false},
        {{"of the", "first"}, false},   {{NULL, "clock"}, false},        {{NULL, "power"}, false},
        {{"joules", "a frame"}, false},
    };
    const kb_result *result = report->results->list.at[0];
    kb_print_machine(report->machine, stream);
    fprintf(stream, "\n" WORKLOAD ", size %s, %s, %u thread%s: %s\n",
            kb_count_text(result->key.size).text, kb_isa_name(result->isa_used),
            result->threads_used, result->threads_used == 1 ? "" : "s",
            kb_is_wrong(result) ? "WRONG" : "every iteration's check is ok");
    if (kb_is_wrong(result))
        return;
    kb_print_grid(columns, sizeof columns / sizeof *columns, fill_interval, result,
                  result->samples.count, stream);
    fputs("\nThe clock is measured on the calling thread, at the end of each interval.\n", stream);
    const char *absence = json_string_value(json_object_get(report->context, "energy_absent"));
    if (absence)
        fprintf(stream, "No energy: %s.\n", absence);
    else
        fputs("Power is that of the CPU's packages, for all programs together.\n", stream);
    kb_print_warnings(&report->results->warnings, stream);
}

static bool add_case(kb_plan *plan, const kb_options *options, kb_error *error) {
    kb_option refused = options->given & ~TAKEN_OPTIONS;
    if (refused)
        return kb_fail(error, "%s: does not go with --sustain", kb_first_option_name(refused));
    if (options->sizes.count > 1 || options->isas.count > 1 || options->threads.count > 1)
        return kb_fail(error, "--sustain: takes one size, one ISA and one thread count");
    for (uint32_t i = 0; i < plan->suite->workload_count; i++)
        if (!strcmp(plan->suite->workloads[i]->name, WORKLOAD))
            return kb_add_case(plan, &(kb_subject){.workload = plan->suite->workloads[i]},
                               options->sizes.count ? options->sizes.values[0] : KB_QUICK_SIZE,
                               options->isas.values[0], options->threads.values[0], error);
    return kb_fail(error, "--sustain: this program has no " WORKLOAD);
}

static bool write_outputs(const kb_fixture *fixture, const kb_options *options,
                          const kb_settings *settings, kb_error *error) {
    kb_report report = {.machine = fixture->machine,
                        .results = &fixture->plan->results,
                        .context = settings->context,
                        .print_table = print_intervals};
    bool written =
        kb_write_report(&report, settings->destinations, settings->destination_count, error);
    if (options->html) {
        json_t *document = kb_report_json(&report, false);
        written &= kb_write_report_page(&(kb_page_source){NULL, document}, 1, options->html, error);
        json_decref(document);
    }
    return written;
}

static bool sustain(kb_fixture *fixture, const kb_options *options, json_t *context,
                    kb_error *error) {
    kb_energy_meter meter = kb_start_energy_meter("");
    if (!kb_sustain(fixture, fixture->plan->cases.at, options->seconds, &meter, error))
        return false;
    json_t *more = json_pack("{si so ss*}", "sustain_seconds", options->seconds, "seed",
                             json_sprintf("%llu", (unsigned long long)fixture->plan->seed),
                             "energy_absent", meter.absence);
    return !json_object_update_new(context, more) || kb_fail(error, "out of memory");
}

kb_exit kb_run_sustained(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    kb_plan plan = kb_empty_plan(&suite, options);
    plan.events = 0; // switching counters for every frame would lower the rate
    kb_settings settings = {0};
    kb_machine machine;
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (add_case(&plan, options, error) && kb_read_settings(options, &settings, error) &&
        kb_inspect_machine(&machine, error)) {
        kb_fixture fixture;
        if (kb_open_fixture(&fixture, &plan, &machine, &options->pin, error) &&
            sustain(&fixture, options, settings.context, error))
            status = kb_final_status(&plan.results,
                                     write_outputs(&fixture, options, &settings, error), error);
        kb_close_fixture(&fixture);
    }
    kb_free_plan(&plan);
    kb_free_settings(&settings);
    return status;
}
