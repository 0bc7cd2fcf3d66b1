#include "measuring/sweeps/sweep.h"

#include "common/members.h"
#include "common/options/values.h"
#include "common/text.h"
#include "measuring/sweeps/variant_subject.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INPUT_OPTIONS (KB_OPTION_MESH | KB_OPTION_CAPTURE | KB_OPTION_SCENE)
#define LARGEST_MODEST_SIZE (1U << 21)

static void run_out_of_memory(kb_sweep_run *sweep) {
    if (!sweep->failed)
        kb_describe_error(sweep->error, "out of memory");
    sweep->failed = true;
}

void kb_free_sweep(kb_sweep_run *sweep) {
    for (uint32_t i = 0; i < sweep->points.count; i++)
        json_decref(sweep->points.at[i].row);
    KB_FREE_ARRAY(&kb_heap, sweep->points);
    kb_free_plan(&sweep->plan);
}

bool kb_has_fixed_size(const kb_sweep_run *sweep) {
    return sweep->options->given & INPUT_OPTIONS;
}

uint32_t kb_threads_meant(const kb_sweep_run *sweep, uint32_t threads) {
    if (threads != KB_ALL_THREADS)
        return threads;
    uint32_t cpus[KB_MAX_THREADS];
    uint32_t pinned = kb_plan_pinning(sweep->machine, &sweep->options->pin, cpus);
    uint32_t usable = sweep->machine->usable_threads;
    return pinned && pinned < usable ? pinned : usable;
}

kb_list kb_swept_isas(const kb_sweep_run *sweep) {
    kb_list isas = sweep->options->isas;
    for (kb_isa isa = KB_ISA_SCALAR; !sweep->options->isas.count && isa < KB_ISA_COUNT; isa++)
        if (kb_isa_usable(isa))
            kb_list_add(&isas, isa);
    return isas;
}

bool kb_size_is_modest(const kb_workload *workload, uint64_t size) {
    return size <= LARGEST_MODEST_SIZE &&
           size * workload->bytes_per_size <= kb_available_memory() / 2;
}

static kb_isa isa_meant(kb_isa isa) {
    return isa == KB_ISA_BEST ? kb_best_isa() : isa;
}

static void add_to_title(kb_point *table, const char *words) {
    size_t length = strlen(table->title);
    snprintf(table->title + length, sizeof table->title - length, "%s%.60s", length ? ", " : "",
             words);
}

void kb_begin_table(kb_sweep_run *sweep, const kb_sweep_column *columns, const char *subject,
                    kb_held held) {
    sweep->next = (kb_point){.first = sweep->points.count, .columns = columns};
    kb_point *table = &sweep->next;
    if (held.workload)
        add_to_title(table, held.workload->name);
    if (kb_plan_mesh(&sweep->plan))
        add_to_title(table, sweep->plan.mesh.name);
    if (kb_plan_capture(&sweep->plan))
        add_to_title(table, kb_plan_capture(&sweep->plan)->name);
    if (sweep->guest)
        add_to_title(table, sweep->guest->name);
    if (subject)
        add_to_title(table, subject);
    char words[120];
    snprintf(words, sizeof words, "size %s", kb_count_text(held.size).text);
    if (held.size)
        add_to_title(table, words);
    if (held.workload && sweep->axis->varies != KB_OPTION_ISA)
        add_to_title(table, kb_isa_name(isa_meant(held.isa)));
    uint32_t threads = kb_threads_meant(sweep, held.threads);
    snprintf(words, sizeof words, "%u thread%s", threads, threads == 1 ? "" : "s");
    if (sweep->axis->varies != KB_OPTION_THREADS)
        add_to_title(table, words);
}

// Two tables may show one case. Returns the number of cases when this one is new.
static uint32_t find_case(const kb_plan *plan, const kb_subject *subject, kb_held at) {
    const char *name = (subject->tuned ? subject->tuned : subject->workload)->name;
    uint32_t index = 0;
    for (; index < plan->cases.count; index++) {
        const kb_case *c = &plan->cases.at[index];
        const kb_case_key *key = &c->result->key;
        if (c->asked == subject->workload && !strcmp(key->workload, name) && key->size == at.size &&
            key->isa == at.isa && key->threads == at.threads)
            break;
    }
    return index;
}

json_t *kb_add_point(kb_sweep_run *sweep, const kb_subject *subject, kb_held at) {
    kb_plan *plan = &sweep->plan;
    kb_point point = sweep->next;
    kb_subject guest;
    if (sweep->guest) {
        guest = kb_variant_subject(sweep->guest, subject->workload);
        subject = &guest;
    }
    if (sweep->scene)
        subject = sweep->scene;
    point.case_index = find_case(plan, subject, at);
    if (!sweep->failed && point.case_index == plan->cases.count)
        sweep->failed = !kb_add_case(plan, subject, at.size, at.isa, at.threads, sweep->error);
    if (sweep->failed)
        return NULL;
    const kb_result *result = plan->cases.at[point.case_index].result;
    point.row = json_pack("{ss ss si ss si ss}", "name", result->name,       //
                          "workload", result->key.workload, "size", at.size, //
                          "isa", kb_isa_name(isa_meant(at.isa)),             //
                          "threads", kb_threads_meant(sweep, at.threads), "unit", result->unit);
    if (result->key.mesh)
        kb_set_member(sweep, point.row, "mesh", json_string(result->key.mesh));
    if (result->key.capture)
        kb_set_member(sweep, point.row, "capture", json_string(result->key.capture));
    if (sweep->guest)
        kb_set_member(sweep, point.row, "variant", json_string(sweep->guest->name));
    bool added = KB_APPEND(&kb_heap, sweep->points, &point, 1) == KB_OK;
    if (!added)
        json_decref(point.row);
    if (!added || !point.row)
        run_out_of_memory(sweep);
    return sweep->failed ? NULL : point.row;
}

void kb_note_absence(kb_sweep_run *sweep, const char *sentence) {
    if (sweep->absence_count < KB_MAX_ABSENCES)
        sweep->absences[sweep->absence_count++] = sentence;
}

void kb_set_member(kb_sweep_run *sweep, json_t *row, const char *key, json_t *value) {
    if (json_object_set_new(row, key, value))
        run_out_of_memory(sweep);
}

void kb_set_figure(kb_sweep_run *sweep, json_t *row, const char *key, double value) {
    if (isfinite(value))
        kb_set_member(sweep, row, key, json_real(value));
}

void kb_set_working_set(kb_sweep_run *sweep, const kb_point *point, uint64_t bytes) {
    const kb_result *result = kb_case_of(sweep, point)->result;
    kb_levels levels = kb_find_levels(sweep->machine, kb_threads_meant(sweep, result->key.threads));
    kb_set_member(sweep, point->row, "working_set_bytes", json_integer((json_int_t)bytes));
    if (levels.count > 0)
        kb_set_member(sweep, point->row, "fits_in",
                      json_string(kb_level_name(&levels, kb_level_of(&levels, bytes))));
}

const kb_case *kb_case_of(const kb_sweep_run *sweep, const kb_point *point) {
    return &sweep->plan.cases.at[point->case_index];
}

double kb_rate_of(const kb_sweep_run *sweep, const kb_point *point) {
    const kb_result *result = kb_case_of(sweep, point)->result;
    return result->samples.count ? kb_summarise(result, KB_ITEMS_PER_SECOND).median : NAN;
}

static kb_list held_values(const kb_sweep_run *sweep, kb_option option, kb_list given,
                           uint32_t otherwise) {
    if (sweep->axis->varies == option)
        return (kb_list){{0}, 1};
    return given.count ? given : (kb_list){{otherwise}, 1};
}

static void plan_workload(kb_sweep_run *sweep, const kb_workload *workload) {
    const kb_options *options = sweep->options;
    uint32_t size = sweep->axis->default_size;
    if (size > workload->largest_default_size)
        size = workload->largest_default_size;
    if (options->model.count && workload->parallel_size)
        size = workload->parallel_size;
    if (kb_has_fixed_size(sweep))
        size = sweep->scene ? sweep->scene_size : kb_plan_size(&sweep->plan, workload);
    kb_list sizes = held_values(sweep, KB_OPTION_SIZE, options->sizes, size);
    kb_list isas = held_values(sweep, KB_OPTION_ISA, options->isas, KB_ISA_BEST);
    kb_list threads = held_values(sweep, KB_OPTION_THREADS, options->threads, 1);
    for (uint32_t s = 0; s < sizes.count; s++)
        for (uint32_t i = 0; i < isas.count; i++)
            for (uint32_t t = 0; t < threads.count && !sweep->failed; t++)
                sweep->axis->plan(
                    sweep, (kb_held){workload, sizes.values[s], isas.values[i], threads.values[t]});
}

// A library's tables follow ours, except in a ladder, where it is a row.
static void plan_workload_and_guest(kb_sweep_run *sweep, const kb_workload *workload) {
    plan_workload(sweep, workload);
    if (sweep->axis != &kb_variant_axis)
        sweep->guest = kb_library_variant(&sweep->plan.library, workload);
    if (sweep->guest)
        plan_workload(sweep, workload);
    sweep->guest = NULL;
}

static bool is_chosen(const kb_sweep_run *sweep, const kb_workload *workload) {
    const kb_axis *axis = sweep->axis;
    const char *filter = sweep->options->filter;
    if (!filter && !sweep->options->kernel && !kb_has_fixed_size(sweep)) {
        if (sweep->options->model.count)
            return workload->parallel_size > 0;
        filter = axis->default_filter;
    }
    return kb_plan_takes(&sweep->plan, workload) && kb_library_admits(&sweep->plan, workload) &&
           (!filter || kb_pattern_matches(filter, workload->name)) &&
           (!axis->takes || axis->takes(workload));
}

static bool check_refused_options(const kb_sweep_run *sweep) {
    kb_option refused = sweep->options->given & sweep->axis->refuses;
    if (sweep->axis != &kb_threads_axis)
        refused |= sweep->options->given & KB_OPTION_MODEL;
    return !refused || kb_fail(sweep->error, "%s: does not go with sweep %s",
                               kb_first_option_name(refused), sweep->axis->name);
}

bool kb_check_sweep_input(const kb_sweep_run *sweep) {
    if (!kb_has_fixed_size(sweep))
        return true;
    const kb_axis *axis = sweep->axis;
    const char *option = kb_first_option_name(sweep->options->given & INPUT_OPTIONS);
    return axis == &kb_threads_axis || axis == &kb_isa_axis || axis == &kb_variant_axis ||
           axis == &kb_smt_axis ||
           kb_fail(sweep->error,
                   "%s: goes with sweep threads, isa, smt and variant; a %s has one size", option,
                   option + 2);
}

bool kb_plan_sweep(kb_sweep_run *sweep) {
    const kb_suite *suite = sweep->plan.suite;
    if (!kb_check_filter(suite, sweep->options, sweep->error) || !check_refused_options(sweep))
        return false;
    if (sweep->scene) {
        plan_workload(sweep, sweep->scene->workload);
        return !sweep->failed;
    }
    if (sweep->axis->plan_first)
        sweep->axis->plan_first(sweep);
    if (sweep->failed || !sweep->axis->plan)
        return !sweep->failed;
    bool any = false;
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        if (is_chosen(sweep, suite->workloads[i])) {
            plan_workload_and_guest(sweep, suite->workloads[i]);
            any = true;
        }
    }
    if (!any && sweep->options->kernel)
        return kb_refuse_unused_library(&sweep->plan.library, sweep->error);
    if (!any)
        return kb_fail(sweep->error, "--filter: sweep %s needs %s, and none is chosen",
                       sweep->axis->name, sweep->axis->needs);
    return !sweep->failed;
}

static void set_rate(kb_sweep_run *sweep, const kb_point *point) {
    const kb_result *result = kb_case_of(sweep, point)->result;
    kb_set_figure(sweep, point->row, "items_per_second", kb_rate_of(sweep, point));
    if (result->samples.count > 1)
        kb_set_figure(sweep, point->row, "spread",
                      kb_summarise(result, KB_ITEMS_PER_SECOND).variation);
    kb_set_member(sweep, point->row, "check", json_string(kb_is_wrong(result) ? "WRONG" : "ok"));
    if (kb_is_wrong(result))
        kb_set_member(sweep, point->row, "fault", json_string(result->fault));
}

json_t *kb_conclude_sweep(kb_sweep_run *sweep) {
    json_t *rows = json_array(), *caches = json_array();
    bool fine = true;
    for (const kb_point *point = sweep->points.at; point < sweep->points.at + sweep->points.count;
         point++) {
        set_rate(sweep, point);
        sweep->axis->conclude(sweep, point);
        fine &= !json_array_append(rows, point->row);
    }
    kb_levels levels = kb_find_levels(sweep->machine, 1);
    for (uint32_t i = 0; i < levels.count; i++)
        fine &= !json_array_append_new(caches, json_pack("{ss sI}", "level", //
                                                         kb_level_name(&levels, i), "bytes",
                                                         (json_int_t)levels.bytes[i]));
    json_t *findings =
        json_pack("{ss so so}", "axis", sweep->axis->name, "caches", caches, "rows", rows);
    json_t *absences = json_array();
    for (uint32_t i = 0; i < sweep->absence_count; i++)
        absences = kb_append(absences, json_string(sweep->absences[i]));
    findings = kb_extend_unless_empty(findings, "absent", absences);
    if (fine && !sweep->failed)
        return findings;
    json_decref(findings);
    return NULL;
}
