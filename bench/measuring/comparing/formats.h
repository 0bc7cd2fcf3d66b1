// A comparison as a table for the terminal, as Markdown and as JSON.
#pragma once

#include "measuring/comparing/comparison.h"

// NULL without memory.
json_t *kb_comparison_json(const kb_comparison *comparison);

// Writes --json and --markdown where they were given, and the table unless one of them has stdout.
bool kb_write_comparison(const kb_comparison *comparison, const kb_options *options,
                         kb_error *error);
