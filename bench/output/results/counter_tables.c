#include "output/results/counter_tables.h"

#include "common/grid.h"
#include "common/machine/top_down.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

#define CASE_COLUMNS 5
#define MOST_FIGURES 4

// A row for each case, and a column for each of these counters.
typedef struct counter_table {
    const kb_results *results;
    const char *title;
    const char *counters[MOST_FIGURES]; // NULL past the last
    kb_column columns[MOST_FIGURES];
    bool in_percent;
} counter_table;

void kb_print_clock(const kb_results *results, FILE *stream) {
    double least = INFINITY, most = 0;
    for (uint32_t i = 0; i < results->list.count; i++) {
        double hertz = kb_counter_median(results->list.at[i], KB_CLOCK_COUNTER);
        least = hertz > 0 ? fmin(least, hertz) : least;
        most = fmax(most, hertz);
    }
    if (most == 0)
        return;
    fputs("Clock: ", stream);
    if (least < 0.99 * most)
        fprintf(stream, "%.2f to ", least * 1e-9);
    fprintf(stream, "%.2f GHz, as measured on the calling thread after the timed work.\n",
            most * 1e-9);
}

static void set_figure(kb_row *row, int column, double value, bool in_percent) {
    if (isnan(value))
        kb_set_cell(row, column, "-");
    else if (in_percent)
        kb_set_cell(row, column, "%.1f%%", 100 * value);
    else if (value >= 100 || value == 0)
        kb_set_cell(row, column, "%s", kb_count_text((uint64_t)value).text);
    else
        kb_set_cell(row, column, "%#.3g", value);
}

static bool fill_row(const void *context, uint32_t index, kb_row *row) {
    const counter_table *table = context;
    const kb_result *result = table->results->list.at[index];
    kb_set_cell(row, 0, "%s", result->key.workload);
    kb_set_cell(row, 1, "%s", result->key.variant ? result->key.variant : "");
    kb_set_cell(row, 2, "%s", kb_count_text(result->key.size).text);
    kb_set_cell(row, 3, "%s", kb_isa_name(result->isa_used));
    kb_set_cell(row, 4, "%u", result->threads_used);
    bool any = false;
    for (int i = 0; i < MOST_FIGURES && table->counters[i]; i++) {
        int counter = kb_find_counter(result, table->counters[i]);
        any |= counter >= 0;
        set_figure(row, CASE_COLUMNS + i, counter < 0 ? NAN : kb_summarise(result, counter).median,
                   table->in_percent);
    }
    return any;
}

// Prints nothing when no case has any of its counters.
static void print_table(const counter_table *table, FILE *stream) {
    bool any = false;
    for (uint32_t i = 0; i < table->results->list.count && !any; i++)
        any = fill_row(table, i, &(kb_row){0});
    if (!any)
        return;
    kb_column columns[CASE_COLUMNS + MOST_FIGURES] = {{{NULL, "workload"}, true},
                                                      {{NULL, "variant"}, true},
                                                      {{NULL, "size"}, false},
                                                      {{NULL, "ISA"}, true},
                                                      {{NULL, "threads"}, false}};
    memcpy(columns + CASE_COLUMNS, table->columns, sizeof table->columns);
    fprintf(stream, "\n%s:\n", table->title);
    kb_print_grid(columns, CASE_COLUMNS + MOST_FIGURES, fill_row, table, table->results->list.count,
                  stream);
}

// Every case that has any counters has the same events.
static void print_raw_events(const kb_results *results, FILE *stream) {
    const kb_result *result = NULL;
    for (uint32_t i = 0; i < results->list.count; i++)
        if (results->list.at[i]->counter_count > 0)
            result = results->list.at[i];
    for (uint32_t i = 0; result && i < result->counter_count; i++) {
        const char *name = result->counter_names[i];
        if (!strncmp(name, KB_RAW_PREFIX, strlen(KB_RAW_PREFIX)))
            print_table(&(counter_table){.results = results,
                                         .title = "An event of --event, summed over the threads",
                                         .counters = {name},
                                         .columns = {{{NULL, name}, false}}},
                        stream);
    }
}

void kb_print_counters(const kb_results *results, const kb_machine *machine, FILE *stream) {
    if (*results->counters_absent)
        fprintf(stream, "\nNo hardware counters: %s.\n", results->counters_absent);
    const counter_table tables[] = {
        {.results = results,
         .title = "Hardware counters for one item, summed over the threads; - was not counted",
         .counters = {"cycles" KB_EVENT_SUFFIX, KB_IPC_COUNTER, "cache_misses" KB_EVENT_SUFFIX,
                      "branch_misses" KB_EVENT_SUFFIX},
         .columns = {{{NULL, "cycles"}, false},
                     {{"instr.", "/cycle"}, false},
                     {{kb_missed_cache_name(machine), "misses"}, false},
                     {{"branch", "misses"}, false}}},
        {.results = results,
         .title =
             "Cycles for one item, estimated from the time and the clock, summed over the threads",
         .counters = {KB_ESTIMATED_CYCLES_COUNTER},
         .columns = {{{NULL, "cycles"}, false}}},
        {.results = results,
         .title = "Top-down shares of the cores' issue slots",
         .counters = {kb_slot_share_name(KB_SLOTS_RETIRING),
                      kb_slot_share_name(KB_SLOTS_BAD_SPECULATION),
                      kb_slot_share_name(KB_SLOTS_FRONT_END),
                      kb_slot_share_name(KB_SLOTS_BACK_END)},
         .columns = {{{NULL, "retiring"}, false},
                     {{"bad", "spec."}, false},
                     {{"front", "end"}, false},
                     {{"back", "end"}, false}},
         .in_percent = true},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        print_table(&tables[i], stream);
    print_raw_events(results, stream);
}
