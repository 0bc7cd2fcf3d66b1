#include "programs/peers/means.h"

#include "output/results/grid.h"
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

// Fills in one ratio for each round, and returns how many; 0 when an engine has no figure.
static uint32_t find_ratios(const mesh_table *table, uint32_t mesh, const measure *column,
                            double *ratios) {
    kb_case_key key = table->meshes[mesh];
    key.workload = column->workload;
    const kb_result *ours = kb_find_result(table->results, &key);
    key.engine = column->engine;
    const kb_result *theirs = kb_find_result(table->results, &key);
    if (!ours || !theirs || kb_is_wrong(ours) || kb_is_wrong(theirs))
        return 0;
    const char *counter = column->is_build ? KB_BUILD_COUNTER : KB_RATIO_COUNTER;
    for (uint32_t round = 0; round < theirs->samples.count; round++) {
        ratios[round] = kb_sample_value(theirs, round, kb_find_counter(theirs, counter));
        if (column->is_build)
            ratios[round] /= kb_sample_value(ours, round, kb_find_counter(ours, counter));
    }
    return theirs->samples.count;
}

// The geometric mean over the meshes is taken in each round, so that it has a range too. It needs
// a figure for every mesh.
static uint32_t find_means(const mesh_table *table, const measure *column, double *means) {
    uint32_t rounds = 0;
    for (uint32_t mesh = 0; mesh < table->count; mesh++) {
        double ratios[KB_MAX_ROUNDS];
        rounds = find_ratios(table, mesh, column, ratios);
        if (rounds == 0)
            return 0;
        for (uint32_t round = 0; round < rounds; round++)
            means[round] = (mesh ? means[round] : 1) * pow(ratios[round], 1.0 / table->count);
    }
    return rounds;
}

static bool fill_row(const void *context, uint32_t index, kb_row *row) {
    static const char *const mean_names[MEAN_ROWS] = {"geometric mean", "  lowest run",
                                                      "  highest run"};
    const mesh_table *table = context;
    bool is_mesh = index < table->count;
    uint32_t mean_row = is_mesh ? 0 : index - table->count;
    kb_set_cell(row, MESH, "%.22s", is_mesh ? table->meshes[index].mesh : mean_names[mean_row]);
    if (is_mesh)
        kb_set_cell(row, TRIANGLES, "%s", kb_count_text(table->meshes[index].size).text);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        double values[KB_MAX_ROUNDS] = {0};
        uint32_t rounds = is_mesh ? find_ratios(table, index, &measures[i], values)
                                  : find_means(table, &measures[i], values);
        if (rounds == 0)
            continue;
        kb_ratio ratio = kb_summarise_ratios(values, rounds);
        const double shown[MEAN_ROWS] = {ratio.median, ratio.least, ratio.most};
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
