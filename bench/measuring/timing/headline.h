// The headline: the most bodies whose frame fits KB_FRAME_BUDGET at the 99th percentile. The answer
// is always a size that was run, never one read off a curve.
#pragma once

#include "measuring/timing/fixture.h"
#include "output/results/score.h"

typedef struct kb_search_method {
    uint32_t frames; // that a size must run, to fit
    double seconds;  // after which no further size is started
} kb_search_method;

// The size to try after the headline's trials, of which there must be one; 0 when they settle it.
uint32_t kb_next_trial_size(const kb_headline *headline);

// Searches with the workload, ISA and threads of `like`, a measured case whose rate gives the first
// guess. The answer is checked against the scalar code; a mismatch marks `like` wrong, and leaves
// no trials.
bool kb_find_headline(kb_fixture *fixture, kb_case *like, const kb_search_method *method,
                      kb_headline *headline, kb_error *error);
