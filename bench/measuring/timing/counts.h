// The figures of a sample that come from the CPU's counters and from its clock.
#pragma once

#include "measuring/timing/fixture.h"

// Opens the plan's counters in the fixture. Fails only for an event of --event.
bool kb_open_plan_counters(kb_fixture *fixture, kb_error *error);

// Sets what was counted since `before`, over so many iterations, for one item.
void kb_set_counts(kb_result *result, kb_sample *sample, const kb_counters *counters,
                   const kb_counts *before, uint64_t iterations);

// Measures the clock, so call it straight after the sample's work, and with its `seconds` set. It
// also estimates the cycles for one item, unless `counters` count them.
void kb_set_clock(kb_result *result, kb_sample *sample, const kb_counters *counters);
