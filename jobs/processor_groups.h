// Windows divides a machine's CPUs into processor groups of up to 64, and a thread's affinity mask
// covers only one group. CPU number 64 g + i is bit i of group g, so the numbers have a gap after a
// group that is not full. This is the arithmetic alone, which any system can test.
#pragma once

#include "system.h"

#define KB_GROUP_CPUS 64
#define KB_MAX_GROUPS (KB_MAX_CPUS / KB_GROUP_CPUS)

// What a thread sees.
typedef struct kb_processor_groups {
    uint32_t count;
    uint64_t active[KB_MAX_GROUPS]; // each group's CPUs
    uint32_t own;                   // the thread's group
    uint64_t affinity;              // and its mask there
} kb_processor_groups;

// As kb_allowed_cpus. A thread that has all of its own group is taken to be free to use every
// group. One with a narrower mask was confined on purpose, and has only that.
uint32_t kb_cpus_in_groups(const kb_processor_groups *groups, uint32_t *cpus, uint32_t capacity);

// The group for one worker of a pool that this thread creates. A pool that fits the thread's own
// group stays in it. A larger one is dealt to all groups in proportion to their CPUs, in runs of
// neighbours, starting with the thread's own.
uint32_t kb_group_of_worker(const kb_processor_groups *groups, uint32_t worker, uint32_t threads);
