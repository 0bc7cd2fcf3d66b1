// An A/B run times one case on two programs that were just started, the old side and the new, which
// take turns. It gives one ratio of their times.
#pragma once

#include "measuring/comparing/comparison.h"
#include "measuring/comparing/protocol.h"

typedef struct kb_ab_run {
    const kb_comparison *comparison;
    kb_side *programs;        // the old and the new
    json_t *opening;          // the request that opens the case
    kb_compared_row *row;     // gets the checksums, and any reason for having no figure
    int first_side;           // the side that goes first
    double started;           // when, by the wall clock
    double iteration_seconds; // as the case's last A/B run measured it; 0 at first

    double old_seconds; // for one item
    double ratio;       // of the new side's time to that
} kb_ab_run;

// A wrong result, or other work on one side, ends the run with no ratio, and this still returns
// true.
bool kb_time_ab_run(kb_ab_run *ab_run, kb_error *error);

static inline bool kb_row_has_no_figure(const kb_compared_row *row) {
    return row->sides[KB_OLD].fault[0] || row->sides[KB_NEW].fault[0] || row->not_compared;
}
