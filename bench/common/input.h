// Reading a whole file.
#pragma once

#include "common/error.h"

#include <stddef.h>

#define KB_MAX_INPUT_BYTES ((size_t)256 << 20)

typedef struct kb_file_text {
    char *bytes; // followed by a NUL that `size` does not count; release with free
    size_t size;
} kb_file_text;

// Reads a file, pipe or device to its end, and refuses one past KB_MAX_INPUT_BYTES.
bool kb_read_input(const char *path, kb_file_text *input, kb_error *error);
