#include "measuring/timing/measure.h"

#include "common/clock.h"
#include "measuring/timing/counts.h"
#include "measuring/timing/iteration.h"
#include "measuring/timing/shim.h"

#include <math.h>

// Under a time limit, a first iteration this many times as long as a sample is kept as one, since
// there may be no time for another. But not if the system took this fraction of it: in a virtual
// machine, page faults can make a short iteration that long.
#define LONG_ITERATION 4
#define SYSTEM_FRACTION 0.1

// Warming a world that other cases have pushed out of the caches, and timing its index build, may
// each take this fraction of a sample's time.
#define OVERHEAD_FRACTION 0.2

// Counters are read over iterations of their own, this many times fewer than a sample's. Switching
// them on for every worker would disturb the timing of a short part.
#define TIMED_PER_COUNTED 8

typedef struct repetition {
    kb_fixture *fixture;
    kb_case *c;
    size_t other_bytes;      // that other worlds hold
    uint32_t earlier_frames; // of the result's earlier repetitions
    bool counting;
    kb_counts counts; // when the iterations began
    kb_status status;
    kb_stopwatch stopwatch;
    kb_timing timing;
} repetition;

static void start_afresh(repetition *r) {
    const kb_counters *counters = r->counting ? &r->fixture->counters : NULL;
    r->stopwatch = (kb_stopwatch){.counters = counters, .logs_frames = true};
    r->c->result->frames.count = r->earlier_frames;
    r->fixture->budget.peak = r->fixture->budget.used;
    if (counters)
        r->counts = kb_read_counters(counters);
}

static bool iterate(void *context, uint64_t index, double *seconds) {
    repetition *r = context;
    if (index == 0)
        start_afresh(r);
    double before = r->stopwatch.wall;
    r->status = kb_iterate_and_check(r->c, &r->stopwatch);
    *seconds = r->stopwatch.wall - before;
    return r->status == KB_OK && !kb_is_wrong(r->c->result);
}

static bool build(void *context, uint64_t index, double *seconds) {
    (void)index;
    repetition *r = context;
    double start = kb_wall_seconds();
    r->status = r->c->subject.workload->build(r->c->state);
    *seconds = kb_wall_seconds() - start;
    return r->status == KB_OK;
}

// False when the case cannot go on: `status` says why, or else its result is wrong.
static bool time_iterations(repetition *r, kb_iteration_fn *fn, uint64_t iterations,
                            double min_seconds) {
    if (kb_time_iterations(&(kb_timing_request){fn, r, iterations, min_seconds}, &r->timing))
        return true;
    if (r->status == KB_OK && !kb_is_wrong(r->c->result))
        r->status = KB_OUT_OF_MEMORY;
    return false;
}

static bool warm_up(repetition *r, kb_calibration *calibration) {
    double start = kb_wall_seconds();
    bool fine = time_iterations(r, iterate, 1, 0);
    calibration->iteration_seconds = kb_wall_seconds() - start;
    calibration->timed_seconds = r->timing.seconds;
    return fine;
}

static bool is_long(const kb_method *method, const kb_calibration *calibration) {
    return calibration->iteration_seconds > method->sample_seconds;
}

bool kb_first_iteration_counts(const kb_method *method, double seconds, double system_seconds) {
    return method->time_limit > 0 && seconds > LONG_ITERATION * method->sample_seconds &&
           system_seconds < SYSTEM_FRACTION * seconds;
}

// Leaves the sample's iterations in `t`.
static bool time_sample(repetition *r, const kb_method *method, kb_calibration *calibration,
                        bool is_new) {
    if (is_new) {
        double before = kb_system_seconds();
        if (!warm_up(r, calibration))
            return false;
        if (kb_first_iteration_counts(method, calibration->iteration_seconds,
                                      kb_system_seconds() - before)) {
            calibration->iterations = 1;
            calibration->frames_are_cold = r->earlier_frames == 0;
            return true;
        }
        calibration->setup_seconds += calibration->iteration_seconds;
        if (method->warmup_seconds > 0 && !time_iterations(r, iterate, 0, method->warmup_seconds))
            return false;
    }
    if (method->sample_seconds > 0)
        kb_warm_pool(r->fixture, r->c);
    r->counting &= is_long(method, calibration);
    if (calibration->iteration_seconds < OVERHEAD_FRACTION * method->sample_seconds &&
        !warm_up(r, calibration))
        return false;
    // The library counts only timed work, and the checks can take longer than that.
    double min_seconds =
        method->min_seconds > 0
            ? method->min_seconds
            : method->sample_seconds * calibration->timed_seconds / calibration->iteration_seconds;
    if (!time_iterations(r, iterate,
                         method->iterations ? method->iterations : calibration->iterations,
                         min_seconds))
        return false;
    calibration->iterations = r->timing.iterations;
    return true;
}

static void set_phases(const repetition *r, kb_sample *sample) {
    kb_result *result = r->c->result;
    double frames = (double)sample->iterations * r->c->subject.workload->parts;
    for (kb_phase phase = 0; phase < KB_PHASE_COUNT; phase++) {
        char name[sizeof *result->counter_names];
        snprintf(name, sizeof name, KB_PHASE_PREFIX "%s", kb_phase_name(phase));
        if (r->stopwatch.phases[phase] > 0)
            kb_set_counter(result, sample, name, r->stopwatch.phases[phase] / frames);
    }
}

static void note_set_up_times(const kb_case *c, kb_sample *sample) {
    double load = 0, built = 0;
    c->subject.get_set_up_times(c->state, &load, &built);
    kb_set_counter(c->result, sample, KB_LOAD_COUNTER, load);
    kb_set_counter(c->result, sample, KB_BUILD_COUNTER, built);
}

static void set_working_set(const repetition *r, kb_sample *sample) {
    size_t bytes = r->fixture->budget.peak - r->other_bytes + r->c->input_bytes;
    kb_set_counter(r->c->result, sample, KB_WORKING_SET_COUNTER, bytes ? (double)bytes : NAN);
}

// A long iteration was counted while it was timed. False when the case cannot go on.
static bool count_events(repetition *r, kb_sample *sample) {
    uint64_t iterations = sample->iterations;
    if (!r->counting) {
        iterations = 1 + (iterations - 1) / TIMED_PER_COUNTED;
        r->counting = true;
        r->earlier_frames = r->c->result->frames.count;
        if (!time_iterations(r, iterate, iterations, 0))
            return false;
        r->c->result->frames.count = r->earlier_frames;
    }
    kb_set_counts(r->c->result, sample, &r->fixture->counters, &r->counts, iterations);
    return true;
}

kb_status kb_measure_repetition(kb_fixture *fixture, kb_case *c, const kb_method *method,
                                kb_calibration *calibration) {
    bool is_new = !c->state;
    double start = kb_wall_seconds();
    repetition r = {.fixture = fixture,
                    .c = c,
                    .other_bytes = fixture->budget.used - (is_new ? 0 : c->bytes),
                    .earlier_frames = calibration->frames_are_cold ? 0 : c->result->frames.count,
                    .counting = fixture->counters.events != 0};
    calibration->frames_are_cold = false;
    r.status = kb_create_world(fixture, c);
    if (r.status != KB_OK)
        return r.status;
    if (is_new)
        calibration->setup_seconds = kb_wall_seconds() - start;

    // The build comes first, so that the iterations check the index that it made.
    kb_sample sample = {0};
    if (c->subject.workload->build) {
        if (!time_iterations(&r, build, 0, OVERHEAD_FRACTION * method->sample_seconds / 2))
            return r.status;
        kb_set_counter(c->result, &sample, KB_BUILD_COUNTER, r.timing.seconds);
    }
    if (c->subject.get_set_up_times)
        note_set_up_times(c, &sample);
    if (!time_sample(&r, method, calibration, is_new))
        return r.status;
    sample.iterations = r.timing.iterations;
    sample.seconds = r.timing.seconds;
    sample.cpu_seconds = r.stopwatch.cpu / (double)sample.iterations;
    kb_set_clock(c->result, &sample, &fixture->counters);
    set_working_set(&r, &sample);
    if (c->subject.workload->frames) {
        set_phases(&r, &sample);
        c->result->has_percentile = method->percentiles;
    }
    if (fixture->counters.events && !count_events(&r, &sample))
        return r.status;
    c->bytes = fixture->budget.used - r.other_bytes;
    return kb_add_sample(c->result, &sample) ? KB_OK : KB_OUT_OF_MEMORY;
}
