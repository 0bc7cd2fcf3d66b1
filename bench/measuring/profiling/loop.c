#include "measuring/profiling/loop.h"

#include "common/clock.h"
#include "measuring/timing/counts.h"
#include "measuring/timing/iteration.h"
#include "workloads/markers.h"

static kb_status run_region(const kb_case *c, uint32_t part) {
    kb_profile_begin();
    kb_status status = kb_profile_region(c->subject.workload, c->state, part);
    kb_profile_end();
    return status;
}

static kb_status measure_region(const kb_fixture *fixture, const kb_case *c, uint32_t part,
                                kb_loop *loop) {
    double cpu_start = kb_cpu_seconds();
    kb_switch_counters(&fixture->counters, true);
    double start = kb_wall_seconds();
    kb_status status = run_region(c, part);
    loop->timed_seconds += kb_wall_seconds() - start;
    kb_switch_counters(&fixture->counters, false);
    loop->cpu_seconds += kb_cpu_seconds() - cpu_start;
    return status;
}

static bool measure_part(const kb_fixture *fixture, const kb_case *c, uint32_t part, kb_loop *loop,
                         kb_error *error) {
    if (!kb_switch_control(&loop->control, true, error))
        return false;
    kb_status status =
        loop->measures ? measure_region(fixture, c, part, loop) : run_region(c, part);
    return kb_switch_control(&loop->control, false, error) &&
           kb_check_case_status(fixture, c, status, error);
}

static bool measure_iteration(const kb_fixture *fixture, kb_case *c, kb_loop *loop,
                              kb_error *error) {
    const kb_workload *workload = c->subject.workload;
    kb_workload_result output = {0};
    for (uint32_t part = 0; part < workload->parts; part++) {
        kb_status prepared = workload->prepare ? workload->prepare(c->state, part) : KB_OK;
        if (!kb_check_case_status(fixture, c, prepared, error) ||
            !measure_part(fixture, c, part, loop, error) ||
            !kb_check_case_status(fixture, c, workload->digest(c->state, part, &output), error))
            return false;
    }
    kb_check_output(c, &output);
    return true;
}

static kb_status warm_up(kb_fixture *fixture, kb_case *c) {
    kb_workload_result output = {0};
    kb_status status = kb_find_expectation(fixture, c);
    if (status == KB_OK)
        status = kb_create_watched_world(fixture, c, kb_case_scheduler(fixture, c),
                                         (kb_observer){0}, &c->state);
    if (status == KB_OK)
        status = kb_workload_iterate(c->subject.workload, c->state, &output);
    if (status == KB_OK)
        kb_check_output(c, &output);
    return status;
}

static bool add_sample(const kb_fixture *fixture, kb_result *result, const kb_loop *loop,
                       const kb_counts *before) {
    kb_sample sample = {.iterations = loop->done,
                        .seconds = loop->timed_seconds / (double)loop->done,
                        .cpu_seconds = loop->cpu_seconds / (double)loop->done};
    kb_set_clock(result, &sample, &fixture->counters);
    kb_set_counts(result, &sample, &fixture->counters, before, loop->done);
    kb_results *results = &fixture->plan->results;
    snprintf(results->counters_absent, sizeof results->counters_absent, "%s",
             fixture->counters.absence);
    return kb_add_sample(result, &sample);
}

bool kb_run_loop(kb_fixture *fixture, kb_case *c, kb_loop *loop, kb_error *error) {
    if (!kb_check_case_status(fixture, c, warm_up(fixture, c), error))
        return false;
    kb_counts before = kb_read_counters(&fixture->counters);
    double end = loop->iterations ? 0 : kb_wall_seconds() + loop->seconds;
    for (bool more = true; more && !kb_is_wrong(c->result);) {
        if (!measure_iteration(fixture, c, loop, error))
            return false;
        loop->done++;
        more = loop->iterations ? loop->done < loop->iterations : kb_wall_seconds() < end;
    }
    return !loop->measures || kb_is_wrong(c->result) ||
           add_sample(fixture, c->result, loop, &before) || kb_fail(error, "out of memory");
}
