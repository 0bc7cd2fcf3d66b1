// All that the programs ask of Linux or glibc in particular. linux/ answers for those, portable/
// for any other POSIX system, and CMakeLists.txt chooses between them.
//
// `root` is the folder that holds proc and sys: "" on a real machine.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KB_MAX_COUNTING_UNITS 8 // a hybrid CPU has one for each kind of core
#define KB_MAX_PACKAGES 16

typedef enum kb_event {
    KB_EVENT_CYCLES,
    KB_EVENT_INSTRUCTIONS,
    KB_EVENT_CACHE_MISSES,
    KB_EVENT_BRANCH_MISSES,
    // The kernel counts these itself, so they exist where the hardware's do not.
    KB_EVENT_TASK_CLOCK,
    KB_EVENT_PAGE_FAULTS,
    KB_EVENT_COUNT,
} kb_event;

// What counts the events of one kind of core: its PMU.
typedef struct kb_counting_unit {
    char name[64]; // "cpu_atom"
    uint32_t type;
} kb_counting_unit;

// An event, as the kernel is asked for it.
typedef struct kb_event_code {
    uint32_t type;
    uint64_t config[3];
} kb_event_code;

typedef struct kb_event_reading {
    uint64_t count;
    uint64_t enabled, running; // nanoseconds: switched on, and really on a hardware counter
} kb_event_reading;

// Running totals, all 0 where the system does not tell. Times are in the kernel's ticks.
typedef struct kb_usage {
    double busy, idle;
    double stolen; // by the hypervisor, while a CPU had work
    double own;    // this process's part of `busy`
    size_t throttled_periods;
} kb_usage;

typedef struct kb_governor {
    char name[32];
} kb_governor;

// Each package's running total, which wraps round at its `range`.
typedef struct kb_energy {
    uint64_t microjoules[KB_MAX_PACKAGES], range[KB_MAX_PACKAGES];
    uint32_t count;
} kb_energy;

// Call it at the start of main. It fits the C heap to a limit on addresses. With glibc, a program
// that links it also starts without Google Benchmark's environment variables.
void kb_prepare_process(void);

// Writes the units that have a core online, in the order of their names, and returns how many.
uint32_t kb_find_counting_units(const char *root, kb_counting_unit units[KB_MAX_COUNTING_UNITS]);

// `unit` is the type of one kind of core's unit, or 0 for the default.
kb_event_code kb_generic_event(kb_event event, uint32_t unit);

// `terms` are the unit's events and fields, between commas: "event=0xc2,umask=1". False when the
// unit lacks one, or a value does not fit.
bool kb_encode_event(const char *root, const char *unit, const char *terms, kb_event_code *code);

// Opens a counter of user code in this thread, and in every thread that it starts from now on. It
// is switched with the descriptor `leader`, or with -1 on its own, and then starts switched off.
// Returns a descriptor to close, or -1 with errno set.
int kb_open_event(const kb_event_code *code, int leader);
void kb_switch_event(int descriptor, bool on);

// The totals so far, over all those threads; zeros after a failure.
kb_event_reading kb_read_event(int descriptor);

// The usage of these CPUs, summed, and of this process and its cgroups.
kb_usage kb_read_cpu_usage(const char *root, const uint32_t *cpus, uint32_t count);

// Whether the CPU is held below its full speed to save power, and if so, by which governor.
bool kb_saves_power(const char *root, uint32_t cpu, kb_governor *governor);

// Returns 0 or an errno value, which is ENOENT when the system has no such counters.
int kb_read_package_energy(const char *root, kb_energy *energy);

// Whether a thread can be kept on a CPU, by the next call or by a pool.
bool kb_can_pin(void);

// Keeps this thread, and those that it starts from now on, on these CPUs. False when refused.
bool kb_confine_to_cpus(const uint32_t *cpus, uint32_t count);

// Bytes that this process can still take: the least of what the machine, its cgroups (v1 or v2) and
// its resource limits leave. Where the system does not tell what is in use, that counts as nothing.
size_t kb_memory_left(const char *root);

// The mode of transparent huge pages: "always", "madvise" or "never". NULL when unknown.
const char *kb_huge_page_mode(const char *root);

// Bytes of the C heap in use; 0 when the C library does not tell.
size_t kb_heap_bytes(void);

// The real size of a block from malloc, or `otherwise` when the C library does not tell.
size_t kb_block_bytes(void *block, size_t otherwise);
