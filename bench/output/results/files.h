// Writing results: Google Benchmark's JSON and CSV, and the table for people. docs/commands.md has
// the formats.
#pragma once

#include "output/results/results.h"
#include "scoring/scoring.h"

typedef enum kb_format {
    KB_FORMAT_TABLE,
    KB_FORMAT_JSON,
    KB_FORMAT_CSV,
} kb_format;

typedef struct kb_destination {
    const char *path; // "-" is stdout
    kb_format format;
    bool aggregates_only; // leaves out the repetitions of a result that has more than one
} kb_destination;

typedef struct kb_report {
    const kb_machine *machine;
    const kb_results *results;
    json_t *context;           // further members of the file's "context"; may be NULL
    const char *time_unit;     // "ns", "us", "ms" or "s"; NULL is "ns"
    const kb_scoring *scoring; // may be NULL
    size_t scored_only;        // so many of the last results are its own, and not in the table
    bool shows_counters;       // in the table; the files always have them
    json_t *sweep;             // a sweep's own findings, written as "sweep"; may be NULL
    // Prints the KB_FORMAT_TABLE form; NULL is kb_print_table.
    void (*print_table)(const struct kb_report *report, FILE *stream);
} kb_report;

// Tries every destination, and reports the last failure.
bool kb_write_report(const kb_report *report, const kb_destination *destinations, uint32_t count,
                     kb_error *error);

// The document that docs/commands.md describes; NULL when memory runs out.
json_t *kb_report_json(const kb_report *report, bool aggregates_only);

void kb_print_table(const kb_report *report, FILE *stream);

// Names the case's mesh or capture, before an empty line; nothing when its input is generated.
void kb_print_input(const kb_case_key *key, FILE *stream);

// A line for each warning, after an empty one; nothing when there are none.
void kb_print_warnings(const kb_warnings *warnings, FILE *stream);

// Writes an array of flat objects. The columns are `leading` (which ends with NULL, or is NULL),
// then the other keys in the order that they appear. False when memory runs out.
bool kb_print_csv(json_t *rows, const char *const *leading, FILE *stream);

// Writes `document` to --json and `rows` to --csv, where those were given. A NULL `document` is
// reported as memory running out.
bool kb_write_records(const kb_options *options, json_t *document, json_t *rows, kb_error *error);

// False when --json or --csv has taken stdout.
bool kb_stdout_is_free(const kb_options *options);
