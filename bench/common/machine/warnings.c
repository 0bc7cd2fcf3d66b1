#include "common/machine/warnings.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define FEWEST_TICKS 50    // in a shorter run, the ticks' rounding hides the load
#define LOAD_CPUS 0.15     // other load matters past this many CPUs,
#define LOAD_FRACTION 0.01 // and past this fraction of them
#define STOLEN_FRACTION 0.02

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

kb_usage kb_read_usage(const char *root, const kb_machine *machine) {
    uint32_t cpus[KB_MAX_THREADS];
    for (uint32_t i = 0; i < machine->allowed_count; i++)
        cpus[i] = machine->allowed[i].number;
    return kb_read_cpu_usage(root, cpus, machine->allowed_count);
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
    if (others > fmax(LOAD_CPUS, LOAD_FRACTION * cpus))
        kb_warn(warnings, "load",
                "Other programs kept %.1f of the %.0f CPUs busy. Stop them, and run again.", others,
                cpus);
    if (stolen > STOLEN_FRACTION * (busy + stolen))
        kb_warn(warnings, "steal",
                "The hypervisor gave %.0f%% of the CPU time to other virtual machines.",
                100 * stolen / (busy + stolen));
}

void kb_warn_of_governor(kb_warnings *warnings, const char *root, const kb_machine *machine) {
    for (uint32_t i = 0; i < machine->allowed_count; i++) {
        kb_governor governor;
        if (kb_saves_power(root, machine->allowed[i].number, &governor)) {
            kb_warn(warnings, "governor",
                    "CPU %u saves power, under the %s governor. For full speed: sudo cpupower "
                    "frequency-set -g performance",
                    machine->allowed[i].number, governor.name);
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
