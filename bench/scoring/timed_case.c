#include "scoring/timed_case.h"

#include "common/clock.h"
#include "scoring/contention.h"

#include <math.h>

// `*state` is set as soon as there is a world to destroy.
static kb_status create_world(const kb_workload *workload, uint32_t size, kb_runtime runtime,
                              void **state) {
    kb_workload_setup setup = {.runtime = runtime, .size = size, .seed = KB_DEFAULT_SEED};
    void *made = NULL;
    KB_TRY(workload->create(&setup, &made));
    *state = made;
    return workload->build ? workload->build(made) : KB_OK;
}

static kb_status expect_scalar_result(kb_timed_case *c, kb_scheduler scheduler, kb_budget *budget) {
    void *state = NULL;
    kb_runtime runtime = {KB_ISA_SCALAR, scheduler, kb_budget_allocator(budget)};
    kb_status status = create_world(c->workload, c->size, runtime, &state);
    if (status == KB_OK)
        status = kb_workload_iterate(c->workload, state, &c->expected);
    if (state)
        c->workload->destroy(state);
    c->checked_against = "scalar";
    return status;
}

static kb_status find_expectation(kb_timed_case *c, const kb_suite *suite, kb_budget *budget) {
    const kb_record *record = kb_find_record(suite->records, c->workload->name, c->size);
    c->checked_against = record ? "recorded" : NULL;
    if (record)
        c->expected = (kb_workload_result){.items = record->items, .checksum = record->checksum};
    return record || c->headline ? KB_OK : expect_scalar_result(c, (kb_scheduler){0}, budget);
}

kb_status kb_start_timed_case(kb_timed_case *c, const kb_suite *suite, kb_budget *budget) {
    c->times.count = c->iterations = 0;
    KB_TRY(KB_RESIZE(&kb_heap, c->parts, c->workload->parts));
    for (uint32_t part = 0; part < c->workload->parts; part++)
        c->parts.at[part].least = c->parts.at[part].second = INFINITY;
    KB_TRY(find_expectation(c, suite, budget));
    kb_runtime runtime = {kb_best_isa(), kb_pool_scheduler(c->setting->pool),
                          kb_budget_allocator(budget)};
    return create_world(c->workload, c->size, runtime, &c->state);
}

void kb_stop_timed_case(kb_timed_case *c) {
    if (c->state)
        c->workload->destroy(c->state);
    c->state = NULL;
}

static void check_output(kb_timed_case *c, const kb_workload_result *output) {
    kb_describe_mismatch(output, &c->expected, c->checked_against, c->fault, sizeof c->fault);
}

static void end_iteration(kb_timed_case *c) {
    if (!c->checked_against) {
        c->expected = c->output;
        c->checked_against = "first";
    }
    check_output(c, &c->output);
    c->iterations++;
}

static void note_contention(kb_timed_case *c, uint32_t part, double contention) {
    double least = c->parts.at[part].least;
    c->parts.at[part].least = fmin(least, contention);
    c->parts.at[part].second = fmin(c->parts.at[part].second, fmax(least, contention));
}

kb_status kb_time_next_part(kb_timed_case *c, bool *was_quiet) {
    const kb_workload *workload = c->workload;
    uint32_t part = kb_next_part(c);
    if (part == 0)
        c->output = (kb_workload_result){0};
    if (workload->prepare)
        KB_TRY(workload->prepare(c->state, part));

    double before = kb_read_contention(c->setting);
    double start = kb_wall_seconds();
    KB_TRY(workload->run(c->state, part));
    double seconds = fmax(kb_wall_seconds() - start, 1e-9); // a coarse clock can read 0
    double contention = fmax(before, kb_read_contention(c->setting));

    note_contention(c, part, contention);
    *was_quiet = kb_is_quiet(c->setting, contention);
    KB_TRY(KB_APPEND(&kb_heap, c->times, &seconds, 1));
    KB_TRY(workload->digest(c->state, part, &c->output));
    if (part + 1 == workload->parts)
        end_iteration(c);
    return KB_OK;
}

kb_status kb_check_against_scalar(kb_timed_case *c, uint32_t size, const kb_workload_result *output,
                                  kb_scheduler scheduler, kb_budget *budget) {
    c->size = size;
    KB_TRY(expect_scalar_result(c, scheduler, budget));
    check_output(c, output);
    return KB_OK;
}
