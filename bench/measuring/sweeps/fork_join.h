// The cost of a parallel loop itself: one in which every worker takes a range, and does no work.
#pragma once

#include <kinebench/runtime.h>

// Runs one such loop. Returns how many items were taken, which should be one for each worker.
uint32_t kb_fork_and_join(const kb_scheduler *scheduler);
