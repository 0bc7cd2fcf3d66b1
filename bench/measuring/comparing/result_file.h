// Reading a result file back: its entries are checked, and gathered into one row for each case.
#pragma once

#include "common/array.h"
#include "scene/json/document.h"

#define KB_NAME_BYTES 160 // of a case's name, its NUL included

// The strings belong to the file.
typedef struct kb_file_row {
    const char *name;
    char checksum[17];      // empty when the file has none
    double items;           // of one iteration; 0 when the file does not say
    const char *fault;      // NULL unless the result is wrong
    KB_ARRAY(double) times; // seconds for one item, in each repetition
} kb_file_row;

typedef struct kb_result_file {
    const char *path;
    kb_document document;
    json_t *context;
    kb_file_row *rows;
    uint32_t row_count;
    json_t *indices; // each name's index in `rows`
} kb_result_file;

// `path` and `budget` must outlive the file. After a failure there is nothing to free.
bool kb_read_result_file(const char *path, kb_budget *budget, kb_result_file *file,
                         kb_error *error);

// The same for text in memory, which may be freed afterwards. `path` is only for messages.
bool kb_parse_result_file(const char *path, const char *text, size_t size, kb_budget *budget,
                          kb_result_file *file, kb_error *error);

// Also takes a file that is all zeros.
void kb_free_result_file(kb_result_file *file);

// NULL when there is none.
kb_file_row *kb_find_file_row(const kb_result_file *file, const char *name);

// NULL when the member is absent or no string.
static inline const char *kb_text_member(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// 0 when the member is absent or no number.
static inline double kb_number_member(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}
