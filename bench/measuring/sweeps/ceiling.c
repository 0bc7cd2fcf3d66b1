// sweep ceiling: the most arithmetic and reading that this CPU can do, and how near to that the
// streaming kernels come with their data at each level.
#include "measuring/sweeps/ceilings/ceilings.h"
#include "measuring/sweeps/streaming.h"
#include "measuring/sweeps/sweep.h"

#include <math.h>

#define BLOCKS_PER_THREAD 16U

static const kb_sweep_column arithmetic_columns[] = {
    {"isa", KB_CELL_TEXT, {NULL, "ISA"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {0},
};

static const kb_sweep_column bandwidth_columns[] = {
    {"isa", KB_CELL_TEXT, {NULL, "ISA"}},
    {"working_set_bytes", KB_CELL_BYTES, {"working", "set"}},
    {"fits_in", KB_CELL_TEXT, {NULL, "fits in"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {0},
};

static const kb_sweep_column kernel_columns[] = {
    {"size", KB_CELL_COUNT, {NULL, "size"}},
    {"working_set_bytes", KB_CELL_BYTES, {"working", "set"}},
    {"fits_in", KB_CELL_TEXT, {NULL, "fits in"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"arithmetic_share", KB_CELL_PERCENT, {"of multiply", "and add"}},
    {"root_divide_share", KB_CELL_PERCENT, {"of root", "and divide"}},
    {"bandwidth_share", KB_CELL_PERCENT, {"of", "reading"}},
    {0},
};

static void add_point(kb_sweep_run *sweep, const char *kind, kb_held at) {
    json_t *row = kb_add_point(sweep, &(kb_subject){.workload = at.workload}, at);
    kb_set_member(sweep, row, "kind", json_string(kind));
}

static void plan_arithmetic(kb_sweep_run *sweep, const kb_workload *workload, const char *title,
                            uint32_t threads) {
    kb_list isas = kb_swept_isas(sweep);
    uint32_t size = BLOCKS_PER_THREAD * kb_threads_meant(sweep, threads);
    kb_begin_table(sweep, arithmetic_columns, title, (kb_held){.threads = threads});
    for (uint32_t i = 0; i < isas.count; i++)
        add_point(sweep, "arithmetic", (kb_held){workload, size, isas.values[i], threads});
}

static void plan_bandwidth(kb_sweep_run *sweep, uint32_t threads) {
    kb_list isas = sweep->options->isas.count ? sweep->options->isas : (kb_list){{KB_ISA_BEST}, 1};
    kb_levels levels = kb_find_levels(sweep->machine, kb_threads_meant(sweep, threads));
    double most_kib = fmin(KB_MAX_ITEMS, (double)kb_available_memory() / 2048);
    kb_begin_table(sweep, bandwidth_columns, "Reading", (kb_held){.threads = threads});
    for (uint32_t i = 0; i < isas.count; i++) {
        for (uint32_t level = 0; level <= levels.count; level++) {
            double kib = fmin(ceil((double)kb_bytes_inside(&levels, level) / 1024), most_kib);
            add_point(sweep, "bandwidth",
                      (kb_held){&kb_read_ceiling, (uint32_t)kib, isas.values[i], threads});
        }
    }
}

static void plan_ceilings(kb_sweep_run *sweep) {
    kb_list threads = sweep->options->threads.count ? sweep->options->threads : (kb_list){{1}, 1};
    for (uint32_t i = 0; i < threads.count; i++) {
        plan_arithmetic(sweep, &kb_multiply_add_ceiling, "Multiplications and additions, not fused",
                        threads.values[i]);
        plan_arithmetic(sweep, &kb_root_divide_ceiling, "Square roots, each with a division",
                        threads.values[i]);
        plan_bandwidth(sweep, threads.values[i]);
    }
}

static bool takes(const kb_workload *workload) {
    return kb_find_streaming_cost(workload);
}

static kb_list size_for_each_level(const kb_sweep_run *sweep, kb_held held) {
    kb_levels levels = kb_find_levels(sweep->machine, kb_threads_meant(sweep, held.threads));
    kb_list sizes = {0};
    for (uint32_t level = 0; level <= levels.count; level++) {
        uint64_t size =
            kb_bytes_inside(&levels, level) / kb_find_streaming_cost(held.workload)->bytes_per_size;
        while (size > 1 && !kb_size_is_modest(held.workload, size))
            size = size * 3 / 4;
        kb_list_add(&sizes, size ? (uint32_t)size : 1);
    }
    return sizes;
}

static void plan_kernel(kb_sweep_run *sweep, kb_held held) {
    const kb_list *given = &sweep->options->sizes;
    kb_list sizes = given->count ? *given : size_for_each_level(sweep, held);
    kb_begin_table(sweep, kernel_columns, "share of the ceilings", held);
    for (uint32_t i = 0; i < sizes.count; i++) {
        held.size = sizes.values[i];
        add_point(sweep, "kernel", held);
    }
}

// The rate of a ceiling on the ISA and the threads of `kernel`, and for reading at its level too.
static double ceiling_for(const kb_sweep_run *sweep, const kb_point *kernel,
                          const kb_workload *workload) {
    const kb_result *wanted = kb_case_of(sweep, kernel)->result;
    for (const kb_point *point = sweep->points.at; point < kernel; point++) {
        const kb_case *c = kb_case_of(sweep, point);
        json_t *level = json_object_get(point->row, "fits_in");
        if (c->subject.workload == workload && c->result->isa_used == wanted->isa_used &&
            c->result->threads_used == wanted->threads_used &&
            (workload != &kb_read_ceiling ||
             json_equal(level, json_object_get(kernel->row, "fits_in"))))
            return kb_rate_of(sweep, point);
    }
    return NAN;
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    const kb_case *c = kb_case_of(sweep, point);
    uint64_t size = c->result->key.size;
    if (c->subject.workload == &kb_read_ceiling)
        kb_set_working_set(sweep, point, size * 1024);
    const kb_streaming_cost *cost = kb_find_streaming_cost(c->subject.workload);
    if (!cost)
        return;
    double rate = kb_rate_of(sweep, point);
    kb_set_working_set(sweep, point, size * cost->bytes_per_size);
    kb_set_figure(sweep, point->row, "arithmetic_share",
                  rate * cost->operations / ceiling_for(sweep, point, &kb_multiply_add_ceiling));
    kb_set_figure(sweep, point->row, "root_divide_share",
                  rate / ceiling_for(sweep, point, &kb_root_divide_ceiling));
    kb_set_figure(sweep, point->row, "bandwidth_share",
                  rate * kb_streamed_bytes(cost) / ceiling_for(sweep, point, &kb_read_ceiling));
}

const kb_axis kb_ceiling_axis = {
    .name = "ceiling",
    .varies = KB_OPTION_SIZE,
    .takes = takes,
    .needs = "a springs workload",
    .refuses = KB_OPTION_KERNEL,
    .plan_first = plan_ceilings,
    .plan = plan_kernel,
    .conclude = conclude,
    .legend = "A share is what the kernel does in a second, over what a loop of nothing else does. "
              "The largest\nshare of a row is the nearest limit. Reading is measured at the level "
              "that the row fits in.\n",
};
