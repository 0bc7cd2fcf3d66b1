#include "measuring/sweeps/model.h"

#include "common/clock.h"
#include "measuring/sweeps/fork_join.h"
#include "measuring/sweeps/job_log.h"
#include "measuring/timing/iteration.h"

#include <math.h>
#include <stdlib.h>

// Few cores that share a cache fork and join faster than many can.
#define LEAST_FORK_JOIN_SECONDS 1.5e-6
// A worker that has just woken may share the caller's CPU for a part of this.
#define FORK_JOIN_SAMPLING_SECONDS 0.5
#define LEAST_ROUNDS 3 // the first is cold, and an interrupt shows only beside a run without it
#define ROW_SECONDS 1.0
#define QUICK_ROW_SECONDS 0.1

static const kb_sweep_column columns[] = {
    {"modelled_cores", KB_CELL_COUNT, {"ideal", "cores"}},
    {"modelled_speedup", KB_CELL_GAIN, {"modelled", "speed-up"}},
    {"measured_speedup", KB_CELL_GAIN, {"measured", "speed-up"}},
    {"serial_share", KB_CELL_PERCENT, {"serial", "share"}},
    {"barriers", KB_CELL_COUNT, {"barriers", "a part"}},
    {"jobs_per_loop", KB_CELL_COUNT, {"jobs", "a loop"}},
    {"fork_join_seconds", KB_CELL_SECONDS, {"fork", "and join"}},
    {0},
};

const char kb_model_legend[] =
    "A modelled speed-up is not a measurement. Each job was timed on one thread and placed on "
    "ideal\n"
    "cores, which share no cache, memory or power, so a real machine is likely to reach less. The\n"
    "serial share is the work done while all other cores are idle. A part is one timed call, such\n"
    "as a frame, and each of its loops ends in a barrier, which is charged one fork and join.\n";

static void add_row(kb_sweep_run *sweep, kb_held held, uint32_t cores) {
    held.threads = 1;
    json_t *row = kb_add_point(sweep, &(kb_subject){.workload = held.workload}, held);
    kb_set_member(sweep, row, "scaling", json_string("modelled"));
    kb_set_member(sweep, row, "modelled_cores", json_integer(cores));
}

static bool has(const kb_list *list, uint32_t value) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->values[i] == value)
            return true;
    return false;
}

void kb_plan_model(kb_sweep_run *sweep, kb_held held, const kb_list *measured) {
    kb_begin_table(sweep, columns, "modelled scaling", held);
    uint32_t all = kb_threads_meant(sweep, KB_ALL_THREADS);
    for (uint32_t cores = 2; cores <= KB_MAX_THREADS; cores++)
        if (has(&sweep->options->model, cores) || (cores <= all && has(measured, cores)))
            add_row(sweep, held, cores);
}

static uint32_t cores_of(const kb_point *point) {
    return (uint32_t)json_integer_value(json_object_get(point->row, "modelled_cores"));
}

bool kb_is_modelled(const kb_point *point) {
    return cores_of(point) > 0;
}

// Measured on the largest pool whose threads can all run at once. As for the jobs, the least
// time counts.
static double fork_join_seconds(const kb_sweep_run *sweep, const kb_fixture *fixture) {
    uint32_t threads = kb_min_u32(kb_threads_meant(sweep, KB_ALL_THREADS), KB_MAX_THREADS);
    while (threads > 1 && !fixture->pools[threads])
        threads--;
    kb_scheduler scheduler = kb_pool_scheduler(fixture->pools[threads]);
    if (threads < 2)
        return LEAST_FORK_JOIN_SECONDS;
    double least = INFINITY, until = kb_wall_seconds() + FORK_JOIN_SAMPLING_SECONDS;
    while (least > LEAST_FORK_JOIN_SECONDS && kb_wall_seconds() < until) {
        double start = kb_wall_seconds();
        kb_fork_and_join(&scheduler);
        least = fmin(least, kb_wall_seconds() - start);
    }
    return fmax(least, LEAST_FORK_JOIN_SECONDS);
}

// A world of the case, for one core or for many.
typedef struct side {
    kb_case *c;
    void *state;
    kb_job_log log;
    double fork_join_seconds;
    struct part {
        kb_least_times least;
        kb_placement placement;
    } * parts;
} side;

static kb_status run_part(void *context, uint32_t part) {
    side *s = context;
    kb_start_job_log(&s->log);
    kb_status status = s->c->subject.workload->run(s->state, part);
    kb_spread_interrupts(&s->log, &s->parts[part].least);
    return kb_place_jobs(&s->log, s->fork_join_seconds, &s->parts[part].placement)
               ? status
               : KB_OUT_OF_MEMORY;
}

static kb_status open_side(side *s, kb_fixture *fixture) {
    s->parts = calloc(s->c->subject.workload->parts, sizeof *s->parts);
    if (!s->parts)
        return KB_OUT_OF_MEMORY;
    kb_scheduler scheduler = s->log.cores > 1 ? kb_logging_scheduler(&s->log) : (kb_scheduler){0};
    return kb_create_watched_world(fixture, s->c, scheduler, (kb_observer){0}, &s->state);
}

static void close_side(side *s) {
    if (s->state)
        s->c->subject.workload->destroy(s->state);
    kb_free_job_log(&s->log);
    for (uint32_t part = 0; s->parts && part < s->c->subject.workload->parts; part++)
        KB_FREE_ARRAY(&kb_heap, s->parts[part].least.seconds);
    free(s->parts);
}

static kb_status iterate(side *s) {
    kb_workload_result output;
    KB_TRY(kb_workload_iterate_through(s->c->subject.workload, s->state, run_part, s, &output));
    kb_check_output(s->c, &output);
    return KB_OK;
}

// The sides take turns, so that both meet the machine in the same state.
static kb_status take_turns(side *one, side *many, const kb_options *options) {
    uint32_t rounds = options->repeat ? options->repeat : LEAST_ROUNDS;
    double seconds = options->given & KB_OPTION_QUICK ? QUICK_ROW_SECONDS : ROW_SECONDS;
    double until = options->repeat ? 0 : kb_wall_seconds() + seconds;
    for (uint32_t round = 0; round < rounds || kb_wall_seconds() < until; round++) {
        KB_TRY(iterate(one));
        KB_TRY(iterate(many));
    }
    return KB_OK;
}

static kb_placement sum_of_parts(const side *s) {
    kb_placement sum = {0};
    for (uint32_t part = 0; part < s->c->subject.workload->parts; part++) {
        sum.seconds += s->parts[part].placement.seconds;
        sum.work_seconds += s->parts[part].placement.work_seconds;
        sum.serial_seconds += s->parts[part].placement.serial_seconds;
        sum.loops += s->parts[part].placement.loops;
        sum.jobs += s->parts[part].placement.jobs;
    }
    return sum;
}

static void set_figures(kb_sweep_run *sweep, json_t *row, const side *one, const side *many) {
    kb_placement sum = sum_of_parts(many);
    double loops = (double)sum.loops;
    kb_set_figure(sweep, row, "modelled_speedup", sum_of_parts(one).seconds / sum.seconds);
    kb_set_figure(sweep, row, "serial_share", sum.serial_seconds / sum.work_seconds);
    kb_set_figure(sweep, row, "barriers", round(loops / many->c->subject.workload->parts));
    if (sum.loops)
        kb_set_figure(sweep, row, "jobs_per_loop", round((double)sum.jobs / loops));
    kb_set_figure(sweep, row, "fork_join_seconds", many->fork_join_seconds);
}

static bool measure_row(kb_sweep_run *sweep, kb_fixture *fixture, const kb_point *point,
                        double fork_join) {
    kb_case *c = &sweep->plan.cases.at[point->case_index];
    if (kb_is_wrong(c->result))
        return true;
    side one = {.c = c, .log = {.cores = 1, .clock = kb_wall_seconds}}, many = one;
    many.log.cores = cores_of(point);
    many.fork_join_seconds = fork_join;
    kb_status status = open_side(&one, fixture);
    if (status == KB_OK)
        status = open_side(&many, fixture);
    if (status == KB_OK)
        status = take_turns(&one, &many, sweep->options);
    if (status == KB_OK)
        set_figures(sweep, point->row, &one, &many);
    close_side(&one);
    close_side(&many);
    return kb_check_case_status(fixture, c, status, sweep->error);
}

bool kb_measure_models(kb_sweep_run *sweep, kb_fixture *fixture) {
    if (!sweep->options->model.count)
        return true;
    kb_destroy_worlds(fixture);
    double fork_join = fork_join_seconds(sweep, fixture);
    for (uint32_t i = 0; i < sweep->points.count; i++)
        if (kb_is_modelled(&sweep->points.at[i]) &&
            !measure_row(sweep, fixture, &sweep->points.at[i], fork_join))
            return false;
    return !sweep->failed;
}

void kb_conclude_model(kb_sweep_run *sweep, const kb_point *point) {
    const kb_case *c = kb_case_of(sweep, point);
    // The rate is that of one thread, and would be taken for that of the ideal cores.
    json_object_del(point->row, "items_per_second");
    json_object_del(point->row, "spread");
    for (const kb_sweep_column *column = columns + 1; column->key && kb_is_wrong(c->result);
         column++)
        json_object_del(point->row, column->key);
    for (const kb_point *real = sweep->points.at; real < point; real++) {
        const kb_case *other = kb_case_of(sweep, real);
        if (kb_same_work(c, other) && other->result->key.isa == c->result->key.isa &&
            other->result->key.threads == cores_of(point))
            kb_set_figure(sweep, point->row, "measured_speedup",
                          kb_rate_of(sweep, real) / kb_rate_of(sweep, point));
    }
}
