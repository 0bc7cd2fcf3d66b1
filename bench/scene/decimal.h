// Floats as JSON text.
#pragma once

#include <stddef.h>

#define KB_DECIMAL_SIZE 32

// Writes the fewest digits that read back as `value`, and returns the length. JSON has no infinity
// or NaN, so those become null.
size_t kb_format_float(float value, char text[KB_DECIMAL_SIZE]);
