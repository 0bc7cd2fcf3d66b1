// The programs use the core's growable array, KB_ARRAY. Its macros take a runtime, of which they
// read only the allocator: `kb_heap`, or kb_budget_runtime for what a file can ask for.
#pragma once

#include "base/array.h"
#include "common/memory.h"

// Allocates from the C heap, and counts nothing.
extern const kb_runtime kb_heap;

// The budget must outlive every array that uses it.
static inline kb_runtime kb_budget_runtime(kb_budget *budget) {
    return (kb_runtime){.allocator = kb_budget_allocator(budget)};
}

// Adds zeros, if need be, until the array has `total` items.
#define KB_EXTEND_TO(runtime, array, total)                                                        \
    ((total) > (array).count ? KB_RESIZE(runtime, array, total) : KB_OK)
