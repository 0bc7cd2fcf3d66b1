// The memory budget. Linux grants more memory than it has and kills the process that touches it, so
// the programs count what they take and refuse what cannot fit.
#pragma once

#include "common/error.h"

#include <kinebench/runtime.h>
#include <stdatomic.h>

typedef struct kb_budget {
    size_t limit; // bytes
    atomic_size_t used;
    atomic_size_t peak;         // of `used`, since it was last set
    atomic_bool system_refused; // the latest refusal was the system's, within the limit
} kb_budget;

// Bytes that this process can still take, less a margin for stacks and the C heap.
size_t kb_available_memory(void);

// Thread-safe; returns NULL past the limit. Start with `kb_budget b = {.limit = ...}`.
kb_allocator kb_budget_allocator(kb_budget *budget);

// Fails with "needs about X of memory, and only Y is available" unless `bytes` more would fit.
bool kb_budget_admits(const kb_budget *budget, uint64_t bytes, kb_error *error);

// Fails with "out of memory", and how much there was.
bool kb_fail_for_memory(const kb_budget *budget, kb_error *error);

// Describes a failed call, naming the limit that it met. Returns `status == KB_OK`.
bool kb_check_status(kb_status status, const kb_budget *budget, const char *place, kb_error *error);
