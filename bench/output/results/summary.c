// Medians, spreads and percentiles of what was measured.
#include "common/percentile.h"
#include "output/results/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WIDE_SPREAD 0.1

double kb_sample_value(const kb_result *result, uint32_t repetition, int quantity) {
    const kb_sample *sample = &result->samples.at[repetition];
    switch (quantity) {
    case KB_SECONDS:
        return sample->seconds;
    case KB_CPU_SECONDS:
        return sample->cpu_seconds;
    case KB_ITEMS_PER_SECOND:
        return sample->seconds > 0 ? (double)result->items / sample->seconds : 0;
    default:
        return sample->counters[quantity];
    }
}

kb_summary kb_summarise_values(double *values, uint32_t count) {
    kb_summary summary = {0};
    for (uint32_t i = 0; i < count; i++)
        summary.mean += values[i] / count;
    if (isnan(summary.mean))
        return (kb_summary){NAN, NAN, NAN, NAN};
    kb_sort_doubles(values, count);
    summary.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++)
        squares += (values[i] - summary.mean) * (values[i] - summary.mean);
    summary.deviation = count > 1 ? sqrt(squares / (count - 1)) : 0;
    summary.variation = summary.mean > 0 ? summary.deviation / summary.mean : 0;
    return summary;
}

kb_summary kb_summarise(const kb_result *result, int quantity) {
    uint32_t count = result->samples.count;
    if (count == 0)
        return (kb_summary){0};
    double values[KB_MAX_REPEAT];
    for (uint32_t i = 0; i < count; i++)
        values[i] = kb_sample_value(result, i, quantity);
    return kb_summarise_values(values, count);
}

double kb_counter_median(const kb_result *result, const char *name) {
    int index = kb_find_counter(result, name);
    return index >= 0 ? kb_summarise(result, index).median : 0;
}

kb_frame_summary kb_summarise_frames(const kb_result *result) {
    uint32_t count = result->frames.count;
    double *sorted = count ? malloc(count * sizeof *sorted) : NULL;
    if (!sorted)
        return (kb_frame_summary){0};
    memcpy(sorted, result->frames.at, count * sizeof *sorted);
    kb_frame_summary summary = {count, kb_summarise_values(sorted, count).median, 0};
    if (result->has_percentile && count >= 100)
        summary.p99 = kb_percentile_99(sorted, count);
    free(sorted);
    return summary;
}

void kb_warn_of_spread(kb_results *results) {
    uint32_t wide = 0;
    double widest = 0;
    const char *name = NULL;
    for (uint32_t i = 0; i < results->list.count; i++) {
        double spread = kb_summarise(results->list.at[i], KB_ITEMS_PER_SECOND).variation;
        wide += spread > WIDE_SPREAD;
        if (spread > widest) {
            widest = spread;
            name = results->list.at[i]->name;
        }
    }
    if (wide)
        kb_warn(&results->warnings, "spread",
                "The spread is over %.0f%% in %u of %zu cases, and %.0f%% in %s.",
                100 * WIDE_SPREAD, wide, results->list.count, 100 * widest, name);
}

void kb_warn_of_single_samples(kb_results *results) {
    uint32_t single = 0;
    const char *name = NULL;
    for (uint32_t i = 0; i < results->list.count; i++)
        if (results->list.at[i]->samples.count == 1 && single++ == 0)
            name = results->list.at[i]->name;
    if (single)
        kb_warn(&results->warnings, "samples",
                "%u of %zu cases had time for only one repetition, so their rates are rough. The "
                "first is %s.",
                single, results->list.count, name);
}
