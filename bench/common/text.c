#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_COMPARED 48 // letters of a word

#ifdef _WIN32
#define FOLDER_ENDS "/\\:"
#else
#define FOLDER_ENDS "/"
#endif

kb_text kb_count_text(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    kb_text result = {{0}};
    char *end = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

// Three significant digits and a unit. `units` ends with NULL.
static kb_text scaled(double value, double step, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++)
        value /= step;
    kb_text result;
    int decimals = (value < 99.95) + (value < 9.995);
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, *units);
    return result;
}

kb_text kb_bytes_text(uint64_t bytes) {
    const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1024;
    kb_text result;
    snprintf(result.text, sizeof result.text, "%.3g %s", value, units[unit]);
    return result;
}

kb_text kb_rate_text(double rate) {
    return scaled(rate, 1000, (const char *const[]){" ", "k", "M", "G", "T", NULL});
}

kb_text kb_seconds_text(double seconds) {
    return scaled(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

const char *kb_file_name(const char *path) {
    for (const char *end; (end = strpbrk(path, FOLDER_ENDS));)
        path = end + 1;
    return path;
}

void kb_print_wrapped(const char *label, int indent, const char *text, FILE *stream) {
    fprintf(stream, "%-*s", indent, label);
    size_t room = (size_t)(KB_PAGE_WIDTH - indent);
    while (strlen(text) > room) {
        const char *space = text + room;
        while (space > text && *space != ' ')
            space--;
        if (*space != ' ')
            break;
        fprintf(stream, "%.*s\n%*s", (int)(space - text), text, indent, "");
        text = space + 1;
    }
    fprintf(stream, "%s\n", text);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, substitutions and swaps of neighbours.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, MAX_COMPARED);
    size_t columns = strnlen(b, MAX_COMPARED);
    size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differs = a[i - 1] != b[j - 1];
            size_t best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1, //
                                cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

// A word without what people vary freely: capitals, separators and the ending of a plural.
static kb_text stem_of(const char *word) {
    kb_text stem = {""};
    size_t length = 0;
    for (; *word && length < MAX_COMPARED; word++)
        if (!strchr("_-. ", *word))
            stem.text[length++] = (char)tolower((unsigned char)*word);
    if (length > 4 && !strcmp(stem.text + length - 3, "ies"))
        memcpy(stem.text + length - 3, "y", 2);
    else if (length > 3 && stem.text[length - 1] == 's')
        stem.text[length - 1] = '\0';
    return stem;
}

// In half edits, or SIZE_MAX when it is no near miss: one edit for a short word, and two for a long
// one.
static size_t miss_distance(const char *word, const char *known) {
    kb_text ours = stem_of(word), theirs = stem_of(known);
    size_t edits = least(edit_distance(word, known), edit_distance(ours.text, theirs.text));
    size_t letters = strlen(word + strspn(word, "-")); // an option's dashes do not make it longer
    if (edits <= (letters < 6 ? 1 : 2) && edits < strlen(known))
        return 2 * edits;
    // A word cut short, such as "pos", or one with more to it, such as "start_position".
    bool is_part = letters >= 3 && ours.text[0] && strstr(theirs.text, ours.text);
    bool has_more = strlen(theirs.text) >= 4 && strstr(ours.text, theirs.text);
    return is_part ? 3 : has_more ? 5 : SIZE_MAX;
}

const char *kb_nearest_word(const char *word, const char *const *known, size_t count) {
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = known[i] ? miss_distance(word, known[i]) : SIZE_MAX;
        if (distance == SIZE_MAX)
            continue;
        // The spelling as it stands settles a tie.
        distance = distance * (MAX_COMPARED + 1) + edit_distance(word, known[i]);
        if (distance < best) {
            best = distance;
            nearest = known[i];
        }
    }
    return nearest;
}

kb_text kb_suggestion(const char *nearest, const char *quote, const char *otherwise) {
    kb_text result;
    if (nearest)
        snprintf(result.text, sizeof result.text, "; did you mean %s%.60s%s?", quote, nearest,
                 quote);
    else
        snprintf(result.text, sizeof result.text, "%s", otherwise);
    return result;
}
