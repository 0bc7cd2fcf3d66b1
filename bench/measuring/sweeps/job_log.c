#include "measuring/sweeps/job_log.h"

#include <math.h>
#include <stdlib.h>

// As in the pool, a job is at most an eighth of a core's share, and a third of what is left of it.
#define JOBS_PER_SHARE 8U
#define PARTS_OF_THE_REST 3U

// ---- Timing ----

static uint32_t begin_stretch(kb_job_log *log, uint32_t loop) {
    kb_stretch stretch = {.loop = loop, .forks = KB_NO_INDEX, .next_job = KB_NO_INDEX};
    log->out_of_memory |= KB_APPEND(&kb_heap, log->stretches, &stretch, 1) != KB_OK;
    log->stretch_began = log->clock();
    return (uint32_t)log->stretches.count - 1;
}

static uint32_t end_stretch(kb_job_log *log) {
    double seconds = log->clock() - log->stretch_began;
    uint32_t last = (uint32_t)log->stretches.count - 1;
    if (!log->out_of_memory)
        log->stretches.at[last].seconds = seconds;
    return last;
}

static uint32_t divide_up(uint32_t value, uint32_t divisor) {
    return (value - 1) / divisor + 1; // value is never 0
}

static void run_loop(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn, void *context) {
    kb_job_log *log = self;
    if (!log->recording || log->out_of_memory || count <= grain) {
        fn(context, 0, count, 0);
        return;
    }
    const uint32_t before = end_stretch(log), loop = (uint32_t)log->loops.count;
    kb_logged_loop logged = {.next_job = before + 1};
    log->out_of_memory |= KB_APPEND(&kb_heap, log->loops, &logged, 1) != KB_OK;
    const uint32_t grains = divide_up(count, grain);
    const uint32_t largest = divide_up(grains, JOBS_PER_SHARE * log->cores);
    for (uint32_t done = 0; done < grains; logged.unfinished++) {
        uint32_t begin = done * grain;
        done += kb_min_u32(divide_up(grains - done, PARTS_OF_THE_REST * log->cores), largest);
        uint32_t job = begin_stretch(log, loop);
        fn(context, begin, done < grains ? done * grain : count, 0);
        uint32_t last = end_stretch(log);
        if (done < grains && !log->out_of_memory)
            log->stretches.at[job].next_job = last + 1;
    }
    logged.after = begin_stretch(log, log->stretches.at[before].loop);
    if (log->out_of_memory)
        return;
    log->stretches.at[before].forks = loop;
    log->loops.at[loop] = logged;
}

kb_scheduler kb_logging_scheduler(kb_job_log *log) {
    return (kb_scheduler){run_loop, log, log->cores};
}

void kb_start_job_log(kb_job_log *log) {
    log->stretches.count = log->loops.count = 0;
    log->recording = true;
    begin_stretch(log, KB_NO_INDEX);
}

static void stop_clock(kb_job_log *log) {
    if (log->recording)
        end_stretch(log);
    log->recording = false;
}

static uint64_t shape_of(const kb_job_log *log) {
    uint64_t shape = log->stretches.count;
    for (size_t i = 0; i < log->stretches.count; i++)
        shape = (shape + log->stretches.at[i].loop) * 0x9E3779B97F4A7C15U;
    return shape;
}

void kb_spread_interrupts(kb_job_log *log, kb_least_times *least) {
    stop_clock(log);
    const size_t count = log->stretches.count;
    const uint64_t shape = shape_of(log);
    const bool afresh = count != least->seconds.count || shape != least->shape;
    log->out_of_memory |= KB_RESIZE(&kb_heap, least->seconds, count) != KB_OK;
    if (log->out_of_memory)
        return;
    double work = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        const float seconds = (float)log->stretches.at[i].seconds;
        work += seconds;
        sum += least->seconds.at[i] = afresh ? seconds : kb_min(least->seconds.at[i], seconds);
    }
    least->shape = shape;
    least->work_seconds = afresh ? work : fmin(least->work_seconds, work);
    for (size_t i = 0; i < count && sum > 0; i++)
        log->stretches.at[i].seconds = least->seconds.at[i] * (least->work_seconds / sum);
}

void kb_free_job_log(kb_job_log *log) {
    KB_FREE_ARRAY(&kb_heap, log->stretches);
    KB_FREE_ARRAY(&kb_heap, log->loops);
}

// ---- Placing ----

typedef struct busy_core {
    double until;
    uint32_t stretch;
    bool forking; // the stretch is over, and the core pays for its loop
} busy_core;

typedef struct placer {
    kb_job_log *log;
    double now;
    busy_core busy[KB_MAX_THREADS];
    uint32_t busy_count;
    uint32_t
        *opened; // loops, in the order that they start. Those before `oldest` have no job left.
    uint32_t oldest, opened_count;
} placer;

static void start_stretch(placer *p, uint32_t stretch) {
    p->busy[p->busy_count++] =
        (busy_core){p->now + p->log->stretches.at[stretch].seconds, stretch, false};
}

static bool take_job(placer *p, uint32_t loop) {
    uint32_t *job = &p->log->loops.at[loop].next_job;
    if (*job == KB_NO_INDEX)
        return false;
    start_stretch(p, *job);
    *job = p->log->stretches.at[*job].next_job;
    return true;
}

static busy_core take_first_to_finish(placer *p) {
    uint32_t first = 0;
    for (uint32_t i = 1; i < p->busy_count; i++)
        if (p->busy[i].until < p->busy[first].until)
            first = i;
    busy_core core = p->busy[first];
    p->busy[first] = p->busy[--p->busy_count];
    return core;
}

// A core stays with its loop while that has jobs. The one that ends a loop does what comes after.
static void go_on(placer *p, busy_core core, double fork_join_seconds) {
    const kb_stretch *ended = &p->log->stretches.at[core.stretch];
    if (core.forking) {
        p->opened[p->opened_count++] = ended->forks;
        take_job(p, ended->forks);
    } else if (ended->forks != KB_NO_INDEX) {
        p->busy[p->busy_count++] = (busy_core){p->now + fork_join_seconds, core.stretch, true};
    } else if (ended->loop != KB_NO_INDEX) {
        kb_logged_loop *loop = &p->log->loops.at[ended->loop];
        if (--loop->unfinished == 0)
            start_stretch(p, loop->after);
        else
            take_job(p, ended->loop);
    }
}

bool kb_place_jobs(kb_job_log *log, double fork_join_seconds, kb_placement *placement) {
    stop_clock(log);
    if (log->out_of_memory)
        return false;
    uint32_t *opened = calloc(log->loops.count + 1, sizeof *opened);
    if (!opened)
        return false;
    *placement = (kb_placement){.loops = log->loops.count};
    for (size_t i = 0; i < log->loops.count; i++)
        placement->jobs += log->loops.at[i].unfinished;
    for (size_t i = 0; i < log->stretches.count; i++)
        placement->work_seconds += log->stretches.at[i].seconds;

    placer p = {.log = log, .opened = opened};
    start_stretch(&p, 0);
    while (p.busy_count > 0) {
        busy_core core = take_first_to_finish(&p);
        if (p.busy_count == 0 && !core.forking)
            placement->serial_seconds += core.until - p.now;
        p.now = core.until;
        go_on(&p, core, fork_join_seconds);
        while (p.busy_count < log->cores && p.oldest < p.opened_count)
            p.oldest += !take_job(&p, opened[p.oldest]);
    }
    placement->seconds = p.now;
    free(opened);
    return true;
}
