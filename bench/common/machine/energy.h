// The energy that the CPU's packages use, summed, for all programs together.
#pragma once

#include "common/platform/platform.h"

typedef struct kb_energy_meter {
    const char *root; // as in platform.h
    kb_energy last;
    const char *absence; // why there are no readings; NULL while there are
} kb_energy_meter;

kb_energy_meter kb_start_energy_meter(const char *root);

// Since the last call, or the start; NaN when there is no reading. A counter wraps round within
// minutes, so call it more often than that.
double kb_take_joules(kb_energy_meter *meter);
