// Symbols that mark the measured region, for a profiler or a CPU simulator to hook. They are never
// inlined or merged, and a dynamically linked program exports them, so they outlive `strip`.
#pragma once

#include "workloads/workload.h"

#ifdef _WIN32
#define KB_MARKER __declspec(dllexport)
#else
#define KB_MARKER KB_API
#endif

// Called on the main thread, just before and just after each part of an iteration. They do nothing.
KB_MARKER void kb_profile_begin(void);
KB_MARKER void kb_profile_end(void);

// The part itself, between those two, for tools that follow one function's entry and exit.
KB_MARKER kb_status kb_profile_region(const kb_workload *workload, void *state, uint32_t part);
