// A case's iterations in a steady loop. Only the parts' `run` lies in the measured region:
// restoring the state and checking the output do not.
#pragma once

#include "measuring/profiling/control.h"
#include "measuring/timing/fixture.h"

typedef struct kb_loop {
    uint32_t iterations; // when not 0, exactly this many, and the loop reads no clock
    uint32_t seconds;    // otherwise, whole iterations until this long has passed
    kb_control control;
    uint64_t done; // iterations, filled in
} kb_loop;

// Creates the case's world and warms it with one unmeasured iteration, then loops. A wrong output
// marks the case's result and ends the loop; that is not an error.
bool kb_run_loop(kb_fixture *fixture, kb_case *c, kb_loop *loop, kb_error *error);
