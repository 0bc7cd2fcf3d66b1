// Performance counters, summed over this thread and the threads that it starts after opening them.
#pragma once

#include "common/options/options.h"
#include "common/platform/platform.h"

#define KB_HARDWARE_EVENTS ((1U << KB_EVENT_TASK_CLOCK) - 1)
#define KB_RAW_PREFIX "event_" // begins the name of an event of --event

// Where a core's issue slots go, at the first level of the top-down method.
typedef enum kb_slot_use {
    KB_SLOTS_RETIRING,
    KB_SLOTS_BAD_SPECULATION,
    KB_SLOTS_FRONT_END,
    KB_SLOTS_BACK_END,
    KB_SLOT_USE_COUNT,
} kb_slot_use;

// The counters' places. Each kb_event comes first, at its own value.
enum {
    KB_SLOTS_LEADER = KB_EVENT_COUNT,
    KB_FIRST_SLOT_USE,
    KB_FIRST_RAW_EVENT = KB_FIRST_SLOT_USE + KB_SLOT_USE_COUNT,
    KB_COUNTER_PLACES = KB_FIRST_RAW_EVENT + KB_MAX_RAW_EVENTS,
};

// One event, on each unit that would count it.
typedef struct kb_counter {
    char name[31]; // "cache_misses"; empty for a top-down event
    uint32_t unit_count;
    int descriptors[KB_MAX_COUNTING_UNITS];
    bool follows[KB_MAX_COUNTING_UNITS]; // a leader, which switches it
} kb_counter;

// All zeros is closed.
typedef struct kb_counters {
    uint32_t events; // bit i: the counter at place i is open
    kb_counter at[KB_COUNTER_PLACES];
    bool speculation_includes_retiring; // that event counts every operation that was started
    char absence[160];                  // why kb_open_counters opened none
} kb_counters;

typedef struct kb_counts {
    kb_event_reading events[KB_COUNTER_PLACES];
} kb_counts;

// Opens, switched off, as many of `events` (bits) as the machine has. `root` is as in platform.h.
void kb_open_counters(kb_counters *counters, const char *root, uint32_t events);
void kb_close_counters(kb_counters *counters);

// Opens the counter at `place` on one more unit, in the group of the descriptor `leader` unless
// that is -1. Returns its descriptor, or -1 with errno set.
int kb_open_counter(kb_counters *counters, uint32_t place, const kb_event_code *code, int leader);

// Why a counter did not open, from its errno.
const char *kb_why_uncounted(int cause);

void kb_switch_counters(const kb_counters *counters, bool on);
kb_counts kb_read_counters(const kb_counters *counters);

// How often the event happened between two readings, scaled up when it had to share its counter.
// NaN when it was counted for under half of the time. Some hypervisors hand out counters that stay
// at zero, so a kb_event that never advanced is NaN too.
double kb_count_between(const kb_counts *before, const kb_counts *after, uint32_t place);
