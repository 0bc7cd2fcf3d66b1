// From the times of a case's parts to its rates.
//
// A part does the same work in every iteration, and a disturbance can only lengthen it. So a low
// quantile of its times estimates what it takes undisturbed. The parts are short, and each needs
// only one quiet moment in the whole run. Their sum is the undisturbed time of an iteration.
#pragma once

#include "scoring/scoring.h"

#define KB_MAX_ITERATIONS 4096 // of one case
#define KB_BLOCKS 5            // that the iterations are divided into, in order
#define KB_NO_BLOCK KB_BLOCKS

// Sorts the values, of which there must be one. Returns the one that `fraction` of them lie below,
// rounded towards the least.
double kb_quantile(double *values, size_t count, double fraction);

// The 1st percentile of a part's seconds, leaving out one block of the iterations or KB_NO_BLOCK.
// To leave one out, the case must have two iterations.
double kb_undisturbed_part(const kb_timed_case *c, uint32_t part, uint32_t left_out);

// Rates are items a second. The typical one is that of the median iteration.
double kb_undisturbed_rate(const kb_timed_case *c, uint32_t left_out);
double kb_typical_rate(const kb_timed_case *c);

// A result file gives each block as a repetition. A case with few iterations has empty ones.
typedef struct kb_repetition {
    uint32_t iterations;
    double seconds; // of the median one
} kb_repetition;

// With KB_NO_BLOCK, of all the iterations.
kb_repetition kb_typical_iteration(const kb_timed_case *c, uint32_t block);
