#include "scoring/estimator.h"

#include "common/percentile.h"

#define LOW_QUANTILE 0.01

double kb_quantile(double *values, size_t count, double fraction) {
    kb_sort_doubles(values, count);
    return values[(size_t)(fraction * (double)(count - 1) + 1e-9)];
}

static uint32_t block_of(const kb_timed_case *c, uint32_t iteration) {
    return iteration * KB_BLOCKS / c->iterations;
}

double kb_undisturbed_part(const kb_timed_case *c, uint32_t part, uint32_t left_out) {
    double times[KB_MAX_ITERATIONS];
    size_t count = 0;
    for (uint32_t i = 0; i < c->iterations; i++)
        if (block_of(c, i) != left_out)
            times[count++] = c->times.at[(size_t)i * c->workload->parts + part];
    return kb_quantile(times, count, LOW_QUANTILE);
}

double kb_undisturbed_rate(const kb_timed_case *c, uint32_t left_out) {
    double seconds = 0;
    for (uint32_t part = 0; part < c->workload->parts; part++)
        seconds += kb_undisturbed_part(c, part, left_out);
    return (double)c->expected.items / seconds;
}

kb_repetition kb_typical_iteration(const kb_timed_case *c, uint32_t block) {
    double totals[KB_MAX_ITERATIONS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < c->iterations; i++) {
        if (block != KB_NO_BLOCK && block_of(c, i) != block)
            continue;
        totals[count] = 0;
        for (uint32_t part = 0; part < c->workload->parts; part++)
            totals[count] += c->times.at[(size_t)i * c->workload->parts + part];
        count++;
    }
    return (kb_repetition){count, count ? kb_quantile(totals, count, 0.5) : 0};
}

double kb_typical_rate(const kb_timed_case *c) {
    return (double)c->expected.items / kb_typical_iteration(c, KB_NO_BLOCK).seconds;
}
