#include "measuring/comparing/comparison.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *key;
    bool of_machine;
} facts[] = {
    {"cpu", true},         {"num_cpus", true},     {"usable_threads", true}, {"best_isa", true},
    {"system", true},      {"host_name", true},    {"commit", false},        {"compiler", false},
    {"build_type", false}, {"flags", false},       {"seed", false},          {"quick", false},
    {"scene", false},      {"scene_steps", false}, {"mesh", false},          {"capture", false},
};

#define FACT_COUNT (sizeof facts / sizeof *facts)
_Static_assert(FACT_COUNT <= KB_MAX_DIFFERENCES, "every fact may differ");

void kb_copy_printable(char *copy, size_t size, const char *text) {
    size_t length = strnlen(text, size - 1);
    while (length > 0 && ((unsigned char)text[length] & 0xC0U) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        copy[i] = iscntrl((unsigned char)text[i]) ? '?' : text[i];
    copy[length] = '\0';
}

static void describe_value(const json_t *value, char *text, size_t size) {
    if (json_is_number(value))
        snprintf(text, size, "%.15g", json_number_value(value));
    else if (json_is_boolean(value))
        snprintf(text, size, "%s", json_is_true(value) ? "yes" : "no");
    else
        kb_copy_printable(text, size, json_is_string(value) ? json_string_value(value) : "none");
}

void kb_compare_contexts(kb_comparison *comparison, const json_t *old_context,
                         const json_t *new_context) {
    comparison->suites[KB_OLD] = kb_number_member(old_context, "suite_version");
    comparison->suites[KB_NEW] = kb_number_member(new_context, "suite_version");
    for (size_t i = 0; i < FACT_COUNT; i++) {
        kb_difference found = {.key = facts[i].key, .of_machine = facts[i].of_machine};
        size_t size = sizeof found.values[0];
        describe_value(json_object_get(old_context, found.key), found.values[KB_OLD], size);
        describe_value(json_object_get(new_context, found.key), found.values[KB_NEW], size);
        if (strcmp(found.values[KB_OLD], found.values[KB_NEW]) != 0)
            comparison->differences[comparison->difference_count++] = found;
    }
}

void kb_check_same_work(const kb_comparison *comparison, kb_compared_row *row) {
    if (!kb_suites_differ(comparison))
        return;
    double before = row->sides[KB_OLD].items, after = row->sides[KB_NEW].items;
    if (!kb_row_has_checksums(row))
        row->not_compared = "no checksum shows that the work is the same";
    else if (before > 0 && after > 0 && before != after)
        row->not_compared = "its count of items changed";
    else if (kb_checksum_changed(row))
        row->not_compared = "its checksum changed";
}

bool kb_check_compared_rows(const kb_comparison *comparison, kb_error *error) {
    kb_tally tally = kb_tally_rows(comparison);
    if (tally.compared + tally.wrong[KB_OLD] + tally.wrong[KB_NEW] > 0 || tally.not_compared == 0)
        return true;
    const kb_compared_row *row = comparison->rows;
    while (!row->not_compared)
        row++;
    return kb_fail(error,
                   "%s: suite_version is %g, that of %s is %g, and no case does the same work in "
                   "both, such as %s: %s",
                   comparison->paths[KB_NEW], comparison->suites[KB_NEW], comparison->paths[KB_OLD],
                   comparison->suites[KB_OLD], row->name, row->not_compared);
}

bool kb_check_common_rows(const kb_comparison *comparison, const kb_options *options,
                          kb_error *error) {
    const kb_compared_row *rows = comparison->rows;
    for (uint32_t i = 0; i < comparison->row_count; i++)
        if (rows[i].sides[KB_OLD].present && rows[i].sides[KB_NEW].present)
            return true;
    const char *const *paths = comparison->paths;
    if (comparison->row_count == 0)
        return kb_fail(error, "--filter: \"%s\" matches no workload of %s or %s",
                       options->filter ? options->filter : "", paths[KB_OLD], paths[KB_NEW]);
    return kb_fail(error, "%s and %s have no case in common: %s is missing from %s", paths[KB_OLD],
                   paths[KB_NEW], rows->name, paths[rows->sides[KB_OLD].present ? KB_NEW : KB_OLD]);
}

bool kb_row_has_change(const kb_compared_row *row) {
    return row->sides[KB_OLD].count > 0 && row->sides[KB_NEW].count > 0;
}

bool kb_row_has_checksums(const kb_compared_row *row) {
    return row->sides[KB_OLD].checksum[0] && row->sides[KB_NEW].checksum[0];
}

bool kb_checksum_changed(const kb_compared_row *row) {
    const char *before = row->sides[KB_OLD].checksum, *after = row->sides[KB_NEW].checksum;
    return kb_row_has_checksums(row) && strcmp(before, after) != 0;
}

kb_tally kb_tally_rows(const kb_comparison *comparison) {
    kb_tally tally = {0};
    double log_sum = 0;
    for (uint32_t i = 0; i < comparison->row_count; i++) {
        const kb_compared_row *row = &comparison->rows[i];
        tally.verdicts[row->verdict] += kb_row_has_change(row);
        tally.compared += kb_row_has_change(row);
        tally.not_compared += row->not_compared != NULL;
        if (kb_row_has_change(row))
            log_sum += log(row->sides[KB_NEW].seconds / row->sides[KB_OLD].seconds);
        tally.changed_checksums += kb_checksum_changed(row) && !row->not_compared;
        tally.uncompared_checksums += kb_row_has_change(row) && !kb_row_has_checksums(row);
        for (int side = 0; side < KB_SIDES; side++) {
            tally.wrong[side] += row->sides[side].fault[0] != '\0';
            tally.missing[side] += !row->sides[side].present;
        }
    }
    tally.mean_change = tally.compared > 0 ? expm1(log_sum / tally.compared) : 0;
    return tally;
}

static const char *verdict_name(kb_verdict verdict) {
    const char *const names[] = {[KB_CANNOT_TELL] = "can't tell",
                                 [KB_SAME] = "same",
                                 [KB_FASTER] = "faster",
                                 [KB_SLOWER] = "slower"};
    return names[verdict];
}

const char *kb_row_outcome(const kb_compared_row *row) {
    if (kb_row_has_change(row))
        return verdict_name(row->verdict);
    if (row->not_compared)
        return "not compared";
    if (row->sides[KB_NEW].fault[0])
        return "wrong in new";
    if (row->sides[KB_OLD].fault[0])
        return "wrong in old";
    return row->sides[KB_OLD].present ? "missing in new" : "missing in old";
}

double kb_confidence_of(const kb_comparison *comparison) {
    return comparison->of_programs ? KB_PROGRAM_CONFIDENCE : KB_FILE_CONFIDENCE;
}
