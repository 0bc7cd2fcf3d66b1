// sweep latency: how long a thread waits for memory, for another core, and for the pool.
#include "measuring/sweeps/latencies/latencies.h"
#include "measuring/sweeps/sweep.h"

#include <math.h>

#define SMALLEST_KIB 4U
#define LOOPS 200U

#define TIME_COLUMNS                                                                               \
    {"seconds_per_item", KB_CELL_SECONDS, {NULL, "time"}},                                         \
        {"spread", KB_CELL_PERCENT, {NULL, "spread"}}, {                                           \
        "cycles", KB_CELL_FIGURE, {                                                                \
            NULL, "cycles"                                                                         \
        }                                                                                          \
    }

static const kb_sweep_column memory_columns[] = {
    {"working_set_bytes", KB_CELL_BYTES, {"working", "set"}},
    {"fits_in", KB_CELL_TEXT, {NULL, "fits in"}},
    TIME_COLUMNS,
    {0},
};

static const kb_sweep_column core_columns[] = {
    {"from_cpu", KB_CELL_COUNT, {"from", "CPU"}},
    {"to_cpu", KB_CELL_COUNT, {"to", "CPU"}},
    {"on", KB_CELL_TEXT, {NULL, "on"}},
    TIME_COLUMNS,
    {0},
};

static const kb_sweep_column pool_columns[] = {
    {"threads", KB_CELL_COUNT, {NULL, "threads"}},
    TIME_COLUMNS,
    {0},
};

static json_t *add_point(kb_sweep_run *sweep, const char *kind, kb_subject subject, uint32_t size,
                         uint32_t threads) {
    json_t *row = kb_add_point(sweep, &subject, (kb_held){.size = size, .threads = threads});
    kb_set_member(sweep, row, "kind", json_string(kind));
    return row;
}

// The powers of two from `first`, and then `last` itself.
static kb_list doubling(uint32_t first, uint32_t last) {
    kb_list values = {0};
    for (uint32_t value = first; value < last; value *= 2)
        kb_list_add(&values, value);
    if (last >= first)
        kb_list_add(&values, last);
    return values;
}

static void plan_memory(kb_sweep_run *sweep) {
    kb_levels levels = kb_find_levels(sweep->machine, 1);
    double kib = exp2(ceil(log2((double)kb_bytes_inside(&levels, levels.count) / 1024)));
    while (kib > SMALLEST_KIB && !kb_size_is_modest(&kb_memory_latency, (uint64_t)kib))
        kib /= 2;
    const kb_list *given = &sweep->options->sizes;
    kb_list sizes = given->count ? *given : doubling(SMALLEST_KIB, (uint32_t)kib);
    kb_begin_table(sweep, memory_columns, "A load that needs the one before", (kb_held){0});
    for (uint32_t i = 0; i < sizes.count; i++)
        add_point(sweep, "memory", (kb_subject){.workload = &kb_memory_latency}, sizes.values[i],
                  1);
}

// The allowed CPUs are in the topology's order, so each doubling tends to cross one more boundary.
static void plan_cores(kb_sweep_run *sweep) {
    const kb_machine *machine = sweep->machine;
    if (machine->usable_threads < 2 || machine->allowed_count < 2 || !kb_can_pin()) {
        kb_note_absence(sweep,
                        "Core to core needs two usable CPUs, and threads that can be pinned.");
        return;
    }
    kb_list places = doubling(1, machine->allowed_count - 1);
    kb_begin_table(sweep, core_columns, "A write that another CPU waits for", (kb_held){0});
    for (uint32_t i = 0; i < places.count; i++) {
        const kb_cpu *from = machine->allowed, *to = &machine->allowed[places.values[i]];
        json_t *row =
            add_point(sweep, "cores", kb_core_latency_subject(machine), places.values[i], 1);
        kb_set_member(sweep, row, "from_cpu", json_integer(from->number));
        kb_set_member(sweep, row, "to_cpu", json_integer(to->number));
        kb_set_member(sweep, row, "on",
                      json_string(from->core == to->core ? "the same core" : "another core"));
    }
}

static void plan_pool(kb_sweep_run *sweep) {
    const kb_list *given = &sweep->options->threads;
    kb_list counts = given->count ? *given : doubling(2, kb_threads_meant(sweep, KB_ALL_THREADS));
    if (counts.count == 0)
        kb_note_absence(sweep, "Fork and join needs two usable CPUs.");
    kb_begin_table(sweep, pool_columns, "Fork and join of an empty parallel loop", (kb_held){0});
    for (uint32_t i = 0; i < counts.count; i++)
        add_point(sweep, "fork_join", (kb_subject){.workload = &kb_fork_join_latency}, LOOPS,
                  counts.values[i]);
}

static void plan(kb_sweep_run *sweep) {
    plan_memory(sweep);
    plan_cores(sweep);
    plan_pool(sweep);
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    const kb_case *c = kb_case_of(sweep, point);
    double seconds = 1 / kb_rate_of(sweep, point);
    kb_set_figure(sweep, point->row, "seconds_per_item", seconds);
    kb_set_figure(sweep, point->row, "cycles",
                  seconds * kb_counter_median(c->result, KB_CLOCK_COUNTER));
    if (c->subject.workload == &kb_memory_latency)
        kb_set_working_set(sweep, point, (uint64_t)c->result->key.size * 1024);
}

const kb_axis kb_latency_axis = {
    .name = "latency",
    .varies = KB_OPTION_THREADS,
    .refuses = KB_OPTION_FILTER | KB_OPTION_KERNEL | KB_OPTION_ISA | KB_OPTION_MESH,
    .plan_first = plan,
    .conclude = conclude,
    .legend =
        "Cycles are those of the measured clock. A load's time includes its misses in the TLB. "
        "A write's is\none way. In the parallel loop every worker is awake, and takes one "
        "range.\n",
};
