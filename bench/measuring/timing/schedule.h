// Sharing a time limit among cases whose repetitions take from milliseconds to seconds.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct kb_allotment {
    double cost;      // seconds that the next repetition will take; 0 before the first
    uint32_t done;    // repetitions so far
    uint32_t wanted;  // at most
    uint32_t planned; // the answer: from `done` to `wanted`
} kb_allotment;

// Keeps the least cost so far, so that one slow repetition does not end a case's sampling.
void kb_note_cost(kb_allotment *allotment, double seconds);

// A case that costs at most `quick_cost` gets the three repetitions that a median needs, even
// when slower cases have used up the time.
bool kb_is_owed(const kb_allotment *allotment, double quick_cost);

// Plans those, and then as many further repetitions as fit in `seconds`. Each goes to the case that
// would then have had the least time, so quick cases get all of theirs and slow ones share what is
// left.
void kb_allot_time(kb_allotment *allotments, uint32_t count, double seconds, double quick_cost);
