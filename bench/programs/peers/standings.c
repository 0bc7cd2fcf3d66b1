#include "programs/peers/standings.h"

#include "common/text.h"

#include <string.h>

// The first entrant's rate over another's, in the same round.
#define RATIO_COUNTER "ratio"
#define PEERS_LINE "%-17s %9s %3s  %-9s %8s %7s %8s  %s\n"
#define UNEVEN_LINE "%-17s %9s %3s  %-9s %8s %7s  %s\n"

static double rate_of(const kb_entrant *entrant, uint32_t round) {
    return (double)entrant->turns[round].items / entrant->turns[round].seconds;
}

static bool add_samples(const kb_entrant *entrant, kb_result *result) {
    for (uint32_t round = 0; round < entrant->rounds; round++) {
        const kb_turn *turn = &entrant->turns[round];
        if (round == 0)
            result->items = turn->items / turn->parts;
        double share = (double)result->items / (double)turn->items;
        kb_sample sample = {turn->parts, turn->seconds * share, turn->cpu_seconds * share, {0}};
        if (entrant->build_seconds > 0)
            kb_set_counter(result, &sample, KB_BUILD_COUNTER, entrant->build_seconds);
        if (entrant->has_sag) {
            kb_set_counter(result, &sample, "sinking_metres", entrant->sag.sinking);
            kb_set_counter(result, &sample, "drift_metres", entrant->sag.drift);
        }
        if (!kb_add_sample(result, &sample))
            return false;
    }
    return true;
}

// A peer has no checksum of its own, so it is labelled with that of the answer it was held to.
static void describe_check(const kb_race *race, const kb_entrant *entrant, kb_result *result) {
    bool ours = entrant->checksum != 0;
    kb_isa isa = race->setup.runtime.isa;
    result->checksum = ours ? entrant->checksum : race->entrants[0].checksum;
    result->checked_against = ours ? "scalar" : "kinebench";
    if (ours)
        result->isa_used = isa == KB_ISA_BEST ? kb_best_isa() : isa;
}

// `entries` gets each entrant's result; NULL for a missing one.
static bool add_results(const kb_race *race, uint32_t threads, const char *unit,
                        kb_results *results, kb_result **entries) {
    for (uint32_t i = 0; i < race->count; i++) {
        const kb_entrant *entrant = &race->entrants[i];
        if (entrant->missing)
            continue;
        kb_case_key key = {race->name, race->setup.size, KB_ISA_BEST, entrant->name,
                           .threads = threads};
        kb_result *result = entries[i] = kb_add_result(results, &key, unit);
        if (!result || !add_samples(entrant, result))
            return false;
        result->threads_used = race->setup.runtime.scheduler.workers;
        describe_check(race, entrant, result);
        if (entrant->fault[0])
            kb_mark_wrong(result, "%s", entrant->fault);
    }
    return true;
}

static void set_ratios(const kb_race *race, uint32_t other, kb_result *result) {
    const kb_entrant *first = &race->entrants[0], *second = &race->entrants[other];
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

// The cells that both tables have. The race is named on its first line only.
typedef struct line {
    const char *name, *remark;
    kb_text size, threads, rate, ratio;
} line;

static line describe(const kb_race *race, uint32_t place, const kb_result *result) {
    const kb_entrant *entrant = &race->entrants[place];
    line cells = {.name = "", .remark = entrant->mode, .ratio = ratio_text(result)};
    if (place == 0) {
        cells.name = race->name;
        cells.size = kb_count_text(race->setup.size);
        cells.threads = kb_count_text(race->setup.runtime.scheduler.workers);
    }
    if (entrant->missing)
        cells.remark = "skipped: not installed";
    else if (entrant->fault[0])
        cells.remark = "WRONG RESULT, so no figure";
    else
        cells.rate = kb_rate_text(median_rate(result));
    return cells;
}

bool kb_record_peers(const kb_race *race, uint32_t threads, kb_results *results, FILE *table) {
    kb_result *entries[KB_MAX_ENTRANTS] = {0};
    if (!add_results(race, threads, kb_find_workload(race->name)->unit, results, entries))
        return false;
    uint32_t best = 1;
    for (uint32_t i = 1; i < race->count; i++) {
        set_ratios(race, i, entries[i]);
        if (median_rate(entries[i]) > median_rate(entries[best]))
            best = i;
    }
    set_ratios(race, best, entries[0]);
    for (uint32_t i = 0; table && i < race->count; i++) {
        const kb_entrant *entrant = &race->entrants[i];
        line cells = describe(race, i, entries[i]);
        bool has_build = entrant->rounds > 0 && entrant->build_seconds > 0;
        kb_text build = has_build ? kb_seconds_text(entrant->build_seconds) : (kb_text){""};
        fprintf(table, PEERS_LINE, cells.name, cells.size.text, cells.threads.text, entrant->name,
                cells.rate.text, cells.ratio.text, build.text, cells.remark);
        if (entrant->has_sag)
            fprintf(table, "%42s sinking %.1f mm, drift %.1f mm\n", "",
                    1000.0 * entrant->sag.sinking, 1000.0 * entrant->sag.drift);
    }
    return true;
}

bool kb_record_uneven(const kb_race *race, uint32_t threads, kb_results *results, FILE *table) {
    kb_result *entries[KB_MAX_ENTRANTS] = {0};
    if (!add_results(race, threads, "bodies and pairs", results, entries))
        return false;
    for (uint32_t i = 0; i < race->count; i++) {
        set_ratios(race, i, entries[i]);
        line cells = describe(race, i, entries[i]);
        if (table)
            fprintf(table, UNEVEN_LINE, cells.name, cells.size.text, cells.threads.text,
                    race->entrants[i].name, cells.rate.text, cells.ratio.text, cells.remark);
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

void kb_print_difference(kb_contest_info contest, FILE *table) {
    const char *name = contest.name;
    for (const char *text = contest.difference; *text; name = "") {
        size_t length = strcspn(text, "\n");
        fprintf(table, "  %-18s %.*s\n", name, (int)length, text);
        text += length + (text[length] == '\n');
    }
}
