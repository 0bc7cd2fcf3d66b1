// Tells whether other work is slowing a setting's threads at this moment.
//
// On a shared host, another guest often runs on the other half of a core, and slows it by a third
// or more. The guest's system cannot see that. A short loop that fills the core's vector units can:
// it then takes up to twice its best time. The readings only steer the sampling and raise a
// warning. They never change a time.
#pragma once

#include "scoring/scoring.h"

// Runs that loop on every worker, which also wakes them, and returns its mean seconds.
double kb_read_contention(kb_setting *setting);

// Whether a reading is close to the setting's best so far. The margin allows for a varying clock.
static inline bool kb_is_quiet(const kb_setting *setting, double contention) {
    return contention <= 1.12 * setting->least_contention;
}
