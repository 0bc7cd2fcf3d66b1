#include "common/machine/core_kinds.h"

#include <stdlib.h>
#include <string.h>

#define LIKE_CAPACITY 0.8 // of the larger: a clock's rating moves it less, and another design more

static kb_core_traits read_traits(hwloc_topology_t topology, hwloc_obj_t cpu) {
    kb_core_traits traits = {.type = "", .rank = -1};
    for (hwloc_obj_t above = cpu->parent; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.depth - 1 < 3)
            traits.caches[above->attr->cache.depth - 1] = above->attr->cache.size;
    int kind = hwloc_cpukinds_get_by_cpuset(topology, cpu->cpuset, 0);
    unsigned count = 0;
    struct hwloc_info_s *facts = NULL;
    if (kind >= 0)
        hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, &traits.rank, &count, &facts, 0);
    for (unsigned i = 0; i < count; i++) {
        if (!strcmp(facts[i].name, "CoreType"))
            traits.type = facts[i].value;
        if (!strcmp(facts[i].name, "FrequencyMaxMHz"))
            traits.max_mhz = (uint32_t)strtoul(facts[i].value, NULL, 10);
        if (!strcmp(facts[i].name, "LinuxCapacity"))
            traits.capacity = (uint32_t)strtoul(facts[i].value, NULL, 10);
    }
    return traits;
}

static bool are_alike(const kb_core_traits *a, const kb_core_traits *b) {
    bool like_capacity =
        a->capacity >= LIKE_CAPACITY * b->capacity && b->capacity >= LIKE_CAPACITY * a->capacity;
    return !strcmp(a->type, b->type) && (*a->type || like_capacity) &&
           !memcmp(a->caches, b->caches, sizeof a->caches);
}

// `count` when there is none.
static uint32_t find_alike(const kb_core_kinds *kinds, const kb_core_traits *traits) {
    uint32_t index = 0;
    while (index < kinds->count && !are_alike(&kinds->at[index], traits))
        index++;
    return index;
}

// Each merit counts only where those before it are equal or unknown.
static int compare_speed(const void *first, const void *second) {
    const kb_core_traits *a = first, *b = second;
    const int64_t leads[] = {a->rank - b->rank,
                             !strcmp(b->type, "IntelAtom") - !strcmp(a->type, "IntelAtom"),
                             (int64_t)a->capacity - b->capacity,
                             (int64_t)a->max_mhz - b->max_mhz,
                             (int64_t)(a->caches[0] - b->caches[0]),
                             (int64_t)(a->caches[1] - b->caches[1]),
                             (int64_t)(a->caches[2] - b->caches[2])};
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++)
        if (leads[i])
            return leads[i] > 0 ? -1 : 1;
    return strcmp(a->type, b->type);
}

// A kind keeps its first CPU's capacity, so that all of its CPUs are found alike again later.
kb_core_kinds kb_find_core_kinds(hwloc_topology_t topology) {
    kb_core_kinds kinds = {0};
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        kb_core_traits traits = read_traits(topology, cpu);
        uint32_t index = find_alike(&kinds, &traits);
        if (index == KB_MAX_CORE_KINDS)
            continue;
        if (index == kinds.count)
            kinds.at[kinds.count++] = traits;
        kb_core_traits *kind = &kinds.at[index];
        kind->rank = traits.rank > kind->rank ? traits.rank : kind->rank;
        kind->max_mhz = traits.max_mhz > kind->max_mhz ? traits.max_mhz : kind->max_mhz;
    }
    qsort(kinds.at, kinds.count, sizeof *kinds.at, compare_speed);
    return kinds;
}

uint32_t kb_kind_of_cpu(hwloc_topology_t topology, const kb_core_kinds *kinds, hwloc_obj_t cpu) {
    kb_core_traits traits = read_traits(topology, cpu);
    uint32_t index = find_alike(kinds, &traits);
    return index < kinds->count ? index : kinds->count - 1;
}
