#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_COMPARED 48 // letters of a word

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
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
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
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1, //
                                cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

// A suggestion may be one edit away from a short word, and two from a long one. An option's dashes
// do not make it longer.
static bool is_near(const char *word, const char *known, size_t edits) {
    size_t letters = strlen(word + strspn(word, "-"));
    return edits <= (letters < 6 ? 1 : 2) && edits < strlen(known);
}

const char *kb_nearest_word(const char *word, const char *const *known, size_t count) {
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (!known[i])
            continue;
        size_t edits = edit_distance(word, known[i]);
        // A word cut short, such as "pos", counts as one edit away.
        if (strlen(word) >= 3 && strstr(known[i], word))
            edits = least(edits, 1);
        if (edits < fewest && is_near(word, known[i], edits)) {
            fewest = edits;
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
