// What the figures were measured on: the processor, as hwloc sees it, and this build.
#pragma once

#include "common/host/hardware.h"
#include "common/options/options.h"

#include <jansson.h>

// Call before any thread is pinned. HWLOC_SYNTHETIC and HWLOC_XMLFILE describe another machine.
bool kb_inspect_machine(kb_machine *machine, kb_error *error);

// Writes the CPU for each worker in turn, and returns how many; 0 means no pinning.
uint32_t kb_plan_pinning(const kb_machine *machine, const kb_pin *pin,
                         uint32_t cpus[KB_MAX_THREADS]);

// The cache whose misses Linux's generic event counts on this CPU: "L1d", "L2", "LLC" for the last
// level, or "cache" when unknown.
const char *kb_missed_cache_name(const kb_machine *machine);

// The machine and the build, as one flat object (NULL without memory).
json_t *kb_machine_json(const kb_machine *machine);
