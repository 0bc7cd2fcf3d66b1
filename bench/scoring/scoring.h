// Measures the scores and the headline, for both kinebench and kinebench-mini, so it needs only
// libc. docs/method.md gives the rules.
//
//     plan.c        which cases run on which threads
//     sampling.c    which case runs next
//     timed_case.c  timing and checking the parts of one case
//     estimator.c   from those times to a rate
//     scores.c      from the rates to the scores and their intervals
//     headline.c    the search for the largest frame that fits
#pragma once

#include "common/array.h"
#include "common/host/hardware.h"
#include "workloads/suite.h"

#include <stdio.h>

#define KB_REFERENCE_SCORE 1000
#define KB_SCORING_SECONDS 165 // of a run that is promised to take at most 3 minutes
#define KB_FRAME_BUDGET 0.0167 // seconds
#define KB_MAX_FAMILIES 8
#define KB_MAX_TRIALS 16

typedef struct kb_reference_rate {
    const char *workload;
    uint32_t size;
    double rate; // undisturbed, on one thread
} kb_reference_rate;

// datasets/reference.json, compiled in.
extern const struct kb_reference {
    int suite_version;
    const char *machine;
    const kb_reference_rate *rates; // ends with one whose `workload` is NULL
} kb_reference;

typedef struct kb_score_request {
    const kb_suite *suite;
    const kb_machine *machine;
    // Thread counts to score, with 0 for all. With none: 1, 2, 4, 8, 16 and all, as far as the
    // machine has them, and one thread on each kind of core.
    const uint32_t *threads;
    uint32_t thread_count;
    const uint32_t *cpus; // to pin the workers to, in turn
    uint32_t cpu_count;
    bool leaves_out_kinds;
    bool headline_only;
    size_t memory; // bytes that the worlds may take
    double seconds;
    uint32_t iterations; // when not 0, each case does this many, whatever the clock says
} kb_score_request;

// `low` and `high` bound the 95% interval. They are 0 when a case had only one iteration.
typedef struct kb_estimate {
    double value, low, high;
} kb_estimate;

// The threads that one score is measured on.
typedef struct kb_setting {
    uint32_t threads;
    bool is_all;        // they are all that may run
    uint32_t core_kind; // when not 0, the thread is bound to that kind of core; 1 is the fastest
    kb_pool *pool;      // while its cases run
    kb_scheduler awake; // the pool's, with as many `workers` as can run at once
    double least_contention;

    kb_estimate score, families[KB_MAX_FAMILIES];
    double typical_score;
    double disturbed; // the fraction of the scored work that never ran in a quiet moment
} kb_setting;

// One size that the search for a headline ran. Times are seconds.
typedef struct kb_trial {
    uint32_t bodies, iterations, frames;
    double median, p99; // of the frames' undisturbed times
    double typical_p99; // of every time
    kb_workload_result output;
} kb_trial;

typedef struct kb_headline {
    uint32_t threads;
    kb_trial trials[KB_MAX_TRIALS];
    uint32_t trial_count;
} kb_headline;

// What the sampler knows of one part.
typedef struct kb_part_record {
    double least, second; // the two least readings of contention that it has run under
    bool is_long_frame;   // of a headline: it is among those that decide the 99th percentile
} kb_part_record;

typedef struct kb_timed_case {
    const kb_workload *workload;
    uint32_t size;
    kb_setting *setting;
    kb_headline *headline; // when set, the case runs its trials, and counts in no score
    char fault[200];       // empty unless a result was wrong
    kb_workload_result expected;
    const char *checked_against; // "recorded", "scalar" or, for a trial, "first"

    // The seconds of each part, iteration after iteration. The first `iterations` are whole and
    // checked, and only they give figures.
    KB_ARRAY(double) times;
    uint32_t iterations;
    KB_ARRAY(kb_part_record) parts;
    double spent; // seconds, untimed work included

    double last_visit; // when it ended

    void *state;
    kb_workload_result output; // so far, of the iteration that is not yet whole
} kb_timed_case;

// Starts as all zeros, and must stay where it is.
typedef struct kb_scoring {
    KB_ARRAY(kb_setting) settings; // the kinds of core, and then by ascending threads
    KB_ARRAY(kb_timed_case) cases;
    kb_headline headlines[2]; // for one thread and for all; one that did not run has no trials
    char families[KB_MAX_FAMILIES][24];
    uint32_t family_count;
    const char *absence; // a sentence on why there are no scores; NULL when there are
} kb_scoring;

#define KB_INCOMPLETE_RUN "This run leaves out some of the scored cases."

// The headline is of the scored workload that has frames and is meant to grow.
static inline bool kb_gives_headline(const kb_workload *workload) {
    return workload->frames && workload->parallel_size;
}

// Fills in the settings and the cases, and runs nothing.
bool kb_plan_scoring(kb_scoring *scoring, const kb_score_request *request, kb_error *error);

// Fails, naming the case, unless each of a planned scoring fits in `memory` bytes on its own.
bool kb_scoring_fits(const kb_scoring *scoring, size_t memory, kb_error *error);

// Runs a planned scoring. A wrong result is no failure: its case is marked, and there is no score.
bool kb_measure_scores(kb_scoring *scoring, const kb_score_request *request, kb_error *error);

// Takes back the scores and the headlines, after a wrong result here or elsewhere in the run.
void kb_withdraw_scores(kb_scoring *scoring);

void kb_free_scoring(kb_scoring *scoring);

// "overlap.pairs/size:10000/isa:best/threads:all"
typedef struct kb_case_name {
    char text[96];
} kb_case_name;
kb_case_name kb_name_timed_case(const kb_timed_case *c);

static inline bool kb_has_figures(const kb_timed_case *c) {
    return !c->headline && !c->fault[0] && c->iterations > 0;
}
