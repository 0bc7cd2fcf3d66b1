// sweep isa: what each instruction set gains.
#include "measuring/sweeps/sweep.h"
#include "simd/dispatch.h"

static const kb_sweep_column columns[] = {
    {"isa", KB_CELL_TEXT, {NULL, "ISA"}},
    {"lanes", KB_CELL_COUNT, {NULL, "lanes"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"speedup", KB_CELL_GAIN, {NULL, "gain"}},
    {"per_lane", KB_CELL_PERCENT, {"gain for", "each lane"}},
    {0},
};

static bool takes(const kb_workload *workload) {
    return workload->has_kernels;
}

static void plan(kb_sweep_run *sweep, kb_held held) {
    kb_list isas = kb_swept_isas(sweep);
    kb_begin_table(sweep, columns, NULL, held);
    for (uint32_t i = 0; i < isas.count; i++) {
        held.isa = isas.values[i];
        kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
    }
}

static uint32_t lanes_of(const kb_sweep_run *sweep, const kb_point *point) {
    return kb_isa_lanes(kb_case_of(sweep, point)->result->isa_used);
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    const kb_point *first = &sweep->points.at[point->first];
    double speedup = kb_rate_of(sweep, point) / kb_rate_of(sweep, first);
    kb_set_member(sweep, point->row, "lanes", json_integer(lanes_of(sweep, point)));
    kb_set_figure(sweep, point->row, "speedup", speedup);
    kb_set_figure(sweep, point->row, "per_lane",
                  speedup * lanes_of(sweep, first) / lanes_of(sweep, point));
}

const kb_axis kb_isa_axis = {
    .name = "isa",
    .varies = KB_OPTION_ISA,
    .default_filter = "^(springs|overlap|beams|contacts)[.]",
    .takes = takes,
    .needs = "a workload with SIMD kernels",
    .default_size = KB_QUICK_SIZE,
    .plan = plan,
    .conclude = conclude,
    .legend =
        "Gains are over each table's first row. A gain of 100% for each lane means that twice "
        "the lanes\ngive twice the rate.\n",
};
