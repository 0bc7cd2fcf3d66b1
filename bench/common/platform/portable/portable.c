// The fallback for plain POSIX. It has no counters, no affinity, and no information on other load
// or on governors.
#include "common/platform/platform.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

uint32_t kb_find_counting_units(const char *root, kb_counting_unit units[KB_MAX_COUNTING_UNITS]) {
    (void)root;
    (void)units;
    return 0;
}

kb_event_code kb_generic_event(kb_event event, uint32_t unit) {
    return (kb_event_code){unit, {event}};
}

// Any event passes, so that kb_open_event can give the reason.
bool kb_encode_event(const char *root, const char *unit, const char *terms, kb_event_code *code) {
    (void)root;
    (void)unit;
    (void)terms;
    *code = (kb_event_code){0};
    return true;
}

int kb_open_event(const kb_event_code *code, int leader) {
    (void)code;
    (void)leader;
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

int kb_read_package_energy(const char *root, kb_energy *energy) {
    (void)root;
    energy->count = 0;
    return ENOSYS;
}

void kb_prepare_process(void) {}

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

const char *kb_huge_page_mode(const char *root) {
    (void)root;
    return NULL;
}

size_t kb_heap_bytes(void) {
    return 0;
}

size_t kb_block_bytes(void *block, size_t otherwise) {
    (void)block;
    return otherwise;
}
