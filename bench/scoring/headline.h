// The headline: the most bodies whose frame fits KB_FRAME_BUDGET at the 99th percentile. The answer
// is always a size that was run, never one read off a curve.
//
// A frame's time is its undisturbed one, which further iterations can only lower. So a size that
// fits is settled, and one that does not may still come to fit.
#pragma once

#include "scoring/scoring.h"

static inline bool kb_trial_fits(const kb_trial *trial) {
    return trial->p99 <= KB_FRAME_BUDGET;
}

// The largest trial that fits; NULL when none does.
const kb_trial *kb_best_trial(const kb_headline *headline);

// Notes the iteration that the case has just ended, in its latest trial or a new one, and marks
// the long frames.
kb_status kb_update_trial(kb_timed_case *c);

// The size to run next, which may be that of the latest trial. There must be one.
uint32_t kb_next_trial_size(const kb_headline *headline);

// Whether the search must go on even when its time is up: no size fits yet, or the best leaves much
// of the budget unused, and there is more to try.
bool kb_needs_more_trials(const kb_headline *headline);
