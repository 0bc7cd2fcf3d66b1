// One case, timed on two running programs that take turns.
#pragma once

#include "measuring/comparing/comparison.h"
#include "measuring/comparing/turns.h"

#define KB_MAX_BOUT_PAIRS 64

typedef struct kb_bout {
    kb_contestant *contestants; // the old and the new
    json_t *opening;            // the request that opens the case
    kb_compared_row *row;       // gets the checksums and any fault
    int leader;                 // the side that goes first
    uint32_t least_pairs;
    double seconds;           // to go on for, once it has that many
    double iteration_seconds; // as the case's last bout left it; 0 at first

    double times[KB_SIDES][KB_MAX_BOUT_PAIRS]; // for one item
    uint32_t pair_count;
} kb_bout;

// A wrong result ends the bout, and is no failure.
bool kb_run_bout(kb_bout *bout, kb_error *error);

static inline bool kb_row_is_wrong(const kb_compared_row *row) {
    return row->sides[KB_OLD].fault[0] || row->sides[KB_NEW].fault[0];
}
