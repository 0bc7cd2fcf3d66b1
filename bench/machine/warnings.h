// What spoils a run, in words for the user.
#pragma once

#include "common/error.h"

#include <stdint.h>

#define KB_MAX_WARNINGS 8

typedef struct kb_warning {
    const char *kind; // "load", "steal", "governor", "throttle", "build" or "spread"
    char text[240];
} kb_warning;

typedef struct kb_warnings {
    kb_warning items[KB_MAX_WARNINGS];
    uint32_t count;
} kb_warnings;

// Replaces an earlier warning of the same kind.
void kb_warn(kb_warnings *warnings, const char *kind, const char *format, ...) KB_PRINTF(3, 4);
