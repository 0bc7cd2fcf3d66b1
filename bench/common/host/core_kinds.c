// Sorts a machine's CPUs into kinds of core. hwloc's own kinds also differ by top clock, which on
// many CPUs is rated for each core, and it leaves them in no order when it cannot rank them.
#include "common/host/survey.h"

#include <stdlib.h>
#include <string.h>

#define LIKE_CAPACITY 0.8 // of the larger: a clock's rating moves it less, and another design more

typedef struct core_kinds {
    kb_core_traits at[KB_MAX_CORE_KINDS]; // fastest first
    uint32_t count;
} core_kinds;

static bool are_alike(const kb_core_traits *a, const kb_core_traits *b) {
    bool like_capacity =
        a->capacity >= LIKE_CAPACITY * b->capacity && b->capacity >= LIKE_CAPACITY * a->capacity;
    return !strcmp(a->type, b->type) && (*a->type || like_capacity) &&
           !memcmp(a->caches, b->caches, sizeof a->caches);
}

// `count` when there is none.
static uint32_t find_alike(const core_kinds *kinds, const kb_core_traits *traits) {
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
static core_kinds find_kinds(const kb_surveyed_cpu *cpus, uint32_t count) {
    core_kinds kinds = {0};
    for (const kb_surveyed_cpu *cpu = cpus; cpu < cpus + count; cpu++) {
        kb_core_traits traits = cpu->traits;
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

static int compare_places(const void *first, const void *second) {
    const kb_surveyed_cpu *a = first, *b = second;
    if (a->socket != b->socket)
        return a->socket < b->socket ? -1 : 1;
    if (a->core != b->core)
        return a->core < b->core ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void allow(kb_machine *machine, uint32_t number, uint32_t core, uint32_t kind) {
    kb_cpu *cpu = &machine->allowed[machine->allowed_count];
    bool shares_core = machine->allowed_count > 0 && cpu[-1].core == core;
    *cpu = (kb_cpu){number, core, shares_core ? cpu[-1].sibling + 1 : 0, kind};
    machine->allowed_count++;
}

void kb_set_cpus(kb_machine *machine, kb_surveyed_cpu *cpus, uint32_t count) {
    qsort(cpus, count, sizeof *cpus, compare_places);
    core_kinds kinds = find_kinds(cpus, count);
    machine->kind_count = kinds.count;
    for (uint32_t i = 0; i < kinds.count; i++) {
        memcpy(machine->kinds[i].name, kinds.at[i].type, sizeof machine->kinds->name);
        machine->kinds[i].max_mhz = kinds.at[i].max_mhz;
    }
    for (const kb_surveyed_cpu *cpu = cpus; cpu < cpus + count; cpu++) {
        uint32_t kind = find_alike(&kinds, &cpu->traits);
        kind -= kind == KB_MAX_CORE_KINDS; // kinds past the limit count as the last
        bool new_socket = cpu == cpus || cpu->socket != cpu[-1].socket;
        bool new_core = new_socket || cpu->core != cpu[-1].core;
        machine->sockets += new_socket;
        machine->cores += new_core;
        machine->cpus++;
        machine->kinds[kind].cores += new_core;
        machine->kinds[kind].cpus++;
        if (cpu->allowed && machine->allowed_count < KB_MAX_THREADS)
            allow(machine, cpu->number, machine->cores - 1, kind);
    }
}
