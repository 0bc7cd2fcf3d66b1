// What the job system's suites share. Nothing here that runs on a worker asserts, as cmocka's
// failures are not thread-safe: it records, and the test's own thread checks.
#pragma once

#include "pool.h"
#include "testing.h"

// A pool that behaves as it would with `cpus` usable CPUs, whatever this machine has.
kb_pool *make_pool(uint32_t threads, uint32_t cpus);

// Runs a loop and returns whether it kept every promise: each item once, ranges on the grain, and
// worker numbers in range.
bool loop_is_exact(const kb_scheduler *scheduler, uint32_t count, uint32_t grain);

// Holds each thread that arrives until `expected` have. A test that cannot gather them hangs.
typedef struct meeting {
    uint32_t expected;
    _Atomic uint32_t arrived;
} meeting;

void attend(meeting *m);

// Runs a loop of one item for each of `threads`, which ends only if all run at once.
void gather(const kb_scheduler *scheduler, uint32_t threads);

uint32_t count_sleepers(kb_pool *pool);
void await_sleepers(kb_pool *pool, uint32_t count);
void nap(uint32_t microseconds);
uint32_t next_random(uint64_t *state);
