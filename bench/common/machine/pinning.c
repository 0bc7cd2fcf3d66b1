#include "common/machine/machine.h"

#include <string.h>

uint32_t kb_plan_pinning(const kb_machine *machine, const kb_pin *pin,
                         uint32_t cpus[KB_MAX_THREADS]) {
    if (pin->mode == KB_PIN_CORES)
        return kb_order_cpus(machine, cpus);
    memcpy(cpus, pin->cpus, pin->cpu_count * sizeof *cpus);
    return pin->cpu_count;
}
