// The data caches that some number of threads have between them, nearest first.
#pragma once

#include "common/machine/machine.h"

#define KB_MAX_LEVELS 4

typedef struct kb_levels {
    uint64_t bytes[KB_MAX_LEVELS];
    uint32_t count; // 0 when the system tells of no caches
} kb_levels;

// Takes the threads to be spread over the cores. On a hybrid CPU, each level has the size of the
// kind of cache that gives a thread the most.
kb_levels kb_find_levels(const kb_machine *machine, uint32_t threads);

// The nearest level that holds `bytes`. Main memory is the level `count`.
uint32_t kb_level_of(const kb_levels *levels, uint64_t bytes);

// "L1" to "L4", or "memory".
const char *kb_level_name(const kb_levels *levels, uint32_t level);

// A working set that is well inside a level, and well outside the one before.
uint64_t kb_bytes_inside(const kb_levels *levels, uint32_t level);
