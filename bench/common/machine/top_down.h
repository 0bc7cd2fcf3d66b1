// The first level of the top-down method (Yasin, "A top-down method for performance analysis and
// counters architecture", ISPASS 2014): the shares of a core's issue slots that went to each use.
#pragma once

#include "common/machine/counters.h"
#include "common/machine/machine.h"

// Opens its events on each core unit that has all four. Without one, it does nothing.
void kb_open_top_down(kb_counters *counters, const char *root, const kb_machine *machine);

// The shares between two readings, which sum to 1; all NaN unless all were counted.
void kb_top_down_shares(const kb_counters *counters, const kb_counts *before,
                        const kb_counts *after, double shares[KB_SLOT_USE_COUNT]);

// "retiring_share"
const char *kb_slot_share_name(kb_slot_use use);
