// Symbols that mark the measured region, for a profiler or a CPU simulator to hook. They are never
// inlined or merged, and the program exports them, so they outlive `strip`.
#pragma once

#include "workloads/workload.h"

// Called on the main thread, just before and just after each part of an iteration. They do nothing.
KB_API void kb_profile_begin(void);
KB_API void kb_profile_end(void);

// The part itself, between those two, for tools that follow one function's entry and exit.
KB_API kb_status kb_profile_region(const kb_workload *workload, void *state, uint32_t part);
