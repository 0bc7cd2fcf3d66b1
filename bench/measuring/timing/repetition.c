#include "measuring/timing/measure.h"

#include "common/clock.h"
#include "measuring/timing/iteration.h"
#include "measuring/timing/shim.h"

#include <math.h>

// Under a time limit, a first iteration this many times as long as a sample is kept as one, since
// there may be no time for another. But not if the system took this share of it: in a virtual
// machine, page faults can make a short iteration that long.
#define LONG_ITERATION 4
#define SYSTEM_SHARE 0.1

// Warming a world that other cases have pushed out of the caches, and timing its index build, may
// each take this share of a sample's time.
#define SIDE_SHARE 0.2

// Counters are read over iterations of their own, this many times fewer than a sample's. Switching
// them on for every worker would disturb the timing of a short part.
#define TIMED_PER_COUNTED 8

typedef struct trial {
    kb_rig *rig;
    kb_case *c;
    size_t other_bytes;      // that other worlds hold
    uint32_t earlier_frames; // of the result's earlier repetitions
    bool counting;
    kb_counts counts; // when the iterations began
    kb_status status;
    kb_stopwatch stopwatch;
    kb_timing timing;
} trial;

static void start_afresh(trial *t) {
    const kb_counters *counters = t->counting ? &t->rig->counters : NULL;
    t->stopwatch = (kb_stopwatch){.counters = counters, .logs_frames = true};
    t->c->result->frames.count = t->earlier_frames;
    t->rig->budget.peak = t->rig->budget.used;
    if (counters)
        t->counts = kb_read_counters(counters);
}

static bool iterate(void *context, uint64_t index, double *seconds) {
    trial *t = context;
    if (index == 0)
        start_afresh(t);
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

static bool is_long(const kb_method *method, const kb_pace *pace) {
    return pace->iteration_seconds > method->sample_seconds;
}

bool kb_first_iteration_counts(const kb_method *method, double seconds, double system_seconds) {
    return method->time_limit > 0 && seconds > LONG_ITERATION * method->sample_seconds &&
           system_seconds < SYSTEM_SHARE * seconds;
}

// Leaves the sample's iterations in `t`.
static bool time_sample(trial *t, const kb_method *method, kb_pace *pace, bool is_new) {
    if (is_new) {
        double before = kb_system_seconds();
        if (!warm_up(t, pace))
            return false;
        if (kb_first_iteration_counts(method, pace->iteration_seconds,
                                      kb_system_seconds() - before)) {
            pace->iterations = 1;
            pace->frames_are_cold = t->earlier_frames == 0;
            return true;
        }
        pace->setup_seconds += pace->iteration_seconds;
        if (method->warmup_seconds > 0 && !run_trial(t, iterate, 0, method->warmup_seconds))
            return false;
    }
    if (method->sample_seconds > 0)
        kb_warm_pool(t->rig, t->c);
    t->counting &= is_long(method, pace);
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
    kb_result *result = t->c->result;
    double frames = (double)sample->iterations * t->c->subject.workload->parts;
    for (kb_phase phase = 0; phase < KB_PHASE_COUNT; phase++) {
        char name[sizeof *result->counter_names];
        snprintf(name, sizeof name, KB_PHASE_PREFIX "%s", kb_phase_name(phase));
        if (t->stopwatch.phases[phase] > 0)
            kb_set_counter(result, sample, name, t->stopwatch.phases[phase] / frames);
    }
}

static void note_set_up_times(const kb_case *c, kb_sample *sample) {
    double load = 0, built = 0;
    c->subject.get_set_up_times(c->state, &load, &built);
    kb_set_counter(c->result, sample, KB_LOAD_COUNTER, load);
    kb_set_counter(c->result, sample, KB_BUILD_COUNTER, built);
}

static void set_working_set(const trial *t, kb_sample *sample) {
    size_t bytes = t->rig->budget.peak - t->other_bytes + t->c->input_bytes;
    kb_set_counter(t->c->result, sample, KB_WORKING_SET_COUNTER, bytes ? (double)bytes : NAN);
}

static void set_events(const trial *t, uint64_t iterations, kb_sample *sample) {
    kb_result *result = t->c->result;
    kb_counts now = kb_read_counters(&t->rig->counters);
    double totals[KB_EVENT_COUNT];
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++) {
        char name[sizeof *result->counter_names];
        snprintf(name, sizeof name, "%s" KB_EVENT_SUFFIX, kb_event_name(event));
        totals[event] = result->items ? kb_count_between(&t->counts, &now, event) : NAN;
        if (t->rig->counters.events >> event & 1)
            kb_set_counter(result, sample, name,
                           totals[event] / ((double)iterations * (double)result->items));
    }
    if (t->rig->counters.events >> KB_EVENT_INSTRUCTIONS & 1)
        kb_set_counter(result, sample, KB_IPC_COUNTER,
                       totals[KB_EVENT_INSTRUCTIONS] / totals[KB_EVENT_CYCLES]);
}

// A long iteration was counted while it was timed. False when the case cannot go on.
static bool count_events(trial *t, kb_sample *sample) {
    uint64_t iterations = sample->iterations;
    if (!t->counting) {
        iterations = 1 + (iterations - 1) / TIMED_PER_COUNTED;
        t->counting = true;
        t->earlier_frames = t->c->result->frames.count;
        if (!run_trial(t, iterate, iterations, 0))
            return false;
        t->c->result->frames.count = t->earlier_frames;
    }
    set_events(t, iterations, sample);
    return true;
}

kb_status kb_measure_repetition(kb_rig *rig, kb_case *c, const kb_method *method, kb_pace *pace) {
    bool is_new = !c->state;
    double start = kb_wall_seconds();
    trial t = {.rig = rig,
               .c = c,
               .other_bytes = rig->budget.used - (is_new ? 0 : c->bytes),
               .earlier_frames = pace->frames_are_cold ? 0 : c->result->frames.count,
               .counting = rig->counters.events != 0};
    pace->frames_are_cold = false;
    t.status = kb_create_world(rig, c);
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
    if (c->subject.get_set_up_times)
        note_set_up_times(c, &sample);
    if (!time_sample(&t, method, pace, is_new))
        return t.status;
    sample.iterations = t.timing.iterations;
    sample.seconds = t.timing.seconds;
    sample.cpu_seconds = t.stopwatch.cpu / (double)sample.iterations;
    set_working_set(&t, &sample);
    if (c->subject.workload->frames) {
        set_phases(&t, &sample);
        c->result->has_percentile = method->percentiles;
    }
    if (rig->counters.events && !count_events(&t, &sample))
        return t.status;
    c->bytes = rig->budget.used - t.other_bytes;
    return kb_add_sample(c->result, &sample) ? KB_OK : KB_OUT_OF_MEMORY;
}
