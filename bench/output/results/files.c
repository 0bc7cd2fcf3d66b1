#include "output/results/files.h"

#include "common/output.h"

// Google Benchmark's own columns.
static const char *const entry_columns[] = {"name",
                                            "iterations",
                                            "real_time",
                                            "cpu_time",
                                            "time_unit",
                                            "bytes_per_second",
                                            "items_per_second",
                                            "label",
                                            "error_occurred",
                                            "error_message",
                                            NULL};

static bool print_json(json_t *document, FILE *stream) {
    bool fine = !json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
    return fine || ferror(stream); // committing the output names the cause of a failed write
}

static bool print_entries_as_csv(json_t *document, FILE *stream) {
    json_t *entries = json_object_get(document, "benchmarks");
    return !json_array_extend(entries, json_object_get(document, "wrong_results")) &&
           kb_print_csv(entries, entry_columns, stream);
}

static bool finish(kb_output *output, bool printed, kb_error *error) {
    if (printed)
        return kb_output_commit(output, error);
    kb_describe_error(error, "%s: cannot write: out of memory", output->path);
    kb_output_discard(output);
    return false;
}

static bool print_report(const kb_report *report, const kb_destination *destination, FILE *stream) {
    if (destination->format == KB_FORMAT_TABLE) {
        (report->print_table ? report->print_table : kb_print_table)(report, stream);
        return true;
    }
    json_t *document = kb_report_json(report, destination->aggregates_only);
    if (!document)
        return false;
    bool printed = destination->format == KB_FORMAT_JSON ? print_json(document, stream)
                                                         : print_entries_as_csv(document, stream);
    json_decref(document);
    return printed;
}

bool kb_write_report(const kb_report *report, const kb_destination *destinations, uint32_t count,
                     kb_error *error) {
    bool fine = true;
    for (uint32_t i = 0; i < count; i++) {
        kb_output output;
        if (!kb_output_open(&output, destinations[i].path, error) ||
            !finish(&output, print_report(report, &destinations[i], output.stream), error))
            fine = false;
    }
    return fine;
}

bool kb_write_records(const kb_options *options, json_t *document, json_t *rows, kb_error *error) {
    if (!document)
        return kb_fail(error, "out of memory");
    kb_output output;
    if (options->json && !(kb_output_open(&output, options->json, error) &&
                           finish(&output, print_json(document, output.stream), error)))
        return false;
    return !options->csv || (kb_output_open(&output, options->csv, error) &&
                             finish(&output, kb_print_csv(rows, NULL, output.stream), error));
}

bool kb_stdout_is_free(const kb_options *options) {
    return !kb_is_stdout(options->json) && !kb_is_stdout(options->csv);
}
