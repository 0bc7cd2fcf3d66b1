// Sorts a machine's CPUs into kinds of core. hwloc's own kinds also differ by top clock, which on
// many CPUs is rated for each core, and it leaves them in no order when it cannot rank them.
#pragma once

#include "common/machine/machine.h"

#include <hwloc.h>

// What is known of a CPU's core. Figures are 0 when unknown.
typedef struct kb_core_traits {
    const char *type;   // "IntelAtom", or empty; it is the topology's
    uint64_t caches[3]; // bytes for data, by level
    uint32_t capacity;  // Linux's rating, which stands in for the type on Arm
    uint32_t max_mhz;
    int rank; // hwloc's: higher is faster, and -1 is unknown
} kb_core_traits;

typedef struct kb_core_kinds {
    kb_core_traits at[KB_MAX_CORE_KINDS]; // fastest first
    uint32_t count;
} kb_core_kinds;

kb_core_kinds kb_find_core_kinds(hwloc_topology_t topology);

// An index into `kinds`. Kinds past the limit count as the last.
uint32_t kb_kind_of_cpu(hwloc_topology_t topology, const kb_core_kinds *kinds, hwloc_obj_t cpu);
