// Loops in which each item waits for the one before, so that the time of one is a latency. They are
// workloads, so they are timed and checked as any other is.
#pragma once

#include "measuring/timing/plan.h"

// Loads that follow a cycle through every cache line of a buffer, in a scrambled order. The size is
// in KiB.
extern const kb_workload kb_memory_latency;

// Empty parallel loops, on the case's threads. The size counts them.
extern const kb_workload kb_fork_join_latency;

// Two threads that hand a cache line to and fro; an item is one way. One is on the first of the
// machine's allowed CPUs, and the size is the index of the other's.
kb_subject kb_core_latency_subject(const kb_machine *machine);
