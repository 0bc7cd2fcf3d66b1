// The scores and the headline, in the file and at the end of the table.
#include "output/results/score.h"

#include "common/grid.h"
#include "common/members.h"
#include "common/text.h"

#include <math.h>

static json_t *estimate_json(const kb_estimate *estimate) {
    return json_pack("{sf so* so*}", "value", estimate->value, "low", kb_figure_json(estimate->low),
                     "high", kb_figure_json(estimate->high));
}

static json_t *score_json(const kb_scores *scores, const kb_score *score) {
    json_t *families = json_object();
    for (uint32_t i = 0; i < scores->family_count; i++)
        families = kb_extend(
            families, json_pack("{so}", scores->families[i], estimate_json(&score->families[i])));
    return kb_extend(estimate_json(&score->whole), json_pack("{so}", "families", families));
}

static json_t *scores_json(const kb_scores *scores, const kb_machine *machine) {
    json_t *object = json_pack("{ss sf so so}", "reference", scores->reference, "confidence", 0.95,
                               "one_thread", score_json(scores, &scores->one_thread), //
                               "all_threads", score_json(scores, &scores->all_threads));
    json_t *kinds = json_array();
    for (uint32_t i = 0; i < machine->kind_count; i++) {
        const char *name = machine->kinds[i].name;
        if (scores->core_kinds[i].whole.value > 0)
            kinds = kb_append(
                kinds, kb_extend(json_pack("{si ss*}", "kind", i + 1, "name", *name ? name : NULL),
                                 score_json(scores, &scores->core_kinds[i])));
    }
    return kb_extend_unless_empty(object, "core_kinds", kinds);
}

static json_t *trial_json(const kb_trial *trial) {
    return json_pack("{si si sf so*}", "bodies", trial->bodies, "frames", trial->frames.count,
                     "median", trial->frames.median, "p99", kb_figure_json(trial->frames.p99));
}

static json_t *headline_json(const kb_headline *headline) {
    json_t *object = json_pack("{si sf}", "threads", headline->threads, "budget", KB_FRAME_BUDGET);
    const kb_trial *best = kb_best_trial(headline);
    if (best)
        object = kb_extend(object, trial_json(best));
    json_t *trials = json_array();
    for (const kb_trial *t = headline->trials; t < headline->trials + headline->trial_count; t++)
        trials = kb_append(trials, kb_extend(trial_json(t), json_pack("{sb}", "fits", t->fits)));
    return kb_extend(object, json_pack("{so}", "trials", trials));
}

json_t *kb_conclusion_json(const kb_conclusion *conclusion, const kb_machine *machine) {
    const kb_scores *scores = &conclusion->scores;
    json_t *object = *scores->absence ? json_pack("{ss}", "scores_absent", scores->absence)
                                      : json_pack("{so}", "scores", scores_json(scores, machine));
    json_t *headlines = json_array();
    for (uint32_t i = 0; i < conclusion->headline_count; i++)
        headlines = kb_append(headlines, headline_json(&conclusion->headlines[i]));
    return kb_extend_unless_empty(object, "headline", headlines);
}

static void print_headline(const kb_headline *headline, FILE *stream) {
    fprintf(stream, "  on %u thread%s: ", headline->threads, headline->threads > 1 ? "s" : "");
    const kb_trial *best = kb_best_trial(headline);
    if (best)
        fprintf(stream, "%s bodies (median frame %s, 99th percentile %s)\n",
                kb_count_text(best->bodies).text, kb_seconds_text(best->frames.median).text,
                kb_seconds_text(best->frames.p99).text);
    else
        fprintf(stream, "no figure, since none of the %u sizes tried fits\n",
                headline->trial_count);
}

enum {
    SETTING,
    VALUE,
    INTERVAL,
    FIRST_FAMILY,
};

typedef struct score_table {
    const kb_scores *scores;
    const kb_machine *machine;
} score_table;

static kb_text points(double score) {
    return kb_count_text((uint64_t)llround(score));
}

// The kinds of core come first, so that the two scores end the table.
static bool fill_score_row(const void *context, uint32_t index, kb_row *row) {
    const score_table *table = context;
    const kb_scores *scores = table->scores;
    uint32_t kinds = table->machine->kind_count;
    const kb_score *score = index == kinds ? &scores->one_thread : &scores->all_threads;
    kb_set_cell(row, SETTING, index == kinds ? "One thread" : "All threads");
    if (index < kinds) {
        score = &scores->core_kinds[index];
        kb_set_cell(row, SETTING, "Kind %u core", index + 1);
    }
    kb_set_cell(row, VALUE, "%s", points(score->whole.value).text);
    if (score->whole.low > 0)
        kb_set_cell(row, INTERVAL, "%s to %s", points(score->whole.low).text,
                    points(score->whole.high).text);
    for (uint32_t i = 0; i < scores->family_count; i++)
        kb_set_cell(row, FIRST_FAMILY + (int)i, "%s", points(score->families[i].value).text);
    return score->whole.value > 0;
}

static void print_scores(const kb_scores *scores, const kb_machine *machine, FILE *stream) {
    char title[256];
    snprintf(title, sizeof title, "higher is better, and the reference machine (%s) has 1,000.",
             scores->reference);
    kb_print_wrapped("Scores:", 8, title, stream);
    kb_column columns[FIRST_FAMILY + KB_MAX_FAMILIES] = {
        {{NULL, ""}, true}, {{NULL, "score"}, false}, {{NULL, "95% interval"}, false}};
    for (uint32_t i = 0; i < scores->family_count; i++)
        columns[FIRST_FAMILY + i].heading[1] = scores->families[i];
    kb_print_grid(columns, FIRST_FAMILY + KB_MAX_FAMILIES, fill_score_row,
                  &(score_table){scores, machine}, machine->kind_count + 2, stream);
}

void kb_print_conclusion(const kb_conclusion *conclusion, const kb_machine *machine, FILE *stream) {
    if (conclusion->headline_count > 0)
        fputs("\nThe largest world.frame that takes at most 16.7 ms in 99 frames of 100:\n",
              stream);
    for (uint32_t i = 0; i < conclusion->headline_count; i++)
        print_headline(&conclusion->headlines[i], stream);
    fputc('\n', stream);
    if (*conclusion->scores.absence)
        kb_print_wrapped("No score:", 10, conclusion->scores.absence, stream);
    else
        print_scores(&conclusion->scores, machine, stream);
}
