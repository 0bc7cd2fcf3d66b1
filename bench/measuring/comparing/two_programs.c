// Two programs are compared in rounds. A round starts both afresh, so that the result does not
// depend on one layout of memory, and gives each open case one A/B run. After rounds 4, 8, 16 and
// 32, and when the time is up, each case is tested, and those with a verdict are closed.
//
// Each test of each case can give a false verdict, so the risk is divided among them all (the
// Bonferroni correction).
#include "common/clock.h"
#include "common/platform/platform.h"
#include "common/progress.h"
#include "measuring/comparing/ab_run.h"
#include "measuring/timing/plan.h"
#include "output/results/results.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_SECONDS 30
#define FIRST_LOOK 4
#define LAST_EARLY_LOOK 32
#define LOOKS 5
#define MAX_ROUNDS 200 // an A/B run lasts the total time divided by this

// What has been timed of one row.
typedef struct record {
    json_t *opening;            // NULL unless the case is open
    double *old_times, *ratios; // one allocation
    uint32_t count;
    double iteration_seconds;
} record;

typedef struct match {
    const kb_options *options;
    kb_comparison *comparison;
    kb_side programs[KB_SIDES];
    record *records; // in the order of the rows
    uint32_t open_count;
    double seconds;
    double risk; // of one look at one case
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
    const size_t most = (size_t)MAX_ROUNDS * KB_MAX_AB_PAIRS;
    r->ratios = malloc(2 * most * sizeof *r->ratios);
    r->opening = opening_json(m->options, key);
    if (!r->ratios || !r->opening)
        return kb_fail(m->error, "out of memory");
    r->old_times = r->ratios + most;
    m->open_count++;
    return true;
}

static kb_list list_or(const kb_list *list, uint32_t fallback) {
    return list->count ? *list : (kb_list){{fallback}, 1};
}

static bool add_rows(match *m) {
    const kb_options *options = m->options;
    kb_list sizes = list_or(&options->sizes, KB_QUICK_SIZE);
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

static bool time_case(match *m, uint32_t index, int first_side) {
    record *r = &m->records[index];
    kb_ab_run ab_run = {.comparison = m->comparison,
                        .programs = m->programs,
                        .opening = r->opening,
                        .row = &m->comparison->rows[index],
                        .first_side = first_side,
                        .least_pairs = (kb_least_ratios(m->risk) + FIRST_LOOK - 1) / FIRST_LOOK,
                        .seconds = m->seconds / MAX_ROUNDS,
                        .iteration_seconds = r->iteration_seconds};
    if (!kb_time_ab_run(&ab_run, m->error))
        return false;
    r->iteration_seconds = ab_run.iteration_seconds;
    for (uint32_t i = 0; i < ab_run.pair_count; i++, r->count++) {
        r->old_times[r->count] = ab_run.times[KB_OLD][i];
        r->ratios[r->count] = ab_run.times[KB_NEW][i] / ab_run.times[KB_OLD][i];
    }
    if (kb_row_is_wrong(ab_run.row) || ab_run.row->not_compared) {
        ab_run.row->change = (kb_change){0};
        ab_run.row->sides[KB_OLD].count = ab_run.row->sides[KB_NEW].count = 0;
        close_case(m, r);
    }
    return true;
}

static void look_at_case(match *m, uint32_t index) {
    record *r = &m->records[index];
    kb_compared_row *row = &m->comparison->rows[index];
    row->change = kb_paired_change(r->ratios, r->count, m->risk);
    row->verdict = kb_judge_change(row->change, m->comparison->threshold);
    // Either side's own times drift, so the new figure follows from the old one and the ratio.
    row->sides[KB_OLD].seconds = kb_typical_time(r->old_times, r->count);
    row->sides[KB_NEW].seconds = row->sides[KB_OLD].seconds * (1 + row->change.estimate);
    row->sides[KB_OLD].count = row->sides[KB_NEW].count = r->count;
    if (row->verdict != KB_CANNOT_TELL)
        close_case(m, r);
}

static bool play_round(match *m, uint32_t round, double end) {
    int first_side = (int)(round % KB_SIDES);
    char activity[64];
    snprintf(activity, sizeof activity, "round %u, cases without a verdict: %u", round,
             m->open_count);
    kb_show_progress(fmin(1 - (end - kb_wall_seconds()) / m->seconds, 0.99), -1, activity);
    bool fine = start_both(m, first_side);
    for (uint32_t i = 0; fine && i < m->comparison->row_count; i++)
        fine = !m->records[i].opening || time_case(m, i, first_side);
    kb_clear_progress();
    return fine;
}

static bool play_rounds(match *m) {
    m->risk = (1 - KB_PROGRAM_CONFIDENCE) / (LOOKS * m->open_count);
    double end = kb_wall_seconds() + m->seconds;
    bool is_last = false;
    for (uint32_t round = 1; m->open_count > 0 && !is_last; round++) {
        if (!play_round(m, round, end))
            return false;
        is_last = round >= FIRST_LOOK && (round == MAX_ROUNDS || kb_wall_seconds() > end);
        bool is_look = round >= FIRST_LOOK && round <= LAST_EARLY_LOOK && !(round & (round - 1));
        for (uint32_t i = 0; i < m->comparison->row_count; i++)
            if (m->records[i].opening && (is_look || is_last))
                look_at_case(m, i);
    }
    return true;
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
    fine = fine && add_rows(&m) && play_rounds(&m) && kb_check_compared_rows(comparison, error);
    for (int side = 0; side < KB_SIDES; side++)
        kb_stop_side(&m.programs[side]);
    for (uint32_t i = 0; m.records && i < comparison->row_count; i++) {
        json_decref(m.records[i].opening);
        free(m.records[i].ratios);
    }
    free(m.records);
    return fine;
}
