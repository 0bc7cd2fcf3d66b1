// What the figures were measured on: the machine, and this build.
#pragma once

#include "common/error.h"

#include <kinebench/jobs.h>
#include <stdio.h>

#define KB_MAX_CACHES 16
#define KB_MAX_CORE_KINDS 8

typedef struct kb_build {
    const char *version, *commit, *type, *compiler, *flags;
} kb_build;

extern const kb_build kb_this_build;

// Caches that are alike. A hybrid CPU has several of these at one level.
typedef struct kb_cache {
    const char *type; // "Data", "Instruction" or "Unified"
    uint32_t level;
    uint32_t count;
    uint32_t sharing; // hardware threads that use each
    uint64_t bytes;   // of each
} kb_cache;

typedef struct kb_core_kind {
    char name[32]; // "IntelAtom"; empty when the system gives none
    uint32_t cores, cpus;
    uint32_t max_mhz; // 0 when unknown
} kb_core_kind;

// A hardware thread.
typedef struct kb_cpu {
    uint32_t number;  // the system's
    uint32_t core;    // counted from 0, with a socket's cores together
    uint32_t sibling; // how many allowed CPUs of its core come before it
    uint32_t kind;    // an index into `kinds`
} kb_cpu;

typedef struct kb_machine {
    char model[192]; // "AMD EPYC (AuthenticAMD family 25 model 17)"
    // Empty or 0 when unknown. Arm's are the implementer, the architecture and the part.
    char vendor[24];
    uint32_t family, model_number;
    char system[200]; // "Linux 6.1.0 x86_64"
    char host_name[256];
    uint32_t sockets, cores, cpus;
    uint32_t usable_threads; // under the affinity mask and the cgroup quota
    uint64_t memory_bytes;
    uint32_t numa_nodes;
    const char *huge_pages; // the mode of transparent huge pages; NULL when unknown
    kb_cache caches[KB_MAX_CACHES];
    uint32_t cache_count;
    kb_core_kind kinds[KB_MAX_CORE_KINDS]; // fastest first
    uint32_t kind_count;
    kb_cpu allowed[KB_MAX_THREADS]; // those in the affinity mask
    uint32_t allowed_count;
} kb_machine;

// Asks the system itself, and needs only libc; kb_inspect_machine fills in the same through hwloc.
// Call before any thread is pinned.
bool kb_inspect_host(kb_machine *machine, kb_error *error);

// Writes the allowed CPUs in the order to pin workers to them, and returns how many. Every core
// gets one thread, fastest kind first, before any gets a second.
uint32_t kb_order_cpus(const kb_machine *machine, uint32_t cpus[KB_MAX_THREADS]);

// An allowed CPU of that kind of core, which is an index into `kinds`; NULL when there is none.
const kb_cpu *kb_find_cpu_of_kind(const kb_machine *machine, uint32_t kind);

// The machine and the build, as labelled lines.
void kb_print_machine(const kb_machine *machine, FILE *stream);
