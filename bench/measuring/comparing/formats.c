#include "measuring/comparing/formats.h"

#include "common/output.h"
#include "common/text.h"
#include "output/results/files.h"

#include <math.h>
#include <string.h>

#define TABLE_LINE "%-*s  %9s  %9s  %7s  %-18s  %s"

static const char *const side_names[KB_SIDES] = {"old", "new"};

typedef struct cells {
    kb_text times[KB_SIDES], change, interval;
} cells;

static cells cells_of(const kb_compared_row *row) {
    cells c = {0};
    for (int side = 0; side < KB_SIDES; side++)
        if (row->sides[side].count > 0)
            c.times[side] = kb_seconds_text(row->sides[side].seconds);
    if (!kb_row_has_change(row))
        return c;
    snprintf(c.change.text, sizeof c.change.text, "%+.1f%%", 100 * row->change.estimate);
    if (row->change.bounded)
        snprintf(c.interval.text, sizeof c.interval.text, "%+.1f%% to %+.1f%%",
                 100 * row->change.low, 100 * row->change.high);
    else
        c.interval = (kb_text){"too few repeats"};
    return c;
}

// Prints text that came from a file or a program.
typedef void quote_fn(const char *text, FILE *stream);

static void quote_plainly(const char *text, FILE *stream) {
    fputs(text, stream);
}

// Inside a Markdown code span, GitHub and its like make no link, mention or markup. Only a backtick
// or a table's bar could end it, so those become lookalikes.
static void quote_as_code(const char *text, FILE *stream) {
    fputs(*text ? "`" : "` ", stream);
    for (; *text; text++) {
        if (*text == '|')
            fputs("\u00A6", stream);
        else
            fputc(*text == '`' ? '\'' : *text, stream);
    }
    fputc('`', stream);
}

static void print_paths(const kb_comparison *comparison, quote_fn *quote, FILE *stream) {
    for (int side = 0; side < KB_SIDES; side++) {
        char path[1024];
        kb_copy_printable(path, sizeof path, comparison->paths[side]);
        fputs(side == KB_OLD ? "From " : " to ", stream);
        quote(path, stream);
    }
    fputs(".\n", stream);
}

static void print_score(const kb_compared_score *score, FILE *stream) {
    const kb_file_score *before = &score->sides[KB_OLD], *after = &score->sides[KB_NEW];
    fprintf(stream, "Score on %s: %.0f -> %.0f, %.1f%% %s", score->name, before->value,
            after->value, 100 * fabs(after->value / before->value - 1),
            after->value < before->value ? "lower" : "higher");
    bool overlap = before->low > 0 && after->low > 0 && before->low <= after->high &&
                   after->low <= before->high;
    fputs(overlap ? " (the intervals overlap)\n" : "\n", stream);
}

static void print_overview(const kb_comparison *comparison, const char *bullet, FILE *stream) {
    fputc('\n', stream);
    if (kb_suites_differ(comparison))
        fprintf(stream,
                "%sSuite %g against suite %g: only cases whose work is unchanged are compared, and "
                "no scores.\n",
                bullet, comparison->suites[KB_OLD], comparison->suites[KB_NEW]);
    else if (comparison->scores_absent)
        fprintf(stream, "%sNo scores are compared: %s.\n", bullet, comparison->scores_absent);
    for (uint32_t i = 0; i < comparison->score_count; i++) {
        fputs(bullet, stream);
        print_score(&comparison->scores[i], stream);
    }
    kb_tally tally = kb_tally_rows(comparison);
    if (tally.compared > 0)
        fprintf(stream, "%sTime for one item: %+.1f%%, as the geometric mean of %u case%s\n",
                bullet, 100 * tally.mean_change, tally.compared, tally.compared == 1 ? "" : "s");
}

static void print_remarks(const kb_compared_row *row, quote_fn *quote, FILE *stream) {
    if (row->not_compared)
        fprintf(stream, ": %s", row->not_compared);
    else if (kb_checksum_changed(row))
        fputs(", CHECKSUM CHANGED", stream);
    if (kb_row_has_change(row) && !kb_row_has_checksums(row))
        fputs(", checksum not compared", stream);
    const char *fault = row->sides[row->sides[KB_NEW].fault[0] ? KB_NEW : KB_OLD].fault;
    if (*fault) {
        fputs(": ", stream);
        quote(fault, stream);
    }
}

static void print_differences(const kb_comparison *comparison, const char *bullet, quote_fn *quote,
                              FILE *stream) {
    for (uint32_t i = 0; i < comparison->difference_count; i++) {
        const kb_difference *difference = &comparison->differences[i];
        fprintf(stream, "%s%s%s %s: ", i ? "" : "\n", bullet,
                difference->of_machine ? "The machines differ in" : "Changed", difference->key);
        quote(difference->values[KB_OLD], stream);
        fputs(" -> ", stream);
        quote(difference->values[KB_NEW], stream);
        fputc('\n', stream);
    }
}

static void print_count(uint32_t count, const char *what, const char *side, FILE *stream) {
    if (count > 0)
        fprintf(stream, ", %u %s%s", count, what, side);
}

static void print_summary(const kb_comparison *comparison, FILE *stream) {
    kb_tally tally = kb_tally_rows(comparison);
    fprintf(stream, "%u slower, %u faster, %u same, %u can't tell", tally.verdicts[KB_SLOWER],
            tally.verdicts[KB_FASTER], tally.verdicts[KB_SAME], tally.verdicts[KB_CANNOT_TELL]);
    for (int side = 0; side < KB_SIDES; side++) {
        print_count(tally.wrong[side], "wrong in ", side_names[side], stream);
        print_count(tally.missing[side], "missing in ", side_names[side], stream);
    }
    print_count(tally.not_compared, "not compared", "", stream);
    print_count(tally.changed_checksums, "with a changed checksum", "", stream);
    print_count(tally.uncompared_checksums, "with checksums not compared", "", stream);
}

static void print_method(const kb_comparison *comparison, FILE *stream) {
    fprintf(stream, "The threshold is %g%%, and the intervals hold with %g%% confidence each.\n",
            100 * comparison->threshold, 100 * kb_confidence_of(comparison));
    if (kb_tally_rows(comparison).verdicts[KB_CANNOT_TELL] > 0)
        fprintf(stream, "For narrower ones, %s.\n",
                comparison->of_programs ? "give more --seconds, or a --filter"
                                        : "run with a higher --repeat, or use compare --exec");
}

static void print_table(const kb_comparison *comparison, FILE *stream) {
    int width = 0;
    for (uint32_t i = 0; i < comparison->row_count; i++)
        if ((int)strlen(comparison->rows[i].name) > width)
            width = (int)strlen(comparison->rows[i].name);
    print_paths(comparison, quote_plainly, stream);
    print_overview(comparison, "", stream);
    print_differences(comparison, "", quote_plainly, stream);
    fprintf(stream, "\n" TABLE_LINE "\n", width, "case", "old", "new", "change", "interval",
            "verdict");
    for (uint32_t i = 0; i < comparison->row_count; i++) {
        const kb_compared_row *row = &comparison->rows[i];
        cells c = cells_of(row);
        fprintf(stream, TABLE_LINE, width, row->name, c.times[KB_OLD].text, c.times[KB_NEW].text,
                c.change.text, c.interval.text, kb_row_outcome(row));
        print_remarks(row, quote_plainly, stream);
        fputc('\n', stream);
    }
    fputc('\n', stream);
    print_summary(comparison, stream);
    fputs(".\n", stream);
    print_method(comparison, stream);
}

static bool is_notable(const kb_compared_row *row) {
    return !kb_row_has_change(row) || kb_checksum_changed(row) || row->verdict == KB_SLOWER ||
           row->verdict == KB_FASTER;
}

static void print_markdown_rows(const kb_comparison *comparison, bool notable, FILE *stream) {
    fputs("\n| case | old | new | change | interval | verdict |\n|---|--:|--:|--:|---|---|\n",
          stream);
    for (uint32_t i = 0; i < comparison->row_count; i++) {
        const kb_compared_row *row = &comparison->rows[i];
        if (is_notable(row) != notable)
            continue;
        cells c = cells_of(row);
        const char *bold = notable ? "**" : "";
        fputs("| ", stream);
        quote_as_code(row->name, stream);
        fprintf(stream, " | %s | %s | %s | %s | %s%s%s", c.times[KB_OLD].text, c.times[KB_NEW].text,
                c.change.text, c.interval.text, bold, kb_row_outcome(row), bold);
        print_remarks(row, quote_as_code, stream);
        fputs(" |\n", stream);
    }
}

// The rows that changed are shown, and the others are in a collapsed section.
static void print_markdown(const kb_comparison *comparison, FILE *stream) {
    uint32_t notable = 0;
    for (uint32_t i = 0; i < comparison->row_count; i++)
        notable += is_notable(&comparison->rows[i]);
    fputs("### Kinebench: ", stream);
    print_summary(comparison, stream);
    fputs("\n\n", stream);
    print_paths(comparison, quote_as_code, stream);
    print_method(comparison, stream);
    print_overview(comparison, "- ", stream);
    print_differences(comparison, "- ", quote_as_code, stream);
    if (notable > 0)
        print_markdown_rows(comparison, true, stream);
    if (notable == comparison->row_count)
        return;
    fputs("\n<details><summary>Cases with no clear change</summary>\n", stream);
    print_markdown_rows(comparison, false, stream);
    fputs("\n</details>\n", stream);
}

static bool write_text(const kb_comparison *comparison, const char *path,
                       void (*print)(const kb_comparison *, FILE *), kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, path, error))
        return false;
    print(comparison, output.stream);
    return kb_output_commit(&output, error);
}

static bool write_json(const kb_comparison *comparison, const kb_options *options,
                       kb_error *error) {
    json_t *document = kb_comparison_json(comparison);
    bool fine = kb_write_records(options, document, NULL, error);
    json_decref(document);
    return fine;
}

bool kb_write_comparison(const kb_comparison *comparison, const kb_options *options,
                         kb_error *error) {
    bool stdout_taken = kb_is_stdout(options->json) || kb_is_stdout(options->markdown);
    return (!options->json || write_json(comparison, options, error)) &&
           (!options->markdown ||
            write_text(comparison, options->markdown, print_markdown, error)) &&
           (stdout_taken || write_text(comparison, "-", print_table, error));
}
