#include "programs/peers/means.h"

#include "common/grid.h"
#include "programs/peers/ratios.h"

#include <math.h>
#include <string.h>

// Each is a column of ratios. A ratio above 1 is always in our favour.
typedef struct measure {
    const char *heading[2];
    const char *workload, *engine;
    bool is_build; // the peer's build time over ours, in place of our rate over the peer's
} measure;

static const measure measures[] = {
    {{"from", "surfaces"}, "beams.level", "embree", false},
    {{"any", "hit"}, "beams.sight", "embree", false},
    {{"camera:", "1 ray"}, "beams.camera", "embree", false},
    {{"camera:", "packets"}, "beams.camera", "packets", false},
    {{"one ray", "a call"}, "beams.single", "embree", false},
    {{"with", "bounces"}, "beams.mesh", "embree", false},
    {{NULL, "build"}, "beams.level", "embree", true},
};

enum {
    MEASURE_COUNT = sizeof measures / sizeof *measures,
    MESH = 0,
    TRIANGLES,
    FIRST_RATIO,
    COLUMN_COUNT = FIRST_RATIO + MEASURE_COUNT,
    MEAN_ROWS = 3,
};

typedef struct mesh_table {
    const kb_results *results;
    kb_case_key meshes[KB_MAX_LIST]; // one of our own cases on each mesh
    uint32_t count;
} mesh_table;

// All NaN when an engine has no figure.
static kb_ratio find_ratio(const mesh_table *table, uint32_t mesh, const measure *column) {
    kb_case_key key = table->meshes[mesh];
    key.workload = column->workload;
    const kb_result *ours = kb_find_result(table->results, &key);
    key.engine = column->engine;
    const kb_result *theirs = kb_find_result(table->results, &key);
    if (!ours || !theirs || kb_is_wrong(ours) || kb_is_wrong(theirs))
        return (kb_ratio){NAN, NAN, NAN};
    const char *counter = column->is_build ? KB_BUILD_COUNTER : KB_RATIO_COUNTER;
    double ratios[KB_MAX_ROUNDS];
    for (uint32_t round = 0; round < theirs->samples.count; round++) {
        ratios[round] = kb_sample_value(theirs, round, kb_find_counter(theirs, counter));
        if (column->is_build)
            ratios[round] /= kb_sample_value(ours, round, kb_find_counter(ours, counter));
    }
    return kb_summarise_ratios(ratios, theirs->samples.count);
}

// The geometric means of the meshes' medians, of their lowest runs, and of their highest.
static kb_ratio find_means(const mesh_table *table, const measure *column) {
    kb_ratio means = {1, 1, 1};
    double exponent = 1.0 / table->count;
    for (uint32_t mesh = 0; mesh < table->count; mesh++) {
        kb_ratio ratio = find_ratio(table, mesh, column);
        means.median *= pow(ratio.median, exponent);
        means.least *= pow(ratio.least, exponent);
        means.most *= pow(ratio.most, exponent);
    }
    return means;
}

static bool fill_row(const void *context, uint32_t index, kb_row *row) {
    static const char *const mean_names[MEAN_ROWS] = {"geometric mean", "  of lowest runs",
                                                      "  of highest runs"};
    const mesh_table *table = context;
    bool is_mesh = index < table->count;
    uint32_t mean_row = is_mesh ? 0 : index - table->count;
    kb_set_cell(row, MESH, "%.22s", is_mesh ? table->meshes[index].mesh : mean_names[mean_row]);
    if (is_mesh)
        kb_set_cell(row, TRIANGLES, "%s", kb_count_text(table->meshes[index].size).text);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        kb_ratio ratio =
            is_mesh ? find_ratio(table, index, &measures[i]) : find_means(table, &measures[i]);
        const double shown[MEAN_ROWS] = {ratio.median, ratio.least, ratio.most};
        if (!isnan(ratio.median))
            kb_set_cell(row, FIRST_RATIO + i, "%s%s", kb_ratio_text(shown[mean_row]).text,
                        shown[mean_row] < 1 ? "*" : " ");
    }
    return true;
}

static void print_table(const kb_results *results, uint32_t threads, FILE *stream) {
    mesh_table table = {.results = results};
    uint32_t threads_used = 0;
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_case_key *key = &results->list.at[i]->key;
        if (key->threads == threads &&
            (table.count == 0 || strcmp(key->mesh, table.meshes[table.count - 1].mesh) != 0)) {
            table.meshes[table.count++] = *key;
            threads_used = results->list.at[i]->threads_used;
        }
    }
    kb_column columns[COLUMN_COUNT] = {{{NULL, "mesh"}, true}, {{NULL, "triangles"}, false}};
    for (int i = 0; i < MEASURE_COUNT; i++)
        columns[FIRST_RATIO + i] =
            (kb_column){{measures[i].heading[0], measures[i].heading[1]}, false};
    fprintf(stream,
            "\nOur speed over Embree's, on %u thread%s. Embree wins where there is a *.\n\n",
            threads_used, threads_used == 1 ? "" : "s");
    kb_print_grid(columns, COLUMN_COUNT, fill_row, &table, table.count + MEAN_ROWS, stream);
}

void kb_print_mesh_means(const kb_results *results, FILE *table) {
    kb_list threads = {0};
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_case_key *key = &results->list.at[i]->key;
        if (key->mesh && strcmp(key->engine, "embree") == 0)
            kb_list_add(&threads, key->threads);
    }
    for (uint32_t i = 0; i < threads.count; i++)
        print_table(results, threads.values[i], table);
}
