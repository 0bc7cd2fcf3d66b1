#include "common/machine/counters.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *kb_event_name(kb_event event) {
    static const char *const names[KB_EVENT_COUNT] = {
        "cycles", "instructions", "cache_misses", "branch_misses", "task_clock", "page_faults"};
    return names[event];
}

static bool is_open(const kb_counters *counters, kb_event event) {
    return counters->events >> event & 1;
}

static const char *explain(int cause) {
    switch (cause) {
    case EACCES:
    case EPERM:
        return "the system forbids them (kernel.perf_event_paranoid, or a container)";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "the CPU offers none, as is usual in a virtual machine";
    case ENOSYS:
        return "this system has no perf_event_open";
    default:
        return strerror(cause);
    }
}

// Returns 0 or an errno value.
static int open_event(kb_counters *counters, kb_event event, const uint32_t *units) {
    int *descriptors = counters->descriptors[event];
    for (uint32_t i = 0; i < counters->unit_count; i++) {
        descriptors[i] = kb_open_event(event, units[i]);
        if (descriptors[i] >= 0)
            continue;
        int cause = errno;
        while (i > 0)
            close(descriptors[--i]);
        return cause;
    }
    counters->events |= 1U << event;
    return 0;
}

// Some hypervisors hand out counters that stay at zero.
static bool any_advances(const kb_counters *counters) {
    kb_switch_counters(counters, true);
    for (volatile int i = 0; i < 10000; i++)
        continue;
    kb_switch_counters(counters, false);
    kb_counts counts = kb_read_counters(counters);
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++)
        if (counts.events[event].count)
            return true;
    return false;
}

void kb_open_counters(kb_counters *counters, uint32_t events) {
    uint32_t units[KB_MAX_COUNTING_UNITS] = {0};
    bool hardware = !(events & ~KB_HARDWARE_EVENTS);
    *counters = (kb_counters){.unit_count = hardware ? kb_find_counting_units(units) : 1};
    int cause = 0;
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++)
        if (events >> event & 1)
            cause = open_event(counters, event, units);
    if (counters->events && any_advances(counters))
        return;
    snprintf(counters->absence, sizeof counters->absence, "%s",
             counters->events ? "they open, but never advance" : explain(cause));
    kb_close_counters(counters);
}

void kb_close_counters(kb_counters *counters) {
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++)
        for (uint32_t i = 0; i < counters->unit_count && is_open(counters, event); i++)
            close(counters->descriptors[event][i]);
    counters->events = 0;
}

void kb_switch_counters(const kb_counters *counters, bool on) {
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++)
        for (uint32_t i = 0; i < counters->unit_count && is_open(counters, event); i++)
            kb_switch_event(counters->descriptors[event][i], on);
}

// Every unit is enabled all the time, and runs while a thread is on its kind of core.
kb_counts kb_read_counters(const kb_counters *counters) {
    kb_counts counts = {0};
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++) {
        for (uint32_t i = 0; i < counters->unit_count && is_open(counters, event); i++) {
            kb_event_reading reading = kb_read_event(counters->descriptors[event][i]);
            counts.events[event].count += reading.count;
            counts.events[event].running += reading.running;
            counts.events[event].enabled = reading.enabled;
        }
    }
    return counts;
}

double kb_count_between(const kb_counts *before, const kb_counts *after, kb_event event) {
    const kb_event_reading *first = &before->events[event];
    const kb_event_reading *last = &after->events[event];
    double enabled = (double)(last->enabled - first->enabled);
    double running = (double)(last->running - first->running);
    if (last->count <= first->count || running == 0 || running < enabled / 2)
        return NAN;
    return (double)(last->count - first->count) * fmax(1, enabled / running);
}
