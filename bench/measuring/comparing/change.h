// From times to a verdict. A change is that of the time for one item: 0.1 is 10% slower.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The confidence of one row's interval, when two files are compared.
#define KB_FILE_CONFIDENCE 0.99
// The same for two programs.
#define KB_PROGRAM_CONFIDENCE 0.95

typedef struct kb_change {
    double estimate;
    bool bounded; // false when there are too few values for an interval
    double low, high;
} kb_change;

typedef enum kb_verdict {
    KB_CANNOT_TELL,
    KB_SAME,
    KB_FASTER,
    KB_SLOWER,
    KB_VERDICT_COUNT,
} kb_verdict;

// Only the whole interval decides: it lies past the threshold, or within it on both sides.
kb_verdict kb_judge_change(kb_change change, double threshold);

// These take one or more positive values, and sort them. `risk` is the chance that the interval
// misses the truth.

// The geometric mean, without the highest and the lowest sixth.
double kb_typical_time(double *times, uint32_t count);

double kb_median_time(double *times, uint32_t count);

// Between the typical times of two separate runs, by Yuen's t interval on the logarithms.
kb_change kb_unpaired_change(double *old_times, uint32_t old_count, double *new_times,
                             uint32_t new_count, double risk);

// The typical ratio of new to old, with the trimmed t interval of the logarithms (Tukey and
// McLaughlin, 1963). The ratios must be independent.
kb_change kb_paired_change(double *ratios, uint32_t count, double risk);

// A case of two programs is looked at again and again, until it has a verdict. This is the number
// of ratios at each look, from look 0. It is even, so that each side went first equally often.
uint32_t kb_ratios_at_look(uint32_t look);

// Many looks at many cases would raise false alarms. So an interval stays past the threshold only
// if a far stricter one excludes 0; otherwise this returns the stricter one. The chance of any
// alarm between equal programs is then at most 1 - KB_PROGRAM_CONFIDENCE, whatever the threshold.
kb_change kb_change_at_look(double *ratios, uint32_t count, uint32_t look, uint32_t cases,
                            double threshold);
