#include "processor_groups.h"

static uint64_t allowed_in(const kb_processor_groups *groups, uint32_t group) {
    if (groups->affinity == groups->active[groups->own])
        return groups->active[group];
    return group == groups->own ? groups->affinity : 0;
}

static uint32_t count_in(const kb_processor_groups *groups, uint32_t group) {
    return (uint32_t)__builtin_popcountll(allowed_in(groups, group));
}

uint32_t kb_cpus_in_groups(const kb_processor_groups *groups, uint32_t *cpus, uint32_t capacity) {
    uint32_t count = 0;
    for (uint32_t group = 0; group < groups->count; group++)
        for (uint64_t bits = allowed_in(groups, group); bits; bits &= bits - 1, count++)
            if (cpus && count < capacity)
                cpus[count] = group * KB_GROUP_CPUS + (uint32_t)__builtin_ctzll(bits);
    return count;
}

uint32_t kb_group_of_worker(const kb_processor_groups *groups, uint32_t worker, uint32_t threads) {
    uint32_t group = groups->own;
    if (threads <= count_in(groups, group))
        return group;
    // Space the workers evenly along the allowed CPUs, and find the group that this one falls in.
    uint32_t index = worker * kb_cpus_in_groups(groups, NULL, 0) / threads;
    while (index >= count_in(groups, group)) {
        index -= count_in(groups, group);
        group = (group + 1) % groups->count;
    }
    return group;
}
