// The events of --event, spelt as perf spells them: "r01c2", "event=0xc2,umask=1", a name from the
// unit's "events" folder, or any of the last two as "UNIT/.../". A term "name=WORD" labels it.
#pragma once

#include "common/machine/counters.h"

// Opens the `index`th such event, on every core unit that knows it unless it names a unit.
bool kb_open_raw_event(kb_counters *counters, const char *root, uint32_t index,
                       const char *spelling, kb_error *error);
