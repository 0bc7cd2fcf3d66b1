#include "output/results/details.h"

#include "common/grid.h"
#include "common/text.h"

#include <kinebench/frame.h>
#include <string.h>

#define CASES_ACROSS 6 // of the frames' table, which keeps it within 100 columns

// The frames' table has a column for each case, since there are too many phases to go across.
typedef struct frame_table {
    const kb_result *cases[CASES_ACROSS];
    uint32_t count;
} frame_table;

enum {
    VARIANT_ROW,
    SIZE_ROW,
    ISA_ROW,
    THREADS_ROW,
    MEDIAN_ROW,
    PERCENTILE_ROW,
    FIRST_PHASE_ROW,
};

static kb_text seconds_or_blank(double seconds) {
    return seconds > 0 ? kb_seconds_text(seconds) : (kb_text){""};
}

static kb_text frame_cell(const kb_result *result, uint32_t row) {
    kb_text text;
    switch (row) {
    case VARIANT_ROW:
        snprintf(text.text, sizeof text.text, "%s", result->key.variant ? result->key.variant : "");
        return text;
    case SIZE_ROW:
        return kb_count_text(result->key.size);
    case ISA_ROW:
        snprintf(text.text, sizeof text.text, "%s", kb_isa_name(result->isa_used));
        return text;
    case THREADS_ROW:
        return kb_count_text(result->threads_used);
    case MEDIAN_ROW:
        return seconds_or_blank(kb_summarise_frames(result).median);
    case PERCENTILE_ROW:
        return seconds_or_blank(kb_summarise_frames(result).p99);
    default:
        snprintf(text.text, sizeof text.text, KB_PHASE_PREFIX "%s",
                 kb_phase_name(row - FIRST_PHASE_ROW));
        return seconds_or_blank(kb_counter_median(result, text.text));
    }
}

static bool fill_frame_row(const void *context, uint32_t index, kb_row *row) {
    static const char *const labels[] = {"variant", "size",   "ISA",
                                         "threads", "median", "99th percentile"};
    const frame_table *table = context;
    if (index < FIRST_PHASE_ROW)
        kb_set_cell(row, 0, "%s", labels[index]);
    else
        kb_set_cell(row, 0, "  %s", kb_phase_name(index - FIRST_PHASE_ROW));
    bool any = false;
    for (int i = 0; i < (int)table->count; i++) {
        kb_set_cell(row, 1 + i, "%s", frame_cell(table->cases[i], index).text);
        any |= row->cells[1 + i][0] != '\0';
    }
    return any;
}

static void print_frame_table(frame_table *table, FILE *stream) {
    if (table->count == 0)
        return;
    const kb_case_key *key = &table->cases[0]->key;
    if (key->capture)
        fprintf(stream, "\nTime of %s in one frame of the capture:\n", key->workload);
    else
        fprintf(stream, "\nTime of one %s, and of its phases, which can overlap:\n", key->workload);
    const kb_column columns[1 + CASES_ACROSS] = {{.left = true}};
    kb_print_grid(columns, 1 + CASES_ACROSS, fill_frame_row, table,
                  FIRST_PHASE_ROW + KB_PHASE_COUNT, stream);
    table->count = 0;
}

void kb_print_frames(const kb_results *results, FILE *stream) {
    frame_table table = {0};
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
        if (result->frames.count == 0)
            continue;
        if (table.count == CASES_ACROSS ||
            (table.count && strcmp(table.cases[0]->key.workload, result->key.workload) != 0))
            print_frame_table(&table, stream);
        table.cases[table.count++] = result;
    }
    print_frame_table(&table, stream);
}

static bool has_set_up_times(const kb_result *result) {
    return result->samples.count > 0 && kb_find_counter(result, KB_LOAD_COUNTER) >= 0;
}

static bool fill_set_up_row(const void *context, uint32_t index, kb_row *row) {
    const kb_result *result = ((const kb_results *)context)->list.at[index];
    kb_set_cell(row, 0, "%s", kb_isa_name(result->isa_used));
    kb_set_cell(row, 1, "%u", result->threads_used);
    kb_set_cell(row, 2, "%s", kb_seconds_text(kb_counter_median(result, KB_LOAD_COUNTER)).text);
    kb_set_cell(row, 3, "%s", kb_seconds_text(kb_counter_median(result, KB_BUILD_COUNTER)).text);
    return has_set_up_times(result);
}

void kb_print_set_up_times(const kb_results *results, FILE *stream) {
    static const kb_column columns[] = {{{NULL, "ISA"}, true},
                                        {{NULL, "threads"}, false},
                                        {{NULL, "load"}, false},
                                        {{NULL, "build"}, false}};
    bool any = false;
    for (uint32_t i = 0; i < results->list.count; i++)
        any |= has_set_up_times(results->list.at[i]);
    if (!any)
        return;
    fputs("\nTime to load the scene's files, and to build its world and BVHs. No frame includes "
          "it:\n",
          stream);
    kb_print_grid(columns, sizeof columns / sizeof *columns, fill_set_up_row, results,
                  results->list.count, stream);
}

void kb_print_variants(const kb_results *results, FILE *stream) {
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
        uint32_t first = 0;
        while (results->list.at[first]->variant_note != result->variant_note)
            first++;
        if (first < i || !result->variant_note || !result->key.variant)
            continue;
        char text[512];
        snprintf(text, sizeof text, "%s of %s: %s", result->key.variant, result->key.workload,
                 result->variant_note);
        kb_print_wrapped("Variant", 8, text, stream);
    }
}
