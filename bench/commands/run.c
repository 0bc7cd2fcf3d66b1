#include "commands/command.h"
#include "commands/run_plan.h"
#include "commands/run_sustained.h"
#include "measuring/profiling/trace.h"
#include "measuring/timing/headline.h"
#include "measuring/timing/measure.h"
#include "output/report/report.h"

#include <stdlib.h>

// The time of each headline search is taken from the run's time limit. So is the overrun, for the
// last trial and the check, which may end after the search's own limit.
static const kb_search_method headline_method = {.frames = 200, .seconds = 15};
#define HEADLINE_OVERRUN_SECONDS 5

// The case that guides the search on that many threads: the largest of the scored workload that has
// frames. NULL when the run is to have no such headline.
static kb_case *headline_case(const kb_benchmark_run *r, uint32_t threads) {
    kb_case *found = NULL;
    if (kb_why_unscored(r) || r->options->sizes.count)
        return NULL;
    for (kb_case *c = r->plan.cases.at; c < r->plan.cases.at + r->plan.cases.count; c++) {
        const kb_case_key *key = &c->result->key;
        if (c->subject.workload->frames && c->subject.workload->parallel_size &&
            key->isa == KB_ISA_BEST && key->threads == threads && !key->core_kind)
            found = c;
    }
    return found;
}

static bool measure_with_headlines(kb_benchmark_run *r, kb_fixture *fixture,
                                   kb_conclusion *conclusion) {
    kb_case *guides[2] = {headline_case(r, 1), headline_case(r, KB_ALL_THREADS)};
    if (guides[0] && guides[1] && guides[1]->result->threads_used == 1)
        guides[1] = NULL;
    kb_method method = r->settings.method;
    for (int i = 0; i < 2; i++)
        if (guides[i] && method.time_limit > 0)
            method.time_limit -= headline_method.seconds + HEADLINE_OVERRUN_SECONDS;
    if (!kb_measure(fixture, &method, r->error))
        return false;
    kb_usage usage = kb_read_usage("", &r->machine);
    for (int i = 0; i < 2; i++) {
        if (!guides[i] || kb_is_wrong(guides[i]->result))
            continue;
        kb_headline *headline = &conclusion->headlines[conclusion->headline_count];
        if (!kb_find_headline(fixture, guides[i], &headline_method, headline, r->error))
            return false;
        conclusion->headline_count += headline->trial_count > 0;
    }
    kb_warn_of_usage(&r->plan.results.warnings, "", &r->machine, &usage);
    return true;
}

static bool compute_scores(const kb_benchmark_run *r, kb_scores *scores) {
    const char *reason = kb_why_unscored(r);
    if (reason) {
        snprintf(scores->absence, sizeof scores->absence, "%s", reason);
        return true;
    }
    const kb_suite *suite = r->plan.suite;
    kb_scored_work *work = calloc(suite->workload_count, sizeof *work);
    if (!work)
        return kb_fail(r->error, "out of memory");
    uint32_t count = 0;
    for (uint32_t i = 0; i < suite->workload_count; i++)
        if (suite->workloads[i]->score_size)
            work[count++] =
                (kb_scored_work){suite->workloads[i]->name, kb_default_sizes(suite->workloads[i])};
    json_t *reference = json_loads(kb_reference_text, 0, NULL);
    kb_compute_scores(scores, &r->plan.results, work, count, reference);
    json_decref(reference);
    free(work);
    return true;
}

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
    return workload->frames ? 1 + (workload->parallel_size > 0) : 0;
}

// Traces the last correct case of the highest priority, which has the largest size and the most
// threads.
static bool write_trace(const kb_benchmark_run *r, kb_fixture *fixture) {
    kb_case *traced = NULL;
    for (kb_case *c = r->plan.cases.at; c < r->plan.cases.at + r->plan.cases.count; c++)
        if (!kb_is_wrong(c->result) && !c->result->key.core_kind &&
            (!traced || trace_priority(c) >= trace_priority(traced)))
            traced = c;
    return !traced || kb_write_trace(fixture, traced, r->options->trace, r->error);
}

static kb_exit write_outputs(kb_benchmark_run *r, kb_fixture *fixture,
                             const kb_conclusion *conclusion) {
    note_pinning(r);
    kb_report report = {.machine = &r->machine,
                        .results = &r->plan.results,
                        .context = r->settings.context,
                        .time_unit = r->settings.time_unit,
                        .conclusion = conclusion,
                        .shows_counters =
                            r->options->given & (KB_OPTION_COUNTERS | KB_OPTION_EVENT)};
    bool written =
        kb_write_report(&report, r->settings.destinations, r->settings.destination_count, r->error);
    if (r->options->html)
        written &= write_page(&report, r->options->html, r->error);
    if (r->options->trace)
        written &= write_trace(r, fixture);
    return kb_final_status(&r->plan.results, written, r->error);
}

static kb_exit measure_and_report(kb_benchmark_run *r) {
    kb_fixture fixture;
    kb_conclusion conclusion = {0};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (kb_open_fixture(&fixture, &r->plan, &r->machine, &r->options->pin, r->error) &&
        measure_with_headlines(r, &fixture, &conclusion) && compute_scores(r, &conclusion.scores))
        status = write_outputs(r, &fixture, &conclusion);
    kb_close_fixture(&fixture);
    return status;
}

static kb_exit list_cases(const kb_results *results) {
    for (uint32_t i = 0; i < results->list.count; i++)
        puts(results->list.at[i]->name);
    return KB_EXIT_OK;
}

static kb_exit run_benchmark(const kb_options *options, kb_error *error) {
    if (options->given & KB_OPTION_SUSTAIN)
        return kb_run_sustained(options, error);
    kb_suite suite = kb_program_suite();
    kb_benchmark_run r = {
        .options = options, .plan = kb_empty_plan(&suite, options), .error = error};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (kb_read_settings(options, &r.settings, error) && kb_inspect_machine(&r.machine, error) &&
        kb_plan_run(&r))
        status = r.settings.list_only ? list_cases(&r.plan.results) : measure_and_report(&r);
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
    .syntax = {.name = "run",
               .summary =
                   "Times the workloads, checks their results, and prints a table and the scores",
               .details = "It runs the best ISA on one thread and on all, and scalar code at size "
                          "10,000, in at\nmost 3 minutes. With --repeat there is no time limit. "
                          "With --scene, an iteration is\nthe scene's first 50 steps, or as many "
                          "as --steps says. Past 4,096 bodies, one step before those\ncounts as "
                          "building the scene.\n",
               .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                           KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_REPEAT | KB_OPTION_SEED |
                           KB_OPTION_SCENE | KB_OPTION_STEPS | KB_OPTION_JSON | KB_OPTION_CSV |
                           KB_OPTION_BENCHMARK | KB_OPTION_VARIANT | KB_OPTION_COUNTERS |
                           KB_OPTION_HTML | KB_OPTION_TRACE | KB_OPTION_EVENT | KB_OPTION_SUSTAIN |
                           KB_OPTION_CAPTURE | KB_OPTION_MESH,
               .single = KB_OPTION_MESH},
    .perform = run_benchmark,
};
