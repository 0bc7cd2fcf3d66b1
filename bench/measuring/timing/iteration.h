// One iteration of a case, and the check that follows it.
#pragma once

#include "measuring/timing/fixture.h"

// Seconds spent in the parts' `run`. An iteration adds to them.
typedef struct kb_stopwatch {
    double wall, cpu;
    double phases[KB_PHASE_COUNT];
    const kb_counters *counters; // are switched on for each `run`; may be NULL
    bool logs_frames;            // in the case's result, for a workload that has them
} kb_stopwatch;

// The world must exist.
kb_status kb_iterate(kb_case *c, kb_stopwatch *stopwatch, kb_workload_result *output);

// The same. An output that is not the expected one marks the case's result wrong.
kb_status kb_iterate_and_check(kb_case *c, kb_stopwatch *stopwatch);

// Runs the scalar code on one thread, in a world of its own, on the work of `c`.
kb_status kb_compute_scalar_result(kb_fixture *fixture, const kb_case *c,
                                   kb_workload_result *scalar_result);

// Marks the case's result wrong unless `found` is what `c` expects.
void kb_check_output(kb_case *c, const kb_workload_result *found);

// `source` is "recorded" or "scalar".
void kb_set_expectation(kb_case *c, const kb_workload_result *expected, const char *source);

// The recorded result of the case's work; NULL when there is none.
const kb_record *kb_case_record(const kb_plan *plan, const kb_case *c);

// Gives `c`, and every case of the same work, its expected output: the recorded one, or else the
// scalar code's. Does nothing when it has one.
kb_status kb_find_expectation(kb_fixture *fixture, kb_case *c);

bool kb_same_work(const kb_case *a, const kb_case *b);
