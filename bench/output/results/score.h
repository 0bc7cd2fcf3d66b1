// The scores and the headline. docs/method.md gives their rules.
#pragma once

#include "output/results/results.h"

#define KB_REFERENCE_SCORE 1000
#define KB_MAX_FAMILIES 8
#define KB_FRAME_BUDGET 0.0167 // seconds
#define KB_MAX_TRIALS 16

// datasets/reference.json, compiled in.
extern const char kb_reference_text[];

// `low` and `high` bound the 95% interval. They are 0 when a case had only one repetition.
typedef struct kb_estimate {
    double value, low, high;
} kb_estimate;

typedef struct kb_score {
    kb_estimate whole; // its value is 0 when there is no score
    kb_estimate families[KB_MAX_FAMILIES];
} kb_score;

typedef struct kb_scores {
    char absence[200]; // a sentence on why there are none; empty when there are
    char reference[160];
    char families[KB_MAX_FAMILIES][24];
    uint32_t family_count;
    kb_score one_thread, all_threads;
    kb_score core_kinds[KB_MAX_CORE_KINDS]; // on one thread, by the machine's kinds
} kb_scores;

// A workload that counts towards the scores.
typedef struct kb_scored_work {
    const char *workload;
    kb_list sizes; // ascending
} kb_scored_work;

// `reference` has the form of datasets/reference.json.
void kb_compute_scores(kb_scores *scores, const kb_results *results, const kb_scored_work *work,
                       uint32_t work_count, json_t *reference);

// One size that the search for the headline ran.
typedef struct kb_trial {
    uint32_t bodies;
    bool fits;
    kb_frame_summary frames;
} kb_trial;

typedef struct kb_headline {
    uint32_t threads;
    kb_trial trials[KB_MAX_TRIALS];
    uint32_t trial_count;
} kb_headline;

// What a run concludes from its cases.
typedef struct kb_conclusion {
    kb_scores scores;
    kb_headline headlines[2]; // for one thread and for all
    uint32_t headline_count;
} kb_conclusion;

// The largest trial that fits; NULL when none does.
const kb_trial *kb_best_trial(const kb_headline *headline);

// "scores" or "scores_absent", and "headline"; NULL when memory runs out.
json_t *kb_conclusion_json(const kb_conclusion *conclusion, const kb_machine *machine);
void kb_print_conclusion(const kb_conclusion *conclusion, const kb_machine *machine, FILE *stream);
