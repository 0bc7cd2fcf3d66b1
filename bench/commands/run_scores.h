// The run command's use of scoring/: which scores its options ask for, and their cases as results.
#pragma once

#include "commands/run_plan.h"
#include "scoring/scoring.h"

typedef struct kb_run_scores {
    kb_scoring scoring;
    kb_score_request request;
    uint32_t cpus[KB_MAX_THREADS];
} kb_run_scores;

// Plans the scores and the headline, as far as the options allow, or else says why there are none.
// `scores` starts as all zeros. Call kb_free_scoring afterwards, whatever this returns.
bool kb_plan_run_scores(const kb_benchmark_run *r, kb_run_scores *scores);

// Measures them, and adds its warnings to the run's.
bool kb_measure_run_scores(kb_benchmark_run *r, kb_run_scores *scores);

kb_case_key kb_scored_key(const kb_timed_case *c);

// Adds the scored cases to the run's results, after those of the table. One that the table has too
// is left out, unless it was wrong here. After any wrong result, the scores are withdrawn.
bool kb_add_scored_results(kb_benchmark_run *r, kb_scoring *scoring);
