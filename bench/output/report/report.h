// The report: one offline page of plots, for one or many result files.
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

// A result file's contents, as kb_report_json makes them. The page draws everything from these.
typedef struct kb_page_source {
    const char *name; // the file's, which tells two runs on one machine apart; may be NULL
    json_t *document; // borrowed; NULL is reported as memory running out
} kb_page_source;

// Writes the page to `path`, whole or not at all. "-" is stdout.
bool kb_write_report_page(const kb_page_source *sources, uint32_t count, const char *path,
                          kb_error *error);
