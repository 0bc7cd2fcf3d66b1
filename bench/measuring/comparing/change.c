#include "measuring/comparing/change.h"

#include "common/student.h"

#include <math.h>
#include <stdlib.h>

#define TRIM_ONE_IN 6 // one value in this many goes from each end

kb_verdict kb_judge_change(kb_change change, double threshold) {
    if (!change.bounded)
        return KB_CANNOT_TELL;
    if (change.low > threshold)
        return KB_SLOWER;
    if (change.high < -threshold)
        return KB_FASTER;
    return change.low >= -threshold && change.high <= threshold ? KB_SAME : KB_CANNOT_TELL;
}

static int ascending(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

// The statistics of the logarithms of one side's times.
typedef struct trimmed_mean {
    double mean;
    double variance; // of the mean
    double freedom;
} trimmed_mean;

static trimmed_mean trim(double *times, uint32_t count) {
    qsort(times, count, sizeof *times, ascending);
    uint32_t cut = count / TRIM_ONE_IN;
    double kept = count - 2 * cut;
    double sum = 0;
    for (uint32_t i = cut; i < count - cut; i++)
        sum += log(times[i]);
    // For the variance, each trimmed value counts as the nearest one that is kept.
    double least = log(times[cut]), greatest = log(times[count - 1 - cut]);
    double centre = (sum + cut * (least + greatest)) / count;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(log(times[i]), least), greatest) - centre, 2);
    return (trimmed_mean){sum / kept, kept > 1 ? squares / (kept * (kept - 1)) : 0, kept - 1};
}

double kb_typical_time(double *times, uint32_t count) {
    return exp(trim(times, count).mean);
}

kb_change kb_unpaired_change(double *old_times, uint32_t old_count, double *new_times,
                             uint32_t new_count, double risk) {
    trimmed_mean a = trim(old_times, old_count), b = trim(new_times, new_count);
    double shift = b.mean - a.mean;
    kb_change change = {.estimate = expm1(shift)};
    if (old_count < 2 || new_count < 2)
        return change;
    double variance = a.variance + b.variance;
    double margin = 0;
    if (variance > 0) {
        double fraction = a.variance / variance;
        double freedom =
            1 / (fraction * fraction / a.freedom + (1 - fraction) * (1 - fraction) / b.freedom);
        margin = kb_student_quantile(freedom, risk) * sqrt(variance);
    }
    change.low = expm1(shift - margin);
    change.high = expm1(shift + margin);
    change.bounded = isfinite(change.high);
    return change;
}

// Each ratio falls below the true median as a coin falls heads. This is the greatest k for which
// fewer than k heads, or fewer than k tails, has a chance of at most `risk`.
static uint32_t bounding_rank(uint32_t count, double risk) {
    double log_chance = -M_LN2 * count; // of exactly `rank` heads
    double tail = 0;
    uint32_t rank = 0;
    for (; rank < count / 2; rank++) {
        tail += exp(log_chance);
        if (2 * tail > risk)
            break;
        log_chance += log((double)(count - rank) / (rank + 1));
    }
    return rank;
}

kb_change kb_paired_change(double *ratios, uint32_t count, double risk) {
    qsort(ratios, count, sizeof *ratios, ascending);
    double estimate = sqrt(ratios[(count - 1) / 2] * ratios[count / 2]) - 1;
    uint32_t rank = bounding_rank(count, risk);
    if (rank == 0)
        return (kb_change){.estimate = estimate};
    return (kb_change){estimate, true, ratios[rank - 1] - 1, ratios[count - rank] - 1};
}

uint32_t kb_least_ratios(double risk) {
    uint32_t count = 2;
    while (bounding_rank(count, risk) == 0)
        count++;
    return count;
}
