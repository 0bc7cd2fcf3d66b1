// Numbers and suggestions, as people read them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define KB_PAGE_WIDTH 100 // columns

// Returned by value, so it can be used inside a call: printf("%s", kb_count_text(n).text).
typedef struct kb_text {
    char text[96];
} kb_text;

kb_text kb_count_text(uint64_t count);   // "10,000"
kb_text kb_bytes_text(uint64_t bytes);   // "48 KiB", "1.25 MiB"
kb_text kb_rate_text(double rate);       // "12.3 M"
kb_text kb_seconds_text(double seconds); // "1.50 ms"

// What follows the last slash.
const char *kb_file_name(const char *path);

// Prints `label`, padded to `indent` columns, then `text` in lines that fit the page.
void kb_print_wrapped(const char *label, int indent, const char *text, FILE *stream);

// The known word that takes the fewest edits to reach, not counting capitals, separators and
// plurals; NULL when none is a near miss. A NULL among the known words is skipped.
const char *kb_nearest_word(const char *word, const char *const *known, size_t count);

// The end of a message: "; did you mean NEAREST?", or `otherwise` when `nearest` is NULL.
kb_text kb_suggestion(const char *nearest, const char *quote, const char *otherwise);
