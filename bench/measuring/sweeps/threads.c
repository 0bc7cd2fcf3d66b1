// sweep threads: strong scaling holds the work, and weak scaling the work for each thread.
#include "common/text.h"
#include "measuring/sweeps/model.h"

#include <string.h>

#define DEFAULT_SIZE_PER_THREAD 10000U
#define EVERY_COUNT_UP_TO 4U

static const kb_sweep_column columns[] = {
    {"threads", KB_CELL_COUNT, {NULL, "threads"}},
    {"size", KB_CELL_COUNT, {NULL, "size"}},
    {"items_per_second", KB_CELL_RATE, {0}},
    {"speedup", KB_CELL_GAIN, {NULL, "speed-up"}},
    {"efficiency", KB_CELL_PERCENT, {NULL, "efficiency"}},
    {"serial_fraction", KB_CELL_PERCENT, {"serial", "fraction"}},
    {0},
};

// Always from 1, which the others are measured against. The defaults include the number of cores,
// past which threads share them.
static kb_list thread_counts(const kb_sweep_run *sweep) {
    const kb_list *given = &sweep->options->threads;
    kb_list counts = {{1}, 1};
    for (uint32_t i = 0; i < given->count; i++)
        kb_list_add(&counts, kb_threads_meant(sweep, given->values[i]));
    uint32_t all = kb_threads_meant(sweep, KB_ALL_THREADS);
    for (uint32_t n = 2; !given->count && n <= all; n++)
        if (n <= EVERY_COUNT_UP_TO || (n & (n - 1)) == 0 || n == sweep->machine->cores || n == all)
            kb_list_add(&counts, n);
    return counts;
}

// Beams and queries come in batches of a fixed length, so a larger size is hardly more work.
static bool work_grows_with_size(const kb_workload *workload) {
    return strcmp(workload->unit, "rays") != 0 && strcmp(workload->unit, "queries") != 0;
}

static void plan_strong(kb_sweep_run *sweep, kb_held held, const kb_list *counts) {
    kb_begin_table(sweep, columns, "strong scaling", held);
    for (uint32_t i = 0; i < counts->count; i++) {
        held.threads = counts->values[i];
        json_t *row = kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
        kb_set_member(sweep, row, "scaling", json_string("strong"));
    }
}

static void plan_weak(kb_sweep_run *sweep, kb_held held, const kb_list *counts) {
    bool asked = sweep->options->sizes.count > 0;
    uint32_t each =
        asked || held.size < DEFAULT_SIZE_PER_THREAD ? held.size : DEFAULT_SIZE_PER_THREAD;
    held.size = 0;
    kb_begin_table(sweep, columns, "weak scaling", held);
    for (uint32_t i = 0; i < counts->count && !sweep->failed; i++) {
        uint64_t size = (uint64_t)each * counts->values[i];
        if (!asked && i > 0 && !kb_size_is_modest(held.workload, size))
            continue;
        if (size > KB_MAX_ITEMS)
            sweep->failed = !kb_fail(
                sweep->error,
                "--size: weak scaling takes %s for each of %u threads, which is over %s",
                kb_count_text(each).text, counts->values[i], kb_count_text(KB_MAX_ITEMS).text);
        held.size = (uint32_t)size;
        held.threads = counts->values[i];
        json_t *row = kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
        kb_set_member(sweep, row, "scaling", json_string("weak"));
        kb_set_member(sweep, row, "size_per_thread", json_integer(each));
    }
}

static void plan(kb_sweep_run *sweep, kb_held held) {
    kb_list counts = thread_counts(sweep);
    plan_strong(sweep, held, &counts);
    if (work_grows_with_size(held.workload) && !sweep->options->model.count &&
        !kb_has_fixed_size(sweep))
        plan_weak(sweep, held, &counts);
    if (sweep->options->model.count)
        kb_plan_model(sweep, held, &counts);
}

// The serial fraction is Amdahl's law solved for it (Karp and Flatt), or Gustafson's.
static void conclude(kb_sweep_run *sweep, const kb_point *point) {
    if (kb_is_modelled(point)) {
        kb_conclude_model(sweep, point);
        return;
    }
    double threads = kb_case_of(sweep, point)->result->key.threads;
    double speedup = kb_rate_of(sweep, point) / kb_rate_of(sweep, &sweep->points.at[point->first]);
    bool weak = json_object_get(point->row, "size_per_thread");
    kb_set_figure(sweep, point->row, "speedup", speedup);
    kb_set_figure(sweep, point->row, "efficiency", speedup / threads);
    if (threads > 1)
        kb_set_figure(sweep, point->row, "serial_fraction",
                      (weak ? threads - speedup : threads / speedup - 1) / (threads - 1));
}

const kb_axis kb_threads_axis = {
    .name = "threads",
    .varies = KB_OPTION_THREADS,
    .default_filter = KB_ONE_OF_EACH_FAMILY,
    .needs = "a workload",
    .default_size = 100000,
    .plan = plan,
    .conclude = conclude,
    .legend = "Strong scaling shares a fixed size among the threads; weak scaling gives each the "
              "same size.\nEfficiency is the speed-up for each thread. The serial fraction is the "
              "share of the work that\nwould explain the loss: if it rises with the threads, they "
              "compete for cores, caches or memory.\n",
};
