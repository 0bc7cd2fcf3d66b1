// Filling in a kb_machine from what a system tells. Each reader lists the CPUs and the caches that
// it finds, and the code here counts and sorts them, so all readers describe a machine alike.
#pragma once

#include "common/host/hardware.h"

#include <stddef.h>

#define KB_MAX_SURVEYED_CPUS 8192

// What is known of a CPU's core. Figures are 0 when unknown.
typedef struct kb_core_traits {
    char type[32];      // "IntelAtom", or empty
    uint64_t caches[3]; // bytes for data, by level
    uint32_t capacity;  // Linux's rating, which stands in for the type on Arm
    uint32_t max_mhz;
    int rank; // the system's own: higher is faster
} kb_core_traits;

typedef struct kb_surveyed_cpu {
    uint32_t number;
    uint32_t socket, core; // any numbers that tell them apart
    bool allowed;
    kb_core_traits traits;
} kb_surveyed_cpu;

// Sets the counts of sockets, cores and CPUs, the kinds of core and the allowed CPUs. It reorders
// `cpus`.
void kb_set_cpus(kb_machine *machine, kb_surveyed_cpu *cpus, uint32_t count);

// `level` starts at 1, and `sharing` counts hardware threads. A cache of no bytes is ignored.
typedef enum kb_cache_type {
    KB_UNIFIED_CACHE,
    KB_DATA_CACHE,
    KB_INSTRUCTION_CACHE
} kb_cache_type;
void kb_add_cache(kb_machine *machine, kb_cache_type type, uint32_t level, uint64_t bytes,
                  uint32_t sharing);

// Notes in `traits` that its core uses such a cache.
void kb_note_cache(kb_core_traits *traits, kb_cache_type type, uint32_t level, uint64_t bytes);

// Sets `model` to `name`, followed by the vendor and the numbers that are already set.
void kb_name_cpu(kb_machine *machine, const char *name);

// Sets `system` and `host_name`. Without another name, the CPU is called by its architecture.
void kb_name_system(kb_machine *machine);

// This system's reader. It sets the memory, the NUMA nodes and the caches, and names the CPU where
// CPUID cannot. It fills in `cpus` but for `allowed`, and returns how many: 0 when it cannot tell.
// `cpus` starts as KB_MAX_SURVEYED_CPUS zeros.
uint32_t kb_survey_system(kb_machine *machine, kb_surveyed_cpu *cpus);

// The readers behind it, with their sources as arguments so that a test can fake them.
typedef int kb_sysctl_fn(const char *name, void *value, size_t size);
uint32_t kb_survey_linux(const char *root, kb_machine *machine, kb_surveyed_cpu *cpus);
uint32_t kb_survey_macos(kb_sysctl_fn *sysctl, kb_machine *machine, kb_surveyed_cpu *cpus);
uint32_t kb_survey_windows(const void *records, size_t size, kb_machine *machine,
                           kb_surveyed_cpu *cpus);
