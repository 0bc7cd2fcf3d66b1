// The measuring loop. docs/method.md gives its rules.
#pragma once

#include "measuring/timing/fixture.h"
#include "measuring/timing/settings.h"

// Fills in the plan's results and their warnings. A wrong result is no failure: it is marked, and
// the rest go on.
bool kb_measure(kb_fixture *fixture, const kb_method *method, kb_error *error);

// What earlier repetitions of a case have shown about its cost.
typedef struct kb_calibration {
    uint64_t iterations;      // of a repetition; 0 until the first has been timed
    double iteration_seconds; // by the wall clock, untimed work included
    double timed_seconds;     // the timed part of that
    double setup_seconds;     // to create the world and warm it
    bool frames_are_cold;     // the result has only those of a first iteration
} kb_calibration;

// Whether a new world's first iteration is a sample, or only a warm-up.
bool kb_first_iteration_counts(const kb_method *method, double seconds, double system_seconds);

// Adds one sample to the case's result, or marks it wrong. Creates the world if it has to.
kb_status kb_measure_repetition(kb_fixture *fixture, kb_case *c, const kb_method *method,
                                kb_calibration *calibration);
