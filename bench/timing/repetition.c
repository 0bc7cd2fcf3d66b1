#include "timing/measure.h"

#include "timing/clock.h"
#include "timing/iteration.h"
#include "timing/shim.h"

// Under a time limit, a first iteration this many times as long as a sample is kept as one. What a
// warm-up would remove is small beside it, and there may be no time for another.
#define LONG_ITERATION 4

// Warming a world that other cases have pushed out of the caches, and timing its index build, may
// each take this share of a sample's time.
#define SIDE_SHARE 0.2

typedef struct trial {
    kb_case *c;
    kb_status status;
    kb_stopwatch stopwatch;
    kb_timing timing;
} trial;

static bool iterate(void *context, uint64_t index, double *seconds) {
    trial *t = context;
    if (index == 0)
        t->stopwatch = (kb_stopwatch){0};
    double before = t->stopwatch.wall;
    t->status = kb_iterate_and_check(t->c, &t->stopwatch);
    *seconds = t->stopwatch.wall - before;
    return t->status == KB_OK && !kb_is_wrong(t->c->result);
}

static bool build(void *context, uint64_t index, double *seconds) {
    (void)index;
    trial *t = context;
    double start = kb_wall_seconds();
    t->status = t->c->subject.workload->build(t->c->state);
    *seconds = kb_wall_seconds() - start;
    return t->status == KB_OK;
}

// False when the case cannot go on: `status` says why, or else its result is wrong.
static bool run_trial(trial *t, kb_iteration_fn *fn, uint64_t iterations, double min_seconds) {
    if (kb_time_iterations(&(kb_timing_request){fn, t, iterations, min_seconds}, &t->timing))
        return true;
    if (t->status == KB_OK && !kb_is_wrong(t->c->result))
        t->status = KB_OUT_OF_MEMORY;
    return false;
}

static bool warm_up(trial *t, kb_pace *pace) {
    double start = kb_wall_seconds();
    bool fine = run_trial(t, iterate, 1, 0);
    pace->iteration_seconds = kb_wall_seconds() - start;
    pace->timed_seconds = t->timing.seconds;
    return fine;
}

// Leaves the sample's iterations in `t`.
static bool time_sample(trial *t, const kb_method *method, kb_pace *pace, bool is_new) {
    if (is_new) {
        if (!warm_up(t, pace))
            return false;
        if (method->time_limit > 0 &&
            pace->iteration_seconds > LONG_ITERATION * method->sample_seconds) {
            pace->iterations = 1;
            return true;
        }
        pace->setup_seconds += pace->iteration_seconds;
        if (method->warmup_seconds > 0 && !run_trial(t, iterate, 0, method->warmup_seconds))
            return false;
    }
    if (pace->iteration_seconds < SIDE_SHARE * method->sample_seconds && !warm_up(t, pace))
        return false;
    // The library counts only timed work, and the checks can take longer than that.
    double min_seconds = method->min_seconds > 0 ? method->min_seconds
                                                 : method->sample_seconds * pace->timed_seconds /
                                                       pace->iteration_seconds;
    if (!run_trial(t, iterate, method->iterations ? method->iterations : pace->iterations,
                   min_seconds))
        return false;
    pace->iterations = t->timing.iterations;
    return true;
}

static void set_phases(const trial *t, kb_sample *sample) {
    const kb_subject *subject = &t->c->subject;
    for (uint32_t i = 0; i < subject->phase_count; i++) {
        char name[sizeof *t->c->result->counter_names];
        snprintf(name, sizeof name, KB_PHASE_PREFIX "%s", subject->phases[i]);
        uint64_t frames = sample->iterations * (subject->workload->parts / subject->phase_count);
        kb_set_counter(t->c->result, sample, name, t->stopwatch.phases[i] / (double)frames);
    }
}

kb_status kb_measure_repetition(kb_rig *rig, kb_case *c, const kb_method *method, kb_pace *pace) {
    bool is_new = !c->state;
    double start = kb_wall_seconds();
    trial t = {.c = c, .status = kb_create_world(rig, c)};
    if (t.status != KB_OK)
        return t.status;
    if (is_new)
        pace->setup_seconds = kb_wall_seconds() - start;

    // The build comes first, so that the iterations check the index that it made.
    kb_sample sample = {0};
    if (c->subject.workload->build) {
        if (!run_trial(&t, build, 0, SIDE_SHARE * method->sample_seconds / 2))
            return t.status;
        kb_set_counter(c->result, &sample, KB_BUILD_COUNTER, t.timing.seconds);
    }
    if (!time_sample(&t, method, pace, is_new))
        return t.status;
    sample.iterations = t.timing.iterations;
    sample.seconds = t.timing.seconds;
    sample.cpu_seconds = t.stopwatch.cpu / (double)sample.iterations;
    set_phases(&t, &sample);
    return kb_add_sample(c->result, &sample) ? KB_OK : KB_OUT_OF_MEMORY;
}
