// One case, repeated without a pause, to show what heat and power limits do to it over time.
#pragma once

#include "common/machine/energy.h"
#include "measuring/timing/fixture.h"

// Counters of a sustained case's samples, each of which is one interval of the run.
#define KB_ELAPSED_COUNTER "elapsed_seconds" // at the interval's end
#define KB_WATTS_COUNTER "watts"
#define KB_JOULES_COUNTER "joules_per_frame"

// Runs whole iterations until `seconds` have passed, and fills in the case's result and the plan's
// warnings. A wrong output marks the result and ends the run; that is not an error.
bool kb_sustain(kb_fixture *fixture, kb_case *c, double seconds, kb_energy_meter *meter,
                kb_error *error);
