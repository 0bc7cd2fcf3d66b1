#include "programs/peers/ratios.h"

#include "workloads/capture.h"

#include <string.h>

#define PEERS_LINE "  %-9s  %-6s %8s %7s  %-12s %8s  %s%s\n"
#define UNEVEN_LINE "  %-9s  %-6s %8s %7s  %-14s %s\n"

static double rate_of(const kb_engine_result *engine, uint32_t round) {
    return (double)engine->samples[round].items / engine->samples[round].seconds;
}

static void set_flaw(kb_result *result, kb_sample *sample, kb_flaw flaw) {
    char name[sizeof *result->counter_names];
    snprintf(name, sizeof name, "%s_%s", flaw.name, flaw.is_angle ? "degrees" : "metres");
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '_';
    kb_set_counter(result, sample, name, flaw.value);
}

static bool add_samples(const kb_engine_result *engine, kb_result *result) {
    for (uint32_t round = 0; round < engine->rounds; round++) {
        const kb_engine_sample *timed = &engine->samples[round];
        if (round == 0)
            result->items = timed->items / timed->parts;
        double scale = (double)result->items / (double)timed->items;
        kb_sample sample = {timed->parts, timed->seconds * scale, timed->cpu_seconds * scale, {0}};
        if (timed->build_seconds > 0)
            kb_set_counter(result, &sample, KB_BUILD_COUNTER, timed->build_seconds);
        for (uint32_t i = 0; i < engine->flaw_count; i++)
            set_flaw(result, &sample, engine->flaws[i]);
        if (!kb_add_sample(result, &sample))
            return false;
    }
    return true;
}

// A peer has no checksum of its own, so it is labelled with that of the answer it was checked
// against.
static void describe_check(const kb_peer_comparison *comparison, const kb_engine_result *engine,
                           kb_result *result) {
    bool ours = engine->checksum != 0;
    result->checksum = ours ? engine->checksum : comparison->engines[0].checksum;
    result->checked_against = ours ? "scalar" : "kinebench";
}

// `entries` gets each engine's result; NULL for a missing one.
static bool add_results(const kb_peer_comparison *comparison, uint32_t threads, const char *unit,
                        kb_results *results, kb_result **entries) {
    for (uint32_t i = 0; i < comparison->count; i++) {
        const kb_engine_result *engine = &comparison->engines[i];
        if (engine->missing)
            continue;
        kb_case_key key = {comparison->name, comparison->setup.size, KB_ISA_BEST,
                           engine->name,     .threads = threads,     .mesh = comparison->mesh_name};
        key.capture = comparison->setup.capture ? comparison->setup.capture->name : NULL;
        kb_result *result = entries[i] = kb_add_result(results, &key, unit);
        if (!result || !add_samples(engine, result))
            return false;
        result->threads_used = comparison->setup.runtime.scheduler.workers;
        result->isa_used = engine->isa;
        snprintf(result->mode, sizeof result->mode, "%s", engine->mode);
        snprintf(result->built_with, sizeof result->built_with, "%s", engine->built_with);
        describe_check(comparison, engine, result);
        if (engine->fault[0])
            kb_mark_wrong(result, "%s", engine->fault);
    }
    return true;
}

static void set_ratios(const kb_peer_comparison *comparison, uint32_t other, kb_result *result) {
    const kb_engine_result *first = &comparison->engines[0], *second = &comparison->engines[other];
    if (!result)
        return;
    for (uint32_t round = 0; round < first->rounds && round < second->rounds; round++)
        kb_set_counter(result, &result->samples.at[round], KB_RATIO_COUNTER,
                       rate_of(first, round) / rate_of(second, round));
}

static double median_rate(const kb_result *result) {
    return result ? kb_summarise(result, KB_ITEMS_PER_SECOND).median : 0;
}

kb_ratio kb_summarise_ratios(double *values, uint32_t count) {
    double median = kb_summarise_values(values, count).median;
    return (kb_ratio){median, values[0], values[count - 1]};
}

kb_text kb_ratio_text(double ratio) {
    kb_text text;
    snprintf(text.text, sizeof text.text, "%.2fx", ratio);
    return text;
}

kb_text kb_range_text(kb_ratio ratio) {
    kb_text text;
    int decimals = ratio.most < 10 ? 2 : ratio.most < 100 ? 1 : 0;
    snprintf(text.text, sizeof text.text, "%.*f to %.*f", decimals, ratio.least, decimals,
             ratio.most);
    return text;
}

// The cells that both tables have.
typedef struct line {
    const char *isa, *remark;
    kb_text rate, ratio, range;
    bool is_faster; // than the first engine
} line;

static line describe(const kb_engine_result *engine, const kb_result *result) {
    line cells = {.isa = "", .remark = engine->mode};
    if (engine->missing || engine->fault[0]) {
        cells.remark = engine->missing ? "skipped: not installed" : "WRONG RESULT, so no figure";
        return cells;
    }
    cells.isa = engine->isa == KB_ISA_BEST ? "plain" : kb_isa_name(engine->isa);
    if (engine->is_guest)
        cells.isa = "yours";
    cells.rate = kb_rate_text(median_rate(result));
    int counter = kb_find_counter(result, KB_RATIO_COUNTER);
    if (counter < 0)
        return cells;
    double values[KB_MAX_ROUNDS];
    for (uint32_t round = 0; round < engine->rounds; round++)
        values[round] = kb_sample_value(result, round, counter);
    kb_ratio ratio = kb_summarise_ratios(values, engine->rounds);
    cells.ratio = kb_ratio_text(ratio.median);
    if (engine->rounds > 1)
        cells.range = kb_range_text(ratio);
    cells.is_faster = ratio.median < 1;
    return cells;
}

static void print_title(const kb_peer_comparison *comparison, FILE *table) {
    uint32_t threads = comparison->setup.runtime.scheduler.workers;
    kb_text size = kb_count_text(comparison->setup.size);
    if (comparison->setup.capture)
        fprintf(table, "%s on %s, size %s", comparison->name, comparison->setup.capture->name,
                size.text);
    else if (comparison->mesh_name)
        fprintf(table, "%s on %s, %s triangles", comparison->name, comparison->mesh_name,
                size.text);
    else
        fprintf(table, "%s, size %s", comparison->name, size.text);
    fprintf(table, ", %u thread%s\n", threads, threads == 1 ? "" : "s");
}

static void print_flaws(const kb_engine_result *engine, FILE *table) {
    for (uint32_t i = 0; i < engine->flaw_count; i++) {
        kb_flaw flaw = engine->flaws[i];
        double shown = flaw.is_angle ? flaw.value : 1000 * flaw.value;
        int decimals = shown > 0 && shown < 0.05 ? 4 : shown < 10 ? 2 : 1;
        fprintf(table, "%s%s %.*f %s%s", i == 0 ? "    " : ", ", flaw.name, decimals, shown,
                flaw.is_angle ? "deg" : "mm", i + 1 == engine->flaw_count ? "\n" : "");
    }
}

static void print_engine(const kb_engine_result *engine, const kb_result *result, bool is_peer,
                         FILE *table) {
    line cells = describe(engine, result);
    double seconds = result ? kb_counter_median(result, KB_BUILD_COUNTER) : 0;
    kb_text build = seconds > 0 ? kb_seconds_text(seconds) : (kb_text){""};
    const char *winner = engine->is_guest ? "YOURS WINS" : "PEER WINS: ";
    fprintf(table, PEERS_LINE, engine->name, cells.isa, cells.rate.text, cells.ratio.text,
            cells.range.text, build.text, is_peer && cells.is_faster ? winner : "", cells.remark);
    print_flaws(engine, table);
}

bool kb_record_peers(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                     FILE *table) {
    kb_result *entries[KB_MAX_ENGINES] = {0};
    if (!add_results(comparison, threads, kb_find_workload(comparison->name)->unit, results,
                     entries))
        return false;
    uint32_t best = 1;
    for (uint32_t i = 1; i < comparison->count; i++) {
        set_ratios(comparison, i, entries[i]);
        if (!comparison->engines[i].is_aside &&
            median_rate(entries[i]) > median_rate(entries[best]))
            best = i;
    }
    set_ratios(comparison, best, entries[0]);
    if (table)
        print_title(comparison, table);
    for (uint32_t i = 0; table && i < comparison->count; i++)
        print_engine(&comparison->engines[i], entries[i], i > 0, table);
    return true;
}

bool kb_record_uneven(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                      FILE *table) {
    kb_result *entries[KB_MAX_ENGINES] = {0};
    if (!add_results(comparison, threads, "bodies and pairs", results, entries))
        return false;
    if (table)
        print_title(comparison, table);
    for (uint32_t i = 0; i < comparison->count; i++) {
        set_ratios(comparison, i, entries[i]);
        line cells = describe(&comparison->engines[i], entries[i]);
        if (table)
            fprintf(table, UNEVEN_LINE, comparison->engines[i].name, cells.isa, cells.rate.text,
                    cells.ratio.text, cells.range.text, cells.remark);
    }
    return true;
}

void kb_print_peers_heading(FILE *table) {
    fputs(
        "\nA ratio is our rate over that peer's: the median of the runs, and then their range. On "
        "our own\nline it is against the best peer. An engine whose ISA is \"plain\" has no SIMD "
        "code of its own.\n\n",
        table);
    fprintf(table, PEERS_LINE, "engine", "ISA", "items/s", "ratio", "range", "build", "",
            "fastest mode");
}

void kb_print_uneven_heading(FILE *table) {
    fputs("\nOur pair search on uneven scenes. An item is a body or a pair found, and the cost of "
          "one is a\nmultiple of the even field's.\n\n",
          table);
    fprintf(table, UNEVEN_LINE, "scene", "ISA", "items/s", "cost", "range", "which is");
}

void kb_print_builds(const kb_results *results, FILE *table) {
    fputs("\nHow the engines are built:\n", table);
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
        uint32_t first = 0;
        while (strcmp(results->list.at[first]->built_with, result->built_with) != 0)
            first++;
        if (first == i)
            fprintf(table, "  %-18s %s\n", result->key.engine, result->built_with);
    }
}

void kb_print_difference(kb_peer_workload workload, FILE *table) {
    const char *name = workload.name;
    for (const char *text = workload.difference; *text; name = "") {
        size_t length = strcspn(text, "\n");
        fprintf(table, "  %-18s %.*s\n", name, (int)length, text);
        text += length + (text[length] == '\n');
    }
}
