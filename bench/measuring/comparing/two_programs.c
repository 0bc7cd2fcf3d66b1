// Two processes of one program can differ steadily by several percent, since each has its own
// layout of memory. So a case gets many short A/B runs, each with both programs started afresh, and
// each run counts as one sample. The next run goes to the open case that has had the least time,
// and a case is closed when it has a verdict.
#include "common/clock.h"
#include "common/platform/platform.h"
#include "common/progress.h"
#include "measuring/comparing/ab_run.h"
#include "measuring/timing/plan.h"
#include "output/results/results.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_SECONDS 120

// What has been timed of one row.
typedef struct record {
    json_t *opening;                    // NULL unless the case is open
    KB_ARRAY(double) old_times, ratios; // one of each from every A/B run
    uint32_t looks;
    double spent; // seconds, by the wall clock
    double iteration_seconds;
} record;

typedef struct match {
    const kb_options *options;
    kb_comparison *comparison;
    kb_side programs[KB_SIDES];
    record *records; // in the order of the rows
    uint32_t case_count, open_count;
    double seconds;
    kb_error *error;
} match;

static bool start_both(match *m, int first_side) {
    for (int order = 0; order < KB_SIDES; order++) {
        int side = first_side ^ order;
        kb_stop_side(&m->programs[side]);
        if (!kb_start_side(&m->programs[side], m->comparison->paths[side], m->error))
            return false;
    }
    return true;
}

static json_t *workloads_of(const match *m, int side) {
    return json_object_get(m->programs[side].reply, "workloads");
}

static bool has_workload(const match *m, int side, const json_t *name) {
    const json_t *names = workloads_of(m, side);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

// Unless the user says otherwise, "cores" puts both programs on the same CPUs.
static json_t *pin_json(const kb_options *options) {
    const kb_pin *pin = &options->pin;
    bool cores = options->given & KB_OPTION_PIN ? pin->mode == KB_PIN_CORES : kb_can_pin();
    if (pin->mode != KB_PIN_LIST)
        return json_string(cores ? "cores" : "none");
    char list[KB_MAX_THREADS * sizeof "4294967295,"] = "";
    int length = 0;
    for (uint32_t i = 0; i < pin->cpu_count; i++)
        length += snprintf(list + length, sizeof list - length, i ? ",%u" : "%u", pin->cpus[i]);
    return json_string(list);
}

static json_t *opening_json(const kb_options *options, const kb_case_key *key) {
    uint64_t seed = options->given & KB_OPTION_SEED ? options->seed : KB_DEFAULT_SEED;
    json_t *threads =
        key->threads == KB_ALL_THREADS ? json_string("all") : json_sprintf("%u", key->threads);
    return json_pack("{ss so ss so so so}", "open", key->workload,                        //
                     "size", json_sprintf("%u", key->size), "isa", kb_isa_name(key->isa), //
                     "threads", threads, "pin", pin_json(options),                        //
                     "seed", json_sprintf("%llu", (unsigned long long)seed));
}

static bool add_row(match *m, const json_t *workload, const kb_case_key *key) {
    record *r = &m->records[m->comparison->row_count];
    kb_compared_row *row = &m->comparison->rows[m->comparison->row_count++];
    char name[2 * KB_NAME_BYTES];
    kb_name_case(key, name, sizeof name);
    kb_copy_printable(row->name, sizeof row->name, name);
    for (int side = 0; side < KB_SIDES; side++)
        row->sides[side].present = has_workload(m, side, workload);
    if (!row->sides[KB_OLD].present || !row->sides[KB_NEW].present)
        return true;
    r->opening = opening_json(m->options, key);
    if (!r->opening)
        return kb_fail(m->error, "out of memory");
    m->open_count++;
    return true;
}

static kb_list list_or(const kb_list *list, uint32_t fallback) {
    return list->count ? *list : (kb_list){{fallback}, 1};
}

// As in a quick run.
static uint32_t default_size(const char *name) {
    const kb_workload *workload = kb_find_workload(name);
    return workload && workload->long_lead_in ? KB_QUICK_SIZE / 10 : KB_QUICK_SIZE;
}

static bool add_rows(match *m) {
    const kb_options *options = m->options;
    kb_list sizes = list_or(&options->sizes, 0);
    kb_list isas = list_or(&options->isas, KB_ISA_BEST), threads = list_or(&options->threads, 1);
    size_t settings = (size_t)sizes.count * isas.count * threads.count;
    size_t most = 1 + settings * (json_array_size(workloads_of(m, KB_OLD)) +
                                  json_array_size(workloads_of(m, KB_NEW)));
    m->comparison->rows = calloc(most, sizeof *m->comparison->rows);
    m->records = calloc(most, sizeof *m->records);
    if (!m->comparison->rows || !m->records)
        return kb_fail(m->error, "out of memory");
    for (int side = 0; side < KB_SIDES; side++) {
        for (size_t i = 0; i < json_array_size(workloads_of(m, side)); i++) {
            const json_t *workload = json_array_get(workloads_of(m, side), i);
            kb_case_key key = {.workload = json_string_value(workload)};
            bool is_added = side == KB_NEW && has_workload(m, KB_OLD, workload);
            if (!key.workload || is_added || !kb_filter_passes(options, key.workload))
                continue;
            for (size_t j = 0; j < settings; j++) {
                key.size = sizes.values[j / threads.count / isas.count];
                key.size = key.size ? key.size : default_size(key.workload);
                key.isa = isas.values[j / threads.count % isas.count];
                key.threads = threads.values[j % threads.count];
                if (!add_row(m, workload, &key))
                    return false;
            }
        }
    }
    return kb_check_common_rows(m->comparison, options, m->error);
}

static void close_case(match *m, record *r) {
    json_decref(r->opening);
    r->opening = NULL;
    m->open_count--;
}

static void look_at_case(match *m, uint32_t index) {
    record *r = &m->records[index];
    kb_compared_row *row = &m->comparison->rows[index];
    uint32_t count = (uint32_t)r->ratios.count;
    double threshold = m->comparison->threshold;
    row->change = kb_change_at_look(r->ratios.at, count, r->looks++, m->case_count, threshold);
    row->verdict = kb_judge_change(row->change, threshold);
    // Either side's own times drift, so the new figure follows from the old one and the ratio.
    row->sides[KB_OLD].seconds = kb_typical_time(r->old_times.at, count);
    row->sides[KB_NEW].seconds = row->sides[KB_OLD].seconds * (1 + row->change.estimate);
    row->sides[KB_OLD].count = row->sides[KB_NEW].count = count;
    if (row->verdict != KB_CANNOT_TELL)
        close_case(m, r);
}

static bool time_case(match *m, uint32_t index) {
    record *r = &m->records[index];
    kb_compared_row *row = &m->comparison->rows[index];
    kb_ab_run ab_run = {.comparison = m->comparison,
                        .programs = m->programs,
                        .opening = r->opening,
                        .row = row,
                        .first_side = (int)(r->ratios.count % KB_SIDES),
                        .started = kb_wall_seconds(),
                        .iteration_seconds = r->iteration_seconds};
    if (!start_both(m, ab_run.first_side) || !kb_time_ab_run(&ab_run, m->error))
        return false;
    if (kb_row_has_no_figure(row)) {
        row->change = (kb_change){0};
        row->sides[KB_OLD].count = row->sides[KB_NEW].count = 0;
        close_case(m, r);
        return true;
    }
    r->iteration_seconds = ab_run.iteration_seconds;
    r->spent += kb_wall_seconds() - ab_run.started;
    if (KB_APPEND(&kb_heap, r->ratios, &ab_run.ratio, 1) != KB_OK ||
        KB_APPEND(&kb_heap, r->old_times, &ab_run.old_seconds, 1) != KB_OK)
        return kb_fail(m->error, "out of memory");
    if (r->ratios.count == kb_ratios_at_look(r->looks))
        look_at_case(m, index);
    return true;
}

// Until its first look, a case comes before the others and is not held to the time limit. Returns
// the number of rows when no case is left.
static uint32_t next_case(const match *m, bool has_time) {
    const record *next = NULL, *end = m->records + m->comparison->row_count;
    for (const record *r = m->records; r < end; r++) {
        if (!r->opening || (r->looks > 0 && !has_time))
            continue;
        if (!next || ((r->looks > 0) == (next->looks > 0) ? r->spent < next->spent : r->looks == 0))
            next = r;
    }
    return (uint32_t)((next ? next : end) - m->records);
}

static bool time_cases(match *m) {
    m->case_count = m->open_count;
    const uint32_t row_count = m->comparison->row_count;
    const double start = kb_wall_seconds();
    bool fine = true;
    for (uint32_t index = next_case(m, true); fine && index < row_count;) {
        double elapsed = kb_wall_seconds() - start;
        char activity[64];
        snprintf(activity, sizeof activity, "cases without a verdict: %u", m->open_count);
        kb_show_progress(fmin(elapsed / m->seconds, 0.99), -1, activity);
        fine = time_case(m, index);
        index = next_case(m, kb_wall_seconds() - start < m->seconds);
    }
    kb_clear_progress();
    for (uint32_t i = 0; fine && i < row_count; i++)
        if (m->records[i].opening)
            look_at_case(m, i);
    return fine;
}

bool kb_compare_programs(const kb_options *options, kb_comparison *comparison, kb_error *error) {
    match m = {.options = options,
               .comparison = comparison,
               .seconds = options->seconds ? options->seconds : DEFAULT_SECONDS,
               .error = error};
    comparison->of_programs = true;
    bool fine = start_both(&m, KB_OLD);
    if (fine)
        kb_compare_contexts(comparison, m.programs[KB_OLD].reply, m.programs[KB_NEW].reply);
    fine = fine && add_rows(&m) && time_cases(&m) && kb_check_compared_rows(comparison, error);
    for (int side = 0; side < KB_SIDES; side++)
        kb_stop_side(&m.programs[side]);
    for (uint32_t i = 0; m.records && i < comparison->row_count; i++) {
        json_decref(m.records[i].opening);
        KB_FREE_ARRAY(&kb_heap, m.records[i].ratios);
        KB_FREE_ARRAY(&kb_heap, m.records[i].old_times);
    }
    free(m.records);
    return fine;
}
