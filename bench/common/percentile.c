#include "common/percentile.h"

#include <stdlib.h>

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

void kb_sort_doubles(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}
