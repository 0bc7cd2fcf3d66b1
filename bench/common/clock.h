// Clocks, in seconds from an arbitrary start. host/ has each system's.
#pragma once

#include <kinebench/system.h>

static inline double kb_wall_seconds(void) {
    return (double)kb_clock_nanoseconds() * 1e-9;
}

// The time that this thread has run for.
double kb_cpu_seconds(void);

// The time that the operating system has spent for this process, for example on page faults.
double kb_system_seconds(void);
