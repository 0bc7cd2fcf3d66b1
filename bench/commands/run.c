#include "commands/command.h"
#include "commands/run_plan.h"
#include "commands/run_scores.h"
#include "commands/run_sustained.h"
#include "measuring/profiling/trace.h"
#include "measuring/timing/measure.h"
#include "output/report/report.h"

// Of a default run's 5 minutes, the table has this much. The scores have the rest.
#define TABLE_SECONDS 110

static void note_pinning(kb_benchmark_run *r) {
    uint32_t cpus[KB_MAX_THREADS];
    uint32_t count = kb_plan_pinning(&r->machine, &r->options->pin, cpus);
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(cpus[i]));
    json_object_set_new(r->settings.context, "pinned_cpus", array);
}

static bool write_page(const kb_report *report, const char *path, kb_error *error) {
    json_t *document = kb_report_json(report, false);
    bool written = kb_write_report_page(&(kb_page_source){NULL, document}, 1, path, error);
    json_decref(document);
    return written;
}

// A frame makes a better trace than other work, and the headline's frame makes the best.
static int trace_priority(const kb_case *c) {
    const kb_workload *workload = c->subject.workload;
    return workload->frames ? 1 + kb_gives_headline(workload) : 0;
}

// Traces the last correct case of the highest priority, which has the largest size and the most
// threads.
static bool write_trace(const kb_benchmark_run *r, kb_fixture *fixture) {
    kb_case *traced = NULL;
    for (kb_case *c = r->plan.cases.at; c < r->plan.cases.at + r->plan.cases.count; c++)
        if (!kb_is_wrong(c->result) && (!traced || trace_priority(c) >= trace_priority(traced)))
            traced = c;
    return !traced || kb_write_trace(fixture, traced, r->options->trace, r->error);
}

// `*traced` is false when only the trace could not be written, which must not lose the results.
static bool measure_table(kb_benchmark_run *r, bool shares_time, bool *traced) {
    if (r->plan.cases.count == 0)
        return true;
    kb_method method = r->settings.method;
    if (shares_time && method.time_limit > 0)
        method.time_limit = TABLE_SECONDS;
    kb_fixture fixture;
    bool fine = kb_open_fixture(&fixture, &r->plan, &r->machine, &r->options->pin, r->error) &&
                kb_measure(&fixture, &method, r->error);
    *traced = !fine || !r->options->trace || write_trace(r, &fixture);
    kb_close_fixture(&fixture);
    return fine;
}

static bool write_outputs(kb_benchmark_run *r, const kb_scoring *scoring) {
    note_pinning(r);
    kb_report report = {.machine = &r->machine,
                        .results = &r->plan.results,
                        .context = r->settings.context,
                        .time_unit = r->settings.time_unit,
                        .scoring = scoring,
                        .scored_only = r->plan.results.list.count - r->plan.cases.count,
                        .shows_counters =
                            r->options->given & (KB_OPTION_COUNTERS | KB_OPTION_EVENT)};
    bool written =
        kb_write_report(&report, r->settings.destinations, r->settings.destination_count, r->error);
    if (r->options->html)
        written &= write_page(&report, r->options->html, r->error);
    return written;
}

static kb_exit measure_and_report(kb_benchmark_run *r, kb_run_scores *scores) {
    bool written = true;
    if (!measure_table(r, scores->scoring.cases.count > 0, &written) ||
        !kb_measure_run_scores(r, scores) || !kb_add_scored_results(r, &scores->scoring))
        return KB_EXIT_BAD_INPUT;
    written &= write_outputs(r, &scores->scoring);
    return kb_final_status(&r->plan.results, written, r->error);
}

static kb_exit list_cases(const kb_results *results, const kb_scoring *scoring) {
    for (uint32_t i = 0; i < results->list.count; i++)
        puts(results->list.at[i]->name);
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        kb_case_key key = kb_scored_key(c);
        if (!c->headline && !kb_find_result(results, &key))
            puts(kb_name_timed_case(c).text);
    }
    return KB_EXIT_OK;
}

static kb_exit run_benchmark(const kb_options *options, kb_error *error) {
    if (options->given & KB_OPTION_SUSTAIN)
        return kb_run_sustained(options, error);
    kb_suite suite = kb_program_suite();
    kb_benchmark_run r = {
        .options = options, .plan = kb_empty_plan(&suite, options), .error = error};
    kb_run_scores scores = {0};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (kb_read_settings(options, &r.settings, error) && kb_inspect_machine(&r.machine, error) &&
        kb_plan_run(&r) && kb_plan_run_scores(&r, &scores))
        status = r.settings.list_only ? list_cases(&r.plan.results, &scores.scoring)
                                      : measure_and_report(&r, &scores);
    kb_free_scoring(&scores.scoring);
    if (status == KB_EXIT_OK)
        kb_print_scene_warnings(&r.plan.capture.warnings);
    kb_free_plan(&r.plan);
    if (status == KB_EXIT_OK)
        kb_print_scene_warnings(&r.scene.warnings);
    kb_close_scene_subject(&r.scene);
    kb_free_settings(&r.settings);
    return status;
}

const kb_command kb_run_command = {
    .syntax =
        {.name = "run",
         .summary = "Times and checks the workloads, and prints a table and the scores",
         .details =
             "The table has the best ISA on one thread and on all, and scalar code at size "
             "10,000.\n"
             "With the scores it takes at most 5 minutes; with --repeat there is no time limit.\n"
             "With --scene, an iteration is the scene's first 50 steps, or as many as --steps "
             "says.\n"
             "Past 4,096 bodies, one step before those counts as building the scene.\n",
         .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                     KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_REPEAT | KB_OPTION_SEED |
                     KB_OPTION_SCENE | KB_OPTION_STEPS | KB_OPTION_JSON | KB_OPTION_CSV |
                     KB_OPTION_BENCHMARK | KB_OPTION_VARIANT | KB_OPTION_KERNEL |
                     KB_OPTION_COUNTERS | KB_OPTION_HTML | KB_OPTION_TRACE | KB_OPTION_EVENT |
                     KB_OPTION_SUSTAIN | KB_OPTION_CAPTURE | KB_OPTION_MESH | KB_OPTION_SCORE,
         .single = KB_OPTION_MESH},
    .perform = run_benchmark,
};
