// Reads the machine from /sys and /proc.
#include "common/host/survey.h"

#if defined(__linux__) && !defined(KB_PORTABLE)
#include "common/platform/linux/kernel_files.h"
#include "common/platform/platform.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct number_set {
    bool has[KB_MAX_SURVEYED_CPUS];
    uint32_t count, first;
} number_set;

// The file lists ranges: "0-3,8". A missing one is an empty set.
static number_set read_set(const char *folder, const char *name) {
    char text[PATH_MAX] = "";
    kb_read_kernel_text(folder, name, "", text, sizeof text);
    number_set set = {.first = (uint32_t)strtoul(text, NULL, 10)};
    for (char *rest = text; *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
        unsigned long first = strtoul(rest, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;
        for (; first <= last && first < KB_MAX_SURVEYED_CPUS; first++, set.count++)
            set.has[first] = true;
    }
    return set;
}

static uint32_t read_number(const char *folder, const char *name) {
    return (uint32_t)kb_read_kernel_number(folder, name, "", 0);
}

static void read_caches(const char *cpu_folder, kb_surveyed_cpu *cpu, kb_machine *machine) {
    for (uint32_t index = 0;; index++) {
        char folder[PATH_MAX + 32], name[16];
        snprintf(folder, sizeof folder, "%s/cache/index%u", cpu_folder, index);
        if (!kb_read_kernel_text(folder, "type", "", name, sizeof name))
            return;
        kb_cache_type type = !strcmp(name, "Data")          ? KB_DATA_CACHE
                             : !strcmp(name, "Instruction") ? KB_INSTRUCTION_CACHE
                                                            : KB_UNIFIED_CACHE;
        uint32_t level = read_number(folder, "level");
        uint64_t bytes = (uint64_t)read_number(folder, "size") * 1024;
        kb_note_cache(&cpu->traits, type, level, bytes);
        number_set users = read_set(folder, "shared_cpu_list");
        if (users.count && users.first == cpu->number)
            kb_add_cache(machine, type, level, bytes, users.count);
    }
}

static void read_cpu(const char *root, kb_surveyed_cpu *cpu, kb_machine *machine) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u", root, cpu->number);
    cpu->socket = read_number(folder, "topology/physical_package_id");
    cpu->core =
        (uint32_t)kb_read_kernel_number(folder, "topology/thread_siblings_list", "", cpu->number);
    cpu->traits.capacity = read_number(folder, "cpu_capacity");
    cpu->traits.max_mhz = read_number(folder, "cpufreq/cpuinfo_max_freq") / 1000;
    read_caches(folder, cpu, machine);
}

static void name_arm_cpu(const char *root, kb_machine *machine) {
    if (!kb_read_kernel_text(root, "proc/cpuinfo", "CPU implementer\t: ", machine->vendor,
                             sizeof machine->vendor))
        return;
    char part[16] = "", name[128];
    kb_read_kernel_text(root, "proc/cpuinfo", "CPU part\t: ", part, sizeof part);
    machine->model_number = (uint32_t)strtoul(part, NULL, 0);
    machine->family = (uint32_t)kb_read_kernel_number(root, "proc/cpuinfo", "CPU architecture:", 0);
    bool named = kb_read_kernel_text(root, "proc/cpuinfo", "model name\t: ", name, sizeof name);
    kb_name_cpu(machine, named ? name : machine->model);
}

uint32_t kb_survey_linux(const char *root, kb_machine *machine, kb_surveyed_cpu *cpus) {
    name_arm_cpu(root, machine);
    machine->memory_bytes = kb_read_kernel_number(root, "proc/meminfo", "MemTotal:", 0) * 1024;
    machine->numa_nodes = read_set(root, "sys/devices/system/node/online").count;
    machine->huge_pages = kb_huge_page_mode(root);
    number_set online = read_set(root, "sys/devices/system/cpu/online");
    // Intel's hybrid CPUs have a counting unit for each kind of core. The names are hwloc's.
    number_set large = read_set(root, "sys/devices/cpu_core/cpus");
    number_set small = read_set(root, "sys/devices/cpu_atom/cpus");
    kb_surveyed_cpu *cpu = cpus;
    for (uint32_t number = 0; number < KB_MAX_SURVEYED_CPUS; number++) {
        if (!online.has[number])
            continue;
        cpu->number = number;
        if (large.has[number] || small.has[number])
            snprintf(cpu->traits.type, sizeof cpu->traits.type, "%s",
                     large.has[number] ? "IntelCore" : "IntelAtom");
        read_cpu(root, cpu++, machine);
    }
    return (uint32_t)(cpu - cpus);
}

uint32_t kb_survey_system(kb_machine *machine, kb_surveyed_cpu *cpus) {
    return kb_survey_linux("", machine, cpus);
}
#endif
