#include "common/host/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

// The leaves are those of "CPUID" in volume 2 of Intel's Software Developer's Manual.
static void identify_cpu(kb_machine *machine) {
    unsigned eax, ebx, ecx, edx;
    __cpuid(0, eax, ebx, ecx, edx);
    memcpy(machine->vendor, (unsigned[]){ebx, edx, ecx}, 3 * sizeof(unsigned));
    __cpuid(1, eax, ebx, ecx, edx);
    uint32_t family = eax >> 8 & 0xf;
    machine->family = family + (family == 0xf ? eax >> 20 & 0xff : 0);
    machine->model_number = (eax >> 4 & 0xf) + (family >= 6 ? eax >> 12 & 0xf0 : 0);
    unsigned brand[13] = {0}; // 48 characters, padded with spaces at either end
    for (unsigned leaf = 0, *word = brand; leaf < 3; leaf++, word += 4)
        __get_cpuid(0x80000002 + leaf, word, word + 1, word + 2, word + 3);
    char *name = (char *)brand + strspn((char *)brand, " ");
    for (size_t length = strlen(name); length > 0 && name[length - 1] == ' ';)
        name[--length] = '\0';
    kb_name_cpu(machine, *name ? name : "x86_64");
}
#else
static void identify_cpu(kb_machine *machine) {
    (void)machine;
}
#endif

// A virtual machine gives many generations of CPU one name, so the numbers are part of it. Only
// Arm's vendors are numbers.
void kb_name_cpu(kb_machine *machine, const char *name) {
    char numbers[64] = "";
    if (!strncmp(machine->vendor, "0x", 2))
        snprintf(numbers, sizeof numbers, " (implementer %s part 0x%03x)", machine->vendor,
                 machine->model_number);
    else if (*machine->vendor)
        snprintf(numbers, sizeof numbers, " (%s family %u model %u)", machine->vendor,
                 machine->family, machine->model_number);
    char model[sizeof machine->model]; // `name` may be the old one
    snprintf(model, sizeof model, "%.127s%s", name, numbers);
    memcpy(machine->model, model, sizeof model);
}

// The list is by level, with the data cache before the instruction cache.
void kb_add_cache(kb_machine *machine, kb_cache_type type, uint32_t level, uint64_t bytes,
                  uint32_t sharing) {
    static const char *const names[] = {[KB_UNIFIED_CACHE] = "Unified",
                                        [KB_DATA_CACHE] = "Data",
                                        [KB_INSTRUCTION_CACHE] = "Instruction"};
    kb_cache *place = machine->caches, *end = place + machine->cache_count;
    for (; place < end && place->level <= level; place++) {
        if (place->level == level && strcmp(place->type, names[type]) > 0)
            break;
        if (place->level == level && place->type == names[type] && place->bytes == bytes) {
            place->count++;
            return;
        }
    }
    if (!bytes || machine->cache_count == KB_MAX_CACHES)
        return;
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = (kb_cache){names[type], level, 1, sharing, bytes};
    machine->cache_count++;
}

void kb_note_cache(kb_core_traits *traits, kb_cache_type type, uint32_t level, uint64_t bytes) {
    if (type != KB_INSTRUCTION_CACHE && level >= 1 && level <= 3)
        traits->caches[level - 1] = bytes;
}

// Where the system tells nothing, each allowed CPU is taken for a core. Returns the new count.
static uint32_t mark_allowed(kb_surveyed_cpu *cpus, uint32_t count) {
    uint32_t allowed[KB_MAX_SURVEYED_CPUS];
    uint32_t allowed_count = kb_allowed_cpus(allowed, KB_MAX_SURVEYED_CPUS);
    for (uint32_t i = 0; i < allowed_count; i++) {
        if (!count)
            cpus[i] = (kb_surveyed_cpu){.number = allowed[i], .core = i, .allowed = true};
        for (kb_surveyed_cpu *cpu = cpus; cpu < cpus + count; cpu++)
            cpu->allowed |= cpu->number == allowed[i];
    }
    return count ? count : allowed_count;
}

bool kb_inspect_host(kb_machine *machine, kb_error *error) {
    kb_surveyed_cpu *cpus = calloc(KB_MAX_SURVEYED_CPUS, sizeof *cpus);
    if (!cpus)
        return kb_fail(error, "cannot read the machine's topology: out of memory");
    uint32_t usable = kb_usable_cpu_count();
    *machine = (kb_machine){.usable_threads = usable < KB_MAX_THREADS ? usable : KB_MAX_THREADS};
    kb_name_system(machine);
    identify_cpu(machine);
    kb_set_cpus(machine, cpus, mark_allowed(cpus, kb_survey_system(machine, cpus)));
    machine->numa_nodes += !machine->numa_nodes;
    free(cpus);
    return true;
}

static int compare_preference(const void *first, const void *second) {
    const kb_cpu *a = first;
    const kb_cpu *b = second;
    if (a->sibling != b->sibling)
        return a->sibling < b->sibling ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->core > b->core) - (a->core < b->core);
}

uint32_t kb_order_cpus(const kb_machine *machine, uint32_t cpus[KB_MAX_THREADS]) {
    kb_cpu order[KB_MAX_THREADS];
    memcpy(order, machine->allowed, sizeof order);
    qsort(order, machine->allowed_count, sizeof *order, compare_preference);
    for (uint32_t i = 0; i < machine->allowed_count; i++)
        cpus[i] = order[i].number;
    return machine->allowed_count;
}

// Chooses the last such CPU, since a system tends to give its interrupts to the first.
const kb_cpu *kb_find_cpu_of_kind(const kb_machine *machine, uint32_t kind) {
    const kb_cpu *found = NULL;
    for (const kb_cpu *cpu = machine->allowed; cpu < machine->allowed + machine->allowed_count;
         cpu++)
        if (cpu->kind == kind && cpu->sibling == 0)
            found = cpu;
    return found;
}
