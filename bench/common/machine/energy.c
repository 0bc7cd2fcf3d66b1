#include "common/machine/energy.h"

#include <errno.h>
#include <math.h>

static const char *explain(int cause) {
    switch (cause) {
    case 0:
        return NULL;
    case EACCES:
    case EPERM:
        return "only root may read energy_uj in /sys/class/powercap/intel-rapl:*";
    case ENOENT:
        return "the system shows no RAPL counters, as is usual in a virtual machine and on Arm";
    case ENOSYS:
        return "RAPL is read on Linux only";
    default:
        return "reading RAPL's counters failed";
    }
}

kb_energy_meter kb_start_energy_meter(const char *root) {
    kb_energy_meter meter = {.root = root};
    meter.absence = explain(kb_read_package_energy(root, &meter.last));
    return meter;
}

double kb_take_joules(kb_energy_meter *meter) {
    if (meter->absence)
        return NAN;
    const kb_energy before = meter->last;
    *meter = kb_start_energy_meter(meter->root);
    if (meter->absence)
        return NAN;
    double microjoules = 0;
    for (uint32_t i = 0; i < meter->last.count; i++) {
        double change = (double)meter->last.microjoules[i] - (double)before.microjoules[i];
        microjoules += change < 0 ? change + (double)before.range[i] : change;
    }
    return microjoules * 1e-6;
}
