// The table for people. The default settings share one row for each workload and size; any other
// choice of ISAs or threads gets a row for each case.
#include "results/files.h"

#include "common/text.h"
#include "results/grid.h"

#include <string.h>

enum {
    WORKLOAD,
    SIZE,
    ISA,
    THREADS,
    UNIT,
    RATE,
    SPREAD,
    ALL_RATE,
    ALL_SPREAD,
    SIMD_GAIN,
    THREAD_GAIN,
    BUILD,
    CHECK,
    COLUMN_COUNT,
};

static bool same_work(const kb_result *a, const kb_result *b) {
    return a->key.size == b->key.size && !strcmp(a->key.workload, b->key.workload);
}

// The same workload and size as `like`, at another setting; NULL when that was not run.
static const kb_result *find(const kb_results *results, const kb_result *like, kb_isa isa,
                             uint32_t threads) {
    for (uint32_t i = 0; i < results->count; i++) {
        const kb_result *result = results->items[i];
        if (same_work(result, like) && result->key.isa == isa && result->key.threads == threads)
            return result;
    }
    return NULL;
}

static bool has_default_settings(const kb_results *results) {
    for (uint32_t i = 0; i < results->count; i++) {
        const kb_result *result = results->items[i];
        bool usual = result->key.isa == KB_ISA_BEST
                         ? result->key.threads <= 1
                         : result->key.isa == KB_ISA_SCALAR && result->key.threads == 1;
        if (!usual || !find(results, result, KB_ISA_BEST, 1) ||
            !find(results, result, KB_ISA_BEST, KB_ALL_THREADS))
            return false;
    }
    return results->count > 0;
}

static void set_work(kb_row *row, const kb_result *result) {
    kb_set_cell(row, WORKLOAD, "%s", result->key.workload);
    kb_set_cell(row, SIZE, "%s", kb_count_text(result->key.size).text);
    kb_set_cell(row, UNIT, "%s/s", result->unit);
    int build = kb_find_counter(result, KB_BUILD_COUNTER);
    if (build >= 0)
        kb_set_cell(row, BUILD, "%s", kb_seconds_text(kb_summarise(result, build).median).text);
}

// Also sets the spread, which is the next column.
static void set_rate(kb_row *row, int column, const kb_result *result) {
    kb_summary rate = kb_summarise(result, KB_ITEMS_PER_SECOND);
    kb_set_cell(row, column, "%s", result->sample_count ? kb_rate_text(rate.median).text : "-");
    if (result->sample_count > 1)
        kb_set_cell(row, column + 1, "%.1f%%", 100 * rate.variation);
    else
        kb_set_cell(row, column + 1, "-");
}

static void set_gain(kb_row *row, int column, const kb_result *result, const kb_result *base) {
    if (base && base != result && base->sample_count && result->sample_count)
        kb_set_cell(row, column, "%.1fx",
                    kb_summarise(base, KB_SECONDS).median /
                        kb_summarise(result, KB_SECONDS).median);
}

static bool fill_shared_row(const void *context, uint32_t index, kb_row *row) {
    const kb_results *results = context;
    const kb_result *one = results->items[index];
    if (one->key.isa != KB_ISA_BEST || one->key.threads != 1)
        return false;
    const kb_result *all = find(results, one, KB_ISA_BEST, KB_ALL_THREADS);
    const kb_result *scalar = find(results, one, KB_ISA_SCALAR, 1);
    set_work(row, one);
    set_rate(row, RATE, one);
    set_rate(row, ALL_RATE, all);
    set_gain(row, SIMD_GAIN, one, scalar);
    set_gain(row, THREAD_GAIN, all, one);
    bool wrong = kb_is_wrong(one) || kb_is_wrong(all) || (scalar && kb_is_wrong(scalar));
    kb_set_cell(row, CHECK, "%s", wrong ? "WRONG" : "ok");
    return true;
}

static bool fill_case_row(const void *context, uint32_t index, kb_row *row) {
    const kb_results *results = context;
    const kb_result *result = results->items[index];
    set_work(row, result);
    kb_set_cell(row, ISA, "%s", kb_isa_name(result->isa_used));
    kb_set_cell(row, THREADS, "%u", result->threads_used);
    set_rate(row, RATE, result);
    set_gain(row, SIMD_GAIN, result, find(results, result, KB_ISA_SCALAR, result->key.threads));
    set_gain(row, THREAD_GAIN, result, find(results, result, result->key.isa, 1));
    kb_set_cell(row, CHECK, "%s", kb_is_wrong(result) ? "WRONG" : "ok");
    return true;
}

static void print_rates(const kb_results *results, FILE *stream) {
    bool shared = has_default_settings(results);
    char all_threads[16] = "all";
    if (shared) {
        const kb_result *all = find(results, results->items[0], KB_ISA_BEST, KB_ALL_THREADS);
        if (all->threads_used > 1)
            snprintf(all_threads, sizeof all_threads, "%u", all->threads_used);
    }
    const kb_column columns[COLUMN_COUNT] = {
        [WORKLOAD] = {{NULL, "workload"}, true},
        [SIZE] = {{NULL, "size"}, false},
        [ISA] = {{NULL, "ISA"}, true},
        [THREADS] = {{NULL, "threads"}, false},
        [UNIT] = {{NULL, "unit"}, true},
        [RATE] = {{shared ? "1" : NULL, shared ? "thread" : "rate"}, false},
        [SPREAD] = {{NULL, "spread"}, false},
        [ALL_RATE] = {{all_threads, "threads"}, false},
        [ALL_SPREAD] = {{NULL, "spread"}, false},
        [SIMD_GAIN] = {{"SIMD", "gain"}, false},
        [THREAD_GAIN] = {{"thread", "gain"}, false},
        [BUILD] = {{"index", "build"}, false},
        [CHECK] = {{NULL, "check"}, true},
    };
    kb_print_grid(columns, COLUMN_COUNT, shared ? fill_shared_row : fill_case_row, results,
                  results->count, stream);
}

static const char *phase_name(const char *counter) {
    size_t length = strlen(KB_PHASE_PREFIX);
    return strncmp(counter, KB_PHASE_PREFIX, length) ? NULL : counter + length;
}

// Columns: the ISA, the threads, the whole frame, and then one for each counter.
static bool fill_phase_row(const void *context, uint32_t index, kb_row *row) {
    const kb_result *result = ((const kb_results *)context)->items[index];
    double frame = 0;
    for (int i = 0; i < (int)result->counter_count; i++) {
        if (!phase_name(result->counter_names[i]))
            continue;
        double seconds = kb_summarise(result, i).median;
        kb_set_cell(row, 3 + i, "%s", kb_seconds_text(seconds).text);
        frame += seconds;
    }
    kb_set_cell(row, 0, "%s", kb_isa_name(result->isa_used));
    kb_set_cell(row, 1, "%u", result->threads_used);
    kb_set_cell(row, 2, "%s", kb_seconds_text(frame).text);
    return frame > 0;
}

static void print_phases(const kb_results *results, FILE *stream) {
    kb_column columns[KB_MAX_COLUMNS] = {
        {{NULL, "ISA"}, true}, {{NULL, "threads"}, false}, {{NULL, "frame"}, false}};
    bool any = false;
    for (uint32_t i = 0; i < results->count; i++) {
        for (uint32_t j = 0; j < results->items[i]->counter_count; j++) {
            const char *phase = phase_name(results->items[i]->counter_names[j]);
            if (phase)
                columns[3 + j].heading[1] = phase;
            any |= phase != NULL;
        }
    }
    if (!any)
        return;
    fputs("\nTime of one frame, by phase:\n", stream);
    kb_print_grid(columns, KB_MAX_COLUMNS, fill_phase_row, results, results->count, stream);
}

static void print_legend(const kb_results *results, FILE *stream) {
    uint32_t fewest = UINT32_MAX;
    uint32_t most = 0;
    bool builds = false;
    bool wrong = false;
    bool recorded = false;
    bool scalar = false;
    for (uint32_t i = 0; i < results->count; i++) {
        const kb_result *result = results->items[i];
        uint32_t count = result->sample_count;
        fewest = count && count < fewest ? count : fewest;
        most = count > most ? count : most;
        builds |= kb_find_counter(result, KB_BUILD_COUNTER) >= 0;
        wrong |= kb_is_wrong(result);
        bool is_recorded = result->checked_against && !strcmp(result->checked_against, "recorded");
        recorded |= is_recorded;
        scalar |= !is_recorded;
    }
    fputc('\n', stream);
    if (most > 0) {
        fputs("Rates: higher is better; k, M and G are thousands, millions and billions.\n",
              stream);
        if (most > 1 && fewest < most)
            fprintf(stream, "Each is the median of %u to %u repetitions; ", fewest, most);
        else if (most > 1)
            fprintf(stream, "Each is the median of %u repetitions; ", most);
        fputs(most > 1 ? "spread is their standard deviation.\n"
                       : "Each comes from one repetition, so it has no spread.\n",
              stream);
        fputs("Gains: SIMD is against plain scalar C, and thread against one thread, where both "
              "were timed.\n",
              stream);
    }
    if (builds)
        fputs("Index build: the time to build the search index, which the rate leaves out.\n",
              stream);
    fprintf(stream, "Check: ok means that every iteration matched %s%s%s.\n",
            recorded ? "the recorded checksum" : "", recorded && scalar ? " or " : "",
            scalar ? "the scalar code's result" : "");
    if (wrong)
        fputs("WRONG means that one did not, and that setting gets no figure.\n", stream);
}

void kb_print_warnings(const kb_warnings *warnings, FILE *stream) {
    for (uint32_t i = 0; i < warnings->count; i++)
        fprintf(stream, "%sWarning: %s\n", i ? "" : "\n", warnings->items[i].text);
}

void kb_print_table(const kb_report *report, FILE *stream) {
    kb_print_machine(report->machine, stream);
    fputc('\n', stream);
    print_rates(report->results, stream);
    print_phases(report->results, stream);
    print_legend(report->results, stream);
}
