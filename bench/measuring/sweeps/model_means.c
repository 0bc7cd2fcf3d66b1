// What the modelled speed-ups of the scored cases come to, for each count of cores and each ISA.
#include "common/grid.h"
#include "common/members.h"
#include "common/text.h"
#include "measuring/sweeps/model.h"

#include <math.h>

static bool is_scored(const kb_sweep_run *sweep, const kb_point *point) {
    const kb_case *c = kb_case_of(sweep, point);
    return kb_is_modelled(point) && !c->result->key.mesh &&
           c->result->key.size == c->subject.workload->parallel_size;
}

static bool go_together(const kb_point *a, const kb_point *b) {
    return json_equal(json_object_get(a->row, "modelled_cores"),
                      json_object_get(b->row, "modelled_cores")) &&
           json_equal(json_object_get(a->row, "isa"), json_object_get(b->row, "isa"));
}

// NaN where the row has none, as after a wrong result.
static double log_of(const kb_point *point, const char *key) {
    const json_t *value = json_object_get(point->row, key);
    return value ? log(json_number_value(value)) : NAN;
}

static json_t *mean_from(const kb_sweep_run *sweep, const kb_point *first) {
    const kb_point *least = first;
    double modelled = 0, measured = 0;
    int cases = 0;
    for (const kb_point *p = first; p < sweep->points.at + sweep->points.count; p++) {
        if (!is_scored(sweep, p) || !go_together(first, p))
            continue;
        modelled += log_of(p, "modelled_speedup");
        measured += log_of(p, "measured_speedup");
        cases++;
        if (log_of(p, "modelled_speedup") < log_of(least, "modelled_speedup"))
            least = p;
    }
    const bool whole = !isnan(modelled);
    return json_pack("{sO sO si so* so* sO* sO*}",                                    //
                     "modelled_cores", json_object_get(first->row, "modelled_cores"), //
                     "isa", json_object_get(first->row, "isa"), "cases", cases,       //
                     "modelled_speedup", kb_figure_json(exp(modelled / cases)),       //
                     "measured_speedup", kb_figure_json(exp(measured / cases)),       //
                     "least_speedup",
                     whole ? json_object_get(least->row, "modelled_speedup") : NULL, //
                     "least_workload", whole ? json_object_get(least->row, "workload") : NULL);
}

json_t *kb_model_means(const kb_sweep_run *sweep) {
    json_t *means = json_array();
    for (const kb_point *p = sweep->points.at; p < sweep->points.at + sweep->points.count; p++) {
        bool is_first = is_scored(sweep, p);
        for (const kb_point *earlier = sweep->points.at; is_first && earlier < p; earlier++)
            is_first = !is_scored(sweep, earlier) || !go_together(earlier, p);
        if (is_first)
            means = kb_append(means, mean_from(sweep, p));
    }
    return means;
}

static void set_gain(kb_row *row, int column, const json_t *gain) {
    if (gain)
        kb_set_sweep_cell(row, column, KB_CELL_GAIN, gain);
}

static bool fill_row(const void *context, uint32_t index, kb_row *row) {
    const json_t *mean = json_array_get(context, index);
    kb_set_sweep_cell(row, 0, KB_CELL_COUNT, json_object_get(mean, "modelled_cores"));
    kb_set_sweep_cell(row, 1, KB_CELL_TEXT, json_object_get(mean, "isa"));
    kb_set_sweep_cell(row, 2, KB_CELL_COUNT, json_object_get(mean, "cases"));
    set_gain(row, 3, json_object_get(mean, "modelled_speedup"));
    set_gain(row, 4, json_object_get(mean, "measured_speedup"));
    set_gain(row, 5, json_object_get(mean, "least_speedup"));
    if (json_object_get(mean, "least_workload"))
        kb_set_sweep_cell(row, 6, KB_CELL_TEXT, json_object_get(mean, "least_workload"));
    return true;
}

void kb_print_model_means(const kb_sweep_run *sweep, const json_t *means, FILE *stream) {
    static const kb_column columns[] = {
        {{"ideal", "cores"}, false},       {{NULL, "ISA"}, true},
        {{NULL, "cases"}, false},          {{"modelled", "speed-up"}, false},
        {{"measured", "speed-up"}, false}, {{"least", "modelled"}, false},
        {{NULL, "that of"}, true},
    };
    if (json_array_size(means) == 0)
        return;
    uint32_t scored = 0;
    for (uint32_t i = 0; i < sweep->plan.suite->workload_count; i++)
        scored += sweep->plan.suite->workloads[i]->parallel_size > 0;
    fprintf(stream, "\nGeometric means, over those of the %u scored all-thread cases that ran\n",
            scored);
    kb_print_grid(columns, sizeof columns / sizeof *columns, fill_row, means,
                  (uint32_t)json_array_size(means), stream);
}
