// An A/B run times one case on two running programs, the old side and the new, which take turns.
#pragma once

#include "measuring/comparing/comparison.h"
#include "measuring/comparing/protocol.h"

#define KB_MAX_AB_PAIRS 64

typedef struct kb_ab_run {
    const kb_comparison *comparison;
    kb_side *programs;    // the old and the new
    json_t *opening;      // the request that opens the case
    kb_compared_row *row; // gets the checksums and any fault
    int first_side;       // the side that goes first
    uint32_t least_pairs;
    double seconds;           // to go on for, once it has that many
    double iteration_seconds; // as the case's last A/B run measured it; 0 at first

    double times[KB_SIDES][KB_MAX_AB_PAIRS]; // for one item
    uint32_t pair_count;
} kb_ab_run;

// A wrong result ends the run, and this still returns true.
bool kb_time_ab_run(kb_ab_run *ab_run, kb_error *error);

static inline bool kb_row_is_wrong(const kb_compared_row *row) {
    return row->sides[KB_OLD].fault[0] || row->sides[KB_NEW].fault[0];
}
