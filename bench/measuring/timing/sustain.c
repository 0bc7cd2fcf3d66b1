#include "measuring/timing/sustain.h"

#include "common/clock.h"
#include "common/progress.h"
#include "measuring/timing/counts.h"
#include "measuring/timing/iteration.h"

#include <math.h>

#define MOST_INTERVALS 30
#define SHORTEST_INTERVAL 0.5 // seconds

typedef struct sustained {
    kb_fixture *fixture;
    kb_case *c;
    kb_energy_meter *meter;
    double start, seconds;
} sustained;

// The meter also runs through the untimed work between frames, so a frame is charged the interval's
// mean power for its own time.
static void set_energy(const sustained *s, kb_sample *sample, double watts) {
    kb_set_counter(s->c->result, sample, KB_WATTS_COUNTER, watts);
    kb_set_counter(s->c->result, sample, KB_JOULES_COUNTER,
                   watts * sample->seconds / s->c->subject.workload->parts);
}

static kb_status run_interval(const sustained *s, double end) {
    kb_result *result = s->c->result;
    kb_stopwatch stopwatch = {0};
    kb_sample sample = {0};
    double began = kb_wall_seconds(), elapsed = 0, joules = 0;
    while (elapsed < end) {
        KB_TRY(kb_iterate_and_check(s->c, &stopwatch));
        if (kb_is_wrong(result))
            return KB_OK;
        sample.iterations++;
        joules += kb_take_joules(s->meter);
        elapsed = kb_wall_seconds() - s->start;
        kb_show_progress(fmin(1, elapsed / s->seconds), s->seconds - elapsed, result->name);
    }
    sample.seconds = stopwatch.wall / (double)sample.iterations;
    kb_set_clock(result, &sample, &s->fixture->counters);
    sample.cpu_seconds = stopwatch.cpu / (double)sample.iterations;
    kb_set_counter(result, &sample, KB_ELAPSED_COUNTER, elapsed);
    set_energy(s, &sample, joules / (s->start + elapsed - began));
    return kb_add_sample(result, &sample) ? KB_OK : KB_OUT_OF_MEMORY;
}

static kb_status run_intervals(sustained *s) {
    KB_TRY(kb_find_expectation(s->fixture, s->c));
    KB_TRY(kb_create_world(s->fixture, s->c));
    KB_TRY(kb_iterate_and_check(s->c, &(kb_stopwatch){0}));
    kb_take_joules(s->meter);
    s->start = kb_wall_seconds();
    double length = fmax(SHORTEST_INTERVAL, s->seconds / MOST_INTERVALS);
    for (double elapsed = 0; elapsed < s->seconds && !kb_is_wrong(s->c->result);) {
        KB_TRY(run_interval(s, fmin(s->seconds, (floor(elapsed / length) + 1) * length)));
        elapsed = kb_wall_seconds() - s->start;
    }
    return KB_OK;
}

bool kb_sustain(kb_fixture *fixture, kb_case *c, double seconds, kb_energy_meter *meter,
                kb_error *error) {
    kb_usage usage = kb_read_usage("", fixture->machine);
    kb_status status = run_intervals(&(sustained){fixture, c, meter, .seconds = seconds});
    kb_clear_progress();
    kb_warnings *warnings = &fixture->plan->results.warnings;
    kb_warn_of_build(warnings, &kb_this_build);
    kb_warn_of_governor(warnings, "", fixture->machine);
    kb_warn_of_usage(warnings, "", fixture->machine, &usage);
    return kb_check_case_status(fixture, c, status, error);
}
