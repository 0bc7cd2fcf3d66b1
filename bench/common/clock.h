// Clocks, in seconds from an arbitrary start.
#pragma once

#include <sys/resource.h>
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

// The time that the operating system has spent for this process, for example on page faults.
static inline double kb_system_seconds(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec * 1e-6;
}
