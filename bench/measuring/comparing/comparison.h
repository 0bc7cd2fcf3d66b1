// An old and a new side, case by case: from two result files, or from two programs run in turn.
#pragma once

#include "common/options/options.h"
#include "measuring/comparing/change.h"
#include "measuring/comparing/result_file.h"

#define KB_MAX_DIFFERENCES 16
#define KB_MAX_COMPARED_SCORES 16

enum {
    KB_OLD,
    KB_NEW,
    KB_SIDES
};

// One side of one row.
typedef struct kb_figure {
    bool present;
    char fault[200];   // empty unless the result is wrong
    char checksum[17]; // empty when unknown
    double items;      // of one iteration; 0 when unknown
    double seconds;    // for one item
    uint32_t count;    // of the times behind that; 0 when there is no figure
} kb_figure;

typedef struct kb_compared_row {
    char name[KB_NAME_BYTES];
    kb_figure sides[KB_SIDES];
    kb_change change; // this and the verdict mean something only when kb_row_has_change
    kb_verdict verdict;
    const char *not_compared; // why two suites may not do the same work here; otherwise NULL
} kb_compared_row;

typedef struct kb_file_score {
    double value;
    double low, high; // 0 without an interval
} kb_file_score;

typedef struct kb_compared_score {
    char name[32]; // "one thread"
    kb_file_score sides[KB_SIDES];
} kb_compared_score;

// A fact about the machine or the build on which the sides disagree.
typedef struct kb_difference {
    const char *key;
    bool of_machine;
    char values[KB_SIDES][512];
} kb_difference;

typedef struct kb_comparison {
    const char *paths[KB_SIDES];
    bool of_programs;
    double threshold;      // 0.05 is 5%
    kb_compared_row *rows; // release with free
    uint32_t row_count;
    kb_difference differences[KB_MAX_DIFFERENCES];
    uint32_t difference_count;
    double suites[KB_SIDES]; // each suite_version, or 0
    kb_compared_score scores[KB_MAX_COMPARED_SCORES];
    uint32_t score_count;
    const char *scores_absent; // why none are compared, if a side has some
} kb_comparison;

// Each fills in a comparison that has only its paths and its threshold.
bool kb_compare_files(const kb_options *options, kb_comparison *comparison, kb_error *error);
bool kb_compare_programs(const kb_options *options, kb_comparison *comparison, kb_error *error);

// Notes the suites, and lists the differences between two contexts.
void kb_compare_contexts(kb_comparison *comparison, const json_t *old_context,
                         const json_t *new_context);

// Of two whole result files. Call it after kb_compare_contexts.
void kb_compare_scores(kb_comparison *comparison, const json_t *old_root, const json_t *new_root);

static inline bool kb_suites_differ(const kb_comparison *comparison) {
    return comparison->suites[KB_OLD] != comparison->suites[KB_NEW];
}

// Between two suites, a name may stand for other work. This sets the row's `not_compared` unless
// both sides give the same answer and count the same items.
void kb_check_same_work(const kb_comparison *comparison, kb_compared_row *row);

// Fails when the suites differ and that left no row to compare.
bool kb_check_compared_rows(const kb_comparison *comparison, kb_error *error);

// Fails unless some row is on both sides.
bool kb_check_common_rows(const kb_comparison *comparison, const kb_options *options,
                          kb_error *error);

// Copies as many whole characters as fit, with '?' for those that would steer a terminal.
void kb_copy_printable(char *copy, size_t size, const char *text);

bool kb_row_has_change(const kb_compared_row *row);
bool kb_row_has_checksums(const kb_compared_row *row);
bool kb_checksum_changed(const kb_compared_row *row);

// The verdict's name, or why there is none: "slower", "missing in old".
const char *kb_row_outcome(const kb_compared_row *row);
double kb_confidence_of(const kb_comparison *comparison);

typedef struct kb_tally {
    uint32_t verdicts[KB_VERDICT_COUNT];
    uint32_t wrong[KB_SIDES], missing[KB_SIDES];
    uint32_t changed_checksums, uncompared_checksums;
    uint32_t compared, not_compared;
    double mean_change; // of the compared rows: the geometric mean of their ratios, less 1
} kb_tally;

kb_tally kb_tally_rows(const kb_comparison *comparison);
