// Reading a whole file.
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

#define KB_MAX_INPUT_BYTES ((size_t)256 << 20)

typedef struct kb_file_text {
    char *bytes; // followed by a NUL that `size` does not count; release with free
    size_t size;
} kb_file_text;

// Reads a file, pipe or device to its end, and refuses one past KB_MAX_INPUT_BYTES.
bool kb_read_input(const char *path, kb_file_text *input, kb_error *error);

#define KB_INPUT_START_BYTES 64

// `start` has the first KB_INPUT_START_BYTES of the file, or all of a shorter one. The `size` of a
// pipe is what has been read so far.
typedef bool kb_check_start_fn(const void *start, uint64_t size, kb_error *error);

// The same with another limit. `check` may be NULL, or can refuse the file before the rest is read.
bool kb_read_checked_input(const char *path, size_t limit, kb_check_start_fn *check,
                           kb_file_text *input, kb_error *error);

// For the names of cases: the file's own name without its extension, cut to fit. Anything but ASCII
// letters, digits, '.' and '-' becomes '_'.
void kb_name_input(const char *path, char *name, size_t size);
