#include "measuring/comparing/result_file.h"

#include "common/input.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Items a second. Within these, no ratio of two rates overflows.
#define LEAST_RATE 1e-30
#define GREATEST_RATE 1e30

#define CHECKSUM_PREFIX "checksum:" // in a label

typedef bool entry_fn(kb_result_file *file, const json_t *entry, kb_error *error);

kb_file_row *kb_find_file_row(const kb_result_file *file, const char *name) {
    const json_t *index = json_object_get(file->indices, name);
    return index ? &file->rows[json_integer_value(index)] : NULL;
}

static const char *name_of(const json_t *entry) {
    return kb_text_member(entry, json_object_get(entry, "run_name") ? "run_name" : "name");
}

static bool is_aggregate(const json_t *entry) {
    const char *type = kb_text_member(entry, "run_type");
    return type && !strcmp(type, "aggregate");
}

static kb_file_row *row_of(kb_result_file *file, const json_t *entry, kb_error *error) {
    const char *name = name_of(entry);
    if (!name || !*name || strlen(name) >= KB_NAME_BYTES) {
        kb_describe_error(error, "needs a name of 1 to %d bytes", KB_NAME_BYTES - 1);
        return NULL;
    }
    if (json_object_get(file->indices, name))
        return kb_find_file_row(file, name);
    if (json_object_set_new(file->indices, name, json_integer(file->row_count))) {
        kb_describe_error(error, "out of memory");
        return NULL;
    }
    kb_file_row *row = &file->rows[file->row_count++];
    *row = (kb_file_row){.name = name};
    return row;
}

static bool read_wrong_result(kb_result_file *file, const json_t *entry, kb_error *error) {
    kb_file_row *row = row_of(file, entry, error);
    if (!row)
        return false;
    const char *message = kb_text_member(entry, "error_message");
    row->fault = message && *message ? message : "no reason is given";
    return true;
}

// A row keeps the first complete checksum that is found for it.
static void note_checksum(kb_file_row *row, const char *text) {
    size_t digits = sizeof row->checksum - 1;
    if (!row->checksum[0] && text && strspn(text, "0123456789abcdef") == digits)
        memcpy(row->checksum, text, digits);
}

// Tools that rewrite the labels leave the checksums in "cases" alone.
static void read_summaries(kb_result_file *file, const json_t *cases) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        const char *name = kb_text_member(entry, "name");
        kb_file_row *row = name ? kb_find_file_row(file, name) : NULL;
        if (!row)
            continue;
        note_checksum(row, kb_text_member(entry, "checksum"));
        row->items = kb_number_member(entry, "items");
    }
}

static bool read_repetition(kb_result_file *file, const json_t *entry, kb_error *error) {
    if (json_is_true(json_object_get(entry, "error_occurred")))
        return read_wrong_result(file, entry, error);
    kb_file_row *row = row_of(file, entry, error);
    if (!row || is_aggregate(entry))
        return row != NULL;
    const char *label = kb_text_member(entry, "label");
    const char *checksum = label ? strstr(label, CHECKSUM_PREFIX) : NULL;
    if (checksum)
        note_checksum(row, checksum + strlen(CHECKSUM_PREFIX));
    if (!json_object_get(entry, "items_per_second"))
        return kb_fail(error,
                       "items_per_second is missing; a benchmark gets it from SetItemsProcessed");
    double rate = kb_number_member(entry, "items_per_second");
    if (rate < LEAST_RATE || rate > GREATEST_RATE)
        return kb_fail(error, "items_per_second must be a number from 1e-30 to 1e30");
    double seconds = 1 / rate;
    return KB_APPEND(&kb_heap, row->times, &seconds, 1) == KB_OK || kb_fail(error, "out of memory");
}

static bool read_list(kb_result_file *file, const char *key, entry_fn *read, kb_error *error) {
    const json_t *list = json_object_get(file->document.root, key);
    if (list && !json_is_array(list))
        return kb_fail(error, "%s: must be a list", key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(file, json_array_get(list, i), error))
            return kb_fail(error, "%s[%zu]: %s", key, i, error->text);
    return true;
}

static bool check_repetitions(const kb_result_file *file, kb_error *error) {
    for (const kb_file_row *row = file->rows; row < file->rows + file->row_count; row++)
        if (!row->fault && row->times.count == 0)
            return kb_fail(error,
                           "benchmarks: %s has aggregates but no repetitions; write the file "
                           "without --benchmark_report_aggregates_only",
                           row->name);
    return file->row_count > 0 || kb_fail(error, "benchmarks: holds no result");
}

static bool read_rows(kb_result_file *file, kb_error *error) {
    const json_t *root = file->document.root;
    const json_t *entries = json_object_get(root, "benchmarks");
    if (!json_is_array(entries))
        return kb_fail(error, "not a result file: it has no list named \"benchmarks\"");
    file->context = json_object_get(root, "context");
    size_t most =
        json_array_size(entries) + json_array_size(json_object_get(root, "wrong_results"));
    file->rows = calloc(most + 1, sizeof *file->rows);
    file->indices = json_object();
    if (!file->rows || !file->indices)
        return kb_fail(error, "out of memory");
    if (!read_list(file, "benchmarks", read_repetition, error) ||
        !read_list(file, "wrong_results", read_wrong_result, error))
        return false;
    read_summaries(file, json_object_get(root, "cases"));
    return check_repetitions(file, error);
}

// The length of the word at `text` if it stands for a number that is not finite, or else 0.
static size_t non_finite_length(const char *text, size_t size) {
    static const char *const words[] = {"nan", "infinity", "inf"};
    size_t sign = *text == '-';
    if (*text == ' ') // as most of a file is
        return 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        size_t length = strlen(words[i]);
        if (sign + length <= size && !strncasecmp(text + sign, words[i], length))
            return sign + length;
    }
    return 0;
}

// Google Benchmark writes NaN and Infinity, which JSON lacks. They become null, as a figure that is
// not known. Returns the new size, and with a NULL `copy` does nothing else.
static size_t copy_as_json(const char *text, size_t size, char *copy) {
    size_t written = 0;
    bool in_string = false;
    for (size_t at = 0; at < size;) {
        size_t word = in_string ? 0 : non_finite_length(text + at, size - at);
        size_t kept = in_string && text[at] == '\\' && at + 1 < size ? 2 : 1;
        if (copy)
            memcpy(copy + written, word ? "null" : text + at, word ? 4 : kept);
        in_string ^= text[at] == '"';
        written += word ? 4 : kept;
        at += word ? word : kept;
    }
    return written;
}

bool kb_parse_result_file(const char *path, const char *text, size_t size, kb_budget *budget,
                          kb_result_file *file, kb_error *error) {
    *file = (kb_result_file){.path = path};
    char *json = malloc(copy_as_json(text, size, NULL) + 1);
    bool parsed = json ? kb_document_parse(path, json, copy_as_json(text, size, json), budget,
                                           &file->document, error)
                       : kb_fail(error, "%s: out of memory", path);
    free(json);
    if (!parsed)
        return false;
    if (read_rows(file, error))
        return true;
    kb_free_result_file(file);
    return kb_fail(error, "%s: %s", path, error->text);
}

bool kb_read_result_file(const char *path, kb_budget *budget, kb_result_file *file,
                         kb_error *error) {
    *file = (kb_result_file){0};
    kb_file_text input;
    bool fine = kb_read_input(path, &input, error) &&
                kb_parse_result_file(path, input.bytes, input.size, budget, file, error);
    free(input.bytes);
    return fine;
}

void kb_free_result_file(kb_result_file *file) {
    for (uint32_t i = 0; i < file->row_count; i++)
        KB_FREE_ARRAY(&kb_heap, file->rows[i].times);
    free(file->rows);
    json_decref(file->indices);
    if (file->document.root)
        kb_document_free(&file->document);
    *file = (kb_result_file){0};
}
