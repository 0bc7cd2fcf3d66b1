// Runs parallel work on one thread, times each job, and then places the jobs on ideal cores.
//
// The placement is greedy list scheduling: no core is idle while a job is ready. See Graham,
// "Bounds on Multiprocessing Timing Anomalies", SIAM Journal on Applied Mathematics, 1969. A graph
// of jobs needs nothing more, because kb_run_graph runs it as nested loops.
#pragma once

#include "common/array.h"

// Work that one core does without a break: a job, or its part before, between or after its loops.
typedef struct kb_stretch {
    double seconds;
    uint32_t loop;     // that its job belongs to; KB_NO_INDEX outside every loop
    uint32_t forks;    // the loop that starts at its end, or KB_NO_INDEX where its job ends
    uint32_t next_job; // in a job's first stretch: that of the loop's next job, or KB_NO_INDEX
} kb_stretch;

typedef struct kb_logged_loop {
    uint32_t next_job;   // the first stretch of the first job that no core has taken
    uint32_t unfinished; // jobs
    uint32_t after;      // the stretch that waits for the loop
} kb_logged_loop;

// Starts with the first two members, and zeros.
typedef struct kb_job_log {
    uint32_t cores; // from 1 to KB_MAX_THREADS
    double (*clock)(void);

    bool recording, out_of_memory;
    double stretch_began;
    KB_ARRAY(kb_stretch) stretches;
    KB_ARRAY(kb_logged_loop) loops;
} kb_job_log;

typedef struct kb_placement {
    double seconds;        // from the start to the end, on the ideal cores
    double work_seconds;   // of all the jobs
    double serial_seconds; // of that work, done while every other core is idle
    uint64_t loops;        // of more than one job. Each ends in a barrier.
    uint64_t jobs;         // of those loops
} kb_placement;

// Claims to have the log's cores as workers, and cuts each loop much as a pool of them would.
kb_scheduler kb_logging_scheduler(kb_job_log *log);

// Forgets earlier work, and starts the clock.
void kb_start_job_log(kb_job_log *log);

// What earlier runs of the same work took. All zeros before the first.
typedef struct kb_least_times {
    KB_ARRAY(float) seconds; // the least of each stretch
    double work_seconds;     // the least sum of one run
    uint64_t shape;          // a hash of the loops and their jobs
} kb_least_times;

// An interrupt lengthens one job, which would then hold up every core at the next barrier. And a
// run on one thread meets as many more interrupts as it is longer than a run on many. So this stops
// the clock, and gives each stretch its least time of all runs. It then scales them all up, to the
// sum of the fastest whole run: no time is dropped, and that of interrupts is spread evenly. A run
// with other jobs than the last, as when that one had to enlarge an array, starts afresh.
void kb_spread_interrupts(kb_job_log *log, kb_least_times *least);

// Stops the clock, and places what ran since the start. Each loop takes `fork_join_seconds` longer.
// False when memory ran out.
bool kb_place_jobs(kb_job_log *log, double fork_join_seconds, kb_placement *placement);
void kb_free_job_log(kb_job_log *log);
