// A case's iterations in a steady loop. Only the parts' `run` lies in the measured region:
// restoring the state and checking the output do not.
#pragma once

#include "measuring/profiling/control.h"
#include "measuring/timing/fixture.h"

typedef struct kb_loop {
    uint32_t iterations; // when not 0, exactly this many, whatever the clock says
    uint32_t seconds;    // otherwise, whole iterations until this long has passed
    bool measures;       // the region is timed and counted, and gives the result one sample
    kb_control control;
    // These are filled in.
    uint64_t done;                     // iterations
    double timed_seconds, cpu_seconds; // of them all, if it measures
} kb_loop;

// Creates the case's world and warms it with one unmeasured iteration, then loops. A wrong output
// marks the case's result and ends the loop; that is not an error.
bool kb_run_loop(kb_fixture *fixture, kb_case *c, kb_loop *loop, kb_error *error);
