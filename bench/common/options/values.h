// Readers of one option's value. On failure they give the cause, and the caller names the option.
#pragma once

#include "common/options/options.h"

// A whole number in decimal, from `least` to `most`.
bool kb_read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                    kb_error *error);

// POSIX extended regular expressions.
bool kb_read_pattern(const char *text, kb_error *error);
bool kb_pattern_matches(const char *text, const char *name);

bool kb_read_sizes(const char *text, kb_options *options, kb_error *error);
bool kb_read_isas(const char *text, kb_options *options, kb_error *error);
bool kb_read_threads(const char *text, kb_options *options, kb_error *error);
bool kb_read_model(const char *text, kb_options *options, kb_error *error);
bool kb_read_pin(const char *text, kb_options *options, kb_error *error);
