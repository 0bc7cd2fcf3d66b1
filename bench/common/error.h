// How the programs fail: one line on stderr, and an exit status that says which kind of failure.
#pragma once

#include <stdbool.h>

#define KB_PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef enum kb_exit {
    KB_EXIT_OK = 0,
    KB_EXIT_WRONG_RESULT = 1,
    KB_EXIT_BAD_INPUT = 2,
    KB_EXIT_SLOWDOWN = 3, // found by compare
} kb_exit;

// Names the file, the place and the cause, with no newline: "a.json: bodies[2].mass: must be
// positive". A function that takes one returns false when it has filled it in.
typedef struct kb_error {
    char text[1024];
} kb_error;

// Fills in `error`. Control characters become '?', so a user's text cannot break the line. The
// arguments may include `error->text`, to put a place in front of a cause.
void kb_describe_error(kb_error *error, const char *format, ...) KB_PRINTF(2, 3);

// kb_describe_error as an expression that is false: `return kb_fail(error, "...", ...);`
#define kb_fail(...) (kb_describe_error(__VA_ARGS__), kb_failure())

static inline bool kb_failure(void) {
    return false;
}

// As the user typed it. Set it at the start of main.
extern const char *kb_program_path;

// Writes "PROGRAM: TEXT" to stderr.
void kb_print_error(const kb_error *error);
