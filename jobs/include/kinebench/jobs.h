// The job system: a scheduler interface, and a pthreads pool that implements it.
#pragma once

#include <kinebench/status.h>
#include <stdint.h>

#define KB_MAX_THREADS 1024
#define KB_MAX_GRAPH_JOBS 64

// Processes items [begin, end). `worker` is below the scheduler's worker count, and no two threads
// have the same one at a time, so it can index scratch memory. Do not keep such scratch across a
// nested call: a thread that waits there may run other ranges with the same `worker`.
typedef void kb_range_fn(void *context, uint32_t begin, uint32_t end, uint32_t worker);

// Where parallel work runs. All zeros means the calling thread alone. To use an engine's own job
// system, fill this in: `parallel_for` must cover [0, count) with calls of `fn`, each `begin` a
// multiple of `grain`, return when all are done, and allow being called from inside `fn`.
typedef struct kb_scheduler {
    void (*parallel_for)(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                         void *context);
    void *self;
    uint32_t workers;
} kb_scheduler;

// Runs `fn` over [0, count) and waits. Ranges start at multiples of `grain` (0 counts as 1), and
// one range may span many grains. Calls may nest.
KB_API void kb_parallel_for(const kb_scheduler *scheduler, uint32_t count, uint32_t grain,
                            kb_range_fn *fn, void *context);

typedef struct kb_job {
    void (*fn)(void *context, uint32_t worker);
    void *context;
    uint64_t after; // bit i: job i must finish first. Only earlier jobs may be named.
} kb_job;

// Runs up to KB_MAX_GRAPH_JOBS jobs, each as soon as those it depends on are done, and waits.
// A job may call kb_parallel_for.
KB_API kb_status kb_run_graph(const kb_scheduler *scheduler, const kb_job *jobs, uint32_t count);

typedef struct kb_pool kb_pool;

typedef struct kb_pool_def {
    uint32_t threads; // the caller counts as one; 0 means kb_usable_cpu_count()
    // Worker i is pinned to cpus[i % cpu_count]. The creating thread is worker 0, and is unpinned
    // again when the pool is destroyed. With a cpu_count of 0 nothing is pinned, and `cpus` is
    // ignored. A system that cannot pin gives KB_UNSUPPORTED.
    const uint32_t *cpus;
    uint32_t cpu_count;
} kb_pool_def;

KB_API kb_pool_def kb_default_pool_def(void);

// One outside thread at a time may use a pool. It works as worker 0 while it waits.
KB_API kb_status kb_pool_create(const kb_pool_def *def, kb_pool **pool);
KB_API void kb_pool_destroy(kb_pool *pool);
KB_API kb_scheduler kb_pool_scheduler(kb_pool *pool);

// How many threads can run at once, given the affinity mask and the cgroup quota. At least 1.
KB_API uint32_t kb_usable_cpu_count(void);

// Writes up to `capacity` of the CPUs in the affinity mask, ascending, and returns how many it has.
KB_API uint32_t kb_allowed_cpus(uint32_t *cpus, uint32_t capacity);
