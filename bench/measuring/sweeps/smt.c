// sweep smt: what the cores gain from running more than one thread each.
#include "measuring/sweeps/sweep.h"

static const kb_sweep_column columns[] = {
    {"threads", KB_CELL_COUNT, {NULL, "threads"}},
    {"cores", KB_CELL_COUNT, {NULL, "cores"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"speedup", KB_CELL_GAIN, {NULL, "gain"}},
    {0},
};

static uint32_t count_allowed_cores(const kb_machine *machine) {
    uint32_t cores = 0;
    for (uint32_t i = 0; i < machine->allowed_count; i++)
        cores += machine->allowed[i].sibling == 0;
    return cores;
}

static const char *why_impossible(const kb_machine *machine) {
    if (machine->cores == machine->cpus)
        return "this machine shows one thread on each core";
    if (count_allowed_cores(machine) == machine->allowed_count)
        return "the affinity mask has only one thread of each core";
    if (machine->usable_threads < machine->allowed_count)
        return "the cgroup's quota would not let every thread run";
    return kb_can_pin() ? NULL : "this system cannot pin threads";
}

static void check_machine(kb_sweep_run *sweep) {
    const char *reason = why_impossible(sweep->machine);
    if (reason)
        sweep->failed = !kb_fail(sweep->error, "sweep smt: %s", reason);
}

// Pinning to cores gives each core one thread before any gets a second.
static void plan(kb_sweep_run *sweep, kb_held held) {
    uint32_t cores = count_allowed_cores(sweep->machine);
    const uint32_t counts[] = {cores, sweep->machine->allowed_count};
    kb_begin_table(sweep, columns, NULL, held);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        held.threads = counts[i];
        json_t *row = kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
        kb_set_member(sweep, row, "cores", json_integer(cores));
    }
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    kb_set_figure(sweep, point->row, "speedup",
                  kb_rate_of(sweep, point) / kb_rate_of(sweep, &sweep->points.at[point->first]));
}

const kb_axis kb_smt_axis = {
    .name = "smt",
    .varies = KB_OPTION_THREADS,
    .refuses = KB_OPTION_THREADS | KB_OPTION_PIN,
    .pins_to_cores = true,
    .default_filter = "^(springs.tether|overlap.pairs|beams.level|contacts.pile)$",
    .needs = "a workload",
    .default_size = 100000,
    .plan_first = check_machine,
    .plan = plan,
    .conclude = conclude,
    .legend =
        "The gain is that of every hardware thread over one thread on each of the same cores. "
        "It includes\nwhat the work loses by being shared among more threads.\n",
};
