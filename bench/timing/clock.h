// Clocks, in seconds from an arbitrary start.
#pragma once

#include <time.h>

static inline double kb_read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double kb_wall_seconds(void) {
    return kb_read_clock(CLOCK_MONOTONIC);
}

static inline double kb_cpu_seconds(void) {
    return kb_read_clock(CLOCK_THREAD_CPUTIME_ID);
}
