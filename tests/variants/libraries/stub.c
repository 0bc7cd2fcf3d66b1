// A library from a later release.
#include <kinebench/kernel.h>

KB_KERNEL_EXPORT uint32_t kb_kernel_version(void);

uint32_t kb_kernel_version(void) {
    return KB_KERNEL_VERSION + 1;
}
