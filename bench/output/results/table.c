// The table for people. The default settings share one row for each workload and size; any other
// choice of ISAs or threads gets a row for each case.
#include "output/results/files.h"

#include "common/grid.h"
#include "common/text.h"
#include "output/results/counter_tables.h"
#include "output/results/details.h"
#include "scoring/output.h"

#include <string.h>

enum {
    WORKLOAD,
    VARIANT,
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

// The same workload, size and variant as `like`, at another setting; NULL when that was not run.
static const kb_result *find(const kb_results *results, const kb_result *like, kb_isa isa,
                             uint32_t threads) {
    kb_case_key key = like->key;
    key.isa = isa;
    key.threads = threads;
    return kb_find_result(results, &key);
}

static bool has_variants(const kb_results *results) {
    for (uint32_t i = 0; i < results->list.count; i++)
        if (results->list.at[i]->key.variant)
            return true;
    return false;
}

static bool has_default_settings(const kb_results *results) {
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
        bool usual = result->key.isa == KB_ISA_BEST
                         ? result->key.threads <= 1
                         : result->key.isa == KB_ISA_SCALAR && result->key.threads == 1;
        if (!usual || result->key.variant || !find(results, result, KB_ISA_BEST, 1) ||
            !find(results, result, KB_ISA_BEST, KB_ALL_THREADS))
            return false;
    }
    return results->list.count > 0;
}

// A scene's build has a table of its own, with its load.
static bool has_index_build(const kb_result *result) {
    return kb_find_counter(result, KB_BUILD_COUNTER) >= 0 &&
           kb_find_counter(result, KB_LOAD_COUNTER) < 0;
}

static void set_work(kb_row *row, const kb_result *result) {
    kb_set_cell(row, WORKLOAD, "%s", result->key.workload);
    kb_set_cell(row, SIZE, "%s", kb_count_text(result->key.size).text);
    kb_set_cell(row, UNIT, "%s/s", result->unit);
    if (has_index_build(result))
        kb_set_cell(row, BUILD, "%s",
                    kb_seconds_text(kb_counter_median(result, KB_BUILD_COUNTER)).text);
}

// Also sets the spread, which is the next column.
static void set_rate(kb_row *row, int column, const kb_result *result) {
    kb_summary rate = kb_summarise(result, KB_ITEMS_PER_SECOND);
    kb_set_cell(row, column, "%s", result->samples.count ? kb_rate_text(rate.median).text : "-");
    if (result->samples.count > 1)
        kb_set_cell(row, column + 1, "%.1f%%", 100 * rate.variation);
    else
        kb_set_cell(row, column + 1, "-");
}

static void set_gain(kb_row *row, int column, const kb_result *result, const kb_result *base) {
    if (base && base != result && base->samples.count && result->samples.count)
        kb_set_cell(row, column, "%.1fx",
                    kb_summarise(base, KB_SECONDS).median /
                        kb_summarise(result, KB_SECONDS).median);
}

static bool fill_shared_row(const void *context, uint32_t index, kb_row *row) {
    const kb_results *results = context;
    const kb_result *one = results->list.at[index];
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
    const kb_result *result = results->list.at[index];
    set_work(row, result);
    kb_set_cell(row, ISA, "%s", kb_isa_name(result->isa_used));
    kb_set_cell(row, THREADS, "%u", result->threads_used);
    set_rate(row, RATE, result);
    set_gain(row, SIMD_GAIN, result, find(results, result, KB_ISA_SCALAR, result->key.threads));
    set_gain(row, THREAD_GAIN, result, find(results, result, result->key.isa, 1));
    kb_set_cell(row, CHECK, "%s", kb_is_wrong(result) ? "WRONG" : "ok");
    if (has_variants(results)) {
        kb_set_cell(row, VARIANT, "%s", result->key.variant ? result->key.variant : "tuned");
        row->cells[BUILD][0] = row->cells[SIMD_GAIN][0] = '\0'; // the names need the room
    }
    return true;
}

static void print_rates(const kb_results *results, FILE *stream) {
    bool shared = has_default_settings(results);
    char all_threads[16] = "all";
    if (shared) {
        const kb_result *all = find(results, results->list.at[0], KB_ISA_BEST, KB_ALL_THREADS);
        if (all->threads_used > 1)
            snprintf(all_threads, sizeof all_threads, "%u", all->threads_used);
    }
    const kb_column columns[COLUMN_COUNT] = {
        [WORKLOAD] = {{NULL, "workload"}, true},
        [VARIANT] = {{NULL, "variant"}, true},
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
                  results->list.count, stream);
}

static void print_legend(const kb_results *results, FILE *stream) {
    uint32_t fewest = UINT32_MAX;
    uint32_t most = 0;
    bool builds = false;
    bool wrong = false;
    bool recorded = false;
    bool scalar = false;
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
        uint32_t count = result->samples.count;
        fewest = count && count < fewest ? count : fewest;
        most = count > most ? count : most;
        builds |= has_index_build(result);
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
    if (builds && !has_variants(results))
        fputs("Index build: the time to build the search index, which the rate leaves out.\n",
              stream);
    fprintf(stream, "Check: ok means that every iteration matched %s%s%s.\n",
            recorded ? "the recorded checksum" : "", recorded && scalar ? " or " : "",
            scalar ? "the scalar code's result" : "");
    if (has_variants(results))
        fputs(
            "A variant's answer is compared with that result, in any order and within rounding.\n",
            stream);
    if (wrong)
        fputs("WRONG means that one did not, and that setting gets no figure.\n", stream);
}

void kb_print_warnings(const kb_warnings *warnings, FILE *stream) {
    for (uint32_t i = 0; i < warnings->count; i++) {
        fputs(i ? "" : "\n", stream);
        kb_print_wrapped("Warning:", 9, warnings->items[i].text, stream);
    }
}

void kb_print_input(const kb_case_key *key, FILE *stream) {
    if (key->mesh)
        fprintf(stream, "The level is the mesh %s, of %s triangle%s.\n\n", key->mesh,
                kb_count_text(key->size).text, key->size == 1 ? "" : "s");
    if (key->capture)
        fprintf(
            stream,
            "The input is the capture %s.\nA size is the most boxes of a frame or, for rays, the "
            "level's triangles.\n\n",
            key->capture);
}

static void print_cases(const kb_report *report, const kb_results *results, FILE *stream) {
    kb_print_input(&results->list.at[0]->key, stream);
    print_rates(results, stream);
    print_legend(results, stream);
    kb_print_clock(results, stream);
    kb_print_variants(results, stream);
    kb_print_frames(results, stream);
    kb_print_set_up_times(results, stream);
    if (report->shows_counters)
        kb_print_counters(results, report->machine, stream);
}

static bool has_wrong_case(const kb_scoring *scoring) {
    for (size_t i = 0; i < scoring->cases.count; i++)
        if (scoring->cases.at[i].fault[0])
            return true;
    return false;
}

void kb_print_table(const kb_report *report, FILE *stream) {
    kb_print_machine(report->machine, stream);
    fputc('\n', stream);
    kb_results table = *report->results;
    table.list.count -= report->scored_only;
    if (table.list.count > 0)
        print_cases(report, &table, stream);
    if (report->scoring && (table.list.count == 0 || has_wrong_case(report->scoring))) {
        fputs(table.list.count ? "\n" : "", stream);
        kb_print_scored_cases(report->scoring, stream);
    }
    kb_print_warnings(&table.warnings, stream);
    if (report->scoring)
        kb_print_scores(report->scoring, stream);
}
