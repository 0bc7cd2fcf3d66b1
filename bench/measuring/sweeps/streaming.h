// A streaming kernel does the same arithmetic on every item and reads its columns in order, so its
// costs can be counted from the source. docs/sweeps.md has the counts.
#pragma once

#include "workloads/workload.h"

typedef struct kb_streaming_cost {
    const char *workload;
    uint32_t bytes_per_size; // of the columns that a step reads
    uint32_t operations;     // multiplications and additions of an item; it has one root and divide
} kb_streaming_cost;

// NULL for a workload that is not streaming.
const kb_streaming_cost *kb_find_streaming_cost(const kb_workload *workload);

// Bytes that an item brings in from wherever the working set lives.
double kb_streamed_bytes(const kb_streaming_cost *cost);
