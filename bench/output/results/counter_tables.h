// What the counters and the measured clock say of each case, for people.
#pragma once

#include "output/results/results.h"

// One line, with the range of the cases' clocks; nothing when none was measured.
void kb_print_clock(const kb_results *results, FILE *stream);

// Cycles and misses for one item, then the top-down shares and the events of --event, if any.
void kb_print_counters(const kb_results *results, const kb_machine *machine, FILE *stream);
