// Google Benchmark's file format. Its own reporters write as they go, which is too early to take a
// figure back when a later repetition turns out wrong, and they can write a bare NaN.
#include "output/results/files.h"

#include "common/members.h"
#include "scoring/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MOST_FRAME_SAMPLES 2000

typedef struct aggregate {
    const char *name;
    size_t field; // in kb_summary
    bool is_spread, is_ratio;
} aggregate;

static const aggregate aggregates[] = {
    {"mean", offsetof(kb_summary, mean), false, false},
    {"median", offsetof(kb_summary, median), false, false},
    {"stddev", offsetof(kb_summary, deviation), true, false},
    {"cv", offsetof(kb_summary, variation), true, true},
};

// One entry of the file: a repetition, or an aggregate of them all.
typedef struct entry {
    const kb_result *result;
    uint32_t family;
    uint32_t repetition;
    const aggregate *aggregate;
    kb_frame_summary frames;
} entry;

static double value_of(const entry *e, int quantity) {
    if (!e->aggregate)
        return kb_sample_value(e->result, e->repetition, quantity);
    kb_summary summary = kb_summarise(e->result, quantity);
    return *(const double *)((const char *)&summary + e->aggregate->field);
}

static double units_in_a_second(const char *unit) {
    return unit[0] == 'n' ? 1e9 : unit[0] == 'u' ? 1e6 : unit[0] == 'm' ? 1e3 : 1;
}

static json_t *identity_json(const entry *e) {
    const kb_result *result = e->result;
    json_t *object = json_pack("{ss++ si si ss ss si si}", "name", result->name,
                               e->aggregate ? "_" : "", e->aggregate ? e->aggregate->name : "",
                               "family_index", e->family, "per_family_instance_index", 0, //
                               "run_name", result->name,                                  //
                               "run_type", e->aggregate ? "aggregate" : "iteration",      //
                               "repetitions", (int)result->samples.count, "threads", 1);
    if (!e->aggregate)
        return kb_extend(object, json_pack("{si}", "repetition_index", e->repetition));
    return kb_extend(object,
                     json_pack("{ss ss}", "aggregate_name", e->aggregate->name, //
                               "aggregate_unit", e->aggregate->is_ratio ? "percentage" : "time"));
}

static json_t *label_json(const kb_result *result) {
    bool has_isa = result->isa_used != KB_ISA_BEST;
    return json_sprintf("checksum:%016" PRIx64 "%s%s threads:%u%s%s", result->checksum,
                        has_isa ? " isa:" : "", has_isa ? kb_isa_name(result->isa_used) : "",
                        result->threads_used, result->checked_against ? " checked:" : "",
                        result->checked_against ? result->checked_against : "");
}

static json_t *entry_json(const entry *e, const char *unit) {
    const kb_result *result = e->result;
    if (kb_is_wrong(result))
        return kb_extend(identity_json(e), json_pack("{sb ss}", "error_occurred", true,
                                                     "error_message", result->fault));
    double scale = e->aggregate && e->aggregate->is_ratio ? 1 : units_in_a_second(unit);
    uint64_t iterations =
        e->aggregate ? result->samples.count : result->samples.at[e->repetition].iterations;
    json_t *object = kb_extend(
        identity_json(e), json_pack("{sI sf sf ss sf so}", "iterations", (json_int_t)iterations,
                                    "real_time", value_of(e, KB_SECONDS) * scale,         //
                                    "cpu_time", value_of(e, KB_CPU_SECONDS) * scale,      //
                                    "time_unit", unit,                                    //
                                    "items_per_second", value_of(e, KB_ITEMS_PER_SECOND), //
                                    "label", label_json(result)));
    for (int i = 0; i < (int)result->counter_count; i++)
        if (!isnan(value_of(e, i)))
            object = kb_extend(object, json_pack("{sf}", result->counter_names[i], value_of(e, i)));
    // These are of every repetition's frames together, so they have no spread.
    if (e->aggregate && e->aggregate->is_spread)
        return object;
    return kb_extend(object, json_pack("{so* so*}", "frame_median_seconds",
                                       kb_figure_json(e->frames.median), "frame_p99_seconds",
                                       kb_figure_json(e->frames.p99)));
}

static bool append_entries(json_t *entries, entry e, const char *unit, bool aggregates_only) {
    uint32_t count = kb_is_wrong(e.result) ? 1 : e.result->samples.count;
    bool fine = true;
    for (; e.repetition < count && !(aggregates_only && count > 1); e.repetition++)
        fine &= !json_array_append_new(entries, entry_json(&e, unit));
    for (size_t i = 0; i < sizeof aggregates / sizeof *aggregates && count > 1; i++) {
        e.aggregate = &aggregates[i];
        fine &= !json_array_append_new(entries, entry_json(&e, unit));
    }
    return fine;
}

static json_t *phases_json(const kb_result *result) {
    json_t *phases = json_object();
    size_t length = strlen(KB_PHASE_PREFIX);
    for (int i = 0; i < (int)result->counter_count; i++)
        if (!strncmp(result->counter_names[i], KB_PHASE_PREFIX, length))
            phases = kb_extend(phases, json_pack("{so*}", result->counter_names[i] + length,
                                                 kb_figure_json(kb_summarise(result, i).median)));
    return phases;
}

static json_t *frames_json(const kb_result *result) {
    kb_frame_summary frames = kb_summarise_frames(result);
    if (frames.count == 0)
        return json_object();
    uint64_t kept = frames.count < MOST_FRAME_SAMPLES ? frames.count : MOST_FRAME_SAMPLES;
    json_t *samples = json_array();
    for (uint64_t i = 0; i < kept; i++)
        samples = kb_append(samples, json_real(result->frames.at[i * frames.count / kept]));
    return json_pack("{si sf so* so}", "count", frames.count, "median", frames.median, //
                     "p99", kb_figure_json(frames.p99), "samples", samples);
}

static json_t *case_json(const kb_result *result) {
    const kb_case_key *key = &result->key;
    kb_summary rate = kb_summarise(result, KB_ITEMS_PER_SECOND);
    json_int_t bytes = (json_int_t)fmax(kb_counter_median(result, KB_WORKING_SET_COUNTER), 0);
    json_t *object =
        json_pack("{ss ss si ss* ss* si ss* ss* ss* sI so sf so* so*}", "name", result->name, //
                  "workload", key->workload, "size", key->size,                               //
                  "isa", result->isa_used == KB_ISA_BEST ? NULL : kb_isa_name(result->isa_used),
                  "engine", key->engine,                                                     //
                  "threads", result->threads_used, "variant", key->variant,                  //
                  "variant_note", result->variant_note, "unit", result->unit,                //
                  "items", (json_int_t)result->items,                                        //
                  "checksum", json_sprintf("%016" PRIx64, result->checksum),                 //
                  "items_per_second", rate.median, "spread", kb_figure_json(rate.variation), //
                  KB_WORKING_SET_COUNTER, bytes ? json_integer(bytes) : NULL);
    object = kb_extend(
        object,
        json_pack("{so* so*}",                                                                 //
                  KB_LOAD_COUNTER, kb_figure_json(kb_counter_median(result, KB_LOAD_COUNTER)), //
                  KB_BUILD_COUNTER, kb_figure_json(kb_counter_median(result, KB_BUILD_COUNTER))));
    object = kb_extend(object,
                       json_pack("{ss* ss* ss* ss*}", "mesh", key->mesh, "capture", key->capture, //
                                 "mode", *result->mode ? result->mode : NULL,                     //
                                 "built_with", *result->built_with ? result->built_with : NULL));
    object = kb_extend_unless_empty(object, "phases", phases_json(result));
    return kb_extend_unless_empty(object, "frames", frames_json(result));
}

// kinebench-mini has no JSON library, so the code that it shares writes text.
static json_t *scores_json(const kb_report *report) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    fputc('{', stream);
    kb_write_scores_json(report->scoring, report->machine, stream);
    fputc('}', stream);
    json_t *object = fclose(stream) ? NULL : json_loadb(text, size, 0, NULL);
    free(text);
    return object;
}

// The members that Google Benchmark's own files lack.
static json_t *findings_json(const kb_report *report) {
    const kb_results *results = report->results;
    json_t *cases = json_array();
    for (uint32_t i = 0; i < results->list.count; i++)
        if (results->list.at[i]->samples.count > 0)
            cases = kb_append(cases, case_json(results->list.at[i]));
    json_t *warnings = json_array();
    for (uint32_t i = 0; i < results->warnings.count; i++) {
        const kb_warning *warning = &results->warnings.items[i];
        warnings =
            kb_append(warnings, json_pack("{ss ss}", "kind", warning->kind, "text", warning->text));
    }
    const char *absent = *results->counters_absent ? results->counters_absent : NULL;
    json_t *object = json_pack("{so so ss* sO*}", "cases", cases, "warnings", warnings, //
                               "counters_absent", absent, "sweep", report->sweep);
    return report->scoring ? kb_extend(object, scores_json(report)) : object;
}

static json_t *context_json(const kb_report *report) {
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%FT%T+00:00", gmtime_r(&(time_t){time(NULL)}, &now));
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    double load[3] = {0};
    getloadavg(load, 3);
    json_t *context = json_pack("{ss so* so* s[fff] si}", "date", date,     //
                                "host_name", json_string(host),             //
                                "executable", json_string(kb_program_path), //
                                "load_avg", load[0], load[1], load[2],      //
                                "suite_version", KB_SUITE_VERSION);
    context = kb_extend(context, kb_machine_json(report->machine));
    return report->context ? kb_extend(context, json_incref(report->context)) : context;
}

// Wrong results have a list of their own. Google's compare.py needs a time in every entry of
// "benchmarks", and would show a time of zero as a speed-up.
json_t *kb_report_json(const kb_report *report, bool aggregates_only) {
    json_t *document =
        json_pack("{so s[] s[]}", "context", context_json(report), "benchmarks", "wrong_results");
    for (uint32_t i = 0; document && i < report->results->list.count; i++) {
        entry first = {.result = report->results->list.at[i], .family = i};
        first.frames = kb_summarise_frames(first.result);
        const char *list = kb_is_wrong(first.result) ? "wrong_results" : "benchmarks";
        if (!append_entries(json_object_get(document, list), first,
                            report->time_unit ? report->time_unit : "ns", aggregates_only)) {
            json_decref(document);
            return NULL;
        }
    }
    return kb_extend(document, findings_json(report));
}
