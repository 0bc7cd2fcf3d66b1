#include "common/memory.h"

#include "common/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define ALIGNMENT 64

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t left_of(size_t limit, size_t used) {
    return limit - least(limit, used);
}

// The number after `key` at the start of a line of folder/name, or `otherwise`.
static size_t read_number(const char *folder, const char *name, const char *key, size_t otherwise) {
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return otherwise;
    size_t value = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end = NULL;
        size_t number = strtoull(line + strlen(key), &end, 10);
        value = end == line + strlen(key) ? otherwise : number;
        break;
    }
    fclose(file);
    return value;
}

typedef struct cgroup_files {
    const char *folder, *limit, *usage;
    const char *cache[2]; // keys in memory.stat of file pages, which the kernel can drop
} cgroup_files;

static const cgroup_files version_1 = {"/memory",
                                       "memory.limit_in_bytes",
                                       "memory.usage_in_bytes",
                                       {"total_inactive_file ", "total_active_file "}};
static const cgroup_files version_2 = {
    "", "memory.max", "memory.current", {"inactive_file ", "active_file "}};

// Every ancestor's limit binds too. In a container, only the top folder may exist.
static size_t left_in_hierarchy(const cgroup_files *files, const char *mount, char *group) {
    size_t left = SIZE_MAX;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", mount, files->folder, group);
        size_t limit = read_number(folder, files->limit, "", SIZE_MAX);
        size_t used = read_number(folder, files->usage, "", 0);
        for (int i = 0; i < 2; i++)
            used = left_of(used, read_number(folder, "memory.stat", files->cache[i], 0));
        if (limit != SIZE_MAX)
            left = least(left, left_of(limit, used));
        char *slash = strrchr(group, '/');
        if (!slash)
            return left;
        *slash = '\0';
    }
}

size_t kb_cgroup_memory_left(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t left = SIZE_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { // ID:CONTROLLERS:GROUP
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group && !*controllers)
            left = least(left, left_in_hierarchy(&version_2, mount, group));
        else if (group && strstr(controllers, "memory"))
            left = least(left, left_in_hierarchy(&version_1, mount, group));
    }
    fclose(file);
    return left;
}

static size_t left_under_limit(int resource, const char *usage_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return left_of(limit.rlim_cur, read_number("/proc/self", "status", usage_key, 0) * 1024);
}

size_t kb_available_memory(void) {
    size_t installed_kib = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 1024;
    size_t left = read_number("/proc", "meminfo", "MemAvailable:", installed_kib) * 1024;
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
