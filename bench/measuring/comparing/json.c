#include "measuring/comparing/formats.h"

#include "common/members.h"

static json_t *real_if(bool known, double value) {
    return known ? json_real(value) : json_null();
}

static json_t *figure_json(const kb_figure *figure) {
    if (!figure->present)
        return json_null();
    return json_pack("{so si ss? ss?}",                                               //
                     "seconds_per_item", real_if(figure->count > 0, figure->seconds), //
                     "samples", figure->count,                                        //
                     "checksum", figure->checksum[0] ? figure->checksum : NULL,       //
                     "wrong", figure->fault[0] ? figure->fault : NULL);
}

static json_t *row_json(const kb_compared_row *row) {
    const kb_change *change = &row->change;
    json_t *changed =
        kb_row_has_checksums(row) ? json_boolean(kb_checksum_changed(row)) : json_null();
    return json_pack("{ss ss ss* so so so so so so}", "name", row->name,          //
                     "verdict", kb_row_outcome(row), "reason", row->not_compared, //
                     "change", real_if(kb_row_has_change(row), change->estimate), //
                     "low", real_if(change->bounded, change->low),                //
                     "high", real_if(change->bounded, change->high),              //
                     "checksum_changed", changed,                                 //
                     "old", figure_json(&row->sides[KB_OLD]),                     //
                     "new", figure_json(&row->sides[KB_NEW]));
}

static json_t *score_json(const kb_file_score *score) {
    return json_pack("{sf so so}", "value", score->value,        //
                     "low", real_if(score->low > 0, score->low), //
                     "high", real_if(score->high > 0, score->high));
}

static json_t *overview_json(const kb_comparison *comparison) {
    json_t *scores = json_array();
    for (uint32_t i = 0; i < comparison->score_count; i++) {
        const kb_file_score *sides = comparison->scores[i].sides;
        scores =
            kb_append(scores, json_pack("{ss sf so so}", "name", comparison->scores[i].name,   //
                                        "gain", sides[KB_NEW].value / sides[KB_OLD].value - 1, //
                                        "old", score_json(&sides[KB_OLD]),                     //
                                        "new", score_json(&sides[KB_NEW])));
    }
    kb_tally tally = kb_tally_rows(comparison);
    return json_pack("{sb so ss* s{so si}}", "same_suite", !kb_suites_differ(comparison), //
                     "scores", scores, "scores_absent", comparison->scores_absent,        //
                     "mean", "change", real_if(tally.compared > 0, tally.mean_change),    //
                     "cases", tally.compared);
}

json_t *kb_comparison_json(const kb_comparison *comparison) {
    json_t *rows = json_array(), *differences = json_array();
    for (uint32_t i = 0; i < comparison->row_count; i++)
        rows = kb_append(rows, row_json(&comparison->rows[i]));
    for (uint32_t i = 0; i < comparison->difference_count; i++) {
        const kb_difference *d = &comparison->differences[i];
        differences = kb_append(differences, json_pack("{ss sb ss ss}", "key", d->key, "of_machine",
                                                       d->of_machine, "old", d->values[KB_OLD],
                                                       "new", d->values[KB_NEW]));
    }
    json_t *head = json_pack("{so? so? sf sf so}",                          //
                             "old", json_string(comparison->paths[KB_OLD]), //
                             "new", json_string(comparison->paths[KB_NEW]), //
                             "threshold", comparison->threshold,            //
                             "confidence", kb_confidence_of(comparison),    //
                             "differences", differences);
    return kb_extend(kb_extend(head, overview_json(comparison)), json_pack("{so}", "rows", rows));
}
