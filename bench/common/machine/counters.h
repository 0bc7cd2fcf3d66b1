// Performance counters, summed over this thread and the threads that it starts after opening them.
#pragma once

#include "common/platform/platform.h"

#define KB_HARDWARE_EVENTS ((1U << KB_EVENT_TASK_CLOCK) - 1)

// All zeros is closed.
typedef struct kb_counters {
    uint32_t events; // bit e: event e is open
    uint32_t unit_count;
    int descriptors[KB_EVENT_COUNT][KB_MAX_COUNTING_UNITS];
    char absence[160]; // why none is open
} kb_counters;

typedef struct kb_counts {
    kb_event_reading events[KB_EVENT_COUNT];
} kb_counts;

// Opens, switched off, as many of `events` (bits) as the machine has.
void kb_open_counters(kb_counters *counters, uint32_t events);
void kb_close_counters(kb_counters *counters);

void kb_switch_counters(const kb_counters *counters, bool on);
kb_counts kb_read_counters(const kb_counters *counters);

// How often the event happened between two readings, scaled up when it had to share its counter.
// NaN when it was counted for under half of the time, or never advanced.
double kb_count_between(const kb_counts *before, const kb_counts *after, kb_event event);

// "cache_misses"
const char *kb_event_name(kb_event event);
