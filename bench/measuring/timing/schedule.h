// Sharing a time limit among cases whose repetitions take from milliseconds to seconds.
#pragma once

#include <stdint.h>

typedef struct kb_allotment {
    double cost;      // seconds that the next repetition will take
    uint32_t done;    // repetitions so far
    uint32_t wanted;  // at most
    uint32_t planned; // the answer: from `done` to `wanted`
    uint32_t needed;  // this many are planned before any case gets more than it needs
} kb_allotment;

// Plans as many further repetitions as fit in `seconds`. The needed ones come first. Each goes to
// the case that would then have had the least time, so quick cases get all of theirs and slow ones
// share what is left.
void kb_allot_time(kb_allotment *allotments, uint32_t count, double seconds);
