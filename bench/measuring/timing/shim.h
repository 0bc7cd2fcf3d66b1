// Google Benchmark, for C. It chooses how many iterations to run and adds up their times.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Does one iteration and gives the seconds of its timed part; false stops the measurement. The
// library tries longer and longer runs and keeps the last, so `index` returns to 0 for each.
typedef bool kb_iteration_fn(void *context, uint64_t index, double *seconds);

typedef struct kb_timing_request {
    kb_iteration_fn *iterate;
    void *context;
    uint64_t iterations; // exactly this many, or 0 for as many as add up to `min_seconds`
    double min_seconds;
} kb_timing_request;

typedef struct kb_timing {
    uint64_t iterations;
    double seconds; // of one iteration, on average
} kb_timing;

// One repetition. False when `iterate` stopped it, or the library ran out of memory.
bool kb_time_iterations(const kb_timing_request *request, kb_timing *timing);

// As the library finds them.
typedef struct kb_clock_facts {
    double mhz;
    bool frequency_scaling;
} kb_clock_facts;

kb_clock_facts kb_read_clock_facts(void);

#ifdef __cplusplus
}
#endif
