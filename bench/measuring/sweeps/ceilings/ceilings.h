// Loops that do nothing but arithmetic or reading, to show the most that this CPU can do of each.
// They are workloads, so they are timed and checked as any other is.
#pragma once

#include "workloads/workload.h"

// The size of these two counts blocks of independent chains of operations. An item is a
// multiplication or an addition in the first, and a square root with a division in the second.
extern const kb_workload kb_multiply_add_ceiling, kb_root_divide_ceiling;

// The size is in KiB, and an item is a byte.
extern const kb_workload kb_read_ceiling;
