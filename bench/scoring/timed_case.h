// One case of a scoring. It advances a part at a time, so it can stop inside an iteration while
// other cases run.
#pragma once

#include "scoring/scoring.h"

// Makes the case's world at its size, and forgets any earlier times. The expected result is the
// recorded one, or else the scalar code's. A headline's trial expects its own first one.
kb_status kb_start_timed_case(kb_timed_case *c, const kb_suite *suite, kb_budget *budget);

// Frees the world, and keeps the times.
void kb_stop_timed_case(kb_timed_case *c);

// Times the next part, and checks the iteration if that was its last. Also tells whether the
// machine was quiet before and after.
kb_status kb_time_next_part(kb_timed_case *c, bool *was_quiet);

static inline uint32_t kb_next_part(const kb_timed_case *c) {
    return (uint32_t)(c->times.count % c->workload->parts);
}

// Marks the case wrong unless the scalar code, on `scheduler`, gives `output` at `size`.
kb_status kb_check_against_scalar(kb_timed_case *c, uint32_t size, const kb_workload_result *output,
                                  kb_scheduler scheduler, kb_budget *budget);
