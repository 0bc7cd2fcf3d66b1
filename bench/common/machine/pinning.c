#include "common/machine/machine.h"

#include <stdlib.h>
#include <string.h>

static int compare_preference(const void *first, const void *second) {
    const kb_cpu *a = first;
    const kb_cpu *b = second;
    if (a->sibling != b->sibling)
        return a->sibling < b->sibling ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->core > b->core) - (a->core < b->core);
}

uint32_t kb_plan_pinning(const kb_machine *machine, const kb_pin *pin,
                         uint32_t cpus[KB_MAX_THREADS]) {
    if (pin->mode != KB_PIN_CORES) {
        memcpy(cpus, pin->cpus, pin->cpu_count * sizeof *cpus);
        return pin->cpu_count;
    }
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
