#include "common/platform/linux/kernel_files.h"
#include "common/platform/platform.h"

#include <malloc.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t left_of(size_t limit, size_t used) {
    return limit - least(limit, used);
}

typedef struct cgroup_files {
    const char *limit, *usage;
    const char *high;     // past this the kernel stalls the process, so no time would mean much
    const char *cache[2]; // keys in memory.stat of file pages, which the kernel can drop
} cgroup_files;

static const cgroup_files version_1 = {"memory.limit_in_bytes",
                                       "memory.usage_in_bytes",
                                       NULL,
                                       {"total_inactive_file ", "total_active_file "}};
static const cgroup_files version_2 = {
    "memory.max", "memory.current", "memory.high", {"inactive_file ", "active_file "}};

static void narrow_to_cgroup(void *context, const char *folder, int version) {
    const cgroup_files *files = version == 1 ? &version_1 : &version_2;
    size_t limit = kb_read_kernel_number(folder, files->limit, "", SIZE_MAX);
    if (files->high)
        limit = least(limit, kb_read_kernel_number(folder, files->high, "", SIZE_MAX));
    size_t used = kb_read_kernel_number(folder, files->usage, "", 0);
    for (int i = 0; i < 2; i++)
        used = left_of(used, kb_read_kernel_number(folder, "memory.stat", files->cache[i], 0));
    size_t *left = context;
    if (limit != SIZE_MAX)
        *left = least(*left, left_of(limit, used));
}

static size_t left_under_limit(const char *root, int resource, const char *usage_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    size_t used_kib = kb_read_kernel_number(root, "proc/self/status", usage_key, 0);
    return left_of(limit.rlim_cur, used_kib * 1024);
}

size_t kb_memory_left(const char *root) {
    size_t installed_kib = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 1024;
    size_t left =
        kb_read_kernel_number(root, "proc/meminfo", "MemAvailable:", installed_kib) * 1024;
    kb_visit_cgroups(root, "memory", narrow_to_cgroup, &left);
    left = least(left, left_under_limit(root, RLIMIT_AS, "VmSize:"));
    return least(left, left_under_limit(root, RLIMIT_DATA, "VmData:"));
}

// The file lists the modes, with the chosen one in brackets.
const char *kb_huge_page_mode(const char *root) {
    static const char *const modes[] = {"always", "madvise", "never"};
    char line[128] = "";
    kb_read_kernel_text(root, "sys/kernel/mm/transparent_hugepage/enabled", "", line, sizeof line);
    const char *bracket = strchr(line, '[');
    for (size_t i = 0; bracket && i < sizeof modes / sizeof *modes; i++)
        if (!strncmp(bracket + 1, modes[i], strlen(modes[i])))
            return modes[i];
    return NULL;
}

size_t kb_heap_bytes(void) {
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

size_t kb_block_bytes(void *block, size_t otherwise) {
    (void)otherwise;
    return malloc_usable_size(block);
}
