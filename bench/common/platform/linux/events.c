#include "common/platform/platform.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNIT_SHIFT 32 // PERF_PMU_TYPE_SHIFT, which headers before Linux 5.13 lack

kb_event_code kb_generic_event(kb_event event, uint32_t unit) {
    static const uint64_t configs[KB_EVENT_COUNT] = {
        [KB_EVENT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
        [KB_EVENT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
        [KB_EVENT_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
        [KB_EVENT_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
        [KB_EVENT_TASK_CLOCK] = PERF_COUNT_SW_TASK_CLOCK,
        [KB_EVENT_PAGE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
    };
    return (kb_event_code){event < KB_EVENT_TASK_CLOCK ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                           {configs[event] | (uint64_t)unit << UNIT_SHIFT}};
}

int kb_open_event(const kb_event_code *code, int leader) {
    struct perf_event_attr attributes = {
        .type = code->type,
        .size = sizeof attributes,
        .config = code->config[0],
        .config1 = code->config[1],
        .config2 = code->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader < 0,
        .inherit = 1,
        .exclude_kernel = 1, // which an ordinary user may not count
        .exclude_hv = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

void kb_switch_event(int descriptor, bool on) {
    ioctl(descriptor, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

kb_event_reading kb_read_event(int descriptor) {
    kb_event_reading reading;
    bool whole = read(descriptor, &reading, sizeof reading) == (ssize_t)sizeof reading;
    return whole ? reading : (kb_event_reading){0};
}
