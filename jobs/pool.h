// The pool's shared memory. pool.c starts and stops the threads, loop.c runs a parallel-for, and
// idle.c spins, sleeps and wakes. An atomic operation that names no order is sequentially
// consistent, and idle.c depends on that.
#pragma once

#include "system.h"

#include <stdalign.h>
#include <stdatomic.h>

// Bytes between things that different threads write: two cache lines, as CPUs fetch them in pairs.
#define KB_APART 128

// Loops that can be shared at once: the outermost, and nested ones. Any further loop runs serially.
#define KB_MAX_LOOPS 64

// The grains of one worker's part of a loop that nobody has claimed: begin << 32 | end.
typedef struct kb_share {
    alignas(KB_APART) _Atomic uint64_t unclaimed;
} kb_share;

// Shares come in groups of this many, so that no cache line is written by every worker, and no
// worker reads every share.
#define KB_GROUP_SHARES 16U

typedef struct kb_group {
    // Its grains that others than the caller finished, in all the loops that ran here. It wraps.
    alignas(KB_APART) _Atomic uint32_t helped;
    // The `round` of a loop in which a worker found all of its shares empty.
    alignas(KB_APART) _Atomic uint64_t drained;
} kb_group;

typedef struct kb_loop {
    // Read only by a thread that holds a claim.
    alignas(KB_APART) kb_range_fn *fn;
    void *context;
    uint32_t count;
    uint32_t grain;
    uint32_t caller; // the worker that waits for the loop
    uint32_t reach;  // sleepers numbered below this are worth waking for it

    // Read before claiming, so perhaps left from an earlier loop. Any value they have held is safe.
    _Atomic uint32_t share_count;
    _Atomic uint32_t largest_claim;
    _Atomic uint64_t
        round; // counts the loops that have run here; it rises once the shares are dealt
    kb_share *shares;
    kb_group *groups;
} kb_loop;

typedef struct kb_worker {
    alignas(KB_APART) kb_pool *pool;
    uint32_t number;
    kb_thread thread;
    kb_semaphore wake;
} kb_worker;

struct kb_pool { // NOLINT(clang-analyzer-optin.performance.Padding): the gaps keep writers apart
    uint32_t threads;
    uint32_t cpus; // how many threads can run at once; workers from this number up are spares
    kb_thread_key worker_key;
    kb_caller_pin creator_pin;

    // Idle workers spin on this line.
    alignas(KB_APART) _Atomic uint32_t news; // rises when a loop opens or the pool stops
    _Atomic bool stopping;
    _Atomic uint64_t nested; // bit i: loops[i] is in use. loops[0] is the outermost, and has no bit

    alignas(KB_APART) bool outermost_open;                          // only worker 0 touches it
    alignas(KB_APART) _Atomic uint64_t asleep[KB_MAX_THREADS / 64]; // a bit for each worker

    kb_loop loops[KB_MAX_LOOPS];
    kb_worker workers[]; // and after them, every loop's shares, and their groups
};

static inline uint32_t kb_group_count(uint32_t shares) {
    return (shares + KB_GROUP_SHARES - 1) / KB_GROUP_SHARES;
}

// What a caller waits for: the sum of the groups' `helped` that means its loop is finished. The
// counts only rise, so they need not be read at one instant.
typedef struct kb_goal {
    const kb_group *groups;
    uint32_t group_count, value;
} kb_goal;

static inline uint32_t kb_grains_helped(const kb_goal *goal) {
    uint32_t sum = 0;
    for (uint32_t group = 0; group < goal->group_count; group++)
        sum += atomic_load(&goal->groups[group].helped);
    return sum;
}

// A worker with no loop of its own has a null goal, which is never met.
static inline bool kb_goal_met(const kb_goal *goal) {
    return goal && kb_grains_helped(goal) == goal->value;
}

static inline uint32_t kb_smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// Starts an unpinned pool, of whose threads `cpus` can run at once.
kb_status kb_pool_start(uint32_t threads, uint32_t cpus, kb_pool **pool);

void kb_pool_parallel_for(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                          void *context);

// Works on whatever loops open, until the goal is met or the pool stops.
void kb_help_until(kb_pool *pool, uint32_t worker, const kb_goal *goal);

// Spins, then sleeps, until `news` differs from `seen` or the goal is met. May return sooner.
void kb_idle(kb_pool *pool, uint32_t worker, uint32_t seen, const kb_goal *goal);

// Returns whether the worker was asleep.
bool kb_wake(kb_pool *pool, uint32_t worker);

// Wakes up to `count` of the sleepers numbered below `reach`, lowest first.
void kb_wake_some(kb_pool *pool, uint32_t count, uint32_t reach);
