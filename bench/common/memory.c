#include "common/memory.h"

#include "common/kernel_files.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define ALIGNMENT 64

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t left_of(size_t limit, size_t used) {
    return limit - least(limit, used);
}

typedef struct cgroup_files {
    const char *limit, *usage;
    const char *cache[2]; // keys in memory.stat of file pages, which the kernel can drop
} cgroup_files;

static const cgroup_files version_1 = {"memory.limit_in_bytes",
                                       "memory.usage_in_bytes",
                                       {"total_inactive_file ", "total_active_file "}};
static const cgroup_files version_2 = {
    "memory.max", "memory.current", {"inactive_file ", "active_file "}};

static void narrow_to_cgroup(void *context, const char *folder, int version) {
    const cgroup_files *files = version == 1 ? &version_1 : &version_2;
    size_t limit = kb_read_kernel_number(folder, files->limit, "", SIZE_MAX);
    size_t used = kb_read_kernel_number(folder, files->usage, "", 0);
    for (int i = 0; i < 2; i++)
        used = left_of(used, kb_read_kernel_number(folder, "memory.stat", files->cache[i], 0));
    size_t *left = context;
    if (limit != SIZE_MAX)
        *left = least(*left, left_of(limit, used));
}

size_t kb_cgroup_memory_left(const char *membership, const char *mount) {
    size_t left = SIZE_MAX;
    kb_visit_cgroups(membership, mount, "memory", narrow_to_cgroup, &left);
    return left;
}

static size_t left_under_limit(int resource, const char *usage_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return left_of(limit.rlim_cur,
                   kb_read_kernel_number("/proc/self", "status", usage_key, 0) * 1024);
}

size_t kb_available_memory(void) {
    size_t installed_kib = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 1024;
    size_t left = kb_read_kernel_number("/proc", "meminfo", "MemAvailable:", installed_kib) * 1024;
    left = least(left, kb_cgroup_memory_left("/proc/self/cgroup", "/sys/fs/cgroup"));
    left = least(left, left_under_limit(RLIMIT_AS, "VmSize:"));
    left = least(left, left_under_limit(RLIMIT_DATA, "VmData:"));
    return left - left / 10;
}

static void *allocate(void *self, size_t size) {
    kb_budget *budget = self;
    size_t used = budget->used;
    do {
        if (size > left_of(budget->limit, used))
            return NULL;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
    size_t peak = budget->peak;
    while (peak < used + size && !atomic_compare_exchange_weak(&budget->peak, &peak, used + size))
        continue;
    void *memory = aligned_alloc(ALIGNMENT, size);
    if (!memory)
        budget->used -= size;
    return memory;
}

static void release(void *self, void *memory, size_t size) {
    kb_budget *budget = self;
    free(memory);
    budget->used -= size;
}

kb_allocator kb_budget_allocator(kb_budget *budget) {
    return (kb_allocator){allocate, release, budget};
}

bool kb_budget_admits(const kb_budget *budget, uint64_t bytes, kb_error *error) {
    size_t left = left_of(budget->limit, budget->used);
    return bytes <= left || kb_fail(error, "needs about %s of memory, and only %s is available",
                                    kb_bytes_text(bytes).text, kb_bytes_text(left).text);
}

bool kb_check_status(kb_status status, const kb_budget *budget, const char *place,
                     kb_error *error) {
    if (status == KB_OUT_OF_MEMORY)
        return kb_fail(error, "%s: out of memory: it needs more than the %s available", place,
                       kb_bytes_text(budget->limit).text);
    return status == KB_OK || kb_fail(error, "%s: %s", place, kb_status_text(status));
}
