#include "machine/warnings.h"

#include "common/kernel_files.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define FEWEST_TICKS 50 // of a run whose load can be told from the ticks' rounding
#define LOAD_CPUS 0.15  // other load matters past this many CPUs,
#define LOAD_SHARE 0.01 // and past this share of them
#define STOLEN_SHARE 0.02

void kb_warn(kb_warnings *warnings, const char *kind, const char *format, ...) {
    uint32_t index = 0;
    while (index < warnings->count && strcmp(warnings->items[index].kind, kind) != 0)
        index++;
    if (index == KB_MAX_WARNINGS)
        return;
    warnings->count += index == warnings->count;
    kb_warning *warning = &warnings->items[index];
    warning->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->text, sizeof warning->text, format, arguments);
    va_end(arguments);
}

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

kb_usage kb_read_usage(const char *root, const kb_machine *machine) {
    kb_usage usage = {.own = own_ticks(root)};
    for (uint32_t i = 0; i < machine->allowed_count; i++)
        add_cpu(&usage, root, machine->allowed[i].number);
    char membership[PATH_MAX];
    char mount[PATH_MAX];
    snprintf(membership, sizeof membership, "%s/proc/self/cgroup", root);
    snprintf(mount, sizeof mount, "%s/sys/fs/cgroup", root);
    kb_visit_cgroups(membership, mount, "cpu", add_throttling, &usage);
    return usage;
}

void kb_warn_of_usage(kb_warnings *warnings, const char *root, const kb_machine *machine,
                      const kb_usage *start) {
    kb_usage end = kb_read_usage(root, machine);
    if (end.throttled_periods > start->throttled_periods)
        kb_warn(warnings, "throttle",
                "The cgroup's CPU quota paused the run. Raise the quota, or use fewer threads.");
    double busy = end.busy - start->busy;
    double stolen = end.stolen - start->stolen;
    double cpus = machine->allowed_count;
    double elapsed = (busy + stolen + end.idle - start->idle) / fmax(1, cpus);
    if (elapsed < FEWEST_TICKS)
        return;
    double others = (busy - (end.own - start->own)) / elapsed;
    if (others > fmax(LOAD_CPUS, LOAD_SHARE * cpus))
        kb_warn(warnings, "load",
                "Other programs kept %.1f of the %.0f CPUs busy. Stop them, and run again.", others,
                cpus);
    if (stolen > STOLEN_SHARE * (busy + stolen))
        kb_warn(warnings, "steal",
                "The hypervisor gave %.0f%% of the CPU time to other virtual machines.",
                100 * stolen / (busy + stolen));
}

// Intel's and AMD's own drivers call their usual mode "powersave", and reach full speed in it. With
// them, it is the energy preference that holds a CPU back.
void kb_warn_of_governor(kb_warnings *warnings, const char *root, const kb_machine *machine) {
    for (uint32_t i = 0; i < machine->allowed_count; i++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu%u/cpufreq", root,
                 machine->allowed[i].number);
        char governor[32] = "";
        char preference[32] = "";
        kb_read_kernel_text(folder, "scaling_governor", "", governor, sizeof governor);
        kb_read_kernel_text(folder, "energy_performance_preference", "", preference,
                            sizeof preference);
        bool saves = !strcmp(governor, "powersave") || !strcmp(governor, "conservative");
        if (saves && !strstr(preference, "performance")) {
            kb_warn(warnings, "governor",
                    "CPU %u saves power, under the %s governor. For full speed: sudo cpupower "
                    "frequency-set -g performance",
                    machine->allowed[i].number, governor);
            return;
        }
    }
}

// The last -O counts.
static bool is_optimised(const char *flags) {
    char level = '0';
    for (const char *flag = strstr(flags, "-O"); flag; flag = strstr(flag + 2, "-O"))
        if (flag == flags || flag[-1] == ' ')
            level = flag[2];
    return level == '2' || level == '3';
}

void kb_warn_of_build(kb_warnings *warnings, const kb_build *build) {
    if (strstr(build->flags, "-fsanitize="))
        kb_warn(warnings, "build", "This build has a sanitizer, which makes it much slower.");
    else if (!is_optimised(build->flags))
        kb_warn(warnings, "build",
                "This is a debug build, or one not optimised for speed. Build it as Release.");
}
