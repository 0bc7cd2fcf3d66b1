#include "measuring/comparing/change.h"

#include "common/percentile.h"
#include "common/student.h"

#include <math.h>

#define TRIM_ONE_IN 6 // one value in this many goes from each end
#define FIRST_LOOK 6  // ratios, so that the trimming has begun

kb_verdict kb_judge_change(kb_change change, double threshold) {
    if (!change.bounded)
        return KB_CANNOT_TELL;
    if (change.low > threshold)
        return KB_SLOWER;
    if (change.high < -threshold)
        return KB_FASTER;
    return change.low >= -threshold && change.high <= threshold ? KB_SAME : KB_CANNOT_TELL;
}

// The statistics of the logarithms of one side's times.
typedef struct trimmed_mean {
    double mean;
    double variance; // of the mean
    double freedom;
} trimmed_mean;

static trimmed_mean trim(double *times, uint32_t count) {
    kb_sort_doubles(times, count);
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

double kb_median_time(double *times, uint32_t count) {
    kb_sort_doubles(times, count);
    return sqrt(times[(count - 1) / 2] * times[count / 2]);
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

kb_change kb_paired_change(double *ratios, uint32_t count, double risk) {
    trimmed_mean shift = trim(ratios, count);
    kb_change change = {.estimate = expm1(shift.mean)};
    if (count < 2)
        return change;
    double margin = kb_student_quantile(shift.freedom, risk) * sqrt(shift.variance);
    change.low = expm1(shift.mean - margin);
    change.high = expm1(shift.mean + margin);
    change.bounded = isfinite(change.high);
    return change;
}

uint32_t kb_ratios_at_look(uint32_t look) {
    uint32_t count = FIRST_LOOK;
    for (uint32_t i = 0; i < look; i++)
        count += count < 8 ? 2 : count / 8 * 2;
    return count;
}

// Look k of each case may spend 1 / ((k + 1) (k + 2)) of that case's risk, and those add up to 1.
kb_change kb_change_at_look(double *ratios, uint32_t count, uint32_t look, uint32_t cases,
                            double threshold) {
    const double risk = 1 - KB_PROGRAM_CONFIDENCE;
    kb_change change = kb_paired_change(ratios, count, risk);
    kb_verdict verdict = kb_judge_change(change, threshold);
    if (verdict != KB_SLOWER && verdict != KB_FASTER)
        return change;
    kb_change strict = kb_paired_change(ratios, count, risk / cases / (look + 1) / (look + 2));
    return strict.bounded && (strict.low > 0 || strict.high < 0) ? change : strict;
}
