// What works on any scheduler: the parallel-for entry and the job graph.
//
// The graph has no queue and never waits for a dependency. The thread that finishes the last of a
// job's dependencies starts that job itself, with a nested parallel-for when there are several. So
// it cannot deadlock, however few threads the scheduler really uses and in whatever order.
#include <kinebench/jobs.h>

#include <stdatomic.h>
#include <stdbool.h>

typedef struct graph {
    const kb_scheduler *scheduler;
    const kb_job *jobs;
    uint32_t count;
    _Atomic uint64_t finished; // bit i: job i
} graph;

// Jobs that became ready together.
typedef struct batch {
    graph *graph;
    uint8_t jobs[KB_MAX_GRAPH_JOBS];
} batch;

static bool is_serial(const kb_scheduler *scheduler) {
    return !scheduler || !scheduler->parallel_for;
}

void kb_parallel_for(const kb_scheduler *scheduler, uint32_t count, uint32_t grain, kb_range_fn *fn,
                     void *context) {
    if (count == 0 || !fn)
        return;
    if (is_serial(scheduler))
        fn(context, 0, count, 0);
    else
        scheduler->parallel_for(scheduler->self, count, grain ? grain : 1, fn, context);
}

static uint64_t job_bit(uint32_t job) {
    return UINT64_C(1) << job;
}

// Runs a job and returns those that it made ready. Updates of `finished` have one order, so exactly
// one of a job's dependencies sees them all finished, and it has acquired what the others wrote.
static uint64_t run_job(graph *g, uint32_t job, uint32_t worker) {
    g->jobs[job].fn(g->jobs[job].context, worker);
    uint64_t finished = atomic_fetch_or(&g->finished, job_bit(job)) | job_bit(job);
    uint64_t ready = 0;
    for (uint32_t later = job + 1; later < g->count; later++) {
        uint64_t after = g->jobs[later].after;
        if ((after & job_bit(job)) && !(after & ~finished))
            ready |= job_bit(later);
    }
    return ready;
}

static void start_jobs(graph *g, uint64_t ready);

static void run_batch(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const batch *b = context;
    uint64_t ready = 0;
    for (uint32_t i = begin; i < end; i++)
        ready |= run_job(b->graph, b->jobs[i], worker);
    // A chain stays on this thread, whose cache holds what the previous job wrote.
    while (__builtin_popcountll(ready) == 1)
        ready = run_job(b->graph, (uint32_t)__builtin_ctzll(ready), worker);
    start_jobs(b->graph, ready);
}

static void start_jobs(graph *g, uint64_t ready) {
    batch b = {.graph = g};
    uint32_t count = 0;
    for (; ready; ready &= ready - 1)
        b.jobs[count++] = (uint8_t)__builtin_ctzll(ready);
    kb_parallel_for(g->scheduler, count, 1, run_batch, &b);
}

kb_status kb_run_graph(const kb_scheduler *scheduler, const kb_job *jobs, uint32_t count) {
    if (count > KB_MAX_GRAPH_JOBS)
        return KB_OVER_LIMIT;
    if (count && !jobs)
        return KB_INVALID_ARGUMENT;
    uint64_t roots = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!jobs[i].fn || jobs[i].after >> i)
            return KB_INVALID_ARGUMENT;
        if (!jobs[i].after)
            roots |= job_bit(i);
    }
    if (is_serial(scheduler)) {
        for (uint32_t i = 0; i < count; i++)
            jobs[i].fn(jobs[i].context, 0);
    } else {
        start_jobs(&(graph){.scheduler = scheduler, .jobs = jobs, .count = count}, roots);
    }
    return KB_OK;
}
