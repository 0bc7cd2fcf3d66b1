// Order statistics of times and rates.
#pragma once

#include <stddef.h>

// Ascending.
void kb_sort_doubles(double *values, size_t count);

// The value that 99 of 100 do not exceed: of 900, the tenth largest. There must be one.
static inline double kb_percentile_99(const double *sorted, size_t count) {
    return sorted[count - 1 - count / 100];
}
