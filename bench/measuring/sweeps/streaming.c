#include "measuring/sweeps/streaming.h"

#include "workloads/inputs.h"

#include <string.h>

static const kb_streaming_cost costs[] = {
    {"springs.tether", 64, 47},
    {"springs.rope", 66, 57},
};

const kb_streaming_cost *kb_find_streaming_cost(const kb_workload *workload) {
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++)
        if (!strcmp(costs[i].workload, workload->name))
            return &costs[i];
    return NULL;
}

// The substeps after the first find their data in registers or in the L1 cache.
double kb_streamed_bytes(const kb_streaming_cost *cost) {
    return (double)cost->bytes_per_size / KB_WORKLOAD_SUBSTEPS;
}
