// The fallback for plain POSIX. It has no counters, no affinity, and no information on other load
// or on governors.
#include "common/platform/platform.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

uint32_t kb_find_counting_units(uint32_t units[KB_MAX_COUNTING_UNITS]) {
    units[0] = 0;
    return 1;
}

int kb_open_event(kb_event event, uint32_t unit) {
    (void)event;
    (void)unit;
    errno = ENOSYS;
    return -1;
}

void kb_switch_event(int descriptor, bool on) {
    (void)descriptor;
    (void)on;
}

kb_event_reading kb_read_event(int descriptor) {
    (void)descriptor;
    return (kb_event_reading){0};
}

kb_usage kb_read_cpu_usage(const char *root, const uint32_t *cpus, uint32_t count) {
    (void)root;
    (void)cpus;
    (void)count;
    return (kb_usage){0};
}

bool kb_saves_power(const char *root, uint32_t cpu, kb_governor *governor) {
    (void)root;
    (void)cpu;
    (void)governor;
    return false;
}

bool kb_can_pin(void) {
    return false;
}

bool kb_confine_to_cpus(const uint32_t *cpus, uint32_t count) {
    (void)cpus;
    (void)count;
    return false;
}

static size_t within_limit(size_t bytes, int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < bytes ? limit.rlim_cur : bytes;
}

// POSIX leaves _SC_PHYS_PAGES out, but macOS, the BSDs and Solaris all have it.
size_t kb_memory_left(const char *root) {
    (void)root;
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return within_limit(within_limit(installed, RLIMIT_AS), RLIMIT_DATA);
}

size_t kb_heap_bytes(void) {
    return 0;
}

size_t kb_block_bytes(void *block, size_t otherwise) {
    (void)block;
    return otherwise;
}
