#include "measuring/timing/iteration.h"

#include "common/clock.h"
#include "common/workers.h"

#include <string.h>

typedef struct timed_case {
    kb_case *c;
    kb_stopwatch *stopwatch;
} timed_case;

static kb_status time_part(void *context, uint32_t part) {
    const timed_case *timed = context;
    kb_case *c = timed->c;
    kb_stopwatch *stopwatch = timed->stopwatch;
    const kb_workload *workload = c->subject.workload;
    c->phase_clock = (kb_phase_clock){0};
    kb_wake_workers(&c->pool);
    // The CPU clock and the counters take system calls, which stay out of the wall clock's
    // interval.
    double cpu_start = kb_cpu_seconds();
    if (stopwatch->counters)
        kb_switch_counters(stopwatch->counters, true);
    double start = kb_wall_seconds();
    kb_status status = workload->run(c->state, part);
    double seconds = kb_wall_seconds() - start;
    if (stopwatch->counters)
        kb_switch_counters(stopwatch->counters, false);
    stopwatch->cpu += kb_cpu_seconds() - cpu_start;
    stopwatch->wall += seconds;
    for (kb_phase phase = 0; phase < KB_PHASE_COUNT; phase++)
        stopwatch->phases[phase] += c->phase_clock.seconds[phase];
    if (workload->frames && stopwatch->logs_frames && !kb_add_frame(c->result, seconds))
        return KB_OUT_OF_MEMORY;
    return status;
}

kb_status kb_iterate(kb_case *c, kb_stopwatch *stopwatch, kb_workload_result *output) {
    return kb_workload_iterate_through(c->subject.workload, c->state, time_part,
                                       &(timed_case){c, stopwatch}, output);
}

void kb_check_output(kb_case *c, const kb_workload_result *found) {
    char fault[sizeof c->result->fault];
    if (kb_describe_mismatch(found, &c->expected, c->result->checked_against, fault, sizeof fault))
        kb_mark_wrong(c->result, "%s", fault);
}

kb_status kb_iterate_and_check(kb_case *c, kb_stopwatch *stopwatch) {
    kb_workload_result output;
    kb_status status = kb_iterate(c, stopwatch, &output);
    if (status == KB_OK)
        kb_check_output(c, &output);
    return status;
}

kb_status kb_compute_scalar_result(kb_fixture *fixture, const kb_case *c,
                                   kb_workload_result *scalar_result) {
    kb_result setting = {.key = c->result->key, .isa_used = KB_ISA_SCALAR}; // and no pool
    kb_case scalar = {.subject = c->subject, .result = &setting};
    if (c->subject.tuned)
        scalar.subject = (kb_subject){.workload = c->subject.tuned};
    kb_status status = kb_create_world(fixture, &scalar);
    if (status == KB_OK)
        status = kb_iterate(&scalar, &(kb_stopwatch){0}, scalar_result);
    kb_destroy_world(&scalar);
    return status;
}

void kb_set_expectation(kb_case *c, const kb_workload_result *expected, const char *source) {
    c->expected = *expected;
    c->result->items = expected->items;
    c->result->checksum = expected->checksum;
    c->result->checked_against = source;
    if (expected->fault)
        kb_mark_wrong(c->result, "in the scalar code, %s", expected->fault);
}

const kb_record *kb_case_record(const kb_plan *plan, const kb_case *c) {
    if (plan->seed != KB_DEFAULT_SEED || kb_plan_mesh(plan) || kb_plan_capture(plan))
        return NULL;
    return kb_find_record(plan->suite->records, c->result->key.workload, c->result->key.size);
}

bool kb_same_work(const kb_case *a, const kb_case *b) {
    return a->result->key.size == b->result->key.size &&
           !strcmp(a->result->key.workload, b->result->key.workload);
}

kb_status kb_find_expectation(kb_fixture *fixture, kb_case *c) {
    if (c->result->checked_against)
        return KB_OK;
    kb_plan *plan = fixture->plan;
    const kb_record *record = kb_case_record(plan, c);
    kb_workload_result expected = {0};
    kb_status status = KB_OK;
    if (record)
        expected = (kb_workload_result){.items = record->items, .checksum = record->checksum};
    else
        status = kb_compute_scalar_result(fixture, c, &expected);
    for (uint32_t i = 0; i < plan->cases.count && status == KB_OK; i++)
        if (kb_same_work(&plan->cases.at[i], c))
            kb_set_expectation(&plan->cases.at[i], &expected, record ? "recorded" : "scalar");
    return status;
}
