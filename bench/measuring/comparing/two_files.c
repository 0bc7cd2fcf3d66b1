#include "measuring/comparing/comparison.h"

#include <stdlib.h>
#include <string.h>

static kb_figure figure_of(const kb_file_row *row) {
    kb_figure figure = {.present = row != NULL};
    if (!row)
        return figure;
    if (row->fault) {
        kb_copy_printable(figure.fault, sizeof figure.fault, row->fault);
        return figure;
    }
    memcpy(figure.checksum, row->checksum, sizeof figure.checksum);
    figure.items = row->items;
    figure.seconds = kb_typical_time(row->times.at, row->times.count);
    figure.count = row->times.count;
    return figure;
}

// As in run, --filter sees the workload's name. It may also match the whole name of the case.
static bool is_selected(const kb_options *options, const char *name) {
    char workload[KB_NAME_BYTES];
    snprintf(workload, sizeof workload, "%.*s", (int)strcspn(name, "/"), name);
    return kb_filter_passes(options, workload) || kb_filter_passes(options, name);
}

static void add_row(kb_comparison *comparison, const char *name, const kb_result_file *files) {
    const kb_file_row *before = kb_find_file_row(&files[KB_OLD], name);
    const kb_file_row *after = kb_find_file_row(&files[KB_NEW], name);
    kb_compared_row *row = &comparison->rows[comparison->row_count++];
    *row = (kb_compared_row){.sides = {figure_of(before), figure_of(after)}};
    kb_copy_printable(row->name, sizeof row->name, name);
    if (!before || !after || !kb_row_has_change(row))
        return;
    kb_check_same_work(comparison, row);
    if (row->not_compared) {
        row->sides[KB_OLD].count = row->sides[KB_NEW].count = 0;
        return;
    }
    row->change = kb_unpaired_change(before->times.at, before->times.count, after->times.at,
                                     after->times.count, 1 - KB_FILE_CONFIDENCE);
    row->verdict = kb_judge_change(row->change, comparison->threshold);
}

static bool add_rows(kb_comparison *comparison, const kb_options *options,
                     const kb_result_file *files, kb_error *error) {
    size_t most = (size_t)files[KB_OLD].row_count + files[KB_NEW].row_count;
    comparison->rows = calloc(most, sizeof *comparison->rows);
    if (!comparison->rows)
        return kb_fail(error, "out of memory");
    for (int side = 0; side < KB_SIDES; side++) {
        for (uint32_t i = 0; i < files[side].row_count; i++) {
            const char *name = files[side].rows[i].name;
            bool is_added = side == KB_NEW && kb_find_file_row(&files[KB_OLD], name);
            if (!is_added && is_selected(options, name))
                add_row(comparison, name, files);
        }
    }
    return kb_check_common_rows(comparison, options, error) &&
           kb_check_compared_rows(comparison, error);
}

static bool check_own_file(const kb_result_file *file, kb_error *error) {
    return json_is_number(json_object_get(file->context, "suite_version")) ||
           kb_fail(error, "%s: not a Kinebench result file: context.suite_version is no number",
                   file->path);
}

// Two plain Google Benchmark files compare too, but not one of those with one of ours.
static bool check_origins(const kb_result_file *files, kb_error *error) {
    bool are_plain = !json_object_get(files[KB_OLD].context, "suite_version") &&
                     !json_object_get(files[KB_NEW].context, "suite_version");
    return are_plain ||
           (check_own_file(&files[KB_OLD], error) && check_own_file(&files[KB_NEW], error));
}

bool kb_compare_files(const kb_options *options, kb_comparison *comparison, kb_error *error) {
    kb_budget budget = {.limit = kb_available_memory()};
    kb_result_file files[KB_SIDES] = {0};
    bool fine = kb_read_result_file(comparison->paths[KB_OLD], &budget, &files[KB_OLD], error) &&
                kb_read_result_file(comparison->paths[KB_NEW], &budget, &files[KB_NEW], error) &&
                check_origins(files, error);
    if (fine) {
        kb_compare_contexts(comparison, files[KB_OLD].context, files[KB_NEW].context);
        kb_compare_scores(comparison, files[KB_OLD].document.root, files[KB_NEW].document.root);
        fine = add_rows(comparison, options, files, error);
    }
    kb_free_result_file(&files[KB_OLD]);
    kb_free_result_file(&files[KB_NEW]);
    return fine;
}
