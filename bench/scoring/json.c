// docs/commands.md has the format.
#include "scoring/estimator.h"
#include "scoring/headline.h"
#include "scoring/output.h"
#include "scoring/scores.h"

void kb_write_json_text(const char *text, FILE *stream) {
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        fputc(*text >= ' ' && *text <= '~' ? *text : '?', stream);
    }
    fputc('"', stream);
}

// What goes before a member of a list. `count` starts at 0.
static const char *separator(uint32_t *count) {
    return (*count)++ ? ",\n    " : "\n    ";
}

static void write_estimate(const kb_estimate *estimate, FILE *stream) {
    fprintf(stream, "\"value\": %.12g", estimate->value);
    if (estimate->low > 0)
        fprintf(stream, ", \"low\": %.12g, \"high\": %.12g", estimate->low, estimate->high);
}

static void write_score(const kb_scoring *scoring, const kb_setting *setting, FILE *stream) {
    fprintf(stream, "\"threads\": %u, ", setting->threads);
    write_estimate(&setting->score, stream);
    fprintf(stream, ", \"typical\": %.12g, \"disturbed\": %.3f, \"families\": {",
            setting->typical_score, setting->disturbed);
    for (uint32_t i = 0, count = 0; i < scoring->family_count; i++) {
        if (setting->families[i].value == 0)
            continue;
        fprintf(stream, "%s\"%s\": {", separator(&count), scoring->families[i]);
        write_estimate(&setting->families[i], stream);
        fputc('}', stream);
    }
    fputc('}', stream);
}

static void write_thread_scores(const kb_scoring *scoring, FILE *stream) {
    const kb_setting *end = scoring->settings.at + scoring->settings.count;
    for (const kb_setting *setting = scoring->settings.at; setting < end; setting++) {
        if (setting->core_kind || (setting->threads > 1 && !setting->is_all))
            continue;
        fprintf(stream, ",\n  \"%s\": {", setting->is_all ? "all_threads" : "one_thread");
        write_score(scoring, setting, stream);
        fputc('}', stream);
    }
    fputs(",\n  \"by_threads\": [", stream);
    uint32_t count = 0;
    uint32_t last = 0;
    for (const kb_setting *setting = scoring->settings.at; setting < end; setting++) {
        if (setting->core_kind || setting->threads == last)
            continue;
        last = setting->threads;
        fprintf(stream, "%s{", separator(&count));
        write_score(scoring, setting, stream);
        fputc('}', stream);
    }
    fputc(']', stream);
}

static void write_kind_scores(const kb_scoring *scoring, const kb_machine *machine, FILE *stream) {
    uint32_t count = 0;
    for (size_t i = 0; i < scoring->settings.count && scoring->settings.at[i].core_kind; i++) {
        const kb_setting *setting = &scoring->settings.at[i];
        const char *name = machine->kinds[setting->core_kind - 1].name;
        fputs(count ? "" : ",\n  \"core_kinds\": [", stream);
        fprintf(stream, "%s{\"kind\": %u, ", separator(&count), setting->core_kind);
        if (*name) {
            fputs("\"name\": ", stream);
            kb_write_json_text(name, stream);
            fputs(", ", stream);
        }
        write_score(scoring, setting, stream);
        fputc('}', stream);
    }
    fputs(count ? "]" : "", stream);
}

static void write_scores(const kb_scoring *scoring, const kb_machine *machine, FILE *stream) {
    fputs("\"scores\": {\"reference\": ", stream);
    kb_write_json_text(kb_reference.machine, stream);
    fputs(", \"confidence\": 0.95,\n  \"weights\": {", stream);
    for (uint32_t i = 0; i < scoring->family_count; i++)
        fprintf(stream, "%s\"%s\": %.12g", i ? ", " : "", scoring->families[i],
                1.0 / scoring->family_count);
    fputc('}', stream);
    write_thread_scores(scoring, stream);
    write_kind_scores(scoring, machine, stream);
    fputc('}', stream);
}

// These are written even without scores, since a new reference is recorded from them.
static void write_cases(const kb_scoring *scoring, FILE *stream) {
    uint32_t count = 0;
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        if (!kb_has_figures(c))
            continue;
        fputs(count ? "" : ",\n\"scored_cases\": [", stream);
        fprintf(stream,
                "%s{\"name\": \"%s\", \"workload\": \"%s\", \"size\": %u, \"threads\": %u, "
                "\"unit\": \"%s\", \"iterations\": %u, \"items_per_second\": %.12g, "
                "\"undisturbed_items_per_second\": %.12g",
                separator(&count), kb_name_timed_case(c).text, c->workload->name, c->size,
                c->setting->threads, c->workload->unit, c->iterations, kb_typical_rate(c),
                kb_undisturbed_rate(c, KB_NO_BLOCK));
        if (kb_reference_rate_of(c) > 0)
            fprintf(stream, ", \"reference_items_per_second\": %.12g", kb_reference_rate_of(c));
        fputc('}', stream);
    }
    fputs(count ? "]" : "", stream);
}

static void write_trial(const kb_trial *trial, FILE *stream) {
    fprintf(stream,
            "\"bodies\": %u, \"frames\": %u, \"median\": %.12g, \"p99\": %.12g, "
            "\"typical_p99\": %.12g, ",
            trial->bodies, trial->frames, trial->median, trial->p99, trial->typical_p99);
}

static void write_headline(const kb_headline *headline, FILE *stream) {
    fprintf(stream, "{\"threads\": %u, \"budget\": %g, ", headline->threads, KB_FRAME_BUDGET);
    if (kb_best_trial(headline))
        write_trial(kb_best_trial(headline), stream);
    fputs("\"trials\": [", stream);
    for (uint32_t i = 0; i < headline->trial_count;) {
        const kb_trial *trial = &headline->trials[i];
        fprintf(stream, "%s{", separator(&i));
        write_trial(trial, stream);
        fprintf(stream, "\"fits\": %s}", kb_trial_fits(trial) ? "true" : "false");
    }
    fputs("]}", stream);
}

void kb_write_scores_json(const kb_scoring *scoring, const kb_machine *machine, FILE *stream) {
    if (scoring->absence) {
        fputs("\"scores_absent\": ", stream);
        kb_write_json_text(scoring->absence, stream);
    } else {
        write_scores(scoring, machine, stream);
    }
    write_cases(scoring, stream);
    uint32_t count = 0;
    for (int i = 0; i < 2; i++) {
        if (scoring->headlines[i].trial_count == 0)
            continue;
        fputs(count++ ? ",\n  " : ",\n\"headline\": [\n  ", stream);
        write_headline(&scoring->headlines[i], stream);
    }
    fputs(count ? "]" : "", stream);
}
