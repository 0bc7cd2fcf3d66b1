#include "scoring/output.h"

#include "common/grid.h"
#include "common/text.h"
#include "scoring/estimator.h"
#include "scoring/headline.h"

#include <math.h>

#define WORTH_A_WARNING 0.1 // of the work: disturbed, it takes about 3% from a score

static kb_text name_setting(const kb_setting *setting) {
    kb_text name = {"One thread"};
    if (setting->core_kind)
        snprintf(name.text, sizeof name.text, "Kind %u core", setting->core_kind);
    else if (setting->is_all)
        snprintf(name.text, sizeof name.text, "All threads");
    else if (setting->threads > 1)
        snprintf(name.text, sizeof name.text, "%u threads", setting->threads);
    return name;
}

static bool fill_case_row(const void *context, uint32_t index, kb_row *row) {
    const kb_timed_case *c = &((const kb_scoring *)context)->cases.at[index];
    kb_set_cell(row, 0, "%s", c->workload->name);
    kb_set_cell(row, 1, "%s", kb_count_text(c->size).text);
    kb_set_cell(row, 2, c->setting->core_kind ? "kind %u" : "%u",
                c->setting->core_kind ? c->setting->core_kind : c->setting->threads);
    kb_set_cell(row, 3, "%s/s", c->workload->unit);
    if (kb_has_figures(c)) {
        kb_set_cell(row, 4, "%s", kb_rate_text(kb_undisturbed_rate(c, KB_NO_BLOCK)).text);
        kb_set_cell(row, 5, "%s", kb_rate_text(kb_typical_rate(c)).text);
        kb_set_cell(row, 6, "%s", kb_count_text(c->iterations).text);
    }
    kb_set_cell(row, 7, c->fault[0] ? "WRONG" : "ok");
    return kb_has_figures(c) || c->fault[0];
}

void kb_print_scored_cases(const kb_scoring *scoring, FILE *stream) {
    const kb_column columns[] = {
        {{NULL, "workload"}, true},       {{NULL, "size"}, false},
        {{NULL, "threads"}, false},       {{NULL, "unit"}, true},
        {{"undisturbed", "rate"}, false}, {{"typical", "rate"}, false},
        {{NULL, "iterations"}, false},    {{NULL, "check"}, true},
    };
    kb_print_grid(columns, sizeof columns / sizeof *columns, fill_case_row, scoring,
                  (uint32_t)scoring->cases.count, stream);
}

static void print_headline(const kb_headline *headline, FILE *stream) {
    fprintf(stream, "  on %u thread%s: ", headline->threads, headline->threads > 1 ? "s" : "");
    const kb_trial *best = kb_best_trial(headline);
    if (best)
        fprintf(stream, "%s bodies (median frame %s, 99th percentile %s, or %s as run)\n",
                kb_count_text(best->bodies).text, kb_seconds_text(best->median).text,
                kb_seconds_text(best->p99).text, kb_seconds_text(best->typical_p99).text);
    else
        fputs("no figure, since no size that was tried fits\n", stream);
}

enum {
    SETTING,
    SCORE,
    INTERVAL,
    TYPICAL,
    FIRST_FAMILY,
};

static kb_text points(double score) {
    return kb_count_text((uint64_t)llround(score));
}

static bool fill_score_row(const void *context, uint32_t index, kb_row *row) {
    const kb_scoring *scoring = context;
    const kb_setting *setting = &scoring->settings.at[index];
    kb_set_cell(row, SETTING, "%s", name_setting(setting).text);
    kb_set_cell(row, SCORE, "%s", points(setting->score.value).text);
    if (setting->score.low > 0)
        kb_set_cell(row, INTERVAL, "%s to %s", points(setting->score.low).text,
                    points(setting->score.high).text);
    kb_set_cell(row, TYPICAL, "%s", points(setting->typical_score).text);
    for (uint32_t i = 0; i < scoring->family_count; i++)
        if (setting->families[i].value > 0)
            kb_set_cell(row, FIRST_FAMILY + (int)i, "%s", points(setting->families[i].value).text);
    return true;
}

static void print_score_table(const kb_scoring *scoring, FILE *stream) {
    char title[256];
    snprintf(title, sizeof title, "higher is better. 1,000 is one thread of %s.",
             kb_reference.machine);
    kb_print_wrapped("Scores:", 8, title, stream);
    kb_print_wrapped("", 8,
                     "A score is the undisturbed speed. Typical is the median speed in this run.",
                     stream);
    kb_column columns[FIRST_FAMILY + KB_MAX_FAMILIES] = {{{NULL, ""}, true},
                                                         {{NULL, "score"}, false},
                                                         {{NULL, "95% interval"}, false},
                                                         {{NULL, "typical"}, false}};
    for (uint32_t i = 0; i < scoring->family_count; i++)
        columns[FIRST_FAMILY + i].heading[1] = scoring->families[i];
    kb_print_grid(columns, FIRST_FAMILY + KB_MAX_FAMILIES, fill_score_row, scoring,
                  (uint32_t)scoring->settings.count, stream);
}

void kb_print_scores(const kb_scoring *scoring, FILE *stream) {
    if (scoring->headlines[0].trial_count || scoring->headlines[1].trial_count)
        fputs("\nThe largest world.frame that takes at most 16.7 ms in 99 frames of 100, "
              "undisturbed:\n",
              stream);
    for (int i = 0; i < 2; i++)
        if (scoring->headlines[i].trial_count)
            print_headline(&scoring->headlines[i], stream);
    fputc('\n', stream);
    if (scoring->absence)
        kb_print_wrapped("No score:", 10, scoring->absence, stream);
    else
        print_score_table(scoring, stream);
}

bool kb_describe_disturbance(const kb_scoring *scoring, char *text, size_t size) {
    const kb_setting *worst = NULL;
    for (size_t i = 0; i < scoring->settings.count && !scoring->absence; i++)
        if (scoring->settings.at[i].disturbed > (worst ? worst->disturbed : WORTH_A_WARNING))
            worst = &scoring->settings.at[i];
    if (worst)
        snprintf(text, size,
                 "Other work on this machine or its host slowed %.0f%% of the work of \"%.20s\" "
                 "each time that it ran, so that score and its headline read low. Run again at a "
                 "quieter time.",
                 100 * worst->disturbed, name_setting(worst).text);
    return worst != NULL;
}
