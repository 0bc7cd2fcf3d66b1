// RAPL's counters, through the powercap folder. AMD's have the same name there as Intel's.
#include "common/platform/linux/kernel_files.h"
#include "common/platform/platform.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MOST_ZONES 64

int kb_read_package_energy(const char *root, kb_energy *energy) {
    energy->count = 0;
    for (int zone = 0; zone < MOST_ZONES && energy->count < KB_MAX_PACKAGES; zone++) {
        char folder[PATH_MAX], name[32];
        snprintf(folder, sizeof folder, "%s/sys/class/powercap/intel-rapl:%d", root, zone);
        if (!kb_read_kernel_text(folder, "name", "", name, sizeof name))
            break;
        if (strncmp(name, "package", strlen("package")) != 0)
            continue; // "psys" is the whole platform, and would count the package twice
        errno = 0;
        size_t used = kb_read_kernel_number(folder, "energy_uj", "", SIZE_MAX);
        if (used == SIZE_MAX)
            return errno ? errno : EIO;
        energy->microjoules[energy->count] = used;
        energy->range[energy->count++] =
            kb_read_kernel_number(folder, "max_energy_range_uj", "", 0);
    }
    return energy->count ? 0 : ENOENT;
}
