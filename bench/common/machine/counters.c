#include "common/machine/counters.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *kb_why_uncounted(int cause) {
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

int kb_open_counter(kb_counters *counters, uint32_t place, const kb_event_code *code, int leader) {
    int descriptor = kb_open_event(code, leader);
    if (descriptor < 0)
        return -1;
    kb_counter *counter = &counters->at[place];
    counter->follows[counter->unit_count] = leader >= 0;
    counter->descriptors[counter->unit_count++] = descriptor;
    counters->events |= 1U << place;
    return descriptor;
}

// A unit that refuses leaves the others open. When all refuse, the kernel may be too old to be told
// the unit, and is left to choose. Returns 0 or an errno value.
static int open_generic(kb_counters *counters, kb_event event, const kb_counting_unit *units,
                        uint32_t unit_count) {
    static const char *const names[KB_EVENT_COUNT] = {
        "cycles", "instructions", "cache_misses", "branch_misses", "task_clock", "page_faults"};
    kb_counter *counter = &counters->at[event];
    snprintf(counter->name, sizeof counter->name, "%s", names[event]);
    for (uint32_t i = 0; i < unit_count && event < KB_EVENT_TASK_CLOCK; i++) {
        kb_event_code code = kb_generic_event(event, units[i].type);
        kb_open_counter(counters, event, &code, -1);
    }
    kb_event_code code = kb_generic_event(event, 0);
    return counter->unit_count || kb_open_counter(counters, event, &code, -1) >= 0 ? 0 : errno;
}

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

void kb_open_counters(kb_counters *counters, const char *root, uint32_t events) {
    *counters = (kb_counters){0};
    kb_counting_unit units[KB_MAX_COUNTING_UNITS];
    uint32_t unit_count = kb_find_counting_units(root, units);
    int cause = 0;
    for (kb_event event = 0; event < KB_EVENT_COUNT; event++)
        if (events >> event & 1)
            cause = open_generic(counters, event, units, unit_count);
    if (counters->events && any_advances(counters))
        return;
    snprintf(counters->absence, sizeof counters->absence, "%s",
             counters->events ? "they open, but never advance" : kb_why_uncounted(cause));
    kb_close_counters(counters);
}

void kb_close_counters(kb_counters *counters) {
    for (kb_counter *counter = counters->at; counter < counters->at + KB_COUNTER_PLACES; counter++)
        while (counter->unit_count > 0)
            close(counter->descriptors[--counter->unit_count]);
    counters->events = 0;
}

void kb_switch_counters(const kb_counters *counters, bool on) {
    for (const kb_counter *c = counters->at; c < counters->at + KB_COUNTER_PLACES; c++)
        for (uint32_t i = 0; i < c->unit_count; i++)
            if (!c->follows[i])
                kb_switch_event(c->descriptors[i], on);
}

// Every unit is enabled all the time, and runs while a thread is on its kind of core.
kb_counts kb_read_counters(const kb_counters *counters) {
    kb_counts counts = {0};
    for (uint32_t place = 0; place < KB_COUNTER_PLACES; place++) {
        for (uint32_t i = 0; i < counters->at[place].unit_count; i++) {
            kb_event_reading reading = kb_read_event(counters->at[place].descriptors[i]);
            counts.events[place].count += reading.count;
            counts.events[place].running += reading.running;
            counts.events[place].enabled = reading.enabled;
        }
    }
    return counts;
}

double kb_count_between(const kb_counts *before, const kb_counts *after, uint32_t place) {
    const kb_event_reading *first = &before->events[place];
    const kb_event_reading *last = &after->events[place];
    double enabled = (double)(last->enabled - first->enabled);
    double running = (double)(last->running - first->running);
    bool stuck = last->count == first->count && place < KB_EVENT_COUNT;
    if (stuck || last->count < first->count || running == 0 || running < enabled / 2)
        return NAN;
    return (double)(last->count - first->count) * fmax(1, enabled / running);
}
