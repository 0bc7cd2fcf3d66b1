// From the rates of the cases to the scores.
#pragma once

#include "scoring/scoring.h"

// Fills in each setting's figures, or `absence`.
void kb_compute_scores(kb_scoring *scoring);

// The reference machine's rate for the case's work on one thread; 0 when it has none.
double kb_reference_rate_of(const kb_timed_case *c);
