// Reads the machine from sysctl. macOS calls a kind of core a performance level, and level 0 is the
// fastest. Only the last two functions need macOS, so any system can test the rest.
#include "common/host/survey.h"

#include <stdio.h>
#include <string.h>

// The keys that start with one prefix, such as "hw.perflevel0.".
typedef struct keys {
    kb_sysctl_fn *sysctl;
    char prefix[32];
} keys;

// Leaves `value` alone when there is no such key.
static void read_key(const keys *source, const char *name, void *value, size_t size) {
    char key[64];
    snprintf(key, sizeof key, "%s%s", source->prefix, name);
    source->sysctl(key, value, size);
}

// A number has 32 or 64 bits, and every Mac is little-endian.
static uint64_t read_number(const keys *source, const char *name, uint64_t otherwise) {
    uint64_t number = 0;
    read_key(source, name, &number, sizeof number);
    return number ? number : otherwise;
}

static void read_caches(const keys *level, uint32_t cpus, uint32_t cpus_per_core,
                        kb_core_traits *traits, kb_machine *machine) {
    const struct {
        const char *key;
        kb_cache_type type;
        uint32_t level;
        uint64_t sharing;
    } caches[] = {
        {"l1dcachesize", KB_DATA_CACHE, 1, cpus_per_core},
        {"l1icachesize", KB_INSTRUCTION_CACHE, 1, cpus_per_core},
        {"l2cachesize", KB_UNIFIED_CACHE, 2, read_number(level, "cpusperl2", cpus_per_core)},
        {"l3cachesize", KB_UNIFIED_CACHE, 3, read_number(level, "cpusperl3", cpus)},
    };
    for (size_t i = 0; i < sizeof caches / sizeof *caches; i++) {
        uint64_t bytes = read_number(level, caches[i].key, 0);
        kb_note_cache(traits, caches[i].type, caches[i].level, bytes);
        for (uint64_t served = 0; served < cpus; served += caches[i].sharing)
            kb_add_cache(machine, caches[i].type, caches[i].level, bytes,
                         (uint32_t)caches[i].sharing);
    }
}

// Adds a level's CPUs after the `count` that there are, and returns the new count.
static uint32_t read_level(const keys *level, kb_core_traits traits, kb_machine *machine,
                           kb_surveyed_cpu *cpus, uint32_t count) {
    uint32_t logical = (uint32_t)read_number(level, "logicalcpu", 0);
    uint32_t physical = (uint32_t)read_number(level, "physicalcpu", logical);
    if (!logical || physical > logical || logical > KB_MAX_SURVEYED_CPUS - count)
        return count;
    uint32_t per_core = logical / physical;
    read_caches(level, logical, per_core, &traits, machine);
    for (uint32_t i = 0; i < logical; i++)
        cpus[count + i] =
            (kb_surveyed_cpu){.number = count + i, .core = count + i / per_core, .traits = traits};
    return count + logical;
}

uint32_t kb_survey_macos(kb_sysctl_fn *sysctl, kb_machine *machine, kb_surveyed_cpu *cpus) {
    const keys all = {sysctl, ""}, hardware = {sysctl, "hw."};
    char name[128] = "";
    read_key(&all, "machdep.cpu.brand_string", name, sizeof name - 1);
    if (*name)
        kb_name_cpu(machine, name);
    size_t length = strlen(machine->system);
    if (read_number(&all, "sysctl.proc_translated", 0))
        snprintf(machine->system + length, sizeof machine->system - length, " (Rosetta)");
    machine->memory_bytes = read_number(&hardware, "memsize", 0);
    // Before macOS 12 there are no levels, and the same keys describe the whole machine.
    uint32_t levels = (uint32_t)read_number(&hardware, "nperflevels", 0);
    if (!levels)
        return read_level(&hardware, (kb_core_traits){0}, machine, cpus, 0);
    // macOS numbers the slowest cores first.
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < levels; rank++) {
        keys level = {sysctl, ""};
        snprintf(level.prefix, sizeof level.prefix, "hw.perflevel%u.", levels - 1 - rank);
        kb_core_traits traits = {.rank = (int)rank};
        if (levels > 1)
            read_key(&level, "name", traits.type, sizeof traits.type - 1);
        count = read_level(&level, traits, machine, cpus, count);
    }
    return count;
}

#ifdef __APPLE__
#include <sys/sysctl.h>

static int read_sysctl(const char *name, void *value, size_t size) {
    return sysctlbyname(name, value, &size, NULL, 0);
}

uint32_t kb_survey_system(kb_machine *machine, kb_surveyed_cpu *cpus) {
    return kb_survey_macos(read_sysctl, machine, cpus);
}
#endif
