// Warnings about conditions that make a run's figures unreliable.
#pragma once

#include "common/machine/machine.h"
#include "common/platform/platform.h"

#define KB_MAX_WARNINGS 8

typedef struct kb_warning {
    const char *kind; // "load", "steal", "governor", "throttle", "build", "spread" and so on
    char text[240];
} kb_warning;

typedef struct kb_warnings {
    kb_warning items[KB_MAX_WARNINGS];
    uint32_t count;
} kb_warnings;

// Replaces an earlier warning of the same kind.
void kb_warn(kb_warnings *warnings, const char *kind, const char *format, ...) KB_PRINTF(3, 4);

// Reads the usage of the CPUs in the affinity mask. `root` is as in platform.h.
kb_usage kb_read_usage(const char *root, const kb_machine *machine);

// Other load, stolen time and throttling since `start`.
void kb_warn_of_usage(kb_warnings *warnings, const char *root, const kb_machine *machine,
                      const kb_usage *start);
void kb_warn_of_governor(kb_warnings *warnings, const char *root, const kb_machine *machine);
void kb_warn_of_build(kb_warnings *warnings, const kb_build *build);
