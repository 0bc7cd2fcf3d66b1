#include "scoring/scoring.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DOUBLED_THREADS 16

static uint32_t count_all_threads(const kb_score_request *request) {
    uint32_t usable = request->machine->usable_threads;
    return request->cpu_count && request->cpu_count < usable ? request->cpu_count : usable;
}

// On a machine of one CPU, "all" and "1" are two settings, since their cases differ in size.
static void add_threads(kb_scoring *scoring, uint32_t threads, uint32_t all) {
    kb_setting setting = {.threads = threads ? threads : all,
                          .is_all = threads == 0 || (threads == all && all > 1)};
    for (size_t i = 0; i < scoring->settings.count; i++) {
        const kb_setting *other = &scoring->settings.at[i];
        if (!other->core_kind && other->threads == setting.threads &&
            other->is_all == setting.is_all)
            return;
    }
    KB_PUSH(scoring->settings) = setting;
}

static void add_core_kinds(kb_scoring *scoring, const kb_machine *machine) {
    for (uint32_t kind = 0; kind < machine->kind_count; kind++)
        if (kb_find_cpu_of_kind(machine, kind))
            KB_PUSH(scoring->settings) = (kb_setting){.threads = 1, .core_kind = kind + 1};
    if (scoring->settings.count == 1)
        scoring->settings.count = 0;
}

static int compare_threads(const void *first, const void *second) {
    const kb_setting *a = first;
    const kb_setting *b = second;
    return a->threads != b->threads ? (int)a->threads - (int)b->threads : a->is_all - b->is_all;
}

static void add_settings(kb_scoring *scoring, const kb_score_request *request) {
    uint32_t all = count_all_threads(request);
    if (request->thread_count) {
        for (uint32_t i = 0; i < request->thread_count; i++)
            add_threads(scoring, request->threads[i], all);
        qsort(scoring->settings.at, scoring->settings.count, sizeof(kb_setting), compare_threads);
        return;
    }
    if (!request->leaves_out_kinds && !request->headline_only)
        add_core_kinds(scoring, request->machine);
    for (uint32_t threads = 1; threads <= MOST_DOUBLED_THREADS && threads <= all; threads *= 2)
        add_threads(scoring, threads, all);
    add_threads(scoring, 0, all);
}

static void add_family(kb_scoring *scoring, const kb_workload *workload) {
    char name[sizeof *scoring->families];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(workload->name, "."), workload->name);
    for (uint32_t i = 0; i < scoring->family_count; i++)
        if (!strcmp(name, scoring->families[i]))
            return;
    if (scoring->family_count < KB_MAX_FAMILIES)
        memcpy(scoring->families[scoring->family_count++], name, sizeof name);
}

static void add_scored_cases(kb_scoring *scoring, const kb_suite *suite, kb_setting *setting) {
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        const kb_workload *workload = suite->workloads[i];
        bool is_parallel = setting->is_all || setting->threads > 1;
        uint32_t size = is_parallel ? workload->parallel_size : workload->score_size;
        if (!size)
            continue;
        add_family(scoring, workload);
        KB_PUSH(scoring->cases) =
            (kb_timed_case){.workload = workload, .size = size, .setting = setting};
    }
}

static void add_headline(kb_scoring *scoring, const kb_suite *suite, kb_setting *setting) {
    bool is_wanted = !setting->core_kind && (setting->is_all || setting->threads == 1);
    if (!is_wanted || scoring->headlines[0].threads == setting->threads)
        return;
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        const kb_workload *workload = suite->workloads[i];
        if (!kb_gives_headline(workload))
            continue;
        kb_headline *headline = &scoring->headlines[setting->is_all];
        headline->threads = setting->threads;
        KB_PUSH(scoring->cases) = (kb_timed_case){.workload = workload,
                                                  .size = workload->score_size,
                                                  .setting = setting,
                                                  .headline = headline};
        return;
    }
}

bool kb_plan_scoring(kb_scoring *scoring, const kb_score_request *request, kb_error *error) {
    size_t most_settings = KB_MAX_CORE_KINDS + MOST_DOUBLED_THREADS + request->thread_count;
    if (KB_RESERVE(&kb_heap, scoring->settings, most_settings) != KB_OK)
        return kb_fail(error, "out of memory");
    add_settings(scoring, request);
    size_t most_cases = scoring->settings.count * (request->suite->workload_count + 1);
    if (KB_RESERVE(&kb_heap, scoring->cases, most_cases) != KB_OK)
        return kb_fail(error, "out of memory");
    for (size_t i = 0; i < scoring->settings.count; i++) {
        if (!request->headline_only)
            add_scored_cases(scoring, request->suite, &scoring->settings.at[i]);
        add_headline(scoring, request->suite, &scoring->settings.at[i]);
    }
    return true;
}

void kb_free_scoring(kb_scoring *scoring) {
    for (size_t i = 0; i < scoring->cases.count; i++) {
        KB_FREE_ARRAY(&kb_heap, scoring->cases.at[i].times);
        KB_FREE_ARRAY(&kb_heap, scoring->cases.at[i].parts);
    }
    KB_FREE_ARRAY(&kb_heap, scoring->cases);
    KB_FREE_ARRAY(&kb_heap, scoring->settings);
    *scoring = (kb_scoring){0};
}

kb_case_name kb_name_timed_case(const kb_timed_case *c) {
    char threads[32] = "all";
    if (c->setting->core_kind)
        snprintf(threads, sizeof threads, "1/core:%u", c->setting->core_kind);
    else if (!c->setting->is_all)
        snprintf(threads, sizeof threads, "%u", c->setting->threads);
    kb_case_name name;
    snprintf(name.text, sizeof name.text, "%s/size:%u/isa:best/threads:%s", c->workload->name,
             c->size, threads);
    return name;
}
