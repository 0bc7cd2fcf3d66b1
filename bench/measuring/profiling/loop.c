#include "measuring/profiling/loop.h"

#include "common/clock.h"
#include "measuring/profiling/markers.h"
#include "measuring/timing/iteration.h"

static bool measure_part(const kb_fixture *fixture, const kb_case *c, uint32_t part,
                         const kb_control *control, kb_error *error) {
    if (!kb_switch_control(control, true, error))
        return false;
    kb_profile_begin();
    kb_status status = kb_profile_region(c->subject.workload, c->state, part);
    kb_profile_end();
    return kb_switch_control(control, false, error) &&
           kb_check_case_status(fixture, c, status, error);
}

static bool measure_iteration(const kb_fixture *fixture, kb_case *c, const kb_control *control,
                              kb_error *error) {
    const kb_workload *workload = c->subject.workload;
    kb_workload_result output = {0};
    for (uint32_t part = 0; part < workload->parts; part++) {
        kb_status prepared = workload->prepare ? workload->prepare(c->state, part) : KB_OK;
        if (!kb_check_case_status(fixture, c, prepared, error) ||
            !measure_part(fixture, c, part, control, error) ||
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

bool kb_run_loop(kb_fixture *fixture, kb_case *c, kb_loop *loop, kb_error *error) {
    if (!kb_check_case_status(fixture, c, warm_up(fixture, c), error))
        return false;
    double end = loop->iterations ? 0 : kb_wall_seconds() + loop->seconds;
    for (bool more = true; more && !kb_is_wrong(c->result);) {
        if (!measure_iteration(fixture, c, &loop->control, error))
            return false;
        loop->done++;
        more = loop->iterations ? loop->done < loop->iterations : kb_wall_seconds() < end;
    }
    return true;
}
