// The scores of two result files, side by side.
#include "measuring/comparing/comparison.h"

#include <math.h>

static kb_file_score read_score(const json_t *score) {
    return (kb_file_score){kb_number_member(score, "value"), kb_number_member(score, "low"),
                           kb_number_member(score, "high")};
}

static void add_score(kb_comparison *comparison, const char *name, const json_t *before,
                      const json_t *after) {
    kb_compared_score score = {.sides = {read_score(before), read_score(after)}};
    snprintf(score.name, sizeof score.name, "%s", name);
    if (comparison->score_count < KB_MAX_COMPARED_SCORES &&
        isnormal(score.sides[KB_NEW].value / score.sides[KB_OLD].value))
        comparison->scores[comparison->score_count++] = score;
}

static const json_t *score_on(const json_t *scores, double threads) {
    const json_t *list = json_object_get(scores, "by_threads");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (kb_number_member(json_array_get(list, i), "threads") == threads)
            return json_array_get(list, i);
    return NULL;
}

static void add_scores(kb_comparison *comparison, const json_t *before, const json_t *after) {
    add_score(comparison, "one thread", json_object_get(before, "one_thread"),
              json_object_get(after, "one_thread"));
    const json_t *all[] = {json_object_get(before, "all_threads"),
                           json_object_get(after, "all_threads")};
    const json_t *list = json_object_get(before, "by_threads");
    for (size_t i = 0; i < json_array_size(list); i++) {
        double threads = kb_number_member(json_array_get(list, i), "threads");
        char name[sizeof comparison->scores->name];
        snprintf(name, sizeof name, "%g threads", threads);
        bool is_all = threads == kb_number_member(all[KB_OLD], "threads") &&
                      threads == kb_number_member(all[KB_NEW], "threads");
        if (threads > 1 && !is_all)
            add_score(comparison, name, json_array_get(list, i), score_on(after, threads));
    }
    add_score(comparison, "all threads", all[KB_OLD], all[KB_NEW]);
}

void kb_compare_scores(kb_comparison *comparison, const json_t *old_root, const json_t *new_root) {
    const json_t *before = json_object_get(old_root, "scores");
    const json_t *after = json_object_get(new_root, "scores");
    if (!before && !after)
        return;
    const char *reason = NULL;
    if (kb_suites_differ(comparison))
        reason = "they come from different suites";
    else if (!before || !after)
        reason = before ? "the new file has none" : "the old file has none";
    else if (!json_equal(json_object_get(before, "reference"), json_object_get(after, "reference")))
        reason = "they are relative to different machines";
    else
        add_scores(comparison, before, after);
    if (!reason && comparison->score_count == 0)
        reason = "the files have none for the same threads";
    comparison->scores_absent = reason;
}
