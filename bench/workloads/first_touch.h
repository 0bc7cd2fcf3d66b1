// The system puts a page on the NUMA node that touches it first. So the arrays that a timed call
// reads or writes are cleared by the workers, who share out the items much as that call will.
#pragma once

#include <kinebench/jobs.h>
#include <stddef.h>

// Clears `column_count` columns that lie end to end, each of `count` items. `scheduler` may be
// NULL.
void kb_clear_on_workers(const kb_scheduler *scheduler, void *columns, uint32_t column_count,
                         uint32_t count, size_t item_size);
