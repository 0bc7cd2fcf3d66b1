#include "output/results/files.h"

#include <stdlib.h>
#include <string.h>

static void print_text(const char *text, FILE *stream) {
    fputc('"', stream);
    // A spreadsheet would take a cell that starts with one of these for a formula.
    if (*text && strchr("=+-@\t\r", *text))
        fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static bool print_cell(json_t *value, FILE *stream) {
    if (!value)
        return true;
    if (json_is_string(value)) {
        print_text(json_string_value(value), stream);
        return true;
    }
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(12));
    if (!text)
        return false;
    if (json_is_array(value) || json_is_object(value))
        print_text(text, stream);
    else
        fputs(text, stream);
    free(text);
    return true;
}

// With no `row`, prints the heading.
static bool print_row(json_t *columns, json_t *row, FILE *stream) {
    bool fine = true;
    const char *separator = "";
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        fputs(separator, stream);
        separator = ",";
        if (row)
            fine &= print_cell(json_object_get(row, json_object_iter_key(at)), stream);
        else
            fputs(json_object_iter_key(at), stream);
    }
    fputc('\n', stream);
    return fine;
}

bool kb_print_csv(json_t *rows, const char *const *leading, FILE *stream) {
    json_t *columns = json_object(); // used as a set that keeps its order
    bool fine = columns != NULL;
    for (; leading && *leading; leading++)
        fine &= !json_object_set_new(columns, *leading, json_null());
    for (size_t i = 0; i < json_array_size(rows); i++)
        fine &= !json_object_update_missing(columns, json_array_get(rows, i));
    fine = fine && print_row(columns, NULL, stream);
    for (size_t i = 0; fine && i < json_array_size(rows); i++)
        fine = print_row(columns, json_array_get(rows, i), stream);
    json_decref(columns);
    return fine;
}
