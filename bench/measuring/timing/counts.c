#include "measuring/timing/counts.h"

#include "common/machine/core_clock.h"
#include "common/machine/raw_events.h"
#include "common/machine/top_down.h"

#include <math.h>

#define CLOCK_TRIALS 8

// The top-down events give way to the user's own, since a core has few counters to share out.
bool kb_open_plan_counters(kb_fixture *fixture, kb_error *error) {
    const kb_plan *plan = fixture->plan;
    kb_open_counters(&fixture->counters, "", plan->events);
    if (plan->top_down && plan->raw_events.count == 0 && fixture->counters.events)
        kb_open_top_down(&fixture->counters, "", fixture->machine);
    for (uint32_t i = 0; i < plan->raw_events.count; i++)
        if (!kb_open_raw_event(&fixture->counters, "", i, plan->raw_events.spellings[i], error))
            return false;
    return true;
}

static bool is_open(const kb_counters *counters, uint32_t place) {
    return counters->events >> place & 1;
}

void kb_set_counts(kb_result *result, kb_sample *sample, const kb_counters *counters,
                   const kb_counts *before, uint64_t iterations) {
    kb_counts now = kb_read_counters(counters);
    double items = result->items ? (double)iterations * (double)result->items : NAN;
    for (uint32_t place = 0; place < KB_COUNTER_PLACES; place++) {
        char name[sizeof *result->counter_names];
        snprintf(name, sizeof name, "%s" KB_EVENT_SUFFIX, counters->at[place].name);
        if (is_open(counters, place) && *counters->at[place].name)
            kb_set_counter(result, sample, name, kb_count_between(before, &now, place) / items);
    }
    if (is_open(counters, KB_EVENT_INSTRUCTIONS))
        kb_set_counter(result, sample, KB_IPC_COUNTER,
                       kb_count_between(before, &now, KB_EVENT_INSTRUCTIONS) /
                           kb_count_between(before, &now, KB_EVENT_CYCLES));
    double shares[KB_SLOT_USE_COUNT];
    kb_top_down_shares(counters, before, &now, shares);
    for (kb_slot_use use = 0; use < KB_SLOT_USE_COUNT && is_open(counters, KB_FIRST_SLOT_USE);
         use++)
        kb_set_counter(result, sample, kb_slot_share_name(use), shares[use]);
}

void kb_set_clock(kb_result *result, kb_sample *sample, const kb_counters *counters) {
    double hertz = kb_measure_core_clock(CLOCK_TRIALS);
    kb_set_counter(result, sample, KB_CLOCK_COUNTER, hertz);
    if (!is_open(counters, KB_EVENT_CYCLES) && result->items)
        kb_set_counter(result, sample, KB_ESTIMATED_CYCLES_COUNTER,
                       sample->seconds * hertz * result->threads_used / (double)result->items);
}
