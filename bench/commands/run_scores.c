#include "commands/run_scores.h"

#include "common/platform/platform.h"
#include "scoring/estimator.h"
#include "scoring/output.h"

#include <string.h>

// These choose among the table's cases, or say how to time them.
#define TABLE_OPTIONS                                                                              \
    (KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_SEED |        \
     KB_OPTION_SCENE | KB_OPTION_STEPS | KB_OPTION_MESH | KB_OPTION_CAPTURE | KB_OPTION_KERNEL |   \
     KB_OPTION_VARIANT | KB_OPTION_COUNTERS | KB_OPTION_EVENT | KB_OPTION_TRACE)

static const char *why_unscored(const kb_benchmark_run *r) {
    const kb_options *options = r->options;
    if (options->scene)
        return "A scene is not part of the suite.";
    if (options->given & KB_OPTION_CAPTURE)
        return "A capture is not part of the suite.";
    if (options->mesh_count)
        return "Scores are of the generated levels.";
    if (options->given & KB_OPTION_QUICK || r->settings.dry_run)
        return "This run is too short for one. --score gives it, in at most 3 minutes.";
    if (r->plan.seed != KB_DEFAULT_SEED)
        return "Scores are of the default seed.";
    if (options->given & KB_OPTION_KERNEL ||
        (options->variant && strcmp(options->variant, "tuned") != 0))
        return "Scores are of the tuned code alone.";
    return NULL;
}

// Whether the table runs this workload on the best ISA, at its default sizes.
static bool is_in_table(const kb_benchmark_run *r, const kb_workload *workload) {
    for (size_t i = 0; i < r->plan.cases.count && !r->options->sizes.count; i++) {
        const kb_case *c = &r->plan.cases.at[i];
        if (c->subject.workload == workload && c->result->key.isa == KB_ISA_BEST)
            return true;
    }
    return r->options->given & KB_OPTION_SCORE;
}

// A run that leaves out a scored workload has no score, but may still have the headline.
static bool wants_scoring(const kb_benchmark_run *r, bool *headline_only) {
    const kb_suite *suite = r->plan.suite;
    bool has_headline = false;
    *headline_only = r->settings.name_filter != NULL;
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        const kb_workload *workload = suite->workloads[i];
        bool is_run = is_in_table(r, workload);
        *headline_only |= workload->score_size && !is_run;
        has_headline |= kb_gives_headline(workload) && is_run;
    }
    return !*headline_only || has_headline;
}

// More repetitions than the default make a scoring longer in proportion.
static void set_duration(kb_score_request *request, const kb_method *method) {
    double seconds = request->headline_only ? KB_SCORING_SECONDS / 4.0 : KB_SCORING_SECONDS;
    request->seconds = seconds * method->repetitions / KB_DEFAULT_REPETITIONS;
    uint64_t iterations = method->iterations * method->repetitions;
    request->iterations = iterations < KB_MAX_ITERATIONS ? (uint32_t)iterations : KB_MAX_ITERATIONS;
}

bool kb_plan_run_scores(const kb_benchmark_run *r, kb_run_scores *scores) {
    const kb_options *options = r->options;
    if (options->given & KB_OPTION_SCORE) {
        if (options->given & TABLE_OPTIONS)
            return kb_fail(r->error, "%s: does not go with --score, whose cases are fixed",
                           kb_first_option_name(options->given & TABLE_OPTIONS));
        if (r->settings.name_filter || r->settings.dry_run)
            return kb_fail(r->error, "--benchmark_%s: does not go with --score",
                           r->settings.dry_run ? "dry_run" : "filter");
    }
    kb_score_request *request = &scores->request;
    scores->scoring.absence = why_unscored(r);
    if (scores->scoring.absence)
        return true;
    *request = (kb_score_request){
        .suite = r->plan.suite,
        .machine = &r->machine,
        .threads = options->threads.values,
        .thread_count = options->threads.count,
        .cpus = scores->cpus,
        .cpu_count = kb_plan_pinning(&r->machine, &options->pin, scores->cpus),
        .leaves_out_kinds = options->pin.mode == KB_PIN_LIST || !kb_can_pin(),
        .memory = kb_available_memory(),
    };
    if (!wants_scoring(r, &request->headline_only)) {
        scores->scoring.absence = KB_INCOMPLETE_RUN;
        return true;
    }
    set_duration(request, &r->settings.method);
    if (!kb_plan_scoring(&scores->scoring, request, r->error))
        return false;
    if (!(options->given & KB_OPTION_SCORE) &&
        !kb_scoring_fits(&scores->scoring, request->memory, &(kb_error){{0}})) {
        kb_free_scoring(&scores->scoring);
        scores->scoring.absence = "The scored cases need more memory than is available.";
    }
    return true;
}

bool kb_measure_run_scores(kb_benchmark_run *r, kb_run_scores *scores) {
    if (scores->scoring.cases.count == 0)
        return true;
    kb_warnings *warnings = &r->plan.results.warnings;
    kb_usage usage = kb_read_usage("", &r->machine);
    if (!kb_measure_scores(&scores->scoring, &scores->request, r->error))
        return false;
    kb_warn_of_build(warnings, &kb_this_build);
    kb_warn_of_governor(warnings, "", &r->machine);
    kb_warn_of_usage(warnings, "", &r->machine, &usage);
    char text[sizeof warnings->items->text];
    if (kb_describe_disturbance(&scores->scoring, text, sizeof text))
        kb_warn(warnings, "disturbed", "%s", text);
    return true;
}

static bool add_repetitions(kb_result *result, const kb_timed_case *c) {
    result->isa_used = kb_best_isa();
    result->threads_used = c->setting->threads;
    result->items = c->expected.items;
    result->checksum = c->expected.checksum;
    result->checked_against = c->checked_against;
    for (uint32_t block = 0; block < KB_BLOCKS && !c->fault[0]; block++) {
        kb_repetition r = kb_typical_iteration(c, block);
        kb_sample sample = {.iterations = r.iterations,
                            .seconds = r.seconds,
                            .cpu_seconds = r.seconds}; // the caller is never idle in a part
        if (r.iterations && !kb_add_sample(result, &sample))
            return false;
    }
    return true;
}

kb_case_key kb_scored_key(const kb_timed_case *c) {
    return (kb_case_key){.workload = c->workload->name,
                         .size = c->size,
                         .threads = c->setting->is_all ? KB_ALL_THREADS : c->setting->threads,
                         .core_kind = c->setting->core_kind};
}

static bool add_result(kb_results *results, const kb_timed_case *c) {
    kb_case_key key = kb_scored_key(c);
    kb_result *result = (kb_result *)kb_find_result(results, &key);
    if (!result) {
        result = kb_add_result(results, &key, c->workload->unit);
        if (!result || !add_repetitions(result, c))
            return false;
    }
    if (c->fault[0])
        kb_mark_wrong(result, "%s", c->fault);
    return true;
}

bool kb_add_scored_results(kb_benchmark_run *r, kb_scoring *scoring) {
    kb_results *results = &r->plan.results;
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        if ((kb_has_figures(c) || c->fault[0]) && !add_result(results, c))
            return kb_fail(r->error, "out of memory");
    }
    for (size_t i = 0; i < results->list.count && scoring->cases.count; i++)
        if (kb_is_wrong(results->list.at[i]))
            kb_withdraw_scores(scoring);
    return true;
}
