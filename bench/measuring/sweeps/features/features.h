// The work of springs.tether in forms that differ in one feature of the CPU. Fusing changes the
// last bits, so each is checked against the exact answer within a tolerance, and none is ever
// scored.
#pragma once

#include "workloads/workload.h"

#define KB_FEATURE_TOLERANCE 1e-3F // metres, as the root mean square over the bodies' positions

// Multiplications and additions apart, and fused.
extern const kb_workload kb_unfused_tethers, kb_fused_tethers;

// Anchors that are found by index: with loads and shuffles, as in the core, and with gathers.
extern const kb_workload kb_shuffled_tethers, kb_gathered_tethers;

// Whether an ISA other than KB_ISA_BEST has the instructions. Without them a form still runs.
bool kb_isa_fuses(kb_isa isa);
bool kb_isa_gathers(kb_isa isa);
