// Every decimal between the midpoints to a float's two neighbours reads back as that float, so the
// shortest is the one on the coarsest power of ten. A double has 29 bits to spare for that search.
// printf has no shortest form, and trying its precisions in turn would take most of the time that
// a large state file costs.
#include "scene/decimal.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

// Covers the rounding of the search. It also keeps off the midpoints themselves, where a reader
// that goes through a double could round the other way.
#define MARGIN 1e-14

// Sets the result times ten to the `exponent` to the shortest decimal for a positive `value`.
static uint32_t shortest_digits(float value, int *exponent) {
    double below = nextafterf(value, 0);
    double above = nextafterf(value, INFINITY);
    if (isinf(above))
        above = value + (value - below);
    double low = (below + value) / 2 * (1 + MARGIN);
    double high = (above + value) / 2 * (1 - MARGIN);

    *exponent = (int)floor(log10(high)) + 1;
    double scale = pow(10, -*exponent);
    while (ceil(low * scale) > high * scale) {
        scale *= 10;
        --*exponent;
    }
    return (uint32_t)fmin(fmax(rint(value * scale), ceil(low * scale)), floor(high * scale));
}

// Writes `digits` with a decimal point before the last `decimals` of them.
static size_t write_fixed(uint64_t digits, int decimals, char *text) {
    char reversed[KB_DECIMAL_SIZE];
    size_t length = 0;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            reversed[length++] = '.';
        reversed[length++] = (char)('0' + digits % 10);
    }
    for (size_t i = 0; i < length; i++)
        text[i] = reversed[length - 1 - i];
    text[length] = '\0';
    return length;
}

size_t kb_format_float(float value, char text[KB_DECIMAL_SIZE]) {
    if (!isfinite(value))
        return (size_t)snprintf(text, KB_DECIMAL_SIZE, "null");
    size_t length = 0;
    if (signbit(value))
        text[length++] = '-';
    value = fabsf(value);
    int exponent = 0;
    uint64_t digits = value > 0 ? shortest_digits(value, &exponent) : 0;

    if (value == 0 || (value >= 1e-5F && value < 1e15F)) {
        for (; exponent > 0; exponent--)
            digits *= 10;
        return length + write_fixed(digits, -exponent, text + length);
    }
    int decimals = 0;
    for (uint64_t rest = digits; rest >= 10; rest /= 10)
        decimals++;
    length += write_fixed(digits, decimals, text + length);
    return length +
           (size_t)snprintf(text + length, KB_DECIMAL_SIZE - length, "e%d", exponent + decimals);
}
