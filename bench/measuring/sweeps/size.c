// sweep size: the rate as the working set outgrows each cache.
#include "measuring/sweeps/streaming.h"
#include "measuring/sweeps/sweep.h"

#include <math.h>

#define SMALLEST_SIZE 128U
#define SIZE_STEP 4U

static const kb_sweep_column columns[] = {
    {"size", KB_CELL_COUNT, {NULL, "size"}},
    {"working_set_bytes", KB_CELL_BYTES, {"working", "set"}},
    {"fits_in", KB_CELL_TEXT, {NULL, "fits in"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"seconds_per_item", KB_CELL_SECONDS, {"time", "for one"}},
    {"share_of_best", KB_CELL_PERCENT, {"of the", "best"}},
    {0},
};

// Up to the first size that is well beyond the last cache.
static kb_list default_sizes(const kb_sweep_run *sweep, kb_held held) {
    kb_levels levels = kb_find_levels(sweep->machine, kb_threads_meant(sweep, held.threads));
    const kb_streaming_cost *cost = kb_find_streaming_cost(held.workload);
    uint64_t bytes_per_size = cost ? cost->bytes_per_size : held.workload->bytes_per_size;
    uint64_t enough = kb_bytes_inside(&levels, levels.count) / 2;
    kb_list sizes = {{SMALLEST_SIZE}, 1};
    for (uint32_t size = SMALLEST_SIZE;
         size * bytes_per_size < enough && kb_size_is_modest(held.workload, size * SIZE_STEP);) {
        size *= SIZE_STEP;
        kb_list_add(&sizes, size);
    }
    return sizes;
}

static void plan(kb_sweep_run *sweep, kb_held held) {
    kb_list sizes =
        sweep->options->sizes.count ? sweep->options->sizes : default_sizes(sweep, held);
    kb_begin_table(sweep, columns, NULL, held);
    for (uint32_t i = 0; i < sizes.count; i++) {
        held.size = sizes.values[i];
        kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
    }
}

// 0 when it is not known.
static uint64_t working_set(const kb_case *c) {
    const kb_streaming_cost *cost = kb_find_streaming_cost(c->subject.workload);
    if (cost)
        return (uint64_t)c->result->key.size * cost->bytes_per_size;
    return (uint64_t)kb_counter_median(c->result, KB_WORKING_SET_COUNTER);
}

static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    double rate = kb_rate_of(sweep, point), best = rate;
    for (uint32_t i = point->first;
         i < sweep->points.count && sweep->points.at[i].first == point->first; i++)
        best = fmax(best, kb_rate_of(sweep, &sweep->points.at[i]));
    uint64_t bytes = working_set(kb_case_of(sweep, point));
    if (bytes > 0)
        kb_set_working_set(sweep, point, bytes);
    kb_set_figure(sweep, point->row, "seconds_per_item", 1 / rate);
    kb_set_figure(sweep, point->row, "share_of_best", rate / best);
}

const kb_axis kb_size_axis = {
    .name = "size",
    .varies = KB_OPTION_SIZE,
    .default_filter = KB_ONE_OF_EACH_FAMILY,
    .needs = "a workload",
    .plan = plan,
    .conclude = conclude,
    .legend = "For springs, the working set is the bytes that a step reads. For the others it is "
              "all that the\nworkload holds, and a search touches only part of that.\n",
};
