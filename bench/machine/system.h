// The calls that only Linux or glibc has. On another system, each says that it cannot.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum kb_event {
    KB_EVENT_CYCLES,
    KB_EVENT_INSTRUCTIONS,
    KB_EVENT_CACHE_MISSES,
    KB_EVENT_BRANCH_MISSES,
    // The kernel counts these itself, so they exist where the hardware's do not.
    KB_EVENT_TASK_CLOCK,
    KB_EVENT_PAGE_FAULTS,
    KB_EVENT_COUNT,
} kb_event;

typedef struct kb_event_reading {
    uint64_t count;
    uint64_t enabled, running; // nanoseconds: switched on, and really on a hardware counter
} kb_event_reading;

// Opens a counter, switched off, of user code in this thread and in every thread that it starts
// from now on. `unit` is the type of one kind of core's counters, or 0 for the default. Returns a
// descriptor to close, or -1 with errno set.
int kb_open_event(kb_event event, uint32_t unit);
void kb_switch_event(int descriptor, bool on);

// The totals so far, over all those threads; zeros after a failure.
kb_event_reading kb_read_event(int descriptor);

// Bytes of the C heap in use; 0 when the C library does not tell.
size_t kb_heap_bytes(void);
