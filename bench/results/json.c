// Google Benchmark's file format. Its own reporters write as they go, which is too early to take a
// figure back when a later repetition turns out wrong, and they can write a bare NaN.
#include "results/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct aggregate {
    const char *name;
    size_t field; // in kb_summary
    bool is_ratio;
} aggregate;

static const aggregate aggregates[] = {
    {"mean", offsetof(kb_summary, mean), false},
    {"median", offsetof(kb_summary, median), false},
    {"stddev", offsetof(kb_summary, deviation), false},
    {"cv", offsetof(kb_summary, variation), true},
};

// One entry of the file: a repetition, or an aggregate of them all.
typedef struct entry {
    const kb_result *result;
    uint32_t family;
    uint32_t repetition;
    const aggregate *aggregate;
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

// Moves the members of `more` into `object`. Returns it, or NULL after any failure.
static json_t *extend(json_t *object, json_t *more) {
    if (!json_object_update_new(object, more))
        return object;
    json_decref(object);
    return NULL;
}

static json_t *identity_json(const entry *e) {
    const kb_result *result = e->result;
    json_t *object = json_pack("{ss++ si si ss ss si si}", "name", result->name,
                               e->aggregate ? "_" : "", e->aggregate ? e->aggregate->name : "",
                               "family_index", e->family, "per_family_instance_index", 0, //
                               "run_name", result->name,                                  //
                               "run_type", e->aggregate ? "aggregate" : "iteration",      //
                               "repetitions", result->sample_count, "threads", 1);
    if (!e->aggregate)
        return extend(object, json_pack("{si}", "repetition_index", e->repetition));
    return extend(object,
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
        return extend(identity_json(e),
                      json_pack("{sb ss}", "error_occurred", true, "error_message", result->fault));
    double scale = e->aggregate && e->aggregate->is_ratio ? 1 : units_in_a_second(unit);
    uint64_t iterations =
        e->aggregate ? result->sample_count : result->samples[e->repetition].iterations;
    json_t *object = extend(identity_json(e),
                            json_pack("{sI sf sf ss sf so}", "iterations", (json_int_t)iterations,
                                      "real_time", value_of(e, KB_SECONDS) * scale,         //
                                      "cpu_time", value_of(e, KB_CPU_SECONDS) * scale,      //
                                      "time_unit", unit,                                    //
                                      "items_per_second", value_of(e, KB_ITEMS_PER_SECOND), //
                                      "label", label_json(result)));
    for (int i = 0; i < (int)result->counter_count; i++)
        object = extend(object, json_pack("{sf}", result->counter_names[i], value_of(e, i)));
    return object;
}

static bool append_entries(json_t *entries, entry e, const char *unit, bool aggregates_only) {
    uint32_t count = kb_is_wrong(e.result) ? 1 : e.result->sample_count;
    bool fine = true;
    for (; e.repetition < count && !(aggregates_only && count > 1); e.repetition++)
        fine &= !json_array_append_new(entries, entry_json(&e, unit));
    for (size_t i = 0; i < sizeof aggregates / sizeof *aggregates && count > 1; i++) {
        e.aggregate = &aggregates[i];
        fine &= !json_array_append_new(entries, entry_json(&e, unit));
    }
    return fine;
}

static json_t *context_json(const kb_report *report) {
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%FT%T+00:00", gmtime_r(&(time_t){time(NULL)}, &now));
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    double load[3] = {0};
    getloadavg(load, 3);
    json_t *context = json_pack("{ss so* so* s[fff] si}", "date", date,             //
                                "host_name", json_string(host),                     //
                                "executable", json_string(program_invocation_name), //
                                "load_avg", load[0], load[1], load[2],              //
                                "suite_version", KB_SUITE_VERSION);
    context = extend(context, kb_machine_json(report->machine));
    return report->context ? extend(context, json_incref(report->context)) : context;
}

// Wrong results have a list of their own. Google's compare.py needs a time in every entry of
// "benchmarks", and would show a time of zero as a speed-up.
json_t *kb_report_json(const kb_report *report, bool aggregates_only) {
    json_t *document =
        json_pack("{so s[] s[]}", "context", context_json(report), "benchmarks", "wrong_results");
    for (uint32_t i = 0; document && i < report->results->count; i++) {
        entry first = {.result = report->results->items[i], .family = i};
        const char *list = kb_is_wrong(first.result) ? "wrong_results" : "benchmarks";
        if (!append_entries(json_object_get(document, list), first,
                            report->time_unit ? report->time_unit : "ns", aggregates_only)) {
            json_decref(document);
            return NULL;
        }
    }
    return report->sweep ? extend(document, json_pack("{sO}", "sweep", report->sweep)) : document;
}
