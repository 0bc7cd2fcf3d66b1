#include "programs/peers/ratios.h"

#include "common/text.h"

#include <string.h>

// The first engine's rate over another's, in the same round.
#define RATIO_COUNTER "ratio"
#define PEERS_LINE "%-17s %9s %3s  %-9s %8s %7s %8s  %s\n"
#define UNEVEN_LINE "%-17s %9s %3s  %-9s %8s %7s  %s\n"

static double rate_of(const kb_engine_result *engine, uint32_t round) {
    return (double)engine->samples[round].items / engine->samples[round].seconds;
}

static bool add_samples(const kb_engine_result *engine, kb_result *result) {
    for (uint32_t round = 0; round < engine->rounds; round++) {
        const kb_engine_sample *timed = &engine->samples[round];
        if (round == 0)
            result->items = timed->items / timed->parts;
        double scale = (double)result->items / (double)timed->items;
        kb_sample sample = {timed->parts, timed->seconds * scale, timed->cpu_seconds * scale, {0}};
        if (engine->build_seconds > 0)
            kb_set_counter(result, &sample, KB_BUILD_COUNTER, engine->build_seconds);
        if (engine->has_sag) {
            kb_set_counter(result, &sample, "sinking_metres", engine->sag.sinking);
            kb_set_counter(result, &sample, "drift_metres", engine->sag.drift);
        }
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
    kb_isa isa = comparison->setup.runtime.isa;
    result->checksum = ours ? engine->checksum : comparison->engines[0].checksum;
    result->checked_against = ours ? "scalar" : "kinebench";
    if (ours)
        result->isa_used = isa == KB_ISA_BEST ? kb_best_isa() : isa;
}

// `entries` gets each engine's result; NULL for a missing one.
static bool add_results(const kb_peer_comparison *comparison, uint32_t threads, const char *unit,
                        kb_results *results, kb_result **entries) {
    for (uint32_t i = 0; i < comparison->count; i++) {
        const kb_engine_result *engine = &comparison->engines[i];
        if (engine->missing)
            continue;
        kb_case_key key = {comparison->name, comparison->setup.size, KB_ISA_BEST, engine->name,
                           .threads = threads};
        kb_result *result = entries[i] = kb_add_result(results, &key, unit);
        if (!result || !add_samples(engine, result))
            return false;
        result->threads_used = comparison->setup.runtime.scheduler.workers;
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
        kb_set_counter(result, &result->samples.at[round], RATIO_COUNTER,
                       rate_of(first, round) / rate_of(second, round));
}

static double median_rate(const kb_result *result) {
    return result ? kb_summarise(result, KB_ITEMS_PER_SECOND).median : 0;
}

static kb_text ratio_text(const kb_result *result) {
    kb_text text = {""};
    int counter = result ? kb_find_counter(result, RATIO_COUNTER) : -1;
    if (counter >= 0)
        snprintf(text.text, sizeof text.text, "%.2fx", kb_summarise(result, counter).median);
    return text;
}

// The cells that both tables have. The comparison is named on its first line only.
typedef struct line {
    const char *name, *remark;
    kb_text size, threads, rate, ratio;
} line;

static line describe(const kb_peer_comparison *comparison, uint32_t index,
                     const kb_result *result) {
    const kb_engine_result *engine = &comparison->engines[index];
    line cells = {.name = "", .remark = engine->mode, .ratio = ratio_text(result)};
    if (index == 0) {
        cells.name = comparison->name;
        cells.size = kb_count_text(comparison->setup.size);
        cells.threads = kb_count_text(comparison->setup.runtime.scheduler.workers);
    }
    if (engine->missing)
        cells.remark = "skipped: not installed";
    else if (engine->fault[0])
        cells.remark = "WRONG RESULT, so no figure";
    else
        cells.rate = kb_rate_text(median_rate(result));
    return cells;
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
        if (median_rate(entries[i]) > median_rate(entries[best]))
            best = i;
    }
    set_ratios(comparison, best, entries[0]);
    for (uint32_t i = 0; table && i < comparison->count; i++) {
        const kb_engine_result *engine = &comparison->engines[i];
        line cells = describe(comparison, i, entries[i]);
        bool has_build = engine->rounds > 0 && engine->build_seconds > 0;
        kb_text build = has_build ? kb_seconds_text(engine->build_seconds) : (kb_text){""};
        fprintf(table, PEERS_LINE, cells.name, cells.size.text, cells.threads.text, engine->name,
                cells.rate.text, cells.ratio.text, build.text, cells.remark);
        if (engine->has_sag)
            fprintf(table, "%42s sinking %.1f mm, drift %.1f mm\n", "",
                    1000.0 * engine->sag.sinking, 1000.0 * engine->sag.drift);
    }
    return true;
}

bool kb_record_uneven(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                      FILE *table) {
    kb_result *entries[KB_MAX_ENGINES] = {0};
    if (!add_results(comparison, threads, "bodies and pairs", results, entries))
        return false;
    for (uint32_t i = 0; i < comparison->count; i++) {
        set_ratios(comparison, i, entries[i]);
        line cells = describe(comparison, i, entries[i]);
        if (table)
            fprintf(table, UNEVEN_LINE, cells.name, cells.size.text, cells.threads.text,
                    comparison->engines[i].name, cells.rate.text, cells.ratio.text, cells.remark);
    }
    return true;
}

void kb_print_peers_heading(FILE *table) {
    fputs("\nA ratio is our rate over that peer's, as the median of the rounds. On our own line it "
          "is\nagainst the best peer.\n\n",
          table);
    fprintf(table, PEERS_LINE, "workload", "size", "thr", "engine", "items/s", "ratio", "build",
            "fastest mode");
}

void kb_print_uneven_heading(FILE *table) {
    fputs("\nOur pair search on uneven scenes. An item is a body or a pair found, and the cost of "
          "one is a\nmultiple of the even field's.\n\n",
          table);
    fprintf(table, UNEVEN_LINE, "", "size", "thr", "scene", "items/s", "cost", "which is");
}

void kb_print_difference(kb_peer_workload workload, FILE *table) {
    const char *name = workload.name;
    for (const char *text = workload.difference; *text; name = "") {
        size_t length = strcspn(text, "\n");
        fprintf(table, "  %-18s %.*s\n", name, (int)length, text);
        text += length + (text[length] == '\n');
    }
}
