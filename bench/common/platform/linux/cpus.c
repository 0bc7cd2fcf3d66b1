#include "common/platform/linux/kernel_files.h"
#include "common/platform/platform.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CPUS 8192 // the most that Linux can be built for

static void read_fields(char *text, double *fields, int count) {
    for (int i = 0; i < count; i++)
        fields[i] = (double)strtoll(text, &text, 10);
}

static void add_cpu(kb_usage *usage, const char *root, uint32_t cpu) {
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        WAITING,
        INTERRUPTS,
        SOFT_INTERRUPTS,
        STOLEN,
        FIELD_COUNT
    };
    char key[16];
    snprintf(key, sizeof key, "cpu%u ", cpu);
    char line[256] = "";
    kb_read_kernel_text(root, "proc/stat", key, line, sizeof line);
    double ticks[FIELD_COUNT];
    read_fields(line, ticks, FIELD_COUNT);
    usage->busy +=
        ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[INTERRUPTS] + ticks[SOFT_INTERRUPTS];
    usage->idle += ticks[IDLE] + ticks[WAITING];
    usage->stolen += ticks[STOLEN];
}

// The line reads "PID (NAME) STATE", ten more numbers, and then the user and the system time.
static double own_ticks(const char *root) {
    char line[512] = "";
    kb_read_kernel_text(root, "proc/self/stat", "", line, sizeof line);
    char *name_end = strrchr(line, ')');
    if (!name_end || strlen(name_end) < strlen(") R "))
        return 0;
    double fields[12];
    read_fields(name_end + strlen(") R "), fields, 12);
    return fields[10] + fields[11];
}

static void add_throttling(void *context, const char *folder, int version) {
    (void)version;
    kb_usage *usage = context;
    usage->throttled_periods += kb_read_kernel_number(folder, "cpu.stat", "nr_throttled ", 0);
}

kb_usage kb_read_cpu_usage(const char *root, const uint32_t *cpus, uint32_t count) {
    kb_usage usage = {.own = own_ticks(root)};
    for (uint32_t i = 0; i < count; i++)
        add_cpu(&usage, root, cpus[i]);
    kb_visit_cgroups(root, "cpu", add_throttling, &usage);
    return usage;
}

// Intel's and AMD's own drivers call their usual mode "powersave", and reach full speed in it. With
// them, it is the energy preference that holds a CPU back.
bool kb_saves_power(const char *root, uint32_t cpu, kb_governor *governor) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u/cpufreq", root, cpu);
    if (!kb_read_kernel_text(folder, "scaling_governor", "", governor->name, sizeof governor->name))
        return false;
    char preference[32] = "";
    kb_read_kernel_text(folder, "energy_performance_preference", "", preference, sizeof preference);
    bool saves = !strcmp(governor->name, "powersave") || !strcmp(governor->name, "conservative");
    return saves && !strstr(preference, "performance");
}

bool kb_can_pin(void) {
    return true;
}

bool kb_confine_to_cpus(const uint32_t *cpus, uint32_t count) {
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    for (uint32_t i = 0; i < count; i++)
        CPU_SET_S(cpus[i], sizeof mask, mask);
    return sched_setaffinity(0, sizeof mask, mask) == 0;
}
