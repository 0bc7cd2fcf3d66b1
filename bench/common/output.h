// An output file that appears whole or not at all.
//
// A regular file is written under a temporary name beside it, then renamed; through a symbolic link
// that happens to the link's target. "-" is stdout. Devices and FIFOs are written in place.
#pragma once

#include "common/error.h"

#include <stdio.h>

typedef struct kb_output {
    FILE *stream;
    const char *path; // as the user gave it
    char *target;     // this and `temporary` are NULL when writing in place
    char *temporary;
} kb_output;

// Call once at the start of main. A closed pipe or a file size limit then becomes a write error,
// and SIGINT, SIGTERM and SIGHUP remove the temporary files before they end the program.
void kb_guard_outputs(void);

// True for "-", and for any other name of the file that stdout goes to. False for NULL.
bool kb_is_stdout(const char *path);

// Whether writing to one would replace the other. False when either is NULL.
bool kb_same_output(const char *first, const char *second);

// Call before long work: fails as kb_output_open would, and leaves nothing behind. NULL passes.
bool kb_output_check(const char *path, kb_error *error);

// `path` must outlive the output. Write to `stream` unchecked, then commit or discard.
bool kb_output_open(kb_output *output, const char *path, kb_error *error);

// Closes the output, and reports any write that failed. After a failure the old file is untouched.
bool kb_output_commit(kb_output *output, kb_error *error);
void kb_output_discard(kb_output *output);
